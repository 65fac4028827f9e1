"""`r3rec prompts`: list, show, check and compare."""

import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from r3rec.cli import llm_options as o
from r3rec.cli.eval_folder import eval_folder
from r3rec.cli.llm_progress import announce_calls, slates_progress
from r3rec.cli.options import AsJson, Benchmark, check_writable, open_index

if TYPE_CHECKING:
    from r3rec.data.case import Case, FrozenSlate
    from r3rec.data.request import Item, Request
    from r3rec.evals.regression.runs import Run
    from r3rec.nodes.llm.judge import LLMJudge

app = typer.Typer(help="Look at the LLM's prompts, and find out whether an edit helped.")

IndexFolder = Annotated[
    Path | None, typer.Option(metavar="DIR", envvar="R3REC_INDEX", help="The index's folder.")
]
Name = Annotated[str, typer.Argument(metavar="[PROMPT]", help="A released prompt, or a file.")]
Ids = Annotated[list[str] | None, typer.Option(metavar="ID...", help="As in `r3rec recommend`.")]
EXAMPLE_ITEM: Item = {"item_id": "1", "title": "Down Sleeping Bag", "categories": "Camping"}


@app.command("list")
def list_prompts() -> None:
    """List the released prompts, with their hashes."""
    from r3rec.prompts.loader import load_prompt, released_prompts

    for prompt in map(load_prompt, released_prompts()):
        typer.echo(f"{prompt.name:<9} {prompt.hash}  {prompt.summary}")


@app.command()
def show(
    prompt: Name = "judge/v3",
    index: IndexFolder = None,
    user: Annotated[str | None, typer.Option(metavar="ID", help="A user of the index.")] = None,
    history: Ids = None,
    candidates: Ids = None,
    source: Annotated[bool, typer.Option("--source", help="Print the template itself.")] = False,
    as_json: AsJson = False,
) -> None:
    """Print the exact messages for a request, or for an example. No call is made."""
    from r3rec.prompts.loader import load_prompt
    from r3rec.prompts.variables import item_text, judge_variables, tag_variables

    loaded = load_prompt(prompt)
    if source:
        typer.echo(loaded.source, nl=False)
        return
    request: Any = {"user_id": user, "history": history or None, "candidates": candidates or None}
    if loaded.name.startswith("tags/"):
        messages = loaded.render(tag_variables([item_text(EXAMPLE_ITEM)]))
    else:
        messages = loaded.render(judge_variables(_case(index, request)))
    if as_json:
        typer.echo(json.dumps(messages, indent=2))
        return
    typer.echo(f"{loaded.name} ({loaded.hash})")
    for message in messages:
        typer.echo(f"\n--- {message['role']} ---\n{message['content']}")


@app.command()
def check(
    llm: o.RequiredModel,
    prompt: Name = "judge/v3",
    llm_url: o.Url = None,
    cache: o.Cache = o.PUBLIC_CACHE,
    llm_timeout: o.Timeout = None,
    reasoning_effort: o.ReasoningEffort = None,
) -> None:
    """Run the behavioural suite, which needs no index. Exits with status 1 if a case fails."""
    from r3rec.evals.regression.behaviours import check_behaviours
    from r3rec.nodes.llm.judge import LLMJudge

    settings = o.llm_settings(
        llm, url=llm_url, prompt=prompt, timeout=llm_timeout, reasoning_effort=reasoning_effort
    )
    judge = LLMJudge(settings, cache=cache)
    announce_calls([judge], _behaviour_cases())
    problems = check_behaviours(judge)
    for name, problem in problems.items():
        typer.echo(f"FAIL  {name}: {problem}" if problem else f"ok    {name}")
    if any(problems.values()):
        raise typer.Exit(1)


