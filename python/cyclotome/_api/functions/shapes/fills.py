"""Arrays in which some or all of the elements are filled in: constants, triangles and borders."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...._base.dtypes import Bool, Integer
from ...._base.facade import wrap
from ...._runtime.array import Array
from ..operands import check_plain, joined, read_array
from ..registry import SHAPE, ReadOnlyView
from .conversions import astype, plain_like
from .views import diagonal

_COPYING_MODES = ("edge", "reflect", "symmetric", "wrap")


@SHAPE.answers(np.full_like, cost="free")
def full_like(a: object, fill_value: Any, dtype: Any = None, *, shape: Any = None) -> Any:
    check_plain("np.full_like takes a plain value. Use np.broadcast_to.", fill_value)
    x = read_array(a)
    shape = x.shape if shape is None else np.broadcast_shapes(shape)
    if dtype is None:
        zeros = plain_like(x, 0, shape)
    else:  # zeros are whole, even among reals
        zeros = astype(x.zeros(shape).with_dtype(Integer((0, 0))), dtype)
    full = plain_like(zeros, fill_value, zeros.shape) if np.any(fill_value) else zeros
    return full if full.ndim else wrap(full)[...]  # unlike a scalar, that can be written to


@SHAPE.answers(np.zeros_like, np.empty_like, cost="free")
def zeros_like(a: object, dtype: Any = None, *, shape: Any = None) -> Any:
    return full_like(a, 0, dtype, shape=shape)


@SHAPE.answers(np.ones_like, cost="free")
def ones_like(a: object, dtype: Any = None, *, shape: Any = None) -> Any:
    return full_like(a, 1, dtype, shape=shape)


def _triangle(function: Callable[..., Any], m: object, k: int = 0) -> Array:
    x = read_array(m)
    result: Array = x * function(np.ones(x.shape[-2:], dtype=np.int64), k)
    return result.with_dtype(x.dtype) if isinstance(x.dtype, Bool) else result


SHAPE.answers(np.tril, cost="1 level")(functools.partial(_triangle, np.tril))
SHAPE.answers(np.triu, cost="1 level")(functools.partial(_triangle, np.triu))


def _merged(x: Array, is_own: NDArray[np.bool_], rest: Array) -> Array:
    """Return the elements of x where a mask is true, and those of a vector elsewhere."""
    if not rest.size:
        return x.reshape(is_own.shape)
    whole = joined([x.reshape(-1), rest], 0)
    places = np.empty(is_own.shape, dtype=np.int64)
    places[is_own], places[~is_own] = np.split(whole.places, [x.size])
    return whole.view(places)


@SHAPE.answers(np.diag, cost="free")
def diag(v: object, k: int = 0) -> Array | ReadOnlyView:
    x = read_array(v)
    if x.ndim == 2:
        return diagonal(v, k)
    if x.ndim != 1:
        raise ValueError(f"np.diag takes a vector or a matrix, not the shape {x.shape}.")
    zeros = plain_like(x, 0, ((x.size + abs(k)) ** 2 - x.size,))
    return _merged(x, np.diag(np.ones(x.size, dtype=bool), k), zeros)


@SHAPE.answers(np.pad, cost="free, or 1 level if the border has an element twice")
def pad(
    array: object, pad_width: Any, mode: Any = "constant", *, constant_values: Any = None
) -> Array:
    check_plain("np.pad takes plain widths and values. Use np.concatenate.", constant_values)
    if mode not in ("constant", *_COPYING_MODES):
        raise TypeError(
            f"np.pad has no mode {mode!r} on encrypted arrays. It has 'constant', "
            f"{', '.join(map(repr, _COPYING_MODES))}. For any other border, use np.concatenate."
        )
    if mode != "constant" and constant_values is not None:
        raise ValueError(f"np.pad takes no constant_values in the mode {mode!r}.")
    x = read_array(array)
    x.evaluator.check_room_for(np.pad(np.empty(x.shape, dtype=[]), pad_width, "empty").shape)
    is_own = np.pad(np.ones(x.shape, dtype=bool), pad_width)
    if mode != "constant":
        return _merged(x, is_own, x.select(lambda own: np.pad(own, pad_width, mode)[~is_own]))
    values = np.asarray(0 if constant_values is None else constant_values)
    border = np.pad(np.zeros(x.shape, values.dtype), pad_width, constant_values=values)[~is_own]
    return _merged(x, is_own, plain_like(x, border, border.shape))
