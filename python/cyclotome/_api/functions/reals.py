"""Smooth functions of reals: powers, exponentials and logarithms."""

from __future__ import annotations

import reprlib
from typing import Any

import numpy as np

from ..._base import exact, intervals
from ..._base.dtypes import DType, Integer, Real, as_real
from ..._base.errors import NoiseBudgetError, RangeError
from ..._base.integers import whole_number
from ..._base.intervals import show
from ..._base.reals import Floats, read_reals
from ..._base.trace import record
from ..._circuits.approximations.functions import EXP, LOG, SIGMOID, Power, RealFunction
from ..._circuits.approximations.methods import Application
from ..._compiler.passes import ranges
from ..._compiler.passes.chains import is_by_scalar, tighten
from ..._compiler.passes.maxima import is_exp
from ..._compiler.tracing import TracedArray
from ..._engine.ckks.keys import RealKeys
from ..._engine.value import unwrap
from ..._ir.graph import Node, Op
from ..._ir.program import is_fractional
from ..._runtime.array import Array, compute
from .operands import Operand, read_array
from .registry import REALS, SMOOTH

_EAGER_SHARE = 1 / 16  # of the tolerance, for one function outside a compiled one
_MAX_FUSED_EXPONENT = 500  # well before exp overflows
_MAX_WIDENING_BITS = 4  # of a power's range, by elements of other sizes, before each is scaled


def has_reals(*operands: object) -> bool:
    """Tell whether some operand is an encrypted array that reals may come of."""
    return any(isinstance(x, Array) and x.evaluator.has_reals for x in map(unwrap, operands))


def is_compiled(x: object) -> bool:
    return isinstance(x, TracedArray) and x.evaluator.compiles and x.evaluator.has_reals


def compiled(x: Array, name: str) -> TracedArray:
    """Return an operand of what works only in a compiled function."""
    if not (isinstance(x, TracedArray) and is_compiled(x)):
        raise TypeError(
            f"This {name} of encrypted reals works only within cy.compile, which fits its "
            "polynomials and the parameters to the ranges and the tolerance."
        )
    return x


def bounds_of(x: Operand) -> tuple[Floats, Floats]:
    """Return the bounds of each element of a plain array, or of one that is being compiled."""
    ends = x.node.bounds if isinstance(x, TracedArray) else (x, x)
    assert ends
    return ranges.REALS.read(ends)


def as_reals(x: Array) -> Array:
    return x if isinstance(x.dtype, Real) else x.with_dtype(as_real(x.dtype))


def apply(function: RealFunction, x: Array, dtype: DType | None = None) -> Array:
    """Return a function of each element. Its dtype is real, unless one is given."""
    if not x.size:
        return x.with_dtype(dtype or Real((0.0, 0.0)))
    if not isinstance(x, TracedArray) and function.is_smooth:
        return record(function.name, lambda: _apply_at_once(function, x))
    tighten(compiled(x, function.name).node)
    return compute(Op.FUNCTION, [x], function, dtype or Real(intervals.EVERYTHING), function.name)


def _apply_at_once(function: RealFunction, x: Array) -> Array:
    """Outside a compiled function, it is one series under the guard."""
    assert isinstance(x.keys, RealKeys)
    domain, accuracy = as_real(x.dtype).bounds, _EAGER_SHARE * x.keys.params.tolerance
    image = intervals.of_values(np.array(function.image(*map(np.array, domain))))
    if not (series := function.as_series(domain, accuracy)):
        raise NoiseBudgetError(
            f"No one polynomial comes within the tolerance of this {function.name} on the range "
            f"{show(domain)}. Narrow that, or use cy.compile, which has other methods."
        )
    factor = 1 / series.window.radius
    x.check_levels(series.program.depth + is_fractional(factor), function.name)
    t = (x - series.window.centre) * (factor if is_fractional(factor) else int(factor))
    return compute(Op.APPROXIMATION, [t], Application(series, image), Real(image), function.name)


def reciprocal(x: Array) -> Array:
    return real_power(x, -1, "quotient")


