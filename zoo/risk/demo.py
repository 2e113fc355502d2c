"""A made-up book for the demo market, with a trade of each kind."""

import pandas as pd

from zoo.market.curves import Curves

_LOT = 720


def demo_book(curves: Curves) -> pd.DataFrame:
    """Returns trades in `demo_curves` as a file has them, struck around the last date's prices."""
    today, front = curves.dates[-1], pd.Period(ordinal=curves.front[-1].max(), freq="M")
    gas, power = curves.select(["gas", "power"]).prices[-1]

    def trade(
        side: str, lots: int, kind: str, asset: str, rank: int, at: float, **more: object
    ) -> dict:
        terms = {"side": side, "lots": lots, "lot size": _LOT, "type": kind, "asset": asset}
        terms["delivery"] = str(front + rank)
        if kind == "future":
            return {**terms, "price": round(at, 2), **more}
        expiry = curves.expiries.loc[front + rank, asset] - pd.offsets.BDay(3)
        return {**terms, "strike": round(at, 1), "expiry": f"{expiry:%Y-%m-%d}", **more}

    summer, winter = (f"{front + first}:{front + first + 2}" for first in (3, 8))
    started = f"{today - pd.offsets.BDay(5):%Y-%m-%d}"
    trades = [
        trade("buy", 60, "future", "gas", 1, 0.97 * gas[1]),
        trade("sell", 25, "future", "gas", 3, gas[4], delivery=summer),
        trade("sell", 20, "future", "power", 2, 1.02 * power[2]),
        trade("sell", 120, "call", "gas", 2, 1.1 * gas[2], implied_vol="46%"),
        trade("sell", 120, "put", "gas", 2, 0.9 * gas[2], implied_vol="43%"),
        trade("buy", 30, "call", "gas", 8, 1.1 * gas[9], delivery=winter),
        trade("buy", 40, "put", "power", 4, 0.95 * power[4], exercise="american"),
        trade("sell", 30, "call", "power", 1, power[1], average_start=started),
        trade("buy", 25, "call", "power", 5, power[5] - 2 * gas[5], asset_2="gas", weight_2=-2),
        trade("sell", 80, "call", "gas", 1, gas[1] - gas[2], delivery_2=str(front + 2)),
        trade("buy", 10, "future", "power", 1, 0.995 * power[1], trade_date=f"{today:%Y-%m-%d}"),
    ]
    return pd.DataFrame({"id": f"T{number}", **one} for number, one in enumerate(trades, 1))
