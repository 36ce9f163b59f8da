"""The worst circuit that `depth` and `additions` allow, and the primes that it needs."""

from __future__ import annotations

import math
from dataclasses import dataclass
from itertools import count
from typing import Any, NamedTuple

from .bounds import DROP_TOLERANCE, Bounds, log_sum
from .ladder import Rung, ladder
from .primes import FAST_PRIME_LOG2, MIN_PRIME_BITS, PrimeSupply, log_product

MAX_PRIMES = 256


@dataclass(frozen=True)
class Chain:
    """The ciphertext primes, and each level's rung on their ladder, from the top."""

    q: tuple[int, ...]
    levels: tuple[int, ...]
    drops_first: bool = False
    packed: bool = False


class ChainShape(NamedTuple):
    """A chain's shape. `extra` counts small primes if packed, and else those over the minimum."""

    packed: bool
    extra: int


@dataclass(frozen=True)
class WorstCircuit:
    """Each level sums additions + 1 relinearized and rotated products of the level before."""

    request: Any
    bounds: Bounds
    key_switch: float
    primes: int
    special: bool

    @property
    def bgv(self) -> bool:
        return bool(self.request.scheme == "bgv")

    @property
    def dynamic(self) -> bool:
        return bool(self.request.modulus_switching == "dynamic")

    @property
    def headroom(self) -> float:
        """Return the bits above the top level, which let dynamic switching leave the levels."""
        return self.bounds.correction if self.dynamic else 0

    def choose_chain(
        self, depth: int, shape: ChainShape, max_bits: float, supply: PrimeSupply
    ) -> Chain | None:
        """Return the smallest chain that holds the circuit."""
        choose = self._packed_chain if shape.packed else self._plain_chain
        return choose(depth, shape.extra, max_bits, supply)

    def _plain_chain(
        self, depth: int, extra: int, max_bits: float, supply: PrimeSupply
    ) -> Chain | None:
        rounding = self.bounds.rounding()
        as_kpz = self.bgv and self.request.noise_model == "expansion"
        top_first: list[int] = []
        dropped = [0]
        bound = self._fresh_sum()
        for level in range(depth + 1):
            if level > 0:
                if bound >= max_bits:
                    return None
                bound = self._next_sum(bound)
            if as_kpz or (self.bgv and 0 < level < depth):
                bits = max(bound - rounding, 1)
                whole = math.floor(bits / FAST_PRIME_LOG2) * FAST_PRIME_LOG2
                if not as_kpz and level == 1 and extra == 0 and whole > 0 and bits - whole <= 8:
                    bits = whole - 0.01  # the next level takes the rest, which saves a prime
                primes = supply.cover(bits)
                top_first += primes
                dropped.append(len(top_first))
                max_bits -= log_product(primes)
                bound = rounding + 1 if as_kpz else log_sum(bound - log_product(primes), rounding)
        last_bits = self._needs(bound)
        if last_bits > max_bits:
            return None
        top_first += self._last_primes(last_bits, extra, supply)
        if len(top_first) > MAX_PRIMES:
            return None
        levels = tuple(len(top_first) - k for k in dropped)
        return Chain(tuple(reversed(top_first)), levels, as_kpz)

    def _last_primes(self, bits: float, extra: int, supply: PrimeSupply) -> list[int]:
        """Return the primes never dropped: of equal size, unless `compact` needs a larger first."""
        count = math.ceil(bits / FAST_PRIME_LOG2) + extra
        reply = self.bounds.rounding() + 1 - self.bounds.limit(0)
        if self.request.noise_model == "canonical" and count > 1 and bits / count < reply <= 40:
            first = supply.cover(reply)
            rest = max(bits - log_product(first), 1)
            return supply.cover(rest, count - 1 - math.ceil(rest / FAST_PRIME_LOG2)) + first
        return supply.cover(bits, extra)

    def _packed_chain(
        self, depth: int, small: int, most: float, supply: PrimeSupply
    ) -> Chain | None:
        """Start from the Q that drops of any real size would need, and enlarge it until it fits."""
        level = self._next_sum(self.bounds.rounding() + 1) - self.bounds.rounding()
        first = self._next_sum(self._fresh_sum()) if depth else self._fresh_sum()
        bits = self.headroom + self._needs(first) + max(depth - 1, 0) * level
        for tries in range(12):
            if bits > most or len(q := _packed_primes(bits, small, supply)) > MAX_PRIMES:
                break
            levels, deficit = self._pack(ladder(q, True), depth)
            if deficit <= 0:
                return Chain(q, levels, packed=True)
            missing = max(depth - len(levels) - 1, 0)
            bits = log_product(q) + max(deficit + missing * level, 0.5, 2 ** (tries - 6))
        return None

    def _pack(self, rungs: list[Rung], depth: int) -> tuple[tuple[int, ...], float]:
        """Return the levels that leave the most budget, and the bits by which Q is too small."""
        logs = [rung.log_q for rung in rungs]
        roomy = [rung for rung in range(1, len(logs)) if logs[-1] - logs[rung] >= self.headroom]
        levels = [max(roomy, default=len(logs) - 1)]
        total = self._next_sum(self._fresh_sum())
        deficit = self._needs(total if depth else self._fresh_sum()) - logs[levels[0]]

        def operand(rung: int) -> float:
            return log_sum(total + logs[rung] - logs[levels[-1]], self.bounds.rounding())

        while (rung := levels[-1] - 1) > 0:
            while rung > 1 and logs[rung - 1] - 2 * operand(rung - 1) > logs[rung] - 2 * operand(
                rung
            ):
                rung -= 1
            total = self._next_sum(operand(rung))
            if len(levels) < depth:
                deficit = self._needs(total) - logs[rung]
            if self._needs(total) > logs[rung]:
                break
            levels.append(rung)
        return tuple(levels), max(deficit, 1) if len(levels) < depth else deficit

    def group(self, q: tuple[int, ...], packed: bool) -> Chain:
        """Group given primes into levels. Unpacked, each undoes one product or key switch."""
        if packed:
            return Chain(q, self._pack(ladder(q, True), 0)[0], packed=True)
        rounding = self.bounds.rounding()
        least_level = max(self.bounds.bgv_tensor(rounding, rounding), self.key_switch) - rounding
        least = max(least_level, 2 * (self._fresh_sum() - rounding))
        least_rest = self.bounds.bgv_tensor(rounding + 1, rounding + 1) - self.bounds.limit(0)
        levels = [len(q)]
        for size in range(len(q) - 1, 0, -1):
            rest = log_product(q[:size])
            if self.bgv and rest >= least_rest and log_product(q[: levels[-1]]) - rest >= least:
                levels.append(size)
                least = least_level
        return Chain(q, tuple(levels))

    def depth(self, chain: Chain) -> int:
        """Return the depth that a chain supports, or -1 if even a fresh sum is too noisy."""
        rounding = self.bounds.rounding()
        rungs = ladder(chain.q, chain.packed)
        log_q = rungs[chain.levels[0]].log_q
        bound = self._fresh_sum()
        if self._needs(bound) > log_q:
            return -1
        for done in count():
            operand, bound = bound, self._next_sum(bound)
            if self._needs(bound) > log_q:
                break
            if self.bgv:
                if done + 1 == len(chain.levels):
                    return done + 1
                level = log_q - rungs[chain.levels[done + 1]].log_q
                if 2 * (operand - rounding) > level:
                    return done + 1
                log_q -= level
                bound = log_sum(bound - level, rounding)
        return done

    def _level_sum(self, term: float) -> float:
        rotation = math.log2(self.bounds.rotation_switches) + self.key_switch
        return math.log2(self.request.additions + 1) + log_sum(term, rotation)

    def _fresh_sum(self) -> float:
        return self._level_sum(self.bounds.worst_fresh(MIN_PRIME_BITS - 1 if self.special else 0))

    def _next_sum(self, operand: float) -> float:
        if self.bgv:
            product, by_bound = self.bounds.bgv_tensor(operand, operand), self.dynamic
        else:
            product = self.bounds.bfv_tensor(operand, operand, self.primes)
            by_bound = self.request.multiplication == "leveled"
        return self._level_sum(log_sum(product, self.key_switch)) + by_bound * 2 * DROP_TOLERANCE

    def _needs(self, bound: float) -> float:
        """Return the log2(Q) at which this bound decrypts with ``spare_bits`` left."""
        return bound - self.bounds.limit(0) + int(self.request.spare_bits)


def _packed_primes(bits: float, small: int, supply: PrimeSupply) -> tuple[int, ...]:
    """Take large primes, and `small` ones that are 1/2, 3/4, 7/8 and 15/16 of their size."""
    supply.reset()
    small = min(small, int(bits / FAST_PRIME_LOG2))
    shortfall = 1 - 2.0**-small
    large = bits / (math.ceil(bits / FAST_PRIME_LOG2 + shortfall) - shortfall)
    q = [supply.take_at_least(math.ceil(large * (1 - 2.0**-i))) for i in range(1, small + 1)]
    q += supply.cover(max(bits - log_product(q), 1))
    supply.reset()
    return supply.take_all([prime.bit_length() for prime in q])
