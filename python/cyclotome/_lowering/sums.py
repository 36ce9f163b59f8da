"""Sums along the rows of a matrix in any layout, by rotating and adding."""

from __future__ import annotations

import functools
from collections import defaultdict
from collections.abc import Callable

import numpy as np

from .._base.values import Integers
from .._circuits.linear_maps import linear_map
from .._ir.builder import Builder, Unsuitable
from .._ir.layout import Layout
from .._ir.packed import Packed
from .._ir.program import Vector, Wire, Wired

# Gives the sum of the blocks with these numbers. Blocks are added before any is rotated, so a sum
# of products can be relinearized here, once.
Adder = Callable[[list[int]], Wire]


def row_sums(builder: Builder, x: Wired) -> Wired:
    """Return the sum of each row of a matrix that is not empty."""

    def as_it_is(builder: Builder, x: Wired) -> Wired:
        return sum_terms(builder, x.layout, x.padding, lambda ids: _add(builder, x, ids))

    def masked(builder: Builder, x: Wired) -> Wired:
        return as_it_is(builder, _masked(builder, x))

    def filled(builder: Builder, x: Wired) -> Wired:
        return as_it_is(builder, _with_gaps(_masked(builder, x)))

    setting = builder.setting
    if x.padding is not None or x.layout.is_full or not (setting.planned or setting.spare_levels):
        return as_it_is(builder, x)
    ways = [masked, filled] if setting.spare_levels and x.shape[0] > 1 else [masked]
    if setting.planned:
        return builder.cheapest([*ways, as_it_is], x)
    return builder.shortcut(lambda builder, x: builder.cheapest(ways, x), as_it_is, x)


def _masked(builder: Builder, x: Wired) -> Wired:
    """Put zeros in the slots that hold no element."""
    masks = x.layout.scatter(np.ones((), dtype=np.int64))
    terms = zip(x.blocks, (Vector.of(x.layout.period, row) for row in masks), strict=True)
    return Packed(tuple(builder.plain_sum([term]) for term in terms), x.layout, 0)


def _with_gaps(x: Wired) -> Wired:
    """Count the zeros between the terms of a masked matrix as terms, so that all are evenly spaced.

    That suits a selection of the rows or columns of a larger matrix.
    """
    firsts = x.places.min(axis=1, keepdims=True)
    offsets = x.places - firsts
    gap = max(int(np.gcd.reduce(offsets, axis=None)), 1)
    length = int(offsets.max()) // gap + 1
    if not x.shape[1] < length <= x.layout.count * x.layout.period // len(firsts):
        raise Unsuitable
    layout = x.layout.with_places(firsts + gap * np.arange(length))
    if layout.count > x.layout.count or not layout.is_possible:
        raise Unsuitable
    return Packed(x.blocks, layout, 0)


def _add(builder: Builder, x: Wired, numbers: list[int]) -> Wire:
    return builder.add(*(x.blocks[i] for i in numbers))


def sum_terms(builder: Builder, terms: Layout, padding: int | None, add: Adder) -> Wired:
    """Return the row sums of a matrix whose blocks `add` supplies."""
    folded = _along_bits if builder.cube.has_rows else _whole_blocks
    return folded(builder, terms, padding, add) or _by_pairs(builder, terms, add)


def _whole_blocks(builder: Builder, terms: Layout, padding: int | None, add: Adder) -> Wired | None:
    """Sum all slots, on any hypercube. None unless rows share no block and padding is known."""
    n, (rows, length), cube = builder.n, terms.shape, builder.cube
    groups = [np.unique(blocks).tolist() for blocks in terms.blocks[: terms.count + 1]]
    if sum(map(len, groups)) > terms.count or 1 < terms.period < n:
        return None
    if padding is None and not terms.is_full:
        return None
    sums = []
    for group in groups:
        total = add(group)
        if terms.period > 1:
            total = cube.fold(total, 1, builder.shift, builder.add)
        sums.append(
            builder.add_scalar(total, (length - len(group) * terms.period) * (padding or 0))
        )
    period = terms.period if cube.shifts_conjugate else 1
    return Packed(tuple(sums), Layout(np.arange(rows) * n, n, period), None)


