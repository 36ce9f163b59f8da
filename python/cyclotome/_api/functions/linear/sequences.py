"""Running sums, differences and convolutions."""

from __future__ import annotations

import math
import operator
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ...._base import ranges
from ...._base.dtypes import Bool, result_dtype
from ...._base.trace import traced
from ...._ir.layout import power_of_two
from ...._runtime.array import Array
from ..logic import logical_xor
from ..matmul import matmul, refuse_bools
from ..operands import as_number, joined, read_array, read_arrays, read_operands
from ..reductions import as_rows, read_axis, sum_
from ..registry import LINEAR
from ..shapes.fills import pad
from ..shapes.views import windows

_CONVOLUTION = "by the product of the lengths. 1 or 2 levels, or 3 to 5 if both are encrypted"
_MAX_WINDOW = 32  # of a kernel, beyond which baby and giant steps pay
_MAX_ROW, _MAX_PRODUCTS = 2**11, 2**18  # up to which all products are best made at once
_MAX_RUN = 128  # of the elements that one triangular matrix sums


@LINEAR.answers(np.cumsum, cost="1 level for up to 128 terms, and 2 more for each factor of 128")
@traced("cumsum")
def cumsum(a: object, axis: int | None = None) -> Array:
    x = as_number(read_array(a))
    x = x.reshape(-1) if axis is None or not x.ndim else x
    rows, shape = as_rows(x, axis := read_axis(axis or 0, x.ndim), keepdims=False)
    if not x.size:
        return x
    length = rows.shape[1]
    dtype = result_dtype("cumsum", lambda own: ranges.hull(own, ranges.times(length, own)), x.dtype)
    x.evaluator.check_range(dtype, "cumsum")
    sums = _running_sums(rows.modular()).with_dtype(dtype)
    return sums.view(np.moveaxis(sums.places.reshape(*shape, length), -1, axis))


