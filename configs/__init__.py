"""The shipped flagfiles."""
