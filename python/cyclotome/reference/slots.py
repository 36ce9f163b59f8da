"""The slots of Z_t[X] / Phi_m."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import accumulate, count, repeat

import numpy as np
from numpy.typing import NDArray

from .._engine.ntl import ntl
from .hypercube import grid
from .primes import is_prime, prime_base


class Slots:
    """The map between the n coefficients of a plaintext p and its n slots, in X^n + 1.

    Slot (r, j) of the shape (2, n/2) is p(z^((-1)^r * 5^j)), where z is the smallest primitive
    2n-th root of unity modulo t. Slots are flat, in C order, and all results lie in [0, t).

    Examples
    --------
    >>> slots = Slots(t=17, n=4)
    >>> slots.decode([0, 1, 0, 0])
    [2, 15, 9, 8]
    >>> slots.encode([2, 15, 9, 8])
    [0, 1, 0, 0]
    """

    def __init__(self, t: int, n: int) -> None:
        if n < 2 or n & (n - 1):
            raise ValueError(f"n is {n}, but must be a power of two, at least 2")
        m = 2 * n
        if t % m != 1 or not is_prime(t):
            raise ValueError(
                f"t={t} gives no slots at n={n}: that takes a prime t = 1 mod {m}. "
                "Work on coefficients instead."
            )
        self._t = t
        self._n = n
        self.shape: tuple[int, ...] = (2, n // 2)
        # A root of X^n + 1 has order 2n, and its odd powers are all the others.
        candidates = (pow(g, (t - 1) // m, t) for g in count(2))
        root = next(z for z in candidates if pow(z, n, t) == t - 1)
        smallest = min(_powers(root, m, t)[1::2])
        self._powers = np.array(_powers(smallest, m, t), dtype=object)
        row = _powers(5, n // 2, m)
        # The value at z^(2i + 1) is output i of the transform.
        self._outputs = np.array(row + [m - e for e in row]) // 2

    def decode(self, coefficients: Sequence[int]) -> list[int]:
        """Return the slots of the plaintext with these n coefficients."""
        twisted = self._vector(coefficients) * self._powers[: self._n]
        return list(_transform(twisted, self._powers[::2], self._t)[self._outputs])

    def encode(self, slots: Sequence[int]) -> list[int]:
        """Return the coefficients of the plaintext with these n slots."""
        values = self._vector(slots)[np.argsort(self._outputs)]
        inverses = np.roll(self._powers[::-1], 1)
        twisted = _transform(values, inverses[::2], self._t) * pow(self._n, -1, self._t)
        return list(twisted * inverses[: self._n] % self._t)

    def _vector(self, values: Sequence[int]) -> NDArray[np.object_]:
        if len(values) != self._n:
            raise ValueError(f"got {len(values)} values, but n is {self._n}")
        return np.array(values, dtype=object)


class AnySlots:
    """The same for any ring and any prime power t that is coprime to m, on NTL.

    Examples
    --------
    >>> slots = AnySlots(t=2, m=15, field=[1, 1, 1])
    >>> slots.shape, slots.decode(slots.encode([2, 3]))
    ((2,), [2, 3])
    """

    def __init__(self, t: int, m: int, field: Sequence[int] | None) -> None:
        p = prime_base(t)
        if p is None or m % p == 0:
            raise ValueError(
                f"t={t} gives no slots at m={m}: that takes a prime power coprime to m, such as a "
                f"prime t = 1 mod {m}. Work on coefficients instead."
            )
        cube, field = grid(m, p), field or (0, 1)
        self.shape = cube.shape
        self._t, self._k = t, len(field) - 1
        self._algebra = ntl().make_slots(m, p, t, cube.exponents(m), [c % t for c in field])

    def decode(self, coefficients: Sequence[int]) -> list[int]:
        """Return the slots of the plaintext with these n coefficients."""
        digits = self._algebra.decode(np.array(coefficients)).reshape(-1, self._k)
        return [sum(c * self._t**i for i, c in enumerate(row)) for row in digits.tolist()]

    def encode(self, slots: Sequence[int]) -> list[int]:
        """Return the coefficients of the plaintext with these slots."""
        digits = [value // self._t**i % self._t for value in slots for i in range(self._k)]
        return list(map(int, self._algebra.encode(np.array(digits))))


def _powers(base: int, length: int, modulus: int) -> list[int]:
    return list(accumulate(repeat(base, length - 1), lambda x, y: x * y % modulus, initial=1))


def _transform(a: NDArray[np.object_], powers: NDArray[np.object_], t: int) -> NDArray[np.object_]:
    """Evaluate a modulo t at `powers`, the n powers of a root of order n (Cooley and Tukey)."""
    # With c columns left, column j holds the transform of a[j::c].
    table = a.reshape(1, -1)
    while half := table.shape[1] // 2:
        even = table[:, :half]
        odd = table[:, half:] * powers[: len(a) // 2 : half, np.newaxis] % t
        table = np.concatenate([even + odd, even - odd])
    return np.asarray(table.ravel() % t)
