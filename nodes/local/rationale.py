"""The local judge's sentence. A clause is used only if its evidence moved the score that way."""

from collections.abc import Iterable, Iterator
from itertools import islice

from r3rec.data.result import Verdict
from r3rec.nodes.local.clauses import AGAINST, FOR, Candidate, Clauses

NOTICEABLE = 0.1
"""In log-odds."""
OWN_DOUBTS = ("dislikes", "repeat")
CONTENT = ("similar_items", "interests", "keywords")


def rationale(
    candidate: Candidate, verdict: Verdict, strongest: list[str], moved: dict[str, float]
) -> str:
    """`strongest` has the reasons in `moved`, from the one that raised the score most."""
    raised = [reason for reason in strongest if moved[reason] > NOTICEABLE]
    if verdict == "No":
        lowered = [reason for reason in reversed(strongest) if moved[reason] < -NOTICEABLE]
        pros = list(islice(_clauses(candidate, FOR, raised), 1))
        cons = list(islice(_clauses(candidate, AGAINST, lowered), 2 - len(pros)))
        cons = cons or ["little else points to it"] * len(pros)
    else:
        pros = _two_reasons(candidate, raised)
        doubts = [reason for reason in OWN_DOUBTS if moved.get(reason, 0) < -0.3]
        cons = list(islice(_clauses(candidate, AGAINST, doubts), 1)) if doubts else []
    sentence = ", and ".join(pros) + ", but " * bool(pros and cons) + ", and ".join(cons)
    sentence = sentence or "little is known that speaks for or against it"
    return f"{sentence[0].upper()}{sentence[1:]}."


def _two_reasons(candidate: Candidate, raised: list[str]) -> list[str]:
    """The strongest, then one of the other sort, content or behaviour, if there is one."""
    for place, reason in enumerate(raised, 1):
        if reason in FOR and (first := FOR[reason](candidate)):
            rest = sorted(raised[place:], key=CONTENT.__contains__, reverse=reason not in CONTENT)
            second = next(_clauses(candidate, FOR, rest), None)
            return [first, second] if second else [first]
    return []


def _clauses(candidate: Candidate, table: Clauses, reasons: Iterable[str]) -> Iterator[str]:
    for reason in reasons:
        if reason in table and (clause := table[reason](candidate)):
            yield clause
