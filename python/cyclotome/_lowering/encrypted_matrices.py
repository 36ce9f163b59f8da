"""Products of two encrypted matrices. No operand is empty."""

from __future__ import annotations

import contextlib
import functools
import operator
from collections.abc import Iterator

import numpy as np

from .._ir.builder import Algorithm, Builder, Unsuitable
from .._ir.layout import power_of_two
from .._ir.packed import concatenate
from .._ir.program import Wired
from .cannon import cannons_for
from .elementwise import add, padding_of
from .moves import in_common_layout
from .skewed import skews
from .sums import sum_terms

_MAX_BLOCKS = 64  # of a broadcast operand, at a time
_MAX_BROADCAST_SIDE = 32  # beyond which packed tiles win, and a broadcast is slow to write out


def row_products(builder: Builder, a: Wired, b: Wired | None = None) -> Wired:
    """Return ``a @ b.T`` or, without b, ``a @ a.T``, whose symmetry can save half the work."""
    compiled = builder.setting.compiled
    if b is None:
        # For such long rows, a broadcast is slow even to write out, so it is not tried.
        if compiled and a.shape[1] >= builder.n:
            with contextlib.suppress(Unsuitable):
                return builder.call(builder.subprogram(lambda c, a: _by_diagonals(c, a, a), a), a)
        return builder.cheapest([_on_itself(way) for way in _ways(builder, a, a)], a)
    for skew in skews(a.shape, b.shape, builder.cube) if compiled else ():
        with contextlib.suppress(Unsuitable):
            return skew.multiply(builder, a, b)
    return builder.cheapest(_ways(builder, a, b), a, b)


def _on_itself(algorithm: Algorithm) -> Algorithm:
    return lambda builder, a: algorithm(builder, a, a)


def _ways(builder: Builder, a: Wired, b: Wired) -> list[Algorithm]:
    """List the algorithms for ``a @ b.T`` that take any layouts, the likeliest first."""
    packed = cannons_for(a.layout, b.layout, builder.cube) if builder.setting.compiled else []
    ways: list[Algorithm] = [*(x.multiply for x in packed), _by_diagonals]
    is_large = min(*a.shape, *b.shape) > _MAX_BROADCAST_SIDE
    return ways if packed and is_large else [*ways, _by_broadcast]


def _dots(builder: Builder, a: Wired, b: Wired) -> Wired:
    """Return ``(a * b).sum(axis=-1)``, with blocks added before they are relinearized."""

    def finish(builder: Builder, a: Wired, b: Wired) -> Wired:
        sums = sum_terms(
            builder,
            a.layout.with_places(a.places.reshape(-1, a.shape[-1])),
            padding_of(operator.mul, a.padding, b.padding),
            lambda numbers: builder.products((a.blocks[i], b.blocks[i]) for i in numbers),
        )
        return sums.view(sums.places.reshape(a.shape[:-1]))

    shape = np.broadcast_shapes(a.shape, b.shape)
    return in_common_layout(builder, [a, b], shape, finish, np.roll(range(len(shape)), 1).tolist())


def _by_diagonals(builder: Builder, a: Wired, b: Wired) -> Wired:
    """Compute each diagonal of the result from one rotation, if a and b space their rows alike."""
    rows, columns = a.shape[0], b.shape[0]
    shorter = min(rows, columns)
    cycle = min(a.layout.period, b.layout.period)
    shifts = np.unique((a.places[:shorter] - b.places[:shorter]) % cycle)
    if rows * columns == 1 or max(rows, columns) > 8 * shorter or len(shifts) > 4:
        raise Unsuitable
    index = np.empty((rows, columns), dtype=np.int64)
    diagonals, done = [], 0
    for offset in range(0 if a is b else 1 - rows, columns):
        i = np.arange(max(0, -offset), min(rows, columns - offset))
        diagonals.append(_dots(builder, a.view(a.places[i]), b.view(b.places[i + offset])))
        index[i, i + offset] = done + np.arange(len(i))
        done += len(i)
        if a is b and offset:
            diagonals.append(diagonals[-1])
            index[i + offset, i] = done + np.arange(len(i))
            done += len(i)
    joined = concatenate(diagonals)
    return joined.view(joined.places[index])


def _by_broadcast(builder: Builder, a: Wired, b: Wired) -> Wired:
    """Broadcast both to (rows, columns, inner), in chunks of the inner axis."""
    (rows, inner), columns = a.shape, b.shape[0]
    chunk = inner
    if min(rows, columns) > 1:
        builder.check_cost(rows * columns * inner / builder.n, levels=2)
        chunk = power_of_two(_MAX_BLOCKS * builder.n // (2 * rows * columns))

    def parts() -> Iterator[Wired]:
        for start in range(0, inner, chunk):
            span = slice(start, start + chunk)
            yield _dots(builder, a.view(a.places[:, None, span]), b.view(b.places[None, :, span]))

    return functools.reduce(functools.partial(add, builder), parts())
