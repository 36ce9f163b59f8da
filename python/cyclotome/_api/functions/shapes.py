"""Rearranging and joining arrays. None of this moves a slot."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import numpy as np

from ..._base import ranges
from ..._base.dtypes import Bool, result_dtype
from ..._base.facade import wrap
from ..._engine.value import Value, unwrap
from ..._ir.graph import Op
from ..._runtime.array import Array, compute
from .operands import read_array, read_operands
from .registry import SHAPE, View

SHAPE.answers(np.shape, cost="free")(lambda a: a.shape)
SHAPE.answers(np.ndim, cost="free")(lambda a: a.ndim)
SHAPE.answers(np.size, cost="free")(lambda a, axis=None: np.size(np.broadcast_to(0, a.shape), axis))
SHAPE.answers(np.copy, cost="free")(lambda a: +a)
SHAPE.answers(np.reshape, cost="free")(lambda a, shape, order="C": a.reshape(shape, order=order))


@SHAPE.answers(np.transpose, cost="free")
def transpose(a: object, axes: Any = None) -> View:
    return View(a, lambda places: places.transpose(axes))


@SHAPE.answers(np.roll, cost="free")
def roll(a: object, shift: Any, axis: Any = None) -> Array:
    if isinstance(unwrap(shift), Value):
        raise TypeError("np.roll takes a plain shift.")
    x = read_array(a)
    return x.view(np.roll(x.places, shift, axis))


@SHAPE.answers(np.concatenate, cost="free")
def concatenate(arrays: Iterable[object], axis: int | None = 0) -> Array:
    parts = _all_encrypted(arrays)
    if axis is None:
        parts, axis = [x.reshape(-1) for x in parts], 0
    dtype = result_dtype("concatenation", ranges.hull, *(x.dtype for x in parts))
    if all(isinstance(x.dtype, Bool) for x in parts):
        dtype = Bool((0, 1))
    return compute(Op.CONCATENATE, parts, axis, dtype)


@SHAPE.answers(np.stack, cost="free")
def stack(arrays: Iterable[object], axis: int = 0) -> Array:
    parts = _all_encrypted(arrays)
    if len({x.shape for x in parts}) > 1:
        raise ValueError("All arrays to stack must have the same shape.")
    return concatenate([x.view(np.expand_dims(x.places, axis)) for x in parts], axis)


@SHAPE.answers(np.zeros_like, cost="free")
def zeros_like(a: object) -> Any:
    """Give an array that can be written to, even for a scalar."""
    data = (x := read_array(a)).zeros(x.shape)
    zeros = wrap(data.with_dtype(Bool((0, 0))) if isinstance(x.dtype, Bool) else data)
    return zeros if x.ndim else zeros[...]


def _all_encrypted(arrays: Iterable[object]) -> list[Array]:
    """Turn the plain ones among some arrays into noiseless ciphertexts."""
    parts = read_operands(*arrays)
    like = next(x for x in parts if isinstance(x, Array))
    for x in parts:
        if not isinstance(x, Array):
            like.evaluator.check_range(like.dtype.of_plain(x), "plain array")
    return [x if isinstance(x, Array) else like.constant(x) for x in parts]
