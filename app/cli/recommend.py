"""The `recommend` command."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from r3rec.cli import llm_options as llm_
from r3rec.cli import request_options as asked
from r3rec.cli.options import AsJson, IndexFolder, open_index
from r3rec.data.errors import InputError

if TYPE_CHECKING:
    from r3rec.data.result import Failure, Result


def recommend(
    index: IndexFolder,
    user_id: Annotated[
        str | None, typer.Option("--user", metavar="ID", help="A user of the index.")
    ] = None,
    history: asked.History = None,
    candidates: asked.Candidates = None,
    k: asked.K = None,
    include_categories: asked.IncludeCategories = None,
    exclude_categories: asked.ExcludeCategories = None,
    exclude_ids: asked.ExcludeIds = None,
    allow_repeats: asked.AllowRepeats = False,
    shelf: asked.ShelfOption = None,
    query: asked.Query = None,
    avoid: asked.Avoid = None,
    where: asked.Where = None,
    boost: asked.Boost = None,
    max_per: asked.MaxPer = None,
    variety: asked.Variety = None,
    now: asked.Now = None,
    detail: asked.DetailOption = None,
    requests: Annotated[
        Path | None, typer.Option(metavar="FILE", help="JSON Lines, one request a line.")
    ] = None,
    ray: asked.Ray = None,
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
    verdicts_only: llm_.VerdictsOnly = False,
) -> None:
    """Rank items for a user or a visitor, and say why."""
    given = asked.request_from(locals())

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
        verdicts_only=verdicts_only,
    )
    if ray and (requests is None or judge):
        raise InputError("--ray answers a file of --requests with the local judge.")
    if requests is None:
        _print([open_index(index, judge).recommend(**given)], as_json)
        return
    # The flags hold for each line that does not say otherwise.
    lines = (given | line if isinstance(line, dict) else line for line in read_requests(requests))
    if ray:
        from r3rec.graph.index.opening import upgraded_index
        from r3rec.ray_batch import stream_on_ray

        _print(stream_on_ray(ray, upgraded_index(index), lines), as_json, numbered=True)
    else:
        _print(stream_batch(lines, open_index(index, judge).context), as_json, numbered=True)


def _print(answers: Iterable[Result | Failure], as_json: bool, numbered: bool = False) -> None:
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
