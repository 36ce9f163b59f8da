"""A softmax, however it was written.

Without its maximum, a row's sum spans too many orders of magnitude to divide by. With it, the
maximum would take most of the levels. But any shift of a row gives the same result, so a rough
maximum is enough, and its own error does not count.
"""

from __future__ import annotations

import functools
import math

import numpy as np

from ..._base.errors import ParameterError
from ..._circuits.approximations.fitting import fit
from ..._circuits.approximations.functions import EXP, Estimate, show
from ..._compiler.passes.maxima import Elements, softmax_rows
from ..._compiler.tracing import TracedArray
from ..._runtime.array import Array
from .order import by_halves
from .reals import apply, bounds_of, compiled, reciprocal
from .reductions import sum_

_MAX_SPREAD = 8  # of a row's range, up to which a plain shift is enough
_SLACK = 1  # of the maximum
_FIT_SHARE = 15 / 16  # of that. The rest is for the deviations of the row.


def as_softmax(dividend: TracedArray, divisor: TracedArray) -> Array | None:
    """Return a quotient, if it is a softmax."""
    if not (matrix := softmax_rows(dividend.node, divisor.node)):
        return None
    shifted = dividend.evaluator.maxima.shifted_exponents(matrix)
    x: Array = dividend.of_node(shifted.x if shifted else matrix.base.operands[0])
    rows = x.view(matrix.positions) * (shifted.factor if shifted else 1.0)
    places = np.empty(matrix.base.size, dtype=np.int64)
    places[matrix.positions] = rows.places
    wanted = places[Elements.of(dividend.node).positions]
    return _softmax(compiled(rows, "softmax").fitted()).select(lambda own: own.reshape(-1)[wanted])


def _softmax(rows: TracedArray) -> Array:
    (low, high), length = rows.node.interval, rows.shape[1]
    if length == 1:
        return rows.constant(np.ones(rows.shape))
    if high - low <= _MAX_SPREAD:
        terms, least_sum = apply(EXP, rows - high), 0.0
    else:
        slack = _SLACK / (length - 1).bit_length()
        shift = by_halves(rows, functools.partial(_rough_maximum, slack))
        exponents = compiled(rows - shift, "softmax").within(-math.inf, _SLACK)
        terms, least_sum = apply(EXP, exponents), math.exp(-_SLACK)
    sums = compiled(sum_(terms, 1, keepdims=True), "softmax")
    quotients = terms * reciprocal(sums.within(least_sum, math.inf))
    return compiled(quotients, "softmax").within(0, 1)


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
