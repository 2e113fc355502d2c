"""Causal optimal transport GAN."""
