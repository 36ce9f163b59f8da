"""Which of NumPy's functions and ufuncs encrypted arrays answer (NEP 13 and NEP 18)."""

from __future__ import annotations

import inspect
import operator
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from . import division, matmul, reductions, shapes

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


def find_ufunc(ufunc: np.ufunc, method: str, options: Mapping[str, object]) -> Callable[..., Any]:
    if ufunc not in UFUNCS or method != "__call__":
        raise _unsupported(ufunc.__name__ + ("" if method == "__call__" else f".{method}"))
    if options:
        raise TypeError(
            f"np.{ufunc.__name__} takes no {next(iter(options))}= with encrypted arrays, and no "
            "plain array can take an encrypted result in place. Write a = a + x, not a += x."
        )
    return UFUNCS[ufunc]


def call_function(function: Any, arguments: Sequence[Any], options: Mapping[str, Any]) -> Any:
    if function not in FUNCTIONS:
        raise _unsupported(function.__name__)
    try:
        inspect.signature(FUNCTIONS[function]).bind(*arguments, **options)
    except TypeError as error:
        raise TypeError(f"np.{function.__name__} on encrypted arrays: {error}.") from None
    return FUNCTIONS[function](*arguments, **options)


def _unsupported(name: str) -> TypeError:
    advice = f" Use {_INSTEAD[name]}." if name in _INSTEAD else ""
    return TypeError(f"np.{name} is not supported on encrypted arrays.{advice}")
