"""One stage of the linear maps, in one direction, by baby and giant steps."""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from ..._engine.ciphertext import Ctxt
from ..._engine.hypercube import Shift
from ..._ir import costs
from ..baby_giant import Split, split_steps
from ..levels import hoisted, plain_sum, total
from .stages import Stage

_MAX_BABIES = 12  # each needs a key. A stage of k diagonals may have sqrt(k), if more.

# A constant's plaintext, from its map, its giant step, its baby step and its layer.
Constants = Callable[["StageMap", Shift, Shift, int], Any]


class StageMap:
    """Coefficients-to-slots maps one input to a result for each layer; the inverse sums the layers.

    The baby steps are hoisted. The giant steps use Horner's rule, so they need one key for each
    axis and direction.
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
        self._giants = list(map(range, giants.min(axis=0), giants.max(axis=0) + 1, widths))

    def exponents(self) -> set[int]:
        """Return the automorphisms that need keys."""
        cube, shifts = self.stage.cube, list(self._babies)
        for axis, giants in enumerate(self._giants):
            shifts += [cube.along(axis, k) for k in (giants.step, -giants.step) if k in giants]
        return set(map(cube.exponent, shifts)) - {1}

    def terms(self) -> Iterator[tuple[Shift, Shift, int]]:
        """List the giant step, the baby step and the layer of each constant."""
        for giant in itertools.product(*self._giants):
            yield from itertools.product(
                [giant], self._babies_of(giant), range(len(self.stage.layers))
            )

    def images(self, x: Ctxt) -> dict[Shift, Ctxt]:
        """Take the baby steps."""
        images = hoisted(x, map(self.stage.cube.exponent, self._babies))
        return dict(zip(self._babies, images, strict=True))

    def apply(self, images: dict[int, dict[Shift, Ctxt]], constants: Constants) -> Ctxt:
        """Return the sum of each layer's map, given `images` of that layer's input."""
        cube = self.stage.cube

        def baby_sum(giant: Shift) -> Ctxt:
            terms = list(itertools.product(self._babies_of(giant), images))
            weights = [constants(self, giant, *term) for term in terms]
            return plain_sum([images[layer][baby] for baby, layer in terms], weights)

        def giant_sum(prefix: Shift) -> Ctxt:
            """Sum the terms whose giant step has this prefix, rotated along the later axes only."""
            if (axis := len(prefix)) == len(cube.shape):
                return baby_sum(prefix)
            giants, sums = self._giants[axis], [giant_sum((*prefix, 0))]
            for end, step in ((giants[-1], giants.step), (giants[0], -giants.step)):
                route = (cube.exponent(cube.along(axis, step)),)
                run: list[Ctxt] = []
                for k in range(end, 0, -step):
                    run = [total([giant_sum((*prefix, k)), *run]).follow(route)]
                sums += run
            return total(sums)

        return giant_sum(())

    def _babies_of(self, giant: Shift) -> list[Shift]:
        """List the baby steps b for which giant + b is one of the stage's diagonals."""
        axes = list(zip(giant, self.stage.steps, strict=True))
        return [
            baby
            for baby in self._babies
            if all(a + b in steps for b, (a, steps) in zip(baby, axes, strict=True))
        ]
