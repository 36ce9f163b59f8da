"""BGV parameters that are fitted to one circuit, by running it on the engine's simulator."""

from __future__ import annotations

import contextlib
import itertools
import math
from collections.abc import Callable, Iterable
from typing import Any

from .._base.errors import ParameterError
from .._base.trace import untraced
from .._engine import native
from .._engine.automorphisms import Automorphisms
from .._engine.ciphertext import Ctxt
from .._engine.key_switching import Hybrid
from .._engine.keys import Keys
from .._engine.parameters import Parameters

# Runs on a fresh ciphertext that has no residues, and lists its results.
Simulated = Callable[[Ctxt], list[Ctxt]]

_PRIME_BITS, _MIN_PRIME_BITS = 50, 14
_SPECIAL_MARGIN = 4  # bits of P beyond a digit, so that a key switch adds little but its rounding
_SEARCH_MARGIN_BITS = 24  # by which the size of Q that is needed may differ with its primes
_DIGITS = (1, 2, 3, 4, 5, 6, 8)  # more would make the keys too large
_MAX_COST_RATIO = 0.97  # for one more digit to be worth its larger keys


class ModulusTooLarge(ParameterError):
    """A circuit's modulus is beyond the security limit. The text is a clause."""

    def __init__(self, bits: float, m: int, security: int) -> None:
        n = native.ring_shape(m).n
        super().__init__(
            f"it needs {math.ceil(bits)} modulus bits and special primes too, but n={n} allows "
            f"{native.modulus_limit(n, security)} in all at {security}-bit security"
        )
        self.bits = bits

    def with_advice(self, subject: str, ring: str, depth: int | None) -> ParameterError:
        """Return it as a sentence. ``ring`` names the options that the caller gave for that."""
        ways = [f"leave {ring} unset"] * bool(ring) + ["lower depth"] * (depth != 0)
        advice = ", or ".join([*ways, "give security=None to experiment"])
        return ParameterError(f"{subject} does not fit: {self}. {advice[0].upper()}{advice[1:]}.")


def fit_parameters(
    options: dict[str, Any],
    exponents: Iterable[int],
    circuit: Simulated,
    ample: float,
    spare: float,
) -> Parameters:
    """Return the fastest parameters that leave the circuit's results ``spare`` bits of budget.

    ``options`` has t, m and security, and ``ample`` is a size of Q that is surely enough. The
    search starts near that size less the budget that a run with it has left over.
    """
    m, security = options["m"], options["security"]
    limit = native.modulus_limit(native.ring_shape(m).n, security) if security else math.inf

    def attempt(chosen: dict[str, Any]) -> tuple[float, int, Parameters]:
        params = Parameters.choose("bgv", options | chosen)
        return (*_simulate(params, exponents, circuit, spare), params)

    def least(digits: int, first: int) -> tuple[int, int, Parameters] | None:
        """Return the first size that is enough, its cost and its parameters, within the limit."""
        for bits in range(first, first + 5 * _SEARCH_MARGIN_BITS, 2):
            # One more prime may even out the digits, and so make P smaller.
            cuts = (_modulus(options, bits, digits, extra) for extra in (0, 1))
            chosen = next((x for x in cuts if sum(x["q_bits"] + x["p_bits"]) <= limit), None)
            if not chosen:
                break
            with contextlib.suppress(ParameterError):  # too small for a fresh ciphertext
                excess, cost, params = attempt(chosen)
                if excess >= 0:
                    return bits, cost, params
        return None

    excess, _, generous = attempt(_modulus(options, ample, 3) | {"security": None})
    expected, best = math.ceil(math.log2(math.prod(generous.q)) - excess), None
    for digits in _DIGITS:
        found = least(digits, best[0] if best else expected - _SEARCH_MARGIN_BITS)
        if best and found and found[1] > _MAX_COST_RATIO * best[1]:
            break
        best = found or best
    if not best:
        raise ModulusTooLarge(expected, m, security)
    return best[2]


def _simulate(
    params: Parameters, exponents: Iterable[int], circuit: Simulated, spare: float
) -> tuple[float, int]:
    """Run a circuit on states alone, with these keys. Return the bits to spare, and its cost."""
    engine: Any = native.make_simulator(params.native)  # stands in for a context
    keys = Keys(params, engine, Automorphisms.of(params.cube, exponents, composes=True))
    with untraced():
        results = circuit(Ctxt(keys, engine.encrypt()))
    return min(engine.min_budget - 1, *(x.noise_budget - spare for x in results)), engine.cost


def _modulus(options: dict[str, Any], bits: float, digits: int, extra: int = 0) -> dict[str, Any]:
    """Return the options for a size of Q. Its first primes fall short by 1/2, 1/4, 1/8 and 1/16 of
    a whole one, so that swapping them reaches any modulus to within a few bits."""
    short = min(max(int(bits // _PRIME_BITS) - 1, 0), 4)
    count = max(math.ceil(bits / _PRIME_BITS + 1 - 2**-short), 1) + extra
    whole = bits / (count - 1 + 2**-short)
    supply = native.make_prime_supply(options["m"], options["t"])

    def take(size: int) -> int:
        return supply.take_at_least(max(size, _MIN_PRIME_BITS)).bit_length()

    q_bits = [take(round(whole * (1 - 2**-i))) for i in range(1, short + 1)]
    rest = math.ceil(bits) - sum(q_bits)
    q_bits += [take((rest + i) // (count - short)) for i in range(count - short)]
    digits = min(digits, count)
    size, longer = divmod(count, digits)
    starts = [j * size + min(j, longer) for j in range(digits + 1)]
    special = max(sum(q_bits[a:b]) for a, b in itertools.pairwise(starts)) + _SPECIAL_MARGIN
    parts = math.ceil(special / _PRIME_BITS)
    return {
        "q_bits": q_bits,
        "p_bits": [take((special + i) // parts) for i in range(parts)],
        "key_switching": Hybrid(digits),
        "modulus_switching": "dynamic",
        "packed_levels": True,
    }
