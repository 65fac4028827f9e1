"""§2.4: every signal for each candidate. None depends on the rest of its slate, or of its block."""

from collections.abc import Iterator
from copy import copy

import numpy as np

from r3rec.nodes.block import Block, Evidence
from r3rec.signals.items.affinity import (
    KINDS,
    VIEWS,
    affinities,
    as_log_odds,
    closest,
    recency_weights,
)
from r3rec.signals.items.habits import OF_ITEMS, OF_USERS, habits
from r3rec.signals.numeric.arrays import Columns, Floats, Ragged, padded, paired_dots, unit
from r3rec.signals.numeric.sparse import summed_values
from r3rec.signals.paper.coverage import coverage
from r3rec.signals.paper.intent import category_weights
from r3rec.signals.paper.neighbours import neighbour_votes
from r3rec.signals.ranking.signal_table import SIGNAL_ROWS, SIGNALS

DECIMALS = 4
BORROWED = np.array(
    [
        SIGNAL_ROWS[name]
        for name, signal in SIGNALS.items()
        if signal.reason in ("chosen_together", "sequence", "popularity", "similar_users")
    ]
)
"""What a new item takes from its stand-in."""
Signals = Iterator[tuple[str, Floats]]


def evidence(block: Block) -> Evidence:
    found = _own_evidence(block)
    if newcomers := block.snapshot.newcomers:
        shares = padded(newcomers.shares, len(block.catalogue))[block.slates.values]
        if len(new := np.flatnonzero(shares)):
            pairs = block.slates.owners[new] << 32 | newcomers.stand_ins[block.slates.values[new]]
            distinct, places = np.unique(pairs, return_inverse=True)
            other = copy(block)
            other.slates = Ragged.grouped(distinct >> 32, distinct & 0xFFFFFFFF, len(block))
            own = np.ix_(BORROWED, new)
            gains = _own_evidence(other).signals[np.ix_(BORROWED, places)] - found.signals[own]
            found.signals[own] += shares[new] * np.maximum(gains, 0)
    found.signals.round(DECIMALS, out=found.signals)
    return found


def _own_evidence(block: Block) -> Evidence:
    slates, events = block.slates, block.events
    columns, places = block.catalogue.columns_for(np.append(slates.values, events.items))
    offered, past = np.split(places, [len(slates.values)])
    local = Ragged(slates.starts, offered)
    signals = np.zeros((len(SIGNAL_ROWS), len(offered)), np.float32)
    for part in (
        _from_interests(block, columns, local),
        _from_history(block, columns, local, Ragged(events.starts, past)),
        _from_habits(block, columns, local),
        _from_the_crowd(block, columns, local),
    ):
        for name, values in part:
            signals[SIGNAL_ROWS[name]] = values
    return Evidence(slates, signals)


def _from_interests(block: Block, columns: Columns, slates: Ragged) -> Signals:
    """The paper's signals: intent, polarity, h_u, and coverage (Eq. 7)."""
    names = ("intent_cosine", "short_polarity", "long_polarity", "query_cosine")
    queries = unit(np.concatenate([block.interests, block.fused[:, None]], axis=1))
    yield from zip(names, _own_dots(queries, columns["text"], slates), strict=True)
    intents = block.intents.shares()
    yield "intent_match", category_weights(intents, slates, columns["category_rows"])
    keyphrases = block.keyphrases_of(block.slates.values)
    for name, short, long in zip(
        ("coverage_liked", "coverage_disliked"), *block.polarity, strict=True
    ):
        keywords = np.hstack([short.rows, long.rows])
        yield name, coverage(keywords, slates.starts, keyphrases, block.catalogue.embed)


