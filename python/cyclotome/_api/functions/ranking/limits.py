"""Plain values that are only compared with, and so may be fractions, or infinite."""

from __future__ import annotations

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...._base.errors import EncodingError
from ...._base.integers import read_exact
from ...._base.reals import Floats
from ...._base.values import NO_LIMIT
from ...._engine.value import Value, unwrap
from ...._runtime.array import Array
from ..operands import read_array, read_plain
from ..order.reals import gap_of
from ..reals import compiled
from .common import range_of


def read_either(given: object) -> Any:
    """Read such values, or an encrypted array."""
    return read_array(given) if isinstance(unwrap(given), Value) else read_limits(given)


def read_limits(given: object) -> NDArray[Any]:
    values: NDArray[Any] = read_plain(given)
    if values.dtype.kind != "f":
        return read_exact(values, *NO_LIMIT)
    if np.isnan(values).any():
        raise EncodingError("NaN has no place in the order of encrypted values. Leave it out.")
    return values


def whole_limits(limits: NDArray[Any], x: Array, strictly_above: bool) -> NDArray[Any]:
    """Return the least integer at or above each, but no further from the range of x than 1."""
    low, high = range_of(x)
    near = (min(max(v, low - 1), high + 1) for v in limits.tolist())
    whole = (math.floor(v) + 1 if strictly_above else math.ceil(v) for v in near)
    return np.array([min(max(v, low), high + 1) for v in whole], dtype=object)


def near_limits(limits: NDArray[Any], x: Array) -> Floats:
    """Move those far outside the range of reals to where they are just no ties."""
    gap, (low, high) = gap_of(x), compiled(x, "comparison").node.interval
    return np.asarray(np.clip(limits.astype(np.float64), low - gap, high + gap))
