"""The order of the reals in each row of a matrix.

A comparison may give anything from 0 to 1 at a tie, so ranks need not be whole, nor differ. But
an element that is tied with the k-th least has at most k elements clearly below it and at most
n - 1 - k clearly above, and no other element has both. The k-th itself meets both tests in full.
"""

from __future__ import annotations

import numpy as np

from ...._base import intervals
from ...._base.dtypes import Indices, Real
from ...._base.values import Integers
from ...._runtime.array import Array
from .. import order
from ..order.reals import gap_of, is_positive
from ..reals import as_reals, compiled
from ..reductions import prod, sum_
from ..softmax import in_same_order
from .common import differences, leads_of_others
from .integers import MAX_GROUP


def extreme(rows: Array, sign: int) -> Array:
    matrix = compiled(rows, "minimum" if sign > 0 else "maximum")
    column = order.by_halves(matrix, order.minimum if sign > 0 else order.maximum)
    if sign < 0:
        matrix.evaluator.maxima.note(compiled(column, "maximum").node, matrix.node)
    return column


def index_of_extreme(rows: Array, sign: int) -> Array:
    rows, is_short = in_same_order(rows), rows.shape[1] <= MAX_GROUP
    gaps = leads_of_others(rows) if is_short else (extreme(rows, sign) - rows)[:, None]
    is_beaten = is_positive(-gaps if sign > 0 else gaps, gap_of(rows))
    return prod(1 - is_beaten, 1).with_dtype(Indices((0, 1)))


def indices_of_sorted(rows: Array) -> Array:
    """Equal elements are set apart by their indices, all within half a tie's width."""
    indices = np.arange(rows.shape[1])
    step = gap_of(rows) / (2 * len(indices))
    weights = _may_have_rank(as_reals(rows) + step * indices, indices, step)
    return weights.with_dtype(Indices((0, 1)))


def values_at(rows: Array, places: Integers) -> Array:
    """Each candidate takes what those before it have left of the weight 1.

    So the result is an average of elements that are tied with the right one.
    """
    weights = _may_have_rank(rows, places, gap_of(rows))
    low, high = compiled(rows, "sort").node.interval
    centre = (low + high) / 2
    share = Real(intervals.round_outward((low - centre, high - centre)))
    total, left = weights * (as_reals(rows) - centre)[:, None, :], 1 - weights
    while (length := total.shape[2]) > 1:
        first, last = np.s_[..., : (length + 1) // 2], np.s_[..., length // 2 :]
        total = (total[first] + left[first] * total[last]).with_dtype(share)
        left = left[first] * left[last]
    return (total[..., 0] + centre).with_dtype(rows.dtype)


def _may_have_rank(rows: Array, places: Integers, gap: float) -> Array:
    """Return 1 at [row, k, i] if element i sorts to the k-th place, and 0 if it is not tied."""
    is_above = is_positive(differences(rows), gap)
    below, above = sum_(is_above, 2)[:, None, :], sum_(is_above, 1)[:, None, :]
    is_too_high = is_positive(below - places[:, None], 1)
    is_too_low = is_positive(above - (rows.shape[1] - 1 - places[:, None]), 1)
    weights: Array = (1 - is_too_high) * (1 - is_too_low)
    return weights
