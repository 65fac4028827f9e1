"""A comparison as tables, as JSON and as one HTML page."""

from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path
from statistics import mean, median
from typing import Any

from r3rec.evals.pages import write_page
from r3rec.evals.regression.changes import changes
from r3rec.evals.regression.comparison import Comparison, Measure
from r3rec.evals.regression.scoring import METRICS, ScoredRun
from r3rec.evals.tables import FigureTable, difference_cell, estimate_cell

SHOWN_CHANGES = 100
"""Of the worse, and of the better."""
SPENDING = {
    "input_tokens": ("Input tokens, mean", "{:,.0f}"),
    "output_tokens": ("Output tokens, mean", "{:,.0f}"),
    "latency_ms": ("Latency in ms, median", "{:,.0f}"),
    "cost": ("Cost of 1,000 slates", "{:,.4f}"),
}


def tables(comparison: Comparison) -> list[FigureTable]:
    return [_quality(comparison), _calls(comparison), _behaviours(comparison)]


def write_report(comparison: Comparison, folder: Path) -> Path:
    """Writes comparison.json and comparison.html, and returns the path of the page."""
    found = changes(comparison)
    _, page = write_page(
        folder,
        "comparison",
        _figures(comparison),
        "comparison.html.jinja",
        title=f"{comparison.a.run.prompt} against {comparison.b.run.prompt}",
        comparison=comparison,
        tables=tables(comparison),
        worse=[change for change in found if change.gain < 0],
        better=[change for change in reversed(found) if change.gain > 0],
        most=SHOWN_CHANGES,
    )
    return page


def _figures(comparison: Comparison) -> dict[str, Any]:
    runs = {
        name: {
            **side.run.model_dump(include={"model", "prompt", "prompt_hash", "behaviours"}),
            **_spending(side),
            "valid": int(side.valid.sum()),
            "fallbacks": dict(side.fallbacks),
            "without_logprobs": side.without_logprobs,
        }
        for name, side in [("a", comparison.a), ("b", comparison.b)]
    }
    return {
        "status": comparison.status,
        "summary": comparison.summary,
        "slates": len(comparison.slates),
        **runs,
        "local": _local(comparison),
        "measures": {name: m and asdict(m) for name, m in comparison.measures.items()},
    }


def _quality(comparison: Comparison) -> FigureTable:
    rows = [[name, *_cells(measure)] for name, measure in comparison.measures.items()]
    local = ", ".join(f"{name} {value:.3f}" for name, value in _local(comparison).items())
    note = (
        f"The local judge alone: {local}. The LLM's own figures count only the slates that both "
        "runs answered validly. Each blend is calibrated on other users' slates. Position bias is "
        "how often the LLM's favourite is among the first 5 shown: 0.25 of 20 is none."
    )
    return FigureTable("Quality", ["", "A", "B", "B − A", "95% interval", "n"], rows, note)


def _cells(measure: Measure | None) -> list[str]:
    if measure is None:
        return ["–", "–", "–", "–", "0"]
    change = difference_cell(measure.change).splitlines()
    return [estimate_cell(measure.a), estimate_cell(measure.b), *change, str(measure.slates)]


def _calls(comparison: Comparison) -> FigureTable:
    def row(label: str, value: Callable[[ScoredRun], object]) -> list[str]:
        return [label, str(value(comparison.a)), str(value(comparison.b))]

    rows = [
        row("Prompt", lambda side: side.run.prompt),
        row("Hash", lambda side: side.run.prompt_hash),
        row("Model", lambda side: side.run.model),
        row("Valid replies", lambda side: f"{side.valid.sum()} of {len(side.valid)}"),
        row("… without log-probabilities", lambda side: side.without_logprobs),
    ]
    a, b = comparison.a, comparison.b
    for cause in a.fallbacks + b.fallbacks:
        rows.append([f"Fallback: {cause}", str(a.fallbacks[cause]), str(b.fallbacks[cause])])
    for name, (label, form) in SPENDING.items():
        values = [_spending(a)[name], _spending(b)[name]]
        if values != [None, None]:
            rows.append([label, *("–" if v is None else form.format(v) for v in values)])
    note = "Tokens and latency include retries. A cached reply counts as it did when it was made."
    return FigureTable("Calls", ["", "A", "B"], rows, note)


def _behaviours(comparison: Comparison) -> FigureTable:
    a, b = comparison.a.run.behaviours, comparison.b.run.behaviours
    rows = [[name, a.get(name, "–") or "passes", b.get(name, "–") or "passes"] for name in a | b]
    note = "One model-labelled case each: they are shown, and do not decide the outcome."
    return FigureTable("Behaviours", ["", "A", "B"], rows, note)


def _spending(side: ScoredRun) -> dict[str, float | None]:
    replies = [answer for answer in side.answers if not answer.server_fault]
    if not replies:
        return dict.fromkeys(SPENDING)
    costs = [answer.cost for answer in replies if answer.cost is not None]
    return {
        "input_tokens": mean(answer.input_tokens for answer in replies),
        "output_tokens": mean(answer.output_tokens for answer in replies),
        "latency_ms": median(answer.latency_ms for answer in replies),
        "cost": 1000 * mean(costs) if costs else None,
    }


def _local(comparison: Comparison) -> dict[str, float]:
    return {name: float(metric(comparison.a.local).mean()) for name, metric in METRICS.items()}
