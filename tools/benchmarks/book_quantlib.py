"""Seeded random options of each kind, priced here and by QuantLib."""

import dataclasses
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np
import QuantLib as ql

from zoo.instruments import AmericanOption, AverageOption, EuropeanOption, Forward, Market
from zoo.instruments.options import SpreadOption
from zoo.pricing.implied import implied_volatility

TODAY, YEAR, RATE = ql.Date(8, 1, 2021), 365, 0.05
DAY_COUNT, FUTURE = ql.Actual365Fixed(), Forward("any")
# Central differences of sixth order.
NODES, SLOPE = range(-3, 4), np.array([-1, 9, -45, 0, 45, -9, 1]) / 60


class Terms(NamedTuple):
    """One option, or columns of them."""

    sign: Any
    forward: Any
    strike: Any
    days: Any
    volatility: Any

    def each(self) -> Iterator["Terms"]:
        return map(Terms, *(column.tolist() for column in self))

    def market(self, rate: float = RATE, **more: Any) -> Market:
        volatility, days = self.volatility[:, None], 1.0 * self.days
        market = Market(self.forward[:, None], np.eye(1) / YEAR, days, volatility=volatility)
        return market._replace(rate=rate / YEAR, **more)


def random_terms(count: int, seed: int = 0) -> Terms:
    """Lives of 1 day to 3 years, volatilities of 5-150%, strikes within 3 deviations."""
    random = np.random.default_rng(seed)
    forward, days = np.exp(random.uniform(0, 5, count)), random.integers(1, 3 * YEAR, count)
    volatility = random.uniform(0.05, 1.5, count)
    strike = forward * np.exp(random.uniform(-3, 3, count) * volatility * np.sqrt(days / YEAR))
    return Terms(random.choice([1, -1], count), forward, strike, days, volatility)


def _process(forward: float, volatility: float, rate: float) -> Any:
    surface = ql.BlackConstantVol(TODAY, ql.NullCalendar(), volatility, DAY_COUNT)
    return ql.BlackProcess(
        ql.QuoteHandle(ql.SimpleQuote(forward)),
        ql.YieldTermStructureHandle(ql.FlatForward(TODAY, rate, DAY_COUNT)),
        ql.BlackVolTermStructureHandle(surface),
    )


def _gaps(ours: Any, theirs: Any, names: str) -> dict[str, float]:
    """Returns each figure's largest gap, as a share of QuantLib's where that is above 1."""
    gaps = np.abs(np.squeeze(ours).T - np.squeeze(theirs)) / np.maximum(np.abs(theirs).squeeze(), 1)
    return dict(zip(names.split(), np.atleast_1d(gaps.max(0)).tolist(), strict=True))


def _flat(greeks: Any) -> list[np.ndarray]:
    return [np.reshape(greek, (len(greek), -1))[:, 0] for greek in greeks]


def _closed_form(terms: Terms, calculator: Callable[..., Any], **market: Any) -> dict[str, float]:
    def theirs(one: Terms) -> list[float]:
        years, payoff = one.days / YEAR, ql.PlainVanillaPayoff(one.sign, one.strike)
        of = calculator(payoff, one.forward, one.volatility * years**0.5, np.exp(-RATE * years))
        # Theta follows from the pricing equation, with QuantLib's own value and vega.
        theta = (RATE * of.value() - of.vega(years) * one.volatility / (2 * years)) / YEAR
        return [of.value(), of.deltaForward(), of.gammaForward(), of.vega(years), theta]

    option = EuropeanOption(FUTURE, strike=terms.strike, right=terms.sign)
    ours = _flat(option.greeks(terms.market(**market)))
    return _gaps(ours, list(map(theirs, terms.each())), "value delta gamma vega theta")


def black(terms: Terms) -> dict[str, float]:
    return _closed_form(terms, ql.BlackCalculator)


def _around_zero(terms: Terms) -> Terms:
    """Moves prices and strikes to either side of zero, with volatilities in price units."""
    forward = terms.forward - 12
    strike = forward + terms.forward * np.log(terms.strike / terms.forward)
    return Terms(terms.sign, forward, strike, terms.days, terms.volatility * terms.forward)


def bachelier(terms: Terms) -> dict[str, float]:
    return _closed_form(_around_zero(terms), ql.BachelierCalculator, is_lognormal=False)


def american(terms: Terms) -> dict[str, float]:
    """Returns the largest gap as a share of the at-the-money price, at rates of 1% to 10%."""
    scheme, gaps = ql.QdFpAmericanEngine.accurateScheme(), []
    for part, rate in enumerate((0.01, 0.03, 0.05, 0.1)):
        some, theirs = Terms(*(column[part::4] for column in terms)), []
        for one in some.each():
            exercise = ql.AmericanExercise(TODAY, TODAY + one.days)
            option = ql.VanillaOption(ql.PlainVanillaPayoff(one.sign, one.strike), exercise)
            process = _process(one.forward, one.volatility, rate)
            option.setPricingEngine(ql.QdFpAmericanEngine(process, scheme))
            theirs.append(option.NPV())
        # A put deep in the money scales with its strike, so "the money" is the forward alone.
        ours, at_the_money = (
            AmericanOption(FUTURE, strike=strike, right=some.sign).value(some.market(rate))
            for strike in (some.strike, some.forward)
        )
        gaps.append(np.abs(ours - theirs) / at_the_money)
    return {"value": np.concatenate(gaps).max()}


