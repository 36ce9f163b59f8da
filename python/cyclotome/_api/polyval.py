"""Polynomials of encrypted values."""

from __future__ import annotations

from typing import Any

import numpy as np

from .._base import intervals
from .._base.dtypes import Real
from .._base.errors import EncodingError
from .._base.facade import data_of, wrap
from .._base.progress import Progress
from .._base.reals import read_complex
from .._base.trace import traced, untraced
from .._circuits.powers import Powers
from .._engine.ciphertext import Ctxt
from .._engine.ckks.ciphertext import RealCtxt
from .._ir.layout import Layout
from .._ir.packed import Packed
from .._runtime.array import Array
from .._runtime.evaluators.reals import RealEvaluator
from .._runtime.packed import PackedArray
from .encrypted import Encrypted
from .functions.linear.terms import of_array, read_coefficients, read_terms, within_depth
from .functions.operands import plain_arithmetic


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
    y = of_array(coefficients, data) if isinstance(data, Array) else _of_ctxt(coefficients, data)
    return wrap(y.with_plain_operand())


def _of_plain(coefficients: object, x: object) -> Any:
    try:
        values = read_coefficients(coefficients)
    except EncodingError:
        values = read_coefficients(coefficients, read_complex)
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
        (y,) = of_array(reals, PackedArray(evaluator, packed, dtype)).ciphertexts()
        return x.derive(y.native)

    values = read_coefficients(coefficients, read_complex)
    with untraced():
        if np.iscomplexobj(values):
            return evaluate(values.real) + evaluate(values.imag) * 1j
        return evaluate(coefficients)


def _of_ctxt(coefficients: object, x: Ctxt) -> Ctxt:
    terms = read_terms(coefficients, x, x.keys.params.t)
    with within_depth(x, terms):
        constant = terms.pop(0, 0)
        with Progress("Terms", len(terms)) as progress:
            total = Powers(x, progress).evaluate(terms) if terms else x * 0
        return total + constant if constant else total
