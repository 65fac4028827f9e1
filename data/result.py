"""A result: plain dicts, so that Python, Studio and `--json` all show the same thing."""

from typing import Any, Literal, NotRequired, Required, TypedDict

Verdict = Literal["No", "Partial", "Strong"]
JudgeName = Literal["local", "llm"]


class LLMEvidence(TypedDict):
    verdict: Verdict
    score: float


class Evidence(TypedDict):
    categories: list[str]
    keyphrases: list[str]
    signals: dict[str, float]
    """Every signal's value. Eq. 7 is `coverage_liked` and `coverage_disliked`."""
    contributions: dict[str, float]
    """How far each kind of evidence moved the local score, in log-odds."""
    local_score: float
    chance: NotRequired[float]
    """That the user chooses it next in this visit, or at all in their next one."""
    llm: NotRequired[LLMEvidence]


class Reason(TypedDict, total=False):
    """One clause of the local rationale. Its kind says which other keys it has."""

    kind: Required[str]
    against: bool
    """Only on a reason that held the item back."""
    item_id: str
    title: str
    """Of that item of the history."""
    category: str
    text: str
    people: int
    choices: int
    times: int
    days_ago: int
    every_days: int


class Recommendation(TypedDict):
    item_id: str
    title: str
    score: float
    verdict: Verdict
    rationale: str
    because: list[Reason]
    """Strongest first."""
    verdict_by: JudgeName
    rationale_by: JudgeName
    attributes: dict[str, Any]
    """Such as price and stock, where the catalogue gives them."""
    evidence: NotRequired[Evidence]
    """Unless the request's `detail` is `brief`."""


class Usage(TypedDict):
    input_tokens: int
    output_tokens: int
    latency_ms: NotRequired[float]
    cost: NotRequired[float]
    model: NotRequired[str]
    prompt: NotRequired[str]
    prompt_hash: NotRequired[str]


class Result(TypedDict):
    recommendations: list[Recommendation]
    judge: JudgeName
    warnings: list[str]
    usage: Usage


class Failure(TypedDict):
    """What stands in a batch in place of a request that could not be answered."""

    error: str
