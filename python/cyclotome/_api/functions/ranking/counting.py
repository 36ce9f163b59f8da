"""Counts by bin, and sums by group."""

from __future__ import annotations

import math
import operator
from typing import Any, SupportsIndex

import numpy as np
from numpy.typing import NDArray

from ...._base import ranges
from ...._base.dtypes import DType, Integer, Real, result_dtype
from ...._base.errors import RangeError
from ...._engine.value import unwrap
from ...._runtime.array import Array
from .. import order
from ..division import divide
from ..matmul import matmul
from ..operands import Operand, as_number, dtype_of, is_exact, read_array, read_operands
from ..order.reals import gap_of, is_positive
from ..reductions import sum_
from ..registry import STATISTICS
from ..shapes import concatenate
from .common import (
    SLOTS_OF_A_COMPARISON,
    range_of,
    recorded_as,
    span_in_digits,
    unchecked,
    values_in_range,
)
from .limits import near_limits, read_either, read_limits, whole_limits


def _totals(members: Array, weights: Operand | None) -> Array:
    """Add up the weights of each column's members, or count those."""
    if weights is None:
        return sum_(members, 0)
    if isinstance(weights, Array):
        return sum_(members * weights[:, None], 0)
    return matmul(weights, as_number(members))


def _dtype_of_totals(count: int, weights: Operand | None) -> DType:
    own = Integer((1, 1)) if weights is None else dtype_of(weights)
    return result_dtype("sum", lambda ends: ranges.times(count, ranges.hull(ends, (0, 0))), own)


def _read_weights(x: Any, weights: object) -> Operand | None:
    if weights is None:
        return None
    own = read_operands(x, weights)[1] if isinstance(x, Array) else read_array(weights)
    if own.shape != x.shape:
        raise ValueError(f"The weights have the shape {own.shape}, and the values {x.shape}.")
    return (as_number(own) if isinstance(own, Array) else own).reshape(-1)


def _of_plain_bins(bins: NDArray[Any], count: int, weights: Operand | None) -> Array:
    return matmul(weights, (bins.reshape(-1, 1) == np.arange(count)).astype(np.int64))


@STATISTICS.answers(np.bincount, cost="a sum for an input, else a comparison for each bin")
@recorded_as("bincount")
def bincount(x: object, /, weights: object = None, minlength: SupportsIndex = 0) -> Array:
    """It has a bin for each value that the range allows, since its length is public."""
    groups = read_either(x)
    if groups.ndim != 1 or (least := operator.index(minlength)) < 0:
        raise ValueError("np.bincount takes an array with one axis, and a minlength of 0 or more.")
    own = _read_weights(groups, weights)
    if not isinstance(groups, Array):
        return _of_plain_bins(groups, len(np.bincount(groups, minlength=least)), own)
    if not groups.size:
        return (groups if own is None else groups * own).zeros((least,))
    if isinstance(groups.dtype, Real):
        raise TypeError("np.bincount counts integers. For reals, use np.histogram.")
    low, high = range_of(groups)
    if low < 0:
        raise RangeError(
            f"np.bincount takes no negative values, and these have the range "
            f"{ranges.show((low, high))}. Add {-low} to them."
        )
    groups.evaluator.check_room_for((groups.size, max(high + 1, least)))
    totals = _totals(order.equal(groups[:, None], values_in_range(groups)), own)
    before, after = (totals.zeros((max(count, 0),)) for count in (low, least - high - 1))
    return concatenate([part for part in (before, totals, after) if part.size])


@STATISTICS.answers(np.histogram, cost="a comparison for each edge")
@recorded_as("histogram")
def histogram(
    a: object, bins: Any = 10, range: Any = None, density: Any = None, weights: object = None
) -> tuple[Array, NDArray[Any]]:
    x = read_either(a)
    edges, own = _edges(x, bins, range), _read_weights(x, weights)
    if not isinstance(x, Array):
        counts = _of_plain_bins(_bins_of(x, edges), len(edges) - 1, own)
    elif x.size and _has_few_values(x, len(edges)):
        values = values_in_range(x)
        totals = _totals(order.equal(x.reshape(-1, 1), values), own)
        counts = _of_plain_bins(_bins_of(values, edges), len(edges) - 1, totals)
    else:
        below = _totals(unchecked(_is_below(x.reshape(-1), edges)), unchecked(own))
        counts = below[1:] - below[:-1]
    counts = counts.astype(_dtype_of_totals(x.size, own), "histogram")
    if not density:
        return counts, edges
    ends = x.dtype.public_range if isinstance(x, Array) and own is None else None
    total = x.size if ends and edges[0] <= ends[0] and ends[1] <= edges[-1] else sum_(counts)
    return divide(divide(counts, np.diff(edges)), total), edges


def _edges(x: Any, bins: Any, ends: Any) -> NDArray[Any]:
    if any(isinstance(unwrap(y), Array) for y in (bins, *(() if ends is None else ends))):
        raise TypeError("np.histogram takes plain bins. For encrypted ones, use np.searchsorted.")
    if not isinstance(x, Array):
        return np.histogram_bin_edges(x, bins, ends)
    if isinstance(bins, str) or (not np.ndim(bins) and ends is None):
        raise TypeError(
            "These bins would depend on the encrypted values. Give np.histogram their edges, or "
            "their number and range=(low, high)."
        )
    return np.histogram_bin_edges([], bins, ends)


def _has_few_values(x: Array, edges: int) -> bool:
    """Tell whether an input takes fewer slots one-hot than in digits for each edge."""
    low, high = range_of(x) if span_in_digits(x) else (0, math.inf)
    return high - low < SLOTS_OF_A_COMPARISON * edges


def _bins_of(values: NDArray[Any], edges: NDArray[Any]) -> NDArray[Any]:
    return np.asarray(np.searchsorted(edges, values, side="right") - 1 - (values == edges[-1]))


def _is_below(x: Array, edges: NDArray[Any]) -> Array:
    """Compare with each edge. The last bin also holds its upper one."""
    limits = read_limits(edges)
    if is_exact(x):
        lower, upper = whole_limits(limits[:-1], x, False), whole_limits(limits[-1:], x, True)
        return order.less(x[:, None], np.concatenate([lower, upper]))
    near, gap = near_limits(limits, x), gap_of(x)
    near[-1] += gap
    return is_positive(-(x[:, None] - near), gap)