def real_power(x: Array, exponent: float, name: str = "power") -> Array:
    if not is_compiled(x) or not x.size:
        return apply(Power.of(name, exponent), x)
    x = compiled(x, name)
    if exponent == -1 and _is_wide_exp_plus_constant(x.node):
        constant, y = float(x.node.argument.flat[0]), x.of_node(x.node.operands[0].operands[0])
        return apply(SIGMOID, -y + np.log(constant)) * (1 / constant)
    inner = x.node.argument
    if isinstance(inner, Power) and x.node.operands[0].interval[0] >= 0:  # as in 1 / sqrt(x)
        x, exponent = x.of_node(x.node.operands[0]), exponent * inner.exponent
    tighten(x.node)
    units = _units(x, may_be_negative=float(exponent).is_integer())
    power = Power.of(name, exponent)
    return apply(power, x) if units is None else apply(power, x * (1 / units)) * power(units)


def _is_wide_exp_plus_constant(node: Node) -> bool:
    """Its reciprocal is a sigmoid. On a narrower range, fusing finds that as it finds any chain."""
    if not (node.op is Op.ADD_PLAIN and is_exp(exp := node.operands[0]) and is_by_scalar(node)):
        return False
    is_wide = intervals.magnitude(exp.operands[0].interval) > _MAX_FUSED_EXPONENT
    return is_wide and node.argument.flat[0] > 0


def logarithm(x: Array) -> Array:
    units = _units(x, may_be_negative=False) if is_compiled(x) and x.size else None
    return apply(LOG, x) if units is None else apply(LOG, x * (1 / units)) + LOG(units)


def _units(x: Array, may_be_negative: bool) -> Floats | None:
    """Return what to divide the elements by, so that they are positive and of like sizes.

    One circuit serves them all, and its cost goes by the ratio of the greatest to the least.
    """
    low, high = np.broadcast_arrays(*bounds_of(x))
    if not ((low > 0) | (may_be_negative & (high < 0))).all() or np.isinf((low, high)).any():
        fitter = (traced := compiled(x, "power")).evaluator.fitter
        return fitter.units(traced.node, may_be_negative) if fitter else None
    near, far = np.where(low > 0, (low, high), (high, low))
    least, most = np.log2(np.abs((near, far)))
    is_mixed = most.max() - least.min() > (most - least).max() + _MAX_WIDENING_BITS
    if not is_mixed and (low > 0).all():
        return None
    return np.asarray(exact.without_repeats(far if is_mixed else np.sign(far)))


def power(a: object, b: object) -> Array:
    """Return ``a ** b``, of which one or both are encrypted."""
    base, exponent = unwrap(a), unwrap(b)
    if isinstance(exponent, Array):
        return apply(EXP, exponent * _logarithm_of_base(base, exponent))
    x, number = read_array(a), whole_number(exponent)
    if number is not None and number >= 0:
        return x**number
    if number is not None and isinstance(x.dtype, Integer):
        raise ValueError(f"Integers have no negative powers. For reals, write x ** {number}.0.")
    if np.ndim(exponent):
        raise TypeError(f"An exponent is one number, not {reprlib.repr(exponent)}.")
    value = float(read_reals(exponent, *x.evaluator.element_limit))
    return as_reals(x) ** int(value) if value >= 0 and value.is_integer() else real_power(x, value)


def _logarithm_of_base(base: object, exponent: Array) -> Any:
    if isinstance(base, Array):
        return logarithm(base)
    values = read_reals(base, *exponent.evaluator.element_limit)
    if (values <= 0).any():
        raise RangeError(f"The base of an encrypted exponent must be above 0, not {values.min()}.")
    return np.log(values)


@SMOOTH.answers(np.reciprocal, cost="an approximation", needs=REALS)
def reciprocal_of_reals(a: object) -> Array:
    """``np.reciprocal``, which for integers would be a floor division."""
    if not isinstance((x := read_array(a)).dtype, Real):
        raise TypeError("np.reciprocal takes reals here. For integers, write 1 / x.")
    return reciprocal(x)


@SMOOTH.answers(np.float_power, cost="an approximation", needs=REALS)
def float_power(a: Any, b: object) -> Array:
    return power(as_reals(x) if isinstance(x := unwrap(a), Array) else a, b)
