"""The diagonals of a linear map on any slot hypercube. `RowDiagonals` is for cyclic rows."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np

from .._base.values import Integers
from .._engine.hypercube import Hypercube, Shift
from .._ir.builder import Builder
from .._ir.program import Wire
from .baby_giant import Split, split_steps


class GridDiagonals:
    """A diagonal is a shift along each axis. Only native axes wrap around, so none needs a mask."""

    def __init__(self, cube: Hypercube, to: Integers, origin: Integers, period: int) -> None:
        """Take each term's target slot and source slot, and the period of the source's slots."""
        self._cube, self._lengths = cube, np.array(cube.shape)
        shifts = cube.shifts(to, origin + to // period * period)
        self.count = int(np.prod(2 * self._lengths))
        self.numbers = np.ravel_multi_index((shifts + self._lengths).T, 2 * self._lengths)

    def split(self, numbers: Integers, _: Integers, sources: Integers, blocks: Integers) -> None:
        """Split each axis's steps at the baby-step width with the fewest rotations, axis by axis.

        Baby and giant step have the same sign, so the baby step never wraps around either.
        """
        shifts = np.stack(np.unravel_index(numbers, 2 * self._lengths), axis=-1) - self._lengths

        def cut(babies: Integers, axis: int, width: int) -> Split:
            babies = babies.copy()
            babies[:, axis] = np.fmod(shifts[:, axis], width)
            return Split(babies, shifts - babies)

        best = Split(0 * shifts, shifts)
        for axis, length in reversed(list(enumerate(self._cube.shape))):
            cuts = (cut(best.babies, axis, 2**i) for i in range(length.bit_length() + 1))
            best = split_steps(cuts, sources, blocks)
        self._babies, self._giants = best
        self._sources, self._blocks = sources.tolist(), blocks.tolist()

    def before_giants(self, slots: Integers, lengths: Integers, _: int) -> Integers:
        """Return each term's slot before the giant step, which is where its weight must go."""
        ends = np.unravel_index(slots, self._cube.shape) + np.repeat(self._giants, lengths, 0).T
        return np.asarray(np.ravel_multi_index(tuple(ends), self._cube.shape, mode="wrap"))

    def add_up(
        self, builder: Builder, wires: Sequence[Wire], factors: Sequence[Any], scalar: bool
    ) -> dict[int, Wire]:
        """Emit the rotations and sums. Return the wire of each target block that has any terms."""
        babies, giants = (list(map(tuple, x.tolist())) for x in (self._babies, self._giants))
        needed: dict[int, list[Shift]] = defaultdict(list)
        for source, baby in zip(self._sources, babies, strict=True):
            needed[source].append(baby)
        images: dict[int, dict[Shift, Wire]] = {}
        sums: dict[int, dict[Shift, list[tuple[int, Shift, Any]]]] = defaultdict(dict)
        columns = zip(self._blocks, giants, self._sources, babies, factors, strict=True)
        for block, giant, source, baby, factor in columns:
            sums[block].setdefault(giant, []).append((source, baby, factor))

        def part(terms: list[tuple[int, Shift, Any]]) -> Wire:
            for source in {source for source, _, _ in terms} - images.keys():
                x = wires[source] if scalar else builder.drop_before_product(wires[source])
                images[source] = builder.shifted(x, needed[source])
            weighted = [(images[source][baby], factor) for source, baby, factor in terms]
            return builder.weighted_sum(weighted) if scalar else builder.plain_sum(weighted)

        return {
            block: builder.add(
                *(builder.shift(part(terms), giant) for giant, terms in by_giant.items())
            )
            for block, by_giant in sums.items()
        }
