"""A function of two small integers, as one table with an entry for each pair of their values."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from ..._base.dtypes import Integer
from ..._base.ranges import Range
from ..._base.values import Exact
from ..._runtime.array import Array

Tabulate = Callable[[Array, Range, Callable[[int], int]], Array]


class Cases(NamedTuple):
    """The values that an operand may have."""

    operand: Array | Exact
    values: Sequence[int]
    number: int  # of those, which may be too many for len()

    @classmethod
    def of(cls, x: Array | Exact) -> Cases:
        if not isinstance(x, Array):
            values = np.unique(x).tolist()
            return cls(x, values, len(values))
        assert isinstance(x.dtype, Integer)
        low, high = x.dtype.bounds
        return cls(x, range(low, high + 1), high - low + 1)

    def positions(self) -> Any:
        """Return where each element is among the values."""
        if isinstance(self.operand, Array):
            return self.operand.modular() - self.values[0]
        return np.searchsorted(np.array(self.values, self.operand.dtype), self.operand)


def tabulate_pairs(
    tabulate: Tabulate, x: Cases, y: Cases, function: Callable[[int, int], int]
) -> Array:
    """At least one operand is encrypted."""

    def entry(position: int) -> int:
        row, column = divmod(position, y.number)
        return function(x.values[row], y.values[column])

    rows, columns = x.positions(), y.positions()
    rows = rows * y.number if y.number > 1 else rows
    position = rows + columns if isinstance(rows, Array) else columns + rows
    return tabulate(position, (0, x.number * y.number - 1), entry)
