"""The views that NumPy lets nobody write to, such as a broadcast or a diagonal."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NoReturn

import numpy as np
from numpy.typing import NDArray

from ..._runtime.array import Array, Selection


class ReadOnly:
    """Makes an array anew whenever the one that it is a view of has been written to."""

    def __init__(
        self, read_base: Callable[[], Array], derive: Callable[[Array], Array], model: NDArray[Any]
    ) -> None:
        """``model`` is the same view of a plain array, which tells its own views from copies."""
        self._read_base, self._derive, self._model = read_base, derive, model
        self._base = read_base()
        self._latest = derive(self._base)

    def read(self, _: object = None) -> Array:
        if (base := self._read_base()) is not self._base:
            self._base, self._latest = base, self._derive(base)
        return self._latest

    def select(
        self, _: Array, selection: Selection, is_reshape: bool
    ) -> tuple[Array, ReadOnly | None]:
        """Return a further view with its own, or else a copy."""
        first, model = self.read(), selection(self._model)

        def derive(x: Array) -> Array:
            if is_reshape and x is not first:
                raise TypeError(
                    "An array was changed in place, after a reshape of a read-only view of it. So "
                    "this one's elements are in doubt. Reshape a copy()."
                )
            return x.select(selection)

        if not np.may_share_memory(model, self._model):
            return derive(first), None
        view = ReadOnly(self.read, derive, model)
        return view.read(), view

    def refuse_to_write(self) -> NoReturn:
        raise ValueError("This view is read-only, as in NumPy. Write to a copy() of it.")
