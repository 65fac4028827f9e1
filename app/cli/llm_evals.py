"""The LLM of `evaluate`, `benchmark` and `study`."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from r3rec.cli.llm_options import llm_settings
from r3rec.cli.llm_progress import announce_calls

if TYPE_CHECKING:
    from r3rec.evals.llm_slates import LLMRun


def llm_run(
    model: str | None, slates: int, cache: Path, **options: str | float | None
) -> LLMRun | None:
    """Before the build, so that a missing key or a bad prompt costs no wait."""
    if (settings := llm_settings(model, **options)) is None:
        return None

    from r3rec.evals.llm_slates import LLMRun
    from r3rec.nodes.llm.judge import LLMJudge

    judge = LLMJudge(settings, cache=cache)
    return LLMRun(judge, slates, partial(announce_calls, [judge]))
