import json

import llm_server as play
import pytest
from llm_cases import case

from r3rec.nodes.llm.grounding import is_grounded
from r3rec.nodes.llm.judge import LLMJudge

SLATE = case(titles=["Canal Builders", "Desert Caravan"])


@pytest.mark.parametrize(
    "reason",
    [
        "You liked Harbour Masters, and this is another trading game.",
        "It's a tile-laying game. Strategy fans like you will enjoy it.",
        "Like 'Harbour Masters', Canal Builders rewards careful planning.",
        "It fits your long interest in the railway.",
    ],
)
def test_a_rationale_from_the_evidence_stands(reason):
    assert is_grounded(reason, SLATE["candidates"][0], SLATE)


@pytest.mark.parametrize(
    "reason",
    [
        "You liked Moon Colony, another trading game.",
        'You bought the game "moon colony" last week.',
        "You will enjoy Desert Caravan, a trading game.",
        "You loved Loud Party, and this game is like it.",
        "This game has the shouting that you enjoy.",
        "This trading game is 50% off.",
        "Order this game at cheap.example today.",
        "This is a very good choice.",
    ],
)
def test_an_invention_another_item_a_dislike_or_filler_does_not(reason):
    assert not is_grounded(reason, SLATE["candidates"][0], SLATE)


def test_an_invented_rationale_gives_way_to_the_local_one_and_the_verdict_stays(server):
    reasons = [{"item": key, "why": "You loved Moon Colony."} for key in (1, 2, 3)]
    server.behaviour = play.favouring("Game 1", tail=f',"reasons":{json.dumps(reasons)}}}')
    ranked = LLMJudge(server.settings()).review([case(3)])[0]["recommendations"]
    assert (ranked[0]["title"], ranked[0]["verdict"]) == ("Game 1", "Strong")
    assert all(r["rationale_by"] == "local" and r["item_id"] in r["rationale"] for r in ranked)
