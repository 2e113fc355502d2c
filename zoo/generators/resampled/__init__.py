"""The volatility filter on resampled days. It is a yardstick, and has no trainer."""
