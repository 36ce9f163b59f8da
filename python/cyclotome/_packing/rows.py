"""The diagonals of a linear map, on two native rows of slots."""

from __future__ import annotations

import itertools
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from .._hypercube import Hypercube
from .._values import Integers
from .circuit import Circuit, Wire

# The terms of one block, by whether they swap rows and by giant step: (source, baby step, weight).
_Giants = dict[tuple[int, int], list[tuple[int, int, Any]]]


class RowDiagonals:
    """A diagonal is a step, and perhaps a swap. Within a period, the shorter way round is taken."""

    def __init__(self, cube: Hypercube, to: Integers, origin: Integers, period: int) -> None:
        """Take the slots of each term, whose source repeats with this period."""
        self._half, self._to, self._origin = cube.size // 2, to, origin
        self._cycle = cycle = min(period, self._half)
        swapped = (to ^ origin) // self._half & (period == cube.size)
        self.count = 2 * cycle
        self.numbers = swapped * cycle + (origin - to + cycle // 2 & cycle - 1)

    def split(
        self, numbers: Integers, examples: Integers, sources: Integers, blocks: Integers
    ) -> None:
        """Choose the baby and giant steps of these diagonals, given one term of each."""
        self._swaps, steps = np.divmod(numbers, self._cycle)
        # The longer way round may keep the steps evenly spaced, as in a transposition.
        unwrapped = self._origin[examples] % self._half - self._to[examples] % self._half
        choices = [steps - self._cycle // 2, unwrapped]
        self._babies, self._giants = _split(choices, sources, 2 * blocks + self._swaps)
        self._sources, self._blocks = sources, blocks

    def before_giants(self, slots: Integers, lengths: Integers, period: int) -> Integers:
        """Return where each term is, before its diagonal's giant step."""
        row = min(period, self._half)
        slots = (slots + np.repeat(self._giants, lengths) & row - 1) | (slots & self._half)
        slots ^= np.repeat(self._swaps * self._half, lengths)
        return slots

    def add_up(
        self, circuit: Circuit, wires: Sequence[Wire], factors: Sequence[Any], scalar: bool
    ) -> dict[int, Wire]:
        """Return each target block that has any terms."""
        sums: dict[int, _Giants] = defaultdict(lambda: defaultdict(list))
        columns = (self._blocks, self._swaps, self._giants, self._sources, self._babies)
        for block, swap, giant, *term in zip(*(x.tolist() for x in columns), factors, strict=True):
            sums[block][swap, giant].append(tuple(term))
        return dict(zip(sums, _add_up(circuit, wires, list(sums.values()), scalar), strict=True))


def _split(choices: list[Integers], sources: Integers, sums: Integers) -> tuple[Integers, Integers]:
    """Split one choice of the steps into baby and giant ones, for the fewest rotations."""

    def splits(steps: Integers) -> Iterator[tuple[Integers, Integers]]:
        nearest = steps[np.argmin(np.abs(steps))]
        width = max(int(np.gcd.reduce(steps - nearest)), 1)
        while True:
            babies = (steps - nearest) % width
            yield babies, steps - babies
            if width > np.ptp(steps):
                return
            width *= 2

    def distinct(owners: Integers, moves: Integers) -> int:
        return len(np.unique((owners * (np.ptp(moves) + 1) + moves)[moves != 0]))

    def rotations(split: tuple[Integers, Integers]) -> float:
        return 0.8 * distinct(sources, split[0]) + distinct(sums, split[1])  # hoisted, and not

    all_babies = choices[0], np.zeros_like(sums)
    return min(itertools.chain(*map(splits, choices), [all_babies]), key=rotations)


def _add_up(
    circuit: Circuit, sources: Sequence[Wire], sums: list[_Giants], scalar: bool
) -> tuple[Wire, ...]:
    needed: dict[int, set[int]] = defaultdict(set)
    for giants in sums:
        for source, baby, _ in itertools.chain(*giants.values()):
            needed[source].add(baby)
    images: dict[int, dict[int, Wire]] = {}

    def image(source: int, baby: int) -> Wire:
        if source not in images:
            # BGV's drop before a plaintext product is made once, and makes the rotations cheaper.
            x = sources[source] if scalar else circuit.emit("settle", [sources[source]])[0]
            images[source] = circuit.rotations(x, needed[source])
        return images[source][baby]

    def horner(giants: _Giants, swap: int, steps: list[int]) -> Wire:
        """Rotate the sum so far by each gap between giant steps, so that few keys serve all."""
        carried: list[Wire] = []
        for step, following in zip(steps, [*steps[1:], 0], strict=True):
            terms = [(image(source, baby), w) for source, baby, w in giants[swap, step]]
            part = circuit.weighted_sum(terms) if scalar else circuit.plain_sum(terms)
            carried = [circuit.rotate(circuit.add(*carried, part), step - following)]
        return carried[0]

    def block(giants: _Giants) -> Wire:
        parts = []
        for swap in sorted({swap for swap, _ in giants}):
            steps = sorted(step for side, step in giants if side == swap)
            inwards = [s for s in steps if s < 0], [s for s in reversed(steps) if s >= 0]
            part = circuit.add(*(horner(giants, swap, run) for run in inwards if run))
            parts.append(circuit.swap_rows(part) if swap else part)
        return circuit.add(*parts)

    return tuple(map(block, sums))
