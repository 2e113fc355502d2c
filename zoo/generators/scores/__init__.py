"""Scores of any generator, known by its signature alone."""
