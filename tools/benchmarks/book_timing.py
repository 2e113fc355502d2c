"""Times pricing beside QuantLib's quickest ways from Python, and `tools.book` on a large book."""

import os
import sys
import tempfile
import timeit
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import pandas as pd
import QuantLib as ql

from tools.benchmarks.book_quantlib import FUTURE, RATE, YEAR, random_terms
from tools.benchmarks.contest import run_process
from zoo.instruments import EuropeanOption
from zoo.market import Curves, demo_curves, read_curves
from zoo.pricing.implied import implied_volatility

_RUNS = 2
KINDS: dict[str, list[dict]] = {
    "European": [{}],
    "American": [{"exercise": "american"}],
    "mixed": [{}, {"exercise": "american"}, {"average": True}, {"spread": True}],
}


def beside_quantlib(count: int = 100_000) -> Iterator[dict[str, object]]:
    """QuantLib gets floats, with deviations and discounts ready, and builds no instruments."""
    terms = random_terms(count)
    option, market, years = (
        EuropeanOption(FUTURE, strike=terms.strike, right=terms.sign),
        terms.market(),
        terms.days / YEAR,
    )
    prices = option.value(market)
    columns = terms.sign, terms.strike, terms.forward, terms.volatility * years**0.5
    rows = list(
        zip(*(x.tolist() for x in (*columns, np.exp(-RATE * years), years, prices)), strict=True)
    )

    def calculators() -> None:
        calculator, payoff = ql.BlackCalculator, ql.PlainVanillaPayoff
        for sign, strike, forward, deviation, discount, time, _ in rows:
            of = calculator(payoff(sign, strike), forward, deviation, discount)
            of.value(), of.deltaForward(), of.gammaForward(), of.vega(time), of.theta(forward, time)

    def solving(solver: Callable[..., float]) -> Callable[[], None]:
        def solve() -> None:
            for sign, strike, forward, _, discount, _, price in rows:
                try:  # noqa: SIM105 - `suppress` would cost the peer time.
                    solver(sign, strike, forward, price, discount)
                except RuntimeError:
                    pass

        return solve

    def implied() -> None:
        given = {"sign": terms.sign, "forward": terms.forward, "strike": terms.strike}
        implied_volatility(prices, **given, years=years, rate=RATE)

    solvers = ("blackFormulaImpliedStdDev", "blackFormulaImpliedStdDevLiRS")
    contests = {
        "Values and Greeks": (lambda: option.greeks(market), {"BlackCalculator": calculators}),
        "Implied volatilities": (implied, {name: solving(getattr(ql, name)) for name in solvers}),
    }
    for work, (ours, peers) in contests.items():
        seconds = {
            name: min(timeit.repeat(peer, number=1, repeat=5)) for name, peer in peers.items()
        }
        best, own = (
            min(seconds, key=seconds.__getitem__),
            min(timeit.repeat(ours, number=1, repeat=5)),
        )
        yield {
            "work": work,
            "ours, ms": 1000 * own,
            "QuantLib's best": best,
            "QuantLib, ms": 1000 * seconds[best],
            "times faster": seconds[best] / own,
        }


def large_book(curves: Curves, count: int, kinds: list[dict]) -> pd.DataFrame:
    """No two options are alike. Half have a volatility of their own."""
    random, asset = np.random.default_rng(0), curves.assets[0]
    ranks = random.integers(1, np.isfinite(curves.prices[-1, 0]).sum() - 1, count)
    months = pd.PeriodIndex.from_ordinals(curves.front[-1, 0] + ranks, freq="M")
    expiry = pd.Series(curves.expiries[asset][months].to_numpy()) - pd.offsets.BDay(3)
    kind = pd.DataFrame(kinds, columns=["exercise", "average", "spread"]).iloc[
        np.arange(count) % len(kinds)
    ]
    kind, prices = kind.reset_index(drop=True), curves.prices[-1, 0, ranks]
    columns = {
        "asset": asset,
        "delivery": months.astype(str),
        "type": random.choice(["call", "put"], count),
        "strike": prices * (random.uniform(0.7, 1.3, count) - kind.spread.notna()),
        "expiry": expiry,
        "quantity": random.integers(-50, 50, count),
        "multiplier": 10_000,
        "implied_vol": np.where(
            random.random(count) < 0.5, random.uniform(0.2, 0.6, count), np.nan
        ),
        "exercise": kind.exercise,
        "average_start": (expiry - pd.offsets.BDay(20)).where(kind.average.notna()),
        "delivery_2": pd.Series((months + 1).astype(str)).where(kind.spread.notna()),
    }
    return pd.DataFrame(columns)


def commands(curves_file: Path | None, count: int = 10_000) -> Iterator[dict[str, object]]:
    curves = read_curves(curves_file) if curves_file else demo_curves()
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, "-m", "tools.book", f"--output_dir={folder}"]
        runs = {"The demo": command}
        for name, kinds in KINDS.items():
            large_book(curves, count, kinds).to_csv(
                book := Path(folder, f"{name}.csv"), index=False
            )
            flags = [f"--book={book}", f"--curves={curves_file or 'demo'}", "--rate=0.04"]
            runs[f"{count:,} {name} options"] = command + flags
        for name, arguments in runs.items():
            before = sum(os.times()[2:4])
            run = min(run_process(arguments) for _ in range(_RUNS))
            busy = (sum(os.times()[2:4]) - before) / _RUNS
            yield {"book": name, "seconds": run.seconds, "CPU seconds": busy, "MB": run.peak_mb}
