"""The report's first lines: would this beat the bestsellers, and what a user chose before?"""

from collections.abc import Mapping

from r3rec.evals.baselines import BESTSELLERS, OWN_ITEMS
from r3rec.evals.significance import ALPHA
from r3rec.evals.top_lists import HEADLINE, HIT_RATE, NDCG, PRECISION, QuestionSummary
from r3rec.evals.trials import CATALOGUE_DEPTH, Question

QUESTIONS: dict[Question, str] = {
    "next_visit": "The next visit",
    "next_visit_new": "Its items that are new to the user",
    "repeats": "Its repeats, among the user's own items",
    "cart": "A hidden line of a cart",
    "this_visit": "The next new item in this visit",
    "next_item": "The next item",
}
RIVALS = {BESTSELLERS: "your bestsellers", OWN_ITEMS: "what each customer chose before"}
FEW_USERS = 20
STANDINGS = {1: "ahead of", 0: "not clearly different from", -1: "behind"}


def standing(summary: QuestionSummary, baseline: str) -> int:
    """1 or -1 where a paired test of NDCG@10 tells r3rec from the baseline, or else 0."""
    lead = summary["lead"][baseline][NDCG]
    return 0 if lead["p"] >= ALPHA else 1 if lead["mean"] > 0 else -1


def answer(questions: Mapping[Question, QuestionSummary]) -> list[str]:
    """It is about the first question that has enough users. The lines after it are about each."""
    question, summary = max(questions.items(), key=lambda pair: min(pair[1]["users"], FEW_USERS))
    rivals = RIVALS if question == "next_visit" else {BESTSELLERS: RIVALS[BESTSELLERS]}
    standings = {name: standing(summary, name) for name in rivals}
    verdict = {1: "Yes", 0: "This log does not show that", -1: "No"}[min(standings.values())]
    relations = " and ".join(f"{STANDINGS[own]} {rivals[name]}" for name, own in standings.items())
    counts = " and ".join(f"{_found(summary, name)} for {words}" for name, words in rivals.items())
    if _has_several_targets(summary):
        held = f"Of the {summary['mean_targets']:.1f} items in an average next visit, a top 10 "
        held += f"held {_found(summary, HEADLINE)}"
    else:
        held = f"{QUESTIONS[question]}: a top 10 had a hit in {_found(summary, HEADLINE)} of trials"
    return [
        f"Would r3rec beat {', and '.join(rivals.values())}? {verdict}: it is {relations}.",
        f"{held}, against {counts} ({summary['users']:,} users).",
        *(_against_the_best(*pair) for pair in questions.items()),
    ]


def _has_several_targets(summary: QuestionSummary) -> bool:
    return summary["mean_targets"] >= 1.5


def _found(summary: QuestionSummary, system: str) -> str:
    figures = summary["metrics"][system]
    if _has_several_targets(summary):
        return f"{CATALOGUE_DEPTH * figures[PRECISION]['mean']:.2f}"
    return f"{figures[HIT_RATE]['mean']:.1%}"


def _against_the_best(question: Question, summary: QuestionSummary) -> str:
    if summary["users"] < FEW_USERS:
        return f"{QUESTIONS[question]}: too few users to tell ({summary['users']})."
    best = summary["best_baseline"]
    ours, theirs = (summary["metrics"][name][NDCG]["mean"] for name in (HEADLINE, best))
    return (
        f"{QUESTIONS[question]}: {STANDINGS[standing(summary, best)]} the best baseline, {best} "
        f"({NDCG} {ours:.3f} against {theirs:.3f})."
    )
