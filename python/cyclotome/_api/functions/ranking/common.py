"""What the functions of this folder share."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any, ParamSpec, TypeVar

import numpy as np

from ...._base import exact
from ...._base.dtypes import DType, Integer, declared_range
from ...._base.ranges import Range
from ...._base.values import Exact, Shape
from ...._compiler.representation.origins import span_of
from ...._compiler.tracing import TracedArray
from ...._ir.graph import PLAIN_ARITHMETIC, Op
from ...._runtime.array import Array, compute
from ..matmul import matmul
from ..order import check_ranges
from ..reductions import sum_
from ..tables import recorded

P = ParamSpec("P")
T = TypeVar("T")

# About, for the digits of an input. One that is sent one-hot takes a slot for each value.
SLOTS_OF_A_COMPARISON = 16
_FEW_SCORES = 32


def recorded_as(name: str) -> Callable[[Callable[P, T]], Callable[P, T]]:
    """Make each call of a function `recorded`."""

    def decorate(function: Callable[P, T]) -> Callable[P, T]:
        @functools.wraps(function)
        def run(*arguments: P.args, **options: P.kwargs) -> T:
            work = functools.partial(function, *arguments, **options)
            return recorded(name, work, *arguments, *options.values())

        return run

    return decorate


def span_in_digits(x: Array) -> Range | None:
    """Return the public range in which the client can encrypt it in any form, if there is one."""
    span = span_of(x.node) if isinstance(x, TracedArray) and x.evaluator.compiles else None
    return span and span.public


def range_of(x: Array) -> Range:
    check_ranges(x)
    return x.narrowed(declared_range(x.dtype, "comparison"))


def values_in_range(x: Array) -> Exact:
    low, high = range_of(x)
    return exact.array(np.array(range(low, high + 1), dtype=object))


def unchecked(x: Any) -> Any:
    """Let an operand wrap around t on the way to a result whose range is known otherwise."""
    return x.modular() if isinstance(x, Array) and not x.evaluator.compiles else x


def differences(x: Array) -> Array:
    """Return ``x[..., j] - x[..., i]`` at [..., j, i].

    Of a few scores, that is a plain matrix product, which the compiler folds into the one before.
    """
    length = x.shape[-1]
    if length > _FEW_SCORES or not _comes_of_a_matrix(x):
        gaps: Array = x[..., :, None] - x[..., None, :]
        return gaps
    units = np.eye(length, dtype=np.int64)
    matrix = (units[:, :, None] - units[:, None, :]).reshape(length, -1)
    return matmul(x, matrix).reshape(*x.shape, length)


def leads_of_others(x: Array) -> Array:
    """Return ``x[:, j] - x[:, i]`` at [:, :, i], for every j that is not i, and perhaps for i too.

    A product over j halves runs of 2**k factors. So in a matrix product each run gets neighbouring
    columns, where rotations alone bring its factors together.
    """
    length = x.shape[1]
    if length > _FEW_SCORES or not _comes_of_a_matrix(x):
        return differences(x)
    steps, i = np.indices((length - 1, length))
    runs = np.frexp(steps ^ length - 1)[1]  # the bit of the count that a step's run stands for
    order = np.lexsort((steps.ravel(), i.ravel(), -runs.ravel()))
    units = np.eye(length, dtype=np.int64)
    matrix = units[:, (i + steps + 1) % length] - units[:, i]
    columns = np.argsort(order).reshape(steps.shape)
    return matmul(x, matrix.reshape(length, -1)[:, order]).select(lambda own: own[:, columns])


def _comes_of_a_matrix(x: Array) -> bool:
    if not (isinstance(x, TracedArray) and x.evaluator.compiles):
        return False
    node = x.node
    while node.op in (Op.VIEW, *PLAIN_ARITHMETIC):
        (node,) = node.operands
    return node.op is Op.MATMUL_PLAIN


def chosen(weights: Array, values: Any, dtype: DType) -> Array:
    """Return the value at which one-hot weights have their 1, along the last axis.

    Both have equally many axes. In a program, it keeps any digits that the values have.
    """
    if isinstance(values, Array) and span_in_digits(values):
        return compute(Op.PICK, [weights, values], None, dtype, "selection")
    return sum_(unchecked(weights) * unchecked(values), -1).astype(dtype, "selection")


def zero_indices(like: Array, shape: Shape) -> Array:
    return like.zeros(shape).with_dtype(Integer((0, 0)))
