import os
import shutil

import pytest

import export
from tools.serving.launch import background_server
from zoo.generators import fit_generator
from zoo.generators.gbm.config import GbmConfig
from zoo.hedging import HedgerConfig, fit_hedger
from zoo.market import demo_candles, demo_prices
from zoo.trading import TraderConfig, fit_trader

TEST_ROWS = 400


@pytest.fixture(scope="session")
def models(tmp_path_factory):
    """A version of each kind, and `wild`: `gbm` at three times the volatility."""
    folder = tmp_path_factory.mktemp("exports")
    end = demo_prices().dates[-TEST_ROWS]
    prices, candles = demo_prices().between(None, end), demo_candles().between(None, end)
    gbm, wild = (fit_generator(GbmConfig(horizon=5), prices) for _ in range(2))
    wild.scale.assign(3 * wild.scale)
    hedging = HedgerConfig(steps=5, horizon=5, history_length=20, pool_paths=512, batch_size=256)
    trained = {
        "gbm": gbm,
        "wild": wild,
        "hedger": fit_hedger(hedging, gbm, prices),
        "dqn": fit_trader(TraderConfig(steps=5, members=3), candles),
    }
    return {
        name: export.save(model, folder / name, simulated=True, train_end=end)
        for name, model in trained.items()
    }


@pytest.fixture(scope="session")
def served(models, tmp_path_factory):
    """The `models` folder behind `server`."""
    folder = tmp_path_factory.mktemp("served") / "models"
    for name in ("gbm", "hedger", "dqn"):
        shutil.copytree(models[name], folder / name / "1")
    return folder


@pytest.fixture(scope="session")
def server(served):
    """TF Serving if ZOO_SERVING_ENGINE or its binary selects it, and else the embedded server."""
    default = "binary" if shutil.which("tensorflow_model_server") else "embedded"
    with background_server(served.parent, os.environ.get("ZOO_SERVING_ENGINE", default)) as running:
        yield running
    assert running.process.returncode == 0
