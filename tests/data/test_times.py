from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from r3rec.data.errors import InputError
from r3rec.data.reading import ReadOptions, read_dataset
from r3rec.data.times import parse_time

MOMENT = datetime(2024, 3, 25, 14, 30, tzinfo=UTC).timestamp()


def column(*times, **options):
    rows = [{"user_id": "u", "item_id": "a", "timestamp": time} for time in times]
    return read_dataset(rows, None, ReadOptions(**options)).dataset.events["timestamp"].to_list()


@pytest.mark.parametrize(
    "spelling",
    [
        1711377000,
        1711377000000,
        "1711377000000000000",
        "1711377000.0",
        "20240325143000",
        "2024-03-25T14:30:00Z",
        "2024-03-25T14:30:00.000+00:00",
        "2024-03-25 09:30:00 -0500",
        "2024-03-25T20:00+05:30",
        "2024-03-25 14:30:00 UTC",
        "2024/3/25 14:30",
        "25/03/2024 14:30",
        "3/25/24 2:30 PM",
        "25.03.2024, 14:30:00",
        "25-Mar-24 14:30",
        "March 25, 2024 at 2:30 p.m.",
        "Mon, 25 Mar 2024 15:30:00 CET",
        "Mon Mar 25 07:30:00 -0700 2024",
    ],
)
def test_a_request_and_a_file_read_a_time_alike(spelling):
    assert [parse_time(spelling)] == column(spelling) == [MOMENT]


@pytest.mark.parametrize(
    "text", ["soon", "March 2024", "2024-02-30", "31/31/2024", "2024-03-25 25:00", "inf", "1e400"]
)
def test_what_is_not_a_time_is_refused(text):
    with pytest.raises(InputError, match="not a time"):
        parse_time(text)
    with pytest.raises(InputError, match=r"row 2, column timestamp: .* not a time"):
        column("2024-03-25", text)


def test_day_and_month_are_never_guessed():
    with pytest.raises(InputError, match="cannot be told apart"):
        parse_time("01/02/2024")
    with pytest.raises(InputError, match=r"row 2.*cannot be told apart.*--day-first"):
        column("01/01/2024", "01/02/2024")
    with pytest.raises(InputError, match="another order"):
        column("13/01/2024", "01/14/2024")


def test_another_row_or_the_option_settles_day_and_month():
    february, january = parse_time("2024-02-01"), parse_time("2024-01-02")
    assert column("01/02/2024", "13/02/2024")[0] == february
    assert column("01/02/2024", "01/13/2024")[0] == january
    assert column("01/02/2024", day_first=True) == [february]
    assert column("01/02/2024", day_first=False) == [january]


def test_thousands_separators():
    assert column("1,711,377,000", "1\xa0711\xa0377\xa0000") == [MOMENT] * 2


def test_counters_stay_counters():
    assert column(1, 45_000, 20_240_325, None) == [1, 45_000, 20_240_325, None]


@given(
    st.lists(st.datetimes(datetime(1975, 1, 1), datetime(2060, 1, 1)), min_size=1, max_size=5),
    st.sampled_from(["%Y-%m-%dT%H:%M:%S", "%d/%m/%y %H:%M:%S", "%b %d %Y %I:%M:%S %p"]),
)
def test_any_time_comes_back(moments, layout):
    expected = [moment.replace(microsecond=0, tzinfo=UTC).timestamp() for moment in moments]
    assert column(*(moment.strftime(layout) for moment in moments), day_first=True) == expected
