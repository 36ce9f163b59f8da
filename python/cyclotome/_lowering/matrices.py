"""Products of an encrypted matrix and a plain one. No operand is empty."""

from __future__ import annotations

import functools
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._base.values import Shape
from .._circuits.linear_maps import folded_map, linear_map
from .._engine.hypercube import Hypercube
from .._ir import costs
from .._ir.builder import Algorithm, Builder
from .._ir.layout import Layout, dense_count, offsets_between, power_of_two, shortest_period
from .._ir.packed import concatenate
from .._ir.program import Vector, Wired
from .slabs import by_slabs, check_terms_fit, has_columns_apart, with_columns
from .strips import strips_times_plain
from .sums import row_sums
from .unaligned import has_unaligned_rows, unaligned_times_plain

MAX_TERMS = 2**23  # of one linear map, which sorts them
_BYTES_PER_TERM = 16  # that a product needs at the least


def times_plain(builder: Builder, x: Wired, weights: Vector) -> Wired:
    """Return ``x @ weights``, for a matrix x and the flat weights of a plain one."""
    matrix = weights.expand(weights.period).reshape(x.shape[1], -1)
    if product := strips_times_plain(builder, x, matrix):
        return product
    algorithm = functools.partial(_slab_times_plain, weights=matrix)
    if has_unaligned_rows(builder, x, matrix.shape[1]):
        builder.has_shortcut = True  # as it leaves the result in more blocks
        ways = [functools.partial(unaligned_times_plain, weights=matrix, product=algorithm)]
        # On more blocks the general way is far dearer, and slow even to write out.
        return builder.cheapest([*ways, algorithm] if x.layout.count <= 2 else ways, x)
    return by_slabs(builder, x, algorithm)


def _slab_times_plain(builder: Builder, x: Wired, weights: NDArray[Any]) -> Wired:
    (rows, inner), outer = x.shape, weights.shape[1]
    # Scalars give a block for each output, which is too many unless the inputs have as many.
    worth_blocks = outer <= 2 * inner or 2 * rows >= builder.n
    if worth_blocks and has_columns_apart(x.layout):
        return _columns_times_plain(builder, x, weights)
    check_terms_fit("matrix product", rows * inner * outer, _BYTES_PER_TERM)
    if outer > 1 and rows * inner * outer > MAX_TERMS:
        halves = np.split(weights, [power_of_two(outer) // 2], axis=1)
        return concatenate([_slab_times_plain(builder, x, half) for half in halves], axis=1)

    def folded(width: int) -> Algorithm:
        """GAZELLE's hybrid method (Juvekar et al., section 4), ``width`` outputs per copy of x.

        For output j < width, input k goes to partial sum k // width, in the slot of input j + k //
        width * width. That takes under 2 * width diagonals. Rotating and adding then joins the
        partial sums.
        """

        def run(builder: Builder, x: Wired) -> Wired:
            parts, repeats = inner // width, -(-outer // width)
            places = x.places[:, : parts * width].reshape(rows, 1, parts, width)
            spread = x.layout.with_places(places).widened((rows, repeats, parts, width))
            places = spread.places.swapaxes(2, 3).reshape(rows, -1, parts)[:, :outer]
            target, _ = spread.with_places(places).trimmed()
            to = target.places[:, :, np.minimum(np.arange(inner) // width, parts - 1)]
            partial = linear_map(builder, x, target, (to, x.places[:, None], weights.T))
            sums = row_sums(builder, partial.view(partial.places.reshape(-1, parts)))
            return sums.view(sums.places.reshape(rows, outer))

        return run

    def dense(builder: Builder, x: Wired) -> Wired:
        target = Layout.dense((rows, outer), builder.n)
        terms = (target.places[:, :, None], x.places[:, None], weights.T)
        return linear_map(builder, x, target, terms)

    if _is_wide(x.shape, outer, builder.cube) or _is_wide_view(builder, x, outer):
        return dense(builder, x)
    repeats = builder.n // x.layout.period
    narrowest = min(power_of_two(-(-outer // repeats)), inner)
    ways = [folded(width) for width in dict.fromkeys([narrowest, inner])]
    if dense_count(outer, inner * repeats) > 2 * dense_count(rows * outer, builder.n):
        ways.append(dense)
    if builder.setting.compiled and builder.cube.has_rows:
        gathering = functools.partial(_gathering, weights=weights)
        ways = [*ways, gathering] if _has_even_columns(x) else [gathering, *ways]
    return builder.cheapest(ways, x)


def _has_even_columns(x: Wired) -> bool:
    return len(np.unique(np.diff(x.places[0]))) <= 1


def _gathering(builder: Builder, x: Wired, weights: NDArray[Any]) -> Wired:
    """Put each row's outputs side by side. That takes as few diagonals where x has gaps."""
    starts = x.places[:, :1] - x.places[:, 0].min()
    places = starts + offsets_between(starts, weights.shape[1])
    target = Layout.covering(places, builder.n)
    unused = ~int(np.bitwise_or.reduce(places, axis=None)) & target.period - 1
    bits = unused & int(np.bitwise_or.reduce(x.layout.slots, axis=None))
    terms = (target.places[:, :, None], x.places[:, None], weights.T)
    return folded_map(builder, x, target, terms, bits)


def _is_wide(shape: Shape, outer: int, cube: Hypercube) -> bool:
    """Tell whether one row has too many outputs for partial sums, so that they are best dense.

    The exact schemes keep to their other ways, which stored keys serve.
    """
    return cube.is_complex and shape[0] == 1 and 2 * outer > cube.size


def _is_wide_view(builder: Builder, x: Wired, outer: int) -> bool:
    """Do as `_is_wide` does, for a view of much of a longer row, such as a lookup takes."""
    (rows, inner), is_view = x.shape, builder.setting.compiled and x.has_unknown_padding
    return is_view and rows == 1 and 4 * inner > x.layout.period and 2 * outer >= builder.n


def layout_in_pieces(shape: Shape, outer: int, cube: Hypercube) -> Layout | None:
    """Return the best layout of a row for ``row @ weights``, if that has a block for each piece.

    Each block of outputs takes a diagonal for each slot of a period. So 384 elements take 512 in
    one block, but 384 as three pieces of 128, whose baby steps also share their keys.
    """
    if not _is_wide(shape, outer, cube):
        return None
    inner, whole = shape[1], shortest_period(shape[1], cube.size)
    per_slot = dense_count(outer, cube.size) * costs.STEPS["plain_sum"].per_input
    period = min(
        (whole >> i for i in range(whole.bit_length())),
        key=lambda period: dense_count(inner, period) * (period * per_slot + costs.SEND_BLOCK),
    )
    piece, slot = np.divmod(np.arange(inner)[None], period)
    return Layout(piece * cube.size + slot, cube.size, period) if period < whole else None


def _columns_times_plain(builder: Builder, x: Wired, weights: NDArray[Any]) -> Wired:
    """Where each column of x is a block, each result column is a sum of scalar multiples."""
    sums = builder.weighted_sums([x.blocks[i] for i in x.layout.blocks[0]], weights.T)
    return with_columns(x, sums)
