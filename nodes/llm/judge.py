"""The paper's judge (§2.4): one call a slate, and the local result whenever that call fails."""

import asyncio
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path

from r3rec.data.case import SLATE_SIZE, Case
from r3rec.data.llm_settings import LLMSettings
from r3rec.data.result import Result, Usage
from r3rec.nodes.llm.client.cache import ReplyCache
from r3rec.nodes.llm.client.chat import Chat
from r3rec.nodes.llm.client.completion import Outcome, Question
from r3rec.nodes.llm.opinion import Opinion, read_opinion
from r3rec.nodes.llm.ranking import rerank
from r3rec.prompts.loader import load_prompt
from r3rec.prompts.replies import judge_schema
from r3rec.prompts.variables import judge_variables
from r3rec.signals.ranking.blend import Blend

Calibrations = Callable[[str], dict[str, float] | None]


class LLMJudge:
    """One judge can be shared by threads and event loops. `cache` is for evals."""

    def __init__(
        self,
        settings: LLMSettings,
        calibration: Calibrations = lambda key: None,
        cache: str | Path | None = None,
    ) -> None:
        self.settings = settings
        self.prompt = load_prompt(settings.prompt)
        self._calibration = calibration
        self._chat = Chat(settings, logprobs=True, cache=ReplyCache(cache) if cache else None)

    @property
    def calibration_key(self) -> str:
        parts = self.settings.model, self.prompt.hash, self.settings.reasoning_effort
        return "@".join(filter(None, parts))

    def review(self, cases: Sequence[Case]) -> list[Result]:
        return self.results(cases, list(self.consult(cases)))

    async def areview(self, cases: Sequence[Case]) -> list[Result]:
        questions = await asyncio.to_thread(self._questions, cases)
        outcomes = _in_place(cases, iter(await self._chat.aask(questions)))
        return await asyncio.to_thread(self.results, cases, list(outcomes))

    def consult(self, cases: Sequence[Case]) -> Iterator[Outcome[Opinion]]:
        """The model's own opinion of each case, in order, before any blending."""
        return _in_place(cases, self._chat.ask(self._questions(cases)))

    def calls_needed(self, cases: Sequence[Case]) -> int:
        """Not counting retries."""
        distinct = {repr(question.messages): question for question in self._questions(cases)}
        return sum(not self._chat.is_cached(question) for question in distinct.values())

    def blend(self) -> Blend:
        stored = self._calibration(self.calibration_key)
        blend = Blend(stored["temperature"], stored["weight"]) if stored else Blend()
        return Blend(blend.temperature, weight=1.0) if self.settings.pure else blend

    def results(self, cases: Sequence[Case], outcomes: Sequence[Outcome[Opinion]]) -> list[Result]:
        blend = self.blend()
        return [self._result(*pair, blend) for pair in zip(cases, outcomes, strict=True)]

    def _questions(self, cases: Sequence[Case]) -> list[Question[Opinion]]:
        return [self._question(case) for case in cases if not reason_to_skip(case)]

    def _question(self, case: Case) -> Question[Opinion]:
        count = min(len(case["candidates"]), SLATE_SIZE)
        rationales = not self.settings.verdicts_only
        citations = rationales and self.prompt.shows_keys
        messages = self.prompt.render(judge_variables(case, citations))
        read = partial(read_opinion, count=count, rationales=rationales, citations=citations)
        return Question(messages, judge_schema(count, rationales, citations), read)

    def _result(self, case: Case, outcome: Outcome[Opinion], blend: Blend) -> Result:
        usage, opinion = self._usage(outcome), outcome.answer
        if opinion is None:
            warning = f"The local judge answered in place of the LLM: {outcome.failure}."
            local = list(case["candidates"])
            return Result(recommendations=local, judge="local", warnings=[warning], usage=usage)
        ranked = rerank(case, opinion, blend, self.settings.pure)
        warnings = []
        if not opinion.has_logprobs:
            warnings.append("The server gave no log-probabilities, so verdicts alone were scored.")
        if ranked[0]["evidence"]["llm"]["verdict"] == "No" and not self.settings.pure:
            warnings.append(_overruled(blend, opinion))
        return Result(recommendations=ranked, judge="llm", warnings=warnings, usage=usage)

    def _usage(self, outcome: Outcome[Opinion]) -> Usage:
        usage = Usage(
            input_tokens=outcome.input_tokens,
            output_tokens=outcome.output_tokens,
            latency_ms=outcome.latency_ms,
            model=self.settings.model,
            prompt=self.prompt.name,
            prompt_hash=self.prompt.hash,
        )
        cost = self.settings.cost(outcome.input_tokens, outcome.output_tokens)
        uncounted = outcome.answer is not None and not outcome.input_tokens
        if cost is not None and not uncounted:
            usage["cost"] = cost
        return usage


def reason_to_skip(case: Case) -> str:
    """Why the model is not asked at all, or nothing."""
    if not case["candidates"]:
        return "there are no candidates"
    liked = case["polarity"]["short"]["liked"] or case["polarity"]["long"]["liked"]
    if not (case["history"] or case["intents"] or liked or case.get("query")):
        return "nothing is known about this user"
    return ""


def _in_place(
    cases: Sequence[Case], asked: Iterator[Outcome[Opinion]]
) -> Iterator[Outcome[Opinion]]:
    for case in cases:
        reason = reason_to_skip(case)
        yield Outcome(failure=reason) if reason else next(asked)


def _overruled(blend: Blend, opinion: Opinion) -> str:
    if blend.weight >= 0.5 and set(opinion.verdicts) == {"No"}:
        return 'The LLM said "No" to every candidate.'
    weight = "little weight" if blend.weight < 0.5 else "only part of the weight"
    advice = " until `r3rec calibrate` has measured it" if blend == Blend() else ""
    return f'The LLM said "No" to the first item, but it has {weight} ({blend.weight:.2f}){advice}.'
