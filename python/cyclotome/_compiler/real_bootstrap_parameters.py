"""The ring of a CKKS bootstrap, and the three chains of levels that it passes through.

Each source of error gets a share of a pass's, and a scale follows from that. The analysis of the
chains that the engine makes of those scales has the last word.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

from .._base.caches import lru_cache
from .._base.errors import ParameterError
from .._circuits.real_bootstrap import bounds
from .._circuits.real_bootstrap.circuit import circuit_for, inverse_factors
from .._circuits.real_bootstrap.passes import planner_for
from .._circuits.real_bootstrap.sine import MAX_DEGREE, MAX_DOUBLINGS, MAX_RATIO, Sine
from .._circuits.real_bootstrap.stages import cut_into_stages
from .._engine import native
from .._engine.ckks.parameters import (
    Chain,
    RealBootstrapParameters,
    RealParameters,
    engine_options,
)
from .fitting import ModulusTooLarge, modulus_limit

Levels = list[tuple[float, float | None]]

SECURE_DEGREES = (2**15, 2**16, 2**17)  # for the sparse secret
TOY_DEGREE = 2**8
_MAX_MODULUS_SHARE = (
    0.88  # of the limit. With fewer special primes, the next ring has smaller keys.
)

# The relative precision of one pass, in bits. Its primes of 49 bits and its doubles limit that.
_MIN_PRECISION, _MAX_PRECISION = 8, 21
_MAX_RANGE_BITS = 48  # of a magnitude over its error, beyond which doubles are too coarse
_ROUNDINGS_SHARE = 1 / 4  # of a bootstrap's error, for the roundings at the caller's scales
_GAIN_BITS = 4  # of the least entry gain, so that whole gains come near any magnitude
_MIN_LEVEL_BITS, _MAX_SCALE_BITS = 20, 100

# Shares of a pass's error: for the sine's curvature, for its series, and for each level's noise.
_CURVATURE_SHARE, _SERIES_SHARE, _NOISE_SHARE = 0.3, 0.05, 1 / 24
_MARGINS = (0, 0.5, 1, 2, 4)  # in bits, which all scales gain if the analysis asks for more


class Request(NamedTuple):
    """What the caller needs in one ring."""

    levels: Levels
    last_scale_bits: float
    period: int
    error: float  # that a bootstrap may add
    magnitude: float  # the largest that it takes
    usual_magnitude: float  # up to which it takes the fewest passes
    is_real: bool


def choose(options: dict[str, Any]) -> RealParameters:
    """Choose parameters for a depth, with the option ``bootstrap``."""
    native.validate_ckks_options(**engine_options(options))
    if options["q_bits"] is not None:
        raise ParameterError(
            "q_bits rules out a bootstrap, which needs scales and spare primes of its own choice. "
            "Give depth alone, and spare_bits for more precision."
        )

    def request(n: int) -> Request:
        # Half of the tolerance is for the bootstrap, and half for the levels that follow it.
        half = options["tolerance"] / 2
        given = {"tolerance": half, "n": n, "security": None, "bootstrap": False}
        alone, depth = RealParameters.choose(options | given), options["depth"]
        simulator = native.make_ckks_simulator(alone.native)
        error = half / (2 * (options["additions"] + 1)) ** depth
        error *= error / simulator.state(0, 1, error).error_bound
        # Complex slots within 1 have a magnitude of sqrt(2), and storing may round that up.
        usual = 2 + options["tolerance"]
        largest = min(2.0 ** options["spare_bits"] * usual, max(error * 2**_MAX_RANGE_BITS, usual))
        *scales, last = (level.log_scale for level in alone.native.levels[: depth + 1])
        return Request([(x, None) for x in scales], last, n // 2, error, largest, usual, False)

    return _choose(options, request, 1)


def choose_for_chain(
    options: dict[str, Any],
    levels: Sequence[tuple[float, float | None]],
    last_scale_bits: float,
    magnitude: float,
    error: float,
    period: int,
) -> RealParameters:
    """Choose parameters whose bootstrap restores these levels, for real slots of this period.

    ``magnitude`` bounds its inputs, with their errors, and ``error`` what it adds to those.
    """
    request = Request(list(levels), last_scale_bits, period, error, magnitude, magnitude, True)
    return _choose(options | {"bootstrap": True, "depth": len(levels)}, lambda _: request, period)


def goes_together(params: RealParameters) -> bool:
    """Tell whether stored parameters have further ones that make a sound bootstrap, if any."""
    if not (params.options["bootstrap"] and (further := params.bootstrap)):
        return not (params.options["bootstrap"] or params.bootstrap)
    security = params.options["security"]
    if not (
        {(x.n, x.options["security"]) for x in further.sets} == {(params.n, security)}
        and (security is None or (security == 128 and params.n in SECURE_DEGREES))
        and further.period.bit_count() == 1
        and 2 <= further.period <= params.slots
        and 0 < further.ratio <= MAX_RATIO
        and 1 <= further.degree <= MAX_DEGREE
        and 1 <= further.doublings <= MAX_DOUBLINGS
        and 0 < further.error < math.inf
    ):
        return False
    circuit = circuit_for(further)
    stages = [False] * len(circuit.periods)
    found = [[x.has_products for x in each.native.levels[:-1]] for each in further.sets]
    try:
        return (
            found == [stages + [True] * circuit.sine.depth, stages]
            and bounds.analyze(further, further.period).relative_error < 2 ** (1 - _MIN_PRECISION)
            and 0 < further.magnitude <= planner_for(params).max_range
        )
    except ArithmeticError:
        return False


def _choose(
    options: dict[str, Any], request: Callable[[int], Request], period: int
) -> RealParameters:
    security, given = options["security"], options["n"]
    if security not in (128, None):
        raise ParameterError(
            f"security={security} rules out a bootstrap, whose sparse secret has been estimated at "
            "128 bits alone. Give security=128."
        )
    if security and given and given < SECURE_DEGREES[0]:
        raise ParameterError(
            f"A secure bootstrap of reals needs n={SECURE_DEGREES[0]} or more, not {given}. Leave "
            "n unset, or give security=None to experiment."
        )
    degrees = [given] if given else SECURE_DEGREES if security else [max(TOY_DEGREE, 2 * period)]
    degrees = [n for n in degrees if n >= 2 * period]
    fault = None
    for n in degrees:
        wanted = request(n)
        limit = modulus_limit(2 * n, security) * (1 if n == degrees[-1] else _MAX_MODULUS_SHARE)
        for precision in _precisions(wanted):
            try:
                return _Sizing(options, wanted, n, precision, limit).fit()
            except ModulusTooLarge as error:
                fault = error
    if fault:
        raise fault.with_advice("A bootstrap", "n" if given else "", options["depth"])
    raise ParameterError(f"No ring that is allowed has {period} slots. Leave n unset.")


def _range_bits(request: Request, magnitude: float) -> float:
    """Return the bits of relative precision that all passes over this magnitude need."""
    reach = magnitude * (1 + 2**-_GAIN_BITS) * (1 if request.is_real else math.sqrt(2))
    return math.log2(reach / (request.error * (1 - _ROUNDINGS_SHARE)))


def _precisions(request: Request) -> Iterator[float]:
    """List the precisions of a pass to try: for the fewest passes, and then for less modulus."""
    usual, most = (_range_bits(request, x) for x in (request.usual_magnitude, request.magnitude))
    if usual > _MAX_RANGE_BITS:
        raise ParameterError(
            f"A bootstrap would need {usual:.0f} bits of precision, and has up to "
            f"{_MAX_RANGE_BITS}. Raise tolerance, or lower depth."
        )
    # A further pass loses a bit, to the roundings between them and to complex errors.
    passes = max(1, math.ceil((usual - 1) / (_MAX_PRECISION - 1)))
    each = ((bits - 1) / passes + 1 for bits in (most, usual))
    yield from dict.fromkeys(min(max(x, _MIN_PRECISION), _MAX_PRECISION) for x in each)


@lru_cache(maxsize=16)
def _rounding(n: int) -> float:
    """Return the bound on a rounding's noise in this ring, at the scale 1."""
    params = RealParameters.choose({"n": n, "security": None}, Chain([(40, None)], 40, 1, 0, 1))
    return bounds.Meter(params).rounding(0) * float(params.details.levels[0].scale)


