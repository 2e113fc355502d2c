import pandas as pd
import pytest

import export
from tests.trading.support import DQN
from tools import explain
from tools.benchmarks.trading_markets import planted_market
from trainers import dqn
from trainers.runs import RunConfig
from zoo.errors import UserError
from zoo.market.config import CandleConfig
from zoo.market.split import SplitConfig


def test_files_with_a_planted_fundamental_are_explained_by_it(tmp_path, capsys):
    market = planted_market("storage", 5_000, seed=3).candles
    market.adjusted().to_csv(tmp_path / "gas.csv")
    published = market.dates - pd.Timedelta(days=1)
    known = market.fundamentals.set_axis(published).assign(published=published)
    known.to_csv(tmp_path / "known.csv")
    data = CandleConfig(
        candles=str(tmp_path / "gas.csv"), rolls="none", fundamentals=(str(tmp_path / "known.csv"),)
    )
    split, run = SplitConfig(train_end="1966-12-31"), RunConfig(output_dir=str(tmp_path))
    version = dqn.train(DQN, data, split, run, data.load())
    config = explain.ExplainConfig(model=str(version.parent), days=30)

    explain.main(config, data)

    assert "(out of sample)" in capsys.readouterr().out
    folder = tmp_path / "runs" / "dqn" / "1" / "explain"
    importance = pd.read_csv(folder / "importance.csv", index_col="feature")
    assert list(importance) == ["all", "1967", "1968", "1969"]
    assert importance.index[0] == "storage"
    holdings = pd.read_csv(folder / "holdings.csv")
    agreement = pd.read_csv(folder / "agreement.csv", index_col="who")
    same = 100 * (holdings["agent 0"] == holdings["agent 2"]).mean()
    assert agreement.loc["agent 0", "agent 2"] == pytest.approx(same, abs=0.05)
    (tmp_path / "gas.csv").unlink()
    with pytest.raises(UserError, match=r"trained on .*gas\.csv, which is not there"):
        explain.main(config, CandleConfig())


def test_train_takes_flagfiles_in_turn_and_the_commands_own_candles(tmp_path):
    planted_market("storage", 600, seed=3).candles.adjusted().to_csv(tmp_path / "gas.csv")
    (tmp_path / "a.cfg").write_text(f"--steps=20\n--members=2\n--output_dir={tmp_path}\n--cost=1")
    (tmp_path / "b.cfg").write_text("--rolls=none\n--cost=2")
    config = explain.ExplainConfig(train=(str(tmp_path / "a.cfg"), str(tmp_path / "b.cfg")), days=2)

    explain.main(config, CandleConfig(candles=str(tmp_path / "gas.csv")))

    card = export.read_card(tmp_path / "models" / "dqn")
    assert (card["cost"], card["simulated"]) == (2, False)
    assert (tmp_path / "runs" / "dqn" / "1" / "explain" / "importance.csv").exists()
