"""The plain files that pass between r3rec and the peer, `scripts/peer.py`."""

import hashlib
import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from r3rec.data.errors import InputError
from r3rec.evals.po4isr import Benchmark
from r3rec.evals.trials import View, trials_by_view
from r3rec.signals.metrics import Ranks


@dataclass(frozen=True)
class Peer:
    name: str
    ranks: dict[View, Ranks]
    tuning: str


def export_splits(benchmark: Benchmark, folder: Path) -> Path:
    splits = _splits(benchmark)
    categories = dict(benchmark.dataset.items.select("item_id", "categories").iter_rows())
    folder.mkdir(parents=True, exist_ok=True)
    path = folder / f"{benchmark.name}.splits.json"
    path.write_text(json.dumps({**splits, "items": categories, "digest": _digest(splits)}))
    return path


def read_peers(benchmark: Benchmark, split: str, folder: Path) -> list[Peer]:
    path = folder / f"{benchmark.name}.ranks.json"
    sessions = len(trials_by_view(benchmark.trials(split))["catalogue"])
    try:
        content = json.loads(path.read_bytes())
        digest = content["digest"]
        peers = [_peer(system, split, sessions) for system in content["systems"]]
    except (OSError, ValueError, LookupError, TypeError) as error:
        raise InputError(f"{path} is missing or damaged. Run scripts/peer.py tune.") from error
    if digest != _digest(_splits(benchmark)):
        raise InputError(f"{path} was made from other splits. Export them and tune the peer again.")
    return peers


def _peer(system: dict[str, Any], split: str, sessions: int) -> Peer:
    places = system["ranks"][split]
    chosen = ", ".join(f"{k} {v}" for k, v in system["chosen"].items() if k != "merit")
    return Peer(
        name=system["name"],
        ranks={
            "slate": Ranks.of(places["slate"]),
            "catalogue": Ranks.of(places["catalogue"][:sessions]),
        },
        tuning=f"the best of {len(system['tried'])} settings on the validation trials ({chosen})",
    )


def _splits(benchmark: Benchmark) -> dict[str, Any]:
    sessions = benchmark.dataset.events.group_by("user_id", maintain_order=True).agg("item_id")
    trials = {
        split: [
            {"history": trial.seen, "candidates": trial.candidates, "target": trial.target}
            for trial in benchmark.trials(split)
        ]
        for split in ("validation", "test")
    }
    return {"sessions": sessions["item_id"].to_list(), **trials}


def _digest(splits: dict[str, Any]) -> str:
    return hashlib.sha256(json.dumps(splits).encode()).hexdigest()
