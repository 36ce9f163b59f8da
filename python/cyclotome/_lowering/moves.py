"""Bringing arrays to one layout, with NumPy's broadcasting."""

from __future__ import annotations

import functools
import itertools
import math
from collections.abc import Callable, Iterable, Sequence

import numpy as np

from .._base.values import Shape
from .._circuits.linear_maps import linear_map
from .._circuits.stages import move
from .._ir.builder import Algorithm, Builder, Unsuitable
from .._ir.layout import Layout, dense_count, power_of_two
from .._ir.packed import Packed
from .._ir.program import Wired


def align(builder: Builder, x: Wired, target: Layout) -> Wired:
    """Return x broadcast and moved to the target layout. The period may come out longer."""
    if x.layout is target:
        return x
    period = max(x.layout.period, target.period)
    if x.layout.size == target.size and np.array_equal(x.places.ravel(), target.places.ravel()):
        return Packed(x.blocks, target.with_period(x.layout.period), x.padding).with_period(period)
    if x.layout.period == x.layout.size == 1:
        return Packed(x.blocks * target.count, target, None)
    ways = [_move]
    if x.layout.size != target.size and builder.cube.has_rows:
        ways.insert(0, _move_and_copy)
    elif x.layout.size == 1 < target.size:
        ways.insert(0, _fill)
    return builder.cheapest([functools.partial(way, target=target) for way in ways], x)


def _move(builder: Builder, x: Wired, target: Layout) -> Wired:
    return move(builder, x, target, target.places, x.places)


def _fill(builder: Builder, x: Wired, target: Layout) -> Wired:
    """Copy one element to every slot of any grid, by way of slot 0."""
    first = Layout(0, builder.n, builder.n)
    (seed,) = linear_map(builder, x, first, (first.places, x.places, 1), clean=True).blocks
    block = builder.cube.fold(seed, -1, builder.shift, builder.add)
    return Packed((block,) * target.count, target, None)


def _move_and_copy(builder: Builder, x: Wired, target: Layout) -> Wired:
    """Move one copy of each element, then replicate: rotate and add for each slot-index bit."""
    own = (1,) * (len(target.shape) - len(x.shape)) + x.shape
    first = target.places[tuple(slice(length) for length in own)]
    bits = int(np.bitwise_or.reduce(target.places ^ first, axis=None)) & builder.n - 1
    origins = np.broadcast_to(x.places, target.shape).ravel()
    seeds, chosen, seed_of = np.unique(
        target.places.ravel() & ~bits, return_index=True, return_inverse=True
    )
    if (origins[chosen][seed_of] != origins).any():
        raise Unsuitable
    layout = Layout(seeds, builder.n, power_of_two(int((seeds % builder.n).max()) + 1))
    moved = move(builder, x, layout, seeds, origins[chosen], clean=True)
    period = moved.layout.period
    blocks = tuple(builder.fold(block, bits & period - 1, -1) for block in moved.blocks)
    return Packed(blocks, target.with_period(max(period, target.period)), None)


def in_common_layout(
    builder: Builder,
    operands: Sequence[Wired],
    shape: Shape,
    finish: Callable[..., Wired],
    order: Iterable[int] | None = None,
) -> Wired:
    """Align the arrays and return ``finish(builder, *arrays)``, in the cheapest layout.

    The candidates are the operands' own layouts, and a tiled one with this ``order`` of axes.
    """

    def way(target: Layout) -> Callable[..., Wired]:
        def run(builder: Builder, *xs: Wired) -> Wired:
            aligned = [align(builder, x, target) for x in xs]
            period = max(x.layout.period for x in aligned)
            return finish(builder, *(x.with_period(period) for x in aligned))

        return run

    targets = _targets([x.layout for x in operands], shape, order or range(len(shape)))
    return builder.cheapest(list(map(way, targets)), *operands)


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


def broadcast(builder: Builder, x: Wired, shape: Shape) -> Wired:
    """Return x broadcast to a shape, in whatever layout is cheapest."""
    return in_common_layout(builder, [x], shape, lambda _, spread: spread)


def take(builder: Builder, x: Wired, places: Layout) -> Wired:
    """Return a dense array of the elements at these places, which may repeat."""
    target = Layout.dense(places.shape, builder.n)
    return move(builder, x, target, target.places, places.places)


def on_few_blocks(builder: Builder, x: Wired, algorithm: Algorithm) -> Wired:
    """Apply an algorithm that is costly for each block, to a dense copy of x if that is cheaper."""

    def packed_first(builder: Builder, x: Wired) -> Wired:
        return algorithm(builder, align(builder, x, Layout.dense(x.shape, builder.n)))

    return builder.cheapest([algorithm, packed_first] if x.layout.is_sparse else [algorithm], x)
