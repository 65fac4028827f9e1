"""A run: what one model said about frozen slates under one prompt. Saved, it is a baseline."""

from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ValidationError

from r3rec.data.case import SLATE_SIZE, FrozenSlate
from r3rec.data.errors import InputError
from r3rec.data.result import Verdict
from r3rec.evals.regression.behaviours import check_behaviours
from r3rec.nodes.llm.client.completion import Outcome, digest
from r3rec.nodes.llm.judge import LLMJudge, reason_to_skip
from r3rec.nodes.llm.opinion import Opinion
from r3rec.signals.numeric.arrays import round_robin_turns

Progress = Callable[[], object]


class Answer(BaseModel):
    """One slate, in the order in which it was shown. A fallback has a failure and no verdicts."""

    verdicts: list[Verdict] = []
    logprobs: list[list[float]] = []
    has_logprobs: bool = False
    reasons: dict[int, str] = {}
    failure: str = ""
    bad_reply: bool = False
    input_tokens: int
    output_tokens: int
    latency_ms: float
    cost: float | None

    @property
    def valid(self) -> bool:
        return not self.failure

    @property
    def server_fault(self) -> bool:
        return not self.valid and not self.bad_reply


class Run(BaseModel):
    format: Literal[1] = 1
    model: str
    prompt: str
    prompt_hash: str
    answers: dict[str, Answer]
    """By `slate_id`."""
    behaviours: dict[str, str] = {}
    """What was wrong in each, or nothing."""

    def answers_to(self, slates: Sequence[FrozenSlate]) -> list[Answer]:
        return [self.answers[slate_id(slate)] for slate in slates]

    def save(self, path: str | Path) -> None:
        """Without the rationales, which quote users' histories: a baseline outlives `forget`."""
        saved = self.model_dump_json(exclude={"answers": {"__all__": {"reasons"}}})
        try:
            Path(path).parent.mkdir(parents=True, exist_ok=True)
            Path(path).write_text(saved, encoding="utf-8")
        except OSError as error:
            raise InputError(f"The baseline {path} cannot be written: {error.strerror}.") from None

    @classmethod
    def load(cls, path: str | Path) -> Run:
        try:
            return cls.model_validate_json(Path(path).read_bytes())
        except OSError as error:
            raise InputError(f"The baseline {path} cannot be read: {error.strerror}.") from None
        except ValidationError:
            raise InputError(f"{path} is not a baseline from --save-baseline.") from None


def slate_id(slate: FrozenSlate) -> str:
    """The same for the same question and answer, even after the index was built again."""
    case = slate["case"]
    judged = sorted(candidate["item_id"] for candidate in case["candidates"][:SLATE_SIZE])
    return digest(case["history"], judged, slate["target"])[:16]


def choose_slates(slates: Iterable[FrozenSlate], most: int | None = None) -> list[FrozenSlate]:
    """A fixed random sample, in which users take turns. A larger one holds each smaller."""
    usable = {slate_id(slate): slate for slate in slates if _is_judged(slate)}
    if not usable:
        raise InputError("There are no held-out slates to judge: the log has too few events.")
    keys = sorted(usable)
    queue = sorted(
        zip(round_robin_turns([usable[key]["cluster"] for key in keys]), keys, strict=True)
    )
    return [usable[key] for _, key in queue[:most]]


def run_slates(
    judge: LLMJudge, slates: Sequence[FrozenSlate], progress: Progress = lambda: None
) -> Run:
    answers = {}
    outcomes = judge.consult([slate["case"] for slate in slates])
    for slate, outcome in zip(slates, outcomes, strict=True):
        answers[slate_id(slate)] = _answer(outcome, judge)
        progress()
    return Run(
        model=judge.settings.model,
        prompt=judge.prompt.name,
        prompt_hash=judge.prompt.hash,
        answers=answers,
    )


def run_prompt(
    judge: LLMJudge, slates: Sequence[FrozenSlate], progress: Progress = lambda: None
) -> Run:
    """The slates and the behavioural suite."""
    run = run_slates(judge, slates, progress)
    run.behaviours = check_behaviours(judge)
    return run


def _is_judged(slate: FrozenSlate) -> bool:
    judged = slate["case"]["candidates"][:SLATE_SIZE]
    has_target = any(candidate["item_id"] == slate["target"] for candidate in judged)
    return has_target and not reason_to_skip(slate["case"])


def _answer(outcome: Outcome[Opinion], judge: LLMJudge) -> Answer:
    answer = Answer(
        failure=outcome.failure,
        bad_reply=outcome.bad_reply,
        input_tokens=outcome.input_tokens,
        output_tokens=outcome.output_tokens,
        latency_ms=outcome.latency_ms,
        cost=judge.settings.cost(outcome.input_tokens, outcome.output_tokens),
    )
    if opinion := outcome.answer:
        answer.verdicts = opinion.verdicts
        answer.reasons = {place: reason.why for place, reason in opinion.reasons.items()}
        answer.logprobs, answer.has_logprobs = opinion.logprobs.tolist(), opinion.has_logprobs
    return answer
