"""The two measurements: on a user's own log, and on public benchmarks."""

from collections.abc import Sequence
from pathlib import Path

from r3rec.data.dataset import Dataset
from r3rec.data.errors import InputError
from r3rec.data.settings import Settings
from r3rec.evals.assessment import Report, assess
from r3rec.evals.building import built_index
from r3rec.evals.held_out import Split
from r3rec.evals.llm_slates import LLMRun
from r3rec.evals.peer import Peer, read_peers
from r3rec.evals.po4isr import Benchmark
from r3rec.evals.time_split import MAX_TRIALS, TEST_SHARE, split_by_time, split_last
from r3rec.evals.trials import trials_by_view
from r3rec.graph.index.progress import Progress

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
    split: str = "time",
    llm: LLMRun | None = None,
) -> Report:
    """Build on the earlier part of a log, and measure on the rest. The index is not kept."""
    if split not in ("time", "last"):
        raise InputError(f"There is no split {split!r}. Choose time or last.")
    settings = settings or Settings()
    if split == "time":
        held_out = split_by_time(dataset, test_share, max_trials, settings.seed)
    else:
        held_out = split_last(dataset, max_trials, settings.seed)
    return run_split(
        "Evaluation on held-out events", held_out, settings, progress=progress, llm=llm
    )


def run_benchmark(
    benchmark: Benchmark,
    split: str = "test",
    settings: Settings | None = None,
    index: Path | None = None,
    peer: Path | None = None,
    progress: Progress | None = None,
    llm: LLMRun | None = None,
) -> Report:
    """`index` keeps the build for the next call. `peer` holds the results of scripts/peer.py."""
    held_out = benchmark_split(benchmark, split)
    peers = read_peers(benchmark, split, peer) if peer else []
    title = f"{TITLES[benchmark.name]} benchmark, {split} slates"
    report = run_split(title, held_out, settings, index, peers, progress, llm)
    if split == "test":
        report["published"] = PUBLISHED[benchmark.name]
    return report


def benchmark_split(benchmark: Benchmark, split: str) -> Split:
    trials = benchmark.trials(split)
    sessions = trials_by_view(trials)["catalogue"]
    return Split(benchmark.dataset, trials, {"next_item": sessions}, list(benchmark.notes))


def run_split(
    title: str,
    split: Split,
    settings: Settings | None = None,
    index: Path | None = None,
    peers: Sequence[Peer] = (),
    progress: Progress | None = None,
    llm: LLMRun | None = None,
) -> Report:
    with built_index(split.at_cut, settings or Settings(), index, progress) as built:
        return assess(title, built, split, peers, progress, llm)