@app.command()
def compare(
    a: Annotated[str, typer.Argument(help="The prompt to beat, or a saved baseline (.json).")],
    b: Annotated[str, typer.Argument(help="The new prompt.")],
    llm: o.RequiredModel,
    index: IndexFolder = None,
    benchmark: Annotated[
        Benchmark | None, typer.Option(help="Use its validation slates. --index keeps the build.")
    ] = None,
    data: Annotated[Path | None, typer.Option(metavar="DIR", help="The benchmark's files.")] = None,
    slates: o.Slates = o.DEFAULT_SLATES,
    out: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="For the report. Default: in the index, or reports/."),
    ] = None,
    save_baseline: Annotated[
        Path | None, typer.Option(metavar="FILE.json", help="Save B's run, if it passes.")
    ] = None,
    cache: o.Cache = None,
    llm_url: o.Url = None,
    llm_timeout: o.Timeout = None,
    llm_concurrency: o.Concurrency = None,
    reasoning_effort: o.ReasoningEffort = None,
    verdicts_only: o.VerdictsOnly = False,
    input_price: o.InputPrice = None,
    output_price: o.OutputPrice = None,
) -> None:
    """Run two prompts on the same held-out slates. Exits with status 1 if B is clearly worse."""
    from r3rec.data.errors import InputError
    from r3rec.evals.regression.comparison import Comparison
    from r3rec.evals.regression.report import tables, write_report
    from r3rec.evals.regression.runs import Run
    from r3rec.evals.tables import print_table
    from r3rec.nodes.llm.judge import LLMJudge

    def contender(name: str, cache: Path) -> Run | LLMJudge:
        if name.endswith(".json"):
            return Run.load(name)
        prices = {"input_price": input_price, "output_price": output_price}
        limits = {
            "timeout": llm_timeout,
            "concurrency": llm_concurrency,
            "verdicts_only": verdicts_only,
        }
        settings = o.llm_settings(
            llm, url=llm_url, prompt=name, reasoning_effort=reasoning_effort, **prices, **limits
        )
        return LLMJudge(settings, cache=cache)

    if save_baseline and save_baseline.suffix != ".json":
        raise InputError("A baseline's name must end in .json.")
    with _workplace(index, benchmark, data) as (load_slates, default_cache, default_out):
        sides = [contender(name, cache or default_cache) for name in (a, b)]
        check_writable(out or default_out)
        runs, chosen = _run(sides, load_slates(), slates)
        comparison = Comparison(runs[0], runs[1], chosen)
        page = write_report(comparison, out or default_out)
    for table in tables(comparison):
        print_table(table)
        typer.echo(f"{table.note}\n")
    typer.echo(f"{comparison.summary}\nThe cases that changed: {page}")
    if not comparison.passed:
        raise typer.Exit(1)
    if save_baseline:
        runs[1].save(save_baseline)


def _run(
    sides: list[Run | LLMJudge], slates: list[FrozenSlate], most: int
) -> tuple[list[Run], list[FrozenSlate]]:
    from r3rec.evals.regression.comparison import slates_of
    from r3rec.evals.regression.runs import Run, choose_slates, run_prompt

    for side in sides:
        if isinstance(side, Run):
            slates = slates_of(side, slates)
    chosen = choose_slates(slates, most)
    judges = [side for side in sides if not isinstance(side, Run)]
    if judges:
        announce_calls(judges, [slate["case"] for slate in chosen] + _behaviour_cases())
    with slates_progress(len(judges) * len(chosen)) as advance:
        runs = [s if isinstance(s, Run) else run_prompt(s, chosen, advance) for s in sides]
    return runs, chosen


@contextmanager
def _workplace(
    index: Path | None, benchmark: Benchmark | None, data: Path | None
) -> Iterator[tuple[Callable[[], list[FrozenSlate]], Path, Path]]:
    """What loads the slates, and where their replies and their report go by default."""
    from r3rec.cli.console import progress_bars
    from r3rec.data.errors import InputError
    from r3rec.evals.regression.benchmark_slates import benchmark_slates

    if benchmark and data:

        def build_slates() -> list[FrozenSlate]:
            with progress_bars() as progress:
                return benchmark_slates(benchmark.value, data, index, progress)

        yield build_slates, o.PUBLIC_CACHE, Path("reports")
    elif index and not (benchmark or data):
        opened = open_index(index).index
        with eval_folder(opened) as private:
            yield opened.frozen_slates, private / o.REPLIES, private
    else:
        raise InputError("Give --index DIR, or --benchmark NAME together with --data DIR.")


def _behaviour_cases() -> list[Case]:
    from r3rec.evals.regression.behaviours import load_behaviours

    return [behaviour.case for behaviour in load_behaviours()]


def _case(index: Path | None, request: Request) -> Case:
    from r3rec.cli.console import say
    from r3rec.data.errors import InputError
    from r3rec.graph.batch import cases

    if not any(request.values()):
        return _behaviour_cases()[1]
    if index is None:
        raise InputError("A request needs an index: add --index DIR.")
    recommender = open_index(index)
    for warning in recommender.recommend(**request)["warnings"]:
        say(f"warning: {warning}")
    return cases([request], recommender.context())[0]
