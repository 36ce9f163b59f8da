"""Polynomials with plain coefficients, lowest first: reading them, and their value on an array."""

from __future__ import annotations

import contextlib
import functools
from collections.abc import Callable
from typing import cast

import numpy as np

from ...._base import intervals, ranges
from ...._base.dtypes import DType, Integer, Real, real_result, result_dtype
from ...._base.errors import EncodingError
from ...._base.integers import read_exact
from ...._base.reals import read_numbers, read_reals
from ...._base.trace import traced
from ...._base.values import Exact
from ...._engine.ciphertext import Ctxt
from ...._engine.keys import Keys
from ...._ir.graph import Op
from ...._ir.program import is_fractional
from ...._runtime.array import Array, compute
from ...._runtime.headroom import checking_depth

_MAX_COEFFICIENTS = 2**20


@traced("polyval")
def of_array(coefficients: object, x: Array) -> Array:
    if x.evaluator.has_reals and isinstance(x.dtype, Integer | Real):
        return _among_reals(coefficients, x)
    terms = read_terms(
        coefficients, x, None if isinstance(x.dtype, Integer) else x.evaluator.moduli[0]
    )
    rule = functools.partial(ranges.of_polynomial, terms)
    # A declared range that overflows is reported first, as a larger t changes the parameters.
    if declared := x.dtype.public_range and result_dtype("polyval", rule, x.dtype):
        x.evaluator.check_range(declared, "polyval")
    with within_depth(x, terms):
        dtype = declared or result_dtype("polyval", rule, x.dtype)
        return compute(Op.POLYNOMIAL, [x], tuple(terms.items()), dtype)


def _among_reals(coefficients: object, x: Array) -> Array:
    """The result is real, unless x and all the coefficients are integers."""
    values = read_coefficients(
        coefficients, read_reals if isinstance(x.dtype, Real) else read_numbers
    )
    terms = {degree: value for degree, value in enumerate(values.tolist()) if value}
    taken = dict(terms)
    if degree := max(terms, default=0):  # its coefficient sets the depth
        taken[degree] = x.disguise(values[degree, ...], coefficients).item()
    factors = max((k + is_fractional(value) for k, value in taken.items() if k), default=1)
    x.check_levels((factors - 1).bit_length(), "polyval")
    if values.dtype.kind == "f":
        rule = functools.partial(intervals.of_polynomial, terms)
        dtype: DType = real_result("polyval", rule, x.dtype)
    else:
        dtype = result_dtype("polyval", functools.partial(ranges.of_polynomial, terms), x.dtype)
    return compute(Op.POLYNOMIAL, [x], tuple(taken.items()), dtype)


def within_depth(x: Ctxt | Array, terms: dict[int, int]) -> contextlib.AbstractContextManager[None]:
    degree = max(terms, default=0)
    has_elements = x.is_in_field and any(
        value >= x.keys.params.cube.prime for value in terms.values()
    )
    return checking_depth(x, "polyval", degree, degree, plain_levels=has_elements)


def read_coefficients(
    coefficients: object, read: Callable[[object, int, str], Exact] = read_exact
) -> Exact:
    if isinstance(coefficients, np.poly1d):
        raise EncodingError(
            "np.poly1d lists the highest coefficient first, and polyval takes the lowest first. "
            "Give p.coeffs[::-1]."
        )
    limit = f"polyval takes {_MAX_COEFFICIENTS} coefficients"
    values = read(coefficients, _MAX_COEFFICIENTS, limit)
    if values.ndim != 1 or values.size == 0:
        raise EncodingError(f"polyval needs a list of coefficients, not the shape {values.shape}.")
    return values


def read_terms(coefficients: object, x: Ctxt | Array, t: int | None) -> dict[int, int]:
    """Return the non-zero coefficients by degree: as x's elements, modulo t or exactly."""
    values = read_coefficients(coefficients)
    if x.is_in_field:
        values, t = cast(Keys, x.keys).encoder.check_elements(values), None
    reduced = (value % t if t else value for value in values.tolist())
    return {degree: value for degree, value in enumerate(reduced) if value}
