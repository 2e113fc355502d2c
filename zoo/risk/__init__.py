"""A whole book: its value and Greeks, what it could lose, and why its value changed.

Nothing here imports TensorFlow.
"""

from zoo.risk.assessment import Assessment
from zoo.risk.config import BookConfig
from zoo.risk.demo import demo_book

__all__ = ["Assessment", "BookConfig", "demo_book"]
