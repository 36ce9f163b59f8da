"""The cheapest parameters under which a tape's replay stays within the noise budget."""

from __future__ import annotations

import contextlib
import itertools
import math
from collections.abc import Iterator
from typing import Literal, NamedTuple

from .._base.caches import lru_cache
from .._base.errors import ParameterError
from .._engine.parameters import Parameters
from .._engine.primes import least_batching_prime
from .._engine.sizes import stored_ciphertext_bytes, stored_key_bytes
from .._ir import costs
from .tape import Replay, Tape

_PRIME_BITS = (59, 50, 42, 34, 27, 21, 16)  # the sizes of t that are tried


class Candidate(NamedTuple):
    """The parameters for one plaintext modulus."""

    params: Parameters
    replay: Replay
    cost: int


def size_parameters(tape: Tape, n: int, security: int | None) -> list[Candidate] | None:
    """Return parameters for each plaintext modulus, the largest first. None if n is too small."""
    best: tuple[int, list[int]] | None = None
    for moduli in _moduli(tape, n):
        if candidate := _fit(tape, moduli[0], n, security):
            if best and candidate.cost * len(moduli) >= best[0]:
                break
            best, first = (candidate.cost * len(moduli), moduli), candidate
    if best is None:
        return None
    others = [_fit(tape, t, n, security) for t in best[1][1:]]
    return [first, *filter(None, others)] if all(others) else None


def first_failure(tape: Tape, n: int, security: int | None) -> str | None:
    """Name the operation at which the deepest parameters on this ring give out."""
    *_, moduli = _moduli(tape, n)
    deepest = None
    for depth in range(0, tape.depth + 1):
        if not (params := _params("bfv", moduli[0], depth, 0, 0, n, security)):
            break
        deepest = params
    return tape.replay(deepest).failure if deepest else None


def _moduli(tape: Tape, n: int) -> Iterator[list[int]]:
    """Yield ever more and smaller primes whose product holds every range, the largest first."""
    bits, last = math.log2(tape.min_product), 0
    for count in dict.fromkeys(max(1, math.ceil(bits / most)) for most in _PRIME_BITS):
        least = tape.min_product if count == 1 else math.ceil(2 ** (bits / count) * (1 + 2**-40))
        primes = [least_batching_prime(max(least, tape.min_modulus), n)]
        while math.prod(primes) < tape.min_product:
            primes.insert(0, least_batching_prime(primes[0] + 1, n))
        if len(primes) > last:
            last = len(primes)
            yield primes


def _fit(tape: Tape, t: int, n: int, security: int | None) -> Candidate | None:
    """Try the options around the tape's depth, each with the spare bits that its replay lacks.

    A plaintext product takes less than a level, and long sums or large scalars take more.
    """
    depths = range(max(tape.depth - 1, 0), tape.depth + 1 + (tape.depth > 1))
    sums = (0, 2**5, 2**11, 2**20) if tape.depth > 1 else (0,)
    options = [*itertools.product(["bfv"], depths, [0]), *itertools.product(["bgv"], depths, sums)]
    candidates = []
    for scheme, depth, additions in options:
        spare_bits = 0
        for _ in range(4):
            if not (params := _params(scheme, t, depth, additions, spare_bits, n, security)):
                break
            replay = tape.replay(params)
            budget = replay.min_budget
            if budget > 0:
                budget = min(budget, tape.replay(params, with_storage=True).min_budget)
            if budget > 0:
                candidates.append(Candidate(params, replay, _cost(tape, params, replay)))
                break
            spare_bits += math.ceil(0.01 - budget)
    # The depth that the parameters show is the function's own, unless another is clearly cheaper.
    return min(
        candidates,
        key=lambda x: x.cost * (1 + (x.params.native.depth != tape.depth) / 20),
        default=None,
    )


def _cost(tape: Tape, params: Parameters, replay: Replay) -> int:
    sent = tape.input_blocks * stored_ciphertext_bytes(params) + replay.reply_bytes
    keys = stored_key_bytes(params, len(tape.automorphisms(params).exponents) + 1)
    return replay.cost + costs.CIPHERTEXT_BYTE * sent + costs.KEY_BYTE * keys


@lru_cache(maxsize=4096)
def _params(
    scheme: Literal["bfv", "bgv"],
    t: int,
    depth: int,
    additions: int,
    spare_bits: int,
    n: int,
    security: int | None,
) -> Parameters | None:
    with contextlib.suppress(ParameterError):
        options = {"additions": additions, "spare_bits": spare_bits, "n": n, "security": security}
        return Parameters.choose(scheme, {"t": t, "depth": depth, **options})
    return None
