"""BGV parameters that are cut to one circuit, by rehearsing it on the engine's noise model."""

from __future__ import annotations

import contextlib
import functools
import itertools
import math
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from . import _core
from ._automorphisms import Automorphisms
from ._ciphertext import Ciphertext
from ._errors import ParameterError
from ._key_switching import Hybrid
from ._keys import Context
from ._params import Params
from ._trace import active

# Runs on a fresh ciphertext that has no residues, and lists its results.
Rehearsed = Callable[[Ciphertext], list[Ciphertext]]

_PRIME_BITS = 50
_LEAST_PRIME_BITS = 14
_SPECIAL_MARGIN = 4  # bits of P beyond a digit, so that a key switch adds little but its rounding
_DOUBT = 24  # bits. The steps between moduli differ with the primes, and so does what each loses.
_DIGITS = (1, 2, 3, 4, 5, 6, 8)  # more would make the keys too large
_WORTH_A_DIGIT = 0.97  # of the cost, as each makes the keys larger


class Outgrown(ParameterError):
    """A circuit's modulus is beyond the security limit. The text is a clause."""

    def __init__(self, bits: float, m: int, security: int) -> None:
        n = _core.ring_shape(m).n
        super().__init__(
            f"it needs {math.ceil(bits)} modulus bits and special primes too, but n={n} allows "
            f"{_core.modulus_limit(n, security)} in all at {security}-bit security"
        )
        self.bits = bits

    def advised(self, subject: str, ring: str, depth: int | None) -> ParameterError:
        """Return it as a sentence. ``ring`` names the options that the caller gave for that."""
        ways = [f"leave {ring} unset"] * bool(ring) + ["lower depth"] * (depth != 0)
        advice = ", or ".join([*ways, "give security=None to experiment"])
        return ParameterError(f"{subject} does not fit: {self}. {advice[0].upper()}{advice[1:]}.")


def tailor(
    options: dict[str, Any],
    exponents: Iterable[int],
    circuit: Rehearsed,
    ample: float,
    spare: float,
) -> Params:
    """Return the fastest parameters that leave the circuit's results ``spare`` bits of budget.

    ``options`` has t, m and security, and ``ample`` is a size of Q that is surely enough. Each
    bit that is left under that is a bit that Q can do without.
    """
    m, security = options["m"], options["security"]
    limit = _core.modulus_limit(_core.ring_shape(m).n, security) if security else math.inf

    def attempt(chosen: dict[str, Any]) -> tuple[float, int, Params]:
        params = Params._choose("bgv", options | chosen)
        return (*_rehearse(params, exponents, circuit, spare), params)

    def least(digits: int, first: int) -> tuple[int, int, Params] | None:
        """Return the first size that is enough, its cost and its parameters, within the limit."""
        for bits in range(first, first + 5 * _DOUBT, 2):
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
    expected, best = math.ceil(generous.log_q - excess), None
    for digits in _DIGITS:
        found = least(digits, best[0] if best else expected - _DOUBT)
        if best and found and found[1] > _WORTH_A_DIGIT * best[1]:
            break
        best = found or best
    if not best:
        raise Outgrown(expected, m, security)
    return best[2]


def _rehearse(
    params: Params, exponents: Iterable[int], circuit: Rehearsed, spare: float
) -> tuple[float, int]:
    """Run a circuit on states alone, with these keys. Return the bits to spare, and its cost."""
    engine: Any = _core.make_rehearsal(params._engine)
    context = Context(params, engine, Automorphisms(params._cube, exponents, True), seeded=False)
    traces = active.set(())
    try:
        results = circuit(Ciphertext(context, engine.encrypt(), "slots"))
    finally:
        active.reset(traces)
    return min(engine.least_budget - 1, *(x.noise_budget - spare for x in results)), engine.cost


class _Shelves:
    """Counts off a ring's primes by size."""

    def __init__(self, m: int, t: int) -> None:
        step = _core.ring_shape(m).prime_step

        def primes(bits: int) -> Iterator[int]:
            candidates = range((2**bits - 2) // step * step + 1, 2 ** (bits - 1), -step)
            return (q for q in candidates if t % q and _core.is_prime(q))

        self._left = functools.cache(primes)

    def take(self, bits: int) -> int:
        """Return the first size from this one on that has a prime left."""
        sizes = itertools.count(max(bits, _LEAST_PRIME_BITS))
        return next(size for size in sizes if next(self._left(size), None))


def _modulus(options: dict[str, Any], bits: float, digits: int, extra: int = 0) -> dict[str, Any]:
    """Return the options for a size of Q. Its first primes fall short by 1/2, 1/4, 1/8 and 1/16 of
    a whole one, so that swapping them reaches any modulus to within a few bits."""
    short = min(max(int(bits // _PRIME_BITS) - 1, 0), 4)
    count = max(math.ceil(bits / _PRIME_BITS + 1 - 2**-short), 1) + extra
    whole, take = bits / (count - 1 + 2**-short), _Shelves(options["m"], options["t"]).take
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
