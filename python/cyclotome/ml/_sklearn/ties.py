"""Values that a table is likely to hold, and which should therefore be no ties of a tree.

The threshold between 1.6 and 1.8 may be a rounding below 1.7, which the data can hold too.
"""

from __future__ import annotations

import numpy as np

from ..._api.compiling import sample_values
from .reader import Array, Function

_FLOAT32_ROUNDINGS = 2.0**-22
_NEAR = 2.0**-10  # of the farthest sample's distance from a bound. Ties are seldom wider.


class LikelyValues:
    """Those of the samples, and the short decimals as the table's scaling has changed them."""

    def __init__(self, table: Array, scaling: Function) -> None:
        self._scaling, self._width = scaling, table.shape[1]
        self._samples = sample_values(table).reshape(-1, self._width)

    def is_nearest_above(self, feature: int, bound: float) -> bool:
        """A decimal counts only within roundings of the bound, and if no sample is there."""
        gaps, offset = self._samples[:, feature] - bound, self._scaled(feature, 0.0)
        near = gaps[np.abs(gaps) <= _NEAR * np.abs(gaps).max(initial=0)]
        to_sample = min(near, key=abs, default=-np.inf)
        to_decimal = self._nearest_decimal(feature, bound, offset) - bound
        roundings = (abs(bound) + abs(offset)) * _FLOAT32_ROUNDINGS
        return bool((to_decimal if abs(to_decimal) < roundings < abs(to_sample) else to_sample) > 0)

    def _nearest_decimal(self, feature: int, bound: float, offset: float) -> float:
        factor = self._scaled(feature, 1.0) - offset
        if not factor or abs(bound - offset) < abs(bound) * _FLOAT32_ROUNDINGS:
            return offset
        return self._scaled(feature, float(f"{(bound - offset) / factor:.5g}"))

    def _scaled(self, feature: int, value: float) -> float:
        return float(self._scaling(np.full((1, self._width), value))[0, feature])
