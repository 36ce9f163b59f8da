"""Logic on bools, with NumPy's meaning."""

from __future__ import annotations

import functools
import operator
from collections.abc import Callable
from typing import Any

import numpy as np

from ..._base.dtypes import Bool, Integer
from ..._compiler.representation.parities import exclusive_or, parity_of_rows
from ..._ir.graph import Op
from ..._runtime.array import Array, compute
from .division.floors import remainder
from .operands import as_number, is_bool, is_exact, read_array, read_operands
from .order import as_bool, is_indicator, truth
from .reductions import Axes, as_rows, prod, sum_
from .registry import LOGIC

_HALVING = "log2(L) levels"
_BITWISE = "1 level for bits. Integers with a plain number: `%` at each end of a run of its 1s"


def _truths(a: object, b: object) -> list[Any]:
    """The encrypted one comes first."""
    return sorted(map(truth, read_operands(a, b)), key=lambda x: not isinstance(x, Array))


@LOGIC.answers(np.logical_and, cost="1 level")
def logical_and(a: object, b: object) -> Array:
    x, y = _truths(a, b)
    return as_bool(x * y)


@LOGIC.answers(np.logical_or, cost="1 level")
def logical_or(a: object, b: object) -> Array:
    """In this form, a chain of them is one product, which a program takes as a tree."""
    x, y = _truths(a, b)
    return as_bool(1 - (1 - x) * (1 - y))


@LOGIC.answers(np.logical_xor, cost="1 level")
def logical_xor(a: object, b: object) -> Array:
    x, y = _truths(a, b)
    if not isinstance(y, Array):
        return as_bool(x * (1 - 2 * y) + y)
    if x.evaluator.compiles:
        x.evaluator.check_room_for(np.broadcast_shapes(x.shape, y.shape))
        return compute(Op.XOR, [x, y], None, Bool((0, 1)))
    return as_bool(exclusive_or(x, y))


@LOGIC.answers(np.logical_not, cost="no level")
def logical_not(a: object) -> Array:
    return as_bool(1 - truth(read_array(a)))


@LOGIC.answers(np.invert, cost="no level")
def invert(a: object) -> Array:
    if not isinstance((x := read_array(a)).dtype, Integer):
        raise _not_bits()
    return logical_not(x) if is_bool(x) else -1 - x


@LOGIC.answers(np.all, cost=_HALVING)
def all_(a: object, axis: Axes = None, *, keepdims: bool = False) -> Array:
    return as_bool(prod(truth(read_array(a)), axis, keepdims=keepdims))


@LOGIC.answers(np.any, cost=_HALVING)
def any_(a: object, axis: Axes = None, *, keepdims: bool = False) -> Array:
    return logical_not(all_(logical_not(a), axis, keepdims=keepdims))


def parity(a: object, axis: Axes = None, *, keepdims: bool = False) -> Array:
    rows, shape = as_rows(truth(read_array(a)), axis, keepdims)
    return as_bool(parity_of_rows(rows).reshape(shape) if rows.size else rows.zeros(shape))


@LOGIC.answers(np.count_nonzero, cost="a sum, after a comparison unless they are bools")
def count_nonzero(a: object, axis: Axes = None, *, keepdims: bool = False) -> Array:
    return sum_(truth(read_array(a)), axis, keepdims=keepdims)


def _bitwise(logical: Callable[..., Array]) -> Callable[..., Array]:
    """Make a function of bools, and of integers that are 0 or 1, which stay integers."""

    def apply(*given: object, **options: Any) -> Array:
        operands = read_operands(*given)
        if not all(map(is_indicator, operands)):
            raise _not_bits()
        # Bounds that are private, as of bools that were encrypted with no range, choose nothing.
        result = logical(*(as_bool(x) if isinstance(x, Array) else x for x in operands), **options)
        return result if all(map(is_bool, given)) else as_number(result)

    return apply


def _with_masks(on_bits: Callable[..., Array], combine: Callable[[Any, Any], Any]) -> Any:
    """Let a function of bits also take any integers and a plain number, as in ``x & 0xFF``."""

    def apply(a: object, b: object) -> Array:
        x, mask = sorted(read_operands(a, b), key=lambda z: not isinstance(z, Array))
        is_mask = not isinstance(mask, Array) and not mask.ndim and is_exact(mask)
        if not (is_mask and isinstance(x.dtype, Integer)) or all(map(is_indicator, (x, mask))):
            return on_bits(a, b)
        whole, number = as_number(read_array(x)), int(np.asarray(mask))
        result: Array = combine(whole + number, _masked(whole, number))
        return result

    return apply


def _masked(x: Array, mask: int) -> Array:
    """Return ``x & mask``. A run of 1s, from bit i up to bit j, keeps x % 2**j - x % 2**i."""
    if mask < 0:
        return x - _masked(x, ~mask)
    edges = mask ^ (mask << 1)
    places = [i for i in range(edges.bit_length()) if edges >> i & 1]
    rests = [remainder(x, 1 << i) for i in places]
    runs = map(operator.sub, rests[1::2], rests[::2])
    return sum(runs, x.zeros(x.shape)).with_dtype(Integer((0, mask)))


def _not_bits() -> TypeError:
    return TypeError(
        "On encrypted arrays, &, | and ^ take bools, integers that are 0 or 1, or integers and one "
        "plain number, and ~ takes bools or exact integers. Put each comparison in brackets, as in "
        "(x > 0) & (x < 1). For the bits of an integer, use >> and %."
    )


def _as_method(reduction: Callable[..., Array]) -> Callable[..., Array]:
    """A ufunc's ``reduce`` takes the first axis, unless it is given another."""
    return functools.partial(reduction, axis=0)


# The last of each row gives the result from x + y and x & y.
for logical, bitwise, function, reduction, combine in (
    (np.logical_and, np.bitwise_and, logical_and, all_, lambda _, both: both),
    (np.logical_or, np.bitwise_or, logical_or, any_, operator.sub),
    (np.logical_xor, np.bitwise_xor, logical_xor, parity, lambda total, both: total - both * 2),
):
    LOGIC.answers(bitwise, cost=_BITWISE)(_with_masks(_bitwise(function), combine))
    LOGIC.answers(logical.reduce, cost=_HALVING)(_as_method(reduction))
    LOGIC.answers(bitwise.reduce, cost=_HALVING)(_as_method(_bitwise(reduction)))
