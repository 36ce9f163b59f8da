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
from .ufuncs import of_ufunc

# The nearest thing to what has no answer.
ALTERNATIVES = {
    "nonzero flatnonzero argwhere extract compress": (
        "The shape of its result would depend on the values. Use np.where(mask, x, 0) or "
        "np.count_nonzero."
    ),
    "unique unique_counts unique_values": "Use np.bincount, np.isin or np.sort.",
    "percentile quantile": "Use np.median, or index np.sort(x).",
    "partition argpartition": "Use np.sort or np.argsort.",
    "ptp": "Write x.max() - x.min().",
    "digitize": "Use np.searchsorted(bins, x, side='right').",
    "select choose piecewise": "Use np.where.",
    "interp": "Use cy.lookup on integers, or add up np.clip for each piece.",
    "take_along_axis": "Multiply by indices[..., None] == np.arange(length), and sum.",
    "round around fix": "Round after decrypting. Integers have //.",
    "cumprod": "Use np.prod on each slice.",
    "cumulative_sum add.accumulate": "Use np.cumsum.",
    "ediff1d gradient": "Use np.diff.",
    "add.reduce nansum": "Use np.sum.",
    "multiply.reduce nanprod": "Use np.prod.",
    "maximum.reduce minimum.reduce nanmax nanmin": "Use np.max or np.min.",
    "nanmean nanvar nanstd nanmedian": "No element is NaN. Use np.mean, np.var or their kin.",
    "isnan isinf isfinite nan_to_num": "Every element is finite.",
    "add.outer subtract.outer multiply.outer": "Broadcast, as in x[:, None] + y.",
    "add.at": "Use np.bincount with weights.",
    "vdot vecdot cross multi_dot matrix_power": "Use np.einsum or @.",
    "solve inv lstsq": "Use @ with a plain inverse, or decrypt X.T @ X and X.T @ y and solve then.",
    "fft rfft": "Use @ with the real and the imaginary parts of the transform's matrix.",
    "block insert delete hsplit vsplit dsplit": "Use np.concatenate, np.split or an index.",
    "allclose isclose": "Write abs(x - y) <= tolerance.",
    "array_equal array_equiv": "Write (x == y).all(), or decrypt them.",
    "item tolist": "Decrypt it first.",
}


def _answer(function: Any) -> Answer | None:
    """Any ufunc from one real to one real has one, even if it is not NumPy's own."""
    if function not in ANSWERS and isinstance(function, np.ufunc):
        smooth = of_ufunc(function)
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
    options = {k: x for k, x in options.items() if x is not None or k not in ("out", "dtype")}
    try:
        inspect.signature(found).bind(*arguments, **options)
    except TypeError as error:
        raise TypeError(f"np.{function.__name__} on encrypted arrays: {error}.") from None
    return found(*arguments, **options)


def alternative_to(name: str) -> str:
    found = (advice for names, advice in ALTERNATIVES.items() if name in names.split())
    return next(found, "The manual lists what works, in reference/numpy.md.")


def _unsupported(name: str, answer: Answer | None) -> TypeError:
    if answer:
        return TypeError(f"np.{name} is not supported on these arrays. {answer.needs.advice}")
    return TypeError(f"np.{name} is not supported on encrypted arrays. {alternative_to(name)}")
