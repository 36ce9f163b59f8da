"""Picks the way to rank the elements of an array."""

from __future__ import annotations

from typing import Protocol

from ...._base.values import Integers
from ...._runtime.array import Array
from ..operands import is_exact
from . import integers, reals


class Ranking(Protocol):
    """Each takes a matrix with two or more columns, and works on its rows.

    The sign is 1 for the least, and -1 for the greatest. `Indices` have their weights' axis last.
    """

    def extreme(self, rows: Array, sign: int) -> Array: ...
    def index_of_extreme(self, rows: Array, sign: int) -> Array: ...
    def indices_of_sorted(self, rows: Array) -> Array: ...
    def values_at(self, rows: Array, places: Integers) -> Array:
        """Return the columns that the sorted rows would have at some places."""


def ranking_of(x: Array) -> Ranking:
    """A count of comparisons of reals need not be whole at a tie, and so goes as reals do."""
    if is_exact(x):
        return integers
    return reals
