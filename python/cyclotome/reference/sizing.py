"""The worst circuit that `depth` and `additions` allow, and the primes that it needs."""

from __future__ import annotations

import math
from dataclasses import dataclass
from itertools import count
from typing import Any

from .bounds import DROP_TOLERANCE, Bounds, limit, log_sum
from .primes import LEAST_BITS, SURE_BITS, Supply, log_product

MOST_PRIMES = 256


@dataclass(frozen=True)
class Chain:
    """The ciphertext primes, and how many of them each level has, from the top."""

    q: tuple[int, ...]
    levels: tuple[int, ...]
    drops_first: bool = False


@dataclass(frozen=True)
class WorstCircuit:
    """Each level sums additions + 1 relinearized and rotated products of the level before."""

    request: Any
    bounds: Bounds
    key_switch: float
    primes: int

    @property
    def bgv(self) -> bool:
        return bool(self.request.scheme == "bgv")

    def choose_chain(
        self, depth: int, extra: int, most_bits: float, supply: Supply
    ) -> Chain | None:
        """Return the smallest chain that holds the circuit, with `extra` more primes."""
        rounding = self.bounds.rounding()
        as_kpz = self.bgv and self.request.noise_model == "expansion"
        top_first: list[int] = []
        dropped = [0]
        bound = self._fresh_sum()
        for level in range(depth + 1):
            if level > 0:
                if bound >= most_bits:
                    return None
                bound = self._next_sum(bound)
            if as_kpz or (self.bgv and 0 < level < depth):
                bits = max(bound - rounding, 1)
                whole = math.floor(bits / SURE_BITS) * SURE_BITS
                if not as_kpz and level == 1 and extra == 0 and whole > 0 and bits - whole <= 8:
                    bits = whole - 0.01  # the next level takes the rest, which saves a prime
                primes = supply.cover(bits)
                top_first += primes
                dropped.append(len(top_first))
                most_bits -= log_product(primes)
                bound = rounding + 1 if as_kpz else log_sum(bound - log_product(primes), rounding)
        last_bits = self._bits_to_hold(bound) + self.request.spare_bits
        if last_bits > most_bits:
            return None
        top_first += supply.cover(last_bits, extra)
        if len(top_first) > MOST_PRIMES:
            return None
        levels = tuple(len(top_first) - k for k in dropped)
        return Chain(tuple(reversed(top_first)), levels, as_kpz)

    def group(self, q: tuple[int, ...]) -> Chain:
        """Group given primes into levels that each undo a bare product."""
        rounding = self.bounds.rounding()
        least_level = self.bounds.bgv_tensor(rounding, rounding) - rounding
        least_rest = self._bits_to_hold(self.bounds.bgv_tensor(rounding + 1, rounding + 1))
        levels = [len(q)]
        for size in range(len(q) - 1, 0, -1):
            rest = log_product(q[:size])
            if (
                self.bgv
                and rest >= least_rest
                and log_product(q[: levels[-1]]) - rest >= least_level
            ):
                levels.append(size)
        return Chain(q, tuple(levels))

    def depth(self, chain: Chain) -> int:
        """Return the depth that a chain holds, or -1 if the fresh sum is too much."""
        rounding = self.bounds.rounding()
        log_q = log_product(chain.q)
        bound = self._fresh_sum()
        if self._bits_to_hold(bound) + self.request.spare_bits > log_q:
            return -1
        for done in count():
            operand, bound = bound, self._next_sum(bound)
            if self._bits_to_hold(bound) + self.request.spare_bits > log_q:
                break
            if self.bgv:
                if done + 1 == len(chain.levels):
                    return done + 1
                level = log_q - log_product(chain.q[: chain.levels[done + 1]])
                if 2 * (operand - rounding) > level:
                    return done + 1
                log_q -= level
                bound = log_sum(bound - level, rounding)
        return done

    def _level_sum(self, term: float) -> float:
        rotation = math.log2(self.bounds.rotation_switches) + self.key_switch
        return math.log2(self.request.additions + 1) + log_sum(term, rotation)

    def _fresh_sum(self) -> float:
        return self._level_sum(self.bounds.worst_fresh(LEAST_BITS - 1))

    def _next_sum(self, operand: float) -> float:
        if self.bgv:
            return self._level_sum(
                log_sum(self.bounds.bgv_tensor(operand, operand), self.key_switch)
            )
        product = self.bounds.bfv_tensor(operand, operand, self.primes)
        allowance = 2 * DROP_TOLERANCE if self.request.multiplication == "leveled" else 0
        return self._level_sum(log_sum(product, self.key_switch)) + allowance

    def _bits_to_hold(self, bound: float) -> float:
        return bound - limit(0, self.request.t)
