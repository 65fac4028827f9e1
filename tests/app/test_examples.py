import runpy
import sys
from pathlib import Path

import pytest

EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [([".."], "two files or more"), ([], "shop.index, which exists")],
)
def test_the_shop_example_neither_ignores_a_file_nor_touches_an_index(
    tmp_path, monkeypatch, capsys, arguments, message
):
    (tmp_path / "shop.index").mkdir()
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "argv", ["shop.py", *arguments])
    with pytest.raises(SystemExit, match="2"):
        runpy.run_path(str(EXAMPLES / "shop.py"), run_name="__main__")
    assert message in capsys.readouterr().err
    assert [path.name for path in tmp_path.rglob("*")] == ["shop.index"]
