import numpy as np
import pytest
from scipy import stats

from zoo.stats.performance import deflated_sharpe, deflated_sharpe_of, max_drawdown, sharpe


def test_deflated_sharpe_gives_the_published_example():
    # Bailey and Lopez de Prado's: annual Sharpe 2.5, five years of 250 days, 100 trials.
    value = deflated_sharpe(
        2.5 / 250**0.5, days=1250, skew=-3, kurtosis=10, trials=100, trial_variance=0.5 / 250
    )
    assert value == pytest.approx(0.9004, abs=1e-4)


def test_a_series_is_deflated_with_its_raw_kurtosis():
    pnl = np.random.default_rng(0).standard_t(4, 500) + 0.2
    expected = deflated_sharpe(
        pnl.mean() / pnl.std(ddof=1),
        days=500,
        skew=stats.skew(pnl),
        kurtosis=stats.kurtosis(pnl, fisher=False),
        trials=20,
        trial_variance=1 / 499,
    )
    assert deflated_sharpe_of(pnl, 20) == pytest.approx(expected)
    assert deflated_sharpe_of(pnl, 1) > expected > deflated_sharpe_of(pnl, 1000)


def test_sharpe_is_zero_for_a_series_that_never_varies():
    pnl = np.column_stack([np.full(3, 0.1), [1.0, 2.0, 3.0]])
    np.testing.assert_allclose(sharpe(pnl, 252), [0, 2 * 252**0.5])


def test_drawdown_counts_a_first_days_loss_and_a_later_peak():
    pnl = np.array([[-10.0, 100.0], [5.0, -50.0], [0.0, 10.0]])
    np.testing.assert_allclose(max_drawdown(pnl, capital=100), [0.1, 0.25])
