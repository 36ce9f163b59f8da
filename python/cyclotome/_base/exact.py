"""Arithmetic on plain integer arrays that never overflows: in int64, or else Python's integers."""

from __future__ import annotations

import contextlib
from collections.abc import Callable
from typing import Any

import numpy as np

from .values import Exact


def array(values: Any) -> Exact:
    """Return integers as int64 if that holds them all."""
    with contextlib.suppress(OverflowError):
        return np.asarray(values, dtype=np.int64)
    return np.asarray(values, dtype=object)


def magnitude(a: Exact) -> int:
    return max(-int(a.min(initial=0)), int(a.max(initial=0)))


def add(a: Exact, b: Exact) -> Exact:
    return _within(magnitude(a) + magnitude(b), np.add, a, b)


def negate(a: Exact) -> Exact:
    return _within(magnitude(a), np.negative, a)


def multiply(a: Exact, b: Exact) -> Exact:
    return _within((magnitude(a) or 1) * (magnitude(b) or 1), np.multiply, a, b)


def floor_divide(a: Exact, b: Exact) -> Exact:
    return _within(max(magnitude(a), magnitude(b)), np.floor_divide, a, b)


def matmul(a: Exact, b: Exact) -> Exact:
    return _within((magnitude(a) or 1) * (magnitude(b) or 1) * a.shape[-1], np.matmul, a, b)


def clip(a: Exact, low: int, high: int) -> Exact:
    if not a.size or low <= int(a.min()) <= int(a.max()) <= high:
        return a
    return array(np.frompyfunc(lambda x: min(max(x, low), high), 1, 1)(a))


def without_repeats(a: Exact) -> Exact:
    """Cut each axis along which nothing changes to length 1. The result broadcasts to a."""
    for axis, length in enumerate(a.shape):
        if length > 1 and (a == (first := a.take([0], axis))).all():
            a = first
    return a


def _within(bound: int, function: Callable[..., Any], *operands: Exact) -> Exact:
    dtype = np.int64 if bound < 2**63 else object
    return array(function(*(x.astype(dtype, copy=False) for x in operands)))
