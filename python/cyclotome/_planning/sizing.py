"""The cheapest parameters under which a tape's replay stays within the noise budget."""

from __future__ import annotations

import contextlib
import itertools
import math
from collections.abc import Iterator
from typing import Literal, NamedTuple

from .._caches import lru_cache
from .._errors import ParameterError
from .._memory import stored_ciphertext_bytes, stored_key_bytes
from .._params import Params, least_batching_prime
from .tape import Replay, Tape

# A byte in the units of the cost model, which are about 0.1 ns. Ciphertexts count as sent at
# 100 MB/s, and keys as sent once for every ten runs.
_BYTE_COST = 100
_KEY_BYTE_COST = 10
_PRIME_BITS = (59, 50, 42, 34, 27, 21, 16)  # the sizes of t that are tried


class Lane(NamedTuple):
    """The parameters for one plaintext modulus."""

    params: Params
    replay: Replay
    cost: int


def size(tape: Tape, n: int, security: int | None) -> list[Lane] | None:
    """Return a lane for each plaintext modulus, the largest first. None if n is too small."""
    best: tuple[int, list[int]] | None = None
    for moduli in _moduli(tape, n):
        if lane := _fit(tape, moduli[0], n, security):
            if best and lane.cost * len(moduli) >= best[0]:
                break
            best, first = (lane.cost * len(moduli), moduli), lane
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
    bits, last = math.log2(tape.least_product), 0
    for count in dict.fromkeys(max(1, math.ceil(bits / most)) for most in _PRIME_BITS):
        least = tape.least_product if count == 1 else math.ceil(2 ** (bits / count) * (1 + 2**-40))
        primes = [least_batching_prime(max(least, tape.least_modulus), n)]
        while math.prod(primes) < tape.least_product:
            primes.insert(0, least_batching_prime(primes[0] + 1, n))
        if len(primes) > last:
            last = len(primes)
            yield primes


def _fit(tape: Tape, t: int, n: int, security: int | None) -> Lane | None:
    """Try the options around the tape's depth, each with the spare bits that its replay lacks.

    A plaintext product takes less than a level, and long sums or large scalars take more.
    """
    depths = range(max(tape.depth - 1, 0), tape.depth + 1 + (tape.depth > 1))
    sums = (0, 2**5, 2**11, 2**20) if tape.depth > 1 else (0,)
    options = [*itertools.product(["bfv"], depths, [0]), *itertools.product(["bgv"], depths, sums)]
    lanes = []
    for scheme, depth, additions in options:
        spare_bits = 0
        for _ in range(4):
            if not (params := _params(scheme, t, depth, additions, spare_bits, n, security)):
                break
            replay = tape.replay(params)
            if replay.least_budget > 0:
                lanes.append(Lane(params, replay, _cost(tape, params, replay)))
                break
            spare_bits += math.ceil(0.01 - replay.least_budget)
    # The depth that the parameters show is the function's own, unless another is clearly cheaper.
    return min(
        lanes, key=lambda x: x.cost * (1 + (x.params.depth != tape.depth) / 20), default=None
    )


def _cost(tape: Tape, params: Params, replay: Replay) -> int:
    sent = tape.input_blocks * stored_ciphertext_bytes(params) + replay.reply_bytes
    keys = stored_key_bytes(params, len(tape.keys(params).exponents) + 1)
    return replay.cost + _BYTE_COST * sent + _KEY_BYTE_COST * keys


@lru_cache(maxsize=4096)
def _params(
    scheme: Literal["bfv", "bgv"],
    t: int,
    depth: int,
    additions: int,
    spare_bits: int,
    n: int,
    security: int | None,
) -> Params | None:
    with contextlib.suppress(ParameterError):
        options = {"additions": additions, "spare_bits": spare_bits, "n": n, "security": security}
        return Params._choose(scheme, {"t": t, "depth": depth, **options})
    return None
