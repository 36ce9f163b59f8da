"""One stage in one direction, by baby and giant steps."""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from .._ciphertext import Ciphertext
from .._hypercube import Shift
from .._steps import hoisted, plain_sum, total
from .stages import Stage

_MOST_BABIES = 12  # as each has a key, unless the stage is very long
_HOISTED = 0.6  # what a baby step costs, in key switches

# A constant's plaintext, from its map, its giant step, its baby step and its layer.
Constants = Callable[["Map", Shift, Shift, int], Any]


class Map:
    """Towards slots it has one input, and a result for each layer. Back, it is the reverse.

    The baby steps share a decomposition. The giant ones go by Horner's rule, so that they need one
    key for each direction.
    """

    def __init__(self, stage: Stage, to_slots: bool) -> None:
        self.stage, self.to_slots = stage, to_slots
        most = max(_MOST_BABIES, math.isqrt(math.prod(map(len, stage.steps))))
        inputs, outputs = (1, len(stage.layers)) if to_slots else (len(stage.layers), 1)

        def giants(counts: Sequence[int]) -> list[range]:
            sizes = [steps.step * count for steps, count in zip(stage.steps, counts, strict=True)]
            axes = zip(stage.steps, sizes, strict=True)
            return [range(steps[0] // size * size, steps[-1] + 1, size) for steps, size in axes]

        def cost(counts: Sequence[int]) -> float:
            babies, others = math.prod(counts) - 1, math.prod(map(len, giants(counts))) - 1
            return inputs * _HOISTED * (babies + (babies > 0)) + outputs * others

        choices = itertools.product(*(range(1, min(len(x), most) + 1) for x in stage.steps))
        counts = min((x for x in choices if math.prod(x) <= most), key=cost)
        babies = (
            range(0, x.step * count, x.step) for x, count in zip(stage.steps, counts, strict=True)
        )
        self._babies: list[Shift] = list(itertools.product(*babies))
        self._giants = giants(counts)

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
                [giant], self._beside(giant), range(len(self.stage.layers))
            )

    def images(self, x: Ciphertext) -> dict[Shift, Ciphertext]:
        """Take the baby steps."""
        images = hoisted(x, map(self.stage.cube.exponent, self._babies))
        return dict(zip(self._babies, images, strict=True))

    def apply(self, images: dict[int, dict[Shift, Ciphertext]], constants: Constants) -> Ciphertext:
        """Return the sum of some layers' maps, each of an input that has taken its baby steps."""
        cube = self.stage.cube

        def beside(giant: Shift) -> Ciphertext:
            terms = list(itertools.product(self._beside(giant), images))
            weights = [constants(self, giant, *term) for term in terms]
            return plain_sum([images[layer][baby] for baby, layer in terms], weights)

        def below(start: Shift) -> Ciphertext:
            """Sum the terms whose giant steps start like this, without that start."""
            if (axis := len(start)) == len(cube.shape):
                return beside(start)
            giants, sums = self._giants[axis], [below((*start, 0))]
            for end, step in ((giants[-1], giants.step), (giants[0], -giants.step)):
                route = (cube.exponent(cube.along(axis, step)),)
                run: list[Ciphertext] = []
                for k in range(end, 0, -step):
                    run = [total([below((*start, k)), *run])._follow(route)]
                sums += run
            return total(sums)

        return below(())

    def _beside(self, giant: Shift) -> list[Shift]:
        """List the baby steps that make a diagonal with a giant one."""
        axes = list(zip(giant, self.stage.steps, strict=True))
        return [
            baby
            for baby in self._babies
            if all(a + b in steps for b, (a, steps) in zip(baby, axes, strict=True))
        ]
