import pytest
from readings import warnings

from r3rec.cli import main


@pytest.fixture
def inspect(save, capsys):
    def inspect(events, *arguments):
        with pytest.raises(SystemExit) as exit:
            main(["inspect", "--events", str(save(events)), *arguments])
        assert exit.value.code == 0
        return capsys.readouterr().out

    return inspect


def test_it_shows_roles_rows_and_counts(inspect, tmp_path):
    shown = inspect(
        "order_id,customer_id,sku,item_name,qty,date,shade,phone\n"
        "1,7,A,<b>Mug</b>,2,25/03/2024,Red,555\n2,,P,Postage,1,26/03/2024,,\n",
        *("--attribute", "shade"),
    )
    for part in ("user_id = customer_id", "unused: phone", "2024-03-25 00:00:00", "Red", " Mug "):
        assert part in shown
    assert "2 events, 1 user, 1 guest, 2 orders" in shown
    assert "P (Postage)" in shown.splitlines()[-1]
    assert [file.name for file in tmp_path.iterdir()] == ["events.csv"]


def test_it_warns_of_what_the_whole_log_shows(inspect):
    shown = inspect("user,item,date\n" + "bot,a,2205-01-01\n" * 18 + "ann,b,2024-01-01\n" * 2)
    assert "the user 'bot' has 90% of the events" in shown
    assert "dated in the future: 18" in shown


def test_users_text_stays_text(inspect):
    shown = inspect("user,sku,item_name,[red]x\nu,A,[bold]Mug\x1b]0;x\x07,1\n")
    assert "[bold]Mug" in shown
    assert "[red]x" in shown
    assert "\x1b" not in shown


@pytest.mark.parametrize(
    ("events", "items", "flag"),
    [
        ("user,item,my_stars\nu,a,4\n", None, "rating=my_stars"),
        ("user,item,wann\nu,a,2024-03-01\n", None, "timestamp=wann"),
        ("user,item,logged_time\nu,a,1700000000\n", None, "timestamp=logged_time"),
        (None, "id,title,web_category\na,Mug,Cups\n", "categories=web_category"),
        (None, "id,Benennung\na,Tasse\n", "title=Benennung"),
    ],
)
def test_a_column_that_looks_useful_is_not_left_out_in_silence(read, events, items, flag):
    assert f"--column '{flag}'" in warnings(read(events, items))
    role, name = flag.split("=")
    assert "--column" not in warnings(read(events, items, columns={role: name}))
    assert "--column" not in warnings(read(events, items, columns={role: ""}))


def test_a_build_is_warned_of_a_doubtful_log_and_a_small_addition_is_not(read):
    log = "user,item,event\n" + "".join(f"robot,{n % 5},impression\n" for n in range(20))
    built = read(log)
    assert "'robot' has 100%" in warnings(built) and "no event is a like" in warnings(built)
    assert not warnings(read(log, onto=built))
