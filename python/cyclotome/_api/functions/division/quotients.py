"""``/`` and ``np.divide``."""

from __future__ import annotations

import operator

import numpy as np

from ...._base.integers import FOR_REALS
from ...._base.trace import traced
from ...._compiler.passes.chains import tighten
from ...._engine.value import Value, unwrap
from ...._runtime.array import Array
from ..operands import read_array
from ..reals import compiled, has_reals, is_compiled, reciprocal
from ..registry import SMOOTH
from ..softmax import as_softmax


@SMOOTH.answers(np.divide, cost="1 level by a plain divisor, else an approximation")
@traced("divide")
def divide(a: object, b: object) -> Array:
    """Return ``a / b``, of which one or both are encrypted."""
    if not isinstance(unwrap(b), Value):
        return read_array(a).divided_by(b)
    if not has_reals(b):
        raise TypeError(
            "There is no division (/) by an encrypted integer. Divide after decrypting, or use "
            f"cy.lookup on a small range. {FOR_REALS}"
        )
    dividend, divisor = unwrap(a), read_array(b)
    if not (is_compiled(dividend) and is_compiled(divisor)):
        return reciprocal(divisor).apply(operator.mul, dividend)
    x, y = (compiled(z, "quotient") for z in (read_array(a), divisor))
    if (quotient := as_softmax(x, y)) is None:
        tighten(compiled(quotient := reciprocal(y) * x, "quotient").node)
    return quotient
