"""An absurd model is never published."""

import numpy as np
import pytest

import export
from export.gate import check_answers
from export.versions import list_versions
from trainers import generator
from trainers.runs import RunConfig
from zoo.errors import UserError
from zoo.generators import GbmConfig, fit_generator
from zoo.generators.config import ScoreConfig
from zoo.hedging import HedgerConfig, fit_hedger
from zoo.market import Prices, demo_candles, demo_prices
from zoo.market.config import DataConfig
from zoo.market.split import SplitConfig
from zoo.trading import TraderConfig, fit_trader

PRICES = demo_prices().select(["power", "gas"]).between("2023-01-01", None)


def answering(model, monkeypatch, name, change):
    """Makes one of a model's outputs wrong."""
    serve = model.serve

    def changed(_, **request):
        reply = serve(**request)
        return reply | {name: change(reply[name])}

    monkeypatch.setattr(type(model), "serve", changed)


@pytest.mark.parametrize(("factor", "message"), [(40, "times as far"), (1e-6, "do not move")])
def test_a_generator_of_absurd_paths_is_not_published(tmp_path, factor, message):
    model = fit_generator(GbmConfig(), PRICES)
    model.scale.assign(model.scale * [1, factor])
    with pytest.raises(UserError, match=f"from 2024-12-31, its paths of 'gas'.* {message}"):
        export.save(model, tmp_path / "gbm")
    assert not list_versions(tmp_path / "gbm")


def test_a_fault_from_an_earlier_history_counts(monkeypatch):
    model, today = fit_generator(GbmConfig(), PRICES), np.float32(PRICES.levels.gas.iloc[-1])
    check_answers(model, PRICES)
    answering(model, monkeypatch, "paths", lambda paths: paths * (paths[0, 0, 0, 1] == today))
    with pytest.raises(UserError, match="not exported: from 2023-"):
        check_answers(model, PRICES)


def test_a_trainer_publishes_no_model_that_refuses_its_own_file(tmp_path):
    levels = PRICES.levels.copy()
    levels.iloc[-1, 1] = -1.0
    settings = (DataConfig(), SplitConfig(), ScoreConfig(), RunConfig(output_dir=str(tmp_path)))
    with pytest.raises(UserError, match=r"refuses its own data on 2024-12-31.*returns=difference"):
        generator.train(GbmConfig(), *settings, Prices.from_levels(levels))
    assert not list_versions(tmp_path / "models" / "gbm")


def test_an_absurd_hedger_is_not_published(monkeypatch):
    tiny = {"steps": 2, "horizon": 5, "history_length": 20, "pool_paths": 512, "batch_size": 64}
    config = HedgerConfig(**tiny)
    hedger = fit_hedger(config, fit_generator(GbmConfig(), PRICES), PRICES)
    check_answers(hedger, PRICES)
    for name, message in {"premium": "asks a premium", "hedge": "holds"}.items():
        with monkeypatch.context() as patch, pytest.raises(UserError, match=message):
            answering(hedger, patch, name, lambda value: 1e4 * (1 + value))
            check_answers(hedger, PRICES)


def test_a_trader_with_no_agent_or_lost_weights_is_not_published():
    candles = demo_candles().between("2024-01-01", None)
    trader = fit_trader(TraderConfig(steps=2, members=2, hidden=(4,)), candles)
    check_answers(trader, candles)
    trader.kept.assign([0.0, 0.0])
    with pytest.raises(UserError, match="no votes"):
        check_answers(trader, candles)
    trader.kept.assign([1.0, np.nan])
    with pytest.raises(UserError, match="weights are not finite"):
        check_answers(trader, None)
