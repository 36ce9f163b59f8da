"""NumPy's functions on encrypted arrays."""

from __future__ import annotations

import inspect
import math
import operator
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from . import _ranges
from ._array import Axes, EncryptedArray, evaluator_of, result_of
from ._bounds import Bounds, derive
from ._circuits import product
from ._encrypted import Encrypted, multiply_onward
from ._matmul import Operand, matmul, read_operands
from ._packing import layout
from ._trace import traced
from ._values import is_operand

_INSTEAD = {
    "equal": "cy.equal(x, y)",
    "not_equal": "1 - cy.equal(x, y)",
    "less": "cy.less(x, y)",
    "less_equal": "1 - cy.less(y, x)",
    "greater": "cy.less(y, x)",
    "greater_equal": "1 - cy.less(x, y)",
    "maximum": "cy.maximum(x, y)",
    "minimum": "-cy.maximum(-x, -y)",
    "absolute": "cy.maximum(x, -x)",
    "where": "cy.where(c, x, y)",
    "take": "cy.lookup(table, x)",
    "mean": "sum, and divide after decrypting",
}


def _unsupported(name: str) -> TypeError:
    advice = f" Use {_INSTEAD[name]}." if name in _INSTEAD else ""
    return TypeError(f"np.{name} is not supported on encrypted arrays.{advice}")


def _reflected(name: str) -> Callable[[Any, Any], Any]:
    def apply(a: Any, b: Any) -> Any:
        a, b = (np.asarray(x) if isinstance(x, np.matrix) else x for x in (a, b))
        ours = isinstance(a, EncryptedArray)
        return getattr(a, f"__{name}__")(b) if ours else getattr(b, f"__r{name}__")(a)

    return apply


_UFUNCS: dict[np.ufunc, Callable[..., Any]] = {
    np.add: _reflected("add"),
    np.subtract: _reflected("sub"),
    np.multiply: _reflected("mul"),
    np.power: _reflected("pow"),
    np.negative: operator.neg,
    np.positive: operator.pos,
    np.square: lambda x: x * x,
    np.matmul: matmul,
}


def apply_ufunc(
    ufunc: np.ufunc, method: str, operands: Sequence[object], options: Mapping[str, object]
) -> EncryptedArray:
    """Answer ``__array_ufunc__``, by which ``array + x`` comes too."""
    outputs: Any = options.get("out", ())
    if any(map(_is_foreign, (*operands, *outputs))):
        return NotImplemented  # type: ignore[no-any-return]
    if ufunc not in _UFUNCS or method != "__call__":
        raise _unsupported(ufunc.__name__ + ("" if method == "__call__" else f".{method}"))
    if options:
        raise TypeError(
            f"np.{ufunc.__name__} takes no {next(iter(options))}= with encrypted arrays, and no "
            "plain array can take an encrypted result in place. Write a = a + x, not a += x."
        )
    usable = (isinstance(x, EncryptedArray) or is_operand(x) for x in operands)
    return _UFUNCS[ufunc](*operands) if all(usable) else NotImplemented


def _is_foreign(x: object) -> bool:
    """Tell a type that answers ufuncs itself (NEP 13). pandas leaves its answer to us."""
    is_known = isinstance(x, EncryptedArray | np.ndarray) or hasattr(x, "__pandas_priority__")
    return hasattr(type(x), "__array_ufunc__") and not is_known


def apply_function(
    function: Any, types: Iterable[type], arguments: Sequence[Any], options: Mapping[str, Any]
) -> Any:
    """Answer ``__array_function__``, unless a type that we do not know takes part (NEP 18)."""
    if not all(issubclass(kind, EncryptedArray | np.ndarray) for kind in types):
        return NotImplemented
    if function not in _FUNCTIONS:
        raise _unsupported(function.__name__)
    try:
        inspect.signature(_FUNCTIONS[function]).bind(*arguments, **options)
    except TypeError as error:
        raise TypeError(f"np.{function.__name__} on encrypted arrays: {error}.") from None
    return _FUNCTIONS[function](*arguments, **options)


