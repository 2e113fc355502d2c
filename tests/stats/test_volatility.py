import numpy as np
import pandas as pd
import pytest
from arch import arch_model

from zoo.errors import UserError
from zoo.stats.volatility import ewma_variance, fit_garch, garch_variance


@pytest.fixture(scope="module")
def moves():
    variance, values = 1e-4, []
    for shock in np.random.default_rng(0).standard_normal(20_000):
        values.append(variance**0.5 * shock)
        variance = 5e-6 + 0.1 * values[-1] ** 2 + 0.85 * variance
    return np.array(values)[:, None]


def test_fit_recovers_the_law_in_any_unit(moves):
    garch = fit_garch(moves * [1, 1000])
    np.testing.assert_allclose(garch.omega, [5e-6, 5], rtol=0.2)
    np.testing.assert_allclose(garch.alpha, 0.1, atol=0.015)
    np.testing.assert_allclose(garch.beta, 0.85, atol=0.02)


def test_filter_matches_arch(moves):
    garch = fit_garch(moves[:500])
    fixed = arch_model(moves[:500, 0], mean="Zero", rescale=False).fix(np.ravel(garch))
    expected = fixed.conditional_volatility**2
    np.testing.assert_allclose(garch_variance(moves[:500], garch, expected[0])[:-1, 0], expected)


def test_ewma_matches_pandas_on_each_of_a_batch(moves):
    batch = moves[:200].reshape(2, 100, 1)
    expected = pd.Series([1e-4, *batch[1, :, 0] ** 2]).ewm(alpha=0.06, adjust=False).mean()
    np.testing.assert_allclose(ewma_variance(batch, 1e-4)[1, :, 0], expected)


def test_constant_price_is_refused():
    with pytest.raises(UserError, match="never moves"):
        fit_garch(np.zeros((50, 1)))
