import dataclasses

import numpy as np
import pandas as pd
import pytest
from scipy.stats import norm

from tools.benchmarks.generator_laws import correlated, market
from zoo.errors import UserError
from zoo.generators import GENERATORS, fit_generator
from zoo.generators.risk import RiskConfig, measure_risk
from zoo.market import Prices

MOVES = correlated(500, 2, 0.5, seed=0)
PRICES = market(MOVES)
HELD = {"asset1": -50.0, "asset0": 200.0}


@pytest.fixture(scope="module")
def model():
    return fit_generator(GENERATORS["gbm"](returns="difference"), PRICES)


def test_normal_moves_give_the_textbook_figures_under_each_stress(model):
    config = RiskConfig(
        horizon=(1, 100),
        confidence=0.99,
        num_paths=200_000,
        price_shock=("asset0=-10%", "asset1=+2"),
        volatility_shock=3,
    )
    base, shocked, wild = np.split(measure_risk(model, PRICES, HELD, config).to_numpy()[:, 3:5], 3)
    deviation = np.sqrt(np.mean((MOVES @ [200, -50]) ** 2) * np.array([[1], [100]]))
    expected = deviation * [norm.ppf(0.99), norm.pdf(norm.ppf(0.99)) / 0.01]
    np.testing.assert_allclose(base.astype(float), expected, rtol=0.015)
    np.testing.assert_allclose((wild / base).astype(float), 3)
    at_once = 200 * 0.1 * PRICES.levels["asset0"].iloc[-1] + 50 * 2
    np.testing.assert_allclose((shocked - base).astype(float), at_once, rtol=1e-5)


def test_a_replay_applies_the_periods_returns_to_todays_prices():
    prices = market(0.02 * MOVES, "log")
    model = fit_generator(GENERATORS["gbm"](), prices)
    row = measure_risk(model, prices, HELD, RiskConfig(replay="1900-02-01:1900-03-01")).iloc[-1]
    period = prices.levels["1900-02-01":"1900-03-01"]
    losses = -((period / period.iloc[0] - 1) * prices.levels.iloc[-1]) @ [200, -50]
    assert (row["horizon"], row["mean_loss"]) == (28, pytest.approx(losses.iloc[-1]))
    assert row["worst_loss"] == pytest.approx(losses.max())


@pytest.mark.parametrize(
    ("positions", "settings", "message"),
    [
        ({"coal": 1.0}, {}, "the data has 'asset0', 'asset1'"),
        (HELD, {"price_shock": "asset0"}, "NAME=NUMBER"),
        (HELD, {"replay": "1800-01-01:1900-03-01"}, "inside the data"),
        (HELD, {"replay_returns": "difference"}, "Add `replay`"),
        (HELD, {"num_paths": 100}, "fewer than 10 paths"),
    ],
)
def test_mistakes_are_named(model, positions, settings, message):
    with pytest.raises(UserError, match=message):
        measure_risk(model, PRICES, positions, RiskConfig(**settings))


@dataclasses.dataclass(frozen=True)
class Lognormal:
    """Daily log moves of 2% around a `drift`. A share of the paths is multiplied by 1e26."""

    drift: float = 0.0
    exploding: float = 0.0

    @property
    def card(self):
        return {"kind": "generator", "assets": ["gas"], "returns": ["log"], "history_length": 1}

    def serve(self, *, history, num_paths, num_steps, seed):
        moves = np.random.default_rng(0).normal(self.drift, 0.02, (num_paths, num_steps))
        paths = history.item() * np.exp(np.pad(moves, [(0, 0), (1, 0)]).cumsum(1))
        paths[: int(self.exploding * num_paths), 1:] *= 1e26
        return {"paths": paths[None, ..., None].astype(np.float32)}


def gas(*levels):
    dates = pd.bdate_range("2020-04-16", periods=len(levels))
    prices = Prices.from_levels(pd.DataFrame({"gas": levels}, dates))
    return dataclasses.replace(prices, accept_data=True)


@pytest.mark.parametrize("model", [Lognormal(0.02), Lognormal(-0.02), Lognormal(0.02, 0.0005)])
@pytest.mark.parametrize("side", [1, -1])
def test_any_model_is_centred_under_every_stress(model, side):
    config = RiskConfig(
        horizon=25, confidence=0.95, num_paths=100_000, volatility_shock=3, price_shock="gas=+30%"
    )
    table = measure_risk(model, gas(50.0), {"gas": side}, config)
    starts, deviations = np.array([50, 65, 50]), np.array([0.1, 0.1, 0.3])
    quantiles = starts * np.exp(-side * norm.ppf(0.95) * deviations - deviations**2 / 2)
    np.testing.assert_allclose(table["var"], side * (50 - quantiles), rtol=0.02)
    np.testing.assert_allclose(table["mean_loss"], side * (50 - starts))


@pytest.mark.parametrize("share", [0.1, 1.0])
def test_a_model_that_blows_up_gives_no_figure(share):
    with pytest.raises(UserError, match="paths of 'gas' blow up"):
        measure_risk(Lognormal(exploding=share), gas(50.0), {"gas": 1.0})


def test_a_replay_through_a_negative_price_keeps_to_ratios_unless_asked():
    def replay(first, **settings):
        config = RiskConfig(replay=f"{first}:2020-04-21", **settings)
        table = measure_risk(Lognormal(), gas(20.0, 18.0, -40.0, 10.0, 60.0), {"gas": 1}, config)
        return table.iloc[-1][["mean_loss", "worst_loss"]].tolist()

    assert replay("2020-04-16") == pytest.approx([30, 180])
    assert replay("2020-04-16", replay_returns="difference") == pytest.approx([10, 60])
    with pytest.raises(UserError, match="not above zero on 2020-04-20"):
        replay("2020-04-20")
