"""What the functions of this folder share."""

from __future__ import annotations

import functools
import math
import sys
from collections.abc import Callable
from typing import Any, ParamSpec, TypeVar

import numpy as np
from numpy.typing import NDArray

from ...._base.dtypes import DType, Integer, declared_range
from ...._base.errors import EncodingError
from ...._base.ranges import Range
from ...._base.values import Shape, read_exact
from ...._compiler.representation.origins import span_of
from ...._compiler.tracing import TracedArray
from ...._runtime.array import Array
from ..operands import read_plain
from ..reductions import sum_
from ..tables import recorded

P = ParamSpec("P")
T = TypeVar("T")

# About, for the digits of an input. One that is sent one-hot takes a slot for each value.
SLOTS_OF_A_COMPARISON = 16


def recorded_as(name: str) -> Callable[[Callable[P, T]], Callable[P, T]]:
    """Make each call of a function `recorded`."""

    def decorate(function: Callable[P, T]) -> Callable[P, T]:
        @functools.wraps(function)
        def run(*arguments: P.args, **options: P.kwargs) -> T:
            work = functools.partial(function, *arguments, **options)
            return recorded(name, work, *arguments, *options.values())

        return run

    return decorate


def has_digits(x: Array) -> bool:
    """Tell whether the client can encrypt it in any form that suits."""
    return isinstance(x, TracedArray) and x.evaluator.compiles and bool(span_of(x.node))


def range_of(x: Array) -> Range:
    return x.narrowed(declared_range(x.dtype, "comparison"))


def unchecked(x: Any) -> Any:
    """Let an operand wrap around t on the way to a result whose range is known otherwise."""
    return x.modular() if isinstance(x, Array) and not x.evaluator.compiles else x


def chosen(weights: Array, values: Any, dtype: DType) -> Array:
    """Return the value at which one-hot weights have their 1, along the last axis."""
    return sum_(unchecked(weights) * unchecked(values), -1).astype(dtype, "selection")


def zero_indices(like: Array, shape: Shape) -> Array:
    return like.zeros(shape).with_dtype(Integer((0, 0)))


def read_limits(given: object) -> NDArray[Any]:
    """Read plain values that are only compared with, and so may be fractions or infinite."""
    values: NDArray[Any] = read_plain(given)
    if values.dtype.kind != "f":
        return read_exact(values, sys.maxsize, "no array has so many")
    if np.isnan(values).any():
        raise EncodingError("NaN has no place in the order of encrypted values. Leave it out.")
    return values


def whole_limits(limits: NDArray[Any], x: Array, strictly_above: bool) -> NDArray[Any]:
    """Return the least integer at or above each, but no further from the range of x than 1."""
    low, high = range_of(x)
    near = (min(max(v, low - 1), high + 1) for v in limits.tolist())
    whole = (math.floor(v) + 1 if strictly_above else math.ceil(v) for v in near)
    return np.array([min(max(v, low), high + 1) for v in whole], dtype=object)
