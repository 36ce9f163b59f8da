"""Finding values among others."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...._base.dtypes import Integer
from ...._circuits.tables import MAX_POINTS
from ...._runtime.array import Array
from .. import logic, order
from ..lookup import rows_at
from ..operands import is_exact, read_array
from ..reductions import sum_
from ..registry import ORDER
from .common import range_of, recorded_as, span_in_digits, values_in_range
from .limits import near_limits, read_either, whole_limits

_COST = "a comparison for each pair, or one `cy.lookup` on a small range"


def _by_table(x: Array, count: int, function: Callable[[Any], NDArray[Any]]) -> Array | None:
    """Look a function of integers up, if that is cheaper than so many comparisons."""
    low, high = range_of(x)
    # One-hot digits have twice the root of the range, and a comparison has about 8 digits.
    most = (4 * count) ** 2 if span_in_digits(x) else 0 if x.evaluator.has_reals else MAX_POINTS
    if not x.size or high - low >= min(most, MAX_POINTS):
        return None
    values = function(values_in_range(x).astype(object))
    return rows_at(values.astype(np.int64), x, low)


@ORDER.answers(np.isin, cost=_COST)
@recorded_as("isin")
def isin(
    element: object,
    test_elements: object,
    assume_unique: bool = False,
    invert: bool = False,
    *,
    kind: str | None = None,
) -> Array:
    x, tests = map(read_either, (element, test_elements))
    if isinstance(x, Array) and not isinstance(tests, Array) and is_exact(x):
        found = _is_among_plain(x, tests.ravel())
    else:
        found = logic.any_(order.equal(x[..., None], tests.reshape(-1)), -1)
    return logic.logical_not(found) if invert else found


def _is_among_plain(x: Array, tests: NDArray[Any]) -> Array:
    low, high = range_of(x)
    members = {int(v) for v in tests.tolist() if low <= v <= high and v == int(v)}
    found = _by_table(x, len(members), np.frompyfunc(members.__contains__, 1, 1))
    if found is None:
        distinct = np.array(sorted(members), dtype=object)
        found = sum_(order.equal(x[..., None], distinct), -1)
    return order.as_bool(found.with_dtype(Integer((0, 1))))


@ORDER.answers(np.searchsorted, cost=_COST)
@recorded_as("searchsorted")
def searchsorted(a: object, v: object, side: Any = "left", sorter: object = None) -> Array:
    """Count the elements before each value. So it does not matter in which order ``a`` is."""
    np.searchsorted([], 0, side)  # which checks it
    limits, x = map(read_either, (a, v))
    if limits.ndim != 1:
        raise ValueError("np.searchsorted searches an array with one axis.")
    if not isinstance(limits, Array):
        limits, x = _sorted(limits, sorter), read_array(v)
        if is_exact(x):
            return _count_reached(x, whole_limits(limits, x, strictly_above=side == "left"))
        limits = near_limits(limits, x)
    is_before = order.less if side == "left" else order.less_equal
    return sum_(is_before(limits, x[..., None]), -1)


def _sorted(limits: NDArray[Any], sorter: Any) -> NDArray[Any]:
    limits = limits if sorter is None else limits[sorter]
    if (limits[1:] < limits[:-1]).any():
        raise ValueError("np.searchsorted searches a sorted array, and this one is not.")
    return limits


def _count_reached(x: Array, limits: NDArray[Any]) -> Array:
    counts = _by_table(x, len(limits), lambda z: np.searchsorted(limits, z, side="right"))
    return sum_(order.greater_equal(x[..., None], limits), -1) if counts is None else counts
