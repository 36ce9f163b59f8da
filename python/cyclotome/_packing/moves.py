"""Bringing arrays to one layout, with NumPy's broadcasting."""

from __future__ import annotations

import functools
import itertools
import math
from collections.abc import Callable, Iterable, Sequence

import numpy as np

from .circuit import Circuit, Unfit, Wired
from .diagonals import linear_map
from .layout import Layout, Packed, Shape, dense_count, power_of_two, shortest_period

_SENDING_COST = 4  # of a compact block, in rotations


def align(circuit: Circuit, x: Wired, target: Layout) -> Wired:
    """Return x broadcast to the target's shape and in its places, if with a longer period."""
    if x.layout is target:
        return x
    period = max(x.layout.period, target.period)
    if x.layout.size == target.size and np.array_equal(x.places.ravel(), target.places.ravel()):
        return Packed(x.blocks, target.with_period(x.layout.period), x.padding).with_period(period)
    if x.layout.period == x.layout.size == 1:
        return Packed(x.blocks * target.count, target, None)
    ways = [_move]
    if x.layout.size != target.size and circuit.cube.has_two_rows:
        ways.insert(0, _move_and_copy)
    elif x.layout.size == 1 < target.size:
        ways.insert(0, _fill)
    return circuit.cheapest([functools.partial(way, target=target) for way in ways], x)


def _move(circuit: Circuit, x: Wired, target: Layout) -> Wired:
    return linear_map(circuit, x, target, (target.places, x.places, 1))


def _fill(circuit: Circuit, x: Wired, target: Layout) -> Wired:
    """Copy one element to every slot of any grid, by way of slot 0."""
    first = Layout(0, circuit.n, circuit.n)
    (seed,) = linear_map(circuit, x, first, (first.places, x.places, 1), clean=True).blocks
    block = circuit.cube.fold(seed, -1, circuit.shift, circuit.add)
    return Packed((block,) * target.count, target, None)


def _move_and_copy(circuit: Circuit, x: Wired, target: Layout) -> Wired:
    """Move one copy of each element, and double it along each bit in which its copies differ."""
    own = (1,) * (len(target.shape) - len(x.shape)) + x.shape
    first = target.places[tuple(slice(length) for length in own)]
    bits = int(np.bitwise_or.reduce(target.places ^ first, axis=None)) & circuit.n - 1
    origins = np.broadcast_to(x.places, target.shape).ravel()
    seeds, chosen, seed_of = np.unique(
        target.places.ravel() & ~bits, return_index=True, return_inverse=True
    )
    if (origins[chosen][seed_of] != origins).any():
        raise Unfit
    layout = Layout(seeds, circuit.n, power_of_two(int((seeds % circuit.n).max()) + 1))
    sown = linear_map(circuit, x, layout, (seeds, origins[chosen], 1), clean=True)
    period = sown.layout.period
    blocks = tuple(circuit.fold(block, bits & period - 1, -1) for block in sown.blocks)
    return Packed(blocks, target.with_period(max(period, target.period)), None)


def meet(
    circuit: Circuit,
    operands: Sequence[Wired],
    shape: Shape,
    finish: Callable[..., Wired],
    order: Iterable[int] | None = None,
) -> Wired:
    """Bring arrays to the layout where that and ``finish(circuit, *arrays)`` cost least.

    It is one operand's own, or else a tiled one with this ``order`` of axes.
    """

    def way(target: Layout) -> Callable[..., Wired]:
        def run(circuit: Circuit, *xs: Wired) -> Wired:
            aligned = [align(circuit, x, target) for x in xs]
            period = max(x.layout.period for x in aligned)
            return finish(circuit, *(x.with_period(period) for x in aligned))

        return run

    targets = _targets([x.layout for x in operands], shape, order or range(len(shape)))
    return circuit.cheapest(list(map(way, targets)), *operands)


def _targets(layouts: list[Layout], shape: Shape, order: Iterable[int]) -> list[Layout]:
    n, size = layouts[0].n, math.prod(shape)
    largest_first = sorted(dict.fromkeys(layouts), key=lambda layout: -layout.size)
    widened = (layout.widened(shape) for layout in largest_first[:3])
    if largest_first[0].size == size:
        whole = sum(layout.size == size for layout in largest_first)
        return list(dict.fromkeys(itertools.islice(widened, whole)))
    # A broadcast of a sparse array, or the tiles of many short axes, could take far more blocks.
    most = 4 * max(dense_count(size, n), *(layout.count for layout in largest_first))
    targets = [*widened, Layout.tiled(shape, n, list(order))]
    return list(dict.fromkeys(x for x in targets if x.count <= most)) or [Layout.dense(shape, n)]


def broadcast(circuit: Circuit, x: Wired, shape: Shape) -> Wired:
    """Return x broadcast to a shape, in whatever layout is cheapest."""
    return meet(circuit, [x], shape, lambda _, spread: spread)


def take(circuit: Circuit, x: Wired, places: Layout) -> Wired:
    """Return the array of the elements at these places, of which some come more than once."""
    target = Layout.dense(places.shape, circuit.n)
    return linear_map(circuit, x, target, (target.places, places.places, 1))


def pack(circuit: Circuit, x: Wired) -> Wired:
    """Move a sparse array into fewer blocks, if that is quicker than sending the others."""
    dense = Layout.dense(x.shape, circuit.n)
    circuit.set_limit(_SENDING_COST * (x.layout.count - dense.count), levels=1)

    def interleave(circuit: Circuit, x: Wired) -> Wired:
        """Shift each block by its number, into the gaps of the first."""
        places = x.layout.slots + x.layout.blocks
        if places.max() >= circuit.n or len(np.unique(places)) < places.size:
            raise Unfit
        period = shortest_period(int(places.max()) + 1, circuit.n)
        return _move(circuit, x, Layout(places, circuit.n, period))

    try:
        return circuit.cheapest([interleave, functools.partial(_move, target=dense)], x)
    except Unfit:
        return x