def _running_sums(rows: Array) -> Array:
    """Sum within short runs, and add to each the running sum of the totals of those before it."""
    count, length = rows.shape
    if length <= _MAX_RUN:
        return matmul(rows, np.triu(np.ones((length, length), dtype=np.int64)))
    width = min(_MAX_RUN, 1 << (length - 1).bit_length() // 2)
    runs = pad(rows, ((0, 0), (0, -length % width))).reshape(-1, width)
    within = _running_sums(runs).reshape(count, -1, width)
    before = pad(_running_sums(within[:, :-1, -1]), ((0, 0), (1, 0)))
    return (within + before[..., None]).reshape(count, -1)[:, :length]


@LINEAR.answers(np.diff, cost="a rotation, and up to 1 level, for each order")
@traced("diff")
def diff(
    a: object, n: int = 1, axis: int = -1, prepend: object = None, append: object = None
) -> Array:
    if operator.index(n) < 0:
        raise ValueError(f"The order of a difference is 0 or more, not {n}.")
    given = [a] if n == 0 else [part for part in (prepend, a, append) if part is not None]
    parts = read_arrays(given)
    x = parts[n > 0 and prepend is not None]
    axis = read_axis(axis, x.ndim)
    if len(parts) > 1:
        edge = (*x.shape[:axis], 1, *x.shape[axis + 1 :])
        x = joined([part if part.ndim else part.broadcast_to(edge) for part in parts], axis)
    subtract = logical_xor if isinstance(x.dtype, Bool) else operator.sub
    others = (slice(None),) * axis
    for _ in range(min(n, x.shape[axis])):
        x = subtract(x[(*others, slice(1, None))], x[(*others, slice(-1))])
    return x


@LINEAR.answers(np.convolve, cost=_CONVOLUTION)
@traced("convolve")
def convolve(a: object, v: object, mode: Any = "full") -> Array:
    x, y = _vectors(a, v)
    return _convolve(x, y, mode)


@LINEAR.answers(np.correlate, cost=_CONVOLUTION)
@traced("correlate")
def correlate(a: object, v: object, mode: Any = "valid") -> Array:
    x, y = _vectors(a, v)
    if x.size < y.size:  # NumPy swaps them, which moves the middle of an even length
        return _convolve(y, x[::-1], mode)[::-1]
    return _convolve(x, y[::-1], mode)


def _vectors(*given: object) -> list[Any]:
    vectors = list(map(as_number, read_operands(*given)))
    refuse_bools(*given)
    for x in vectors:
        if x.ndim > 1 or not x.size:
            raise ValueError(
                f"A convolution takes vectors that are not empty, not the shape {x.shape}. For "
                "more axes, use np.einsum on a sliding_window_view."
            )
    return [x.reshape(-1) for x in vectors]


def _convolve(x: Any, y: Any, mode: object) -> Array:
    """Pick the algorithm. Each result is a window on the longer vector, times the shorter one."""
    signal, kernel = (x, y) if x.size >= y.size else (y, x)
    size = kernel.size
    margins = {"full": (size - 1, size - 1), "same": (size // 2, (size - 1) // 2), "valid": (0, 0)}
    if mode not in margins:
        raise ValueError(f"The mode is 'full', 'same' or 'valid', not {mode!r}.")
    before, after = margins[mode]
    wanted, row = slice(size - 1 - before, signal.size + after), power_of_two(signal.size + size)
    if not isinstance(signal, Array):
        return matmul(sliding_window_view(np.pad(signal, (before, after)), size), kernel[::-1])
    if not isinstance(kernel, Array) and size > _MAX_WINDOW:
        return _by_overlap_add(signal, kernel)[wanted]
    if isinstance(kernel, Array) and row <= _MAX_ROW and row * size <= _MAX_PRODUCTS:
        return _sum_of_shifted(kernel[:, None] * pad(signal, (0, row - signal.size)), 1)[wanted]
    if isinstance(kernel, Array) and size > _MAX_WINDOW:
        return _by_giant_steps(signal, kernel)[wanted]
    padded = pad(signal, (before, after))
    return matmul(windows(padded, sliding_window_view(padded.places, size)), kernel[::-1])


def _by_overlap_add(signal: Array, kernel: Any) -> Array:
    """Convolve each run of the signal by one Toeplitz matrix, and add its tail to the next run."""
    width = power_of_two(kernel.size)
    runs = pad(signal, (0, -signal.size % width)).reshape(-1, width)
    matrix = sliding_window_view(np.pad(kernel, (width - 1, 2 * width - kernel.size)), 2 * width)
    heads, tails = (matmul(runs, half) for half in np.hsplit(matrix[::-1], 2))
    return (pad(heads, ((0, 1), (0, 0))) + pad(tails, ((1, 0), (0, 0)))).reshape(-1)


def _by_giant_steps(signal: Array, kernel: Array) -> Array:
    """Convolve with each run of the kernel by one matrix product, and add up the shifted results.

    For a kernel of k elements, the signal and the results are each shifted about sqrt(k) times.
    """
    step = power_of_two(math.isqrt(kernel.size))
    runs, padded = pad(kernel, (0, -kernel.size % step)).reshape(-1, step), pad(signal, step - 1)
    copies = windows(padded, sliding_window_view(padded.places, step))[:, ::-1].transpose()
    spare = power_of_two(signal.size + runs.size + step) - copies.shape[1]
    return _sum_of_shifted(pad(matmul(runs, copies), ((0, 0), (0, spare))), step)


def _sum_of_shifted(rows: Array, step: int) -> Array:
    """Add up rows that end in enough zeros, each shifted by a step more than the last.

    Reading them as rows that are a step shorter does that, and keeps them in few ciphertexts.
    """
    count, length = rows.shape[0], rows.shape[1] - step
    return sum_(rows.reshape(-1)[: count * length].reshape(count, length), 0)
