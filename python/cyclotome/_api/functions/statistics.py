"""Means, variances and correlations. All are real, and so need CKKS or a tolerance."""

from __future__ import annotations

import functools
from dataclasses import replace
from typing import Any

import numpy as np

from ..._base import intervals
from ..._base.dtypes import as_real
from ..._base.errors import RangeError
from ..._base.reals import Floats, read_reals
from ..._base.trace import traced
from ..._runtime.array import Array
from .division import divide
from .matmul import matmul
from .operands import joined, read_array, read_arrays, read_operands
from .reals import as_reals, bounds_of, compiled, is_compiled, real_power
from .reductions import Axes, as_rows, read_axes, sum_
from .registry import FRACTIONS, STATISTICS

_MAX_UNLIKENESS = 16
_SLACK = 2.0**-40  # of a bound that was worked out in float64, for the roundings in both


def _ends_of_rows(rows: Array) -> tuple[Floats, Floats]:
    """Return columns of the least and the greatest value that each row may hold."""
    ends = bounds_of(rows) if is_compiled(rows) else as_real(rows.dtype).bounds
    low, high = map(np.atleast_2d, ends)
    return low.min(1, keepdims=True), high.max(1, keepdims=True)


def _within(x: Array, low: Any, high: Any) -> Array:
    """Note bounds on real elements that interval arithmetic does not find."""
    low, high = low - _SLACK * abs(low), high + _SLACK * abs(high)
    if is_compiled(x):
        return compiled(x, "statistic").within(low, high)
    known = as_real(x.dtype)
    ends = max(known.bounds[0], float(low.min())), min(known.bounds[1], float(high.max()))
    return x.with_dtype(replace(known, bounds=ends))


@STATISTICS.answers(np.mean, cost="a sum, and 1 level", needs=FRACTIONS)
@traced("mean")
def mean(a: object, axis: Axes = None, *, keepdims: bool = False) -> Array:
    rows, shape = as_rows(read_array(a), axis, keepdims)
    if not rows.shape[1] and rows.shape[0]:
        raise ValueError("There is no mean of no elements.")
    return sum_(rows, 1).divided_by(rows.shape[1] or 1).reshape(shape)


@STATISTICS.answers(
    np.average, cost="a sum, and 1 level; a division for encrypted weights", needs=FRACTIONS
)
@traced("average")
def average(
    a: object, axis: Axes = None, weights: object = None, *, keepdims: bool = False
) -> Array:
    if weights is None:
        return mean(a, axis, keepdims=keepdims)
    x, w = read_operands(a, weights)
    w = _along(w, x.shape, axis)
    if isinstance(w, Array):
        total = sum_(x * w, axis, keepdims=keepdims)
        result = divide(total, sum_(w, axis, keepdims=keepdims))
        is_convex = as_real(w.dtype).bounds[0] >= 0
    else:
        w = read_reals(w, *read_array(x).evaluator.element_limit)
        if not np.all(totals := w.sum(axis, keepdims=True)):
            raise ZeroDivisionError("The weights sum to zero, so they cannot be normalized.")
        result, is_convex = sum_(x * (w / totals), axis, keepdims=keepdims), bool(np.all(w >= 0))
    if not (is_convex and x.size):
        return result
    ends = as_real(x.dtype).bounds if isinstance(x, Array) else intervals.of_values(x)
    return _within(result, *np.array(ends))


def _along(weights: Any, shape: tuple[int, ...], axis: Any) -> Any:
    """Give weights as many axes as the array has, if they have only those of the average."""
    if weights.shape == shape:
        return weights
    if axis is None:
        raise TypeError(f"Weights of the shape {weights.shape} need an axis of the shape {shape}.")
    axes = read_axes(axis, len(shape))
    if weights.shape != tuple(shape[i] for i in axes):
        raise ValueError(f"The weights {weights.shape} do not match the axes {axes} of {shape}.")
    own = [length if i in axes else 1 for i, length in enumerate(shape)]
    return weights.transpose(np.argsort(axes)).reshape(own)


def _shifted(rows: Array) -> tuple[Array, Floats]:
    """Move each row's range until it holds 0, so that no large terms cancel.

    Also return a column of half the widths, which bound the standard deviations (Popoviciu).
    """
    low, high = _ends_of_rows(rows)
    offsets, x = np.clip(0, low, high), as_reals(rows)
    return x - offsets if offsets.any() else x, high / 2 - low / 2


