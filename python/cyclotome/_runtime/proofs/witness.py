"""The witness of a program's checks, which travels with its results."""

from __future__ import annotations

import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..._base.errors import RangeError
from ..._circuits.range_check import MAX_PASS
from ..._engine import native
from ..._engine.ckks.keys import RealKeys, RealSecret

_FLOODED = MAX_PASS / 8  # the bound after a flood, so that some can still be added up
_VAST = 2.0**400


class Witness(NamedTuple):
    """A ciphertext whose slots are all small if no value has left its range.

    It is far beyond what the guard admits, so it claims the bounds 0, and has its own beside it.
    """

    ciphertext: native.CkksCiphertext
    bound: float  # on its slots, if it passes

    @classmethod
    def of(cls, keys: RealKeys, x: native.CkksCiphertext, bound: float) -> Witness:
        return cls(keys.engine.unguarded().with_bounds(x, 0, 0, False), bound)

    def flooded(self, keys: RealKeys) -> Witness:
        """Drown what the slots of a pass tell of the values that were checked."""
        # A flood of k bits raises a bound by less than n * 2**(k + 1).
        bits = math.floor(math.log2(_FLOODED / self.bound / keys.params.n)) - 1
        if bits < 1:
            return self
        engine = keys.engine.unguarded()
        x = engine.rerandomize(engine.with_bounds(self.ciphertext, 0, self.bound, False), bits)
        return Witness.of(keys, x, x.error)

    def slots(self, secret: RealSecret) -> NDArray[np.complex128]:
        """Decrypt it modulo all of its primes: one of small bounds would be modulo a few."""
        x = secret.public.engine.unguarded().with_bounds(self.ciphertext, _VAST, 0, False)
        return secret.native.raw_slots(x)


# Those of an array. It is None unless a program that was compiled with samples went into the array.
Witnesses = tuple[Witness, ...] | None


def joined(each: Iterable[Witnesses]) -> Witnesses:
    """Return those of a result, from those of its operands."""
    given = [own for own in each if own is not None]
    return tuple({id(x): x for own in given for x in own}.values()) if given else None


def added_up(keys: RealKeys, witnesses: Iterable[Witness]) -> tuple[Witness, ...]:
    """Make as few of them as can still pass."""
    engine, sums = keys.engine.unguarded(), list[Witness]()
    for x in sorted(witnesses, key=lambda x: x.bound):
        if sums and (bound := sums[-1].bound + x.bound) <= MAX_PASS:
            total = engine.add(sums[-1].ciphertext, x.ciphertext, False)
            sums[-1] = Witness.of(keys, total, bound)
        else:
            sums.append(x)
    return tuple(sums)


def verify(slots: NDArray[np.inexact]) -> None:
    """Raise `RangeError` unless these slots of a witness pass."""
    if not (np.abs(slots) <= MAX_PASS).all():
        raise RangeError(
            "A value within the function left the range that was fitted to its samples, so the "
            "result is void. Compile it again, with inputs like these among the samples."
        )
