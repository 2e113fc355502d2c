"""What is owed: trades, and the files that they are read from. No TensorFlow."""

from zoo.instruments.positions import Positions, read_positions
from zoo.instruments.trades import Trades, read_trades

__all__ = ["Positions", "Trades", "read_positions", "read_trades"]
