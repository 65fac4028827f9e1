"""A tiny invented benchmark, in PO4ISR's file formats."""

import json

import numpy as np

from r3rec.evals.po4isr import SEEDS

THEMES = ["Space", "Racing", "Farm", "Castle", "Puzzle", "Soccer"]
ITEMS = range(1, 61)


def title(item):
    return f'{THEMES[(item - 1) // 10]} "Saga", Part {item % 10}'


def save_rows(path, rows):
    ragged = np.empty(len(rows), dtype=object)
    ragged[:] = [list(row) for row in rows]
    np.save(path, ragged)


def sessions(rng, count):
    """Each walks round the ten items of one theme."""
    starts = zip(rng.integers(6, size=count), rng.integers(10, size=count), strict=True)
    return [
        [int(10 * theme + (start + step) % 10 + 1) for step in range(rng.integers(3, 7))]
        for theme, start in starts
    ]


def slate(rng, target):
    others = rng.choice([item for item in ITEMS if item != target], 19, replace=False)
    return rng.permutation([target, *others]).tolist()


def listed(items):
    return "[" + ",".join(f'{n}."{title(item)}"' for n, item in enumerate(items, 1)) + "]"


def write_benchmark(folder, name="games", train=None):
    rng = np.random.default_rng(0)
    ids, text = (folder / "po4isr" / "Dataset" / name / part for part in ("ID", "Text"))
    ids.mkdir(parents=True)
    text.mkdir()
    validation, test = sessions(rng, 12), sessions(rng, 20)
    save_rows(ids / "train.npy", train or sessions(rng, 150))
    save_rows(ids / "valid.npy", validation)
    save_rows(ids / "test.npy", test)
    np.save(ids / "valid_candidate.npy", [slate(rng, row[-1]) for row in validation])
    for seed in SEEDS:
        slates = [slate(rng, row[-1]) for row in test]
        np.save(ids / f"test_candidate_{seed}.npy", slates)
        records = [
            {
                "input": f"Current session interactions: {listed(row[:-1])}\n"
                f"Candidate set: {listed(offered)}",
                "target_index": offered.index(row[-1]) + 1,
            }
            for row, offered in zip(test, slates, strict=True)
        ]
        (text / f"test_seed_{seed}.json").write_text(json.dumps(records))
    return folder
