"""Which of NumPy's functions and ufuncs encrypted arrays answer (NEP 13 and NEP 18)."""

from __future__ import annotations

import inspect
import operator
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from . import division, logic, matmul, norms, order, reals, reductions, shapes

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
}


def _operator(name: str) -> Callable[[Any, Any], Any]:
    """Call the encrypted operand's method, as a plain array's would come back here."""

    def apply(a: Any, b: Any) -> Any:
        a, b = (np.asarray(x) if isinstance(x, np.matrix) else x for x in (a, b))
        is_encrypted = getattr(a, "__array_ufunc__", ...) is None
        return getattr(a, f"__{name}__")(b) if is_encrypted else getattr(b, f"__r{name}__")(a)

    return apply


UFUNCS: dict[np.ufunc, Callable[..., Any]] = {
    np.add: _operator("add"),
    np.subtract: _operator("sub"),
    np.multiply: _operator("mul"),
    np.divide: division.divide,
    np.power: _operator("pow"),
    np.negative: operator.neg,
    np.positive: operator.pos,
    np.square: lambda x: x * x,
    np.matmul: matmul.matmul,
}
FUNCTIONS: dict[Any, Callable[..., Any]] = {
    np.sum: reductions.sum_,
    np.mean: reductions.mean,
    np.prod: reductions.prod,
    np.dot: matmul.dot,
    np.roll: shapes.roll,
    np.concatenate: shapes.concatenate,
    np.stack: shapes.stack,
    np.copy: lambda a: +a,
    np.zeros_like: shapes.zeros_like,
    np.reshape: lambda a, shape, order="C": a.reshape(shape, order=order),
    np.shape: lambda a: a.shape,
    np.ndim: lambda a: a.ndim,
    np.size: lambda a, axis=None: np.size(np.broadcast_to(0, a.shape), axis),
}

# These need reals: CKKS, or a tolerance. So does any other ufunc from one real to one real.
REAL_UFUNCS: dict[np.ufunc, Callable[..., Any]] = {
    np.float_power: lambda a, b: reals.power(np.multiply(a, 1.0), b),
    np.reciprocal: reals.reciprocal_of_reals,
    np.absolute: order.absolute,
    np.fabs: lambda x: order.absolute(x * 1.0),
    np.sign: order.sign,
    np.maximum: order.maximum,
    np.minimum: order.minimum,
    np.fmax: order.maximum,
    np.fmin: order.minimum,
    np.less: order.less,
    np.less_equal: order.less_equal,
    np.greater: order.greater,
    np.greater_equal: order.greater_equal,
    np.equal: order.equal,
    np.not_equal: order.not_equal,
    np.logical_and: logic.logical_and,
    np.logical_or: logic.logical_or,
    np.logical_xor: logic.logical_xor,
    np.logical_not: logic.logical_not,
    np.bitwise_and: logic.on_bools(logic.logical_and),
    np.bitwise_or: logic.on_bools(logic.logical_or),
    np.bitwise_xor: logic.on_bools(logic.logical_xor),
    np.invert: logic.on_bools(logic.logical_not),
}
REAL_FUNCTIONS: dict[Any, Callable[..., Any]] = {
    np.where: order.where,
    np.clip: order.clip,
    np.max: order.max_,
    np.amax: order.max_,
    np.min: order.min_,
    np.amin: order.min_,
    np.all: logic.all_,
    np.any: logic.any_,
    np.linalg.norm: norms.norm,
}


def find_ufunc(
    ufunc: np.ufunc, method: str, operands: Sequence[object], options: Mapping[str, object]
) -> Callable[..., Any]:
    on_reals = REAL_UFUNCS.get(ufunc) or reals.of_ufunc(ufunc)
    found = UFUNCS.get(ufunc) or (on_reals if reals.has_reals(*operands) else None)
    if method != "__call__":
        raise _unsupported(f"{ufunc.__name__}.{method}", False)
    if not found:
        raise _unsupported(ufunc.__name__, bool(on_reals))
    if options:
        raise TypeError(
            f"np.{ufunc.__name__} takes no {next(iter(options))}= with encrypted arrays, and no "
            "plain array can take an encrypted result in place. Write a = a + x, not a += x."
        )
    return found


def call_function(function: Any, arguments: Sequence[Any], options: Mapping[str, Any]) -> Any:
    on_reals = REAL_FUNCTIONS.get(function)
    has_reals = reals.has_reals(*arguments, *options.values())
    if not (found := FUNCTIONS.get(function) or (on_reals if has_reals else None)):
        raise _unsupported(function.__name__, bool(on_reals))
    try:
        inspect.signature(found).bind(*arguments, **options)
    except TypeError as error:
        raise TypeError(f"np.{function.__name__} on encrypted arrays: {error}.") from None
    return found(*arguments, **options)


def _unsupported(name: str, works_on_reals: bool) -> TypeError:
    advice = f" Use {_INSTEAD[name]}." if name in _INSTEAD else ""
    if works_on_reals:
        advice += " It works on reals, within cy.compile with a tolerance."
    return TypeError(f"np.{name} is not supported on encrypted arrays.{advice}")
