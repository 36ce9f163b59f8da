"""Baby and giant steps for a map with evenly spaced diagonals, as a bootstrap's stages are."""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable, Iterator, Sequence

import numpy as np

from .._base.lazy import cached_property
from .._engine.hypercube import Hypercube, Shift
from .._engine.protocol import GiantStep, P
from .._ir import costs
from .baby_giant import Split, split_steps


class HornerSteps:
    """The giant steps use Horner's rule, so they need one key for each axis and direction.

    ``steps`` has the diagonals' shifts along each axis. Each baby step needs a key, so k diagonals
    have at most ``max_babies``, or sqrt(k) if that is more. Each of the ``inputs`` takes the baby
    steps, and each of the ``outputs`` the giant steps.
    """

    def __init__(
        self,
        cube: Hypercube,
        steps: Sequence[range],
        max_babies: int,
        inputs: int = 1,
        outputs: int = 1,
    ) -> None:
        self._cube, self._steps = cube, steps
        shifts = np.array(list(itertools.product(*steps)))
        strides, most = [x.step for x in steps], max(max_babies, math.isqrt(len(shifts)))

        def cost(babies: int, giants: int) -> float:
            return inputs * costs.BOOTSTRAP_BABY_STEP * (babies + (babies > 0)) + outputs * giants

        counts = itertools.product(*(range(1, min(len(x), most) + 1) for x in steps))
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
            step = cube.along(axis, int(np.sign(giant[axis])) * widths[axis])
            onto = numbers[tuple(a - b for a, b in zip(giant, step, strict=True))]
            self._giants[giant] = (cube.exponent(step), onto)

    def baby_exponents(self) -> list[int]:
        return list(map(self._cube.exponent, self._babies))

    def exponents(self) -> set[int]:
        """Return the automorphisms that need keys."""
        return {*self.baby_exponents(), *(k for k, _ in self._giants.values())} - {1}

    def diagonals(self) -> Iterator[tuple[Shift, Shift]]:
        """List the giant step and the baby step of each diagonal."""
        for giant, babies in self._babies_by_giant.items():
            yield from itertools.product([giant], babies.values())

    def baby_steps(self, inputs: int) -> list[tuple[int, int]]:
        """Return the baby steps of so many inputs, as the engine's linear maps take them."""
        return list(itertools.product(range(inputs), self.baby_exponents()))

    def giant_steps(self, constants: Sequence[Callable[[Shift, Shift], P]]) -> list[GiantStep[P]]:
        """Return one map. Each input has a function from a diagonal's two steps to its constant."""

        def terms(giant: Shift) -> list[tuple[int, P]]:
            return [
                (i * len(self._babies) + number, constant(giant, baby))
                for i, constant in enumerate(constants)
                for number, baby in self._babies_by_giant[giant].items()
            ]

        return [(terms(giant), k, onto) for giant, (k, onto) in self._giants.items()]

    @cached_property
    def _babies_by_giant(self) -> dict[Shift, dict[int, Shift]]:
        """The baby steps b, by their numbers, for which giant + b is one of the diagonals."""

        def is_diagonal(giant: Shift, baby: Shift) -> bool:
            return all(a + b in x for a, b, x in zip(giant, baby, self._steps, strict=True))

        return {
            giant: {i: baby for i, baby in enumerate(self._babies) if is_diagonal(giant, baby)}
            for giant in self._giants
        }
