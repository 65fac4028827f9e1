"""`r3rec calibrate`."""

from dataclasses import asdict

import typer

from r3rec.cli import llm_options as o
from r3rec.cli.eval_folder import eval_folder
from r3rec.cli.llm_progress import announce_calls, slates_progress
from r3rec.cli.options import IndexFolder, open_index


def calibrate(
    index: IndexFolder,
    llm: o.RequiredModel,
    llm_url: o.Url = None,
    prompt: o.Prompt = None,
    slates: o.Slates = o.DEFAULT_SLATES,
    cache: o.Cache = None,
    llm_timeout: o.Timeout = None,
    llm_concurrency: o.Concurrency = None,
    reasoning_effort: o.ReasoningEffort = None,
    verdicts_only: o.VerdictsOnly = False,
) -> None:
    """Measure an LLM, and store how much weight it deserves."""
    from r3rec.evals.regression import calibration
    from r3rec.evals.regression.runs import choose_slates
    from r3rec.evals.tables import print_table
    from r3rec.nodes.llm.judge import LLMJudge

    settings = o.llm_settings(
        llm,
        url=llm_url,
        prompt=prompt,
        timeout=llm_timeout,
        concurrency=llm_concurrency,
        reasoning_effort=reasoning_effort,
        verdicts_only=verdicts_only,
    )
    opened = open_index(index).index
    with eval_folder(opened) as private:
        chosen = choose_slates(opened.frozen_slates(), slates)
        judge = LLMJudge(settings, cache=cache or private / o.REPLIES)
        announce_calls([judge], [slate["case"] for slate in chosen])
        with slates_progress(len(chosen)) as advance:
            fitted = calibration.calibrate(judge, chosen, advance)
    opened.store_calibration(judge.calibration_key, asdict(fitted.blend))
    print_table(fitted.table())
    for note in fitted.notes():
        typer.echo(note)
