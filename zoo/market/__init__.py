"""Daily prices and candles: reading files, contract rolls and the simulated demo market."""

from zoo.market.candles import Candles
from zoo.market.demo import demo_candles, demo_prices
from zoo.market.prices import Prices
from zoo.market.reading import read_candles, read_prices

__all__ = ["Candles", "Prices", "demo_candles", "demo_prices", "read_candles", "read_prices"]
