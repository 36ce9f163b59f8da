"""``x @ weights`` where x's rows do not divide the slots, as in a dense array with 100 columns.

Each block then has its rows at other slots, and so other plaintexts. And a few rows are cut in two
where a row of slots ends, which keeps all partial sums from being joined without masks. So the
whole rows of each block are rotated to slot 0, where the blocks share one program, and the cut rows
are multiplied apart from them.
"""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._base.values import Integers
from .._circuits.linear_maps import linear_map
from .._ir.builder import Builder, Unsuitable
from .._ir.layout import Layout, equal_labels, power_of_two
from .._ir.packed import Packed, concatenate_in_order
from .._ir.program import Wired
from .elementwise import add
from .sums import row_sums

# Returns the product of some rows and the weights.
Product = Callable[[Builder, Wired], Wired]

_MIN_COLUMNS = 16


def has_unaligned_rows(builder: Builder, x: Wired, outer: int) -> bool:
    """Tell whether some rows are cut, and this way suits them for so many outputs."""
    if not (builder.setting.spare_levels and builder.cube.has_rows):
        return False
    rows, inner = x.shape
    # Partial sums save diagonals only where there are far fewer outputs than inputs.
    if x.layout.period < builder.n or inner < max(2 * outer, _MIN_COLUMNS):
        return False
    return 0 < 2 * int(_is_cut(builder, x).sum()) <= rows


def unaligned_times_plain(
    builder: Builder, x: Wired, weights: NDArray[Any], product: Product
) -> Wired:
    """Return ``x @ weights``, given the ``product`` of rows in any layout."""
    is_cut = _is_cut(builder, x)
    whole, cut = np.flatnonzero(~is_cut), np.flatnonzero(is_cut)
    by_block = [whole[group] for group in equal_labels(x.layout.blocks[whole, 0])]
    slabs = (x.view(x.places[rows]) for rows in by_block)
    aligned = (
        _rotated(builder, y, (y.places % builder.cube.row_length).min()[None]) for y in slabs
    )
    parts = builder.call_on_each(product, aligned)
    by_pieces = functools.partial(_by_pieces, weights=weights)
    parts.append(builder.cheapest([by_pieces, product], x.view(x.places[cut])))
    return concatenate_in_order(parts, [*by_block, cut])


def _is_cut(builder: Builder, x: Wired) -> NDArray[np.bool_]:
    length = builder.cube.row_length
    return np.asarray(x.places.min(axis=1) // length != x.places.max(axis=1) // length)


def _rotated(builder: Builder, x: Wired, steps: Integers) -> Wired:
    """Rotate each block to the left by its step."""
    length = builder.cube.row_length
    places = x.places // length * length + (x.places - steps[x.layout.blocks]) % length
    blocks = tuple(map(builder.rotate, x.blocks, steps.tolist()))
    return Packed(blocks, x.layout.with_places(places), None)


def _by_pieces(builder: Builder, x: Wired, weights: NDArray[Any]) -> Wired:
    """Multiply rows that are each cut once: into a head that ends a row of slots, and a tail.

    Within a block, heads and tails meet at slot 0. With w outputs, each term of output j moves away
    from there, to the nearest slot that is j modulo w. That takes 2w - 1 diagonals, and keeps heads
    and tails apart. Each block is first rotated to a cell of its own, so that many share a pool:
    one block of partial sums, whose rotations serve them all.
    """
    n, length, (rows, _), outer = builder.n, builder.cube.row_length, x.shape, weights.shape[1]
    # Views leave out unused blocks, so a head's row of slots need not be next to its tail's.
    first, last = x.places.min(axis=1) // length, x.places.max(axis=1) // length
    is_tail = x.places // length == last[:, None]
    offsets = x.places % length - length * ~is_tail
    parts = int(np.abs(offsets).max()) // outer + 2
    spacing = power_of_two(2 * parts * outer)
    in_two = (is_tail | (x.places // length == first[:, None])).all()
    if spacing > length or not in_two or min(len(set(first)), len(set(last))) < rows:
        raise Unsuitable

    # The partial sums, by head or tail, row, output and distance from the cut.
    block, side = np.divmod([first, last], n // length)
    pools, cells = _cells(x.layout, length // spacing)
    outputs, away = np.arange(outer), np.arange(parts) * outer
    around = outputs[:, None] + np.stack([-outer - away, away])[:, None, None]
    starts, centres = (
        y[:, :, None, None] for y in (pools[block] * n + side * length, cells[block] * spacing)
    )
    target = Layout(starts + (centres + around) % length, n, n)
    x = _rotated(builder, x, -spacing * cells)

    distances = np.where(is_tail, offsets, -offsets)[:, None]
    behind = np.where(is_tail[:, None], outputs[:, None], outer - outputs[:, None])
    row = np.arange(rows)[:, None, None]
    to = target.places[
        1 * is_tail[:, None], row, outputs[:, None], -((behind - distances) // outer)
    ]
    partial = linear_map(builder, x, target, (to, x.places[:, None], weights.T))
    sums = row_sums(builder, partial.view(partial.places.reshape(-1, parts)))

    # Heads and tails that lie alike are added by one rotation, with no mask.
    heads, tails = sums.places.reshape(2, rows, outer)
    positions = np.hstack([heads // length, tails // length, (heads - tails) % length])
    alike = equal_labels(np.unique(positions, axis=0, return_inverse=True)[1].ravel())
    totals = [add(builder, sums.view(heads[i]), sums.view(tails[i])) for i in alike]
    return concatenate_in_order(totals, alike)


def _cells(layout: Layout, size: int) -> tuple[Integers, Integers]:
    """Give each block a pool, and one of so many cells in it.

    The layout of the blocks repeats after a while. Those that are alike take the same cell of
    neighbouring pools, so that their plaintexts are equal, and still in the cache.
    """
    blocks, slots = layout.blocks, layout.slots
    patterns = len({slots[blocks == block].tobytes() for block in range(1, layout.count - 1)}) or 1
    cycle = patterns * max(size // patterns, 1)
    repeat, position = np.divmod(np.arange(layout.count), cycle)
    section, cells = np.divmod(position, size)
    _, pools = np.unique(section * layout.count + repeat, return_inverse=True)
    return pools, cells
