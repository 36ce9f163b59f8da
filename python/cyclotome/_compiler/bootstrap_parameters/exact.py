"""The ring of a BFV or BGV bootstrap, and the further parameters that it works under."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from ..._base.caches import lru_cache
from ..._base.errors import ParameterError
from ..._circuits.bootstrap.circuit import BootstrapCircuit, circuit_for, circuit_of
from ..._circuits.bootstrap.digits import DigitRemoval
from ..._circuits.bootstrap.raising import FAILURE_BITS
from ..._circuits.bootstrap.stages import cut_into_stages
from ..._engine import native
from ..._engine.ciphertext import Ctxt
from ..._engine.hypercube import Hypercube
from ..._engine.options import engine_options
from ..._engine.parameters import BootstrapParameters, Parameters, Scheme
from ..dynamic_chain import Simulated, fit_parameters, simulate
from ..fitting import ModulusTooLarge, Trial, modulus_limit

_MIN_SECURE_DEGREE = 2**13  # for the sparse secret
_MIN_TOY_DEGREE = 2**8
_MAX_INDEX = 2**18
_DENSE_DEGREES = (48, 256)  # of a slot. The second serves if no ring has the first.
_ENOUGH_SLOTS = 64  # for a thin bootstrap, whatever their degree
_MAX_CONSTANTS = 2**14
_LAYER_SWITCHES = 20  # about what a layer's digits cost
_WORK_BESIDE_TRANSFORMS = 12
_SPECIAL_SHARE = 1.2  # QP over Q
_AMPLE_LEVEL = 30  # bits, beyond those of t


def choose(scheme: Scheme, options: dict[str, Any]) -> Parameters:
    """Choose parameters with the option ``bootstrap``."""
    native.validate_options(**engine_options(scheme, options))
    given = options["m"] or (options["n"] and 2 * options["n"])
    check(options, given)
    fault = None
    for m in [given] if given else _rings(options):
        # Other rings are many, so each try is of one that is sure to get further.
        needed = 0 if fault is None else fault.bits * (1 if m.bit_count() == 1 else _SPECIAL_SHARE)
        if (
            modulus_limit(m, options["security"]) >= needed
            and _constants(options, m) <= _MAX_CONSTANTS
        ):
            try:
                return in_ring(scheme, options, m)
            except ModulusTooLarge as error:
                fault = error
            if fault.bits > modulus_limit(_MAX_INDEX, options["security"]):
                break
    if fault:
        fault = ModulusTooLarge(fault.bits, given or _MAX_INDEX, options["security"])
        raise fault.with_advice("A bootstrap", "n and m" if given else "", options["depth"])
    raise ParameterError(
        f"A bootstrap needs slots of degree {_DENSE_DEGREES[1]} or less, and no ring up to "
        f"m={_MAX_INDEX} has such slots as these for t={options['t']}. Ask for fewer slots."
    )


def check(options: dict[str, Any], m: int | None, failure_bits: int = FAILURE_BITS) -> None:
    """Refuse what cannot be bootstrapped in this ring or, for None, in any. That includes a t that
    needs too many digits removed."""
    t, security = options["t"], options["security"]
    if not (prime := native.prime_base(t)):
        raise ParameterError(
            f"t={t} cannot be bootstrapped, as it is no power of a prime. Give one that is, "
            f"such as t={1 << (t - 1).bit_length()} or t=65537."
        )
    if security not in (128, None):
        raise ParameterError(
            f"security={security} rules out a bootstrap, whose sparse secret has been estimated at "
            "128 bits alone. Give security=128."
        )
    if options["bootstrap"] == "thin" and len(options["field"] or ()) > 2:
        raise ParameterError(
            'A thin bootstrap refreshes integers modulo t, and not a field. Give bootstrap="full".'
        )
    if m is None:
        DigitRemoval.needed(2 * _MIN_TOY_DEGREE, prime, t, failure_bits)
        return
    if math.gcd(m, t) > 1:
        raise ParameterError(
            f"t={t} and m={m} share a factor, which rules out a bootstrap. Leave n and m unset."
        )
    if security and native.ring_shape(m).n < _MIN_SECURE_DEGREE:
        raise ParameterError(
            f"A secure bootstrap needs n={_MIN_SECURE_DEGREE} or more, and m={m} gives "
            f"{native.ring_shape(m).n}. Leave n and m unset, or give security=None to experiment."
        )
    DigitRemoval.needed(m, prime, t, failure_bits)
    if (count := _constants(options, m)) > _MAX_CONSTANTS:
        raise ParameterError(
            f"A bootstrap at m={m} would take {count} constants in each direction, and the "
            f"limit is {_MAX_CONSTANTS}. Leave n and m unset."
        )


def goes_together(params: Parameters) -> bool:
    """Tell whether stored parameters have the further ones that they need, and no others."""
    if not (params.options["bootstrap"] and params.bootstrap):
        return not (params.options["bootstrap"] or params.bootstrap)
    circuit, names = circuit_for(params), ("security", "guard", "modulus_switching", "noise_model")
    shared = (params.m, None, *map(params.options.get, names[:2]), "dynamic", "canonical")
    wanted = [None if circuit.full else (params.t, *shared), (circuit.raised_t, *shared)]
    return wanted == [
        x and (x.t, x.m, x.field, *map(x.options.get, names))
        for x in (params.bootstrap.low, params.bootstrap.high)
    ]


def in_ring(scheme: Scheme, options: dict[str, Any], m: int) -> Parameters:
    """Choose for a ring that passes `check`."""
    security, needed = options["security"], reserve(options, m)
    fields = engine_options(scheme, options) | {"m": m, "reserve_bits": needed}
    try:
        engine = native.choose_parameters(**fields)
    except ParameterError:
        primes = native.choose_parameters(**fields | {"security": None}).q
        raise ModulusTooLarge(math.log2(math.prod(primes)), m, security) from None
    (fresh := native.make_simulator(engine)).encrypt()
    if fresh.min_budget < needed:
        raise ParameterError(
            f"q_bits leaves a fresh ciphertext {fresh.min_budget:.1f} bits of budget, and a "
            f"bootstrap starts from {needed}. Give more primes, or give depth alone."
        )
    return with_bootstrap(Parameters(scheme, options, engine))


def reserve(options: dict[str, Any], m: int) -> int:
    """Return the noise budget that a value needs to be bootstrapped."""
    if options["bootstrap"] == "full":
        return math.ceil(circuit_of(m, options["t"], True, FAILURE_BITS).removal.min_budget)
    return math.ceil(
        _low(m, options["t"], options["security"], options["guard"]).native.entry_budget
    )


def with_bootstrap(params: Parameters) -> Parameters:
    """Add the further parameters of a bootstrap, which is thin unless the options say full."""
    options = params.options | {"bootstrap": params.options["bootstrap"] or "thin"}
    shared = (params.m, params.t, options["security"], options["guard"])
    full = options["bootstrap"] == "full"
    high = _high(*shared, full, math.ceil(params.native.entry_budget))
    further = BootstrapParameters(None if full else _low(*shared), high, FAILURE_BITS)
    return Parameters(params.scheme, options, params.native, further)


def trials_of(params: Parameters) -> list[Trial]:
    """Simulate a bootstrap under each of its further sets of parameters."""
    assert params.bootstrap
    circuit, (low, high, _) = circuit_for(params), params.bootstrap
    trials = [simulate(high, (), _high_half(circuit), math.ceil(params.native.entry_budget))]
    if low:
        trials.append(simulate(low, (), _low_half(circuit), circuit.removal.min_budget))
    return trials


def work_of(params: Parameters) -> int:
    """Return the cost model's count for one bootstrap."""
    return int(sum(trial.cost for trial in trials_of(params)))


