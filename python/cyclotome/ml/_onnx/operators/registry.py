"""The table of operators, and what their functions share.

A function's signature says all that it supports. Its parameters are the node's inputs in their
order, and the attributes by name, so one parameter serves for an attribute that later became an
input. An attribute with no parameter is refused, and so is a value outside a ``Literal``.
"""

from __future__ import annotations

import inspect
import math
import typing
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias, TypeVar

import numpy as np

Tensor: TypeAlias = Any  # a NumPy array or scalar, or an encrypted array
Integers: TypeAlias = Sequence[int] | Tensor  # an attribute, or an input that must be plain
Flag = Literal[0, 1]
F = TypeVar("F", bound=Callable[..., Any])

# By the numbers of TensorProto.DataType: floats of 16 bits or more, integers, and bool.
DTYPES: dict[int, np.dtype[Any]] = {
    **dict.fromkeys((1, 10, 11, 16), np.dtype(np.float64)),
    **dict.fromkeys((2, 3, 4, 5, 6, 7, 12), np.dtype(np.int64)),
    9: np.dtype(np.bool_),
}
_MAX_ELEMENTS = 2**28  # of a tensor whose shape a few bytes of a model can ask for


@dataclass(frozen=True)
class Operator:
    function: Callable[..., Any]
    parameters: Sequence[str]
    choices: Mapping[str, tuple[object, ...]]  # of the parameters that are a Literal
    is_variadic: bool
    trains_with_more_outputs: bool  # so that even an unused one changes the first


_OPERATORS: defaultdict[str, dict[int, Operator]] = defaultdict(dict)


def operator(
    *names: str, since: int = 1, trains_with_more_outputs: bool = False
) -> Callable[[F], F]:
    """Register a function, from an opset on. It gives the first output, or a list of them all."""

    def register(function: F) -> F:
        signature = inspect.getfullargspec(function)
        hints = typing.get_type_hints(getattr(function, "func", function))
        choices = {
            k: typing.get_args(x) for k, x in hints.items() if typing.get_origin(x) is Literal
        }
        parameters = (*signature.args, *signature.kwonlyargs)
        is_variadic = signature.varargs is not None
        for name in names:
            _OPERATORS[name][since] = Operator(
                function, parameters, choices, is_variadic, trains_with_more_outputs
            )
        return function

    return register


def find_operator(name: str, opset: int) -> Operator | None:
    versions = _OPERATORS.get(name, {})
    return versions.get(max((since for since in versions if since <= opset), default=0))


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
