"""The two measurements: on a user's own log, and on the paper's benchmarks."""

from datetime import UTC, datetime
from pathlib import Path

from r3rec.data.dataset import Dataset
from r3rec.data.settings import Settings
from r3rec.evals.assessment import Report, assess
from r3rec.evals.building import built_index
from r3rec.evals.peer import read_peers
from r3rec.evals.po4isr import Benchmark
from r3rec.evals.time_split import MAX_TRIALS, TEST_SHARE, TimeSplit, split_by_time
from r3rec.graph.index.opening import Progress

TITLES = {"ml-1m": "ML-1M", "games": "Games", "bundle": "Bundle"}
# Table 1 of the paper, with GPT-3.5 as the judge.
PUBLISHED = {
    "ml-1m": {"HR@1": 0.287, "HR@5": 0.597, "HR@10": 0.769},
    "games": {"HR@1": 0.379, "HR@5": 0.679, "HR@10": 0.812},
    "bundle": {"HR@1": 0.281, "HR@5": 0.548, "HR@10": 0.703},
}


def evaluate(
    dataset: Dataset,
    settings: Settings | None = None,
    test_share: float = TEST_SHARE,
    max_trials: int = MAX_TRIALS,
    progress: Progress | None = None,
) -> Report:
    """Build on the earlier part of a log, and measure on the rest. The index is not kept."""
    settings = settings or Settings()
    split = split_by_time(dataset, test_share, max_trials, settings.seed)
    with built_index(split.dataset, settings, progress=progress) as built:
        report = assess(
            "Evaluation on held-out events", built, split.dataset, split.trials, (), progress
        )
    report["notes"].insert(0, _describe(split, dataset.events.height))
    return report


def run_benchmark(
    benchmark: Benchmark,
    split: str = "test",
    settings: Settings | None = None,
    index: Path | None = None,
    peer: Path | None = None,
    progress: Progress | None = None,
) -> Report:
    """`index` keeps the build for the next call. `peer` holds the results of scripts/peer.py."""
    trials = benchmark.trials(split)
    peers = read_peers(benchmark, split, peer) if peer else []
    title = f"{TITLES[benchmark.name]} benchmark, {split} slates"
    with built_index(benchmark.dataset, settings or Settings(), index, progress) as built:
        report = assess(title, built, benchmark.dataset, trials, peers, progress)
    report["notes"][:0] = benchmark.notes
    if split == "test":
        report["published"] = PUBLISHED[benchmark.name]
    return report


def _describe(split: TimeSplit, events: int) -> str:
    held_out = (
        f"The last {events - split.dataset.events.height:,} of {events:,} events are held out"
    )
    if split.cut_time is None:
        return f"{held_out}, in file order, because the log has no times that differ."
    return (
        f"{held_out}: those from {datetime.fromtimestamp(split.cut_time, UTC):%Y-%m-%d %H:%M} UTC."
    )
