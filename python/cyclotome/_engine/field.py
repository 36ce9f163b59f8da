"""The finite field that ``field=`` names. An element's base-t digits are its coefficients."""

from __future__ import annotations

import reprlib
from collections.abc import Sequence
from typing import Any

import numpy as np

from .._base.arguments import integer_list
from .._base.errors import ParameterError
from .._base.values import Exact, Integers
from . import native
from .ntl import ntl

MAX_DEGREE = 128


def read_field(given: object, t: int) -> tuple[int, ...]:
    """Return the option's coefficients modulo t. The engine refuses a t that is no prime."""
    coefficients = [c % max(t, 2) for c in integer_list("field", given, MAX_DEGREE + 1)]
    shown = f"field={reprlib.repr(coefficients)}"
    if len(coefficients) < 2 or coefficients[-1] != 1:
        raise ParameterError(
            f"{shown} is not a monic polynomial of degree 1 or more. List its coefficients lowest "
            "first, and end with the leading 1."
        )
    if 2 <= t < 2**60 and native.is_prime(t) and not ntl().is_irreducible(t, coefficients):
        raise ParameterError(
            f"{shown} is reducible modulo t={t}, so it gives no field. Give an irreducible "
            "polynomial, such as [1, 1, 0, 1, 1, 0, 0, 0, 1] for GF(2^8)."
        )
    return tuple(coefficients)


def to_digits(elements: Exact, t: int, k: int) -> Integers:
    """Return each element's k base-t digits, in a last axis. Those of -x are x's, negated."""
    sizes = np.abs(elements).astype(_dtype(t, k))[..., None]
    digits: Integers = (sizes // _places(t, k) % t).astype(np.int64)
    return np.where(elements[..., None] < 0, -digits, digits)


def from_digits(digits: Integers, t: int) -> Exact:
    """Return the elements with these rows of digits: as int64, or else as Python integers."""
    k = digits.shape[-1]
    return np.asarray(digits.astype(_dtype(t, k)) @ _places(t, k))


def linearize(matrix: Sequence[Sequence[int]], t: int, field: Sequence[int]) -> list[int]:
    """Return the elements c[j] for which the sum of c[j] * x**t**j is matrix @ digits(x)."""
    digits = np.array(ntl().linearize(t, field, matrix), dtype=np.int64)
    return list(map(int, from_digits(digits, t)))


def _dtype(t: int, k: int) -> Any:
    return np.int64 if t**k <= 2**63 else object


def _places(t: int, k: int) -> Exact:
    return np.array([t**i for i in range(k)], dtype=_dtype(t, k))
