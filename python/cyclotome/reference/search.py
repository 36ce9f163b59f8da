"""The search for primes and a method of key switching, within one ring."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice, pairwise
from typing import Any, NamedTuple

from .bounds import Bounds
from .keys import Keys, digit_counts, drop_cost, product_cost
from .ladder import MAX_SWAPPED, ladder
from .primes import MAX_FAST_BITS, PrimeSupply, log_product
from .rings import Ring
from .sizing import MAX_PRIMES, Chain, ChainShape, WorstCircuit

NO_LIMIT = 2 * MAX_PRIMES * 60
_RADIX_BITS = (0, 25, 17, 13, 10, 8, 7, 6, 5, 4, 3, 2, 1)


class Found(NamedTuple):
    """Parameters that fit."""

    ring: Ring
    chain: Chain
    keys: Keys
    depth: int
    cost: int = 0


class RingSearch:
    """The candidates within one ring, whose QP may have `max_bits`."""

    def __init__(self, request: Any, ring: Ring, max_bits: int) -> None:
        self._request = request
        self._ring = ring
        self._fixed = request.n is not None or request.m is not None
        self._max_bits = max_bits
        self._bounds = Bounds(ring, request)
        self._supply = PrimeSupply(ring.prime_step, request.t)

    def best(self) -> Found | None:
        """Return the cheapest, and among equals the smallest Q. BV is for when no P fits."""
        request = self._request
        families = [self._bv] if request.bv or request.p_bits == () else [self._hybrid]
        unconstrained = request.key_switching is None and request.p_bits is None
        if unconstrained and (request.depth is not None or self._fixed):
            families.append(self._bv)
        for family in families:
            found: list[Found] = []
            for shape in self._chain_shapes():
                if not found or request.q_bits is None:  # pack given primes only if needed
                    found += [self._priced(x) for x in family(shape) if x is not None]
            if found:
                return min(found, key=lambda x: (x.cost, log_product(x.chain.q)))
        return None

    def _chain_shapes(self) -> list[ChainShape]:
        request = self._request
        dynamic, given = request.modulus_switching == "dynamic", request.q_bits is not None
        if request.packed_levels is not None:
            packings = [bool(request.packed_levels)]
        elif request.scheme == "bfv" or (request.depth or 0) < 2:
            packings = [False]
        elif dynamic and not given:
            packings = [True]
        else:
            packings = [False] if request.noise_model == "expansion" else [False, True]
        extras = {
            False: [0] if given else [0, 1, 2],
            True: [MAX_SWAPPED] if given or dynamic else [MAX_SWAPPED, 2, 1, 0],
        }
        return [ChainShape(packed, extra) for packed in packings for extra in extras[packed]]

    def _hybrid(self, shape: ChainShape) -> Iterator[Found | None]:
        if self._request.digits is not None:
            yield self._fit(shape, self._request.digits, True)
        elif least := self._chain(self._bounds.rounding(), 1, True, shape):
            counts = [*digit_counts(len(least.q)), MAX_PRIMES]
            yield from islice(filter(None, (self._fit(shape, d, True) for d in counts)), 4)

    def _bv(self, shape: ChainShape) -> Iterator[Found | None]:
        request = self._request
        if request.bv:
            yield self._fit(shape, MAX_PRIMES, False, request.key_switching.base_bits or 0)
        elif self._chain(self._bounds.rounding(), 1, False, shape):
            for bits in _RADIX_BITS:
                found = self._fit(shape, MAX_PRIMES, False, bits)
                # With no depth to go by, a key switch may take a quarter of the budget.
                if found and request.depth is None and bits > 1:
                    most = self._bounds.limit(log_product(found.chain.q))
                    if 4 * found.keys.noise(self._bounds) > 3 * self._bounds.worst_fresh(0) + most:
                        continue
                yield found

    def _priced(self, found: Found) -> Found:
        """Add the cost: a product and a rotation per level, with the cheapest key decomposition."""
        request, ring, keys = self._request, self._ring, found.keys
        rungs = ladder(found.chain.q, found.chain.packed)
        levels = [rungs[level].moduli for level in found.chain.levels[: request.depth or 1]]
        primes = len(keys.q + keys.p)
        counts = [min(getattr(request.key_switching, "key_digits", 0), primes)]
        if request.digits is None and keys.p and keys.digits >= 6:
            counts += digit_counts(primes)

        drops = sum(2 * drop_cost(ring, *step) for step in pairwise([keys.q, *levels]))
        products = sum(product_cost(request.scheme, ring, len(x)) for x in levels)

        def cost(keys: Keys) -> int:
            return drops + products + sum(2 * keys.cost(ring, x) for x in levels)

        cheapest = min((replace(keys, key_digits=count) for count in counts), key=cost)
        return found._replace(keys=cheapest, cost=cost(cheapest))

    def _chain(
        self, key_switch: float, primes: int, special: bool, shape: ChainShape
    ) -> Chain | None:
        self._supply.reset()
        request = self._request
        if request.q_bits is not None:
            return Chain(self._supply.take_all(request.q_bits), ())
        circuit = WorstCircuit(request, self._bounds, key_switch, primes, special)
        max_bits = min(self._max_bits, NO_LIMIT // 2)
        return circuit.choose_chain(request.depth or 0, shape, max_bits, self._supply)

    def _special_primes(self, log_digit: float, room: int) -> tuple[int, ...]:
        if self._request.p_bits is not None:
            return tuple(self._supply.take(bits) for bits in self._request.p_bits)
        digit = math.ceil(log_digit)
        count = max(1, math.ceil(min(digit, room) / MAX_FAST_BITS))
        margin = 16 if self._request.parties > 1 else 4
        roomy = max(digit, min(digit + margin, count * (MAX_FAST_BITS - 1)))
        bits = max(0, min(roomy, count * MAX_FAST_BITS, room))
        return tuple(self._supply.take_at_least((bits + i) // count) for i in range(count))

    def _fit(
        self, shape: ChainShape, max_digits: int, special: bool, base_bits: int = 0
    ) -> Found | None:
        """Iterate to a fixed point: Q depends on the key-switching noise, which depends on Q."""
        request = self._request
        assumed, primes = self._bounds.rounding(), 1
        for _ in range(12):
            if (chain := self._chain(assumed, primes, special, shape)) is None:
                return None
            keys = Keys(chain.q, (), min(max_digits, len(chain.q)), base_bits)
            if special:
                log_digit = max(keys.log_digits(chain.q))
                room = self._max_bits - math.prod(chain.q).bit_length()
                keys = replace(keys, p=self._special_primes(log_digit, room))
                may_fall_short = (request.digits or keys.digits == len(chain.q)) and (
                    self._fixed or request.depth is not None or request.p_bits is not None
                )
                if log_product(keys.p) < log_digit - 1 and not may_fall_short:
                    return None
            if math.prod(keys.q + keys.p).bit_length() > self._max_bits:
                return None
            if request.q_bits is not None:
                return self._with_given_primes(keys, shape)
            actual = keys.noise(self._bounds)
            if actual <= assumed and (len(chain.q) <= primes or request.multiplication != "behz"):
                return Found(self._ring, chain, keys, request.depth)
            assumed = actual + 0.125 if actual > assumed else assumed
            primes = max(primes, len(chain.q))
        return None

    def _with_given_primes(self, keys: Keys, shape: ChainShape) -> Found | None:
        """Form the levels, unless the primes are too few for the depth or for a ciphertext."""
        request, bounds = self._request, self._bounds
        circuit = WorstCircuit(request, bounds, keys.noise(bounds), len(keys.q), bool(keys.p))
        chain = circuit.group(keys.q, shape.packed)
        held = circuit.depth(chain)
        if request.depth is not None:
            return Found(self._ring, chain, keys, request.depth) if held >= request.depth else None
        fits = bounds.worst_fresh(log_product(keys.p[:1])) < bounds.limit(log_product(keys.q))
        return Found(self._ring, chain, keys, max(held, 0)) if fits else None
