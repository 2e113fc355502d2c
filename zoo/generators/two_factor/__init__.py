"""Schwartz and Smith's two factors, the classical model of a whole curve."""
