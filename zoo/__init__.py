"""Generators, hedgers and trading agents for energy prices: the library, with no flags."""
