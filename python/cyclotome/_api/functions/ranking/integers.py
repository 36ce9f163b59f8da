"""The order of the integers in each row of a matrix, with a stable sort's rule for equal ones.

All pairs of a row are compared at once, so that the depth stays near two comparisons (Mazzone et
al., arXiv 2412.15126). Where the range is small enough, `steps` is cheaper.
"""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from ...._base.dtypes import Integer
from ...._base.values import Integers
from ...._ir.layout import power_of_two
from ...._runtime.array import Array
from .. import order
from ..reductions import prod, sum_
from ..shapes import concatenate
from . import steps
from .common import chosen, differences, range_of

MAX_GROUP = 256  # elements whose pairs are all compared, in the search for the least


def values_at(rows: Array, places: Integers) -> Array:
    if (counted := steps.values_at(rows, places, rivals=rows.shape[1])) is not None:
        return counted
    return chosen(_has_rank(rows, places), rows[:, None, :], rows.dtype)


def indices_of_sorted(rows: Array) -> Array:
    indices = np.arange(rows.shape[1])
    return chosen(_has_rank(rows, indices), indices, Integer((0, len(indices) - 1)))


def extreme(rows: Array, sign: int) -> Array:
    place, rivals = np.array([0 if sign > 0 else rows.shape[1] - 1]), min(rows.shape[1], MAX_GROUP)
    if (counted := steps.values_at(rows, place, rivals)) is not None:
        return counted
    finalists = _finalists(_Entrants(rows, None), sign).values
    return chosen(_is_first(finalists, sign), finalists, rows.dtype)


def index_of_extreme(rows: Array, sign: int) -> Array:
    dtype = Integer((0, rows.shape[1] - 1))
    values, indices = _finalists(_Entrants(rows, np.arange(rows.shape[1])[None]), sign)
    return chosen(_is_first(values, sign), indices, dtype)


# All pairs


def _precedes(x: Array, sign: int = 1) -> Array:
    """Return a 1 at [..., j, i] if a stable sort of ``sign * x`` puts element j before i."""
    gaps, is_earlier = differences(x), 1 - np.tri(x.shape[-1], dtype=np.int64)
    return order.less((gaps if sign > 0 else -gaps) - is_earlier, 0)


def _is_first(x: Array, sign: int) -> Array:
    return prod(1 - _precedes(x, sign), -2)


def _has_rank(rows: Array, places: Integers) -> Array:
    """Return a 1 at [row, k, i] if sorting moves element i to the k-th of the places."""
    ranks = sum_(_precedes(rows), -2).astype(Integer((0, rows.shape[1] - 1)), "rank")
    return order.equal(ranks[:, None, :], places[:, None])


# A tournament, for the least of more than MAX_GROUP


class _Entrants(NamedTuple):
    values: Array
    indices: Array | Integers | None  # in the first round's rows, if they are wanted


def _finalists(entrants: _Entrants, sign: int) -> _Entrants:
    """Keep each group's first, in as few rounds as MAX_GROUP allows, until one group is left."""
    while (length := entrants.values.shape[1]) > MAX_GROUP:
        rounds = math.ceil(math.log2(length) / math.log2(MAX_GROUP))
        size = power_of_two(math.ceil(length ** (1 / rounds)))
        # A last group overlaps the one before, which does no harm as that one wins their ties.
        spans = [slice(length - length % size)] + [slice(-size, None)] * bool(length % size)
        values, indices = zip(*(_winners(entrants, x, size, sign) for x in spans), strict=True)
        joined = None if entrants.indices is None else concatenate(indices, 1)
        entrants = _Entrants(concatenate(values, 1), joined)
    return entrants


def _winners(entrants: _Entrants, span: slice, size: int, sign: int) -> _Entrants:
    values, indices = entrants
    groups = values[:, span].reshape(values.shape[0], -1, size)
    weights = _is_first(groups, sign)
    if indices is not None:
        high = indices.max() if isinstance(indices, np.ndarray) else range_of(indices)[1]
        own = indices[:, span].reshape(indices.shape[0], -1, size)
        indices = chosen(weights, own, Integer((0, int(high))))
    return _Entrants(chosen(weights, groups, groups.dtype), indices)
