import pytest
from shop import CASES

from r3rec.cli import main


@pytest.mark.parametrize("command", [["inspect"], ["evaluate"], ["study", "ablation"]])
@pytest.mark.parametrize("option", [["--column", "item_id=absent"], ["--attribute", "absent"]])
def test_every_command_that_reads_a_log_takes_the_same_options(command, option, capsys):
    with pytest.raises(SystemExit, match="1"):
        main([*command, "--events", str(CASES / "forget" / "orders.csv"), *option])
    assert "no column 'absent'" in capsys.readouterr().err
