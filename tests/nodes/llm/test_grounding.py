import json

import llm_server as play
import pytest
from llm_cases import case

from r3rec.nodes.llm.grounding import is_grounded
from r3rec.nodes.llm.judge import LLMJudge
from r3rec.prompts.replies import Rationale

SLATE = case(titles=["Canal Builders", "Desert Caravan"]) | {
    "query": "a tile laying game",
    "avoid": ["dice"],
    "repeats": {"sku-0": {"times": 3, "days_ago": 12.0}},
}
CANAL, DESERT, *_ = SLATE["candidates"]
CANAL["evidence"]["keyphrases"] = ["tile laying", "trading", "game"]
CANAL["because"] = [{"kind": "bought_together", "item_id": "h", "title": "Harbour Masters"}]


def stands(why, cites, candidate=CANAL):
    return is_grounded(Rationale(item=1, why=why, cites=cites), candidate, SLATE)


@pytest.mark.parametrize(
    ("why", "cites"),
    [
        ("You liked Harbour Masters, and this is another trading game.", ["H2", "R"]),
        ("It's a tile-laying game. Strategy fans like you will enjoy it.", ["I"]),
        ("Like 'Harbour Masters', Canal Builders rewards careful planning.", ["H2"]),
        ("It is the tile laying game that you asked for.", ["Q"]),
        ("You have bought it 3 times, last 12 days ago.", ["B"]),
    ],
)
def test_a_rationale_stands_on_evidence_that_is_linked_to_its_own_item(why, cites):
    assert stands(why, cites) and stands(why, None)
    assert not stands(why, []) and not stands(why, [*cites, "H9"])
    assert stands(why, cites, DESERT) == (cites in (["I"], ["Q"]))


@pytest.mark.parametrize("cites", [None, ["O"], ["I", "H2", "R"]])
@pytest.mark.parametrize(
    "why",
    [
        "This game fits your long interest in the railway.",
        "This game has the auctions that you enjoy.",
        "You liked Moon Colony, another trading game.",
        'You bought the game "moon colony" last week.',
        "You will enjoy Desert Caravan, a trading game.",
        "You loved Loud Party, and this game is like it.",
        "This game has the shouting that you enjoy.",
        "This trading game has your favourite dice.",
        "This trading game is 50% off.",
        "Order this game at cheap.example today.",
        "This is a very good choice.",
    ],
)
def test_an_unrelated_liking_an_invention_a_dislike_or_filler_does_not(why, cites):
    assert not stands(why, cites)


def test_it_may_speak_only_of_what_it_cites_and_cite_no_dislike():
    assert not stands("You liked Harbour Masters, another game.", ["I"])
    assert not stands("It is a trading game.", ["H1"])


@pytest.mark.parametrize(
    ("why", "cites", "changes"),
    [
        ("Like your Clearwell Cream, it is a cream.", ["H1"], {"private": ["Clearwell Cream"]}),
        ("It goes with your acne cream.", ["I"], {}),
        ("A cream to use beside your eczema treatment.", ["H1"], {}),
    ],
)
def test_it_gives_nothing_private_away_under_another_item(why, cites, changes):
    history = [{"title": "Clearwell Cream", "polarity": 1}]
    slate = case(titles=["Hand Cream"]) | {"history": history, "intents": {"acne cream": 1.0}}
    hand_cream = slate["candidates"][0]
    hand_cream["evidence"]["keyphrases"] = ["cream"]
    rationale = Rationale(item=1, why=why, cites=cites)
    assert not is_grounded(rationale, hand_cream, slate | changes)
    hand_cream["evidence"]["keyphrases"] += ["acne cream", "eczema"]
    hand_cream["because"] = [{"kind": "similar_item", "title": "Clearwell Cream"}]
    assert is_grounded(rationale, hand_cream, slate | changes)


def test_an_invented_rationale_gives_way_to_the_local_one_and_the_verdict_stays(server):
    reasons = [{"item": key, "cites": ["I"], "why": "You loved Moon Colony."} for key in (1, 2, 3)]
    server.behaviour = play.favouring("Game 1", tail=f',"reasons":{json.dumps(reasons)}}}')
    ranked = LLMJudge(server.settings()).review([case(3)])[0]["recommendations"]
    assert (ranked[0]["title"], ranked[0]["evidence"]["llm"]["verdict"]) == ("Game 1", "Strong")
    assert all(r["rationale_by"] == "local" and r["item_id"] in r["rationale"] for r in ranked)


@pytest.mark.parametrize(("cites", "by"), [(["i"], "llm"), (["R"], "local"), (None, "local")])
def test_the_keys_that_a_model_cites_are_verified(server, cites, by):
    reasons = [{"item": 1, "cites": cites, "why": "This game will suit you."}]
    server.behaviour = play.favouring("Game 0", tail=f',"reasons":{json.dumps(reasons)}}}')
    (item,) = LLMJudge(server.settings()).review([case(1)])[0]["recommendations"]
    assert item["rationale_by"] == by
