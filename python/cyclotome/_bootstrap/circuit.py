"""The arithmetic of a bootstrap, before and after its ciphertext is raised."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable, Sequence

from .._caches import lru_cache
from .._ciphertext import Ciphertext
from .._hypercube import Hypercube
from .._steps import blend, shed
from .digits import Digits
from .maps import Constants, Map
from .stages import cut, dual_scale

# Maps a function over the layers of a stage, which all have the same noise.
Each = Callable[[Callable[[int], Ciphertext], Sequence[int]], list[Ciphertext]]


class Circuit:
    """For one ring and one t. Get one with `circuit_of`.

    Thin, it moves the slots to coefficients first, where the modulus is small. Full, it does so
    last, with all the layers.
    """

    def __init__(self, m: int, t: int, full: bool) -> None:
        self.cube, self.t, self.full = Hypercube.of(m, t), t, full
        self.digits = Digits.needed(m, self.cube.prime, t)
        self.raised_t: int = self.cube.prime**self.digits.total
        stages = cut(self.cube, full)
        self.to_coefficients = [Map(stage, to_slots=False) for stage in stages]
        self.to_slots = [Map(stage, to_slots=True) for stage in stages]
        self.layers = math.prod(len(stage.layers) for stage in stages)
        self.constants = sum(stage.size for stage in stages)  # in each direction
        self._conjugates = Hypercube(m, (self.cube.degree,), (self.cube.prime,))

    def low_exponents(self) -> set[int]:
        """Return the automorphisms of `prepare`."""
        return set().union(*(x.exponents() for x in self.to_coefficients))

    def high_exponents(self) -> set[int]:
        """Return those of `refresh`."""
        steps = range((self.cube.degree - 1).bit_length())
        trace = {self._conjugates.exponent([2**i]) for i in steps}
        exponents = trace.union(*(x.exponents() for x in self.to_slots))
        return exponents | self.low_exponents() if self.full else exponents

    def prepare(self, x: Ciphertext, constants: Constants) -> Ciphertext:
        """Move integers from the slots to their coefficients."""
        for step in self.to_coefficients:
            x = step.apply({0: step.images(shed(x))}, constants)
        return x

    def refresh(
        self, raised: Ciphertext, constants: Constants, each: Each, done: Callable[[], None]
    ) -> Ciphertext:
        """Return the high digits of the coefficients: in their slots if thin, and else in place."""

        def through(x: Ciphertext, stages: int) -> Ciphertext:
            if not stages:
                x = self._conjugates.fold(x, 1, self._conjugate, operator.add)
                x = self.digits.remove(
                    blend([(x, pow(dual_scale(self.cube.m), -1, self.raised_t))])
                )
                done()
                return x
            down, up = self.to_slots[stages - 1], self.to_coefficients[stages - 1]
            images = down.images(shed(x))
            layers = each(
                lambda layer: shed(through(down.apply({layer: images}, constants), stages - 1)),
                range(len(down.stage.layers)),
            )
            if not self.full:
                return layers[0]
            return up.apply(dict(enumerate(map(up.images, layers))), constants)

        return through(raised, len(self.to_slots))

    def _conjugate(self, x: Ciphertext, shift: Sequence[int]) -> Ciphertext:
        return x._follow((self._conjugates.exponent(shift),))


circuit_of = lru_cache(maxsize=16)(Circuit)
