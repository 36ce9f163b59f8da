"""The slot hypercube of a ring, and the search for rings with enough slots."""

from __future__ import annotations

import functools
import itertools
import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .primes import factorize, order
from .rings import MAX_DEGREE, Ring

_MAX_CHOSEN = 2**18


class Grid(NamedTuple):
    """The length and the generator of each axis, and the degree of a slot."""

    shape: tuple[int, ...]
    generators: tuple[int, ...]
    degree: int

    def exponents(self, m: int) -> list[int]:
        """Return, for each slot in C order, the s for which it holds the value at z**s."""
        axes = zip(self.generators, self.shape, strict=True)
        powers = [[pow(g, i, m) for i in range(length)] for g, length in axes]
        return [math.prod(each) % m for each in itertools.product(*powers)]


def grid(m: int, p: int) -> Grid:
    """Return the slots of a prime that does not divide m, as docs/reference/format.md defines them.

    Examples
    --------
    >>> grid(53261, 2).shape, grid(2**15, 257).shape, grid(2**15, 2**31 - 1).shape
    ((16, 12, 10), (2, 64), (8192,))
    """
    factors = sorted(factorize(m), key=lambda factor: factor[1])
    first = max(factors, key=lambda factor: (order(p, factor[1]), factor[1]))
    axes, degree = [], 1
    for prime, power in [first, *(factor for factor in factors if factor != first)]:
        size, step = power - power // prime, pow(p, degree, power)
        share = order(step, power)
        length = size // share
        if prime == 2:
            own = [(length, 5)] if step % 4 == 3 else [(length // 2, 5), (min(size, 2), -1)]
        else:
            root = next(g for g in range(2, power) if g % prime and order(g, power) == size)
            own = [(length, pow(root, share if math.gcd(length, share) == 1 else 1, power))]
        rest = m // power
        axes += [(k, (1 + (g - 1) * rest * pow(rest, -1, power)) % m) for k, g in own if k > 1]
        degree *= share
    shape, generators = zip(*reversed(axes or [(1, 1)]), strict=True)
    return Grid(shape, generators, degree)


@functools.lru_cache(maxsize=4)
def _splittings(p: int) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """Return, for every m, phi(m) and the order of p modulo m (0 if p divides m)."""
    degrees, orders = np.ones((2, _MAX_CHOSEN + 1), dtype=np.int64)
    for prime in range(2, _MAX_CHOSEN + 1):
        if degrees[prime] > 1:
            continue
        power = prime
        while power <= _MAX_CHOSEN:
            degrees[power::power] *= prime - (power == prime)
            its = 0 if prime == p else order(p, power)
            orders[power::power] = np.lcm(orders[power::power], its)
            power *= prime
    return degrees, orders


def rings_with_slots(p: int, slots: int, k: int, least: int, dense: bool) -> list[Ring]:
    """List the rings with n >= `least` and at least `slots` slots that hold GF(p**k), by rising n.

    Each is faster than all later ones. With `dense`, a slot's degree is at most max(4k, 48).
    """
    n, d = _splittings(p)
    m = np.arange(len(n))
    fits = (m % 4 != 2) & (least <= n) & (n <= MAX_DEGREE) & (d > 0) & (d % k == 0)
    fits &= (n >= slots * d) & (d <= (max(4 * k, 48) if dense else MAX_DEGREE))
    fastest: dict[int, Ring] = {}
    least_cost = math.inf
    for index in sorted(m[fits].tolist(), key=lambda index: (-n[index], d[index], index)):
        degree = int(n[index])
        if degree * (degree.bit_length() + 11) < least_cost:
            ring = Ring(index)
            if (cost := degree * (ring.transform_cost + 12)) < least_cost:
                fastest[degree], least_cost = ring, cost
    return list(reversed(fastest.values()))
