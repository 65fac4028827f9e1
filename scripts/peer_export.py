"""Write the benchmarks' splits as plain JSON for the peer. Runs in r3rec's environment."""

import argparse
from pathlib import Path

from r3rec.evals.peer import export_splits
from r3rec.evals.po4isr import NAMES, load_benchmark

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of benchmark data")
    parser.add_argument("folder", type=Path, help="the peer's folder")
    arguments = parser.parse_args()
    for name in NAMES:
        print(export_splits(load_benchmark(name, arguments.data), arguments.folder))
