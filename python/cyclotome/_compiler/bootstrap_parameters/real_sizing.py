"""The three chains of levels that a bootstrap passes through, in one ring.

Each source of error gets a share of a pass's, and a scale follows from that. The analysis of the
chains that the engine makes of those scales has the last word.
"""

from __future__ import annotations

import math
from typing import Any, NamedTuple

from ..._base.caches import lru_cache
from ..._base.errors import ParameterError
from ..._circuits.real_bootstrap import bounds
from ..._circuits.real_bootstrap.circuit import inverse_factors
from ..._circuits.real_bootstrap.passes import planner_for
from ..._circuits.real_bootstrap.sine import MAX_RATIO, Sine
from ..._circuits.real_bootstrap.stages import cut_into_stages
from ..._engine import native
from ..._engine.ckks.parameters import Chain, RealBootstrapParameters, RealParameters
from ..fitting import ModulusTooLarge

Levels = list[tuple[float, float | None]]

_ROUNDINGS_SHARE = 1 / 4  # of a bootstrap's error, for the roundings at the caller's scales
# Shares of a pass's error: for the sine's curvature, for its series, and for each level's noise.
# The last would add up to too much, but the primes give most scales more than they ask for.
_CURVATURE_SHARE, _SERIES_SHARE, _NOISE_SHARE = 0.3, 0.05, 1 / 16
_MARGINS = (0, 0.3, 0.6, 1, 2, 4)  # in bits, which all scales gain if the analysis asks for more
_GAIN_BITS = 1  # of the least entry gain. The reserved levels' primes mostly give about 3 more.
_GAIN_STEP = 17 / 16  # how far the nearest whole gain then overshoots a magnitude
_MIN_LEVEL_BITS, _MAX_SCALE_BITS = 20, 100
# The top of a packed chain has few rungs near it. One lies this far down, by a prime of 46 bits.
_TOP_STEP_BITS = 45.9


class Request(NamedTuple):
    """What the caller needs in one ring. Magnitudes include their errors."""

    n: int
    levels: Levels
    last_scale_bits: float
    period: int
    error: float  # that a bootstrap may add
    magnitude: float  # the largest that it takes
    is_real: bool
    usual_magnitude: float  # of real values, up to which it takes the fewest passes
    room_bits: float = 0  # the least above the scale of the last ordinary level
    has_spare_bits: bool = False  # whether the magnitude's excess over the usual may buy precision
    usual_leeway: float = 0  # the error that it may add to the usual magnitude, if that is more

    @property
    def usual_bits(self) -> float:
        """The relative precision that all passes over the usual magnitude need together."""
        return self._bits(self.usual_magnitude * self.error / max(self.error, self.usual_leeway))

    @property
    def most_bits(self) -> float:
        """The same for the largest."""
        return self._bits(self.magnitude * (1 if self.is_real else math.sqrt(2)))

    def _bits(self, magnitude: float) -> float:
        return math.log2(magnitude * _GAIN_STEP / (self.error * (1 - _ROUNDINGS_SHARE)))


def passes_for(bits: float, precision: float) -> int:
    """Count the passes of a precision. Each further one loses a bit, to the roundings before it."""
    return max(1, math.ceil((bits - 1) / (precision - 1) - 1e-9))


