"""A table of text, which a terminal and an HTML page both show."""

from collections.abc import Sequence
from dataclasses import dataclass

import rich.box
import rich.table
from rich.console import Console
from rich.text import Text

from r3rec.evals.significance import Difference, Estimate

SMALLEST_P = 0.001
NO_FIGURE = "–"


@dataclass(frozen=True)
class FigureTable:
    title: str
    columns: Sequence[str]
    rows: Sequence[Sequence[str]]
    """A label, then figures. What follows a line break in a cell is its small print."""
    note: str = ""


def estimate_cell(value: Estimate) -> str:
    return f"{value['mean']:.3f}\n{value['low']:.3f} to {value['high']:.3f}"


def percent_cell(share: float | None, decimals: int = 1) -> str:
    return NO_FIGURE if share is None else f"{share:.{decimals}%}"


def difference_cell(value: Difference, with_p: bool = True) -> str:
    p = f"p < {SMALLEST_P}" if value["p"] < SMALLEST_P else f"p = {value['p']:.3f}"
    cell = f"{value['mean']:+.3f}\n{value['low']:+.3f} to {value['high']:+.3f}"
    return f"{cell}, {p}" if with_p else cell


def print_table(table: FigureTable, small_print: bool = False) -> None:
    grid = rich.table.Table(box=rich.box.SIMPLE_HEAD, show_edge=False, padding=0)
    for number, name in enumerate(table.columns):
        grid.add_column(Text(name), justify="right" if number else "left", overflow="fold")
    for row in table.rows:
        grid.add_row(*(Text(cell if small_print else cell.partition("\n")[0]) for cell in row))
    console = Console()
    console.print(Text(table.title, style="bold"), grid)
    console.print()
