"""``np.polyval``, whose coefficients come highest first, and may be encrypted."""

from __future__ import annotations

import functools
from typing import Any

import numpy as np

from ...._base.trace import record
from ...._runtime.array import Array
from ..operands import as_number, read_array, read_operands
from ..registry import LINEAR
from .terms import of_array


@LINEAR.answers(np.polyval, cost="log2(d) levels for the degree d")
def polyval(p: object, x: object) -> Array:
    coefficients, z = map(as_number, read_operands(p.coeffs if isinstance(p, np.poly1d) else p, x))
    if not coefficients.ndim:
        raise TypeError("np.polyval takes a list of coefficients, not one number.")
    like = coefficients if isinstance(coefficients, Array) else read_array(z)
    if not coefficients.shape[0]:
        return like.zeros(z.shape)
    if not isinstance(coefficients, Array) and coefficients.ndim == 1:
        return of_array(coefficients[::-1], like).with_plain_operand()
    if like.is_in_field and not isinstance(z, Array):
        z = like.constant(z)  # whose powers are not those of integers
    return record("polyval", lambda: _by_halves(coefficients[::-1], z))


def _by_halves(coefficients: Any, x: Any) -> Array:
    """Estrin's scheme: the lower half of the terms, plus a power of x times the upper half."""
    if not isinstance(x, Array) and x.dtype.kind != "f":
        x = x.astype(object)  # whose powers do not overflow
    power = functools.cache(lambda k: x if k == 1 else power(k // 2) * power(k // 2))

    def of_terms(start: int, count: int) -> Any:
        if count == 1:
            return coefficients[start]
        half = 1 << (count - 1).bit_length() - 1
        return of_terms(start, half) + of_terms(start + half, count - half) * power(half)

    count = coefficients.shape[0]
    return read_array(of_terms(0, count) if count > 1 else coefficients[0] + x * 0)
