import subprocess
import sys
from pathlib import Path

import pytest

EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [([".."], "two files or more"), ([], "shop.index, which exists")],
)
def test_the_shop_example_neither_ignores_a_file_nor_touches_an_index(tmp_path, arguments, message):
    (tmp_path / "shop.index").mkdir()
    command = [sys.executable, EXAMPLES / "shop.py", *arguments]
    run = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert run.returncode == 2 and message in run.stderr
    assert [path.name for path in tmp_path.rglob("*")] == ["shop.index"]