def average(terms: Terms) -> dict[str, float]:
    """Averages of 22 fixings three days apart, of which some may be past."""
    lags, theirs = 3.0 * np.arange(22), []
    terms = terms._replace(days=terms.days % 200 + 1)
    terms = terms._replace(strike=terms.forward * (terms.strike / terms.forward) ** 0.2)
    for one in terms.each():
        dates = [TODAY + int(one.days - lag) for lag in lags[::-1] if lag < one.days]
        past = len(lags) - len(dates)
        option = ql.DiscreteAveragingAsianOption(
            ql.Average.Arithmetic,
            past * 0.97 * one.forward,
            past,
            dates,
            ql.PlainVanillaPayoff(one.sign, one.strike),
            ql.EuropeanExercise(dates[-1]),
        )
        figures = []
        for node in NODES:
            process = _process(one.forward, one.volatility + node * 1e-4, RATE)
            option.setPricingEngine(ql.TurnbullWakemanAsianEngine(process))
            figures.append([option.NPV(), option.delta(), option.gamma()])
        value, _, gamma = figures[3]
        theta = (RATE * value - gamma * (one.forward * one.volatility) ** 2 / 2) / YEAR
        theirs.append([*figures[3], SLOPE @ np.array(figures)[:, 0] / 1e-4, theta])
    ours = AverageOption(FUTURE, len(lags), lags, strike=terms.strike, right=terms.sign)
    greeks = ours.greeks(terms.market(average=0.97 * terms.forward))
    return _gaps(_flat(greeks), theirs, "value delta gamma vega theta")


def spread(terms: Terms) -> dict[str, float]:
    """Kirk's formula. QuantLib has no Greeks for it, so its values are differenced."""
    random = np.random.default_rng(1)
    ratio, second, correlation, share = random.uniform(
        [0.7, 0.1, -0.5, 0], [1.3, 1, 0.95, 0.3], (len(terms.sign), 4)
    ).T
    terms = terms._replace(strike=share * terms.forward)

    def theirs(one: Terms, ratio: float, second: float, correlation: float) -> list[float]:
        def value(
            price: float = 0.0, volatility: float = 0.0, other_volatility: float = 0.0
        ) -> float:
            payoff = ql.SpreadBasketPayoff(ql.PlainVanillaPayoff(one.sign, one.strike))
            option = ql.BasketOption(payoff, ql.EuropeanExercise(TODAY + one.days))
            first = _process(one.forward + price, one.volatility + volatility, RATE)
            other = _process(ratio * one.forward, second + other_volatility, RATE)
            option.setPricingEngine(ql.KirkEngine(first, other, correlation))
            return option.NPV()

        step = 0.01 * one.forward * min(1, 0.2 * (one.days / YEAR) ** 0.5)
        bend = np.array([2, -27, 270, -490, 270, -27, 2]) / 180
        moved = [value(n * step) for n in NODES]
        vega = SLOPE @ [value(0, n * 1e-3) for n in NODES] / 1e-3
        other_vega = SLOPE @ [value(0, 0, n * 1e-3) for n in NODES] / 1e-3
        decay = (vega * one.volatility + other_vega * second) / (2 * one.days)
        theta = RATE * moved[3] / YEAR - decay
        return [moved[3], SLOPE @ moved / step, bend @ moved / step**2, vega, theta]

    legs = FUTURE, dataclasses.replace(FUTURE, units=-1.0)
    market = terms.market(
        prices=terms.forward[:, None] * np.c_[np.ones_like(ratio), ratio],
        volatility=np.c_[terms.volatility, second],
        covariance=np.where(np.eye(2), 1, correlation[:, None, None]) / YEAR,
    )
    ours = SpreadOption(legs, strike=terms.strike, right=terms.sign).greeks(market)
    expected = list(map(theirs, terms.each(), ratio, second, correlation))
    return _gaps(_flat(ours), expected, "value delta gamma vega theta")


def implied(terms: Terms) -> dict[str, float]:
    """Returns the largest gap between a price and that at its implied volatility."""
    gaps: dict[str, float] = {}
    for name, kind, some, is_lognormal in (
        ("Black", EuropeanOption, terms, True),
        ("Bachelier", EuropeanOption, _around_zero(terms), False),
        ("American", AmericanOption, terms, True),
    ):
        option = kind(FUTURE, strike=some.strike, right=some.sign)
        price = option.value(some.market(is_lognormal=is_lognormal))
        volatility = implied_volatility(
            price,
            sign=some.sign,
            forward=some.forward,
            strike=some.strike,
            years=some.days / YEAR,
            rate=RATE,
            is_american=kind is AmericanOption,
            is_lognormal=is_lognormal,
        )
        back = option.value(some._replace(volatility=volatility).market(is_lognormal=is_lognormal))
        gaps |= _gaps(back, price, name)
    return gaps


KINDS = (black, bachelier, american, average, spread, implied)


def gaps(kind: Callable[[Terms], dict[str, float]], count: int = 1000) -> dict[str, float]:
    ql.Settings.instance().evaluationDate = TODAY
    return kind(random_terms(count))


def rows() -> Iterator[dict[str, object]]:
    for kind in KINDS:
        for figure, gap in gaps(kind).items():
            yield {"kind": kind.__name__, "figure": figure, "largest gap": gap}
