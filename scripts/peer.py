"""Tune RecTools' models on a benchmark's validation trials, or time them.

Runs in its own environment (peer-requirements.txt), on the files that peer_export.py wrote.
"""

import argparse
import json
import logging
import time
import warnings
from functools import partial
from pathlib import Path
from typing import Any

import peer_linear
import peer_sasrec
from peer_splits import Scorer, Splits
from peer_timing import timings

SASREC_KEYS = ("width", "factors", "cosine_temperature", "dropout", "lr", "batch", "epochs")
# A temperature of None is the library's default, the dot product.
SASREC_GRID = {
    "ml-1m": [(20, 128, 0.1, 0.1, 0.002, 128, 18), (20, 128, None, 0.2, 0.002, 128, 14)],
    "games": [
        (10, 128, 0.1, 0.2, 0.002, 256, 10),
        (10, 128, 0.07, 0.5, 0.002, 256, 10),
        (10, 64, None, 0.3, 0.002, 256, 8),
    ],
    "bundle": [
        (10, 64, 0.1, 0.3, 0.005, 64, 20),
        (10, 128, 0.2, 0.3, 0.005, 64, 20),
        (10, 64, None, 0.3, 0.002, 64, 20),
    ],
}
# Session widths, and EASE's regularizations: one fit on Games inverts a 17,000-wide matrix.
LINEAR_GRID = {
    "ml-1m": ((5, 20, 2000), (100, 1000, 10_000)),
    "games": ((20,), (100,)),
    "bundle": ((20,), (20,)),
}


def tune(folder: Path, name: str) -> None:
    splits = Splits(folder, name)
    systems = [tune_sasrec(splits, name, folder), tune_linear(splits, name)]
    output = {"digest": splits.digest, "systems": systems}
    (folder / f"{name}.ranks.json").write_text(json.dumps(output))


def tune_sasrec(splits: Splits, name: str, folder: Path) -> dict[str, Any]:
    started, runs = time.process_time(), []
    for values in SASREC_GRID[name]:
        runs.append(peer_sasrec.train(splits, dict(zip(SASREC_KEYS, values, strict=True))))
        print(name, runs[-1][1], flush=True)
    model, chosen = max(runs, key=lambda run: run[1]["merit"])
    model.save(folder / f"{name}.sasrec")
    scorer = partial(peer_sasrec.scores, model, splits, chosen["unknown_items"])
    return outcome("SASRec", splits, scorer, [setting for _, setting in runs], started)


def tune_linear(splits: Splits, name: str) -> dict[str, Any]:
    started, tried = time.process_time(), []
    for setting, scorer in peer_linear.candidates(splits, *LINEAR_GRID[name]):
        tried.append({**setting, "merit": splits.merit(scorer)})
        if best(tried) is tried[-1]:
            best_scorer = scorer
    print(name, best(tried), flush=True)
    return outcome(best(tried)["model"], splits, best_scorer, tried, started)


def best(tried: list[dict[str, Any]]) -> dict[str, Any]:
    return max(tried, key=lambda setting: setting["merit"])


def outcome(
    model: str, splits: Splits, scorer: Scorer, tried: list[dict[str, Any]], started: float
) -> dict[str, Any]:
    return {
        "name": f"RecTools {model}",
        "chosen": best(tried),
        "tried": tried,
        "tuning_cpu_seconds": time.process_time() - started,
        "ranks": {split: splits.ranks(scorer, split) for split in splits.trials},
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("mode", choices=["tune", "time"])
    parser.add_argument("folder", type=Path, help="where the splits are, and the results go")
    parser.add_argument("names", nargs="+", choices=list(SASREC_GRID))
    arguments = parser.parse_args()
    logging.getLogger("pytorch_lightning").setLevel(logging.ERROR)
    warnings.simplefilter("ignore")
    for name in arguments.names:
        if arguments.mode == "tune":
            tune(arguments.folder, name)
        else:
            print(json.dumps(timings(arguments.folder, name)))


if __name__ == "__main__":
    main()
