"""A filled column is not a calm market."""

import numpy as np
import pytest

from tests.battery import current_history
from zoo.errors import UserError
from zoo.generators import GENERATORS, fit_generator, sample
from zoo.market import Prices, demo_prices
from zoo.market.flat_stretches import unquoted

CLEAN = demo_prices().between("2019", None)
NAMES = ["gbm", "garch", "neural_garch"]


def filled(is_missing):
    coal = CLEAN.levels.coal.mask(is_missing(np.arange(len(CLEAN)))).ffill().bfill()
    return Prices.from_levels(CLEAN.levels.assign(coal=coal))


def month_deviation(model, prices):
    ends = sample(model, prices, num_paths=4000).xs(30, level="step")
    return np.log(ends).std().to_numpy()


def test_a_stretch_is_marked_whole_with_the_jump_that_ends_it():
    still = np.array([1] * 12 + [0, 0] + [1] * 9 + [0] + [1] * 10, bool)
    assert np.flatnonzero(~unquoted(still)).tolist() == list(range(13, 24))


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize(
    ("is_missing", "left_out"),
    [
        (lambda row: row < 300, 301),
        (lambda row: (row >= 700) & (row < 820), 121),
        (lambda row: row >= len(row) - 120, 120),
        (lambda row: row % 5 > 0, 0),
    ],
    ids=["start", "middle", "end", "weekly"],
)
def test_every_asset_keeps_the_volatility_of_the_clean_file(name, is_missing, left_out):
    prices = filled(is_missing)
    model, clean = (fit_generator(GENERATORS[name](), rows) for rows in (prices, CLEAN))
    assert model.card.flat_rows == left_out
    ratio = month_deviation(model, prices) / month_deviation(clean, CLEAN)
    np.testing.assert_allclose(ratio, 1, atol=0.35)
    year = sample(model, prices, num_paths=2000, num_steps=252) / prices.levels.iloc[-1]
    assert np.abs(np.log(year)).to_numpy().max() < np.log(100)


def test_a_column_updated_monthly_is_refused_by_name_and_dates():
    with pytest.raises(UserError, match=r"'coal' stands still .* from 2019-01-02 to 2024-12-"):
        fit_generator(GENERATORS["garch"](), filled(lambda row: row % 21 > 0))


@pytest.mark.parametrize("name", ["garch", "neural_garch"])
def test_one_negative_print_in_the_history_changes_next_to_nothing(name):
    model = fit_generator(GENERATORS[name](), CLEAN)
    history = current_history(model, CLEAN)
    stray = history.copy()
    stray[0, -60, 3] = -37.63
    clean, mended = (model.predict(past)["paths"] for past in (history, stray))
    np.testing.assert_allclose(mended.std(axis=1)[0, -1], clean.std(axis=1)[0, -1], rtol=0.03)
