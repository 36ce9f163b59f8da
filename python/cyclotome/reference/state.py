"""A ciphertext's public state, and how it changes with the primes."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from .bounds import Bounds, log_sum
from .keys import cheapest, key_sets
from .ladder import ladder
from .primes import log_product
from .rings import Ring

_MAX_BOUND = 1e6
_NEGLIGIBLE_BITS = 16


class Bound(float):
    """A noise bound in bits, with the rest of a ciphertext's public state.

    Attributes
    ----------
    moduli : tuple of int
        The primes that the ciphertext has.
    factor : int
        Its unit f modulo t.
    parts : int
        Two, or three before relinearization.
    multiplied : bool
        Whether BGV drops it a level before its next product.
    level : int
        Under dynamic switching, the level at which static switching would have it.
    off_schedule : bool
        Whether dynamic switching has taken it from that level's primes and factor.
    """

    __slots__ = ("factor", "level", "moduli", "multiplied", "off_schedule", "parts")
    moduli: tuple[int, ...]
    factor: int
    parts: int
    multiplied: bool
    level: int
    off_schedule: bool

    def __new__(cls, bits: float, **state: Any) -> Bound:
        bound = super().__new__(cls, min(bits, _MAX_BOUND))
        for name, value in state.items():
            setattr(bound, name, value)
        return bound

    def replace(self, bits: float, **changes: Any) -> Bound:
        """Return another bound, with this state but for the changes."""
        return Bound(bits, **{name: getattr(self, name) for name in self.__slots__} | changes)


Pairs = Sequence[Sequence[Bound]]


def scaled(bits: float, norm: float) -> float:
    """Return a bound after a product with something of this norm."""
    return max(bits + math.log2(norm), 0) if norm else 0


class Steps:
    """The elementary changes of state, from which each modulus-switching policy is built."""

    def __init__(self, params: Any) -> None:
        self.t: int = params.t
        self.bgv: bool = params.scheme == "bgv"
        self.bounds = Bounds(Ring(params.m), params)
        self.rungs = ladder(params.q, bool(params.packed_levels))
        self.levels: tuple[int, ...] = params.details.levels
        self._numbers = {rung.moduli: number for number, rung in enumerate(self.rungs)}
        self._keys = key_sets(params)
        self._is_dynamic = params.modulus_switching == "dynamic"

        headroom = self.rungs[-1].log_q - self.rungs[self.levels[0]].log_q
        self.noiseless = Bound(
            0,
            moduli=tuple(params.q),
            factor=1 if self.bgv else -math.prod(params.q) % self.t,
            parts=2,
            multiplied=params.details.drops_first,
            level=0,
            off_schedule=params.modulus_switching == "dynamic"
            and headroom >= self.bounds.correction,
        )
        # Each level has the factor that a product from the level above arrives with.
        self.factors: list[int] = []
        x = self.noiseless
        for rung in self.levels:
            self.factors.append(self.natural_factor(x, rung))
            x = x.replace(0, moduli=self.rungs[rung].moduli, factor=self.factors[-1] ** 2)

    def rung(self, x: Bound) -> int:
        return self._numbers[x.moduli]

    def limit(self, x: Bound) -> float:
        return self.bounds.limit(log_product(x.moduli))

    def centre(self, value: int) -> int:
        value %= self.t
        return value - self.t if value > self.t // 2 else value

    def divide(self, value: int, numbers: Iterable[int]) -> int:
        return value * pow(math.prod(numbers), -1, self.t) % self.t

    def natural_factor(self, x: Bound, rung: int) -> int:
        return self.divide(x.factor * math.prod(self.rungs[rung].moduli), x.moduli)

    def correction(self, x: Bound, rung: int, factor: int) -> int:
        """Return the absolute value of the scalar that gives x this factor at this rung."""
        return abs(self.centre(self.divide(factor, [self.natural_factor(x, rung)])))

    def move(self, x: Bound, rung: int, factor: int) -> Bound:
        bits = scaled(x, self.correction(x, rung, factor))
        moduli, log_q = self.rungs[rung]
        if moduli == x.moduli:
            return x.replace(bits, factor=factor)
        bits = log_sum(bits + log_q - log_product(x.moduli), self.bounds.rounding(x.parts))
        return x.replace(bits, moduli=moduli, factor=factor, multiplied=False)

    def lower(self, x: Bound, rung: int) -> Bound:
        """Drop to a rung, and to its level's factor if it is a level."""
        if rung == self.rung(x):
            return x
        level = (*self.levels, rung).index(rung)
        x = self.move(x, rung, (*self.factors, self.natural_factor(x, rung))[level])
        return x.replace(
            x, level=level, off_schedule=x.off_schedule and self.bounds.correction == 0
        )

    def sum_target(self, x: Bound, y: Bound) -> Bound:
        """Return the operand of a sum whose primes and factor the other one is switched to."""
        return min(x, y, key=lambda z: (self.rung(z), not z.multiplied, -z))

    def add_as(self, x: Bound, y: Bound, kept: Bound) -> Bound:
        terms = (self.move(z, self.rung(kept), kept.factor) for z in (x, y))
        return kept.replace(log_sum(*terms), parts=max(x.parts, y.parts))

    def digits(self, x: Bound) -> tuple[list[float], float]:
        """Return the sizes of x's digits and of P, under the keys that serve it.

        Dynamic switching takes the fewest primes of P that leave the keys' errors negligible.
        """
        keys = cheapest(self._keys, self.bounds.ring, x.moduli)
        log_digits, most = keys.log_digits(x.moduli), self.bounds.rounding() - _NEGLIGIBLE_BITS
        counts = range(1, len(keys.p)) if self._is_dynamic and not keys.key_digits else ()
        sizes = (log_product(keys.p[:count]) for count in counts)
        enough = (log_p for log_p in sizes if self.bounds.key_errors(log_digits, log_p) <= most)
        return log_digits, next(enough, log_product(keys.p))

    def budget_after_rotation(self, x: Bound) -> float:
        """Return the budget that is left after the key switches that may follow."""
        switches = math.log2(1 + self.bounds.rotation_switches)
        return self.limit(x) - log_sum(x, switches + self.bounds.key_switch(*self.digits(x)))

    def bgv_tensor(self, pairs: Pairs, lowering: Callable[[Bound], Bound]) -> Bound:
        def product(x: Bound, y: Bound) -> Bound:
            factor = x.factor * y.factor % self.t
            return x.replace(self.bounds.bgv_tensor(x, y), factor=factor, parts=3, multiplied=True)

        return self._sum([product(*map(lowering, pair)) for pair in pairs])

    def bfv_tensor(self, pairs: Pairs, rung: int) -> Bound:
        def product(x: Bound, y: Bound) -> Bound:
            x, y = x if self.bounds.switches_operand else self.lower(x, rung), self.lower(y, rung)
            left = x + log_product(y.moduli) - log_product(x.moduli)
            factor = self.divide(-x.factor * y.factor, x.moduli)
            return y.replace(self.bounds.bfv_tensor(left, y, len(y.moduli)), factor=factor, parts=3)

        return self._sum([product(*pair) for pair in pairs])

    def _sum(self, products: list[Bound]) -> Bound:
        noisiest = max(products)
        terms = (self.move(z, self.rung(noisiest), noisiest.factor) for z in products)
        return noisiest.replace(log_sum(*terms))
