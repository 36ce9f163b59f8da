"""A softmax and a log-sum-exp, however they were written.

Without its maximum, a row's sum spans too many orders of magnitude to divide by. With it, the
maximum would take most of the levels. But any shift of a row gives the same result, so a rough
maximum is enough, and its own error does not count.
"""

from __future__ import annotations

import functools
import math

import numpy as np

from ..._base.errors import ParameterError
from ..._base.intervals import show
from ..._circuits.approximations.fitting import fit
from ..._circuits.approximations.functions import EXP, Estimate, RealFunction
from ..._compiler.passes.maxima import Elements, exponentials_summed, softmax_rows
from ..._compiler.tracing import TracedArray
from ..._ir.graph import Op
from ..._runtime.array import Array
from .operands import read_arrays
from .order import by_halves
from .reals import apply, as_reals, bounds_of, compiled, is_compiled, logarithm, reciprocal
from .reductions import sum_
from .registry import COMPILER, SMOOTH

# Of a row's range, up to which a plain shift is cheaper.
_MAX_SPREAD, _MAX_SPREAD_FOR_LOG = 8, 20
_SLACK = 1  # of the maximum
_FIT_SHARE = 15 / 16  # of that. The rest is for the deviations of the row.

_LOG_TWICE_COSH = RealFunction("logaddexp", lambda x: np.logaddexp(x, -x))


def as_softmax(dividend: TracedArray, divisor: TracedArray) -> Array | None:
    """Return a quotient, if it is a softmax."""
    if not (matrix := softmax_rows(dividend.node, divisor.node)):
        return None
    rows = _exponents(dividend, matrix)
    places = np.empty(matrix.base.size, dtype=np.int64)
    places[matrix.positions] = rows.places
    wanted = places[Elements.of(dividend.node).positions]
    return _softmax(rows).select(lambda own: own.reshape(-1)[wanted])


def in_same_order(rows: Array) -> Array:
    """Return the logits in place of rows of a softmax. They differ by at least as much."""
    matrix = compiled(rows, "index")
    logits = matrix.evaluator.maxima.logits_of(matrix.node)
    return matrix.of_node(logits.base).select(logits.chosen_from) if logits else rows


def as_log_sum_exp(x: Array) -> Array | None:
    """Return the logarithm of an array, if that holds sums of exponentials."""
    if not (isinstance(x, TracedArray) and is_compiled(x) and x.size):
        return None
    sums = Elements.of(x.node)
    if not (matrix := exponentials_summed(sums.base)):
        return None
    shifted = x.evaluator.maxima.shifted_exponents(matrix)
    result = _log_sum_exp(_exponents(x, matrix))
    if shifted:
        maxima = x.of_node(shifted.maxima).view(shifted.rows.flat[matrix.positions[:, 0]])
        result = result - (maxima if shifted.factor == 1 else maxima * shifted.factor)
        result = compiled(result, "log").within(0, math.log(shifted.length))
    return result.select(lambda own: own[sums.positions])


@SMOOTH.answers(np.logaddexp, cost="as a log-sum-exp of two", needs=COMPILER)
def logaddexp(a: object, b: object) -> Array:
    x, y = (as_reals(compiled(z, "logaddexp")) for z in read_arrays((a, b)))
    result = compiled((x + y) * 0.5 + apply(_LOG_TWICE_COSH, (x - y) * 0.5), "logaddexp")
    return result.within(*map(np.logaddexp, bounds_of(x), bounds_of(y)))


def without_maxima(total: TracedArray) -> TracedArray:
    """Take a sum or a difference anew, if the maxima in its two terms cancel."""
    node, tracer = total.node, total.evaluator
    if node.op not in (Op.ADD, Op.SUBTRACT) or not (rests := tracer.maxima.cancelled(node)):
        return total
    x, y = (total.of_node(z.base).select(z.chosen_from) if z else 0.0 for z in rests)
    result = x + y if node.op is Op.ADD else x - y
    assert isinstance(result, TracedArray)
    # With samples, the old bounds may rest on checks that are now dropped.
    return result if tracer.fitter else result.within(*bounds_of(total))


def _exponents(like: TracedArray, matrix: Elements) -> TracedArray:
    """Return the rows of which a matrix is the exp, with any maxima put back."""
    shifted = like.evaluator.maxima.shifted_exponents(matrix)
    x = like.of_node(shifted.x if shifted else matrix.base.operands[0])
    rows = x.view(matrix.positions) * (shifted.factor if shifted else 1.0)
    return compiled(rows, "softmax").fitted()


def _softmax(rows: TracedArray) -> Array:
    if rows.shape[1] == 1:
        return rows.constant(np.ones(rows.shape))
    _, terms, sums = _shifted_exp(rows, _MAX_SPREAD)
    quotients = compiled(terms * reciprocal(sums), "softmax")
    rows.evaluator.maxima.note_softmax(quotients.node, rows.node)
    return quotients.within(0, 1)


def _log_sum_exp(rows: TracedArray) -> Array:
    shift, _, sums = _shifted_exp(rows, _MAX_SPREAD_FOR_LOG)
    ends = (np.logaddexp.reduce(np.broadcast_to(end, rows.shape), 1) for end in bounds_of(rows))
    return compiled((logarithm(sums) + shift)[:, 0], "log").within(*ends)


def _shifted_exp(rows: TracedArray, max_spread: float) -> tuple[Array | float, Array, Array]:
    """Return a shift for each row, the exp of the shifted rows, and their sums."""
    (low, high), length = rows.node.interval, rows.shape[1]
    if high - low <= max_spread:
        terms = apply(EXP, rows - high)
        return high, terms, sum_(terms, 1, keepdims=True)
    slack = _SLACK / max((length - 1).bit_length(), 1)
    shift = by_halves(rows, functools.partial(_rough_maximum, slack))
    terms = apply(EXP, compiled(rows - shift, "softmax").within(-math.inf, _SLACK))
    sums = compiled(sum_(terms, 1, keepdims=True), "softmax")
    return shift, terms, sums.within(math.exp(-_SLACK), math.inf)


def _rough_maximum(slack: float, x: Array, y: Array) -> Array:
    """Return a polynomial of x and y that is within a slack of the larger."""
    gap = compiled(x - y, "softmax")
    radius = max(*map(abs, gap.node.interval), slack)
    if not (found := fit(lambda t: radius / 2 * np.abs(t), _FIT_SHARE * slack)):
        raise ParameterError(
            "This softmax has arguments whose differences span the range "
            f"{show(gap.node.interval)}, which is too wide. Narrow the inputs' ranges."
        )
    half_gap = apply(Estimate.of("softmax", found.series, radius, slack - found.error), gap)
    low, high = map(np.maximum, bounds_of(x), bounds_of(y))
    return compiled((x + y) * 0.5 + half_gap, "softmax").within(low - slack, high + slack)
