"""Which clauses each pick gets, chosen for a whole block at once.

A clause is used only if its claim holds, and those whose evidence moved the score most come first.
"""

import numpy as np

from r3rec.nodes.local.clause import NOTICEABLE, PARTICULAR, Clause, Kind
from r3rec.nodes.local.doubts import doubts
from r3rec.nodes.local.grounds import grounds, last_resorts
from r3rec.nodes.local.picks import Picks
from r3rec.signals.numeric.arrays import NONE, Floats, Ints
from r3rec.signals.ranking.ranker import CHANCE

_IS_PARTICULAR = np.array([Kind.BOUGHT_TOGETHER <= kind <= Kind.INTEREST for kind in Kind])


def clauses(picks: Picks) -> Ints:
    """Picks × three clauses × kind, subject and number. The kind is NONE for no clause.

    Two speak for a pick, on different grounds. The third says what held it back.
    """
    found = np.array([_first(own, len(picks.rows)) for own in grounds(picks)]).transpose(2, 0, 1)
    is_no, strengths = picks.scores < CHANCE, found[:, :, 3]
    is_particular = _IS_PARTICULAR[found[:, :, 0].astype(int)] & (strengths > 0)
    strengths += PARTICULAR * (is_particular & ~is_no[:, None])
    best = np.argsort(-strengths, axis=1, kind="stable")[:, :2]
    chosen = np.full((len(best), 3, 4), NONE, float)
    chosen[:, :2] = found[np.arange(len(best))[:, None], best]
    kinds, strengths = chosen[:, :, 0], chosen[:, :, 3]
    # After what is true of everyone, whatever is true of this user is worth saying.
    least = np.where(kinds[:, 0] == Kind.POPULAR, -1, NOTICEABLE)
    # Most picks are popular. That is added only where it counted for as much as the first ground.
    as_much = np.where(_IS_PARTICULAR[kinds[:, 0].astype(int)], strengths[:, 0] - PARTICULAR, 0)
    as_much = np.maximum(as_much / 2, NOTICEABLE)
    kinds[strengths[:, 1] <= np.where(kinds[:, 1] == Kind.POPULAR, as_much, least), 1] = NONE
    kinds[is_no & (strengths[:, 0] <= NOTICEABLE), 0] = NONE
    is_bare = kinds[:, 0] == NONE
    # A shelf is printed, so it has doubts only where there is nothing else to say.
    is_asked = picks.has_history | picks.on("query") | picks.on("avoid")
    if (is_open := picks.is_listed | (is_bare & is_no & is_asked)).any():
        chosen[is_open, 2] = _first(list(doubts(picks, is_no)), len(best)).T[is_open]
        kinds[is_no & (kinds[:, 2] != NONE), 1] = NONE
        kinds[np.isin(kinds[:, 2], (Kind.DISLIKED, Kind.ALREADY_CHOSEN)), :2] = NONE
    if (is_bare := is_bare & (kinds[:, 2] == NONE)).any():
        chosen[is_bare, 0] = _first(last_resorts(picks, is_no), len(best)).T[is_bare]
    return chosen[:, :, :3].astype(np.int64)


def _first(options: list[Clause], count: int) -> Floats:
    """Kind, subject, number and strength × picks, of the first clause that holds."""
    found = np.full((4, count), NONE, float)
    found[3] = -np.inf
    for kind, holds, strength, subject, number in reversed(options):
        if holds.any():
            for row, values in zip(found, (kind, subject, number, strength), strict=True):
                np.copyto(row, values, where=holds)
    return found
