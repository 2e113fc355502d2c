"""What every registered generator must do."""

import functools

import numpy as np
import pytest

from tests import battery
from tests.battery import current_history
from tools.benchmarks.generator_laws import correlated, market
from zoo.errors import UserError
from zoo.generators import GENERATORS, fit_generator, sample
from zoo.market import Prices
from zoo.training.monitor import Monitor

NAMES = [pytest.param(name, marks=pytest.mark.xdist_group(name)) for name in GENERATORS]
pytestmark = pytest.mark.parametrize("name", NAMES)

# Twelve assets: one near 0.01, one near 50,000, one that crosses zero, one a copy of another.
levels = market(0.02 * correlated(400, 12, 0.4, seed=1), "log").levels
levels = levels.assign(
    asset0=levels["asset0"] / 1e4,
    asset1=levels["asset1"] * 500,
    asset2=levels["asset2"] - levels["asset2"].iloc[-1],
    asset3=levels["asset4"],
)
WIDE = Prices.from_levels(levels)
NEGATIVE = Prices.from_levels(market(correlated(200, 1, 0, seed=2)).levels - 150)


def config(name):
    small = {"steps": 30, "batch_size": 16, "layers": 1, "horizon": 12, "futures": 4}
    return GENERATORS[name](**{k: v for k, v in small.items() if hasattr(GENERATORS[name], k)})


@functools.cache
def wide(name):
    return fit_generator(config(name), WIDE)


def paths(model, history, num_paths=50, num_steps=5, seed=0):
    return model.serve(history=history, num_paths=num_paths, num_steps=num_steps, seed=seed)[
        "paths"
    ]


def test_a_year_of_paths_starts_today_and_moves_in_each_assets_units(name):
    model = wide(name)
    history = current_history(model, WIDE)
    drawn = paths(model, history, 300, 252)[0]
    assert drawn.shape == (300, 253, 12)
    assert np.isfinite(drawn).all()
    assert (drawn[:, 0] == history[0, -1]).all()
    assert model.card["returns"][:3] == ["log", "log", "difference"]
    assert (drawn[..., :2] > 0).all()
    assert drawn[..., 2].min() < 0 < drawn[..., 2].max()
    moves = np.dstack([np.diff(np.log(drawn[..., :2]), axis=1), np.diff(drawn[..., 2], axis=1)])
    real = WIDE.moves(model.card["returns"])[:, :3]
    np.testing.assert_allclose(moves.std(axis=(0, 1)), real.std(axis=0), rtol=0.35)


def test_the_mean_stays_at_todays_price_after_a_rally(name):
    model = wide(name)
    history = current_history(model, WIDE)
    rally = 1.05 ** np.clip(np.arange(1 - model.history_length, 1), -20, 0)[:, None]
    history = np.where(model.is_log, history * rally, history)
    drawn = paths(model, history, 4000, 252)[0].astype(float)
    errors = drawn.std(axis=0) / 4000**0.5
    assert (np.abs(drawn.mean(axis=0) - history[0, -1]) <= 4 * errors + 1e-6 * drawn[0, 0]).all()
    assert np.abs(np.log(drawn[..., 5] / history[0, -1, 5])).max() < np.log(1e4)


def test_paths_asked_for_one_at_a_time_have_the_law_of_many(name):
    model = wide(name)
    history = current_history(model, WIDE)
    alone = paths(model, np.repeat(history, 400, axis=0), num_paths=1)[:, 0, -1, 4:]
    many = paths(model, history, num_paths=4000)[0, :, -1, 4:]
    assert np.mean(alone.std(axis=0) / many.std(axis=0)) == pytest.approx(1, abs=0.1)
    assert np.abs(alone.mean(axis=0) - history[0, -1, 4:]).max() < 4 * many.std(axis=0).max() / 20


def test_paths_follow_the_starting_level(name):
    model = wide(name)
    history = current_history(model, WIDE)
    moved = history * np.where(model.is_log, 8, 1) + np.where(model.is_log, 0, 64)
    expected = paths(model, history) * np.where(model.is_log, 8, 1) + np.where(model.is_log, 0, 64)
    np.testing.assert_allclose(paths(model, moved), expected, rtol=1e-3)


def test_seeds_repeat_and_every_bit_row_and_piece_draws_afresh(name):
    model = wide(name)
    history = np.repeat(current_history(model, WIDE), 2, axis=0)
    first = paths(model, history, seed=7)
    assert (first == paths(model, history, seed=7)).all()
    assert not np.allclose(first[0], first[1])
    for other in (8, 7 + 2**32, 7 - 2**63):
        assert not np.allclose(first, paths(model, history, seed=other))
    many = paths(model, history[:1], num_paths=6000, num_steps=12)[0]
    assert len(np.unique(many[:, :, 5], axis=0)) == 6000


def test_each_row_is_drawn_from_its_own_history(name):
    model = wide(name)
    history = current_history(model, WIDE)
    drawn = paths(model, np.concatenate([history, 1000 * history]), num_paths=3000, num_steps=1)
    np.testing.assert_allclose(drawn[1, :, 1, 5] / drawn[0, :, 1, 5], 1000, rtol=0.9)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"num_paths": 2_000_000_000}, "lower num_paths"),
        ({"num_paths": 0}, "at least 1"),
        ({"num_paths": 2**31}, "fit in int32"),
        ({"num_steps": 0}, "num_steps must be from 1"),
        ({"num_steps": 2**31 - 1}, "num_steps must be from 1"),
    ],
)
def test_requests_past_a_limit_are_refused(name, change, message):
    with pytest.raises(UserError, match=message):
        wide(name).serve(**{**wide(name).example_inputs(), **change})


def test_log_returns_refuse_a_negative_history(name):
    with pytest.raises(UserError, match="must be positive"):
        paths(wide(name), -current_history(wide(name), WIDE))


def test_a_history_that_stood_still_gives_paths_that_move(name):
    drawn = paths(wide(name), np.full((1, wide(name).history_length, 12), 3.0))
    assert np.isfinite(drawn).all()
    assert (drawn[0, :, -1].std(axis=0) > 0).all()


def test_assets_are_matched_by_name(name):
    model = wide(name)
    expected = sample(model, WIDE, num_paths=3)
    assert sample(model, WIDE.select(WIDE.assets[::-1]), num_paths=3).equals(expected)
    with pytest.raises(UserError, match="no asset named 'asset0'"):
        sample(model, WIDE.select(WIDE.assets[1:]))


def test_keras_file(name, tmp_path):
    battery.check_keras_round_trip(wide(name), tmp_path)


def test_export(name, tmp_path):
    battery.check_export(wide(name), tmp_path)


def test_one_negative_asset_resumes_to_the_weights_of_an_unbroken_run(name, tmp_path):
    unbroken = fit_generator(config(name), NEGATIVE, seed=3)
    assert sample(unbroken, NEGATIVE, num_paths=100).loc[:, "asset0"].median() < 0
    reports = []

    def interrupt(phase, done, total, losses):
        if phase in (name, "joint"):
            raise KeyboardInterrupt

    try:
        fit_generator(config(name), NEGATIVE, seed=3, monitor=Monitor(tmp_path, interrupt, 0))
    except KeyboardInterrupt:
        assert list(tmp_path.glob("checkpoints/*/*.index"))
    monitor = Monitor(tmp_path, lambda phase, done, *_: reports.append(done))
    resumed = fit_generator(config(name), NEGATIVE, seed=3, monitor=monitor)
    assert all(done > 10 for done in reports)
    battery.assert_same_weights(unbroken, resumed)
