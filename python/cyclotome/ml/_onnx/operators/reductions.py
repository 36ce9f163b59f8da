"""Reductions along axes."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Literal

import numpy as np

from .arithmetic import cast
from .registry import Flag, operator
from .tensors import Integers, Tensor, integers, is_plain, is_real, plain


def _reduce(
    reduction: Callable[..., Tensor],
    x: Tensor,
    axes: Integers | None = None,
    *,
    keepdims: Flag = 1,
    noop_with_empty_axes: Flag = 0,
) -> Tensor:
    axis = integers(axes, "axes") or (() if noop_with_empty_axes else tuple(range(x.ndim)))
    return cast(reduction(x, axis=axis, keepdims=bool(keepdims)), to=x.dtype)


def _sum_of_squares(x: Tensor, axis: tuple[int, ...], keepdims: bool) -> Tensor:
    return (x * x).sum(axis, keepdims=keepdims)


def _l1(x: Tensor, axis: tuple[int, ...], keepdims: bool) -> Tensor:
    return abs(x).sum(axis, keepdims=keepdims)


def _l2(x: Tensor, axis: tuple[int, ...], keepdims: bool) -> Tensor:
    return np.sqrt(_sum_of_squares(x, axis, keepdims))


def _log_sum(x: Tensor, axis: tuple[int, ...], keepdims: bool) -> Tensor:
    return np.log(x.sum(axis, keepdims=keepdims))


def _log_sum_exp(x: Tensor, axis: tuple[int, ...], keepdims: bool) -> Tensor:
    largest = x.max(axis, keepdims=True)
    result = _log_sum(np.exp(x - largest), axis, keepdims=True) + largest
    return result if keepdims else result.squeeze(axis)


_REDUCTIONS: dict[str, Callable[..., Tensor]] = {
    "ReduceL1": _l1,
    "ReduceL2": _l2,
    "ReduceLogSum": _log_sum,
    "ReduceLogSumExp": _log_sum_exp,
    "ReduceMax": np.max,
    "ReduceMean": np.mean,
    "ReduceMin": np.min,
    "ReduceProd": np.prod,
    "ReduceSum": np.sum,
    "ReduceSumSquare": _sum_of_squares,
}
for _name, _reduction in _REDUCTIONS.items():
    operator(_name)(functools.partial(_reduce, _reduction))


def _index(
    find: Callable[..., Tensor],
    x: Tensor,
    *,
    axis: int = 0,
    keepdims: Flag = 1,
    select_last_index: Flag = 0,
) -> Tensor:
    """Encrypted reals that are equal are a tie, for which any of their indices is right."""
    if select_last_index and (is_plain(x) or not is_real(x)):
        return x.shape[axis] - 1 - find(np.flip(x, axis), axis, keepdims=bool(keepdims))
    return find(x, axis, keepdims=bool(keepdims))


operator("ArgMax")(functools.partial(_index, np.argmax))
operator("ArgMin")(functools.partial(_index, np.argmin))


@operator("CumSum")
def cumulative_sum(
    x: Tensor, axis: Tensor, *, exclusive: Literal[0] = 0, reverse: Literal[0] = 0
) -> Tensor:
    return np.cumsum(x, plain(axis, "axis").item())


@operator("GlobalAveragePool")
def global_average_pool(x: Tensor) -> Tensor:
    return x.mean(tuple(range(2, x.ndim)), keepdims=True)


@operator("GlobalMaxPool")
def global_max_pool(x: Tensor) -> Tensor:
    return x.max(tuple(range(2, x.ndim)), keepdims=True)
