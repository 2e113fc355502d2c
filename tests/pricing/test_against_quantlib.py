import numpy as np
import pytest

from tools.benchmarks import book_quantlib
from zoo.pricing.implied import implied_volatility


@pytest.mark.parametrize("kind", book_quantlib.KINDS)
def test_values_greeks_and_implied_volatilities(kind):
    gaps = book_quantlib.gaps(kind, 200)
    assert np.max(list(gaps.values())) < (1e-3 if kind is book_quantlib.american else 1e-8), gaps


@pytest.mark.parametrize(
    "terms", [{}, {"is_american": True, "rate": 0.05}, {"is_lognormal": False}]
)
def test_a_price_outside_its_bounds_has_no_implied_volatility(terms):
    below, intrinsic, expired = implied_volatility(
        [1.9, 2.0, 2.5], sign=1, forward=5.0, strike=3.0, years=np.array([1, 1, 0]), **terms
    )
    assert np.isnan([below, expired]).all()
    assert intrinsic == 0


def test_nor_has_a_call_that_is_dearer_than_its_future():
    assert np.isnan(implied_volatility(5.1, sign=1, forward=5.0, strike=3.0, years=1))
