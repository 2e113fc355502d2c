"""The volatility filter that stands around a generator, and what it is made of."""
