"""The operands of a function, of which some are encrypted and some plain."""

from __future__ import annotations

from ..._base.values import Exact
from ..._engine.ciphertext import Ctxt
from ..._engine.value import unwrap
from ..._runtime.array import Array

Operand = Array | Exact


def read_operands(*given: object) -> list[Operand]:
    """Return the data of encrypted arrays, and the others exactly. At least one is encrypted."""
    operands = list(map(unwrap, given))
    if any(isinstance(x, Ctxt) for x in operands):
        raise TypeError("This works on arrays, and a Ciphertext is none. Use ctx.encrypt.")
    like = next((x for x in operands if isinstance(x, Array)), None)
    if like is None:
        raise TypeError("An encrypted array cannot be an option here. Give it as an operand.")
    return [x if isinstance(x, Array) else like.read_plain(x) for x in operands]


def read_array(given: object) -> Array:
    """Return the data of a function's one operand."""
    (x,) = read_operands(given)
    assert isinstance(x, Array)
    return x
