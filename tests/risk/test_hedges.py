"""A deep hedger beside the delta, and hedges with liquid months alone."""

import numpy as np
import pytest

from tests.risk.support import CURVES, DAILY, assess, black
from zoo.errors import UserError
from zoo.generators import TwoFactorConfig, fit_generator
from zoo.hedging import HedgerConfig, fit_hedger
from zoo.report.book import page_of
from zoo.risk.liquid import in_whole_lots

FRONT = ("NGG21", "ng 2021-03", "NG Apr-21")


@pytest.fixture(scope="module")
def hedger():
    gas = CURVES.select(["NG"])
    config = HedgerConfig(horizon=35, steps=50, pool_paths=4096, history_length=1)
    return fit_hedger(config, fit_generator(TwoFactorConfig(), gas), gas)


def test_the_hedger_answers_for_the_rows_that_it_covers_and_says_why_not_for_others(hedger):
    result = assess(
        sources={"hedger": hedger},
        asset=["NG", "NG", "NG", "CL", "NG"],
        delivery=["2021-03", "2021-03", "2021-06", "2021-03", "2021-03"],
        type=["call", "put", "call", "call", "forward"],
        strike=[3.1, 3.1, 3.0, 50, None],
        expiry=["2021-02-19", "2021-02-19", "2021-05-20", "2021-02-10", None],
        quantity=[1000, -1000, 10, 10, 7],
    )
    rows = result.rows
    notes = ["", "", "over 35 steps to expiry", "another underlying", "no option"]
    assert rows.deep_note.tolist() == notes
    assert rows.deep_delta[2:].isna().all()
    fair = 1000 * black(1, 3, 3.1, DAILY * (30 / 42 * 365) ** 0.5, 42)
    assert rows.deep_value[0] == pytest.approx(fair, rel=0.1)
    assert rows.deep_delta[0] == pytest.approx(rows.delta[0], abs=30)
    # A bought call and a sold put are a forward, by either method.
    assert rows.deep_value[:2].sum() == pytest.approx(-100, abs=0.01)
    np.testing.assert_allclose(result.buckets.deep_delta, result.buckets.delta, rtol=1e-5)
    assert "It covers 2 of 4 options" in page_of("book", result).html()


def test_far_months_are_hedged_with_the_near_ones_at_the_regression_of_one_on_the_other():
    result = assess(config={"instruments": FRONT}, delivery="2021-08:2022-01", quantity=1000)
    trades = result.buckets.set_index("delivery").trade_lots
    assert not trades["2021-08":"2022-01"].any()
    # Each month is 0.99 of a common factor and 0.141 of its own.
    share = 0.99**2 / (0.99**2 + 0.141**2 / 3)
    assert trades.sum() == pytest.approx(-6000 * share, rel=0.03)
    before, after = result.deviations
    assert after / before == pytest.approx(0.141 * (1 / 3 + 1 / 6) ** 0.5, rel=0.25)
    base = result.hedged_risk.query("confidence == 0.99").iloc[0]
    assert base["var"] == pytest.approx(result.hedged_var)
    assert "With the instruments named, sell" in page_of("book", result).html()


def test_a_month_that_may_be_traded_is_closed_exactly():
    result = assess(config={"instruments": FRONT}, quantity=7)
    assert result.buckets.set_index("delivery").trade_lots.to_dict() == {
        "2021-03": -7,
        "2021-02": 0,
        "2021-04": 0,
    }
    assert result.hedged_var == pytest.approx(0, abs=1e-9)


def test_lots_are_rounded_together():
    random = np.random.default_rng(0)
    gains = random.normal(size=(500, 1)) + random.normal(0, 0.05, (500, 3))
    assert in_whole_lots(gains @ [0.4, 0.4, 0.3], gains).sum() == -1


@pytest.mark.parametrize(
    ("named", "message"),
    [(("NGH21", "NG 2021-03"), "twice"), (("NGZ35",), "2035-12"), (("H21",), "H21")],
)
def test_instruments_that_cannot_be_traded(named, message):
    with pytest.raises(UserError, match=message):
        assess(config={"instruments": named})
