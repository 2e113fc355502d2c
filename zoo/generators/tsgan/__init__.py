"""Time-series GAN."""
