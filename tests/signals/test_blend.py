import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import log_softmax, softmax

from r3rec.signals.ranking.blend import Blend, JudgedSlate, fit_blend, llm_score


def slates(count, skill, seed=0, sharpness=1.0, copies_local=False):
    """The LLM sees the target through noise: `skill` is the distance in standard deviations."""
    generator = np.random.default_rng(seed)
    made = []
    for number in range(count):
        size = 20 - number % 2
        local = softmax(generator.normal(0, 1.2, size))
        target = generator.choice(size, p=local)
        seen = generator.normal(size=size) + skill * (np.arange(size) == target)
        seen = np.log(local) if copies_local else seen
        logprobs = log_softmax(sharpness * np.outer(seen, [-1, 0, 1]), axis=1)
        made.append(JudgedSlate(local, logprobs, target, number))
    return made


def hits(blend, held_out):
    return np.mean([blend.log_odds(s.local, s.logprobs).argmax() == s.target for s in held_out])


def test_score_is_the_expected_match_after_temperature_scaling():
    logprobs = np.log([[0.04, 0.32, 0.64]])
    assert llm_score(logprobs, 1) == pytest.approx([0.64 + 0.32 / 2])
    roots = [0.2, math.sqrt(0.32), 0.8]
    assert llm_score(logprobs, 2) == pytest.approx([(roots[2] + roots[1] / 2) / sum(roots)])


@given(st.lists(st.floats(0, 1), min_size=2, max_size=20), st.floats(0, 1), st.floats(0.25, 32))
def test_a_constant_judge_keeps_the_local_order(local, weight, temperature):
    logprobs = np.tile(np.log([0.2, 0.5, 0.3]), (len(local), 1))
    blended = Blend(temperature, weight).log_odds(np.sort(local), logprobs)
    assert np.isfinite(blended).all() and (np.diff(blended) >= 0).all()


def test_an_uncalibrated_model_cannot_overturn_a_clear_local_lead():
    certain = np.array([[0, -20, -20], [-20, -20, 0.0]])
    assert Blend().log_odds(np.array([0.5, 0.05]), certain).argmax() == 0
    assert Blend().log_odds(np.array([0.12, 0.1]), certain).argmax() == 1


def test_a_skilled_judge_gains_weight_and_hits():
    blend, held_out = fit_blend(slates(200, skill=2)), slates(500, skill=2, seed=1)
    assert blend.weight > 0.4
    assert hits(blend, held_out) > hits(Blend(weight=0), held_out) + 0.2


def test_an_overconfident_judge_gets_a_higher_temperature():
    plain, loud = (fit_blend(slates(200, skill=2, sharpness=s)) for s in (1, 5))
    assert loud.temperature == pytest.approx(5 * plain.temperature, rel=0.2)
    assert loud.weight == pytest.approx(plain.weight, abs=0.05)


def test_useless_judges_almost_never_get_any_weight():
    weights = [fit_blend(slates(40, skill=0, seed=seed)).weight for seed in range(40)]
    assert np.count_nonzero(weights) <= 1


@pytest.mark.parametrize(
    "options", [{"skill": -2}, {"skill": 0, "sharpness": 0}, {"skill": 0, "copies_local": True}]
)
def test_no_weight_for_a_contrary_constant_or_parroting_judge(options):
    assert fit_blend(slates(200, **options)).weight == 0


def test_a_rare_no_that_happens_to_miss_every_target_proves_nothing():
    def lucky(slate):
        rejected = np.arange(len(slate.local)) == (slate.target + 1) % len(slate.local)
        logprobs = np.where(rejected[:, None], [0, -8.0, -8], [-8.0, -8, 0])
        return JudgedSlate(slate.local, logprobs, slate.target, slate.cluster)

    assert fit_blend([lucky(slate) for slate in slates(30, skill=0)]).weight == 0


def test_many_slates_of_one_user_prove_nothing():
    one_user = [JudgedSlate(s.local, s.logprobs, s.target, 7) for s in slates(100, skill=3)]
    assert fit_blend(one_user).weight == 0
