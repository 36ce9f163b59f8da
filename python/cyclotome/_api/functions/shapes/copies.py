"""Copies of elements, in another order or several times over."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from ...._runtime.array import Array
from ..operands import check_plain, read_array
from ..reductions import read_axis
from ..registry import SHAPE


@SHAPE.answers(np.copy, cost="free")
def copy(a: Any, order: object = "K") -> Any:
    if order not in ("C", "K"):
        raise TypeError(f"An encrypted array is copied in the order 'C' or 'K', not {order!r}.")
    return a.copy() if order == "C" else +a


@SHAPE.answers(np.roll, cost="free")
def roll(a: object, shift: Any, axis: Any = None) -> Array:
    check_plain("np.roll takes a plain shift.", shift)
    x = read_array(a)
    return x.view(np.roll(x.places, shift, axis))


@SHAPE.answers(np.take, cost="free, or 1 level if an index repeats")
def take(a: object, indices: Any, axis: int | None = None, *, mode: Any = "raise") -> Array:
    check_plain("np.take takes plain indices. For a plain table, use cy.lookup(table, x).", indices)
    return read_array(a).select(lambda places: np.take(places, indices, axis, mode=mode))


@SHAPE.answers(np.tile, cost="a broadcast")
def tile(A: object, reps: Any) -> Array:
    check_plain("np.tile takes plain numbers of repeats.", reps)
    x, counts = read_array(A), tuple(np.atleast_1d(reps).tolist())
    rank = max(x.ndim, len(counts))
    shape, counts = ((1,) * (rank - len(own)) + own for own in (x.shape, counts))
    copies = x.broadcast_to(counts + shape)
    interleaved = copies.transpose([i + half for i in range(rank) for half in (0, rank)])
    return interleaved.reshape([a * b for a, b in zip(counts, shape, strict=True)])


@SHAPE.answers(np.repeat, cost="a broadcast")
def repeat(a: object, repeats: Any, axis: int | None = None) -> Array:
    check_plain("np.repeat takes plain numbers of repeats.", repeats)
    x = read_array(a)
    x = x.reshape(-1) if axis is None or not x.ndim else x
    axis = read_axis(axis or 0, x.ndim)
    before, length, after = x.shape[:axis], x.shape[axis], x.shape[axis + 1 :]
    if (counts := np.ravel(repeats)).size != 1:
        x.evaluator.check_room_for((math.prod(before + after), sum(counts.tolist())))
        return x.select(lambda places: np.repeat(places, repeats, axis))
    copies = x.broadcast_to((counts.item(), *x.shape))
    moved = copies.view(np.moveaxis(copies.places, 0, axis + 1))
    return moved.reshape((*before, length * counts.item(), *after))
