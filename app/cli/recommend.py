"""The `recommend` command."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from r3rec.cli import llm_options as llm_
from r3rec.cli.options import AsJson, IndexFolder
from r3rec.data.errors import InputError

if TYPE_CHECKING:
    from r3rec.data.result import Failure, Result


def _values(metavar: str, text: str) -> Any:
    return typer.Option(metavar=f"{metavar}...", help=text)


def recommend(
    index: IndexFolder,
    user: Annotated[str | None, typer.Option(metavar="ID", help="A user of the index.")] = None,
    history: Annotated[list[str] | None, _values("ID", "Items just seen, oldest first.")] = None,
    candidates: Annotated[list[str] | None, _values("ID", "Rank these alone.")] = None,
    k: Annotated[int | None, typer.Option("-k", metavar="N", help="How many. Default: 10.")] = None,
    include_categories: Annotated[list[str] | None, _values("NAME", "Only these.")] = None,
    exclude_categories: Annotated[list[str] | None, _values("NAME", "None of these.")] = None,
    exclude_ids: Annotated[list[str] | None, _values("ID", "None of these.")] = None,
    allow_repeats: Annotated[
        bool, typer.Option("--allow-repeats", help="Also offer what the user has seen.")
    ] = False,
    requests: Annotated[
        Path | None, typer.Option(metavar="FILE", help="JSON Lines, one request a line.")
    ] = None,
    ray: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Answer --requests on a Ray cluster.")
    ] = None,
    as_json: AsJson = False,
    llm: llm_.Model = None,
    llm_url: llm_.Url = None,
    prompt: llm_.Prompt = None,
    llm_timeout: llm_.Timeout = None,
    llm_concurrency: llm_.Concurrency = None,
    reasoning_effort: llm_.ReasoningEffort = None,
    input_price: llm_.InputPrice = None,
    output_price: llm_.OutputPrice = None,
    pure_llm: llm_.Pure = False,
) -> None:
    """Rank items for a user or a visitor, and say why."""
    from r3rec import Recommender
    from r3rec.data.reading.requests import read_requests
    from r3rec.graph.batch import stream_batch

    judge = llm_.llm_settings(
        llm,
        url=llm_url,
        prompt=prompt,
        timeout=llm_timeout,
        concurrency=llm_concurrency,
        reasoning_effort=reasoning_effort,
        input_price=input_price,
        output_price=output_price,
        pure=pure_llm,
    )
    given: Any = {
        "user_id": user,
        "history": history,
        "candidates": candidates,
        "k": k,
        "include_categories": include_categories,
        "exclude_categories": exclude_categories,
        "exclude_ids": exclude_ids,
        "allow_repeats": allow_repeats or None,
    }
    given = {name: value for name, value in given.items() if value is not None}
    if ray and (requests is None or judge):
        raise InputError("--ray answers a file of --requests with the local judge.")
    if requests is None:
        _print([Recommender.open(index, llm=judge).recommend(**given)], as_json)
        return
    # The flags hold for each line that does not say otherwise.
    lines = (given | line if isinstance(line, dict) else line for line in read_requests(requests))
    if ray:
        from r3rec.ray_batch import stream_on_ray

        _print(stream_on_ray(ray, index, lines), as_json, numbered=True)
    else:
        context = Recommender.open(index, llm=judge).context()
        _print(stream_batch(lines, context), as_json, numbered=True)


def _print(answers: Iterable["Result | Failure"], as_json: bool, numbered: bool = False) -> None:
    from r3rec.cli.console import say, show_result

    failed = 0
    for number, answer in enumerate(answers, 1):
        failed += "error" in answer
        if as_json:
            print(json.dumps(answer))
        elif "error" in answer:
            say(f"error: request {number}: {answer.get('error')}")
        else:
            if numbered:
                print(f"Request {number}:", flush=True)
            show_result(answer)
    if failed:
        say(f"warning: requests that could not be answered: {failed}")
