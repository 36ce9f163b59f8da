"""Any linear map between layouts, by diagonals with baby and giant steps.

A diagonal is all the terms that one rotation of one source block brings into one target block. The
target is the sum of those rotations, each times its weights (Halevi and Shoup, Algorithms in
HElib). A rotation is split into a baby step, hoisted and shared by many diagonals, and a giant
step, which a whole sum of them takes at once, with their weights rotated back to make up for it.
"""

from __future__ import annotations

import itertools
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._values import Integers
from .circuit import PLAINTEXT_COST, TERM_COST, Circuit, Vector, Wire, Wired
from .layout import Layout, Packed

# The terms of one block, by whether they swap rows and by giant step: (source, baby step, weight).
_Giants = dict[tuple[int, int], list[tuple[int, int, Any]]]


def linear_map(
    circuit: Circuit,
    source: Wired,
    target: Layout,
    terms: tuple[Integers, Integers, NDArray[Any] | int],
    clean: bool = False,
) -> Wired:
    """Return the array laid out as ``target``, if with a longer period, that these terms add up to.

    ``terms`` are target places, source places and weights, which broadcast together. Where each
    diagonal has one weight for all the elements of its block, scalars do and no level is spent, but
    the padding is left dirty. ``clean`` asks for zeros there in any case.
    """
    n, target = circuit.n, target.with_period(max(target.period, source.layout.period))
    to, origin, weights = (np.ravel(x) for x in np.broadcast_arrays(*terms))
    if not weights.all():
        to, origin, weights = (x[weights != 0] for x in (to, origin, weights))
    if not len(to):
        return Packed((circuit.weighted_sum([(source.blocks[0], 0)]),) * target.count, target, 0)

    # Sort the terms into diagonals. Within a period, the shorter way round is taken.
    cycle = min(source.layout.period, n // 2)
    dimensions = (target.count, len(source.blocks), 2, cycle)
    swapped = (to ^ origin) // (n // 2) & (source.layout.period == n)
    key = (to // n * dimensions[1] + origin // n) * 2 + swapped
    key = (key * cycle + (origin - to + cycle // 2 & cycle - 1)) * n + (to & n - 1)
    order = np.argsort(key)
    (key, slots), weights = np.divmod(key[order], n), weights[order]
    starts = np.flatnonzero(np.diff(key, prepend=-1))
    lengths = np.diff(starts, append=len(key))
    blocks, sources, swaps, steps = np.unravel_index(key[starts], dimensions)
    steps = steps - cycle // 2

    scalar = (
        (not clean or target.is_full)
        and (lengths == target.loads[blocks]).all()
        and (weights == np.repeat(weights[starts], lengths)).all()
    )
    circuit.afford(len(starts) * (TERM_COST if scalar else PLAINTEXT_COST), levels=not scalar)
    # The longer way round may keep the steps evenly spaced, as in a transposition.
    unwrapped = origin[order[starts]] % (n // 2) - to[order[starts]] % (n // 2)
    babies, giants = _split([steps, unwrapped], sources, 2 * blocks + swaps)
    if scalar:
        factors = weights[starts].tolist()
    else:
        row = min(target.period, n // 2)
        slots = (slots + np.repeat(giants, lengths) & row - 1) | (slots & n // 2)
        slots ^= np.repeat(swaps * (n // 2), lengths)
        spans = map(slice, starts.tolist(), (starts + lengths).tolist())
        factors = [Vector.of(target.period, weights[span], slots[span]) for span in spans]

    sums: list[_Giants] = [defaultdict(list) for _ in range(target.count)]
    columns = (x.tolist() for x in (blocks, swaps, giants, sources, babies))
    for block, swap, giant, *term in zip(*columns, factors, strict=True):
        sums[block][swap, giant].append(tuple(term))
    wires = _add_up(circuit, source.blocks, sums, bool(scalar))
    return Packed(wires, target, 0 if clean or not scalar else None)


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
    circuit: Circuit, sources: tuple[Wire, ...], sums: list[_Giants], scalar: bool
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
        return circuit.add(*parts) if parts else circuit.weighted_sum([(sources[0], 0)])

    return tuple(map(block, sums))
