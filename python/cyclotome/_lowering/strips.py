"""A batch of rows times a plain matrix, where each block holds a strip of a few columns.

A row has the same `width` neighbouring slots in every strip. So each diagonal repeats from row to
row: it is written out once, and under CKKS it is a plaintext with short rows. No rotation wraps
within a row, so two strips are joined by up to 2 * width - 1 diagonals, for any number of rows.
"""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._base.values import Shape
from .._circuits.row_diagonals import repeated_map
from .._engine.hypercube import Hypercube
from .._ir import costs
from .._ir.builder import Builder
from .._ir.layout import Layout, dense_count, power_of_two
from .._ir.packed import Packed
from .._ir.program import Wired

_MIN_TERMS = 2**21  # below which the layouts of whole rows are quick to write out and to compare
_MAX_WIDTH_PER_OUTPUT = 4  # beyond which partial sums take far fewer diagonals


def layout_in_strips(shape: Shape, outer: int, cube: Hypercube) -> Layout | None:
    """Return the layout of x for ``x @ weights``, if that is large and has many rows.

    The strips are as wide as a block allows, unless a block for each column is cheaper.
    """
    (rows, inner), widest = shape, max(cube.size // power_of_two(shape[0]), 1)
    is_large = rows * inner * outer >= _MIN_TERMS
    if not (cube.is_complex and is_large and _suits(widest, inner, outer)):
        return None
    return _strips(shape, cube.size, min(1, widest, key=lambda x: _rough_cost(x, inner, outer)))


def strips_times_plain(builder: Builder, x: Wired, weights: NDArray[Any]) -> Wired | None:
    """Return ``x @ weights`` in strips as wide as those of x, or None if x is not in strips."""
    (rows, inner), outer, n = x.shape, weights.shape[1], builder.n
    width = n // power_of_two(rows)
    if not (builder.setting.compiled and builder.cube.is_complex and rows > 1 and width > 1):
        return None
    if not _suits(width, inner, outer) or x.layout != _strips(x.shape, n, width):
        return None
    target = _strips((rows, outer), n, width)
    blocks = repeated_map(builder, x.blocks, weights, width)
    has_clean_gaps = x.padding == 0 or rows * width == n
    return Packed(blocks, target, 0 if has_clean_gaps else None)


def _suits(width: int, inner: int, outer: int) -> bool:
    return width < inner and width <= _MAX_WIDTH_PER_OUTPUT * outer


def _strips(shape: Shape, n: int, width: int) -> Layout:
    """Rows that do not fit a block go on in further ones, as only strips of one column do."""
    if width == 1:
        return Layout.tiled(shape, n, (1, 0), apart=1)
    strip, slot = np.divmod(np.arange(shape[1]), width)
    return Layout(np.arange(shape[0])[:, None] * width + strip * n + slot, n, n)


def _rough_cost(width: int, inner: int, outer: int) -> float:
    """That of sending the operand and the result, and of the product, in rotations."""
    sources, targets = dense_count(inner, width), dense_count(outer, width)
    sending = costs.SEND_BLOCK * sources + costs.SEND_COMPACT_BLOCK * targets
    if width == 1:
        return sending + costs.STEPS["weighted_sums"].total(sources, targets)
    diagonals = sources * targets * (2 * width - 1)
    return float(sending + costs.STEPS["plain_sum"].total(diagonals, 1) + 2 * diagonals**0.5)
