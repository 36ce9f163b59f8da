"""Polynomials of encrypted values."""

from __future__ import annotations

import contextlib
import functools

import numpy as np

from . import _ranges
from ._array import EncryptedArray, compute
from ._bounds import derive
from ._encrypted import E, Encrypted
from ._errors import EncodingError
from ._headroom import polynomial_of
from ._packing.polynomials import evaluate
from ._powers import Powers
from ._progress import Progress
from ._trace import traced
from ._values import read_exact

_MOST_COEFFICIENTS = 2**20


def polyval(coefficients: object, x: E) -> E:
    """Evaluate a polynomial with plain integer coefficients, lowest first.

    Degree d takes depth ``ceil(log2(d))`` and about ``2 * sqrt(d)`` products of ciphertexts, or
    fewer if the polynomial is sparse.

    The sums count as one of ``sum(abs(coefficients))`` terms, with each coefficient centred modulo
    t. They cost at most about log2 of that many bits of budget, once and not at each level, and
    ``spare_bits`` pays for what ``additions`` leaves. The defaults hold any coefficients modulo
    65537 up to degree 64. With a ``field``, coefficients are its elements, and any from t on makes
    it one level deeper.

    Examples
    --------
    >>> import cyclotome as cy
    >>> ctx, sk = cy.keygen(cy.Params.bfv(t=65537, depth=2), rotations=[])
    >>> sk.decrypt(cy.polyval([1, 0, 0, 2], ctx.encrypt([0, 1, 10])))
    array([   1,    3, 2001])
    """
    if not isinstance(x, Encrypted):
        raise TypeError(f"polyval works on encrypted values, but got {type(x).__name__}.")
    if isinstance(x, EncryptedArray):
        return _of_array(coefficients, x)  # type: ignore[return-value]
    terms = _read_terms(coefficients, x, x.params.t)
    with _within_depth(x, terms):
        constant = terms.pop(0, 0)
        with Progress("Terms", len(terms)) as progress:
            total = Powers(x, progress).evaluate(terms) if terms else x * 0
        return (total + constant if constant else total)._with_plain_operand()


@traced("polyval")
def _of_array(coefficients: object, x: EncryptedArray) -> EncryptedArray:
    terms = _read_terms(coefficients, x, None if x._bounds else x.params.t)
    padding = terms.get(0, 0) if x._packed.padding == 0 else None
    bounds_of = functools.partial(_ranges.of_polynomial, terms)
    # A declared range that overflows is reported first, as a larger t changes the parameters.
    declared = derive("polyval", bounds_of, x._bounds) if x.range else None
    if declared:
        x._evaluator.admit(declared, "polyval")
    with _within_depth(x, terms):
        bounds = declared or derive("polyval", bounds_of, x._bounds)
        y = compute("polyval", evaluate, [x], bounds, False, polynomial=terms, padding=padding)
    return y._with_plain_operand()


def _within_depth(x: Encrypted, terms: dict[int, int]) -> contextlib.AbstractContextManager[None]:
    degree = max(terms, default=0)
    has_elements = x._holds_elements and any(value >= x.params.t for value in terms.values())
    return polynomial_of(x, "polyval", degree, degree, plain_levels=has_elements)


def _read_terms(coefficients: object, x: Encrypted, t: int | None) -> dict[int, int]:
    """Return the non-zero coefficients by degree: as x's elements, modulo t or exactly."""
    if isinstance(coefficients, np.poly1d):
        raise EncodingError(
            "np.poly1d lists the highest coefficient first, and polyval takes the lowest first. "
            "Give p.coeffs[::-1]."
        )
    limit = f"polyval takes {_MOST_COEFFICIENTS} coefficients"
    values = read_exact(coefficients, _MOST_COEFFICIENTS, limit)
    if values.ndim != 1 or values.size == 0:
        raise EncodingError(f"polyval needs a list of coefficients, not the shape {values.shape}.")
    if x._holds_elements:
        values, t = x._context._encoder.elements(values), None
    reduced = (value % t if t else value for value in values.tolist())
    return {degree: value for degree, value in enumerate(reduced) if value}
