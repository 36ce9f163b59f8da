"""Finds the answer to one of NumPy's functions or ufuncs (NEP 13 and NEP 18), or refuses it."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from . import (  # noqa: F401, as each registers its functions
    arithmetic,
    division,
    linear,
    logic,
    matmul,
    norms,
    order,
    ranking,
    reals,
    reductions,
    shapes,
    statistics,
)
from .registry import ANSWERS, REALS, SMOOTH, Answer

_INSTEAD = {
    "take": "cy.lookup(table, x)",
}


def _answer(function: Any) -> Answer | None:
    """Any ufunc from one real to one real has one, even if it is not NumPy's own."""
    if function not in ANSWERS and isinstance(function, np.ufunc):
        smooth = reals.of_ufunc(function)
        return Answer(smooth, SMOOTH, "", REALS) if smooth else None
    return ANSWERS.get(function)


def is_answered(function: Any, *operands: object) -> bool:
    return (answer := _answer(function)) is not None and answer.needs.is_met(operands)


def _find(function: Any, operands: Sequence[object]) -> Callable[..., Any]:
    answer = _answer(function)
    if not answer or not answer.needs.is_met(operands):
        raise _unsupported(function.__name__, answer)
    return answer.function


def find_ufunc(
    ufunc: np.ufunc, method: str, operands: Sequence[object], options: Mapping[str, object]
) -> Callable[..., Any]:
    if method == "reduce" and ufunc.reduce in ANSWERS:
        return lambda *operands: call_function(ufunc.reduce, operands, options)
    if method != "__call__":
        raise _unsupported(f"{ufunc.__name__}.{method}", None)
    found = _find(ufunc, operands)
    if options:
        raise TypeError(
            f"np.{ufunc.__name__} takes no {next(iter(options))}= with encrypted arrays, and no "
            "plain array can take an encrypted result in place. Write a = a + x, not a += x."
        )
    return found


def call_function(function: Any, arguments: Sequence[Any], options: Mapping[str, Any]) -> Any:
    found = _find(function, [*arguments, *options.values()])
    try:
        inspect.signature(found).bind(*arguments, **options)
    except TypeError as error:
        raise TypeError(f"np.{function.__name__} on encrypted arrays: {error}.") from None
    return found(*arguments, **options)


def _unsupported(name: str, answer: Answer | None) -> TypeError:
    advice = f" Use {_INSTEAD[name]}." if name in _INSTEAD else ""
    advice += f" {answer.needs.advice}" if answer else ""
    return TypeError(f"np.{name} is not supported on encrypted arrays.{advice}")
