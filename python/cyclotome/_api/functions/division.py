"""``/`` and ``np.divide``."""

from __future__ import annotations

from ..._base.trace import traced
from ..._engine.value import Value, unwrap
from ..._runtime.array import Array
from .operands import read_array


@traced("divide")
def divide(a: object, b: object) -> Array:
    """Return ``a / b``, of which one or both are encrypted."""
    if isinstance(unwrap(b), Value):
        raise TypeError(
            "There is no division (/) by an encrypted value. Divide after decrypting, or use "
            "cy.lookup on a small range of integers."
        )
    return read_array(a).divided_by(b)
