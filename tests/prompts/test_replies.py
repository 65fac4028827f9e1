import json

import pytest

from r3rec.prompts.replies import BadReply, judge_schema, read_reasons, read_tags, read_verdicts

VERDICTS = '{"verdicts": {"2": "Strong", "1": "no"}'
GOOD = {"item": 2, "why": "You liked other trading games."}


def test_the_schema_demands_every_verdict_before_any_reason():
    schema = judge_schema(3)
    assert list(schema["properties"]) == ["verdicts", "reasons"]
    assert schema["properties"]["verdicts"]["required"] == ["1", "2", "3"]
    assert schema["$defs"]["v"]["enum"] == ["no", "partial", "strong"]


@pytest.mark.parametrize(
    "text",
    [
        VERDICTS + "}",
        f"```json\n{VERDICTS}}}\n```",
        VERDICTS + ', "reasons": [{"item": 2, "why": "Cut in the mid',
        '<think>{"verdicts": {"1": "strong", "2": "no"}}</think>' + VERDICTS + "}",
    ],
)
def test_verdicts_are_read_by_key_with_their_offsets(text):
    first, second = read_verdicts(text, 2)
    assert (first.verdict, second.verdict) == ("No", "Strong")
    assert text[first.offset :].startswith('no"}') and text[second.offset :].startswith("Strong")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "not the JSON"),
        ('{"verdicts": {"1": "no", "2": "str', "not the JSON"),
        ('<think>{"verdicts": {"1": "no", "2": "no"}}', "not the JSON"),
        ('{"verdicts": {"1": "no"}}', "1 of 2"),
        ('{"verdicts": {"1": "no", "2": null}}', "1 of 2"),
        ('{"verdicts": {"1": "no", "2": "maybe"}}', "unknown verdict"),
        ('{"verdicts": {"1": "no", "3": "no"}}', "unknown or repeated key"),
        ('{"verdicts": {"1": "no", "2": "no", "1": "strong"}}', "unknown or repeated key"),
    ],
)
def test_unusable_verdicts_are_refused(text, cause):
    with pytest.raises(BadReply, match=cause):
        read_verdicts(text, 2)


@pytest.mark.parametrize(
    "bad",
    [
        None,
        {"item": 1},
        {"item": 9, "why": "There is no such item."},
        {"item": 1, "why": "..."},
        {"item": 1, "why": ["not", "a", "text"]},
        {"item": 1, "why": "on and on " * 100},
        {"item": 1, "why": "half an emoji \ud83d"},
    ],
)
def test_a_bad_reason_costs_no_other(bad):
    text = f'{VERDICTS}, "reasons": {json.dumps([bad, GOOD])}}}'
    assert whys(text, 2) == {1: GOOD["why"]}


def test_reasons_before_a_cut_are_kept_and_the_cut_one_is_not():
    text = f'{VERDICTS}, "reasons": [{json.dumps(GOOD)}, {{"item": 1, "why": "You will not like'
    assert whys(text, 2) == {1: GOOD["why"]}


def test_a_reason_is_one_line_without_control_characters():
    text = json.dumps({"reasons": [{"item": 1, "why": "Red \x1b[31m and\non two lines"}]})
    assert whys(text, 1) == {0: "Red [31m and on two lines"}


def test_tags_are_tidied():
    text = json.dumps({"tags": {"2": [], "1": ["Cosy ", "cosy", "...", "1995", "word " * 20]}})
    assert read_tags(text, 2) == [["cosy"], []]
    with pytest.raises(BadReply, match="incomplete"):
        read_tags(text, 3)


def whys(text, count):
    return {place: reason.why for place, reason in read_reasons(text, count).items()}