def _along_bits(builder: Builder, terms: Layout, padding: int | None, add: Adder) -> Wired | None:
    """Rotate and add by 2**i, for each bit i in which the slot indices of a row differ.

    Returns None if that would add in another row or unknown padding. If those are the top bits of
    the period, the sums come out repeated, with a shorter period.
    """
    n, (rows, length) = builder.n, terms.shape
    if (firsts := terms.row_groups() if rows > 1 else np.zeros(1, dtype=np.int64)) is None:
        return None
    bits = int(np.bitwise_or.reduce(terms.places ^ terms.places[:, :1], axis=None)) & n - 1
    _, group_of_row = np.unique(firsts, return_inverse=True)
    places = group_of_row * n + (terms.places[:, 0] & n - 1 & ~bits)
    group_of_block = np.zeros(terms.count, dtype=np.int64)
    if group_of_row.any():
        group_of_block[terms.blocks] = group_of_row[:, None]
    groups = defaultdict(list)
    for block, group in enumerate(group_of_block.tolist()):
        groups[group].append(block)
    extras = [(len(groups[i]) << bits.bit_count()) - length for i in range(len(groups))]
    if len(np.unique(places)) < rows or (padding is None and any(extras)):
        return None

    blocks = tuple(
        builder.add_scalar(builder.fold(add(groups[i]), bits, 1), -extra * (padding or 0))
        for i, extra in enumerate(extras)
    )
    period = terms.period
    while bits & period // 2:
        period //= 2
    known = padding is not None and not bits & period - 1
    return Packed(blocks, Layout(places, n, period), length * (padding or 0) if known else None)


def _by_pairs(builder: Builder, terms: Layout, add: Adder) -> Wired:
    """Sum the rows in any layout, whatever the other slots hold.

    Blocks with the same row in each slot are added first, and `_pair_up` merges terms within each
    sum. A linear map collects the few that are left, with no mask if all rows have the same
    pattern.
    """
    n, (count, length) = builder.n, terms.shape
    order = np.argsort(terms.places, axis=None)
    places = terms.places.ravel()[order]
    cuts = np.searchsorted(places, np.arange(1, terms.count) * n)
    alike = defaultdict(list)
    pieces = zip(np.split(order // length, cuts), np.split(places % n, cuts), strict=True)
    for block, (rows, slots) in enumerate(pieces):
        alike[rows.tobytes(), slots.tobytes()].append(block)

    wires: list[Wire] = []
    left: list[tuple[Integers, Integers]] = []
    homes = np.full(count, np.iinfo(np.int64).max)
    for group, (pattern, blocks) in enumerate(alike.items()):
        rows, slots = (np.frombuffer(x, dtype=np.int64) for x in pattern)
        np.minimum.at(homes, rows, group * n + slots)
        by_row = np.argsort(rows, kind="stable")
        for wire, its_rows, its_slots in _pair_up(
            builder, add(blocks), rows[by_row], slots[by_row]
        ):
            left.append((its_rows, len(wires) * n + its_slots))
            wires.append(wire)
    rows, origins = map(np.concatenate, zip(*left, strict=True))

    def collect(builder: Builder, pool: Wired, target: Layout) -> Wired:
        return linear_map(builder, pool, target, (target.places[rows], origins, 1))

    targets = [terms.with_places(homes).trimmed()[0], Layout.dense((count,), n)]
    ways = [functools.partial(collect, target=target) for target in dict.fromkeys(targets)]
    return builder.cheapest(ways, Packed(tuple(wires), terms.with_places(origins), None))


def _pair_up(
    builder: Builder, block: Wire, rows: Integers, slots: Integers
) -> list[tuple[Wire, Integers, Integers]]:
    """Merge one block's terms, sorted by row and slot. Return (block, rows, slots) of those left.

    Adding the block to its rotation by the commonest gap merges all neighbours with that gap. So L
    evenly spaced terms take log2(L) rotations, and leave one term for each set bit of L.
    """
    done, waiting = [], [(block, rows, slots)]
    if not builder.cube.has_rows:
        return waiting
    while waiting:
        block, rows, slots = waiting.pop()
        run = 2 * rows + slots // builder.cube.row_length  # a rotation keeps to its row of slots
        rank = np.arange(len(run)) - np.searchsorted(run, run)
        firsts = np.flatnonzero((rank[:-1] % 2 == 0) & (run[:-1] == run[1:]))
        gaps = slots[firsts + 1] - slots[firsts]
        gap = int(np.bincount(gaps, minlength=1).argmax())
        firsts = firsts[gaps == gap]
        if 8 * len(firsts) < len(rows):
            done.append((block, rows, slots))
            continue
        waiting.append(
            (builder.add(block, builder.rotate(block, gap)), rows[firsts], slots[firsts])
        )
        paired = np.concatenate([firsts, firsts + 1])
        if len(paired) < len(rows):
            waiting.append((block, np.delete(rows, paired), np.delete(slots, paired)))
    return done
