"""Items that were first chosen after the cut: added as a shop would add them, and then measured."""

import shutil
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TypedDict

import numpy as np

from r3rec.data.dataset import ATTRIBUTE_TYPES
from r3rec.data.reading import ReadOptions
from r3rec.evals.held_out import Split
from r3rec.evals.scoring import score_trials
from r3rec.evals.significance import Difference
from r3rec.evals.top_lists import NDCG, compare_lists, list_hits, share
from r3rec.evals.trials import CATALOGUE_DEPTH, Trial
from r3rec.nodes.block import Context
from r3rec.stores import edits
from r3rec.stores.index import Index


class NewItems(TypedDict):
    """Shares are of r3rec's top 10s, once the new items are added."""

    count: int
    shown: float
    """The share of them that reach some list."""
    slots: float | None
    chosen: float | None
    """Of those slots."""
    others_chosen: float | None
    targets: float
    """The share of the targets that are new items."""
    recall: float | None
    """Of those targets."""
    recall_by_chance: float
    dead_stock: int
    dead_stock_slots: float | None
    change: Difference
    """In NDCG@10, through adding them."""


@contextmanager
def with_new_items(index: Index, split: Split) -> Iterator[Index]:
    """A copy, so that a kept index stays as it was built."""
    if not split.new_items:
        yield index
        return
    attributes = split.dataset.attributes
    known = [name for name in attributes.columns if name in ATTRIBUTE_TYPES]
    items = (
        split.dataset.items.join(split.at_cut.items, "item_id", "anti", maintain_order="left")
        .select("item_id", "title", "categories", "description")
        .join(attributes.select("item_id", *known), "item_id", "left", maintain_order="left")
        .with_columns(product="item_id")  # variants are ignored, so none may be guessed
    )
    with TemporaryDirectory() as folder:
        copied = shutil.copytree(index.folder, Path(folder, "index"))
        with closing(Index(copied, None)) as copy:
            edits.add(copy, None, items, ReadOptions(columns={"product": "product"}))
            yield copy


def summarise_new_items(
    split: Split, trials: Sequence[Trial], before: Context, after: Context
) -> NewItems:
    old, scored = (score_trials(trials, context, "catalogue") for context in (before, after))
    new, dead = set(split.new_items), set(split.dead_stock)
    shown = [item for own in scored.lists for item in own]
    is_new, is_chosen = np.array([item in new for item in shown], bool), np.array(scored.is_target)
    wanted = sum(len(trial.targets & new) for trial in trials)
    hits = (list_hits(own.lists, trials) for own in (scored, old))
    return {
        "count": len(new),
        "shown": len(new.intersection(shown)) / len(new),
        "slots": share(is_new),
        "chosen": share(is_chosen[is_new]),
        "others_chosen": share(is_chosen[~is_new]),
        "targets": wanted / sum(len(trial.targets) for trial in trials),
        "recall": float(is_chosen[is_new].sum() / wanted) if wanted else None,
        "recall_by_chance": CATALOGUE_DEPTH / split.dataset.items.height,
        "dead_stock": len(dead),
        "dead_stock_slots": share([item in dead for item in shown]),
        "change": compare_lists(next(hits), next(hits), trials)[NDCG],
    }
