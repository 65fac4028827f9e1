"""The `export` command."""

from pathlib import Path
from typing import Annotated

import typer

from r3rec.cli import request_options as asked
from r3rec.cli.options import IndexFolder, open_index


def export(
    index: IndexFolder,
    out: Annotated[Path, typer.Option(metavar="FILE", help="Ends in .csv, .parquet or .jsonl.")],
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
    ray: asked.Ray = None,
) -> None:
    """Write every user's recommendations, with reasons, to one file."""
    request = asked.request_from(locals())

    from r3rec.cli.console import counted, progress_bars, say

    recommender = open_index(index)
    with progress_bars() as progress:
        users = recommender.export(out, ray=ray, progress=progress, **request)
    say(f"Wrote {out}: {counted(users, 'user')}.")
