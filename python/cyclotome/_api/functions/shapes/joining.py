"""Joining arrays, which only lists their ciphertexts in turn."""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from ...._runtime.array import Array
from ..operands import joined, read_arrays, stacked
from ..registry import SHAPE


@SHAPE.answers(np.concatenate, cost="free")
def concatenate(arrays: Iterable[object], axis: int | None = 0) -> Array:
    parts = read_arrays(arrays)
    return joined([x.reshape(-1) for x in parts], 0) if axis is None else joined(parts, axis)


@SHAPE.answers(np.stack, cost="free")
def stack(arrays: Iterable[object], axis: int = 0) -> Array:
    return stacked(read_arrays(arrays), axis)


@SHAPE.answers(np.append, cost="free")
def append(arr: object, values: object, axis: int | None = None) -> Array:
    return concatenate([arr, values], axis)


def _join_as(function: Callable[..., Any], tup: Iterable[object]) -> Array:
    """Put all the elements in one vector, and let NumPy arrange their places."""
    whole = concatenate(parts := read_arrays(tup), axis=None)
    runs = np.split(whole.places, np.cumsum([x.size for x in parts])[:-1])
    return whole.view(function([run.reshape(x.shape) for run, x in zip(runs, parts, strict=True)]))


for _function in (np.vstack, np.hstack, np.dstack, np.column_stack):
    SHAPE.answers(_function, cost="free")(functools.partial(_join_as, _function))
