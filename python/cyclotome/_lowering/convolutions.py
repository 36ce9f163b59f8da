"""Convolutions and pools, as sparse matrices from any layout (Ebel et al., Orion, ASPLOS 2025).

An output lies where one tap of its window does, moved by an offset for its channel. Each rotation
then serves all positions. The channels fill the gaps that a stride leaves between those, before
they take further slots (multiplexed packing: Lee et al., ePrint 2021/1688).
"""

from __future__ import annotations

import functools

import numpy as np

from .._base.values import Integers
from .._circuits.linear_maps import folded_map, linear_map
from .._ir.builder import Builder
from .._ir.kernel import PADDING, Kernel
from .._ir.layout import Layout, dense_count, offsets_between
from .._ir.packed import Packed
from .._ir.program import Wire, Wired
from .slabs import by_slabs, check_terms_fit, has_columns_apart, with_columns

_BYTES_PER_TERM = 64  # while a linear map sorts them
_MAX_SPARSITY = 16  # in blocks, beyond which a result is made dense


def convolve(builder: Builder, x: Wired, kernel: Kernel) -> Wired:
    """Apply a kernel to each row of a matrix."""
    return by_slabs(builder, x, functools.partial(_convolve_slab, kernel=kernel))


def _convolve_slab(builder: Builder, x: Wired, kernel: Kernel) -> Wired:
    if has_columns_apart(x.layout):
        return _convolve_columns(builder, x, kernel)
    rows = x.shape[0]
    check_terms_fit("convolution", rows * kernel.outputs * kernel.window, _BYTES_PER_TERM)
    is_read = kernel.taps != PADDING
    origins = x.places[:, kernel.taps]
    target = _target(builder, x.layout, origins, kernel)
    # A window with a reflected border reads an element twice, and a diagonal holds one weight.
    copies = _repeats(kernel.taps)
    origins = origins + copies * len(x.blocks) * builder.n
    source = Packed(x.blocks * (int(copies.max()) + 1), x.layout, x.padding)
    weights = kernel.weights.swapaxes(1, 2)[:, None] * is_read[:, :, None]
    write = linear_map if kernel.is_sum else folded_map
    y = write(builder, source, target, (target.places[..., None], origins[..., None, :], weights))
    return y.view(y.places.reshape(rows, -1))


def _convolve_columns(builder: Builder, x: Wired, kernel: Kernel) -> Wired:
    """Where each element of a row has a block, the outputs are sums of scalar multiples."""
    blocks, sums = np.array(x.blocks)[x.layout.blocks[0]], list[Wire]()
    for windows, weights in zip(kernel.taps, kernel.weights, strict=True):
        for taps in windows:
            filters = weights.T * (taps != PADDING)
            sums += builder.weighted_sums(blocks[taps].tolist(), filters)
    return with_columns(x, sums)


def _target(builder: Builder, source: Layout, origins: Integers, kernel: Kernel) -> Layout:
    """Lay out the results by row, group, position and channel, given the places of the taps."""
    n, (groups, positions, channels) = builder.n, kernel.shape
    rows = Layout.tiled(
        (len(origins), kernel.outputs), n, (0, 1) if builder.cube.has_rows else None
    )
    dense = rows.with_places(rows.places.reshape(-1, groups, channels, positions).swapaxes(2, 3))
    if not builder.cube.has_rows or (tap := _anchoring_tap(origins, kernel)) is None:
        return dense
    anchors = origins[..., tap, None]
    if channels == 1 and len(np.unique(anchors)) == anchors.size:
        target = Layout.covering(anchors - anchors.min() * (not kernel.is_sum), n)
    else:
        first = anchors[:, :1] - anchors[:, :1].min()
        offsets = offsets_between(first, groups * channels)
        target = Layout.covering(first + offsets.reshape(groups, 1, channels), n)
    most = _MAX_SPARSITY * max(dense.count, source.count * dense_count(dense.size, source.size))
    return target if target.count <= most else dense


def _anchoring_tap(origins: Integers, kernel: Kernel) -> int | None:
    """Return a tap that reads an element of its own at every position, if there is one."""
    taps = kernel.taps[0]
    inner = np.flatnonzero((kernel.taps != PADDING).all(axis=(0, 1)))
    is_distinct = np.diff(np.sort(taps[:, inner], axis=0), axis=0).all(axis=0)
    if not len(usable := inner[is_distinct]):
        return None
    return int(usable[np.ptp(origins[0, 0][:, usable], axis=0).argmin()])


def _repeats(taps: Integers) -> Integers:
    """Count for each tap the earlier ones of its window that read the same element."""
    order = np.argsort(taps, axis=-1, kind="stable")
    ascending, ranks = np.take_along_axis(taps, order, -1), np.arange(taps.shape[-1])
    is_first = (np.diff(ascending, axis=-1, prepend=PADDING) != 0) | (ascending == PADDING)
    counts = np.empty_like(taps)
    np.put_along_axis(counts, order, ranks - np.maximum.accumulate(ranks * is_first, axis=-1), -1)
    return counts
