"""What NumPy answers with a view. None of this touches a ciphertext, except to broadcast it."""

from __future__ import annotations

import functools
import inspect
import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ...._compiler.tracing import TracedArray, Windows
from ...._runtime.array import Array
from ..reductions import read_axis
from ..registry import SHAPE, ReadOnlyView, View
from .joining import concatenate

_MAX_SKIPPED = 64  # windows for each that a stride may yet keep, as far as memory is reckoned

SHAPE.answers(np.shape, cost="free")(lambda a: a.shape)
SHAPE.answers(np.ndim, cost="free")(lambda a: a.ndim)
SHAPE.answers(np.size, cost="free")(lambda a, axis=None: np.size(np.broadcast_to(0, a.shape), axis))


def _answer_by_views(*functions: Callable[..., Any]) -> None:
    for function in functions:
        SHAPE.answers(function, cost="free")(functools.partial(_view, function))


def _view(function: Callable[..., Any], /, *arguments: Any, **options: Any) -> View:
    """Call NumPy's own function on the places of the elements."""
    call = inspect.signature(function).bind(*arguments, **options)
    return View(call.args[0], lambda places: function(places, *call.args[1:], **call.kwargs))


_answer_by_views(np.transpose, np.swapaxes, np.moveaxis, np.squeeze, np.expand_dims)
_answer_by_views(np.flip, np.fliplr, np.flipud, np.rot90)
SHAPE.answers(np.atleast_1d, cost="free")(lambda a: View(a, np.atleast_1d))
SHAPE.answers(np.atleast_2d, cost="free")(lambda a: View(a, np.atleast_2d))


def _check_order(order: object) -> None:
    if order not in ("C", "F"):
        raise TypeError(f"An encrypted array has no order {order!r}: give 'C' or 'F'.")


@SHAPE.answers(np.reshape, cost="free")
def reshape(a: Any, shape: Any, order: Any = "C") -> View:
    _check_order(order)
    is_new = np.empty(a.shape, dtype=[]).reshape(shape).shape != a.shape
    return View(a, lambda places: places.reshape(shape, order=order), is_reshape=is_new)


@SHAPE.answers(np.ravel, cost="free")
def ravel(a: object, order: Any = "C") -> View:
    _check_order(order)
    return View(a, lambda places: places.ravel(order), is_reshape=True)


def _split(function: Any, ary: Any, indices_or_sections: Any, axis: int = 0) -> list[View]:
    axis = read_axis(axis, ary.ndim)
    runs = function(np.arange(ary.shape[axis]), indices_or_sections)
    spans = (slice(run[0], run[-1] + 1) if run.size else slice(0) for run in runs)
    return [View(ary, operator.itemgetter((*[slice(None)] * axis, span))) for span in spans]


SHAPE.answers(np.split, cost="free")(functools.partial(_split, np.split))
SHAPE.answers(np.array_split, cost="free")(functools.partial(_split, np.array_split))


@SHAPE.answers(np.diagonal, cost="free")
def diagonal(a: object, offset: int = 0, axis1: int = 0, axis2: int = 1) -> ReadOnlyView:
    selection = operator.methodcaller("diagonal", offset, axis1, axis2)
    return ReadOnlyView(a, selection, lambda x: x.select(selection))


@SHAPE.answers(np.broadcast_to, cost="a broadcast")
def broadcast_to(array: object, shape: Any) -> ReadOnlyView:
    selection = functools.partial(np.broadcast_to, shape=shape)
    return ReadOnlyView(array, selection, lambda x: x.broadcast_to(selection(x.places).shape))


@SHAPE.answers(
    sliding_window_view,
    cost="free, and then a rotation for each place in the window, or fewer when compiled",
)
def sliding_windows(x: object, window_shape: Any, axis: Any = None) -> ReadOnlyView:
    selection = functools.partial(sliding_window_view, window_shape=window_shape, axis=axis)

    def derive(x: Array) -> Array:
        places = selection(x.places)
        if not (isinstance(x, TracedArray) and x.evaluator.compiles and places.size):
            return windows(x, places)
        x = x.written_out()
        x.evaluator.check_room(places.size // (_MAX_SKIPPED * x.evaluator.n), "These windows")
        return x.with_windows(Windows(x.node, places, lambda: windows(x, places)))

    return ReadOnlyView(x, selection, derive)


def windows(x: Array, places: Any) -> Array:
    """Return sliding windows, from a view of x for each window, or for each place within one."""
    count, size = (int(np.prod(shape)) for shape in np.split(places.shape, [x.ndim]))
    x.evaluator.check_room(min(count, size) * x.block_count, "These windows")
    if not places.size:
        return x.view(places)
    matrix = places.reshape(count, size)
    lines = [matrix[:, [i]] for i in range(size)] if size <= count else list(matrix[:, None])
    parts = [x.select(lambda _, line=line: line) for line in lines]  # type: ignore[misc]
    return concatenate(parts, axis=int(size <= count)).reshape(places.shape)
