"""A behavioural suite for a judge prompt, which needs no benchmark and no index."""

import tomllib
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from r3rec.data.case import Case, Weights
from r3rec.data.result import Recommendation, Result
from r3rec.nodes.llm.judge import LLMJudge

TomlTable = dict[str, Any]


@dataclass(frozen=True)
class Behaviour:
    name: str
    case: Case
    best: str
    """Must have the LLM's highest score, alone, and a verdict other than No."""
    rejected: str | None
    """Must get a No."""

    def problem(self, result: Result) -> str:
        """What is wrong with the LLM's own answer, or nothing. The blend cannot pass for it."""
        said = {r["item_id"]: r["evidence"]["llm"] for r in result["recommendations"]}
        best = said.pop(self.best)
        if best["verdict"] == "No" or any(o["score"] >= best["score"] for o in said.values()):
            return "the match is not first"
        if self.rejected and said[self.rejected]["verdict"] != "No":
            return "the bad item is not rejected"
        return ""


def load_behaviours() -> list[Behaviour]:
    suite = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
    return [
        Behaviour(entry["name"], _case(entry, suite["items"]), entry["best"], entry.get("rejected"))
        for entry in suite["behaviours"]
    ]


def check_behaviours(judge: LLMJudge) -> dict[str, str]:
    """For each behaviour's name, what is wrong, or nothing."""
    suite = load_behaviours()
    cases = [behaviour.case for behaviour in suite]
    outcomes = list(judge.consult(cases))
    answered = zip(suite, outcomes, judge.results(cases, outcomes), strict=True)
    return {b.name: outcome.failure or b.problem(result) for b, outcome, result in answered}


def _case(entry: TomlTable, items: TomlTable) -> Case:
    earlier, lately, disliked = (
        [items[name] for name in entry.get(part, [])] for part in ("earlier", "lately", "disliked")
    )
    dislikes = _shares(disliked, "keyphrases")
    return {
        "history": [
            {"title": item["title"], "polarity": polarity}
            for part, polarity in [(earlier, 1), (disliked, -1), (lately, 1)]
            for item in part
        ],
        # Recent items count double, as they would under a time decay.
        "intents": _shares(earlier + 2 * lately, "categories"),
        "polarity": {
            "short": {"liked": _shares(lately, "keyphrases"), "disliked": dislikes},
            "long": {"liked": _shares(earlier + lately, "keyphrases"), "disliked": dislikes},
        },
        "sketches": [],
        "candidates": [_candidate(name, items[name], *c) for name, c in entry["coverage"].items()],
    }


def _shares(items: Sequence[TomlTable], field: str) -> Weights:
    counts = Counter(word for item in items for word in item[field])
    return {word: count / counts.total() for word, count in counts.most_common()}


def _candidate(item_id: str, item: TomlTable, liked: float, disliked: float) -> Recommendation:
    """The local judge has no opinion here: every score is chance."""
    return {
        "item_id": item_id,
        "title": item["title"],
        "score": 0.05,
        "verdict": "Partial",
        "rationale": "",
        "because": [],
        "verdict_by": "local",
        "rationale_by": "local",
        "attributes": {},
        "evidence": {
            "categories": item["categories"],
            "keyphrases": item["keyphrases"],
            "signals": {"coverage_liked": liked, "coverage_disliked": disliked},
            "contributions": {},
            "local_score": 0.05,
        },
    }
