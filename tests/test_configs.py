"""Each shipped flagfile suits the command that it is for."""

import pytest

from tests.support import ROOT, parsed_by

FLAGFILES = sorted((ROOT / "configs").rglob("*.cfg"))


def command_for(path):
    if (ROOT / "trainers" / f"{path.stem}.py").exists():
        return f"trainers.{path.stem}"
    named = {"quick": "pipeline", "spark_spread": "hedger", "trading_explain": "dqn"}
    if path.stem.startswith("trading") and path.stem not in named:
        return "tools.backtest"
    return f"trainers.{named.get(path.stem, 'pipeline')}"


@pytest.mark.parametrize("path", FLAGFILES, ids=lambda path: path.stem)
def test_it_parses_and_a_trainers_own_holds_its_defaults(path):
    command = command_for(path)
    is_default = parsed_by(command, f"--flagfile={path}") == parsed_by(command)
    assert is_default == (command == f"trainers.{path.stem}")
