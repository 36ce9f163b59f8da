"""Division: of reals, and of integers by rounding down."""

from . import floors  # noqa: F401, which registers its functions
from .quotients import divide

__all__ = ["divide"]
