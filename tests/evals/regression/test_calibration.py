from dataclasses import asdict

import llm_server as play
import pytest
from llm_cases import frozen_slates

from r3rec.data.errors import InputError, LLMError
from r3rec.evals.regression.calibration import calibrate
from r3rec.evals.regression.runs import run_slates
from r3rec.evals.regression.scoring import ScoredRun
from r3rec.nodes.llm.judge import LLMJudge
from r3rec.signals.metrics import hit_rate
from r3rec.signals.ranking.blend import Blend

SLATES = frozen_slates(60)
FIT, HELD_OUT = SLATES[:30], SLATES[30:]


def served_hits(server, blend):
    judge = LLMJudge(server.settings(), lambda key: blend and asdict(blend))
    results = judge.review([slate["case"] for slate in HELD_OUT])
    firsts = [result["recommendations"][0]["item_id"] for result in results]
    return sum(first == slate["target"] for first, slate in zip(firsts, HELD_OUT, strict=True))


def test_a_server_that_knows_the_answer_gains_weight_and_hits(server):
    server.behaviour = play.knowing(SLATES)
    blend = calibrate(LLMJudge(server.settings()), FIT).blend
    assert blend.weight > 0.5 > Blend().weight
    assert served_hits(server, blend) == len(HELD_OUT) > served_hits(server, None) + 8


def test_a_random_server_loses_its_weight(server):
    server.behaviour = play.guessing()
    calibration = calibrate(LLMJudge(server.settings()), SLATES)
    assert calibration.blend.weight == 0
    scored = calibration.scored
    assert hit_rate(scored.blended, 1).mean() == pytest.approx(
        hit_rate(scored.local, 1).mean(), abs=0.04
    )


def test_fallbacks_are_counted_and_are_not_the_models_score(server):
    knowing = play.knowing(SLATES)
    server.behaviour = lambda call: play.error(500) if '"Past 2' in call.text else knowing(call)
    table = calibrate(LLMJudge(server.settings(retries=0)), FIT).table()
    assert table.title == "19 valid replies for 30 slates"
    own, local, blended = (float(cell.split()[0]) for cell in table.rows[0][1:4])
    assert local < blended < own == 1


def test_too_little_to_fit_on_is_an_error(server):
    server.behaviour = play.error(503)
    judge = LLMJudge(server.settings(retries=0))
    with pytest.raises(InputError, match="needs 10 slates"):
        calibrate(judge, FIT[:5])
    with pytest.raises(LLMError, match=r"0 of 12 slates.*HTTP 503"):
        calibrate(judge, FIT[:12])


def test_the_other_choices_of_a_visit_are_no_misses(server):
    slate = frozen_slates(1)[0]
    first, second, *_ = (own["item_id"] for own in slate["case"]["candidates"])
    slates = [slate | {"target": second, "others": [first]}]
    server.behaviour = play.knowing(slates)
    scored = ScoredRun(run_slates(LLMJudge(server.settings()), slates), slates)
    assert (scored.local.above[0], scored.own.above[0], scored.own.tied[0]) == (0, 0, 0)
