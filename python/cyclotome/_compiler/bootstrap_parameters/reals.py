"""The ring of a CKKS bootstrap and the precision of its passes, and the check of stored ones."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from ..._base.errors import ParameterError
from ..._circuits.real_bootstrap import bounds
from ..._circuits.real_bootstrap.circuit import circuit_for
from ..._circuits.real_bootstrap.passes import planner_for
from ..._circuits.real_bootstrap.sine import MAX_DEGREE, MAX_DOUBLINGS, MAX_RATIO
from ..._engine import native
from ..._engine.ckks.parameters import RealParameters, engine_options
from ..fitting import ModulusTooLarge, modulus_limit
from .real_sizing import BootstrapSizing, Levels, Request, passes_for

SECURE_DEGREES = (2**15, 2**16, 2**17)  # for the sparse secret
TOY_DEGREE = 2**8
# Shares of the security limit that Q may take: with precision to spare, and before the next ring is
# better. They leave special primes for about four digits, and for eight.
_AMPLE_MODULUS, _TIGHT_MODULUS = 0.77, 0.87

_MIN_PRECISION, _MAX_PRECISION = 8, 22  # of a pass, in bits. The raise's prime of 49 limits it.
_NOISE_BITS = 30  # about what a pass's scales have beyond its precision. Its work goes by them.
_DOUBLING_WORK = 0.035  # by which a pass grows when its period doubles
MAX_RANGE_BITS = 48  # of a magnitude over its error, beyond which doubles are too coarse

# Shares of the tolerance. The engine's levels use three quarters of what they are sized for.
_BOOTSTRAP_SHARE, _LEVELS_SHARE = 0.48, 2 / 3


def choose(options: dict[str, Any]) -> RealParameters:
    """Choose parameters for a depth, with the option ``bootstrap``."""
    native.validate_ckks_options(**engine_options(options))
    if options["q_bits"] is not None:
        raise ParameterError(
            "q_bits rules out a bootstrap, which needs scales and spare primes of its own choice. "
            "Give depth alone, and spare_bits for more precision."
        )
    # Errors beyond 1 would grow faster than the levels allow for, and no value needs them.
    depth, tolerance = options["depth"], min(options["tolerance"], 1)

    def request(n: int) -> Request:
        given = {"tolerance": _LEVELS_SHARE * tolerance, "n": n, "security": None}
        alone = RealParameters.choose(options | given).native
        bound = _BOOTSTRAP_SHARE * tolerance / (2 * (options["additions"] + 1)) ** depth
        # Decryption's noise multiplies an error's bound by a factor.
        error = bound * bound / native.make_ckks_simulator(alone).state(0, 1, bound).error_bound
        # Complex slots within 1 need the precision of real ones within 2. Storing may also round
        # their magnitude up to 2.
        usual = 2 + tolerance
        largest = 2.0 ** (options["spare_bits"] + 1) + tolerance
        largest = min(largest, max(error * 2**MAX_RANGE_BITS, usual))
        *scales, last = (level.log_scale for level in alone.levels[: depth + 1])
        levels: Levels = [(min(scale, last), None) for scale in scales]
        return Request(n, levels, last, n // 2, error, largest, False, usual, has_spare_bits=True)

    return _choose(options, request, 1)


def choose_for_chain(
    options: dict[str, Any],
    levels: Sequence[tuple[float, float | None]],
    last_scale_bits: float,
    magnitude: float,
    error: float,
    period: int,
    room_bits: float = 0,
    uses: Sequence[tuple[float, float]] = (),
) -> RealParameters:
    """Choose parameters whose bootstrap restores these levels, for real slots of this period.

    ``magnitude`` bounds its inputs, with their errors, and ``error`` what it adds to those. The
    last of these levels has at least ``room_bits`` above its scale. The passes are sized for the
    least work in all ``uses``, each of which has a magnitude and a leeway of its own.
    """

    def request(n: int) -> Request:
        needs = period, error, magnitude, True, magnitude, room_bits
        largest = Request(n, list(levels), last_scale_bits, *needs)
        each = [largest._replace(usual_magnitude=x, usual_leeway=y) for x, y in uses] or [largest]
        counts = Counter(x.usual_bits for x in each)

        def work(usual: Request) -> float:
            precision = _precision_of_pass(usual, usual.usual_bits)
            passes = sum(count * passes_for(bits, precision) for bits, count in counts.items())
            # If the largest takes a second pass, the keys and the moduli are those for all slots.
            doublings = math.log2(n / 2 / period) * (passes_for(largest.most_bits, precision) > 1)
            return passes * (precision + _NOISE_BITS) * (1 + _DOUBLING_WORK * doublings)

        return min([*each, largest], key=work)

    return _choose(options | {"bootstrap": True, "depth": len(levels)}, request, period)


def goes_together(params: RealParameters) -> bool:
    """Tell whether stored parameters have further ones that make a sound bootstrap, if any."""
    if not (params.options["bootstrap"] and (further := params.bootstrap)):
        return not (params.options["bootstrap"] or params.bootstrap)
    security = params.options["security"]
    if not (
        {(x.n, x.options["security"]) for x in further.sets} == {(params.n, security)}
        and (security is None or (security == 128 and params.n in SECURE_DEGREES))
        and len(params.native.levels) > params.native.depth + 1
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
    options: dict[str, Any], request_in: Callable[[int], Request], period: int
) -> RealParameters:
    rings, security = _rings(options, period), options["security"]
    for n in rings:
        request, limit = request_in(n), modulus_limit(2 * n, security)
        for precision, share in _precisions(request, 1 if n == rings[-1] else _TIGHT_MODULUS):
            try:
                return BootstrapSizing(options, request, precision, share * limit).fit()
            except ModulusTooLarge as error:
                fault = error
    raise fault.with_advice("A bootstrap", "n" if options["n"] else "", options["depth"])


def _rings(options: dict[str, Any], period: int) -> list[int]:
    """List the degrees to try."""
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
    if degrees[-1] < 2 * period:
        raise ParameterError(f"n={degrees[-1]} has fewer than {period} slots to bootstrap.")
    return [n for n in degrees if n >= 2 * period]


def _precisions(request: Request, tight_share: float) -> Iterator[tuple[float, float]]:
    """List the precisions of a pass to try, each with the share of the modulus that it is worth.

    All take the fewest passes over the usual magnitude. The first also spends ``spare_bits``.
    """
    if request.usual_bits > MAX_RANGE_BITS + 1:
        raise ParameterError(
            f"A bootstrap would need {request.usual_bits:.0f} bits of precision, and has up to "
            f"{MAX_RANGE_BITS}. Raise the tolerance, or lower the depth."
        )
    if request.has_spare_bits and request.magnitude > request.usual_magnitude:
        yield _precision_of_pass(request, request.most_bits), _AMPLE_MODULUS
    yield _precision_of_pass(request, request.usual_bits), tight_share


def _precision_of_pass(request: Request, bits: float) -> float:
    """Share out so many bits among the fewest passes that the usual magnitude can take."""
    passes = passes_for(request.usual_bits, _MAX_PRECISION)
    return min(max((bits - 1) / passes + 1, _MIN_PRECISION), _MAX_PRECISION)
