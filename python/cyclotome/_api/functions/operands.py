"""The operands of a function, of which some are encrypted and some plain."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import numpy as np

from ..._base import exact
from ..._base.dtypes import Bool, Integer, check_computable
from ..._base.errors import EncodingError
from ..._base.values import Exact, is_keyed, read_exact
from ..._engine.base_ciphertext import BaseCtxt
from ..._engine.value import unwrap
from ..._runtime.array import Array

Operand = Array | Exact


def read_operands(*given: object) -> list[Operand]:
    """Return the data of encrypted arrays, and the others exactly. At least one is encrypted."""
    operands = list(map(unwrap, given))
    if any(isinstance(x, BaseCtxt) for x in operands):
        raise TypeError("This works on arrays, and a Ciphertext is none. Use ctx.encrypt.")
    check_computable(*(x.dtype for x in operands if isinstance(x, Array)))
    like = next((x for x in operands if isinstance(x, Array)), None)
    if like is None:
        raise TypeError("An encrypted array cannot be an option here. Give it as an operand.")
    return [x if isinstance(x, Array) else like.read_plain(x) for x in operands]


def read_array(given: object) -> Array:
    """Return the data of a function's one operand."""
    (x,) = read_operands(given)
    assert isinstance(x, Array)
    return x


def is_bool(operand: object) -> bool:
    x = unwrap(operand)
    return isinstance(x.dtype, Bool) if isinstance(x, Array) else np.asarray(x).dtype == bool


def as_number(x: Array) -> Array:
    """Return bools as integers, and any other array as it is."""
    return x.with_dtype(Integer(x.dtype.bounds)) if isinstance(x.dtype, Bool) else x


def read_plain(values: object) -> Any:
    """Return integers exactly, whatever their dtype, and anything else as NumPy reads it."""
    try:
        return read_exact(values, sys.maxsize, "no array has so many")
    except EncodingError:
        if is_keyed(type(values)):
            raise
        return np.asarray(values)


class Arithmetic(NamedTuple):
    add: Callable[[Any, Any], Any]
    multiply: Callable[[Any, Any], Any]


def plain_arithmetic(given: Iterable[object]) -> tuple[list[Any], Arithmetic]:
    """Read plain operands. If all are integers, their arithmetic never overflows."""
    operands = list(map(read_plain, given))
    for x in operands:
        if x.dtype.kind not in "biufc":
            read_exact(x, sys.maxsize, "no array has so many")  # which refuses all but integers
    if any(x.dtype.kind in "fc" for x in operands):
        return operands, Arithmetic(np.add, np.multiply)
    return operands, Arithmetic(exact.add, exact.multiply)
