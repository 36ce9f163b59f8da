"""The moduli that a ciphertext can have ("rungs"): prefixes of Q, and more if levels are packed."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from itertools import compress
from typing import NamedTuple

from .primes import log_product

MAX_SWAPPED = 4


class Rung(NamedTuple):
    """A set of ciphertext primes, in the order of Q."""

    moduli: tuple[int, ...]
    log_q: float


def ladder(q: Sequence[int], packed: bool) -> list[Rung]:
    """Return the rungs by size, where the empty rung 0 stands for none.

    Examples
    --------
    >>> [rung.moduli for rung in ladder([5, 17, 97], packed=False)]
    [(), (5,), (5, 17), (5, 17, 97)]
    >>> [rung.moduli for rung in ladder([5, 17, 97], packed=True)]
    [(), (5,), (17,), (97,), (5, 97), (17, 97), (5, 17, 97)]
    """
    kept: list[Rung] = []
    for rung in sorted(_sets(q, MAX_SWAPPED if packed else 0), key=lambda x: -x.log_q):
        # Keep a set if it has fewer primes than the last one, or as many and half a bit less.
        if not kept or (len(rung.moduli), rung.log_q) < (len(kept[-1][0]), kept[-1].log_q - 0.5):
            kept.append(rung)
    return [Rung((), 0), *reversed(kept)]


def _sets(q: Sequence[int], swapped: int) -> Iterator[Rung]:
    """Yield each subset of the first primes, with each prefix of the rest."""
    first, rest = q[:swapped], q[swapped:]
    for subset in range(2 ** len(first)):
        moduli = tuple(compress(first, (subset >> i & 1 for i in range(swapped))))
        log_q = log_product(moduli)
        if moduli:
            yield Rung(moduli, log_q)
        for prime in rest:
            moduli, log_q = (*moduli, prime), log_q + math.log2(prime)
            yield Rung(moduli, log_q)
