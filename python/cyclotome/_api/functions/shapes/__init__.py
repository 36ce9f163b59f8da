"""The functions that rearrange, join, repeat and convert elements, and compute nothing."""

from . import conversions, copies, fills, joining, views  # noqa: F401, which register theirs
from .joining import concatenate, stack

__all__ = ["concatenate", "stack"]
