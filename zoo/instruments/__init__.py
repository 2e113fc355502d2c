"""What is owed: instruments, a book of them, and the files that they are read from."""

from zoo.instruments.book import Book
from zoo.instruments.forward import Forward, Instrument, Market
from zoo.instruments.options import AverageOption, Option, Right, SpreadOption
from zoo.instruments.positions import read_positions

__all__ = [
    "AverageOption",
    "Book",
    "Forward",
    "Instrument",
    "Market",
    "Option",
    "Right",
    "SpreadOption",
    "read_positions",
]
