"""Geometric Brownian motion, the paper's baseline."""
