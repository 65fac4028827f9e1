"""What the commands show in a terminal. Users' text is never read as markup or control codes."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich import box
from rich.console import Console
from rich.progress import BarColumn, Progress, TaskID, TaskProgressColumn, TimeElapsedColumn
from rich.table import Table
from rich.text import Text

from r3rec.data.result import Result

VERDICT_STYLES = {"Strong": "bold green", "Partial": "yellow", "No": "dim"}
STEP_LABELS = {
    "keyphrases": "Extracting keyphrases",
    "histories": "Ordering the events",
    "transformer": "Training the next-item transformer",
    "judge": "Training the judge",
    "models": "Keeping the trained models",
    "counts_and_sketches": "Counting, and sketching the users",
    "write": "Writing the index",
    "export": "Exporting",
}

errors = Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)


def plain(text: str) -> str:
    return text if text.isprintable() else "".join(c if c.isprintable() else " " for c in text)


def say(line: str) -> None:
    errors.print(plain(line))


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def show_result(result: Result) -> None:
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False)
    has_prices = any("price" in item["attributes"] for item in result["recommendations"])
    for heading in ("#", "Id", "Title", *["Price"] * has_prices, "Verdict", "Score", "Why"):
        table.add_column(heading, overflow="fold", no_wrap=heading not in ("Id", "Title", "Why"))
    for place, item in enumerate(result["recommendations"], 1):
        is_borrowed = item["rationale_by"] != result["judge"]
        price = item["attributes"].get("price")
        table.add_row(
            str(place),
            Text(plain(item["item_id"])),
            Text(plain(item["title"])),
            *["" if price is None else f"{price:,.2f}"] * has_prices,
            Text(item["verdict"], VERDICT_STYLES[item["verdict"]]),
            f"{item['score']:.3f}",
            Text(plain(item["rationale"]) + " (local judge)" * is_borrowed),
        )
    output = Console()
    output.width = output.width if output.is_terminal else 140
    if table.rows:
        output.print(table)
    if "model" in (usage := result["usage"]):
        say(", ".join(f"{name.replace('_', ' ')}: {value}" for name, value in usage.items()))
    for warning in result["warnings"]:
        say(f"warning: {warning}")


class _Notes(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        say(record.getMessage())


@contextmanager
def progress_bars() -> Iterator[Callable[[str, float], None]]:
    """A bar for each step of the index graph, below the package's log lines."""
    log, notes = logging.getLogger("r3rec"), _Notes()
    log.setLevel(logging.INFO)
    log.addHandler(notes)
    columns = "{task.description}", BarColumn(), TaskProgressColumn(), TimeElapsedColumn()
    bars = Progress(*columns, console=errors, refresh_per_second=4)
    tasks: dict[str, TaskID] = {}

    def advance(step: str, done: float) -> None:
        if step not in tasks:
            bars.start()
            tasks[step] = bars.add_task(STEP_LABELS.get(step, step), total=1)
        bars.update(tasks[step], completed=done)

    try:
        yield advance
    finally:
        log.removeHandler(notes)
        if tasks:
            bars.stop()
