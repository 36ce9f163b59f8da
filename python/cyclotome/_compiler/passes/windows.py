"""Finds the convolution in a product of sliding windows, while a function is traced."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..._base.values import Integers
from ..._ir.graph import Node, Op
from ..._ir.kernel import PADDING, Kernel


def find_kernel(x: Node, windows: Integers, weights: NDArray[Any]) -> tuple[Node, Kernel]:
    """Return what x is padded from, and the kernel for each of its rows.

    ``windows`` has positions in x.flat, as a matrix for each matrix of ``weights``. If they treat
    all of x's first axis alike, as they do a batch of images, each of those is a row.
    """
    source, origins = _origins(x)
    taps, rows = origins.ravel()[windows], x.shape[0]
    groups, positions, window = taps.shape
    if positions % rows == 0 and source.size % rows == 0:
        by_row, length = taps.reshape(groups, rows, -1, window), source.size // rows
        first = by_row[:, 0].copy()
        steps = length * (first != PADDING)
        if first.max() < length and (np.diff(by_row, axis=1) == steps[:, None]).all():
            return source, Kernel(first, weights, length)
    return source, Kernel(taps, weights, source.size)


def _origins(x: Node) -> tuple[Node, Integers]:
    """Go back through moves and zeros. Return the node there, and each element's position in it."""
    if x.op in (Op.VIEW, Op.TAKE):
        source, origins = _origins(x.operands[0])
        return source, np.asarray(origins.ravel()[x.argument])
    if x.op is Op.CONCATENATE:
        parts = {y: _origins(y) for y in x.operands}
        sources = {y for y, _ in parts.values() if y.op is not Op.ZEROS}
        if len(sources) == 1:
            return sources.pop(), np.concatenate([parts[y][1] for y in x.operands], x.argument)
    if x.op is Op.ZEROS:
        return x, np.full(x.shape, PADDING)
    return x, np.arange(x.size).reshape(x.shape)
