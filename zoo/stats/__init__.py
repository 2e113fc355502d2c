"""Volatility estimates, risk measures and bootstrap intervals."""
