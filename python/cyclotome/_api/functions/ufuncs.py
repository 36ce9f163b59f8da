"""Any ufunc from one real to one real, be it NumPy's or another library's."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from ..._circuits.approximations.functions import EXP, LOG1P, RealFunction
from ..._runtime.array import Array
from .operands import read_array
from .reals import apply, as_reals, compiled, is_compiled, logarithm, real_power
from .registry import REALS, SMOOTH
from .softmax import as_log_sum_exp

# Near a root's vertical tangent, a series gains accuracy only in proportion to its degree. So it
# must have both to spare.
_SHARE_OF_TOLERANCE, _MAX_DEGREE = 1 / 16, 1023

_ARCSIN, _ARCSINH = (RealFunction(x.__name__, x) for x in (np.arcsin, np.arcsinh))


def of_ufunc(ufunc: np.ufunc) -> Callable[[object], Array] | None:
    """Return what applies a ufunc to an encrypted array, if it takes one real to one real."""
    if ufunc.nin != 1 or "d->d" not in ufunc.types:
        return None
    return lambda a: _apply_ufunc(ufunc, read_array(a))


def _apply_ufunc(ufunc: np.ufunc, x: Array) -> Array:
    if ufunc in _OWN_METHODS:
        return _OWN_METHODS[ufunc](x)
    function = RealFunction(ufunc.__name__, ufunc)
    if ufunc in _BY_ROOTS and is_compiled(x) and x.size and not _has_short_series(function, x):
        return _BY_ROOTS[ufunc](as_reals(x))
    return apply(function, x)


def _has_short_series(function: RealFunction, x: Array) -> bool:
    """A range that leaves the domain is left to `apply`, which fits it to samples or refuses it."""
    traced = compiled(x, function.name).fitted()
    domain, tolerance = traced.node.interval, traced.evaluator.tolerance
    assert tolerance
    if not np.isfinite(function(np.array(domain))).all():
        return True
    return bool(function.as_series(domain, _SHARE_OF_TOLERANCE * tolerance, _MAX_DEGREE))


def _log(x: Array) -> Array:
    found = as_log_sum_exp(x)
    return logarithm(x) if found is None else found


def _arcsin(x: Any) -> Array:
    """Take the sine of half the angle, which stays away from ±1."""
    half = real_power(1 + x, 0.5, "arcsin") - real_power(1 - x, 0.5, "arcsin")
    return apply(_ARCSIN, half * 0.5) * 2


def _arccosh(x: Array) -> Array:
    return apply(_ARCSINH, real_power(x - 1, 0.5, "arccosh") * 0.5**0.5) * 2


def _cbrt(x: Array) -> Array:
    low, high = compiled(x, "cbrt").node.interval
    if low < 0 < high:
        return apply(RealFunction("cbrt", np.cbrt), x)
    sign = 1 if low >= 0 else -1
    return real_power(x * sign, 1 / 3, "cbrt") * sign


_OWN_METHODS: dict[np.ufunc, Callable[[Array], Array]] = {
    np.exp: lambda x: apply(EXP, x),
    np.log: _log,
    np.log2: lambda x: _log(x) * (1 / np.log(2)),
    np.log10: lambda x: _log(x) * (1 / np.log(10)),
    np.log1p: lambda x: apply(LOG1P, x),
    np.sqrt: lambda x: real_power(x, 0.5, "sqrt"),
    np.conjugate: lambda x: x,
}
_BY_ROOTS: dict[np.ufunc, Callable[[Array], Array]] = {
    np.arcsin: _arcsin,
    np.arccos: lambda x: -_arcsin(x) + np.pi / 2,
    np.arccosh: _arccosh,
    np.cbrt: _cbrt,
}

# Dispatch finds any other by `of_ufunc` too. These are named for the docs' table.
for _ufunc in (np.exp, np.log, np.log2, np.log10, np.log1p, np.sqrt, np.tanh, np.sin, np.cos):
    if _function := of_ufunc(_ufunc):
        SMOOTH.answers(_ufunc, cost="an approximation", needs=REALS)(_function)
