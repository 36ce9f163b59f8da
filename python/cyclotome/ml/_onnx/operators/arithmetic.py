"""Arithmetic and logic on elements, casts, and matrix products."""

from __future__ import annotations

import functools
from typing import Any

import numpy as np

from .registry import Flag, operator
from .tensors import Tensor, is_plain, is_real

_FLOAT32_MAX = float(np.finfo(np.float32).max)


def _unary(ufunc: np.ufunc, x: Tensor) -> Tensor:
    return ufunc(x)


def _binary(ufunc: np.ufunc, a: Tensor, b: Tensor) -> Tensor:
    return ufunc(a, b)


def _variadic(ufunc: np.ufunc, *xs: Tensor) -> Tensor:
    return functools.reduce(ufunc, xs)


_UFUNCS: dict[Any, dict[str, np.ufunc]] = {
    _unary: {
        "Abs": np.absolute,
        "Atan": np.arctan,
        "Ceil": np.ceil,
        "Cos": np.cos,
        "Exp": np.exp,
        "Floor": np.floor,
        "Log": np.log,
        "Neg": np.negative,
        "Not": np.logical_not,
        "Reciprocal": np.reciprocal,
        "Sign": np.sign,
        "Sin": np.sin,
        "Sqrt": np.sqrt,
        "Tanh": np.tanh,
    },
    _binary: {
        "Add": np.add,
        "And": np.logical_and,
        "Equal": np.equal,
        "Greater": np.greater,
        "GreaterOrEqual": np.greater_equal,
        "Less": np.less,
        "LessOrEqual": np.less_equal,
        "MatMul": np.matmul,
        "Mul": np.multiply,
        "Or": np.logical_or,
        "Sub": np.subtract,
        "Xor": np.logical_xor,
    },
    _variadic: {"Max": np.maximum, "Min": np.minimum, "Sum": np.add},
}
for _apply, _ufuncs in _UFUNCS.items():
    for _name, _ufunc in _ufuncs.items():
        operator(_name)(functools.partial(_apply, _ufunc))


@operator("Mean")
def mean(*xs: Tensor) -> Tensor:
    return _variadic(np.add, *xs) / len(xs)


@operator("Div")
def divide(a: Tensor, b: Tensor) -> Tensor:
    """A quotient of integers is rounded towards 0."""
    if is_real(a):
        return a / b
    quotient = abs(a) // abs(b)
    return np.where((a < 0) ^ (b < 0), -quotient, quotient)


@operator("Mod")
def remainder(a: Tensor, b: Tensor, *, fmod: Flag = 0) -> Tensor:
    return np.fmod(a, b) if fmod else a % b


@operator("Pow")
def power(x: Tensor, exponent: Tensor) -> Tensor:
    """An encrypted array takes one exponent, and a tensor may only repeat it."""
    if is_plain(exponent) and len(distinct := np.unique(exponent)) == 1:
        shape, number = np.broadcast_shapes(x.shape, exponent.shape), distinct.item()
        x = x if x.shape == shape else np.broadcast_to(x, shape)
        exponent = int(number) if float(number).is_integer() else number
    return cast(x**exponent, to=x.dtype)


@operator("Clip")
def clip(x: Tensor, min: Tensor = None, max: Tensor = None) -> Tensor:
    """Exporters write an open end as infinity, or as the largest float32."""
    low = None if is_plain(min) and min <= -_FLOAT32_MAX else min
    high = None if is_plain(max) and max >= _FLOAT32_MAX else max
    return x if low is None and high is None else np.clip(x, low, high)


@operator("Where")
def where(condition: Tensor, a: Tensor, b: Tensor) -> Tensor:
    return np.where(condition, a, b)


@operator("Cast")
def cast(x: Tensor, *, to: np.dtype[Any], saturate: int = 1, round_mode: str = "up") -> Tensor:
    """The last two attributes apply only to floats of 8 bits, which are refused."""
    return x if x.dtype == to else x.astype(to)


@operator("CastLike")
def cast_like(x: Tensor, like: Tensor, *, saturate: int = 1, round_mode: str = "up") -> Tensor:
    return cast(x, to=like.dtype)


@operator("Gemm")
def gemm(
    a: Tensor,
    b: Tensor,
    c: Tensor = None,
    *,
    alpha: float = 1.0,
    beta: float = 1.0,
    transA: Flag = 0,
    transB: Flag = 0,
) -> Tensor:
    if b.ndim != 2:
        raise ValueError("The second factor must be a matrix.")
    a = a.swapaxes(-1, -2) if transA and a.ndim > 1 else a
    product = a @ _scaled(b.T if transB else b, alpha)
    return product if c is None or not beta else product + _scaled(c, beta)


def _scaled(x: Tensor, factor: float) -> Tensor:
    return x if factor == 1 else x * factor


@operator("Einsum")
def einsum(*xs: Tensor, equation: str) -> Tensor:
    return np.einsum(equation, *xs, optimize=True)
