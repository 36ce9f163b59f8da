"""NumPy's memory within a compiled function, where a write is seen by every view."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from ..._base.source import running_line
from ..._base.values import Integers
from ..._compiler.tracing import TracedArray, keeps_order
from ..._runtime.array import Array, Selection
from ..functions.shapes import concatenate


class _Buffer:
    """The elements of a base array. Each lies in one of the arrays that were written to it."""

    def __init__(self, x: TracedArray) -> None:
        self.shape, self.is_in_c_order = x.shape, x.is_in_c_order
        self.writes = 0
        self.twins: list[_Buffer] = []  # that NumPy may or may not hold in the same memory
        self.doubt: str | None = None  # where one of those was written to
        self._pieces: list[Array] = [x]
        self._homes: tuple[Integers, Integers] | None = None  # each element's piece and its place

    def read(self, positions: Integers | None) -> TracedArray:
        """Return the elements at these flat positions, or else all."""
        self.check()
        if positions is None and self._homes:
            everything = np.arange(math.prod(self.shape)).reshape(self.shape)
            self._pieces, self._homes = [self._collect(everything)], None
        x = self._pieces[0] if positions is None else self._collect(positions)
        assert isinstance(x, TracedArray)
        return x.in_c_order(self.is_in_c_order and (positions is None or keeps_order(positions)))

    def _collect(self, positions: Integers) -> Array:
        if self._homes is None or not positions.size:
            return self._pieces[0].select(lambda _: positions)
        owners, places = (np.asarray(x[positions]) for x in self._homes)
        if (owners == (owner := owners.flat[0])).all():
            return self._pieces[owner].select(lambda _: places)
        order = np.argsort(owners, axis=None, kind="stable")
        numbers, starts = np.unique(owners.flat[order], return_index=True)
        groups = zip(numbers, np.split(places.flat[order], starts[1:]), strict=True)
        joined = concatenate(self._pieces[i].select(lambda _, own=own: own) for i, own in groups)
        return joined.view(np.argsort(order).reshape(owners.shape))

    def write(self, positions: Integers | None, x: Array, places: Integers) -> None:
        """Put the elements at these places of x at these positions, or else at all."""
        self.check()
        self.writes += 1
        if positions is None:
            self._pieces, self._homes = [x.select(lambda _: places)], None
        elif positions.size:
            size = self._pieces[0].size
            owners, own = self._homes = self._homes or (np.zeros(size, np.int64), np.arange(size))
            owners[positions], own[positions] = len(self._pieces), places
            self._pieces.append(x)
        for twin in self.twins:
            if twin is not self:
                twin.doubt = str(running_line())

    def check(self) -> None:
        if self.doubt:
            raise TypeError(
                f"An array was changed in place in {self.doubt}, after a reshape that NumPy makes "
                "a view or a copy by the order of its memory. So this one's elements are in doubt. "
                "Reshape a copy()."
            )


class Window:
    """One array's share of a buffer. It reads and selects as `Overwrites` does."""

    def __init__(self, buffer: _Buffer, positions: Integers | None, is_scalar: bool) -> None:
        self.is_scalar = is_scalar  # as NumPy would have here, which cannot change
        self._buffer, self._positions, self._is_whole = buffer, positions, positions is None
        self._latest: tuple[int, Array] | None = None

    @classmethod
    def onto(cls, x: TracedArray) -> Window:
        return cls(_Buffer(x), None, is_scalar=not x.shape)

    def read(self, _: Array) -> Array:
        self._buffer.check()
        if not self._latest or self._latest[0] != self._buffer.writes:
            wanted = None if self._is_whole else self._positions
            self._latest = self._buffer.writes, self._buffer.read(wanted)
        return self._latest[1]

    def select(self, _: Array, selection: Selection, is_reshape: bool) -> tuple[Array, Window]:
        buffer, own = self._buffer, self._flat_positions()
        positions = np.asarray(selected := selection(own))
        x = buffer.read(positions)
        is_doubtful = is_reshape and not buffer.is_in_c_order
        if np.may_share_memory(positions, own) and not (is_doubtful or self.is_scalar):
            view = Window(buffer, positions, is_scalar=False)
            view._latest = buffer.writes, x
            return x, view
        copy = _Buffer(x := x.in_c_order(is_reshape and x.is_in_c_order))
        if is_doubtful:
            copy.twins = buffer.twins = buffer.twins or [buffer]
            copy.twins.append(copy)
        return x, Window(copy, None, is_scalar=not isinstance(selected, np.ndarray))

    def assign(self, index: Any, x: Array) -> None:
        """Do ``self[index] = x``."""
        positions = np.asarray(self._flat_positions()[index])
        places = np.empty(positions.shape, dtype=np.int64)
        places[...] = x.places
        self._buffer.write(None if self._is_whole and index is ... else positions, x, places)

    def _flat_positions(self) -> Integers:
        if self._positions is None:
            self._positions = np.arange(math.prod(self._buffer.shape)).reshape(self._buffer.shape)
        return self._positions
