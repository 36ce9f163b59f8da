"""The methods of an encrypted array that only call NumPy's function of the same name."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, cast

import numpy as np

from .._runtime.array import Array
from .encrypted import Encrypted
from .functions.reductions import Axes

if TYPE_CHECKING:
    from typing_extensions import Self


class ArrayMethods(Encrypted[Array]):
    """A base of `EncryptedArray`. The functions are in `functions`, a file for each kind."""

    __slots__ = ()

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        for name, method in vars(ArrayMethods).items():
            if not name.startswith("_"):  # Python names it in an error about its arguments
                method.__qualname__ = name

    def _call(self, function: Callable[..., Any], *others: object, **options: object) -> Self:
        return cast("Self", function(self, *others, **options))

    def transpose(self, *axes: Any) -> Self:
        """Return a view with the axes in another order, or else reversed."""
        return self._call(np.transpose, axes[0] if len(axes) == 1 else axes or None)

    def swapaxes(self, axis1: int, axis2: int) -> Self:
        """Return a view with two axes exchanged."""
        return self._call(np.swapaxes, axis1, axis2)

    def squeeze(self, axis: Axes = None) -> Self:
        """Return a view without some or all of the axes of length 1."""
        return self._call(np.squeeze, axis)

    def ravel(self, order: str = "C") -> Self:
        """Return the elements as a vector, which is a view where NumPy's would be."""
        return self._call(np.ravel, order)

    def flatten(self, order: str = "C") -> Self:
        """Return the elements as a vector that is no view. It touches no ciphertext either."""
        return +self.ravel(order)

    def diagonal(self, offset: int = 0, axis1: int = 0, axis2: int = 1) -> Self:
        """Return a read-only view of a diagonal."""
        return self._call(np.diagonal, offset, axis1, axis2)

    def take(self, indices: object, axis: int | None = None, *, mode: str = "raise") -> Self:
        """Return the elements at plain indices."""
        return self._call(np.take, indices, axis, mode=mode)

    def repeat(self, repeats: object, axis: int | None = None) -> Self:
        """Repeat each element a plain number of times."""
        return self._call(np.repeat, repeats, axis)

    def trace(self, offset: int = 0, axis1: int = 0, axis2: int = 1) -> Self:
        """Add the elements of a diagonal."""
        return self._call(np.trace, offset, axis1, axis2)

    def dot(self, b: object) -> Self:
        """Multiply as ``np.dot`` does."""
        return self._call(np.dot, b)

    def sum(self, axis: Axes = None, *, keepdims: bool = False) -> Self:
        """Add the elements along some axes, or all of them.

        L terms take about log2(L) rotations, and as many bits of noise budget. A sum of everything
        takes no level. One along an axis may take one, if its lines wrap around the slots.
        """
        return self._call(np.sum, axis, keepdims=keepdims)

    def prod(self, axis: Axes = None, *, keepdims: bool = False) -> Self:
        """Multiply the elements along some axes, or all of them, in log2(L) levels."""
        return self._call(np.prod, axis, keepdims=keepdims)

    def cumsum(self, axis: int | None = None) -> Self:
        """Return the running sums along an axis, or of all the elements."""
        return self._call(np.cumsum, axis)

    def mean(self, axis: Axes = None, *, keepdims: bool = False) -> Self:
        """Average the elements along some axes, or all of them. That gives reals, in one level."""
        return self._call(np.mean, axis, keepdims=keepdims)

    def var(self, axis: Axes = None, *, ddof: float = 0, keepdims: bool = False) -> Self:
        """The variance along some axes, or of all the elements. It is real."""
        return self._call(np.var, axis, ddof=ddof, keepdims=keepdims)

    def std(self, axis: Axes = None, *, ddof: float = 0, keepdims: bool = False) -> Self:
        """The square root of `var`."""
        return self._call(np.std, axis, ddof=ddof, keepdims=keepdims)

    def max(self, axis: Axes = None, *, keepdims: bool = False) -> Self:
        """The greatest element along some axes, or of all."""
        return self._call(np.max, axis, keepdims=keepdims)

    def min(self, axis: Axes = None, *, keepdims: bool = False) -> Self:
        """The least element along some axes, or of all."""
        return self._call(np.min, axis, keepdims=keepdims)

    def argmax(self, axis: int | None = None, *, keepdims: bool = False) -> Self:
        """The index of the first greatest element along an axis, or of all."""
        return self._call(np.argmax, axis, keepdims=keepdims)

    def argmin(self, axis: int | None = None, *, keepdims: bool = False) -> Self:
        """The index of the first least element along an axis, or of all."""
        return self._call(np.argmin, axis, keepdims=keepdims)

    def argsort(self, axis: int | None = -1, kind: str | None = None) -> Self:
        """The indices that sort it along an axis. Equal elements keep their order."""
        return self._call(np.argsort, axis, kind)

    def searchsorted(self, v: object, side: str = "left") -> Self:
        """The places at which values would go into this sorted vector."""
        return self._call(np.searchsorted, v, side)

    def clip(self, min: object = None, max: object = None) -> Self:
        """Limit each element to a range."""
        return self._call(np.clip, min, max)

    def any(self, axis: Axes = None, *, keepdims: bool = False) -> Self:
        """Whether any element is true, along some axes or all."""
        return self._call(np.any, axis, keepdims=keepdims)

    def all(self, axis: Axes = None, *, keepdims: bool = False) -> Self:
        """Whether all elements are true, along some axes or all."""
        return self._call(np.all, axis, keepdims=keepdims)
