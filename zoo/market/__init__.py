"""Daily prices and candles: reading files, contract rolls and the simulated demo market."""
