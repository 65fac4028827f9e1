import numpy as np
import pytest
from llm_server import token

from r3rec.nodes.llm.client.completion import Completion
from r3rec.nodes.llm.opinion import read_opinion

OPEN, CLOSE = token('{"verdicts":{"1":"'), token('"}}')


def opinion(*tokens, text=None):
    text = text or "".join(entry["token"] for entry in tokens)
    return read_opinion(Completion(text=text, tokens=tokens), 1)


@pytest.mark.parametrize(
    ("tokens", "expected"),
    [
        pytest.param(
            [OPEN, token("Part", 0.3, {"no": 0.1, "Str": 0.05, "str": 0.05}), token("ial"), CLOSE],
            [0.2, 0.6, 0.2],
            id="split words and variants",
        ),
        pytest.param(
            [OPEN, token("no", 0.1, {"not": 0.5, "pa": 0.06, "s": 0.04, "straw": 0.2}), CLOSE],
            [0.5, 0.3, 0.2],
            id="tokens that the schema forbids",
        ),
        pytest.param(
            [
                token('{"verdicts":{"1'),
                token('":"no', 0.5, {'":"strong"': 0.2, '":"p': 0.1, "no": 0.1, '":"': 0.1}),
                CLOSE,
            ],
            [0.625, 0.125, 0.25],
            id="merged with the punctuation",
        ),
        pytest.param([OPEN, token("strong", 0.8), CLOSE], [0.1, 0.1, 0.8], id="one alternative"),
        pytest.param(
            [OPEN, token("no", 1.0, {"strong": 0, "partial": 0}), CLOSE], [1, 0, 0], id="-9999"
        ),
    ],
)
def test_probabilities_are_renormalised_over_the_three_verdicts(tokens, expected):
    read = opinion(*tokens)
    assert read.has_logprobs and np.isfinite(read.logprobs).all()
    assert np.exp(read.logprobs[0]) == pytest.approx(expected, abs=1e-6)


def test_tokens_that_spell_the_text_differently_are_still_aligned():
    tokens = [token("bytes:\\xf0\\x9f"), OPEN, token("no", 0.8), CLOSE]
    read = opinion(*tokens, text='🙂{"verdicts":{"1":"no"}}')
    assert np.exp(read.logprobs[0]) == pytest.approx([0.8, 0.1, 0.1])


@pytest.mark.parametrize(
    "tokens", [[OPEN], [OPEN, token("no"), CLOSE], [OPEN, token("strong", 0), CLOSE]]
)
def test_tokens_that_are_cut_contrary_or_empty_leave_the_verdict_alone(tokens):
    read = opinion(*tokens, text='{"verdicts":{"1":"strong"}}')
    assert not read.has_logprobs and read.logprobs.argmax() == 2
