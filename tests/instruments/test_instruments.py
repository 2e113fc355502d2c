import dataclasses
import datetime
import subprocess
import sys

import keras
import numpy as np
import pandas as pd
import pytest

from tests.hedging.markets import COVARIANCE, Walk
from tests.support import ROOT
from zoo.instruments import AverageOption, Forward, Market, Option
from zoo.instruments.options import PAYOFFS, option_named

TODAY = datetime.date(2021, 1, 8)
MARCH, APRIL = (Forward("NG", pd.Period(month)) for month in ("2021-03", "2021-04"))


@pytest.mark.parametrize("returns", ["log", "difference"])
@pytest.mark.parametrize("payoff", PAYOFFS)
def test_each_closed_form_is_the_mean_payoff_in_numpy_and_in_a_graph(payoff, returns):
    weights = PAYOFFS[payoff].default_weights
    paths = Walk(returns).paths(100_000, 8)
    option = option_named(payoff, ["gas", "coal"][: len(weights)], weights, fixings=5)
    option = dataclasses.replace(option, strike=float(option.level(paths[0, 0])) + 0.01)
    market = Market(paths[0, 0], COVARIANCE, 8.0, is_lognormal=returns == "log")
    assert option.value(market) == pytest.approx(option.payoff(paths).mean(), rel=0.015)
    tensors = Market(*(keras.ops.array(x, "float32") for x in market[:3]), *market[3:])
    assert float(option.value(tensors, keras.ops)) == pytest.approx(option.value(market), rel=1e-4)


def test_the_running_average_from_any_date():
    option, prices = AverageOption(MARCH, fixings=3), np.array([[[99.0], [10], [20], [60]]])
    assert option.settlements(prices, 0).tolist() == [[99, 10, 15, 30]]
    assert option.settlements(prices[:, :3], [1, 2, 3])[:, -1].tolist() == [15, 20, 20]
    assert option.settlements(prices[:, 3:], 0, before=15).item() == 30


@pytest.mark.parametrize("is_lognormal", [True, False])
def test_on_the_day_of_expiry_the_value_is_the_payoff(is_lognormal):
    market = Market(np.array([3.0]), 0.01, 0, average=2.5, is_lognormal=is_lognormal)
    options = [Option(MARCH, strike=strike) for strike in (2.0, 3.0)]
    values = [one.value(market) for one in (*options, AverageOption(MARCH, 5, strike=2.0))]
    assert values == pytest.approx([1, 0, 0.5])


def test_pricing_and_backtests_need_no_tensorflow():
    script = (
        "import sys, zoo.instruments, zoo.hedging, zoo.risk; assert 'tensorflow' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", script], cwd=ROOT, check=True)
