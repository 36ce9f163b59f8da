"""Polynomials of encrypted values."""

from __future__ import annotations

import contextlib
import functools
from collections.abc import Callable
from typing import Any, cast

import numpy as np

from .._base import intervals, ranges
from .._base.dtypes import DType, Integer, Real, real_result, result_dtype
from .._base.errors import EncodingError
from .._base.facade import data_of, wrap
from .._base.progress import Progress
from .._base.reals import read_complex, read_numbers, read_reals
from .._base.trace import traced, untraced
from .._base.values import Exact, read_exact
from .._circuits.powers import Powers
from .._engine.ciphertext import Ctxt
from .._engine.ckks.ciphertext import RealCtxt
from .._engine.keys import Keys
from .._ir.graph import Op
from .._ir.layout import Layout, Packed
from .._ir.program import is_fractional
from .._runtime.array import Array, compute
from .._runtime.headroom import checking_depth
from .._runtime.packed import PackedArray
from .._runtime.real_evaluator import RealEvaluator
from .encrypted import Encrypted
from .functions.operands import plain_arithmetic

_MAX_COEFFICIENTS = 2**20


def polyval(coefficients: object, x: Any) -> Any:
    """Evaluate a polynomial with plain coefficients, lowest first.

    Degree d takes depth ``ceil(log2(d))`` and about ``2 * sqrt(d)`` products of ciphertexts, or
    fewer if the polynomial is sparse.

    The sums count as one of ``sum(abs(coefficients))`` terms, with each coefficient centred modulo
    t. They cost at most about log2 of that many bits of budget, once and not at each level, and
    ``spare_bits`` pays for what ``additions`` leaves. The defaults hold any coefficients modulo
    65537 up to degree 64. With a ``field``, coefficients are its elements, and any from t on makes
    it one level deeper. A plain x gives the plain answer.

    Under CKKS the coefficients are reals, or complex for a `Ciphertext`, and the depth is
    ``ceil(log2(d + 1))``. Only the result has to meet the tolerance, but the errors grow with the
    powers of x's range, so scale x to about (-1, 1) for a high degree.

    Examples
    --------
    >>> import cyclotome as cy
    >>> ctx, sk = cy.keygen(cy.Params.bfv(t=65537, depth=2), rotations=[])
    >>> sk.decrypt(cy.polyval([1, 0, 0, 2], ctx.encrypt([0, 1, 10])))
    array([   1,    3, 2001])
    """
    if not isinstance(x, Encrypted):
        return _of_plain(coefficients, x)
    data = data_of(x)
    if isinstance(data, RealCtxt):
        return wrap(_of_real_ctxt(coefficients, data).with_plain_operand())
    y = _of_array(coefficients, data) if isinstance(data, Array) else _of_ctxt(coefficients, data)
    return wrap(y.with_plain_operand())


def _of_plain(coefficients: object, x: object) -> Any:
    try:
        values = _read_coefficients(coefficients)
    except EncodingError:
        values = _read_coefficients(coefficients, read_complex)
    (values, x), (add, multiply) = plain_arithmetic([values, x])
    total = np.zeros(np.shape(x), dtype=np.int64)
    for degree in reversed(range(len(values))):
        total = add(multiply(total, x), values[degree, ...])
    return total


@traced("polyval")
def _of_real_ctxt(coefficients: object, x: RealCtxt) -> RealCtxt:
    """Take its slots as an array. Complex ones lie in no interval."""
    evaluator, most = RealEvaluator(x.keys), x.native.magnitude
    packed = Packed(((x.native,),), Layout.dense(x.shape, evaluator.n), None)
    dtype = Real((-most, most) if x.native.is_real else intervals.EVERYTHING)

    def evaluate(reals: object) -> RealCtxt:
        (y,) = _of_array(reals, PackedArray(evaluator, packed, dtype)).ciphertexts()
        return x.derive(y.native)

    values = _read_coefficients(coefficients, read_complex)
    with untraced():
        if np.iscomplexobj(values):
            return evaluate(values.real) + evaluate(values.imag) * 1j
        return evaluate(coefficients)


def _of_ctxt(coefficients: object, x: Ctxt) -> Ctxt:
    terms = _read_terms(coefficients, x, x.keys.params.t)
    with _within_depth(x, terms):
        constant = terms.pop(0, 0)
        with Progress("Terms", len(terms)) as progress:
            total = Powers(x, progress).evaluate(terms) if terms else x * 0
        return total + constant if constant else total


@traced("polyval")
def _of_array(coefficients: object, x: Array) -> Array:
    if x.evaluator.has_reals and isinstance(x.dtype, Integer | Real):
        return _among_reals(coefficients, x)
    terms = _read_terms(
        coefficients, x, None if isinstance(x.dtype, Integer) else x.evaluator.moduli[0]
    )
    rule = functools.partial(ranges.of_polynomial, terms)
    # A declared range that overflows is reported first, as a larger t changes the parameters.
    if declared := x.dtype.public_range and result_dtype("polyval", rule, x.dtype):
        x.evaluator.check_range(declared, "polyval")
    with _within_depth(x, terms):
        dtype = declared or result_dtype("polyval", rule, x.dtype)
        return compute(Op.POLYNOMIAL, [x], tuple(terms.items()), dtype)


def _among_reals(coefficients: object, x: Array) -> Array:
    """The result is real, unless x and all the coefficients are integers."""
    values = _read_coefficients(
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


def _within_depth(
    x: Ctxt | Array, terms: dict[int, int]
) -> contextlib.AbstractContextManager[None]:
    degree = max(terms, default=0)
    has_elements = x.is_in_field and any(
        value >= x.keys.params.cube.prime for value in terms.values()
    )
    return checking_depth(x, "polyval", degree, degree, plain_levels=has_elements)


def _read_coefficients(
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


def _read_terms(coefficients: object, x: Ctxt | Array, t: int | None) -> dict[int, int]:
    """Return the non-zero coefficients by degree: as x's elements, modulo t or exactly."""
    values = _read_coefficients(coefficients)
    if x.is_in_field:
        values, t = cast(Keys, x.keys).encoder.check_elements(values), None
    reduced = (value % t if t else value for value in values.tolist())
    return {degree: value for degree, value in enumerate(reduced) if value}