def _deviations(rows: Array) -> tuple[Array, Floats]:
    """Return each row less its mean, and a column of bounds on their standard deviations."""
    terms, spread = _shifted(rows)
    return terms - mean(terms, 1, keepdims=True), spread


def _degrees_of_freedom(count: int, ddof: Any) -> float:
    if not count - ddof > 0:
        raise ValueError(f"{count} elements with ddof={ddof} leave no degree of freedom.")
    return float(count - ddof)


@STATISTICS.answers(
    np.var, cost="two sums and 2 levels, or 3 and a broadcast if compiled", needs=FRACTIONS
)
@traced("var")
def var(a: object, axis: Axes = None, *, ddof: float = 0, keepdims: bool = False) -> Array:
    rows, shape = as_rows(read_array(a), axis, keepdims)
    if not rows.shape[0]:
        return as_reals(rows.zeros(shape))
    count = rows.shape[1]
    divisor = _degrees_of_freedom(count, ddof)
    if is_compiled(rows):  # where a range may be far too wide for the shorter way below
        terms, spread = _deviations(rows)
        result = sum_(terms * terms, 1, keepdims=True).divided_by(divisor)
    else:
        terms, spread = _shifted(rows)
        root = sum_(terms, 1, keepdims=True).divided_by((count * divisor) ** 0.5)
        result = sum_(terms * terms, 1, keepdims=True).divided_by(divisor) - root * root
    return _within(result, np.zeros(()), spread**2 * (count / divisor)).reshape(shape)


@STATISTICS.answers(np.std, cost="a variance, and a square root", needs=FRACTIONS)
@traced("std")
def std(a: object, axis: Axes = None, *, ddof: float = 0, keepdims: bool = False) -> Array:
    return real_power(var(a, axis, ddof=ddof, keepdims=keepdims), 0.5, "standard deviation")


def _variables(m: object, y: object, rowvar: bool) -> Array:
    """Return a matrix with a row for each variable."""
    parts = []
    for x in read_arrays([m] if y is None else [m, y]):
        if x.ndim > 2:
            raise ValueError(f"The variables are a vector or a matrix, not the shape {x.shape}.")
        parts.append(x.reshape(1, -1) if x.ndim < 2 else x if rowvar else x.transpose())
    return functools.reduce(lambda a, b: joined([a, b], 0), parts)


def _covariances(rows: Array, ddof: float) -> Array:
    count, length = rows.shape
    divisor = _degrees_of_freedom(length, ddof)
    if not count:
        return as_reals(rows.zeros((0, 0)))
    deviations, spread = _deviations(rows)
    most = length * spread * spread.T
    products = matmul(deviations, deviations.transpose())
    return _within(products, np.where(np.eye(count), 0, -most), most).divided_by(divisor)


@STATISTICS.answers(np.cov, cost="a mean, a matrix product, and 1 level", needs=FRACTIONS)
@traced("cov")
def cov(
    m: object, y: object = None, rowvar: bool = True, bias: bool = False, ddof: int | None = None
) -> Array:
    matrix = _covariances(_variables(m, y, rowvar), int(not bias) if ddof is None else ddof)
    return matrix.view(matrix.places.squeeze())


@STATISTICS.answers(
    np.corrcoef, cost="a covariance, an inverse square root, and 2 levels", needs=FRACTIONS
)
def corrcoef(x: object, y: object = None, rowvar: bool = True) -> Array:
    variables = compiled(_variables(x, y, rowvar), "correlation")
    low, high = _ends_of_rows(variables)
    # Errors are absolute, so variables of unlike sizes are first brought to one.
    if (widths := high - low).size and 0 < _MAX_UNLIKENESS * widths.min() < widths.max():
        variables = compiled(variables * (1 / widths), "correlation")
    matrix = compiled(_covariances(variables, 0), "correlation")
    try:
        scales = real_power(matrix.view(matrix.places.diagonal()), -0.5, "correlation")
    except RangeError as error:
        raise RangeError(
            "np.corrcoef divides by standard deviations, whose ranges hold 0. Give cy.compile "
            "samples=, in which each variable varies, or return np.cov and divide after decrypting."
        ) from error
    result = _within(matrix * (scales[:, None] * scales), *np.array([-1.0, 1.0]))
    return result.view(result.places.squeeze())
