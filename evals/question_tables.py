"""The tables about top 10s."""

from collections.abc import Mapping

from r3rec.evals.answer import QUESTIONS
from r3rec.evals.new_items import NewItems
from r3rec.evals.tables import NO_FIGURE, FigureTable, difference_cell, estimate_cell, percent_cell
from r3rec.evals.top_lists import HEADLINE, HIT_RATE, NDCG, PRECISION, QuestionSummary
from r3rec.evals.trials import Question

Questions = Mapping[Question, QuestionSummary]
SHORT_NAMES: dict[Question, str] = {
    "next_visit": "Next visit",
    "next_visit_new": "Its new items",
    "repeats": "Its repeats",
    "cart": "Cart",
    "this_visit": "This visit",
    "next_item": "Next item",
}


def question_table(question: Question, summary: QuestionSummary) -> FigureTable:
    shown = [NDCG, HIT_RATE, *[PRECISION] * (summary["mean_targets"] > 1)]
    rows = []
    for name, figures in summary["metrics"].items():
        spread, setting = summary["spread"][name], summary["baseline_settings"].get(name, "")
        rows.append(
            [
                f"{name}\n{setting}",
                *(estimate_cell(figures[metric]) for metric in shown),
                "" if name == HEADLINE else difference_cell(summary["lead"][name][NDCG]),
                percent_cell(spread["coverage"], 0),
                f"{spread['variety']:.2f}",
                percent_cell(spread["popular"], 0),
            ]
        )
    note = (
        "Lead: r3rec's NDCG@10 less that system's. Coverage: the share of the catalogue that is in "
        "some list. Variety: how unlike in text two items of a list are. Popular: the slots that "
        "go to the most chosen tenth of the items, which holds "
        f"{summary['popular_targets']:.0%} of the targets."
    )
    title = f"{QUESTIONS[question]} ({summary['trials']:,} trials)"
    return FigureTable(
        title, ["System", *shown, "Lead", "Coverage", "Variety", "Popular"], rows, note
    )


def judge_table(questions: Questions) -> FigureTable:
    """A column for each question."""

    def column(summary: QuestionSummary) -> dict[str, str]:
        lift, chances = summary["strong_lift"], summary["chances"]
        cells = {
            "Candidates": f"{summary['retrieval']['candidates']:.0f}",
            "Targets among them": percent_cell(summary["retrieval"]["recall"]),
        }
        for verdict, figures in summary["verdicts"].items():
            cells[f"{verdict}: slots"] = percent_cell(figures["share"])
            cells[f"{verdict}: chosen"] = percent_cell(figures["chosen"])
        return cells | {
            "Strong against others": NO_FIGURE if lift is None else f"{lift:.2f}×",
            "Mean chance": percent_cell(chances["mean"] if chances else None),
            "Really chosen": percent_cell(chances["chosen"] if chances else None),
        }

    columns = [column(summary) for summary in questions.values()]
    rows = [[label, *(own[label] for own in columns)] for label in columns[0]]
    title = "Retrieval, verdicts and chances in r3rec's top 10s"
    return FigureTable(title, ["", *(SHORT_NAMES[question] for question in questions)], rows)


def new_items_table(new_items: Mapping[Question, NewItems]) -> FigureTable:
    def column(own: NewItems) -> dict[str, str]:
        return {
            "Their share of the targets": percent_cell(own["targets"]),
            "Their share of the slots": percent_cell(own["slots"]),
            "Shown at least once": percent_cell(own["shown"]),
            "Chosen, where shown": percent_cell(own["chosen"]),
            "Other items chosen, where shown": percent_cell(own["others_chosen"]),
            "Their targets in the top 10": percent_cell(own["recall"]),
            "The same, by chance": percent_cell(own["recall_by_chance"]),
            f"Change in {NDCG} by adding them": difference_cell(own["change"]),
            f"Slots of dead stock ({own['dead_stock']:,} items)": percent_cell(
                own["dead_stock_slots"]
            ),
        }

    columns = [column(own) for own in new_items.values()]
    rows = [[label, *(own[label] for own in columns)] for label in columns[0]]
    count = next(iter(new_items.values()))["count"]
    note = "Nobody chose dead stock after the cut, nor in the last quarter of the events before it."
    return FigureTable(
        f"The {count:,} items that were first chosen after the cut, added after the build",
        ["", *(SHORT_NAMES[question] for question in new_items)],
        rows,
        note,
    )
