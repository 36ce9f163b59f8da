"""Sorting along an axis, and the median."""

from __future__ import annotations

import operator
from collections.abc import Callable
from typing import Any, SupportsIndex

import numpy as np

from ...._base.integers import FOR_REALS
from ...._base.values import Integers
from ...._runtime.array import Array
from ..operands import as_number, read_array
from ..reductions import Axes, as_rows
from ..registry import ORDER
from ..statistics import mean
from .common import recorded_as, zero_indices
from .methods import ranking_of

_PAIRS = "L² comparisons at once, and then those of the ranks"


def _along(a: object, axis: SupportsIndex | None, function: Callable[[Array], Array]) -> Array:
    """Apply a function of rows to the lines along an axis. It may add an axis after the others."""
    x = read_array(a)
    x, number = (x.reshape(-1), 0) if axis is None else (x, operator.index(axis))
    lines = np.moveaxis(x.places, number, -1)
    result = function(as_rows(x, number, keepdims=False)[0])
    places = result.places.reshape(lines.shape + result.shape[2:])
    return result.view(np.moveaxis(places, x.ndim - 1, number % x.ndim))


def _values_at(rows: Array, places: Integers) -> Array:
    if not rows.size or rows.shape[1] == 1:
        return rows[:, places]
    return ranking_of(rows).values_at(rows, places)


def _indices_of_sorted(rows: Array) -> Array:
    if not rows.size or rows.shape[1] == 1:
        return zero_indices(rows, rows.shape)
    return ranking_of(rows).indices_of_sorted(rows)


@ORDER.answers(np.sort, cost=f"{_PAIRS}; or L for each value of a small range")
@recorded_as("sort")
def sort(
    a: object, axis: SupportsIndex | None = -1, kind: Any = None, *, stable: Any = None
) -> Array:
    np.sort([], kind=kind, stable=stable)  # which checks those. Every kind is stable here.
    return _along(a, axis, lambda rows: _values_at(rows, np.arange(rows.shape[1])))


@ORDER.answers(np.argsort, cost=_PAIRS)
@recorded_as("argsort")
def argsort(
    a: object, axis: SupportsIndex | None = -1, kind: Any = None, *, stable: Any = None
) -> Array:
    np.sort([], kind=kind, stable=stable)
    x = read_array(a)
    return _along(x if x.ndim else x.reshape(1), axis, _indices_of_sorted)


@ORDER.answers(np.median, cost="as `sort`. An even number of integers needs a tolerance")
@recorded_as("median")
def median(a: object, axis: Axes = None, *, keepdims: bool = False) -> Array:
    rows, shape = as_rows(as_number(read_array(a)), axis, keepdims)
    half, is_odd = divmod(rows.shape[1], 2)
    if is_odd:
        return _values_at(rows, np.array([half])).reshape(shape)
    if not half:
        raise ValueError("There is no median of no elements.")
    if not rows.evaluator.has_reals:
        raise TypeError(
            f"The median of {2 * half} integers is the mean of two, and so a real. For those two, "
            f"write np.sort(x)[{half - 1}:{half + 1}]. {FOR_REALS}"
        )
    return mean(_values_at(rows, np.array([half - 1, half])), 1).reshape(shape)
