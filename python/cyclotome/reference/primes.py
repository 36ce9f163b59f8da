"""Primes, and the order in which parameter choice takes them."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

MIN_PRIME_BITS = 10
MAX_FAST_BITS = 50
FAST_PRIME_LOG2 = MAX_FAST_BITS - 0.01

# No composite below 2^64 is a strong probable prime to all of these bases.
_BASES = (2, 3, 5, 7, 11, 13, 17, 19, 23, 29, 31, 37)


def is_prime(number: int) -> bool:
    """Test a number by Miller and Rabin's method, which is exact here below 2^64.

    Examples
    --------
    >>> is_prime(65537), is_prime(2**32 + 1)
    (True, False)
    """
    if number <= _BASES[-1]:
        return number in _BASES
    twos = ((number - 1) & (1 - number)).bit_length() - 1
    odd = (number - 1) >> twos
    return all(
        pow(base, odd, number) == 1
        or any(pow(base, odd << i, number) == number - 1 for i in range(twos))
        for base in _BASES
    )


def factorize(number: int) -> list[tuple[int, int]]:
    """Return each prime in a small number, and its power there.

    Examples
    --------
    >>> factorize(360)
    [(2, 8), (3, 9), (5, 5)]
    """
    factors, p = [], 2
    while number > 1:
        p = number if p * p > number else p
        if number % p == 0:
            factors.append((p, math.gcd(number, p ** number.bit_length())))
            number //= factors[-1][1]
        p += 1
    return factors


def order(unit: int, modulus: int) -> int:
    """Return the multiplicative order of a unit modulo a small number."""
    size = math.prod(power - power // p for p, power in factorize(modulus))
    for p, _ in factorize(size):
        while size % p == 0 and pow(unit, size // p, modulus) == 1:
            size //= p
    return size


def prime_base(t: int) -> int | None:
    """Return the prime that t is a power of, if there is one.

    Examples
    --------
    >>> prime_base(3**30), prime_base(1000)
    (3, None)
    """
    roots = ((round(t ** (1 / e)) if e > 1 else t, e) for e in range(1, t.bit_length()))
    return next((root for root, e in roots if root**e == t and is_prime(root)), None)


def log_product(primes: Iterable[int]) -> float:
    """Return log2 of the product, summed from left to right so that it rounds as the engine's."""
    total = 0.0
    for prime in primes:
        total += math.log2(prime)
    return total


class PrimeSupply:
    """Hands out distinct primes that are 1 modulo m and coprime to t, the largest of a size first.

    Examples
    --------
    >>> supply = PrimeSupply(m=256, t=2)
    >>> supply.take(14), supply.take(14)
    (15361, 14593)
    """

    def __init__(self, m: int, t: int) -> None:
        self._m = m
        self._t = t
        self._found: dict[int, tuple[list[int], Iterator[int]]] = {}
        self._taken: Counter[int] = Counter()

    def reset(self) -> None:
        """Take all primes back."""
        self._taken.clear()

    def take(self, bits: int) -> int:
        """Take a prime of exactly this size."""
        prime = self._peek(bits)
        if prime is None:
            raise ValueError(f"too few primes of {bits} bits are 1 modulo {self._m}")
        self._taken[bits] += 1
        return prime

    def take_all(self, sizes: Sequence[int]) -> tuple[int, ...]:
        """Take one of each size, where the last of a size is its largest."""
        return tuple(reversed([self.take(bits) for bits in reversed(sizes)]))

    def take_at_least(self, bits: int, least_log: float = 0) -> int:
        """Take a prime of this size, or of the next size that still has one large enough."""
        bits = max(bits, MIN_PRIME_BITS)
        while (prime := self._peek(bits)) is None or math.log2(prime) < least_log:
            bits += 1
        return self.take(bits)

    def cover(self, bits: float, extra: int = 0) -> list[int]:
        """Take primes of up to 50 bits whose product has `bits` bits: the fewest, plus `extra`."""
        primes = []
        for left in range(math.ceil(bits / FAST_PRIME_LOG2) + extra, 0, -1):
            primes.append(self.take_at_least(int(bits / left) + 1, bits / left))
            bits -= math.log2(primes[-1])
        return primes

    def _peek(self, bits: int) -> int | None:
        if bits not in self._found:
            candidates = range((2**bits - 2) // self._m * self._m + 1, 2 ** (bits - 1), -self._m)
            self._found[bits] = [], (p for p in candidates if self._t % p and is_prime(p))
        found, rest = self._found[bits]
        if self._taken[bits] == len(found):
            if (prime := next(rest, None)) is None:
                return None
            found.append(prime)
        return found[self._taken[bits]]
