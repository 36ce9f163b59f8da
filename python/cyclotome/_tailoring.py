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

# Runs on a fresh ciphertext that has no residues. Its results must keep some budget.
Rehearsed = Callable[[Ciphertext], object]

_PRIME_BITS = 50
_LEAST_PRIME_BITS = 14
_SPECIAL_MARGIN = 4  # bits of P beyond a digit, so that a key switch adds little but its rounding
_DOUBT = 24  # bits. The steps between moduli differ with the primes, and so does what each loses.
_DIGITS = (1, 2, 3, 4, 5, 6, 8)  # more would make the keys too large


def tailor(
    options: dict[str, Any], exponents: Iterable[int], circuit: Rehearsed, ample: int, spare: int
) -> Params:
    """Return the fastest parameters that leave the circuit ``spare`` bits of budget.

    ``options`` has t, m and security, and ``ample`` is a size of Q that is surely enough. Each
    bit that is left under that is a bit that Q can do without.
    """

    def attempt(bits: float, digits: int, security: int | None) -> tuple[Params, _core.Rehearsal]:
        params = _with_modulus(options | {"security": security}, bits, digits)
        return params, rehearse(params, exponents, circuit)

    generous, outcome = attempt(ample, 3, None)
    bits, found = generous.log_q - outcome.least_budget + spare, []
    first = -_DOUBT
    for digits in _DIGITS:
        with contextlib.suppress(ParameterError):  # beyond the security limit
            for more in range(first, 4 * _DOUBT, 2):
                params, outcome = attempt(bits + more, digits, options["security"])
                if outcome.least_budget >= spare:
                    found.append((outcome.cost, params))
                    first = more
                    break
        if len(found) > 1 and found[-1][0] >= found[-2][0]:
            break
    if not found:
        raise ParameterError(
            f"it needs {math.ceil(bits)} modulus bits and special primes, which m={options['m']} "
            f"does not allow at {options['security']}-bit security"
        )
    return min(found, key=lambda pair: pair[0])[1]


def rehearse(params: Params, exponents: Iterable[int], circuit: Rehearsed) -> _core.Rehearsal:
    """Run a circuit on states alone, with these keys. Return its least budget and its cost."""
    engine: Any = _core.make_rehearsal(params._engine)
    keys = Automorphisms(params._cube, exponents, composes=True)
    traces = active.set(())
    try:
        circuit(Ciphertext(Context(params, engine, keys, seeded=False), engine.encrypt(), "slots"))
    finally:
        active.reset(traces)
    return engine  # type: ignore[no-any-return]


class _Shelves:
    """Counts off a ring's primes by size."""

    def __init__(self, m: int, t: int) -> None:
        step = _core.prime_step(m)

        def primes(bits: int) -> Iterator[int]:
            candidates = range((2**bits - 2) // step * step + 1, 2 ** (bits - 1), -step)
            return (q for q in candidates if t % q and _core.is_prime(q))

        self._left = functools.cache(primes)

    def take(self, bits: int) -> int:
        """Return the first size from this one on that has a prime left."""
        sizes = itertools.count(max(bits, _LEAST_PRIME_BITS))
        return next(size for size in sizes if next(self._left(size), None))


def _with_modulus(options: dict[str, Any], bits: float, digits: int) -> Params:
    """The first four primes fall short by 1/2, 1/4, 1/8 and 1/16 of a whole one, so that swapping
    them reaches any modulus to within a few bits."""
    count = max(math.ceil(bits / _PRIME_BITS + 15 / 16), 5)
    take = _Shelves(options["m"], options["t"]).take
    q_bits = [take(round(bits / (count - 15 / 16) * (1 - 2**-i))) for i in range(1, 5)]
    rest = math.ceil(bits) - sum(q_bits)
    q_bits += [take((rest + i) // (count - 4)) for i in range(count - 4)]
    digits = min(digits, count)
    size, longer = divmod(count, digits)
    starts = [j * size + min(j, longer) for j in range(digits + 1)]
    special = (
        max(sum(q_bits[a:b]) for a, b in itertools.pairwise(starts)) + _SPECIAL_MARGIN
    )
    parts = math.ceil(special / _PRIME_BITS)
    chosen = {
        "q_bits": q_bits,
        "p_bits": [take((special + i) // parts) for i in range(parts)],
        "key_switching": Hybrid(digits),
        "modulus_switching": "dynamic",
        "packed_levels": True,
    }
    return Params._choose("bgv", options | chosen)
