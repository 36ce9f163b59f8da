"""The homomorphic part of a bootstrap: the linear maps, and digit removal between them."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable, Sequence

from ..._base.caches import lru_cache
from ..._engine.ciphertext import Ctxt
from ..._engine.hypercube import Hypercube
from ..._engine.parameters import Parameters
from ..levels import drop_to_best_modulus, sum_across_levels
from .digits import DigitRemoval
from .maps import Constants, StageMap
from .stages import cut_into_stages, dual_scale

# Maps a function over the layers of a stage, which all have the same noise.
Each = Callable[[Callable[[Ctxt], Ctxt], Sequence[Ctxt]], list[Ctxt]]


class BootstrapCircuit:
    """The circuit for one ring and one t. `circuit_of` caches it.

    A thin bootstrap runs slots-to-coefficients first, at a small modulus. A full one runs it last,
    and removes digits from each of the d layers (see `stages`).
    """

    def __init__(self, m: int, t: int, full: bool, failure_bits: int) -> None:
        self.cube, self.t, self.full = Hypercube.of(m, t), t, full
        self.removal = DigitRemoval.needed(m, self.cube.prime, t, failure_bits)
        self.raised_t: int = self.cube.prime**self.removal.total
        stages = cut_into_stages(self.cube, full)
        self.to_coefficients = [
            StageMap(stage, i, to_slots=False) for i, stage in enumerate(stages)
        ]
        self.to_slots = [StageMap(stage, i, to_slots=True) for i, stage in enumerate(stages)]
        self.layers = math.prod(len(stage.layers) for stage in stages)
        self.constants = sum(stage.size for stage in stages)  # in each direction
        self._conjugates = Hypercube(m, (self.cube.degree,), (self.cube.prime,))

    def low_exponents(self) -> set[int]:
        """Return the automorphisms of `slots_to_coefficients`, which runs at the small modulus."""
        return set().union(*(x.exponents() for x in self.to_coefficients))

    def baby_exponents(self) -> set[int]:
        """Return the automorphisms of baby steps. Each is used less often than the other keys."""
        return set().union(*(x.baby_exponents() for x in self.to_slots + self.to_coefficients))

    def high_exponents(self) -> set[int]:
        """Return the automorphisms of `high_digits`, which runs at the large modulus."""
        steps = range((self.cube.degree - 1).bit_length())
        trace = {self._conjugates.exponent([2**i]) for i in steps}
        exponents = trace.union(*(x.exponents() for x in self.to_slots))
        return exponents | self.low_exponents() if self.full else exponents

    def slots_to_coefficients(self, x: Ctxt, constants: Constants) -> Ctxt:
        """Move integers from the slots to their coefficients."""
        x = drop_to_best_modulus(x)
        for step in self.to_coefficients:
            (x,) = step.apply([x], constants, then_drop=step is not self.to_coefficients[-1])
        return x

    def high_digits(
        self, raised: Ctxt, constants: Constants, each: Each, done: Callable[[], None]
    ) -> Ctxt:
        """Run coefficients-to-slots and digit removal and, if full, slots-to-coefficients."""

        def recurse(x: Ctxt, stages: int) -> Ctxt:
            if not stages:
                x = self._conjugates.fold(x, 1, self._conjugate, operator.add)
                x = self.removal.remove(
                    sum_across_levels([(x, pow(dual_scale(self.cube.m), -1, self.raised_t))])
                )
                done()
                return drop_to_best_modulus(x)
            down, up = self.to_slots[stages - 1], self.to_coefficients[stages - 1]
            # The trace comes before the next drop, which then divides its noise too.
            layers = down.apply([x], constants, then_drop=stages > 1)
            layers = each(lambda layer: recurse(layer, stages - 1), layers)
            if self.full:
                layers = up.apply(layers, constants, then_drop=stages < len(self.to_slots))
            return layers[0]

        return recurse(drop_to_best_modulus(raised), len(self.to_slots))

    def _conjugate(self, x: Ctxt, shift: Sequence[int]) -> Ctxt:
        return x.follow((self._conjugates.exponent(shift),))


circuit_of = lru_cache(maxsize=16)(BootstrapCircuit)


def circuit_for(params: Parameters) -> BootstrapCircuit:
    assert params.bootstrap
    full = params.options["bootstrap"] == "full"
    return circuit_of(params.m, params.t, full, params.bootstrap.failure_bits)
