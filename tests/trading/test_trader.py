import dataclasses

import numpy as np
import pytest
import tensorflow as tf

import export
from tests import battery
from tests.trading.support import APEX, DQN, scrambled
from tools.benchmarks.trading_markets import planted_market
from zoo.errors import UserError
from zoo.generators import GbmConfig, fit_generator
from zoo.market import Prices
from zoo.trading import (
    TraderConfig,
    fit_trader,
    generated_candles,
    score_trader,
    trader_positions,
    trader_request,
)
from zoo.trading.attribution import explain, preference
from zoo.trading.days import TrainingDays
from zoo.trading.fitting import converged
from zoo.trading.learner import Learner
from zoo.trading.ledger import Ledger, follow
from zoo.trading.requests import market_inputs
from zoo.trading.trader import Trader
from zoo.training.cache import compiled
from zoo.training.monitor import Monitor

MARKET = planted_market("storage", 14_000, seed=0)
TRAINING = MARKET.candles.between(None, MARKET.candles.dates[9_999])
SHORT = TRAINING.between(None, "1953-12-31")
TEST_ROWS = np.arange(10_000, 13_999)


@pytest.fixture(scope="module", params=[DQN, APEX], ids=["dqn", "apex"])
def trader(request):
    return fit_trader(request.param, TRAINING)


def test_agents_find_a_planted_fundamental(trader):
    positions = follow(trader.decide(MARKET.candles, TEST_ROWS)[0])
    earned = Ledger.of(MARKET.candles, TEST_ROWS, 0.1).sharpe(positions)
    assert earned > 0.7 * MARKET.best_sharpe(TEST_ROWS) > 1


def test_shap_ranks_the_planted_feature_first_and_adds_up(trader):
    before = np.random.get_state()[1].copy()
    found = explain(trader, MARKET.candles, "1990-01-01", "1991-12-31", days=20)
    np.testing.assert_array_equal(np.random.get_state()[1], before)
    assert found["importance"].idxmax().tolist() == ["storage"] * 3
    rows = MARKET.candles.dates.get_indexer(found["shap"].index)
    features, _ = trader.observe(**market_inputs(MARKET.candles, rows))
    np.testing.assert_allclose(found["shap"].sum(axis=1), preference(trader, features), atol=1e-5)


def test_agents_earn_nothing_on_a_martingale(trader):
    candles = planted_market("martingale", 5_000, seed=1).candles
    blind = fit_trader(trader.config, candles.between(None, "1953-12-31"))
    assert score_trader(blind, candles, "1954-01-01")["scores"]["interval"][0] <= 0


def test_the_export_replays_the_backtests_positions(trader, tmp_path):
    battery.check_keras_round_trip(trader, tmp_path)
    served = export.load(battery.check_export(trader, tmp_path))
    replayed = trader_positions(served, MARKET.candles, MARKET.candles.dates[10_000])
    np.testing.assert_array_equal(replayed, follow(trader.decide(MARKET.candles, TEST_ROWS)[0]))
    assert set(replayed) == {-1, 0, 1}
    request = trader.example_inputs()
    for name, value, message in [
        ("position", [2, 0], "position must be"),
        ("candles", -request["candles"], "volume must not be negative"),
        ("open", [1e30, 1], "at most"),
    ]:
        with pytest.raises(UserError, match=message):
            served.serve(**{**request, name: value})


def test_training_repeats_and_resumes_to_the_same_weights(trader, tmp_path):
    config, whole = trader.config, Monitor()
    expected = fit_trader(config, SHORT, seed=5, monitor=whole)
    other = fit_trader(config, SHORT, seed=6)
    assert not np.array_equal(other.network.dense[0].kernel, expected.network.dense[0].kernel)

    def interrupt(phase, done, total, losses):
        if done == 150:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        fit_trader(config, SHORT, seed=5, monitor=Monitor(tmp_path, interrupt, 0))
    heard = []
    resumed = Monitor(tmp_path, lambda phase, done, *_: heard.append(done))
    battery.assert_same_weights(fit_trader(config, SHORT, seed=5, monitor=resumed), expected)
    assert heard[0] == 200
    assert resumed.curves == whole.curves


