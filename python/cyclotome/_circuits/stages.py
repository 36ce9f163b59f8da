"""Moves elements between slots in stages, each of which takes a level and few diagonals.

An element's rotation is written in a mixed radix, and each stage rotates it by one digit. So d
diagonals become about k * d**(1/k) in k stages. Elements stay in their own block until the last
stage. Those that would meet in a slot on the way go to further copies of that block: a reversal
needs none, and a random permutation about five.
"""

from __future__ import annotations

import functools
import itertools
import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from .._base.values import Integers
from .._ir import costs
from .._ir.builder import Builder
from .._ir.layout import Layout
from .._ir.program import Wired
from .linear_maps import linear_map

_SEARCH_COST = 0.02  # for each element: a move that costs less is not worth a search
_MAX_COPIES = 4  # of the average element. A broadcast has more, and cheaper ways to make them.


class _Route(NamedTuple):
    stops: list[Integers]  # each element's place after each stage but the last
    cost: float
    unit: int = 1  # of which the stages rotate by multiples

    @property
    def score(self) -> float:
        return self.cost * costs.SPARE_LEVEL_FACTOR ** len(self.stops)


def move(
    builder: Builder, x: Wired, target: Layout, to: Integers, origin: Integers, clean: bool = False
) -> Wired:
    """Return y with y[to] = x[origin], as `linear_map` does, or in stages if they pay."""
    to, origin = (np.ravel(y) for y in np.broadcast_arrays(to, origin))
    route = _chosen_route(builder, x.layout.with_places(origin), to)
    for stop in route.stops:
        places, firsts = np.unique(stop, return_index=True)
        terms = (places, origin[firsts], 1)
        x = linear_map(builder, x, x.layout.with_places(places), terms, unit=route.unit)
        origin, builder.has_shortcut = stop, True
    return linear_map(builder, x, target, (to, origin, 1), clean, route.unit)


def _chosen_route(builder: Builder, origin: Layout, to: Integers) -> _Route:
    spare = builder.setting.spare_levels
    if not (spare and builder.cube.has_rows) or origin.size < costs.MIN_SHORTCUT_SAVING:
        return _Route([], 0)
    if origin.size > _MAX_COPIES * len(np.unique(origin.places)):
        return _Route([], 0)
    row = builder.cube.row_length
    best = direct = _Route([], _cost(origin, to, row))
    for stops, counting in itertools.product(range(1, spare + 1), _countings(origin, to, row)):
        if best.cost < costs.MIN_SHORTCUT_SAVING + origin.size * _SEARCH_COST:
            break
        route = _best_route(origin, to, row, stops, *counting)
        if costs.shortcut_threshold(route.cost) < direct.cost and route.score < best.score:
            best = route
    return best


def _countings(origin: Layout, to: Integers, row: int) -> Iterator[tuple[int, Integers]]:
    """Yield units in which to count the rotations, each with the elements' counts."""
    steps, cycle = origin.places - to, min(origin.period, row)
    # The steps' common gap keeps the pattern of a stride, or of a square transposition.
    gap = max(int(np.gcd.reduce(steps - steps[0])), 1)
    yield gap, steps // gap
    # Other transpositions send a whole row to one slot, unless low digits move high bits too.
    unit = 2 ** (cycle.bit_length() // 2 + 1) + 1
    yield unit, steps * pow(unit, -1, cycle) % cycle


def _best_route(
    origin: Layout, to: Integers, row: int, stops: int, unit: int, counts: Integers
) -> _Route:
    """Start from digits of equal length, and move their ends by a bit while that saves work."""
    length = min(int(np.ptp(counts)), origin.period - 1).bit_length()

    @functools.cache
    def after(bits: int) -> Integers:
        return _stop(origin, unit * (counts % 2**bits), row) if bits else origin.places

    @functools.cache
    def stage_cost(start: int, end: int | None) -> float:
        return _cost(origin.with_places(after(start)), to if end is None else after(end), row)

    def cost(ends: list[int]) -> float:
        if not all(a < b for a, b in itertools.pairwise([0, *ends, length + 1])):
            return math.inf
        return sum(map(stage_cost, [0, *ends], [*ends, None]))

    ends = [length * i // (stops + 1) + 1 for i in range(1, stops + 1)]
    while True:
        near = (
            [*ends[:i], end + by, *ends[i + 1 :]] for i, end in enumerate(ends) for by in (-1, 1)
        )
        if cost(better := min(near, key=cost)) >= cost(ends):
            return _Route(list(map(after, ends)), cost(ends), unit)
        ends = better


def _stop(origin: Layout, steps: Integers, row: int) -> Integers:
    """Rotate each element by its step, into the first copy of its block where that slot is free."""
    n, cycle, count = origin.n, min(origin.period, row), origin.count
    wanted = origin.places // cycle * cycle + (origin.places - steps) % cycle
    # Copies of one element may share a slot.
    pairs, pair_of = np.unique(wanted * n + origin.slots, return_inverse=True)
    places = pairs // n
    copies = np.arange(len(places)) - np.searchsorted(places, places)
    return origin.with_places(copies * count * n + places).trimmed()[0].places[pair_of]


def _cost(origin: Layout, to: Integers, row: int) -> float:
    """Estimate a linear map's cost from the number of its diagonals, without writing it."""
    n, target = origin.n, origin.with_places(to)
    cycle = min(origin.period, row)
    swaps = (origin.places ^ to) & (origin.period - 1) & row
    steps = swaps + ((origin.places - to) & (cycle - 1))
    keys = np.sort((target.blocks * origin.count + origin.blocks) * n + steps)
    diagonals = 1 + int(np.count_nonzero(np.diff(keys)))
    rotations = 2 * math.sqrt(diagonals * min(origin.count, target.count))
    return diagonals * costs.STEPS["plain_sum"].per_input + rotations
