"""Published values are from the tests of tf-quant-finance."""

import keras
import numpy as np
import pytest

from zoo.pricing import formulas

in_both = pytest.mark.parametrize("xp", [np, keras.ops])


@in_both
def test_black_and_bachelier(xp):
    black = formulas.black(*xp.array([5, 3, 0.4], "float64"), xp)
    bachelier = formulas.bachelier(*xp.array([0.05, 0.03, 0.02], "float64"), xp)
    np.testing.assert_allclose([black, bachelier], [2.0730313058959933, 0.0216663094117537])


@in_both
@pytest.mark.parametrize("formula", [formulas.black, formulas.bachelier])
def test_no_volatility_gives_the_intrinsic_value(formula, xp):
    values = formula(xp.array([90, 100, 110], "float32"), 100.0, 0.0, xp)
    np.testing.assert_allclose(values, [0, 0, 10], atol=1e-6)


@pytest.mark.parametrize("steps_left", [1, 3, 5, 12])
def test_turnbull_wakeman_matches_the_second_moment(steps_left):
    times = np.arange(1, steps_left + 1)[-5:]
    moment = np.exp(0.2**2 * np.minimum.outer(times, times)).mean()
    left = np.maximum(steps_left - np.arange(5.0), 0)
    assert formulas.turnbull_wakeman(0.2, left) == pytest.approx(np.log(moment) ** 0.5)