@lru_cache(maxsize=32)
def _low(m: int, t: int, security: int | None, guard: bool) -> Parameters:
    circuit = circuit_of(m, t, False, FAILURE_BITS)
    spare = circuit.removal.min_budget
    options = {"t": t, "m": m, "security": security, "guard": guard}
    ample = spare + _ample(circuit, len(circuit.to_coefficients))
    return fit_parameters(options, (), _low_half(circuit), ample, spare)


@lru_cache(maxsize=32)
def _high(m: int, t: int, security: int | None, guard: bool, full: bool, spare: int) -> Parameters:
    circuit = circuit_of(m, t, full, FAILURE_BITS)
    digits = circuit.removal
    depth = (digits.low + 1) * (min(digits.p, 2 * digits.max_error + 1) - 1).bit_length()
    depth += digits.total.bit_length() + len(circuit.to_slots) * (1 + full)
    options = {"t": circuit.raised_t, "m": m, "security": security, "guard": guard}
    return fit_parameters(options, (), _high_half(circuit), spare + _ample(circuit, depth), spare)


def _low_half(circuit: BootstrapCircuit) -> Simulated:
    return lambda x: [circuit.slots_to_coefficients(x, _no_constant)]


def _high_half(circuit: BootstrapCircuit) -> Simulated:
    def one_for_all(function: Callable[[Ctxt], Ctxt], layers: Sequence[Ctxt]) -> list[Ctxt]:
        return [function(layers[0])] * len(layers)

    def run(fresh: Ctxt) -> list[Ctxt]:
        engine: Any = fresh.keys.engine
        raised = fresh.derive(engine.raised())
        return [circuit.high_digits(raised, _no_constant, one_for_all, lambda: None)]

    return run