def sum_(a: EncryptedArray, axis: Axes = None, *, keepdims: bool = False) -> EncryptedArray:
    return a.sum(axis, keepdims=keepdims)


@traced("prod")
def prod(a: EncryptedArray, axis: Axes = None, *, keepdims: bool = False) -> EncryptedArray:
    """Multiply at the least depth, by halving 2**i of the factors for each bit i of their count."""
    rows, shape = a._as_rows(axis, keepdims)
    if not a.size:
        return a._zeros(shape) + 1
    factors = []
    while length := rows.shape[1]:
        width = 1 << length.bit_length() - 1
        part, rows = rows[:, :width], rows[:, width:]
        while width := width // 2:
            multiply = operator.mul if width == 1 else multiply_onward
            part = multiply(part[:, :width], part[:, width:])
        factors.append(part)
    return product(factors)._in_shape(shape)


def dot(a: object, b: object) -> EncryptedArray:
    x, y = read_operands(a, b)
    if not x.ndim or not y.ndim:
        return x * y if isinstance(x, EncryptedArray) else y * x  # type: ignore[return-value]
    if y.ndim <= 2:
        return matmul(x, y)
    others = (*y.shape[:-2], y.shape[-1])
    columns = transpose(y, (y.ndim - 2, *range(y.ndim - 2), y.ndim - 1))
    flat = matmul(x, columns.reshape(y.shape[-2], math.prod(others)))
    return flat._in_shape(x.shape[:-1] + others)


def roll(a: EncryptedArray, shift: Any, axis: Any = None) -> EncryptedArray:
    if isinstance(shift, Encrypted):
        raise TypeError("np.roll takes a plain shift.")
    return a._view(np.roll(a._places, shift, axis))


def transpose(a: Operand, axes: Any = None) -> Operand:
    if isinstance(a, EncryptedArray):
        return a._select(lambda places: places.transpose(axes))
    return a.transpose(axes)


def concatenate(arrays: Iterable[object], axis: int | None = 0) -> EncryptedArray:
    parts = _encrypt_all(arrays)
    if axis is None:
        parts, axis = [x.reshape(-1) for x in parts], 0
    evaluator = evaluator_of(parts)
    bounds = derive("concatenation", _ranges.hull, *(x._bounds for x in parts))
    evaluator.check_room(sum(len(x._packed.blocks) for x in parts))
    packed = layout.concatenate([x._packed for x in parts], axis)
    return result_of(parts, evaluator, packed, bounds)


def stack(arrays: Iterable[object], axis: int = 0) -> EncryptedArray:
    parts = _encrypt_all(arrays)
    if len({x.shape for x in parts}) > 1:
        raise ValueError("All arrays to stack must have the same shape.")
    return concatenate([x._view(np.expand_dims(x._places, axis)) for x in parts], axis)


def _encrypt_all(arrays: Iterable[object]) -> list[EncryptedArray]:
    """Turn the plain ones among some arrays into noiseless ciphertexts."""
    parts = read_operands(*arrays)
    like = next(x for x in parts if isinstance(x, EncryptedArray))
    for x in parts:
        if like._bounds and not isinstance(x, EncryptedArray):
            like._evaluator.admit(Bounds(_ranges.of_values(x)), "plain array")
    return [x if isinstance(x, EncryptedArray) else like._zeros(x.shape) + x for x in parts]


_FUNCTIONS: dict[Any, Callable[..., Any]] = {
    np.sum: sum_,
    np.prod: prod,
    np.dot: dot,
    np.roll: roll,
    np.concatenate: concatenate,
    np.stack: stack,
    np.transpose: transpose,
    np.reshape: lambda a, shape, order="C": a.reshape(shape, order=order),
    np.shape: lambda a: a.shape,
    np.ndim: lambda a: a.ndim,
    np.size: lambda a, axis=None: np.size(a._places, axis),
}
