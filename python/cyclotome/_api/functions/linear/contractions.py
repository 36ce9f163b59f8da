"""Products of two arrays, summed over some of their axes or none."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from ...._base.dtypes import Bool
from ...._base.trace import traced
from ...._runtime.array import Array
from ..matmul import matmul, refuse_bools
from ..operands import are_bools, read_array, read_operands
from ..reductions import read_axes, sum_
from ..registry import LINEAR


def _keeping_bools(product: Any, *factors: object) -> Array:
    x = read_array(product)
    return x.with_dtype(Bool((0, 1))) if are_bools(*factors) else x


@LINEAR.answers(np.outer, cost="a broadcast, and 1 level")
@traced("outer")
def outer(a: object, b: object) -> Array:
    x, y = read_operands(a, b)
    return _keeping_bools(x.reshape(-1, 1) * y.reshape(1, -1), a, b)


@LINEAR.answers(np.kron, cost="a broadcast, and 1 level")
@traced("kron")
def kron(a: object, b: object) -> Array:
    x, y = read_operands(a, b)
    rank = max(x.ndim, y.ndim)
    left, right = ((1,) * (rank - z.ndim) + z.shape for z in (x, y))
    blocks = x.reshape([k for n in left for k in (n, 1)])
    product = blocks * y.reshape([k for n in right for k in (1, n)])
    shape = [m * n for m, n in zip(left, right, strict=True)]
    return _keeping_bools(product.reshape(shape), a, b)


@LINEAR.answers(np.tensordot, cost="a matrix product")
@traced("tensordot")
def tensordot(a: object, b: object, axes: Any = 2) -> Array:
    x, y = read_operands(a, b)
    own, its = axes if np.iterable(axes) else (range(-axes, 0), range(axes))
    own, its = read_axes(own, x.ndim), read_axes(its, y.ndim)
    summed, its_summed = [x.shape[i] for i in own], [y.shape[i] for i in its]
    if summed != its_summed:
        raise ValueError(
            f"The shapes {x.shape} and {y.shape} do not match in the axes to sum over: {summed} "
            f"is not {its_summed}."
        )
    rows, columns = (
        [i for i in range(z.ndim) if i not in gone] for z, gone in ((x, own), (y, its))
    )
    left, right = [x.shape[i] for i in rows], [y.shape[i] for i in columns]
    p = x.transpose([*rows, *own]).reshape(math.prod(left), math.prod(summed))
    q = y.transpose([*its, *columns]).reshape(math.prod(summed), math.prod(right))
    if not summed:
        return _keeping_bools(p * q, a, b).reshape(left + right)
    refuse_bools(a, b)
    return matmul(p, q).reshape(left + right)


@LINEAR.answers(np.inner, cost="a matrix product")
def inner(a: object, b: object) -> Array:
    return tensordot(a, b, (-1, -1) if all(x.ndim for x in read_operands(a, b)) else 0)


@LINEAR.answers(np.trace, cost="a sum")
def trace(a: object, offset: int = 0, axis1: int = 0, axis2: int = 1) -> Array:
    x = read_array(a)
    return sum_(x.view(x.places.diagonal(offset, axis1, axis2)), -1)
