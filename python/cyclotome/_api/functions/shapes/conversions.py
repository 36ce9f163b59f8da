"""``astype``, and plain values in the dtype of an encrypted array."""

from __future__ import annotations

from typing import Any

import numpy as np

from ...._base.dtypes import Bool, Integer, Real
from ...._base.errors import RangeError
from ...._base.facade import wrap
from ...._base.integers import FOR_REALS, read_exact
from ...._base.values import Shape
from ...._engine.value import Value, unwrap
from ...._runtime.array import Array
from ..operands import as_number, read_array, stack_lists
from ..reals import as_reals
from ..registry import SHAPE


def astype(a: object, dtype: Any) -> Array:
    """Integers stay exact in any integer dtype that holds their range, and decrypt as before."""
    x, kind = read_array(a), np.dtype(dtype)
    if kind == np.bool_:
        return x if isinstance(x.dtype, Bool) else read_array(np.not_equal(wrap(x), 0))
    if kind == np.float64:
        if not x.evaluator.has_reals:
            raise TypeError(f"Encrypted integers cannot become float64 here. {FOR_REALS}")
        return as_reals(x)
    if kind.kind not in "iuO":
        raise TypeError(
            f"An encrypted array cannot become {kind}. It can become float64, bool or integers."
        )
    if isinstance(x.dtype, Real):
        raise TypeError(
            f"Encrypted reals cannot become {kind}, as nothing rounds them. Round after "
            "decrypting, or count the thresholds that they pass, as in (x > 0.5) * 1 + (x > 1.5)."
        )
    if kind.kind != "O" and not _holds(np.iinfo(kind), x):
        raise RangeError(
            f"This array's range does not fit {kind}, in which NumPy would wrap it around. Give a "
            "wider dtype, or narrow the range by np.clip or %."
        )
    return as_number(x)


if hasattr(np, "astype"):  # from NumPy 2.0 on
    SHAPE.answers(np.astype, cost="free, or a comparison to make bools")(astype)


def _holds(limits: np.iinfo[Any], x: Array) -> bool:
    if not isinstance(x.dtype, Integer):
        return limits.dtype == x.decrypted_dtype
    return limits.min <= x.dtype.bounds[0] and x.dtype.bounds[1] <= limits.max


def as_assigned(value: object, target: Array) -> Array:
    """Read what is written into an array, which keeps its kind: bools, integers or reals."""
    if not isinstance(given := unwrap(stack_lists(value)), Value):
        return plain_like(target, given, np.shape(given))
    x = read_array(given)
    if isinstance(target.dtype, Integer) and not isinstance(target.dtype, Bool):
        if isinstance(x.dtype, Real):
            raise TypeError(
                "NumPy would cut off the fractions of reals that are written into integers. Write "
                "into x.astype(float), or np.zeros_like(x, dtype=float)."
            )
        return as_number(x)
    return astype(x, target.decrypted_dtype) if isinstance(target.dtype, Bool | Real) else x


def as_assigned_where(mask: Any, value: object, target: Array) -> Any:
    """Return what an array holds after ``target[mask] = value``, for encrypted bools."""
    if mask.shape != target.shape[: mask.ndim]:
        raise IndexError(f"A mask of the shape {mask.shape} does not match {target.shape}.")
    x, tail = as_assigned(value, target), target.shape[mask.ndim :]
    if x.ndim > len(tail) and x.shape[: x.ndim - len(tail)] != (1,):
        raise TypeError(
            f"An encrypted mask hides how many elements it picks, so it takes no values of the "
            f"shape {x.shape}. Assign one value to all, or write np.where(mask, values, x)."
        )
    if x.ndim > len(tail):
        x = x.reshape(x.shape[1:])
    return np.where(mask.reshape(mask.shape + (1,) * len(tail)), wrap(x), wrap(target))


def plain_like(x: Array, values: object, shape: Shape) -> Array:
    """Return plain values as a noiseless array of x's kind: bools, integers or reals.

    Where NumPy would cut off a fraction, this refuses it.
    """
    zeros = x.zeros(shape)
    if isinstance(x.dtype, Integer):
        values = read_exact(values, *x.evaluator.element_limit)
    plain = np.asarray(x.read_plain(values))
    plain = np.broadcast_to(plain != 0 if isinstance(x.dtype, Bool) else plain, shape)
    result = zeros + plain if plain.any() else zeros
    return result.with_dtype(Bool((0, 1))) if isinstance(x.dtype, Bool) else result
