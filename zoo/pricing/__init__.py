"""Formulas at zero rates. Each takes a namespace `xp`: `numpy`, or `keras.ops` inside a graph."""

from types import ModuleType
from typing import Any, TypeAlias

# A number, a NumPy array or a tensor. Arguments broadcast against each other.
Array: TypeAlias = Any
Namespace: TypeAlias = ModuleType
