"""From the hull of a value's samples to its check: margins that keep within a function's domain."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from ..._base import intervals
from ..._base.intervals import Interval
from ..._circuits.approximations.functions import RealFunction
from ..._circuits.range_check import USUAL_GAP, Check

MARGIN = 1 / 4  # of an end's size, or of the radius if that is more

_DOMAIN_MARGIN = 0.7  # of the way to a domain's end
_MAX_RISE = 8  # of a function beyond its samples, at a point that is no pole
_NEGLIGIBLE = 2.0**-44  # of the proved range, below which samples are only roundings of 0
_PROBES = 2 ** np.linspace(-52, 0, 52 * 64)  # fractions of the way that is searched for a pole


class _Side(NamedTuple):
    """One end of a range, as if it were the upper one."""

    passing: float  # up to which values pass
    max_gap: float = math.inf  # to where they must fail, before a domain ends
    guards_domain: bool = False  # which the proved range leaves, or all but leaves


class Fit(NamedTuple):
    check: Check
    guards_domain: bool


def fit_range(hull: Interval, proved: Interval, function: RealFunction | None = None) -> Fit:
    """Return the check for a value with this hull, which a function may then be applied to."""
    (low, high), size = hull, intervals.magnitude(proved)
    is_zero = intervals.magnitude(hull) <= _NEGLIGIBLE * min(size, 1)
    radius = min(size, 1) / MARGIN if is_zero else (high - low) / 2
    rise = math.inf
    if function:
        rise = _MAX_RISE * intervals.magnitude(image_on(function, hull))

    def side(sign: int, end: float, proved_end: float) -> _Side:
        margin, way = MARGIN * max(abs(end), radius), math.inf
        if function:
            way = _way_to_domain_end(function, end, sign * 2 * (2 * margin + radius), rise)
        to_proved, is_tame = sign * (proved_end - end), True
        if function and way < math.inf:
            is_tame = to_proved <= way and bool(abs(function(np.array(proved_end))) <= rise)
        if is_tame and to_proved <= margin:
            return _Side(sign * proved_end)
        margin = min(margin, _DOMAIN_MARGIN * way)
        passing = _rounded_up(sign * end + margin, margin / 8)
        max_gap = _power_of_two_below((sign * end + way - passing) / 2)
        return _Side(passing, max_gap, guards_domain=not is_tame)

    below, above = side(-1, low, proved[0]), side(1, high, proved[1])
    inner, max_gap = (above.passing + below.passing) / 2, min(below.max_gap, above.max_gap)
    check = Check(
        (above.passing - below.passing) / 2, inner, inner + min(USUAL_GAP * inner, max_gap)
    )
    return Fit(check, below.guards_domain or above.guards_domain)


def image_on(function: RealFunction, domain: Interval) -> Interval:
    """Return a function's values on an even grid, as far as they tell its size."""
    values = function(np.linspace(*domain, 257))
    return intervals.of_values(np.nan_to_num(values, nan=np.inf, posinf=np.inf, neginf=-np.inf))


def _way_to_domain_end(function: RealFunction, start: float, reach: float, rise: float) -> float:
    """Return how far it is to the first point with no finite value, or with a pole."""
    if not function.is_smooth or not reach:
        return math.inf
    sizes = np.abs(function(start + reach * _PROBES))
    is_peak = (sizes > rise) & (sizes > np.append(sizes[1:], np.inf))
    ends = np.flatnonzero(is_peak | ~np.isfinite(sizes))
    return abs(reach) * float(_PROBES[ends[0]]) if len(ends) else math.inf


def _rounded_up(x: float, most: float) -> float:
    """Round coarsely, so that a range does not give away the sample at its end."""
    step = _power_of_two_below(most)
    return math.ceil(x / step) * step if step else x


def _power_of_two_below(x: float) -> float:
    return math.ldexp(1, math.frexp(x)[1] - 1) if 0 < x < math.inf else max(x, 0)
