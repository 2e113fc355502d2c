"""Conditional Euler generator."""
