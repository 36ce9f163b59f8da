"""Which slot holds each element of an array."""

from __future__ import annotations

import math
import weakref
import zlib
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._base.lazy import cached_property
from .._base.memory import usable_bytes
from .._base.values import Integers, Shape
from .._engine.plan import Placement, Tiling


def power_of_two(length: int) -> int:
    """Return the least power of two that is at least this."""
    return 1 << max(length - 1, 0).bit_length()


def shortest_period(length: int, n: int) -> int:
    """Return the least period that holds so many slots of n, or else n."""
    return min(power_of_two(length), n) if n.bit_count() == 1 or length <= 1 else n


def dense_count(size: int, n: int) -> int:
    """Return the fewest blocks that hold so many elements. An empty array has one too."""
    return max(1, -(-size // n))


def max_elements() -> int:
    """Return the most elements whose layouts this machine has the memory to work on."""
    return usable_bytes() // 64


class Layout:
    """The place of each element: ``block * n + slot``. No two share one.

    Every block repeats its first `period` slots, and the places lie in that first stretch. So a
    short array is there many times over, and a single element is in all slots. A period is a power
    of two or, if the number n of slots is none, 1 or n.
    """

    def __init__(self, places: Any, n: int, period: int) -> None:
        self.places: Integers = np.asarray(places, dtype=np.int64)
        self.n = n
        self.period = period

    @classmethod
    def dense(cls, shape: Shape, n: int) -> Layout:
        """Lay the elements out in C order, with no gaps."""
        size = math.prod(shape)
        return _DENSE.get((shape, n)) or _DENSE.setdefault(
            (shape, n), cls(np.arange(size).reshape(shape), n, shortest_period(size, n))
        )

    @classmethod
    def tiled(
        cls, shape: Shape, n: int, order: Sequence[int] | None = None, apart: int = 0
    ) -> Layout:
        """Give each axis bits of its own in a slot's number, so that no line of elements wraps.

        ``order`` lists the axes from the outermost. The first ``apart`` of them, and whatever else
        does not fit a block, run across blocks. With no order, the layout is dense.
        """
        if order is None or 0 in shape:
            return cls.dense(shape, n)
        places, period, count = np.zeros((), dtype=np.int64), 1, 1
        for rank, axis in reversed(list(enumerate(order))):
            tile = 1 if rank < apart else shortest_period(shape[axis], n // period)
            index = np.arange(shape[axis]).reshape(-1, *[1] * (len(shape) - 1 - axis))
            places = places + (index // tile * count * n + index % tile * period)
            period, count = period * tile, count * dense_count(shape[axis], tile)
        return cls(places, n, period)

    @classmethod
    def covering(cls, places: Integers, n: int) -> Layout:
        """Give places the shortest period, and leave out the blocks that they skip."""
        return cls(places, n, shortest_period(int((places % n).max()) + 1, n)).trimmed()[0]

    @classmethod
    def of_input(cls, shape: Shape, n: int, way: Tiling | Placement) -> Layout:
        if isinstance(way, Tiling):
            return cls.tiled(shape, n, *way)
        return cls.decompressed(way.places, shape, n, way.period)

    @classmethod
    def decompressed(cls, data: bytes, shape: Shape, n: int, period: int) -> Layout:
        """Undo `compressed`. Bytes that are not of this shape are a ValueError or a zlib.error."""
        gaps = zlib.decompressobj().decompress(data, 8 * math.prod(shape) + 1)
        return cls(np.frombuffer(gaps, dtype="<i8").cumsum().reshape(shape), n, period)

    def compressed(self) -> bytes:
        """Return the gaps between the places, which mostly repeat."""
        return zlib.compress(np.diff(self.places.ravel(), prepend=0).astype("<i8").tobytes(), 1)

    @property
    def is_dense(self) -> bool:
        return np.array_equal(self.places.ravel(), np.arange(self.size))

    @property
    def shape(self) -> Shape:
        return self.places.shape

    @property
    def size(self) -> int:
        return self.places.size

    @cached_property
    def count(self) -> int:
        """The number of blocks."""
        return int(self.places.max(initial=0)) // self.n + 1

    @property
    def blocks(self) -> Integers:
        return self.places // self.n

    @property
    def slots(self) -> Integers:
        return self.places & self.n - 1 if self.n.bit_count() == 1 else self.places % self.n

    @cached_property
    def loads(self) -> Integers:
        """The number of elements in each block."""
        return np.bincount(np.ravel(self.blocks), minlength=self.count)

    @property
    def is_possible(self) -> bool:
        """Whether each element has its own slot within a period, and each block an element."""
        if self.places.min(initial=0) < 0 or self.count > max(self.size, 1):
            return False
        if self.period != shortest_period(self.period, self.n):
            return False
        if np.max(self.slots, initial=0) >= self.period:
            return False
        return len(np.unique(self.places)) == self.size and bool(not self.size or self.loads.all())

    @property
    def is_sparse(self) -> bool:
        """Whether half the blocks would hold the elements."""
        return self.count >= 2 * dense_count(self.size, self.n)

    @property
    def is_full(self) -> bool:
        return self.size == self.count * self.period

    def __eq__(self, other: object) -> bool:
        return self is other or (
            isinstance(other, Layout)
            and (self.n, self.period) == (other.n, other.period)
            and np.array_equal(self.places, other.places)
        )

    def __hash__(self) -> int:
        sample = self.places.flat[:: self.size // 61 + 1]
        return hash((self.shape, self.n, self.period, sample.tobytes()))

    def with_places(self, places: Any) -> Layout:
        return Layout(places, self.n, self.period)

    def with_period(self, period: int) -> Layout:
        return self if period == self.period else Layout(self.places, self.n, period)

    def places_like(self, other: Layout, places: Any) -> Any:
        """Return its own places of the elements that have these in another layout of its shape."""
        if other is self:
            return places
        order = np.argsort(other.places, axis=None)
        return self.places.flat[order[np.searchsorted(other.places.flat[order], places)]]

    def trimmed(self) -> tuple[Layout, list[int]]:
        """Leave out the blocks that hold no element. Return the rest's layout and old numbers."""
        blocks = self.blocks
        used = np.zeros(self.count, dtype=bool)
        used[blocks] = True
        if used.all() or not self.size:
            return self, list(range(self.count))
        places = (np.cumsum(used) - 1)[blocks] * self.n + self.slots
        return self.with_places(places), np.flatnonzero(used).tolist()

    def for_rows(self, rows: int) -> tuple[Layout, list[int]]:
        """Repeat it in further blocks until it has so many rows, and then do as `trimmed` does."""
        batch, row = np.divmod(np.arange(rows), len(self.places))
        offsets = batch.reshape(-1, *[1] * (len(self.shape) - 1)) * self.count * self.n
        return self.with_places(self.places[row] + offsets).trimmed()

    def widened(self, shape: Shape) -> Layout:
        """Broadcast to a shape for free: into the repeats of each block, and then whole blocks."""
        if shape == self.shape:
            return self
        own = (1,) * (len(shape) - len(self.shape)) + self.shape
        extra = tuple(length // have for length, have in zip(shape, own, strict=True))
        copies = Layout.tiled(extra, self.n // self.period, range(len(shape)))
        offsets = copies.blocks * self.count * self.n + copies.slots * self.period
        return Layout(self.places + offsets, self.n, self.period * copies.period)

    def row_groups(self) -> Integers | None:
        """Of a matrix: the first block of each row, if rows that share any block agree on that."""
        blocks = self.blocks
        firsts: Integers = blocks.min(axis=1, keepdims=True)
        claimed = np.empty(self.count, dtype=np.int64)
        claimed[blocks] = firsts
        return firsts[:, 0] if (claimed[blocks] == firsts).all() else None

    def scatter(self, values: NDArray[Any]) -> NDArray[Any]:
        """Return the first period of each block, with these values in place and zeros between."""
        rows = np.zeros(self.count * self.period, dtype=values.dtype)
        rows[self._indices()] = values
        return rows.reshape(self.count, self.period)

    def collect(self, blocks: Sequence[NDArray[Any]]) -> NDArray[Any]:
        """Pick the elements out of the slots of all blocks, into a new array."""
        return np.asarray(np.concatenate([row[: self.period] for row in blocks])[self._indices()])

    def _indices(self) -> Integers:
        """The places, if each block were one period long."""
        return self.places if self.period == self.n else self.blocks * self.period + self.slots


# Those in use. Arrays of one shape then share their places, and need not compare them.
_DENSE: weakref.WeakValueDictionary[tuple[Shape, int], Layout] = weakref.WeakValueDictionary()


def offsets_between(places: Integers, count: int) -> Integers:
    """Return offsets by which copies of some places fit between each other, the nearest first.

    Copies fill the narrowest gaps. Then the places on both sides of those count as one run, whose
    copies fill the next gaps. They are a power of two apart, so that their rotations wrap alike.
    """
    starts, length, offsets = np.unique(places), 1, np.zeros(1, dtype=np.int64)
    while len(offsets) < count:
        gaps, step, copies = np.diff(starts), power_of_two(length), -(-count // len(offsets))
        if len(gaps):
            copies = min(copies, max(int(gaps.min()) // step, 1))
            is_far = gaps >= 2 * gaps.min()
            ends, starts = starts[np.r_[is_far, True]], starts[np.r_[True, is_far]]
            length += int((ends - starts).max()) + (copies - 1) * step
        offsets = (step * np.arange(copies)[:, None] + offsets).ravel()
    return offsets[:count]


def equal_labels(labels: Integers) -> list[Integers]:
    """Return the positions of each label, in ascending order of both."""
    order = np.argsort(labels, kind="stable")
    return np.split(order, np.flatnonzero(np.diff(labels[order])) + 1)
