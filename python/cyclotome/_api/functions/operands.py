"""The operands of a function, of which some are encrypted and some plain."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple, TypeVar, cast

import numpy as np

from ..._base import exact, ranges
from ..._base.dtypes import (
    Bool,
    DType,
    Integer,
    Real,
    check_computable,
    declared_range,
    plain_dtype,
    result_dtype,
)
from ..._base.errors import EncodingError
from ..._base.facade import Facade
from ..._base.integers import read_exact
from ..._base.ranges import Range
from ..._base.values import NO_LIMIT, Exact, is_keyed
from ..._compiler.tracing import TracedArray
from ..._engine.base_ciphertext import BaseCtxt
from ..._engine.value import Value, unwrap
from ..._ir.graph import Op
from ..._runtime.array import Array, compute
from ..._runtime.evaluators.reals import RealEvaluator

Operand = Array | Exact
AnyOperand = TypeVar("AnyOperand", bound=Operand)


def read_operands(*given: object) -> list[Operand]:
    """Return the data of encrypted arrays, and the others exactly. At least one is encrypted."""
    operands = [stack_lists(unwrap(x)) for x in given]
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
    if _holds_encrypted(x := unwrap(operand)):
        return all(map(is_bool, x))
    return isinstance(x.dtype, Bool) if isinstance(x, Array) else np.asarray(x).dtype == bool


def read_arrays(given: Iterable[object]) -> list[Array]:
    """Do as `read_operands` does, and turn the plain ones into noiseless ciphertexts."""
    originals = list(given)
    operands = read_operands(*originals)
    like = next(x for x in operands if isinstance(x, Array))

    def encrypted(x: Operand, original: object) -> Array:
        if isinstance(x, Array):
            return x
        like.evaluator.check_range(like.dtype.of_plain(x), "plain array")
        constant = like.constant(x)
        return constant.with_dtype(Bool((0, 1))) if are_bools(like, original) else constant

    return list(map(encrypted, operands, originals))


def stack_lists(given: Any) -> Any:
    """Return nested lists as one array if anything in them is encrypted, and else as they are."""
    return stacked(read_arrays(given), 0) if _holds_encrypted(given) else given


def _holds_encrypted(given: object) -> bool:
    """Each list is looked at once, since it may be there many times, or hold itself."""
    waiting, seen = [given] if isinstance(given, list | tuple) else [], {id(given)}
    for items in waiting:
        if any(issubclass(kind, Facade | Array | list | tuple) for kind in set(map(type, items))):
            if any(isinstance(unwrap(x), Array) for x in items):
                return True
            inner = {id(x): x for x in items if isinstance(x, list | tuple) and id(x) not in seen}
            seen.update(inner)
            waiting += inner.values()
    return False


def joined(parts: Sequence[Array], axis: int) -> Array:
    dtype = result_dtype("concatenation", ranges.hull, *(x.dtype for x in parts))
    if all(isinstance(x.dtype, Bool) for x in parts):
        dtype = Bool((0, 1))
    return compute(Op.CONCATENATE, parts, axis, dtype)


def stacked(parts: Sequence[Array], axis: int) -> Array:
    if len({x.shape for x in parts}) > 1:
        raise ValueError("All arrays to stack must have the same shape.")
    return joined([x.view(np.expand_dims(x.places, axis)) for x in parts], axis)


def check_plain(refusal: str, option: object) -> None:
    if isinstance(unwrap(option), Value) or _holds_encrypted(option):
        raise TypeError(refusal)


def are_bools(*operands: object) -> bool:
    """The encrypted ones are asked first, which need not be read."""
    return all(map(is_bool, sorted(operands, key=lambda x: not isinstance(unwrap(x), Array))))


def as_number(x: AnyOperand) -> AnyOperand:
    """Return bools as integers, and any other array as it is."""
    if isinstance(x, Array) and isinstance(x.dtype, Bool):
        return cast(AnyOperand, x.with_dtype(Integer(x.dtype.bounds)))
    return x


def read_plain(values: object) -> Any:
    """Return integers exactly, whatever their dtype, and anything else as NumPy reads it."""
    try:
        return read_exact(values, *NO_LIMIT)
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
            read_exact(x, *NO_LIMIT)  # which refuses all but integers
    if any(x.dtype.kind in "fc" for x in operands):
        return operands, Arithmetic(np.add, np.multiply)
    return operands, Arithmetic(exact.add, exact.multiply)


def is_exact(x: Operand) -> bool:
    """Tell an encrypted operand that no real went into, or a plain one that has no floats."""
    if not isinstance(x, Array):
        return x.dtype.kind != "f"
    is_real = isinstance(x.dtype, Real) or (isinstance(x, TracedArray) and x.node.is_real)
    return not is_real and not isinstance(x.evaluator, RealEvaluator)


def dtype_of(x: Operand) -> DType:
    return x.dtype if isinstance(x, Array) else plain_dtype(x)


def range_of(x: Operand, name: str) -> Range:
    """Return the public range of an operand of the operation with this name."""
    return declared_range(dtype_of(x), name)
