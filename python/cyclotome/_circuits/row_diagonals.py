"""The diagonals of a linear map, where the slots are one or two cyclic rows."""

from __future__ import annotations

import itertools
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._base.values import Integers
from .._ir import costs
from .._ir.builder import Builder, Setting
from .._ir.program import Vector, Wire
from .baby_giant import Split, split_steps

# The terms of one block, by whether they swap rows and by giant step: (source, baby step, weight).
_Giants = dict[tuple[int, int], list[tuple[int, int, Any]]]

_MAX_RUN_GAPS = 4  # that are tried as the least gap between two runs of steps


class RowDiagonals:
    """A diagonal is a rotation, the shorter way round within a period, and perhaps a row swap."""

    def __init__(
        self, setting: Setting, to: Integers, origin: Integers, period: int, unit: int
    ) -> None:
        """Take each term's target slot and source slot, and the period of the source's slots."""
        cube, self._centred, self._compiled = setting.cube, setting.default_keys, setting.compiled
        self._odd_unit = unit // (unit & -unit)
        self._row, self._to, self._origin = cube.row_length, to, origin
        self._cycle = cycle = min(period, self._row)
        swapped = (to ^ origin) // self._row & (period == cube.size)
        self.count = 2 * cycle
        self.numbers = swapped * cycle + (origin - to + cycle // 2 & cycle - 1)

    def split(
        self, numbers: Integers, examples: Integers, sources: Integers, blocks: Integers
    ) -> None:
        """Choose the baby and giant steps of these diagonals, given one term of each."""
        self._swaps, steps = np.divmod(numbers, self._cycle)
        # The longer way round may keep the steps evenly spaced, as in a transposition.
        unwrapped = self._origin[examples] % self._row - self._to[examples] % self._row
        shorter = (steps - self._cycle // 2)[:, None]
        all_babies = Split(shorter, 0 * shorter)
        candidates = itertools.chain(
            *(_candidate_splits(x, self._centred) for x in (shorter, unwrapped[:, None])),
            [all_babies],
            self._splits_in_units(shorter),
            self._splits_of_windows(shorter) if self._compiled else (),
        )
        best = split_steps(candidates, sources, 2 * blocks + self._swaps)
        self._babies, self._giants = best.babies[:, 0], best.giants[:, 0]
        self._sources, self._blocks = sources, blocks

    def _splits_in_units(self, steps: Integers) -> Iterator[Split]:
        """Yield the splits of steps that are evenly spaced only modulo the cycle."""
        unit, cycle = self._odd_unit, self._cycle
        if unit > 1:
            counts = ((steps - steps[0]) * pow(unit, -1, cycle) + cycle // 2) % cycle - cycle // 2
            for babies, giants in _candidate_splits(counts, self._centred):
                yield Split(babies * unit, giants * unit + steps[0])

    def _splits_of_windows(self, steps: Integers) -> Iterator[Split]:
        """Yield the splits of steps that come in runs, as those of a convolution do."""
        yield from _candidate_splits(steps, centred=True)
        distinct, numbers = np.unique(steps, return_inverse=True)
        gaps = np.diff(distinct, prepend=distinct[-1] - self._cycle)
        # The runs start after the widest gap, so that none is cut where the steps wrap around.
        order = np.roll(np.arange(len(gaps)), -int(gaps.argmax()))
        ends, nearest = np.cumsum(gaps[order]), np.argmin(abs(distinct[order]))
        for least in np.unique(gaps)[1 : _MAX_RUN_GAPS + 1]:
            within = ends - np.maximum.accumulate(ends * (gaps[order] >= least))
            babies = (within - within[nearest])[np.argsort(order)][numbers].reshape(steps.shape)
            yield Split(babies, steps - babies)

    def before_giants(self, slots: Integers, lengths: Integers, period: int) -> Integers:
        """Return each term's slot before the giant step, which is where its weight must go."""
        cycle = min(period, self._row)
        giants, swaps = (x.astype(slots.dtype) for x in (self._giants, self._swaps * self._row))
        slots = (slots + np.repeat(giants, lengths) & cycle - 1) | (slots & self._row)
        slots ^= np.repeat(swaps, lengths)
        return slots

    def add_up(
        self, builder: Builder, wires: Sequence[Wire], factors: Sequence[Any], scalar: bool
    ) -> dict[int, Wire]:
        """Emit the rotations and sums. Return the wire of each target block that has any terms."""
        sums: dict[int, _Giants] = defaultdict(lambda: defaultdict(list))
        columns = (self._blocks, self._swaps, self._giants, self._sources, self._babies)
        for block, swap, giant, *term in zip(*(x.tolist() for x in columns), factors, strict=True):
            sums[block][swap, giant].append(tuple(term))
        return dict(zip(sums, _add_up(builder, wires, list(sums.values()), scalar), strict=True))


def repeated_map(
    builder: Builder, sources: Sequence[Wire], weights: NDArray[Any], width: int
) -> tuple[Wire, ...]:
    """Multiply each run of `width` slots, joined across the sources, by one matrix.

    Its row k reads the slot k % width of the source k // width, and its columns go to the result's
    blocks in the same way.
    """
    tiles = np.pad(weights, [(0, -length % width) for length in weights.shape])
    tiles = tiles.reshape(len(sources), width, -1, width).transpose(2, 0, 1, 3)
    origin, to = np.indices((width, width))
    diagonals = np.zeros((*tiles.shape[:2], 2 * width - 1, width), dtype=weights.dtype)
    diagonals[:, :, origin - to + width - 1, to] = tiles
    is_used = np.count_nonzero(diagonals, axis=-1) > 0
    is_used[:, 0, width - 1] = True  # so that a block of zeros has a term
    blocks, origins, numbers = np.nonzero(is_used)
    steps = numbers[:, None] - (width - 1)
    split = split_steps(_candidate_splits(steps, builder.setting.default_keys), origins, blocks)
    builder.check_cost(len(steps) * costs.STEPS["plain_sum"].per_input, levels=1)
    before_giants = (np.arange(width) - split.giants) % width
    rows = np.take_along_axis(diagonals[is_used], before_giants, axis=1)
    sums: list[_Giants] = [defaultdict(list) for _ in tiles]
    columns = (blocks, split.giants[:, 0], origins, split.babies[:, 0])
    for block, giant, source, baby, row in zip(*(x.tolist() for x in columns), rows, strict=True):
        sums[block][0, giant].append((source, baby, Vector.of(width, row)))
    return _add_up(builder, sources, sums, scalar=False)


def _candidate_splits(steps: Integers, centred: bool) -> Iterator[Split]:
    """Yield splits whose giant steps are g, 2g, 4g, ... apart, for g the gcd of the steps' gaps.

    Baby steps that are ``centred`` on 0 are more often ±2**i, which the default keys need not
    compose.
    """
    nearest = steps.flat[np.argmin(np.abs(steps))]
    width = max(int(np.gcd.reduce(steps - nearest, axis=None)), 1)
    while True:
        babies = (steps - nearest) % width
        if centred:
            babies -= width * (2 * babies > width)
        yield Split(babies, steps - babies)
        if width > np.ptp(steps):
            return
        width *= 2


def _add_up(
    builder: Builder, sources: Sequence[Wire], sums: list[_Giants], scalar: bool
) -> tuple[Wire, ...]:
    needed: dict[int, set[int]] = defaultdict(set)
    for giants in sums:
        for source, baby, _ in itertools.chain(*giants.values()):
            needed[source].add(baby)
    images: dict[int, dict[int, Wire]] = {}

    def image(source: int, baby: int) -> Wire:
        if source not in images:
            # In BGV, switch the modulus once, before the rotations, which it makes cheaper.
            x = sources[source] if scalar else builder.drop_before_product(sources[source])
            images[source] = builder.rotations(x, needed[source])
        return images[source][baby]

    def weighted(terms: list[tuple[int, int, Any]]) -> Wire:
        pairs = [(image(source, baby), weight) for source, baby, weight in terms]
        return builder.weighted_sum(pairs) if scalar else builder.plain_sum(pairs)

    def horner(giants: _Giants, swap: int, steps: list[int]) -> Wire:
        return builder.sum_of_rotations(steps, (weighted(giants[swap, step]) for step in steps))

    def block(giants: _Giants) -> Wire:
        parts = []
        for swap in sorted({swap for swap, _ in giants}):
            steps = sorted(step for side, step in giants if side == swap)
            inwards = [s for s in steps if s < 0], [s for s in reversed(steps) if s >= 0]
            part = builder.add(*(horner(giants, swap, run) for run in inwards if run))
            parts.append(builder.swap_rows(part) if swap else part)
        return builder.add(*parts)

    return tuple(map(block, sums))
