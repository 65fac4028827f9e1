"""Plots as inline SVG, ready to stand in a page."""

import io
from collections.abc import Callable, Mapping, Sequence

import matplotlib.style
import numpy as np
from markupsafe import Markup
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from r3rec.evals.significance import Estimate
from r3rec.signals.metrics import ReliabilityBin

# Okabe and Ito's colours, which colour-blind readers can tell apart.
COLOURS = ["#0072b2", "#56b4e9", "#999999", "#e69f00", "#009e73", "#d55e00", "#cc79a7"]
STYLE = {
    "axes.prop_cycle": f"cycler(color={[colour[1:] for colour in COLOURS]})",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "axes.axisbelow": True,
    "grid.color": "#e8e8e8",
    "font.size": 9,
    "legend.frameon": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "r3rec",
    "text.parse_math": False,
}
WIDTH, HEIGHT = 5.2, 3.4
NO_METADATA = dict.fromkeys(["Creator", "Date", "Format", "Type"])


def bar_plot(bars: Mapping[str, Estimate], label: str) -> Markup:
    """One bar for each name, with its interval. The first stands out."""

    def draw(axes: Axes) -> None:
        mean, low, high = np.array([[b["mean"], b["low"], b["high"]] for b in bars.values()]).T
        colours = [COLOURS[0]] + [COLOURS[1]] * (len(bars) - 1)
        axes.barh(list(bars), mean, 0.6, xerr=np.abs([mean - low, high - mean]), color=colours)
        axes.invert_yaxis()
        axes.grid(axis="y", visible=False)
        axes.set_xlabel(label)

    return _svg(draw, height=0.8 + 0.37 * len(bars))


def line_plot(
    xs: Sequence[float] | Sequence[str], lines: Mapping[str, Sequence[float]], x: str, y: str
) -> Markup:
    """One line for each name, over the same `xs`; `x` and `y` label the axes."""

    def draw(axes: Axes) -> None:
        for name, ys in lines.items():
            axes.plot(xs, ys, marker="o", markersize=3, label=name)
        axes.set(xlabel=x, ylabel=y)
        if len(lines) > 1:
            axes.figure.legend(loc="outside lower center", ncols=min(len(lines), 3))

    return _svg(draw)


def reliability_plot(curves: Mapping[str, Sequence[ReliabilityBin]]) -> Markup:
    """Chances against how often they came true. A calibrated curve follows the diagonal."""

    def draw(axes: Axes) -> None:
        axes.plot([0, 1], [0, 1], linestyle=":", color="#666666", label="Perfect calibration")
        for name, bins in curves.items():
            axes.plot([b["score"] for b in bins], [b["rate"] for b in bins], "o-", label=name)
        axes.set(xlabel="Chance", ylabel="Share that was chosen")
        axes.legend()

    return _svg(draw)


def _svg(draw: Callable[[Axes], None], height: float = HEIGHT) -> Markup:
    text = io.StringIO()
    with matplotlib.style.context(["default", STYLE]):
        figure = Figure(figsize=(WIDTH, height), layout="constrained")
        draw(figure.subplots())
        figure.savefig(text, format="svg", metadata=NO_METADATA)
    document = text.getvalue()
    return Markup(document[document.index("<svg") :])