def _ample(circuit: BootstrapCircuit, depth: int) -> int:
    return (depth + 2) * (_AMPLE_LEVEL + circuit.raised_t.bit_length())


def _no_constant(*_: object) -> None:
    """The simulator needs no constants, as they count with the largest norm there is."""


def _constants(options: dict[str, Any], m: int) -> int:
    stages = cut_into_stages(Hypercube.of(m, options["t"]), options["bootstrap"] == "full")
    return sum(stage.size for stage in stages)


def _rings(options: dict[str, Any]) -> Iterator[int]:
    """List the rings to try: powers of two, and then others with many slots, the fastest first."""
    t, full = options["t"], options["bootstrap"] == "full"
    field_degree = len(options["field"] or (0, 1)) - 1
    least = _MIN_SECURE_DEGREE if options["security"] else _MIN_TOY_DEGREE

    def fits(m: int, degree: int) -> bool:
        n = math.prod(q - q // prime for prime, q in native.factorize(m))
        enough = least <= n <= 2**17 and n // degree >= (options["slots"] or 1)
        return enough and degree % field_degree == 0

    for cube in (Hypercube.of(2**i, t) for i in range(3, 19) if t % 2):
        is_dense = cube.degree <= _DENSE_DEGREES[0] or (not full and cube.size >= _ENOUGH_SLOTS)
        if is_dense and fits(cube.m, cube.degree):
            yield cube.m

    def cost(m: int) -> float:
        ring, cube = native.ring_shape(m), Hypercube.of(m, t)
        maps = sum(2 * math.sqrt(length) + length / 8 for length in cube.shape)
        switches = 2 * maps + _LAYER_SWITCHES * (cube.degree if full else 1)
        return ring.n * (ring.transform_cost + _WORK_BESIDE_TRANSFORMS) * switches

    rings = np.flatnonzero(np.arange(_MAX_INDEX) % 4 != 2)[least // 2 :]
    powers, prime, found = np.ones_like(rings), native.prime_base(t) or t, []
    for degree in range(1, _DENSE_DEGREES[1] + 1):
        powers = powers * (prime % rings) % rings
        found += [m for m in rings[powers == 1].tolist() if fits(m, degree)]
        rings, powers = rings[powers != 1], powers[powers != 1]
        if degree in _DENSE_DEGREES:
            yield from sorted(found, key=cost)
            found = []
