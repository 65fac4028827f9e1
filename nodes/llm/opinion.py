"""A model's opinion of a slate: verdicts, their log-probabilities and a few rationales."""

import math
from bisect import bisect_right
from dataclasses import dataclass
from itertools import accumulate

import numpy as np

from r3rec.data.result import Verdict
from r3rec.nodes.llm.client.completion import Completion, Token
from r3rec.prompts.replies import VERDICTS, BadReply, Rationale, read_reasons, read_verdicts
from r3rec.signals.ranking.blend import Floats

FLOOR = -20.0
"""Stands for -9999, and for anything else that is as good as impossible."""
VERDICT_ALONE = -8.0
"""The log-probability of the two other verdicts, where the server tells none."""


@dataclass(frozen=True)
class Opinion:
    """Everything is in the order in which the candidates were shown."""

    verdicts: list[Verdict]
    logprobs: Floats
    """A row for each candidate: No, Partial, Strong."""
    has_logprobs: bool
    reasons: dict[int, Rationale]


def read_opinion(
    completion: Completion, count: int, rationales: bool = True, citations: bool = False
) -> Opinion:
    verdicts = [placed.verdict for placed in read_verdicts(completion.text, count)]
    rows = _verdict_logprobs(completion.tokens, verdicts)
    alone = [[0 if v == verdict else VERDICT_ALONE for v in VERDICTS] for verdict in verdicts]
    logprobs = np.array(rows or alone, dtype=np.float64)
    reasons = read_reasons(completion.text, count, citations) if rationales else {}
    return Opinion(verdicts, logprobs, bool(rows), reasons)


def _verdict_logprobs(tokens: list[Token], verdicts: list[Verdict]) -> list[list[float]]:
    """For every candidate or for none, so that one slate's scores are on one scale."""
    try:
        # The tokens need not spell the text exactly: a split character is printed as bytes.
        placed = read_verdicts("".join(token.token for token in tokens), len(verdicts))
    except BadReply:
        return []
    starts = [0, *accumulate(len(token.token) for token in tokens)]
    rows = []
    for place, verdict in zip(placed, verdicts, strict=True):
        index = bisect_right(starts, place.offset) - 1
        row = _renormalise(tokens[index], place.offset - starts[index])
        if place.verdict != verdict or not row:
            return []
        rows.append(row)
    return rows


def _renormalise(chosen: Token, lead: int) -> list[float]:
    """Over the three verdicts. `lead` characters of the token, such as `":"`, precede the word."""
    listed = {
        token.token: math.exp(min(token.logprob, 0))
        for token in [*(chosen.top_logprobs or []), chosen]
        if not math.isnan(token.logprob)
    }
    chances = [
        sum(p for text, p in listed.items() if _begins(text, chosen.token[:lead], verdict))
        for verdict in VERDICTS
    ]
    if not any(chances):
        return []
    # An unlisted verdict is less likely than any listed token, and within what they leave over.
    left_over = max(1 - sum(listed.values()), 0) / max(chances.count(0), 1)
    unlisted = min(left_over, min(listed.values()) / 2)
    chances = [chance or unlisted for chance in chances]
    return [max(math.log(p / sum(chances)), FLOOR) if p else FLOOR for p in chances]


def _begins(token: str, before: str, verdict: Verdict) -> bool:
    rest, word = token[len(before) :].lower(), f'{verdict.lower()}"'
    return token.startswith(before) and bool(rest) and word[: len(rest)] == rest[: len(word)]
