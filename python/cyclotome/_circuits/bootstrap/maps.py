"""One stage of the linear maps, in one direction, by baby and giant steps."""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from ..._base.lazy import cached_property
from ..._engine.ciphertext import Ctxt
from ..._engine.hypercube import Shift
from ..._engine.protocol import GiantStep
from ..._ir import costs
from ..baby_giant import Split, split_steps
from ..levels import linear_maps
from .stages import Stage

_MAX_BABIES = 12  # each needs a key. A stage of k diagonals may have sqrt(k), if more.

# A constant's plaintext, from its map, its giant step, its baby step and its layer.
Constants = Callable[["StageMap", Shift, Shift, int], Any]


class StageMap:
    """Coefficients-to-slots maps one input to a result for each layer; the inverse sums the layers.

    The giant steps use Horner's rule, so they need one key for each axis and direction.
    """

    def __init__(self, stage: Stage, number: int, to_slots: bool) -> None:
        self.stage, self.to_slots, self.name = stage, to_slots, (number, to_slots)
        shifts = np.array(list(itertools.product(*stage.steps)))
        strides, most = [x.step for x in stage.steps], max(_MAX_BABIES, math.isqrt(len(shifts)))
        inputs, outputs = (1, len(stage.layers)) if to_slots else (len(stage.layers), 1)

        def cost(babies: int, giants: int) -> float:
            return inputs * costs.BOOTSTRAP_BABY_STEP * (babies + (babies > 0)) + outputs * giants

        counts = itertools.product(*(range(1, min(len(x), most) + 1) for x in stage.steps))
        cuts = (shifts % np.multiply(strides, x) for x in counts if math.prod(x) <= most)
        babies, giants = split_steps((Split(x, shifts - x) for x in cuts), cost=cost)
        self._babies: list[Shift] = sorted(set(map(tuple, babies.tolist())))
        widths = (babies.max(axis=0) + strides).tolist()
        grid = itertools.product(*map(range, giants.min(axis=0), giants.max(axis=0) + 1, widths))
        # From the outside inwards, so that each comes before the one that it is added to.
        inwards = sorted(grid, key=lambda giant: -sum(map(abs, giant)))
        numbers = {giant: number for number, giant in enumerate(inwards)}
        self._giants: dict[Shift, tuple[int, int]] = {}  # each one's exponent, and where it goes
        for giant in inwards:
            axis = max((axis for axis, k in enumerate(giant) if k), default=0)
            step = stage.cube.along(axis, int(np.sign(giant[axis])) * widths[axis])
            onto = numbers[tuple(a - b for a, b in zip(giant, step, strict=True))]
            self._giants[giant] = (stage.cube.exponent(step), onto)

    def baby_exponents(self) -> list[int]:
        return list(map(self.stage.cube.exponent, self._babies))

    def exponents(self) -> set[int]:
        """Return the automorphisms that need keys."""
        return {*self.baby_exponents(), *(k for k, _ in self._giants.values())} - {1}

    def terms(self) -> Iterator[tuple[Shift, Shift, int]]:
        """List the giant step, the baby step and the layer of each constant."""
        for giant, babies in self._babies_by_giant.items():
            yield from itertools.product([giant], babies.values(), range(len(self.stage.layers)))

    def apply(self, xs: Sequence[Ctxt], constants: Constants, then_drop: bool) -> list[Ctxt]:
        """Map one input to each layer or, towards the coefficients, each layer to one result."""
        layers = range(len(self.stage.layers))

        def map_of(layer_by_input: Sequence[int]) -> list[GiantStep[Any]]:
            def terms(giant: Shift) -> list[tuple[int, Any]]:
                return [
                    (i * len(self._babies) + number, constants(self, giant, baby, layer))
                    for i, layer in enumerate(layer_by_input)
                    for number, baby in self._babies_by_giant[giant].items()
                ]

            return [(terms(giant), k, onto) for giant, (k, onto) in self._giants.items()]

        babies = list(itertools.product(range(len(xs)), self.baby_exponents()))
        maps = [map_of([layer]) for layer in layers] if self.to_slots else [map_of(layers)]
        return linear_maps(xs, babies, maps, then_drop)

    @cached_property
    def _babies_by_giant(self) -> dict[Shift, dict[int, Shift]]:
        """The baby steps b, by their numbers, for which giant + b is one of the diagonals."""

        def is_diagonal(giant: Shift, baby: Shift) -> bool:
            return all(a + b in x for a, b, x in zip(giant, baby, self.stage.steps, strict=True))

        return {
            giant: {i: baby for i, baby in enumerate(self._babies) if is_diagonal(giant, baby)}
            for giant in self._giants
        }
