"""A cyclotomic ring's constants for parameter choice and noise bounds, and its powerful basis."""

from __future__ import annotations

import functools
import math
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .primes import factorize

MAX_INDEX = 2**20
MAX_DEGREE = 2**17


def degree_of(m: int) -> int:
    """Return phi(m)."""
    return math.prod(power - power // p for p, power in factorize(m))


class Transform(NamedTuple):
    """One way to transform along the axis of a prime power."""

    cost: int
    root_order: int  # the primes need roots of unity of this order too


def _transforms(p: int, power: int, columns: int) -> Iterator[Transform]:
    """Yield the methods that apply: a power-of-two NTT, a dense matrix, Rader's and Bluestein's."""
    degree, idle = power - power // p, max(8 // columns, 1)
    if p == 2 and (columns == 1 or degree >= 128):
        yield Transform(degree.bit_length() - 1 + 4 * (columns > 1), 1)
        return
    if degree <= 128:
        yield Transform((4 + degree) * idle * (degree > 1), 1)
    size, layers = degree, 0
    while size % 2 == 0 and size > 4:
        size, layers = size // 2, layers + 1
    if p == power and degree <= 4096 and size <= 128:
        yield Transform((5 + 2 * layers + size) * idle, 2**layers)
    log_padded = (2 * power - 3).bit_length()
    if p != 2 and log_padded >= 7:
        yield Transform(2**log_padded * (2 * log_padded + 8) // degree + 24, 2 << log_padded)


class Ring:
    """The m-th cyclotomic ring. docs/internals/noise.md derives its constants.

    Its powerful basis is the tensor product of the power bases of X**(m / m_i), for the prime
    powers m_i of m.

    Examples
    --------
    >>> ring = Ring(15)
    >>> ring.n, ring.degrees().tolist()
    (8, [0, 3, 6, 9, 5, 8, 11, 14])
    >>> ring.to_powerful([0, 1]).tolist()  # X is X**10 * X**6, and X**10 is -1 - X**5
    [0, 0, -1, 0, 0, 0, -1, 0]
    """

    def __init__(self, m: int) -> None:
        self.m, self.n = m, degree_of(m)
        self.factors = factorize(m)
        self._lengths = [power - power // p for p, power in self.factors]
        ways = [
            min(_transforms(p, power, self.n // length), key=lambda way: way.cost)
            for (p, power), length in zip(self.factors, self._lengths, strict=True)
        ]
        self.transform_cost = sum(way.cost for way in ways)
        self.prime_step = math.lcm(m, 4, *(way.root_order for way in ways))
        self.longest_route = max((length - 1).bit_length() // 2 + 1 for length in self._lengths)

        odd = [(p, power) for p, power in self.factors if p > 2]
        self.directions = m if m % 2 else m // 2  # the number of m-th roots of unity, up to sign
        self.spread: int = 2 ** len(odd)
        self.largest_norm = min(self.n, 2 * self.directions / math.pi + 1)
        self.coefficient_ratio = math.prod(2 / (p * math.tan(math.pi / (2 * p))) for p, _ in odd)
        sines = (math.sin(math.pi / p) / math.sin(math.pi / power) for p, power in odd)
        self.root_variance = self.n + (math.prod(sines) if m % 4 else 0)

    def degrees(self) -> NDArray[np.int64]:
        """Return the power of X that each element of the powerful basis is."""
        return self._grid(self._lengths).ravel()

    def to_powerful(self, coefficients: Sequence[int]) -> NDArray[np.object_]:
        """Convert up to m coefficients of 1, X, X**2 and so on."""
        padded = np.zeros(self.m, dtype=object)
        padded[: len(coefficients)] = coefficients
        grid = padded[self._grid([power for _, power in self.factors])]
        for axis, (p, _) in enumerate(self.factors):
            *runs, last = np.split(grid, p, axis)
            grid = np.concatenate(runs, axis) - np.concatenate([last] * (p - 1), axis)
        return np.asarray(grid.ravel())

    def _grid(self, lengths: Sequence[int]) -> NDArray[Any]:
        steps = (self.m // power for _, power in self.factors)
        axes = (np.arange(length) * step for length, step in zip(lengths, steps, strict=True))
        return np.asarray(functools.reduce(np.add.outer, axes) % self.m)
