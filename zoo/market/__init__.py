"""Daily prices, candles and forward curves: their readers, rolls and the simulated demo market."""

from zoo.market.candles import Candles
from zoo.market.curve_reading import read_curves
from zoo.market.curves import Curves
from zoo.market.demo import demo_candles, demo_curves, demo_prices
from zoo.market.prices import Prices
from zoo.market.reading import read_candles, read_prices

__all__ = [
    "Candles",
    "Curves",
    "Prices",
    "demo_candles",
    "demo_curves",
    "demo_prices",
    "read_candles",
    "read_curves",
    "read_prices",
]
