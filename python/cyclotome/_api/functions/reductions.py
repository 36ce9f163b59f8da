"""Sums and products along axes."""

from __future__ import annotations

import functools
import math
import operator
from typing import Any, SupportsIndex

import numpy as np

from ..._base import ranges
from ..._base.dtypes import result_dtype
from ..._base.trace import traced
from ..._base.values import Shape
from ..._compiler.tracing import TracedArray
from ..._engine.value import multiply_then_drop
from ..._ir.graph import Op
from ..._runtime.array import Array, compute
from .operands import as_number, read_array
from .registry import ARITHMETIC

Axes = SupportsIndex | tuple[SupportsIndex, ...] | None

_MAX_POOL = 2**10  # terms of a window, beyond which rotating and adding is likely to be quicker


@ARITHMETIC.answers(np.sum, cost="log2(L) rotations")
@traced("sum")
def sum_(a: object, axis: Axes = None, *, keepdims: bool = False) -> Array:
    rows, shape = as_rows(read_array(a), axis, keepdims)
    if not rows.size:
        return rows.zeros(shape)
    dtype = result_dtype("sum", functools.partial(ranges.times, rows.shape[1]), rows.dtype)
    if isinstance(rows, TracedArray) and rows.windows and rows.shape[1] <= _MAX_POOL:
        ones = np.ones((1, rows.shape[1], 1), dtype=np.int64)
        return rows.convolve(ones, dtype, "sum").reshape(shape)
    return compute(Op.SUM, [rows], None, dtype, "sum").reshape(shape)


@ARITHMETIC.answers(np.prod, cost="log2(L) levels")
@traced("prod")
def prod(a: object, axis: Axes = None, *, keepdims: bool = False) -> Array:
    """Multiply at the least depth, by halving 2**i of the factors for each bit i of their count."""
    rows, shape = as_rows(read_array(a), axis, keepdims)
    if not rows.size:
        return rows.zeros(shape) + 1
    rows.check_levels((rows.shape[1] - 1).bit_length(), "np.prod")
    factors = []
    while length := rows.shape[1]:
        width = 1 << length.bit_length() - 1
        part, rows = rows[:, :width], rows[:, width:]
        while width := width // 2:
            multiply = operator.mul if width == 1 else multiply_then_drop
            part = multiply(part[:, :width], part[:, width:])
        factors.append(part)
    return as_number(rows.product_of(factors)).reshape(shape)


def read_axes(axes: Any, ndim: int) -> tuple[int, ...]:
    """Return one axis or several, counted from the first."""
    listed = tuple(map(operator.index, axes if np.iterable(axes) else [axes]))
    np.flip(np.empty((0,) * ndim), listed)  # which names any fault
    return tuple(i % ndim for i in listed)


def read_axis(axis: SupportsIndex, ndim: int) -> int:
    return read_axes([axis], ndim)[0]


def as_rows(x: Array, axis: Axes, keepdims: bool) -> tuple[Array, Shape]:
    """Return a matrix with a row for each result of a reduction, and the shape of those."""
    axes: Any = tuple(range(x.ndim)) if axis is None else axis
    if not isinstance(axes, tuple):  # NumPy takes the axis 0 of an array that has none
        axes = () if not x.ndim and operator.index(axes) in (0, -1) else (axes,)
    if x.ndim and len({operator.index(i) % x.ndim for i in axes}) < len(axes):
        np.zeros((1,) * x.ndim).sum(axes)  # which names the fault
    move = functools.partial(np.moveaxis, source=axes, destination=range(-len(axes), 0))
    moved = move(np.empty(x.shape, dtype=[])).shape
    shape = moved[: x.ndim - len(axes)]
    matrix = math.prod(shape), math.prod(moved[len(shape) :])
    rows = x.rearrange(lambda places: move(places).reshape(matrix))
    if keepdims:
        gone = {operator.index(i) % x.ndim for i in axes}
        shape = tuple(1 if i in gone else length for i, length in enumerate(x.shape))
    return rows, shape
