"""Whole forward curves: the layer that stands between them and any generator."""