class _Sizing:
    """The chains for one ring and one precision of a pass."""

    def __init__(
        self, options: dict[str, Any], request: Request, n: int, precision: float, limit: float
    ) -> None:
        self._options, self._request, self._n, self._limit = options, request, n, limit
        self._precision, self._error = precision, 2**-precision
        most_passes = math.ceil(_range_bits(request, request.magnitude) / (precision - 1))
        # Only passes over all slots can follow each other.
        is_single = _range_bits(request, request.magnitude) <= precision + 1e-9
        self._passes = 1 if is_single else most_passes
        self._period = max(request.period, 2) if is_single else n // 2
        self._stages = cut_into_stages(n, self._period)
        self._ratio = min(math.sqrt(24 * _CURVATURE_SHARE * self._error) / (2 * math.pi), MAX_RATIO)
        self._angle = 2 * math.pi * self._ratio
        self._sine = Sine.within(_SERIES_SHARE * self._error * self._angle)

    def fit(self) -> RealParameters:
        request, sine = self._request, self._sine
        for margin in _MARGINS:
            share = _NOISE_SHARE * self._error / 2**margin
            low = self._further(self._low_chain(share))
            own = self._choose(self._options, self._own_chain(low, margin))
            high = self._further(self._high_chain(own, share))
            numbers = (self._period, self._ratio, sine.doublings, sine.degree)
            further = RealBootstrapParameters(low, high, *numbers, request.magnitude, request.error)
            params = RealParameters("ckks", self._options, own.native, further)
            if self._is_precise(params):
                return params
        raise ParameterError(
            f"No bootstrap was found that adds at most {request.error:.3g} to values of up to "
            f"{request.magnitude:.3g}. Raise tolerance, or lower depth or spare_bits."
        )

    def _is_precise(self, params: RealParameters) -> bool:
        assert params.bootstrap
        request, planner = self._request, planner_for(params)
        plan = planner.plan(request.magnitude, self._period, request.is_real)
        return (
            bounds.analyze(params.bootstrap, self._period).relative_error <= self._error
            and plan.error + planner.drop_error(request.magnitude) <= request.error
        )

    def _low_chain(self, share: float) -> Chain:
        """Its modulus is small, and the other chains do not grow with its scale, which is ample."""
        scale = math.log2(64 * _rounding(self._n) / share)
        growths = (bounds.rounding_of(x) * bounds.growth_to_coefficients(x) for x in self._stages)
        levels: Levels = [(scale, max(math.log2(x / share), _MIN_LEVEL_BITS)) for x in growths]
        return Chain(levels, scale, -math.log2(2 * self._ratio), 0, len(levels))

    def _own_chain(self, low: RealParameters, margin: float) -> Chain:
        """Two reserved levels hold the modulus that slots-to-coefficients uses up."""
        request, (first, *_, last) = self._request, low.details.levels
        rounding = _ROUNDINGS_SHARE * request.error / (2 * self._passes)
        least = math.log2(_rounding(self._n) / rounding) + margin
        scale = max(request.last_scale_bits, least)
        levels = [(max(x, least), plain) for x, plain in request.levels[:1]] + request.levels[1:]
        reserve = math.log2(first.capacity / last.capacity / self._ratio) + _GAIN_BITS
        mask = min(scale + math.log2(self._n), _MAX_SCALE_BITS, reserve - _MIN_LEVEL_BITS)
        reserved: Levels = [(scale, mask), (scale, reserve - mask)]
        return Chain(levels + reserved, scale, max(math.log2(request.magnitude), 0), 0, len(levels))

    def _high_chain(self, own: RealParameters, share: float) -> Chain:
        """Its last level is a little above the caller's first, in modulus and in precision."""
        n, rounding, t_error = self._n, _rounding(self._n), share * self._ratio
        raised = math.log2(native.ckks_raising(n).modulus)
        levels: Levels = []
        for stage, _, gain in reversed(inverse_factors(n, self._period, raised_gain=1)):
            scale = math.log2(4 * rounding / math.sqrt(stage.stride) / t_error)
            entries = bounds.rounding_of(stage) * bounds.growth_to_slots(stage, n) / t_error
            levels.append((max(scale, raised), math.log2(entries / gain)))
        noise = rounding / (2 * self._angle * share)
        *scales, last = (math.log2(noise * x) for x in self._sine.sensitivities())
        levels += [(x, None) for x in scales]
        least_range = bounds.Meter(own).rounding(0) / self._error
        room = math.log2(4 * self._angle / least_range) + math.log2(
            int(own.details.levels[0].capacity)
        )
        return Chain(levels, last, room - 1, 0, len(levels))

    def _further(self, chain: Chain) -> RealParameters:
        return self._choose({"security": self._options["security"], "tolerance": 1.0}, chain)

    def _choose(self, options: dict[str, Any], chain: Chain) -> RealParameters:
        scales = [x for x, _ in chain.levels] + [chain.last_scale_bits]
        bits = scales[0] + sum(y or x for x, y in chain.levels) + chain.magnitude_bits
        options, security = options | {"n": self._n, "bootstrap": False}, options["security"]
        if bits <= self._limit:
            try:
                return RealParameters.choose(options, chain)
            except ParameterError:
                primes = RealParameters.choose(options | {"security": None}, chain).q
                bits = math.log2(math.prod(primes))
        raise ModulusTooLarge(bits, 2 * self._n, security)
