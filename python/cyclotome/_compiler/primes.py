"""Primes of given sizes, for Q and for P."""

from __future__ import annotations

import itertools
import math
from collections.abc import Sequence

from .._engine import native

PRIME_BITS = 50  # the most that the fast kernels take
_MIN_PRIME_BITS = 14
_SPECIAL_MARGIN = 4  # bits of P beyond a digit, so that a key switch adds little but its rounding
SHORTFALL = 0.05  # in bits, of a prime that counts as having its size


class Primes:
    """Hands out distinct primes of one ring, until it is reset."""

    def __init__(self, m: int, t: int) -> None:
        self._supply = native.make_prime_supply(m, t)
        self.reset = self._supply.reset

    def take(self, bits: int) -> int:
        """Return the largest prime left of this length, or else of the next that has one."""
        return self._supply.take_at_least(max(bits, _MIN_PRIME_BITS))

    def cover(self, bits: float, most: int = PRIME_BITS) -> list[int]:
        """Return the fewest primes, of about equal sizes, whose product has so many bits."""
        primes: list[int] = []
        for left in range(max(math.ceil(bits / most), 1), 0, -1):
            share = (bits - log_of(primes)) / left - SHORTFALL
            sizes = itertools.count(math.ceil(share))
            primes.append(next(x for x in map(self.take, sizes) if math.log2(x) >= share))
        return primes

    def packed(self, bits: float, extra: int = 0) -> list[int]:
        """Return primes for a packed ladder. The first fall short by 1/2, 1/4, 1/8 and 1/16 of a
        whole one, so that swapping them reaches any modulus to within a few bits."""
        short = min(max(int(bits // PRIME_BITS) - 1, 0), 4)
        count = max(math.ceil(bits / PRIME_BITS + 1 - 2**-short), 1) + extra
        whole = bits / (count - 1 + 2**-short)
        q = [self.take(round(whole * (1 - 2**-i))) for i in range(1, short + 1)]
        rest = math.ceil(bits) - sum(lengths_of(q))
        return q + [self.take((rest + i) // (count - short)) for i in range(count - short)]

    def special(self, bits: int) -> list[int]:
        count = math.ceil(bits / PRIME_BITS)
        return [self.take((bits + i) // count) for i in range(count)]


def special_bits(q: Sequence[int], digits: int) -> int:
    """Return the size of P for hybrid key switching, with at most a digit for each prime."""
    size, longer = divmod(len(q), digits)
    starts = [j * size + min(j, longer) for j in range(digits + 1)]
    return max(sum(lengths_of(q[a:b])) for a, b in itertools.pairwise(starts)) + _SPECIAL_MARGIN


def lengths_of(primes: Sequence[int]) -> list[int]:
    return [prime.bit_length() for prime in primes]


def log_of(primes: Sequence[int]) -> float:
    return sum(map(math.log2, primes))
