"""Sets of evaluation keys: their digits, and the cost model's count of their work."""

from __future__ import annotations

import math
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from .bounds import Bounds, split_evenly
from .primes import FAST_PRIME_LOG2, log_product
from .rings import Ring


def digit_counts(k: int) -> list[int]:
    """Return the digit counts worth trying for k primes: ceil(k / size) for each size, rising."""
    return sorted({-(-k // size) for size in range(1, k + 1)})


def row_cost(ring: Ring, transforms: int, multiplications: int, key_rows: int = 0) -> int:
    """Estimate a time, in modular multiplications, from counts of operations on rows of n words."""
    return ring.n * (ring.transform_cost * transforms + multiplications + 4 * key_rows)


def product_cost(scheme: str, ring: Ring, k: int) -> int:
    """Return the cost of a product on k primes, short of its relinearization."""
    if scheme == "bgv":
        return row_cost(ring, 0, 7 * k)
    return row_cost(ring, 14 * k, 9 * k * (k + 1) + 16 * k)


def drop_cost(ring: Ring, above: Collection[int], below: Collection[int]) -> int:
    """Return the cost of a modulus switch between two sets of primes."""
    lost = len(set(above) - set(below))
    if not lost:
        return 0
    return row_cost(ring, 2 * (lost + len(below)), 2 * len(below) * (lost + 3))


@dataclass(frozen=True)
class Keys:
    """One set of keys, for ciphertexts within the primes `q`. The last two are 0 if unused."""

    q: tuple[int, ...]
    p: tuple[int, ...]
    digits: int
    base_bits: int = 0
    key_digits: int = 0

    def serves(self, moduli: Iterable[int]) -> bool:
        return set(moduli) <= set(self.q)

    def log_digits(self, moduli: Collection[int]) -> list[float]:
        """Return log2 of each digit's modulus, which for a radix B is in effect sqrt(B^2 + 2)."""
        radix = math.log2(4**self.base_bits + 2) / 2
        return [
            radix if pieces > 1 else log_product(present)
            for present, pieces in self._groups(moduli)
            for _ in range(pieces)
        ]

    def noise(self, bounds: Bounds) -> float:
        """Bound what a key switch adds, with all the primes."""
        return bounds.key_switch(self.log_digits(self.q), log_product(self.p))

    def cost(self, ring: Ring, moduli: Collection[int]) -> int:
        """Return the cost of one key switch."""
        return row_cost(ring, *self._work(ring, moduli))

    def size(self, ring: Ring) -> int:
        """Return the bytes that one key takes in memory."""
        *_, key_rows = self._work(ring, self.q)
        return 8 * ring.n * key_rows

    def _work(self, ring: Ring, moduli: Collection[int]) -> tuple[int, int, int]:
        """Count the rows that a key switch transforms, multiplies, and multiplies by a key."""
        k, s = len(moduli), len(self.p)
        transforms, multiplications = k, 2 * k * (s + 3)
        if self.key_digits:
            key_groups = split_evenly(self.q + self.p, self.key_digits)
            bits = sum(
                max(map(log_product, x)) for x in (split_evenly(self.q, self.digits), key_groups)
            )
            width = math.ceil(
                (bits + math.log2(self.digits * 2 * ring.n * ring.spread)) / FAST_PRIME_LOG2
            )
            sums = 2 * sum(not {*moduli, *self.p}.isdisjoint(group) for group in key_groups)
            transforms += sums * width + 2 * k
            multiplications += 2 * (k + s) * (width + 1)
        else:
            width, sums = k + s, 2
            transforms += 2 * width if s else 0
        key_rows = 0
        for present, pieces in self._groups(moduli):
            size = len(present)
            rows = pieces * width - (size if pieces == 1 and not self.key_digits else 0)
            transforms += rows
            multiplications += rows * (1 if size == 1 else size + 1)
            key_rows += pieces * sums * width
        return transforms, multiplications, key_rows

    def _groups(self, moduli: Collection[int]) -> Iterator[tuple[list[int], int]]:
        """Yield the primes present in each group that has some, and the digits that it gives."""
        held = set(moduli)
        for group in split_evenly(self.q, self.digits):
            if present := [prime for prime in group if prime in held]:
                yield present, -(-group[0].bit_length() // self.base_bits) if self.base_bits else 1


def key_sets(params: Any) -> list[Keys]:
    """Return the sets of keys of `cyclotome.Params`, or of what `choose_params` gives."""
    q, p, method = tuple(params.q), tuple(params.p), params.key_switching
    digits = getattr(method, "digits", 1) if p else len(q)
    base_bits, key_digits = (getattr(method, x, None) or 0 for x in ("base_bits", "key_digits"))
    sets = [Keys(q, p, digits, base_bits, key_digits)]
    if params.details.second_keys is not None:
        reach, special, digits = params.details.second_keys
        sets.append(Keys(q[:reach], special, digits))
    return sets


def cheapest(sets: Iterable[Keys], ring: Ring, moduli: Collection[int]) -> Keys:
    """Return the keys that a ciphertext with these primes is switched with."""
    return min((keys for keys in sets if keys.serves(moduli)), key=lambda x: x.cost(ring, moduli))


def second_keys(
    first: Keys, ring: Ring, bounds: Bounds, levels: Sequence[tuple[int, ...]]
) -> Keys | None:
    """Find the cheapest second keys, no noisier than the first, with dropped primes added to P."""

    def cost(keys: Keys) -> int:
        return sum(cheapest([first, keys], ring, x).cost(ring, x) for x in levels)

    def candidates() -> Iterator[Keys]:
        most_noise, step = first.noise(bounds), -(-len(first.q) // 16)
        for reach in range(step, len(first.q), step):
            for digits in reversed(digit_counts(reach)):
                ends = range(reach, len(first.q) + 1)
                tries = (
                    Keys(first.q[:reach], first.p + first.q[reach:end], digits) for end in ends
                )
                quiet = next((keys for keys in tries if keys.noise(bounds) <= most_noise), None)
                if quiet is None:
                    break
                yield quiet

    best = min([first, *candidates()], key=cost)
    return None if best is first else best
