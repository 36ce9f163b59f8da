"""Prepares an array to be sent: gathers its elements, and hides all but their values."""

from __future__ import annotations

import contextlib

import numpy as np

from .._circuits.linear_maps import linear_map
from .._ir import costs
from .._ir.builder import Builder, Unsuitable
from .._ir.layout import Layout, equal_labels, shortest_period
from .._ir.packed import Packed
from .._ir.program import Vector, Wired
from .elementwise import each_block


def gather(builder: Builder, x: Wired) -> Wired:
    """Move a sparse array into fewer blocks, if that is quicker than sending the others."""
    dense = Layout.dense(x.shape, builder.n)
    builder.set_limit(costs.SEND_COMPACT_BLOCK * (x.layout.count - dense.count), levels=1)

    def in_one_stage(builder: Builder, x: Wired, target: Layout = dense) -> Wired:
        return linear_map(builder, x, target, (target.places, x.places, 1))

    def interleave(builder: Builder, x: Wired) -> Wired:
        """Shift each block by its number, into the gaps of the first."""
        places = x.layout.slots + x.layout.blocks
        if places.max() >= builder.n or len(np.unique(places)) < places.size:
            raise Unsuitable
        period = shortest_period(int(places.max()) + 1, builder.n)
        return in_one_stage(builder, x, Layout(places, builder.n, period))

    def nest(builder: Builder, x: Wired) -> Wired:
        if not (builder.setting.has_any_rotation and builder.cube.has_rows):
            raise Unsuitable
        nested = _nested(x.layout, builder.cube.row_length)
        if 2 * nested.count > x.layout.count:
            raise Unsuitable
        return in_one_stage(builder, x, nested)

    with contextlib.suppress(Unsuitable):
        return builder.cheapest([interleave, in_one_stage], x)
    with contextlib.suppress(Unsuitable):
        return nest(builder, x)
    return x


def _nested(layout: Layout, length: int) -> Layout:
    """Rotate each block by the least step that puts its elements into the gaps of those before.

    If there is none, it starts another block.
    """
    n, grid = layout.n, (layout.n // length, length)
    blocks, (rows, columns) = layout.blocks.ravel(), np.divmod(layout.slots.ravel(), length)
    places, taken, target = np.empty_like(blocks), np.zeros(grid), 0
    for own in equal_labels(blocks):
        used = np.zeros(grid)
        used[rows[own], columns[own]] = 1
        # How many elements would meet, for each step.
        meeting = np.fft.irfft((np.fft.rfft(taken) * np.fft.rfft(used).conj()).sum(axis=0), length)
        step = int(np.argmax(meeting < 0.5))
        if meeting[step] > 0.5:
            taken, target = np.zeros(grid), target + 1
        taken += np.roll(used, step, axis=1)
        places[own] = target * n + rows[own] * length + (columns[own] + step) % length
    return Layout(places.reshape(layout.shape), n, n)


def hide_operands(builder: Builder, x: Wired) -> Wired:
    """Rerandomize each block. All get one noise bound, as separate ones would reveal operands."""

    def shared(x: Wired) -> Wired:
        blocks = builder.emit("share_bound", x.blocks, None, len(x.blocks))
        return Packed(tuple(blocks), x.layout, x.padding)

    if builder.cube.is_complex:  # one's rounded error might not suit another's rounded magnitude
        return each_block(builder, shared(x), "hide_operands", None)
    return shared(each_block(builder, x, "hide_operands", None))


def mask_unused_slots(builder: Builder, x: Wired) -> Wired:
    """Leave nothing in the unused slots for the key's holder to read.

    Known padding would reveal the scalars that made it, so it is subtracted. Unknown padding may
    hold partial sums, or the rest of the array that x is a view of, so uniform values are added,
    which takes no level. Complex slots have no such values, and are multiplied by 0 instead.
    """
    if x.padding == 0 or x.layout.is_full:
        return x
    period, blocks = x.layout.period, list(x.blocks)
    for i, used in enumerate(x.layout.scatter(np.ones((), dtype=bool))):
        if len(unused := np.flatnonzero(~used)):
            vector = Vector.of(period, np.ones(len(unused), dtype=np.int64), unused)
            blocks[i] = builder.emit("mask", [blocks[i]], (vector, x.padding))[0]
    is_cleared = x.padding is not None or builder.cube.is_complex
    return Packed(tuple(blocks), x.layout, 0 if is_cleared else None)
