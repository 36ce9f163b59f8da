"""The least and the greatest element along axes, and their indices."""

from __future__ import annotations

import operator
from typing import SupportsIndex

import numpy as np

from ...._base.values import Shape
from ...._runtime.array import Array
from ..operands import read_array
from ..reductions import Axes, as_rows
from ..registry import ORDER
from .common import recorded_as, zero_indices
from .methods import ranking_of

_LEAST, _GREATEST = 1, -1  # the signs with which a sort puts them first
_COST = "L² comparisons at once, or L for each value of a small range"


def _rows(a: object, axis: Axes, keepdims: bool, name: str) -> tuple[Array, Shape]:
    rows, shape = as_rows(read_array(a), axis, keepdims)
    if not rows.shape[1]:
        raise ValueError(f"An empty axis has no {name}.")
    return rows, shape


def _extreme(rows: Array, shape: Shape, sign: int) -> Array:
    if not rows.size or rows.shape[1] == 1:
        return rows.reshape(shape)
    return ranking_of(rows).extreme(rows, sign).reshape(shape)


def _index_of_extreme(rows: Array, shape: Shape, sign: int) -> Array:
    if not rows.size or rows.shape[1] == 1:
        return zero_indices(rows, shape)
    indices = ranking_of(rows).index_of_extreme(rows, sign)
    return indices.reshape(shape + indices.shape[1:])


def _one_axis(axis: SupportsIndex | None) -> int | None:
    return None if axis is None else operator.index(axis)


@ORDER.answers(np.max, np.amax, cost=f"{_COST}. Reals: log2(L) in sequence")
@recorded_as("max")
def max_(a: object, axis: Axes = None, *, keepdims: bool = False) -> Array:
    return _extreme(*_rows(a, axis, keepdims, "maximum"), _GREATEST)


@ORDER.answers(np.min, np.amin, cost=f"{_COST}. Reals: log2(L) in sequence")
@recorded_as("min")
def min_(a: object, axis: Axes = None, *, keepdims: bool = False) -> Array:
    return _extreme(*_rows(a, axis, keepdims, "minimum"), _LEAST)


@ORDER.answers(np.argmax, cost="L² comparisons at once, and log2(L) levels")
@recorded_as("argmax")
def argmax(a: object, axis: SupportsIndex | None = None, *, keepdims: bool = False) -> Array:
    return _index_of_extreme(*_rows(a, _one_axis(axis), keepdims, "argmax"), _GREATEST)


@ORDER.answers(np.argmin, cost="L² comparisons at once, and log2(L) levels")
@recorded_as("argmin")
def argmin(a: object, axis: SupportsIndex | None = None, *, keepdims: bool = False) -> Array:
    return _index_of_extreme(*_rows(a, _one_axis(axis), keepdims, "argmin"), _LEAST)