def test_members_learn_independently(trader):
    days = TrainingDays.of(SHORT, trader.scaler, 0.1, adapt=False)
    start = trader.network.get_weights()

    def learned():
        with compiled(Learner, trader.config, trader.scaler.width, kept=2) as learner:
            return learner.fit(days, 0, Monitor(), start)[0]

    before = learned()
    start[0][0] *= -3
    after = learned()
    for one, other in zip(before, after, strict=True):
        np.testing.assert_array_equal(one[1:], other[1:])
    assert not np.array_equal(before[0][0], after[0][0])


def test_a_later_row_changes_no_decision(trader):
    date = SHORT.dates[500]
    clean, dirty = (trader_positions(trader, c) for c in (SHORT, scrambled(SHORT, date)))
    assert clean[:date].equals(dirty[:date])
    assert not clean.equals(dirty)


def test_a_trader_refuses_a_misprinted_open_and_another_market(trader):
    candles = MARKET.candles.between(None, MARKET.candles.dates[10_100])
    close = candles.bars.close.iloc[-1]
    with pytest.raises(UserError, match="looks like a misprint"):
        trader_request(candles, trader.card, open=10 * close, previous_close=close)
    other = dataclasses.replace(planted_market("storage", 10_100, seed=9).candles, simulated=False)
    for use in (score_trader, explain):
        with pytest.raises(UserError, match="not the market that the model trained on"):
            use(trader, other, other.dates[10_000])


def test_the_papers_update_learns_only_from_the_action_taken():
    config = TraderConfig(cost=0.1, members=2, all_actions=False, penalty=0, actors=4, steps=600)
    monitor = Monitor()
    fit_trader(config, SHORT, monitor=monitor)
    assert monitor.curves["members"]["agent_0"][-1] > monitor.curves["members"]["agent_0"][0] + 2


def test_pretraining_uses_a_generators_paths_and_refuses_one_that_saw_later_dates(tmp_path):
    generator = fit_generator(GbmConfig(), Prices.from_levels(SHORT.adjusted()[["close"]]))
    generated = generated_candles(generator, SHORT, seed=0)
    moves = Ledger.of(generated, np.arange(len(generated) - 1), 0).moves
    assert np.abs(moves).max() < 6 * moves.std(), "the joins between paths are not moves"
    warm, cold = (fit_trader(DQN, SHORT, pretraining=paths) for paths in (generated, None))
    assert not np.array_equal(warm.network.dense[0].kernel, cold.network.dense[0].kernel)
    other = planted_market("storage", len(SHORT), seed=9).candles
    with pytest.raises(UserError, match="not the market that the model trained on"):
        generated_candles(generator, other, seed=0)
    leaking = dataclasses.make_dataclass("Leaking", ["card"])
    with pytest.raises(UserError, match="would leak test dates"):
        generated_candles(leaking({**generator.card, "train_end": "1954-01-04"}), SHORT, seed=0)


def test_the_filter_drops_agents_that_fell_back_or_never_rose():
    steps = np.arange(21.0)
    dipping = np.minimum(steps, 10) - 3 * (steps == 20)
    curves = [np.minimum(steps, 10), 10 - np.abs(steps - 10), -steps, 0 * steps, dipping]
    assert converged(np.column_stack(curves), 0.25).tolist() == [True, False, False, False, True]


def test_the_vote_needs_more_than_half_of_the_kept_agents():
    trader = Trader(TraderConfig(members=5).to_dict(), "gas", [], False)
    trader.kept.assign([1, 1, 1, 1, 0])
    ballots = tf.constant([[2, 2, 2, 0, 0], [2, 2, 0, 1, 2], [1, 1, 1, 1, 0]])
    reply = trader.vote(tf.transpose(ballots), tf.constant([-1, -1, 1]))
    assert reply["target"].numpy().tolist() == [1, -1, 0]
    np.testing.assert_allclose(reply["votes"], [[0.25, 0, 0.75], [0.25, 0.25, 0.5], [0, 1, 0]])


@pytest.mark.parametrize(("margin", "targets"), [(0.0, [1, 1]), (0.5, [0, 1])])
def test_a_margin_holds_back_a_small_edge(margin, targets):
    trader = Trader(TraderConfig(members=1, cost=0.1, margin=margin).to_dict(), "gas", [], True)
    trader.network.dense[-1].bias.assign([[[-0.3, 0, 0.3]]])
    assert trader.serve(**trader.example_inputs())["target"].tolist() == targets
