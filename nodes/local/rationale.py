"""The local judge's sentence. A clause is used only if its evidence moved the score that way."""

from collections.abc import Iterable, Iterator
from itertools import islice

from r3rec.data.result import Verdict
from r3rec.nodes.local.clauses import AGAINST, FOR, Candidate, Clauses

NOTICEABLE = 0.1
"""In log-odds."""
CONTENT = ("similar_items", "interests", "keywords")


def rationale(candidate: Candidate, verdict: Verdict, moved: dict[str, float]) -> str:
    strongest = sorted(moved, key=moved.__getitem__, reverse=True)
    raised = [reason for reason in strongest if moved[reason] > NOTICEABLE]
    lowered = [reason for reason in reversed(strongest) if moved[reason] < -NOTICEABLE]
    if verdict == "No":
        pros = list(islice(_clauses(candidate, FOR, raised), 1))
        cons = list(islice(_clauses(candidate, AGAINST, lowered), 2 - len(pros)))
        cons = cons or ["little else points to it"] * len(pros)
    else:
        pros = _two_reasons(candidate, raised)
        own_doubts = [r for r in lowered if r in ("dislikes", "repeat") and moved[r] < -0.3]
        cons = list(islice(_clauses(candidate, AGAINST, own_doubts), 1))
    sentence = ", but ".join(", and ".join(side) for side in (pros, cons) if side)
    sentence = sentence or "little is known that speaks for or against it"
    return f"{sentence[0].upper()}{sentence[1:]}."


def _two_reasons(candidate: Candidate, raised: list[str]) -> list[str]:
    """The strongest, then one of the other sort, content or behaviour, if there is one."""
    for place, reason in enumerate(raised):
        if first := next(_clauses(candidate, FOR, [reason]), ""):
            rest = sorted(raised[place + 1 :], key=lambda r: (r in CONTENT) == (reason in CONTENT))
            return [first, *islice(_clauses(candidate, FOR, rest), 1)]
    return []


def _clauses(candidate: Candidate, table: Clauses, reasons: Iterable[str]) -> Iterator[str]:
    for reason in reasons:
        if reason in table and (clause := table[reason](candidate)):
            yield clause
