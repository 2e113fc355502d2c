"""Prices and implied volatilities. A namespace `xp` is `numpy`, or `keras.ops` inside a graph."""

from types import ModuleType
from typing import Any, TypeAlias

# A number, a NumPy array or a tensor. Arguments broadcast against each other.
Array: TypeAlias = Any
Namespace: TypeAlias = ModuleType
