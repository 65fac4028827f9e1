import json

import pytest

from r3rec.data.errors import InputError
from r3rec.data.reading.requests import read_requests

REQUESTS = [{"user_id": "zoë", "k": 3}, {"history": ["a", "b"]}]
LINES = "".join(json.dumps(request, ensure_ascii=False) + "\n" for request in REQUESTS)


@pytest.mark.parametrize(
    "content",
    [
        LINES.rstrip(),
        LINES.replace("\n", "\r\n \r\n").encode("utf-8-sig"),
        LINES.replace("\n", "\r").encode("utf-16"),
        LINES.encode("cp1252"),
        f"```json\n// for Monday\n{LINES}```\n",
        json.dumps(REQUESTS),
        json.dumps(REQUESTS, indent=2),
        "\n".join(json.dumps(request, indent=2) for request in REQUESTS),
    ],
)
def test_saved_forms(save, content):
    assert read_requests(save(content)) == REQUESTS


@pytest.mark.parametrize("place", [0, 1, 2])
@pytest.mark.parametrize(
    "bad",
    [
        '{"k": 3',
        "user 42",
        "[]",
        '[{"k": 1}]',
        '[{"k": 1',
        "7",
        '{"k": 1} x',
        "[" * 99_999,
        "9" * 9_999,
    ],
    ids=lambda bad: bad[:12],
)
def test_a_bad_line_gives_an_error_in_its_place(save, bad, place):
    lines = LINES.splitlines()
    lines.insert(place, bad)
    requests = read_requests(save("\n".join(lines), "requests.jsonl"))
    error = requests.pop(place)
    assert isinstance(error, InputError)
    assert f"requests.jsonl, line {place + 1}: " in str(error)
    assert requests == REQUESTS


def test_a_line_separator_inside_a_text_ends_no_line(save):
    assert read_requests(save('{"user_id": "a\u2028b"}\n{}')) == [{"user_id": "a\u2028b"}, {}]


def test_an_array_that_was_cut_short_says_so(save):
    first, error = read_requests(save(json.dumps(REQUESTS, indent=2)[:-12]))
    assert first == REQUESTS[0]
    assert "line 6" in str(error)


def test_an_empty_file_is_refused(save):
    with pytest.raises(InputError, match="no requests"):
        read_requests(save("\n"))
