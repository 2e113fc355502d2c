"""What is owed: instruments, a book of them, and the files that they are read from."""

from zoo.instruments.book import Book
from zoo.instruments.forward import Forward, Greeks, Instrument, Market
from zoo.instruments.options import AverageOption, Option, Right, SpreadOption
from zoo.instruments.quotes import read_implied_vol, read_settlements
from zoo.instruments.reading import read_book
from zoo.instruments.vanilla import AmericanOption, EuropeanOption

__all__ = [
    "AmericanOption",
    "AverageOption",
    "Book",
    "EuropeanOption",
    "Forward",
    "Greeks",
    "Instrument",
    "Market",
    "Option",
    "Right",
    "SpreadOption",
    "read_book",
    "read_implied_vol",
    "read_settlements",
]
