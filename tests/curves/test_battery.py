"""What every generator must do with whole curves."""

import dataclasses
import functools

import numpy as np
import pandas as pd
import pytest

from tests import battery
from tests.curves.markets import curves_of, two_factor_table
from zoo.errors import UserError
from zoo.generators import CURVE_GENERATORS, fit_generator, sample
from zoo.generators.sampling import start_of
from zoo.market import demo_prices

NAMES = [pytest.param(name, marks=pytest.mark.xdist_group(name)) for name in CURVE_GENERATORS]
GAS = two_factor_table(500, 8, own=0.002)
OIL = two_factor_table(500, 5, seed=1, asset="CL", own=0.002)
CURVES = curves_of(GAS, OIL)
TODAY = pd.concat([GAS, OIL]).query("date == date.max()")
TODAY.index = TODAY.asset + " " + TODAY.delivery.astype(str)
# Between them they take every way through the layer.
SOME = pytest.mark.parametrize("name", [NAMES[0], NAMES[3], NAMES[4]])


@functools.cache
def fitted(name):
    small = {"steps": 20, "batch_size": 16, "layers": 1, "horizon": 8, "futures": 4}
    config = CURVE_GENERATORS[name]
    return fit_generator(config(**{k: v for k, v in small.items() if hasattr(config, k)}), CURVES)


@pytest.mark.parametrize("name", NAMES)
def test_each_contract_starts_today_keeps_its_mean_and_stops_at_expiry(name):
    paths = sample(fitted(name), CURVES, num_paths=2000, num_steps=70)
    assert list(paths.columns) == list(TODAY.index)
    drawn = paths.to_numpy(float).reshape(2000, 71, -1)
    np.testing.assert_allclose(drawn[:, 0], np.tile(TODAY.price, (2000, 1)), rtol=1e-6)
    errors = drawn[:, -1].std(axis=0) / 2000**0.5
    assert (np.abs(drawn[:, -1].mean(axis=0) - TODAY.price) < 4 * errors + 1e-5).all()
    left = [len(pd.bdate_range(CURVES.dates[-1], expiry)) - 1 for expiry in TODAY.expiry]
    moving = (np.diff(drawn, axis=1) != 0).any(axis=0)
    np.testing.assert_array_equal(moving, np.arange(70)[:, None] < left)


@pytest.mark.parametrize("name", NAMES)
def test_outrights_and_spreads_move_as_much_as_the_market_does(name):
    drawn = np.log(sample(fitted(name), CURVES, num_paths=4000, num_steps=1).xs(1, level="step"))
    real = np.diff(np.log(CURVES.strips(range(1, 500), past=2).prices[:, :, 0]), axis=1)[:, 0]
    generated = drawn.to_numpy()[:, :8]
    np.testing.assert_allclose(generated.std(0)[1:7], np.nanstd(real, 0)[1:7], rtol=0.3)
    if name != "two_factor":  # It has no noise of each contract's own.
        ours, theirs = (np.nanstd(np.diff(each), 0)[1:6] for each in (generated, real))
        np.testing.assert_allclose(ours, theirs, rtol=0.4)


@SOME
def test_export_and_keras_file(name, tmp_path):
    battery.check_export(fitted(name), tmp_path)
    battery.check_keras_round_trip(fitted(name), tmp_path)


@SOME
def test_rows_are_drawn_from_their_own_curves(name):
    model = fitted(name)
    requests = [start_of(model.card, CURVES.between(None, d)).request for d in ("2002-01-15", None)]
    both = {key: np.concatenate([one[key] for one in requests]) for key in requests[0]}
    together = model.serve(**both, num_paths=3000, num_steps=20, seed=0)["paths"].std(axis=1)
    for row, request in enumerate(requests):
        alone = model.serve(**request, num_paths=3000, num_steps=20, seed=1)["paths"].std(axis=1)
        np.testing.assert_allclose(together[row], alone[0], rtol=0.15, atol=1e-4)


@SOME
def test_a_missing_month_is_left_out_and_a_negative_one_moves(name):
    table = GAS.copy()
    table.loc[table.index[-7], "price"] = -1.0
    curves = dataclasses.replace(curves_of(table.drop(table.index[-4]), OIL), accept_data=True)
    ends = sample(fitted(name), curves, num_paths=2000, num_steps=10).xs(10, level="step")
    assert list(ends.columns) == list(TODAY.index.delete(4))
    clean = sample(fitted(name), CURVES, num_paths=2000, num_steps=10).xs(10, level="step")
    np.testing.assert_allclose(ends.std(), clean.std()[ends.columns], rtol=0.25)
    assert ends.iloc[:, 1].mean() == pytest.approx(-1, abs=0.03)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"front_month": [[0, 1]]}, "front_month must be from 1 to 12"),
        ({"days_left": [[-1] * 16]}, "days_left must be 0 or more"),
        ({"history": np.zeros((1, 1, 16))}, "must be positive"),
        ({"num_paths": 10**9}, "lower num_paths"),
    ],
)
def test_a_bad_request_is_refused(change, message):
    model = fitted("two_factor")
    with pytest.raises(UserError, match=message):
        model.serve(**model.example_inputs() | change)


def test_what_cannot_work_says_why():
    gbm, two_factor = CURVE_GENERATORS["gbm"], CURVE_GENERATORS["two_factor"]
    for config, data, message in [
        (two_factor(), demo_prices(), "needs `curves`"),
        (gbm(months=3), demo_prices(), "needs `curves`"),
        (gbm(drift=True), CURVES, "`drift` has no effect on curves"),
        (gbm(months=300), CURVES, "a model takes 480"),
        (two_factor(), curves_of(two_factor_table(300, 2)), "three contracts"),
        (gbm(), curves_of(GAS, OIL.assign(price=50.0)), "'CL' moves on only"),
    ]:
        with pytest.raises(UserError, match=message):
            fit_generator(config, data)
    with pytest.raises(UserError, match="`months=10`"):
        sample(fitted("two_factor"), curves_of(two_factor_table(500, 10), OIL))
    with pytest.raises(UserError, match="takes curves"):
        sample(fitted("two_factor"), demo_prices())
