"""The types of tensors, and the checks on them that the operators share."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np

Tensor: TypeAlias = Any  # a NumPy array or scalar, or an encrypted array
Integers: TypeAlias = Sequence[int] | Tensor  # an attribute, or an input that must be plain

# By the numbers of TensorProto.DataType: floats of 16 bits or more, integers, and bool.
DTYPES: dict[int, np.dtype[Any]] = {
    **dict.fromkeys((1, 10, 11, 16), np.dtype(np.float64)),
    **dict.fromkeys((2, 3, 4, 5, 6, 7, 12), np.dtype(np.int64)),
    9: np.dtype(np.bool_),
}
_MAX_ELEMENTS = 2**28  # of a tensor whose shape a few bytes of a model can ask for


def is_plain(x: object) -> bool:
    return isinstance(x, np.ndarray | np.generic | int | float | list | tuple)


def is_real(x: Tensor) -> bool:
    return bool(x.dtype.kind == "f")


def plain(x: Tensor, name: str) -> Tensor:
    if not is_plain(x):
        raise TypeError(f"The {name} must be plain, and cannot come from an encrypted input.")
    return np.asarray(x)


def integers(x: Integers | None, name: str) -> tuple[int, ...]:
    return () if x is None else tuple(plain(x, name).ravel().tolist())


def axis_of(x: Tensor, axis: int) -> int:
    """Count an axis from the first."""
    if not -x.ndim <= axis < x.ndim:
        raise ValueError(f"An array of shape {x.shape} has no axis {axis}.")
    return int(axis % x.ndim)


def along(axis: int, x: Tensor, values: Tensor) -> Tensor:
    """Shape a vector so that it broadcasts along one axis of x."""
    return values.reshape(x.shape[axis], *[1] * (x.ndim - 1 - axis))


def check_size(shape: Sequence[int]) -> None:
    if math.prod(max(length, 1) for length in shape) > _MAX_ELEMENTS:
        raise ValueError(f"The shape {tuple(shape)} is past the limit of {_MAX_ELEMENTS} elements.")
