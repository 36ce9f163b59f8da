"""The ring, the keys and the parameters of a circuit."""

from __future__ import annotations

import copy
from collections import deque
from collections.abc import Callable
from typing import NamedTuple

from .._ciphertext import Ciphertext
from .._errors import ParameterError
from .._hypercube import Hypercube
from .._params import Params
from .._tailoring import Rehearsed, tailor
from ._plain import FIELD, ROUNDS
from ._rounds import Rounds

# Rings whose packed blocks lie on a torus, by rising degree. The first is that of GHS.
_RINGS = (53261, 109655, 143395, 148733)
_TOY_RING = 1285
_SPARE_BITS = 2  # after decryption. Encryption has about 20 more, as its columns are simpler.
_AMPLE_BITS = 1200  # for the cipher, in any ring
_AMPLE_LEVEL = 30


class Sized(NamedTuple):
    rounds: Rounds
    params: Params
    exponents: frozenset[int]


def size(
    layout: Callable[[Hypercube], Rounds], depth: int, m: int | None, security: int | None
) -> Sized:
    """Fit the circuit to a ring, or to the first of ours that is large enough."""
    for ring in [m] if m is not None else _RINGS if security else [_TOY_RING]:
        rounds = layout(Params.bgv(2, 0, m=ring, field=FIELD, security=None)._cube)
        if not len(rounds.places):
            raise ParameterError(
                f"m={ring} has {rounds.cube.size} slots, and a packed block takes 16. Give a "
                "larger ring, or a sliced layout."
            )
        exponents = frozenset(rounds.exponents() | _moves(rounds.cube, depth))
        options = {"t": 2, "m": ring, "field": FIELD, "security": security}
        ample = _AMPLE_BITS + _AMPLE_LEVEL * depth
        try:
            params = tailor(options, exponents, _rehearsal(rounds, depth), ample, _SPARE_BITS)
            return Sized(rounds, params, exponents)
        except ParameterError as error:
            fault = str(error).rstrip(".")
    advice = "Lower depth" if m is None else "Leave m unset, or lower depth"
    raise ParameterError(f"AES with depth={depth} does not fit: {fault}. {advice}.")


def _moves(cube: Hypercube, depth: int) -> set[int]:
    """Return keys that compose every move of slots: few, unless results are to be computed on."""
    axes = zip(cube.generators, cube.shape, strict=True)
    return {
        pow(generator, 2**i, cube.m)
        for generator, length in axes
        for i in range((length - 1).bit_length() if depth else 1)
    }


def _rehearsal(rounds: Rounds, depth: int) -> Rehearsed:
    """Return both directions, each followed by the worst circuit of this depth."""
    rounds = copy.copy(rounds)
    rounds.is_rehearsing = True

    def run(fresh: Ciphertext) -> list[Ciphertext]:
        key, results = [fresh] * rounds.width, []
        for direction in (rounds.encrypt, rounds.decrypt):
            start = rounds.enter([fresh + fresh] * rounds.width)
            x = rounds.leave(deque(direction(start, [key] * (ROUNDS + 1)), maxlen=1)[0])[0]
            for _ in range(depth):
                term = Ciphertext._inner_product([(x, x)]).frobenius()
                x = sum([term] * 8, term)
            results.append(x)
        return results

    return run
