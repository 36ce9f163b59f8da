"""What the textbook schemes share: a secret, encryptions of zero, products and key switching.

Polynomials are stored in the power basis, but sampled, centred and rounded in the powerful basis.
The two are the same if m is a prime power.
"""

from __future__ import annotations

import math
import operator
import random
from collections.abc import Callable, Iterable, Sequence
from itertools import zip_longest
from typing import Any, SupportsIndex

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .._engine.ntl import ntl
from . import polynomial as poly
from .bounds import ERROR_DEVIATION
from .polynomial import Polynomial
from .primes import is_prime
from .rings import MAX_DEGREE, MAX_INDEX, Ring, degree_of

Parts = Sequence[Polynomial]  # c0, c1 and perhaps c2, whose phase is c0 + c1 * s + c2 * s^2


class Rlwe:
    """Operations on the parts of ciphertexts under one secret. Their results are not reduced."""

    def __init__(self, m: int, secret: ArrayLike | None, seed: int | None) -> None:
        ntl()  # so that its absence is reported at once
        self.m = integer("m", m)
        if not (3 <= self.m <= MAX_INDEX and degree_of(self.m) <= MAX_DEGREE):
            raise ValueError(f"m is {m}, but must be that of a ring of degree 2 to 2^17")
        self.ring = Ring(self.m)
        self.n = self.ring.n
        self._random = random.Random(None if seed is None else integer("seed", seed))
        if secret is None:
            secret = self._from_powerful([self._random.randint(-1, 1) for _ in range(self.n)])
        self.secret = _ternary(secret, self.ring)

    def centre(self, a: Polynomial, modulus: int) -> Polynomial:
        return self._in_powerful(poly.centre, a, modulus)

    def divide(self, a: Polynomial, divisor: int) -> Polynomial:
        return self._in_powerful(poly.divide_rounded, a, divisor)

    def zero(self, q: int) -> Parts:
        """Draw (e - a * s, a), with a uniform modulo q and e a rounded Gaussian."""
        a = tuple(self._random.randrange(q) for _ in range(self.n))
        drawn = (self._random.gauss(0, ERROR_DEVIATION) for _ in range(self.ring.directions))
        e = poly.reduce(map(round, drawn), self.m)
        return poly.add(e, poly.multiply(a, poly.scale(self.secret, -1), self.m)), a

    def phase(self, parts: Parts) -> Polynomial:
        value = parts[-1]
        for part in reversed(parts[:-1]):
            value = poly.add(part, poly.multiply(value, self.secret, self.m))
        return value

    def tensor(self, x: Parts, y: Parts) -> Parts:
        """Return three parts whose phase is the product of those of two pairs."""
        low, left, right, high = (poly.multiply(a, b, self.m) for a in x for b in y)
        return low, poly.add(left, right), high

    def relinearize(self, parts: Parts, q: int) -> Parts:
        """Switch any third part from s^2 to s."""
        if len(parts) == 2:
            return parts
        square = poly.multiply(self.secret, self.secret, self.m)
        return add_parts(parts[:2], self._switch_key(parts[2], square, q))

    def automorphism(self, parts: Parts, k: int, q: int) -> Parts:
        """Relinearize, apply X -> X^k, and switch back to s."""
        k = integer("k", k)
        if math.gcd(k, self.m) != 1:
            raise ValueError(f"X -> X^k needs k coprime to m={self.m}, but k is {k}")
        parts = [self.centre(part, q) for part in self.relinearize(parts, q)]
        if k % self.m == 1:
            return parts
        c0, c1, source = (poly.automorphism(a, k, self.m) for a in (*parts, self.secret))
        return add_parts([c0], self._switch_key(c1, source, q))

    def switch_modulus(self, parts: Parts, old: int, new: int) -> Parts:
        """Return round(c * new / old) for each part c."""
        return [self.divide(poly.scale(part, new), old) for part in parts]

    def from_residues(self, residues: NDArray[np.uint64], moduli: Sequence[int]) -> Parts:
        """Read the parts of one of the engine's ciphertexts."""
        if residues.shape not in [(parts, len(moduli), self.n) for parts in (2, 3)]:
            raise ValueError(
                f"the residues have shape {residues.shape}, not (2 or 3, {len(moduli)}, {self.n})"
            )
        if (residues >= np.array(moduli, dtype=np.uint64)[:, np.newaxis]).any():
            raise ValueError("the residues are not reduced modulo their primes")
        return [poly.from_residues(rows, moduli) for rows in residues.tolist()]

    def _switch_key(self, c: Polynomial, source: Polynomial, q: int) -> Parts:
        """Return (d0, d1) with d0 + d1 * s close to c * source modulo q (GHS, Section 3.1).

        The key encrypts P * source modulo P * q, and is drawn afresh so as to fit any q. With
        P = m * q its error adds less than the final rounding does.
        """
        p = self.m * q
        key = add_parts(self.zero(p * q), [poly.scale(source, p)])
        return [self.divide(poly.multiply(c, part, self.m), p) for part in key]

    def _from_powerful(self, coefficients: Iterable[int]) -> Polynomial:
        terms = np.zeros(self.m, dtype=object)
        terms[self.ring.degrees()] = list(coefficients)
        return poly.reduce(terms, self.m)

    def _in_powerful(
        self, function: Callable[[Any, int], Polynomial], a: Polynomial, number: int
    ) -> Polynomial:
        if len(self.ring.factors) == 1:
            return function(a, number)
        return self._from_powerful(function(self.ring.to_powerful(a), number))


def add_parts(x: Parts, y: Parts) -> Parts:
    return [poly.add(a, b) for a, b in zip_longest(x, y, fillvalue=())]


def type_name(value: object) -> str:
    return f"{type(value).__module__}.{type(value).__qualname__}".removeprefix("builtins.")


def integer(name: str, value: SupportsIndex) -> int:
    try:
        return operator.index(value)
    except TypeError:
        raise TypeError(f"{name} is {value!r}, but must be an integer") from None


def distinct_primes(moduli: Iterable[int]) -> tuple[int, ...]:
    if not isinstance(moduli, Iterable):
        raise TypeError(f"moduli is {moduli!r}, but must be a sequence of primes")
    primes = tuple(integer("a modulus", q) for q in moduli)
    if not primes or len(set(primes)) != len(primes):
        raise ValueError(f"the moduli are {primes}, but must be one or more distinct primes")
    for q in primes:
        if q >= 2**64 or not is_prime(q):
            raise ValueError(f"the modulus {q} is not a prime below 2^64")
    return primes


def _ternary(secret: ArrayLike, ring: Ring) -> Polynomial:
    array, n = poly.as_integers(secret), ring.n
    if array.shape != (n,):
        raise ValueError(f"the secret has shape {array.shape}, but must have n={n} coefficients")
    if not set(ring.to_powerful(list(array))) <= {-1, 0, 1}:
        raise ValueError("the secret's coefficients must be -1, 0 or 1 in the powerful basis")
    return tuple(array)
