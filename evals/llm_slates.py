"""An LLM on a few of the slates: alone, beside the local judge, and blended with it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import TypedDict

import numpy as np

from r3rec.data.case import Case, FrozenSlate
from r3rec.evals.regression.runs import run_slates
from r3rec.evals.regression.scoring import ScoredRun
from r3rec.evals.significance import Difference, Estimate
from r3rec.evals.summary import compare, measure
from r3rec.evals.tables import NO_FIGURE, FigureTable, difference_cell, estimate_cell
from r3rec.evals.trials import Trial
from r3rec.graph.index.progress import Progress
from r3rec.nodes.llm.judge import LLMJudge
from r3rec.signals.metrics import Ranks
from r3rec.signals.numeric.arrays import round_robin_turns

ALONE, LOCAL, BLEND, CHANCE = "The LLM alone", "The local judge", "The blend", "Chance"
PUBLISHED = "The paper (quoted, not rerun)"
SHOWN = ("HR@1", "HR@5", "HR@10")
STEP = "Asking the LLM"


@dataclass(frozen=True)
class LLMRun:
    judge: LLMJudge
    slates: int
    announce: Callable[[Sequence[Case]], object] = lambda cases: None
    """Is told all cases before the first call."""


class LLMSummary(TypedDict):
    model: str
    prompt: str
    prompt_hash: str
    rationales: bool
    slates: int
    metrics: dict[str, dict[str, Estimate]]
    gain: dict[str, dict[str, Difference]]
    """Over the local judge."""
    input_tokens: float
    output_tokens: float
    """Both are means for one slate, retries included."""
    latency_ms: dict[str, float]
    cost: float | None
    fallbacks: dict[str, int]
    """By cause."""
    without_logprobs: int


def draw_trials(trials: Sequence[Trial], count: int, seed: int) -> list[Trial]:
    """Round-robin over sessions. A larger sample begins with each smaller one."""
    order = np.random.default_rng(seed).permutation(len(trials))
    turns = round_robin_turns([trials[row].cluster for row in order])
    return [trials[row] for row in order[np.argsort(turns, kind="stable")[:count]]]


def summarise_llm(
    judge: LLMJudge, slates: Sequence[FrozenSlate], trials: Sequence[Trial], progress: Progress
) -> tuple[LLMSummary, Ranks]:
    """With the LLM's own ranks."""
    done = iter(range(1, len(slates) + 1))
    progress(STEP, 0)
    run = run_slates(judge, slates, lambda: progress(STEP, next(done) / len(slates)))
    scored = ScoredRun(run, slates)
    chance = Ranks.of((0, len(slate.local) - 1) for slate in scored.judged)
    ranks = {ALONE: scored.own, LOCAL: scored.local, BLEND: scored.blended, CHANCE: chance}
    spent = [(answer.input_tokens, answer.output_tokens) for answer in scored.answers]
    tokens = np.sum(spent, axis=0).tolist()
    latencies = np.percentile([answer.latency_ms for answer in scored.answers], [50, 95]).tolist()
    return {
        "model": run.model,
        "prompt": run.prompt,
        "prompt_hash": run.prompt_hash,
        "rationales": not judge.settings.verdicts_only,
        "slates": len(slates),
        "metrics": {name: measure(own, trials) for name, own in ranks.items()},
        "gain": {name: compare(ranks[name], scored.local, trials) for name in (ALONE, BLEND)},
        "input_tokens": tokens[0] / len(slates),
        "output_tokens": tokens[1] / len(slates),
        "latency_ms": dict(zip(("median", "p95"), latencies, strict=True)),
        "cost": judge.settings.cost(*tokens),
        "fallbacks": dict(scored.fallbacks),
        "without_logprobs": scored.without_logprobs,
    }, scored.own


def llm_table(summary: LLMSummary, published: Mapping[str, float] | None = None) -> FigureTable:
    rows = [
        [
            name,
            *(estimate_cell(figures[metric]) for metric in SHOWN),
            difference_cell(gain["HR@1"], with_p=False)
            if (gain := summary["gain"].get(name))
            else "",
        ]
        for name, figures in summary["metrics"].items()
    ]
    rows[-1] = [cell.partition("\n")[0] for cell in rows[-1]]  # chance is exact
    if published:
        cells = (f"{published[name]:.3f}" if name in published else NO_FIGURE for name in SHOWN)
        rows.append([PUBLISHED, *cells, ""])
    title = "{model} with {prompt}, on {slates:,} slates".format(**summary)
    note = "Each slate's blend is fitted on other sessions' slates, in five folds. "
    return FigureTable(title, ["System", *SHOWN, "Gain in HR@1"], rows, note + usage(summary))


def usage(summary: LLMSummary) -> str:
    latency, fallbacks = summary["latency_ms"], summary["fallbacks"]
    parts = [
        "A slate took {input_tokens:,.0f} tokens in and {output_tokens:,.0f} out,".format(
            **summary
        ),
        f"and {latency['median'] / 1000:.1f} s (95th percentile: {latency['p95'] / 1000:.1f} s).",
        f"Fallbacks: {sum(fallbacks.values())}.",
        *(f"{count}: {cause}." for cause, count in fallbacks.items()),
    ]
    if fallbacks:
        parts.append("They count as chance for the LLM alone, and as the local order in the blend.")
    if summary["without_logprobs"]:
        parts.append(f"{summary['without_logprobs']} replies had no log-probabilities.")
    if summary["cost"] is not None:
        parts.append(f"The cost is {summary['cost']:.4g} in all.")
    return " ".join(parts)
