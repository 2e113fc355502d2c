import dataclasses

import numpy as np
import pandas as pd
import pytest

from export import read_card
from tests.support import DATA, ROOT, needs_data
from zoo.cards import Card
from zoo.errors import UserError
from zoo.market import Prices, demo_candles, demo_prices, read_prices
from zoo.market.checks import check_data, sketch
from zoo.market.misprints import check_misprints

DATES = pd.bdate_range("2018-01-01", periods=600)
TRAIN_END = DATES[479]


def market(seed=0):
    moves = np.random.default_rng(seed).normal(0, 0.02, (len(DATES), 2))
    return pd.DataFrame([50.0, 20.0] * np.exp(moves.cumsum(0)), DATES, ["power", "gas"]).round(3)


def card_of(prices, last=TRAIN_END, *, old=False, **entries):
    """The card of a model trained up to `last`. An `old` one is as release 0.1.1 wrote it."""
    training = prices.between(None, last)
    dates = {"train_start": training.dates[0], "train_end": training.dates[-1]}
    return Card.of(
        {"kind": "generator", "assets": prices.assets, "history_length": 30, **dates}
        | {"simulated": prices.simulated, "data_hash": training.digest(), **entries}
        | ({} if old else {"data_sketch": sketch(training)})
    )


def changed(rows, factor, levels=None):
    levels = market() if levels is None else levels.copy()
    levels.iloc[rows, 1] *= factor
    return Prices.from_levels(levels)


CLEAN = Prices.from_levels(market())
CARD, OLD_CARD = card_of(CLEAN), card_of(CLEAN, old=True)


@pytest.mark.parametrize("factor", [10, 0.1, 1000, 0.001, 3.412, 0])
@pytest.mark.parametrize("rows", [slice(599, None), slice(590, 591), slice(500, None)])
def test_a_misprint_or_a_change_of_units_is_named(rows, factor):
    prices = changed(rows, factor)
    with pytest.raises(UserError, match=f"'gas' is .* on {DATES[rows][0]:%Y-%m-%d}.*`accept_data`"):
        check_data(CARD, prices)
    check_data(CARD, dataclasses.replace(prices, accept_data=True))
    check_data(CARD | {"assets": ["power"]}, prices)


@pytest.mark.parametrize("factor", [10, 0.1])
@pytest.mark.parametrize("row", [0, 1, 7])
def test_a_misprint_in_the_first_rows_is_found(row, factor):
    with pytest.raises(UserError, match=f"{DATES[row]:%Y-%m-%d}"):
        check_misprints(changed(row, factor))


@pytest.mark.parametrize("factor", [10, 0.1])
def test_a_roll_excuses_a_gap_but_no_misprint(factor):
    def rolled(gap):
        levels = changed(-1, gap).levels
        # As where the new contract's earlier price is unknown.
        return Prices(levels, pd.concat([CLEAN.previous[:-1], levels[-1:]]))

    check_misprints(rolled(factor**0.5))
    with pytest.raises(UserError, match=f"'gas' is .* on {DATES[-1]:%Y-%m-%d}"):
        check_misprints(rolled(factor))


@pytest.mark.parametrize(
    "crisis",
    [
        [1.15, 1.3, 1.5, 1.75, 2.0],
        [2.0],
        [0.5],
        [1.1, 1.9, 3.5, 7.4, 2.6, 1.5],  # A freeze.
        [0.92, -1.9, 0.5, 0.7],  # Storage is full at expiry.
        [0.85, -0.1, 0.6],
    ],
)
def test_a_crisis_passes_on_each_of_its_days(crisis):
    for days in range(1, len(crisis) + 1):
        check_data(CARD, changed(slice(-days, None), crisis[:days]))


def test_a_spread_may_cross_and_touch_zero_but_not_grow_a_thousandfold():
    noise = pd.Series(np.random.default_rng(1).standard_t(4, len(DATES)), DATES)
    spread = market().assign(gas=noise.ewm(alpha=0.1).mean().round(2))
    assert (spread.gas == 0).any()
    check_misprints(Prices.from_levels(spread))
    with pytest.raises(UserError, match="misprint"):
        check_misprints(changed(-1, 1000, spread))


