"""Which elements NumPy would have overwritten, had an in-place operator been one."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

Selection = Callable[[NDArray[Any]], Any]  # an index, a reshape or a transposition


class Overwrites:
    """A flag for each element of one array.

    ``row *= 2`` makes a new value here, while NumPy writes through to the array that ``row`` is a
    view of. The flags are indexed and reshaped as the array is, so they share memory exactly where
    NumPy's arrays would. An array that neither is a view nor has any needs no flags.
    """

    __slots__ = ("_flags",)

    def __init__(self, flags: NDArray[np.bool_] | None = None) -> None:
        self._flags = flags

    def check(self) -> None:
        """Refuse to read an array with an element that NumPy would have changed."""
        if self._flags is not None and self._flags.any():
            raise TypeError(
                "This array shares elements with one that an in-place operator such as += was "
                "applied to. NumPy would have changed them here too, but encrypted arrays never "
                "change. Write a = a + b to keep the old values, and np.stack to join new ones."
            )

    def select(self, shape: tuple[int, ...], selection: Selection) -> Overwrites:
        """Return the flags of a view. Where NumPy copies instead, the elements are read now."""
        if self._flags is None:
            self._flags = np.zeros(shape, dtype=bool)
        flags = np.asarray(selection(self._flags))
        if np.may_share_memory(flags, self._flags):
            return Overwrites(flags)
        Overwrites(flags).check()
        return Overwrites()

    def write(self) -> None:
        """Flag the elements for all that share them. One that is no view keeps its own value."""
        if self._flags is not None:
            self._flags[...] = True
            if self._flags.base is None:
                self._flags = None

    def undo(self, index: Any) -> None:
        """Take back the `write` of ``x[index] += y``, whose assignment is refused."""
        if self._flags is not None:
            self._flags[index] = False