class BootstrapSizing:
    """The chains for one precision of a pass, in bits. Each Q may have ``limit`` bits."""

    def __init__(
        self, options: dict[str, Any], request: Request, precision: float, limit: float
    ) -> None:
        self._options, self._request, self._limit = options, request, limit
        self._n, self._error = request.n, 2**-precision
        self._passes = passes_for(request.usual_bits, precision)
        # Only passes over all slots can follow each other.
        is_single = passes_for(request.most_bits, precision) == 1
        self._period = max(request.period, 2) if is_single else request.n // 2
        self._ratio = min(math.sqrt(24 * _CURVATURE_SHARE * self._error) / (2 * math.pi), MAX_RATIO)
        self._angle = 2 * math.pi * self._ratio
        self._sine = Sine.within(_SERIES_SHARE * self._error * self._angle)

    def fit(self) -> RealParameters:
        """Return the parameters, or raise `ModulusTooLarge`."""
        request, sine = self._request, self._sine
        for margin in _MARGINS:
            share = _NOISE_SHARE * self._error / 2**margin
            low = self._further(self._low_chain(share))
            own = self._choose(self._options, self._own_chain(low, margin))
            high = self._further(self._high_chain(own, share))
            numbers = (self._period, self._ratio, sine.doublings, sine.degree)
            further = RealBootstrapParameters(low, high, *numbers, request.magnitude, request.error)
            params = RealParameters("ckks", self._options, own.native, further)
            if self._is_precise(params, further):
                return params
        raise ParameterError(
            f"No bootstrap was found that adds at most {request.error:.3g} to values of up to "
            f"{request.magnitude:.3g}. Raise tolerance, or lower depth or spare_bits."
        )

    def _is_precise(self, params: RealParameters, further: RealBootstrapParameters) -> bool:
        request, planner = self._request, planner_for(params)
        if bounds.analyze(further, self._period).relative_error >= 2 * self._error:
            return False
        usual = planner.plan(request.usual_magnitude, self._period, True, request.usual_leeway)
        largest = planner.plan(request.magnitude, self._period, request.is_real)
        error = largest.error + planner.drop_error(request.magnitude)
        return len(usual.passes) <= self._passes and error <= request.error

    def _low_chain(self, share: float) -> Chain:
        """Its modulus is small, and the other chains do not grow with its scale, which is ample."""
        scale = math.log2(64 * _rounding(self._n) / share)
        levels: Levels = []
        for stage in cut_into_stages(self._n, self._period):
            entries = bounds.rounding_of(stage) * bounds.growth_to_coefficients(stage) / share
            levels.append((scale, max(math.log2(entries), _MIN_LEVEL_BITS)))
        return Chain(levels, scale, -math.log2(2 * self._ratio), len(levels))

    def _own_chain(self, low: RealParameters, margin: float) -> Chain:
        """Two reserved levels hold the modulus that slots-to-coefficients uses up."""
        request, (first, *_, last) = self._request, low.details.levels
        rounding = _ROUNDINGS_SHARE * request.error / (2 * self._passes)
        least = math.log2(_rounding(self._n) / rounding) + margin
        scale = max(request.last_scale_bits, least)
        levels = [(max(x, least), plain) for x, plain in request.levels[:1]] + request.levels[1:]
        reserve = math.log2(first.capacity / last.capacity / self._ratio)
        room = max(math.log2(request.magnitude), 0)
        reserve = max(reserve + _GAIN_BITS + margin, request.room_bits - room)
        mask = min(scale + math.log2(self._n), _MAX_SCALE_BITS, reserve - _MIN_LEVEL_BITS)
        reserved: Levels = [(scale, mask), (scale, reserve - mask)]
        return Chain(levels + reserved, scale, room, len(levels))

    def _high_chain(self, own: RealParameters, share: float) -> Chain:
        """Its last level is a little above the caller's first, in modulus and in precision."""
        n, rounding, t_error = self._n, _rounding(self._n), share * self._ratio
        raised = math.log2(native.ckks_raising(n).modulus)
        levels: Levels = []
        for stage, _, gain in inverse_factors(n, self._period, raised_gain=1):
            scale = math.log2(4 * rounding / math.sqrt(stage.stride) / t_error)
            entries = bounds.rounding_of(stage) * bounds.growth_to_slots(stage, n) / t_error
            levels.append((max(scale, raised), math.log2(entries / gain)))
        if len(levels) > 1:  # A larger scale moves bits from the step before it to the next.
            (top, top_plain), (second, plain) = levels[:2]
            levels[1] = max(second, top + (top_plain or 0) - _TOP_STEP_BITS), plain
        noise = rounding / (2 * self._angle * share)
        *scales, last = (math.log2(noise * x) for x in self._sine.sensitivities())
        levels += [(x, None) for x in scales]
        # Below this, a pass's error would be less than that of the two roundings around it.
        least_range = 2 * bounds.Meter(own).rounding(0) / self._error
        room = math.log2(int(own.details.levels[0].capacity)) + math.log2(
            2 * self._angle / least_range
        )
        return Chain(levels, last, room, len(levels))

    def _further(self, chain: Chain) -> RealParameters:
        return self._choose({"security": self._options["security"], "tolerance": 1.0}, chain)

    def _choose(self, options: dict[str, Any], chain: Chain) -> RealParameters:
        bits = chain.levels[0][0] + sum(y or x for x, y in chain.levels) + chain.magnitude_bits
        options, security = options | {"n": self._n}, options["security"]
        if bits <= self._limit:
            try:
                return RealParameters.choose(options, chain)
            except ParameterError:  # which comes again, unless it is about security
                primes = RealParameters.choose(options | {"security": None}, chain).q
                bits = math.log2(math.prod(primes))
        raise ModulusTooLarge(bits, 2 * self._n, security)


@lru_cache(maxsize=16)
def _rounding(n: int) -> float:
    """Return the bound on a rounding's noise in this ring, at the scale 1."""
    params = RealParameters.choose({"n": n, "security": None}, Chain([(40, None)], 40, 1, 1))
    return bounds.Meter(params).rounding(0) * float(params.details.levels[0].scale)