@pytest.mark.parametrize("field", ["open", "high", "low", "close"])
def test_each_price_of_a_candle_is_checked(field):
    candles = demo_candles()
    check_misprints(candles)
    candles = dataclasses.replace(candles, bars=candles.bars.copy())
    candles.bars.loc["2024-12-31", field] *= 10
    with pytest.raises(UserError, match=f"The {field} of 'gas' is .* on 2024-12-31"):
        check_misprints(candles)


def test_a_spike_that_was_trained_on_stops_only_while_the_model_sees_it():
    prices = changed(300, 8)
    check_data(card_of(prices), prices)
    with pytest.raises(UserError, match="misprint"):
        check_data(card_of(prices), prices.between(None, DATES[310]))
    with pytest.raises(UserError, match=f"{DATES[-1]:%Y-%m-%d}"):
        check_data(card_of(prices), changed(-1, 10, prices.levels))


@pytest.mark.parametrize("card", [CARD, OLD_CARD], ids=["new", "old"])
def test_the_same_market_passes_whatever_its_dates(card):
    for first, last in [(0, 599), (0, 479), (0, 100), (400, 599), (475, 599), (520, 599)]:
        check_data(card, CLEAN.between(DATES[first], DATES[last]))


def test_corrections_holidays_and_adjusted_rolls_leave_the_market_the_same():
    check_data(CARD, changed([300, 400, 470, 475, 479], 1.03))
    check_data(CARD, Prices.from_levels(market().drop(DATES[::40])))
    months_left = (DATES[-1].to_period("M").ordinal - DATES.to_period("M").asi8)[:, None]
    check_data(CARD, Prices.from_levels(market() * 1.03**months_left))
    check_data(CARD, Prices.from_levels(market() + 0.3 * months_left))


@pytest.mark.parametrize("likeness", [0.0, 0.8])
def test_another_market_of_the_same_name_is_refused(likeness):
    other = market() ** likeness * market(1) ** np.sqrt(1 - likeness**2)
    prices = Prices.from_levels(market().assign(gas=other.gas / other.gas.iloc[0] * 20))
    with pytest.raises(UserError, match="'gas' is not the market"):
        check_data(CARD, prices)
    with pytest.raises(UserError, match="not all those that the model trained on"):
        check_data(OLD_CARD, prices)


@pytest.mark.parametrize(("first", "factor"), [(0, 100), (0, 3.412), (0, 0.1), (520, 1000)])
def test_a_whole_file_in_other_units_is_refused(first, factor):
    with pytest.raises(UserError, match=r"'gas' moves .* other units"):
        check_data(CARD, changed(slice(None), factor).between(DATES[first], None))


@pytest.mark.parametrize("name", ["garch", "hedger_asian"])
def test_a_model_of_the_demo_market_takes_that_market_alone(name):
    card = read_card(ROOT / "tests/fixtures/format1/models" / name)
    check_data(card, demo_prices())
    check_data(card, Prices.from_levels(demo_prices().levels))
    with pytest.raises(UserError, match="was trained on the simulated demo market"):
        check_data(card, CLEAN)
    with pytest.raises(UserError, match="was not trained on the simulated demo market"):
        check_data(OLD_CARD, demo_prices())


def test_prices_read_without_the_models_roll_rule_are_refused():
    card = card_of(CLEAN, flags={"data_rolls": "monthly"})
    with pytest.raises(UserError, match="`data_rolls=monthly`"):
        check_data(card, CLEAN)
    check_data(card, dataclasses.replace(CLEAN, roll_rule="none"))


@needs_data
@pytest.mark.parametrize("name", ["europe_forwards.csv", "spark_levels.csv", "vendor/yahoo_CL.csv"])
def test_real_markets_pass_as_of_any_date(name):
    prices = dataclasses.replace(read_prices(DATA / name, accept_data=True), accept_data=False)
    card = card_of(prices, prices.dates[-500])
    for date in prices.dates[30::50].union(prices.between("2020-04-15", "2020-04-30").dates):
        check_data(card, prices.between(None, date))
