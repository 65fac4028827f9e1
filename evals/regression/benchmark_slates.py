"""A benchmark's validation slates, frozen. Its test slates must never choose a prompt."""

from pathlib import Path

from r3rec.data.case import FrozenSlate
from r3rec.data.settings import Settings
from r3rec.evals.building import built_index
from r3rec.evals.po4isr import load_benchmark
from r3rec.evals.scoring import freeze
from r3rec.graph.index.progress import Progress
from r3rec.nodes.block import Context


def benchmark_slates(
    name: str, data: Path, index: Path | None = None, progress: Progress | None = None
) -> list[FrozenSlate]:
    """`index` keeps the build, or holds the one that `r3rec benchmark --index` kept."""
    benchmark = load_benchmark(name, data)
    trials = benchmark.trials("validation")
    with built_index(benchmark.dataset, Settings(), index, progress) as (built, _):
        return freeze(trials, Context(built.snapshot()))
