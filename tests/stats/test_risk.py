import numpy as np
import pytest
from scipy.stats import norm

from zoo.stats.risk import entropic_risk, expected_shortfall, value_at_risk

NORMAL = norm.ppf((np.arange(200_000) + 0.5) / 200_000)


def test_normal_law():
    pnl = 1 + 2 * NORMAL
    assert value_at_risk(pnl, 0.99) == pytest.approx(2 * norm.ppf(0.99) - 1, rel=1e-3)
    tail = norm.pdf(norm.ppf(0.975)) / 0.025
    assert expected_shortfall(pnl, 0.975) == pytest.approx(2 * tail - 1, rel=1e-3)
    assert entropic_risk(pnl, 0.75) == pytest.approx(0.75 * 4 / 2 - 1, rel=5e-3)


def test_edge_scenario_counts_in_part():
    pnl = np.array([0.0, -1.0, -2.0, -3.0])
    assert expected_shortfall(pnl, 0.625) == pytest.approx((3 + 0.5 * 2) / 1.5)


def test_entropic_risk_does_not_overflow():
    assert entropic_risk(np.array([-5000.0, 0.0]), 1.0) == pytest.approx(5000 - np.log(2))


@pytest.mark.parametrize("measure", [value_at_risk, expected_shortfall, entropic_risk])
def test_cash_lowers_the_risk_of_each_column(measure):
    risks = measure(NORMAL[::100, None] + [0.0, 3.0], 0.9)
    assert risks[0] - risks[1] == pytest.approx(3)
