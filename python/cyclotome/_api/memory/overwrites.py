"""Which elements NumPy would have overwritten, had an in-place operator been one."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..._base.values import Integers
from ..._runtime.array import Array, Selection


@dataclass
class Overwrites:
    """Follows one array's share of a base array, which NumPy would hold in one block of memory.

    ``row *= 2`` makes a new value here, while NumPy writes through to the array that ``row`` is a
    view of. The positions are indexed and reshaped as the array is, so they share memory where
    NumPy's arrays would. An array that neither is a view nor has any needs none.
    """

    # NumPy's results keep their operands' order in memory, on which it depends whether a reshape
    # is a view. Where the order is not known to be C's, every reshape counts as one.
    is_in_c_order: bool = False
    is_view: bool = False
    positions: Integers | None = None
    base_size: int = 0
    written: list[NDArray[np.bool_]] = field(default_factory=list)  # the base's flags, once set

    def read(self, x: Array) -> Array:
        """Refuse to read an array with an element that NumPy would have changed."""
        if self.written and self.written[0][self.positions].any():
            raise TypeError(
                "This array shares elements with one that an in-place operator such as += was "
                "applied to. NumPy would have changed them here too, but encrypted arrays never "
                "change. Write a = a + b to keep the old values, and np.stack to join new ones."
            )
        return x

    def select(self, x: Array, selection: Selection, is_reshape: bool) -> tuple[Array, Overwrites]:
        """Return a view, with its own. Where NumPy copies instead, the elements are read now."""
        selected = x.view(selection(x.places)) if is_reshape else x.select(selection)
        if self.positions is None:
            self.base_size, self.positions = x.size, np.arange(x.size).reshape(x.shape)
        positions = np.asarray(selection(self.positions))
        view = replace(self, is_view=True, positions=positions)
        if np.may_share_memory(positions, self.positions) or (
            is_reshape and not self.is_in_c_order
        ):
            return selected, view
        return view.read(selected), Overwrites()

    def write(self) -> None:
        """Flag the elements for all that share them. One that is no view keeps its own value."""
        if self.positions is not None:
            self.written[:] = self.written or [np.zeros(self.base_size, dtype=bool)]
            self.written[0][self.positions] = True
            if not self.is_view:
                self.positions, self.written = None, []

    def undo(self, index: Any) -> None:
        """Take back the `write` of ``x[index] += y``, whose assignment is refused."""
        if self.written and self.positions is not None:
            self.written[0][self.positions[index]] = False
