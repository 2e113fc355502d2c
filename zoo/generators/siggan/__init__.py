"""Conditional signature Wasserstein GAN."""