def _from_history(block: Block, columns: Columns, slates: Ragged, events: Ragged) -> Signals:
    snapshot, chosen, signs = block.snapshot, block.events.chosen, block.events.signs
    owners, half_life = slates.owners, snapshot.models.ranker.recent_half_life
    places, derived = (events.where(signs >= 0), slates), snapshot.derived
    tables = vars(derived.counts) | vars(derived.linear)
    found = affinities(
        chosen, block.slates, columns, places, tables, len(block.catalogue), half_life
    )
    for kind, views in zip(KINDS, found, strict=True):
        yield from zip((f"{kind}_{view}" for view in VIEWS), views, strict=True)

    def by_user(values: Floats) -> Floats:
        return np.bincount(chosen.users, values, len(block)).astype(float)

    (logits,) = _own_dots(block.next_item[:, None], columns["sequence"], slates)
    lifts = logits - snapshot.models.sequence.average_logits(block.next_item)[owners]
    # The transformer reads all events alike, so a history of weak ones must count for less.
    recent = recency_weights(chosen, half_life) * chosen.weights
    yield "sequence", lifts * by_user(recent)[owners]
    yield "history_length", np.log1p(np.diff(chosen.starts))[owners]
    people = snapshot.popularity.of_items(chosen.items)[0]
    yield (
        "history_support",
        np.log1p(by_user(people * (chosen.steps_back < 3) / chosen.step_sizes))[owners],
    )

    cosines = paired_dots(columns["text"], events.where(signs < 0), columns["text"], slates)
    disliked = closest(cosines, block.events.rows.where(signs < 0), block.slates)
    yield "disliked_text", disliked.values


def _from_habits(block: Block, columns: Columns, slates: Ragged) -> Signals:
    """From each user's whole past, and from the moment of the request."""
    past, moments, owners = block.past, block.moments, slates.owners
    products, intervals = block.catalogue.offers.products, columns["interval"][slates.values]
    found = habits(past, moments, block.slates, products, intervals)
    yield from zip((*OF_ITEMS, *OF_USERS), found, strict=True)
    yield "repeat_buyers", columns["repeat_rate"][slates.values] * (found[0] > 0)
    items, weights = block.own_items
    table = block.snapshot.derived.linear.people
    sums = summed_values(table, items, weights, block.slates, len(block.catalogue))
    yield "linear_history", as_log_odds(sums)
    totals = np.bincount(items.owners, weights, len(block)) + 0.1
    yield "linear_share", as_log_odds(sums / totals[owners])
    yield "idle_days", np.log1p(np.fmax(moments.idle_days, 0))[owners]
    yield "next_visit", moments.is_between_visits[owners].astype(float)
    yield "repeats_allowed", block.may_repeat[owners].astype(float)


def _from_the_crowd(block: Block, columns: Columns, slates: Ragged) -> Signals:
    _, similarities, liked = block.neighbours
    votes, _ = neighbour_votes(similarities, liked, block.slates, len(block.catalogue))
    yield "neighbour_votes", np.sqrt(np.maximum(votes, 0))
    totals = block.snapshot.popularity.of_items(block.slates.values)
    yield from zip(("popularity", "trend", "buzz", "season"), np.log1p(totals), strict=True)
    # Zero for an item that nobody chose, so that the judge cannot learn to favour dead stock.
    yield from zip(("momentum", "surge"), np.sqrt(totals[1:3] / (totals[0] + 5)), strict=True)
    # Those who have chosen it since the fit lie at the very end of the log.
    era, fitted = (columns[name][slates.values] for name in ("era", "people"))
    later = np.maximum(totals[0] - fitted, 0)
    yield "era", era + (1 - era) * later / (fitted + later + 1)
    yield "approval", columns["approval"][slates.values]


def _own_dots(queries: Floats, vectors: Floats, slates: Ragged) -> Floats:
    """From requests × queries × width, to queries × the candidates of all slates."""
    request_count, count, width = queries.shape
    own = Ragged(count * np.arange(request_count + 1), np.arange(count * request_count))
    products = paired_dots(queries.reshape(-1, width), own, vectors, slates)
    firsts, sizes = (bounds[slates.owners] for bounds in (slates.starts, np.diff(slates.starts)))
    return products[
        np.arange(len(firsts)) + (count - 1) * firsts + np.arange(count)[:, None] * sizes
    ]
