import numpy as np
import pytest

from tests.hedging.markets import contract_of
from zoo.errors import UserError
from zoo.hedging import HedgerConfig
from zoo.hedging.ledger import Sales


def one_option(contract, prices, strike, lot=()):
    return Sales(contract, np.reshape(prices, (1, len(prices), -1)), np.array([strike]), lot)


def holding(options, units):
    return options.follow(np.zeros(1), lambda day, _: np.reshape(units[day], (1, -1)))


def test_every_trade_costs_even_below_zero():
    options = one_option(contract_of("difference", cost_rate=0.01), [10, -20, 30], 25.0)
    outcome = holding(options, [0.5, 0.2])
    turnover = 0.5 * 10 + 0.3 * 20 + 0.2 * 30
    assert outcome.turnover == pytest.approx(turnover)
    assert outcome.costs == pytest.approx(0.01 * turnover)
    assert outcome.pnl == pytest.approx(0.5 * -30 + 0.2 * 50 - 0.01 * turnover - 5)


def test_a_proxy_earns_and_pays_on_its_instrument_alone():
    contract = contract_of(instruments="coal", cost_rate=0.1)
    outcome = holding(one_option(contract, [[10, 50], [13, 54]], 11.0), [0.25])
    assert outcome.pnl == pytest.approx(0.25 * 4 - 0.1 * 0.25 * (50 + 54) - 2)


@pytest.mark.parametrize(
    ("settings", "prices", "strike", "payoff"),
    [
        ({"payoff": "put"}, [10, 12, 7], 9.0, 2),
        ({"payoff": "asian", "averaging_days": 2}, [100, 50, 12, 8], 9.0, 1),
        ({"payoff": "spread", "weights": (1, -2)}, [[9, 9], [30, 17]], -7.0, 3),
    ],
)
def test_payoffs(settings, prices, strike, payoff):
    options = one_option(contract_of(**settings), prices, strike)
    assert options.follow(np.zeros(1), lambda _, held: held).pnl == pytest.approx(-payoff)


def test_the_average_counts_todays_fixing():
    options = one_option(contract_of(payoff="asian", averaging_days=3), [99, 98, 10, 20, 60], 0.0)
    assert options.averages.ravel().tolist() == [99, 98, 10, 15, 30]


def test_lots_stay_within_the_limits():
    contract = contract_of(min_position=-0.1, max_position=0.9)
    outcome = holding(one_option(contract, [1, 1, 1, 1], 1.0, lot=(0.25,)), [0.4, 0.99, -0.2])
    assert outcome.hedges.ravel().tolist() == [0.5, 0.75, 0]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"underlying": "oil"}, "Choose from gas, coal"),
        ({"underlying": ("gas", "coal")}, "use `payoff=spread`"),
        ({"payoff": "spread", "weights": (1, -2, -0.4)}, "one weight for each"),
        ({"instruments": ("gas", "gas")}, "twice"),
        ({"cost_rate": (0.1, 0.1)}, "one for each of gas"),
    ],
)
def test_terms_that_do_not_fit_the_assets(settings, message):
    with pytest.raises(UserError, match=message):
        contract_of(**settings)


@pytest.mark.parametrize(
    "settings",
    [{"averaging_days": 5}, {"payoff": "asian", "averaging_days": 31}, {"pool_paths": 10**9}],
)
def test_settings_that_do_not_fit_each_other(settings):
    with pytest.raises(UserError, match=list(settings)[-1]):
        HedgerConfig(**settings)
