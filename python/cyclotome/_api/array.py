"""`EncryptedArray`: NumPy's interface to an encrypted array."""

from __future__ import annotations

import contextlib
import operator
from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING, Any, NoReturn

import numpy as np

from .._base.errors import UnsupportedAttribute
from .._base.facade import wrap
from .._base.ranges import Range
from .._base.values import Shape, is_operand
from .._runtime.array import Array
from .encrypted import Encrypted
from .functions import dispatch
from .functions.matmul import matmul
from .functions.reductions import Axes, sum_
from .html import encrypted_html
from .overwrites import Overwrites, Selection


def _are_operands(*xs: object) -> bool:
    return all(isinstance(x, EncryptedArray) or is_operand(x) for x in xs)


def _is_foreign(x: object) -> bool:
    """Tell a type that answers ufuncs itself (NEP 13). pandas leaves its answer to us."""
    is_known = isinstance(x, EncryptedArray | np.ndarray) or hasattr(x, "__pandas_priority__")
    return hasattr(type(x), "__array_ufunc__") and not is_known


def _apply_ufunc(_: object, ufunc: np.ufunc, method: str, *operands: object, **options: Any) -> Any:
    """Answer ``__array_ufunc__``, by which ``array + x`` comes too."""
    if any(map(_is_foreign, (*operands, *options.get("out", ())))):
        return NotImplemented
    function = dispatch.find_ufunc(ufunc, method, options)
    return wrap(function(*operands)) if _are_operands(*operands) else NotImplemented


class _UfuncHook:
    """NumPy asks the class for ``__array_ufunc__``. A masked array asks the instance, and hands
    over its operators only if it finds None."""

    def __get__(self, instance: object, owner: type) -> object:
        return _apply_ufunc if instance is None else None


def _in_place(operation: Callable[[Any, Any], Any]) -> Callable[[EncryptedArray, Any], Any]:
    """Make an operator such as ``+=``, whose result is a new value."""

    def apply(self: EncryptedArray, other: object) -> Any:
        result = operation(self, other)
        self._overwrites.write()
        return result

    return apply


class EncryptedArray(Encrypted[Array], of=Array, made_by="ctx.encrypt"):
    """An encrypted integer array, with NumPy's meaning. Make one with ``encrypt``.

    It has ``+``, ``-``, ``*``, ``**`` and ``@`` with broadcasting, indexing, `reshape`, `T` and
    `sum`. It answers ``np.sum``, ``np.prod``, ``np.dot``, ``np.roll``, ``np.concatenate``,
    ``np.stack`` and ``np.square``. Arithmetic is exact: a result that might wrap around t is a
    `RangeError`, unless the array was encrypted with ``modular=True``.

    Examples
    --------
    >>> import cyclotome as cy
    >>> ctx, sk = cy.keygen(cy.Params.bfv(t=65537, depth=2))
    >>> x = ctx.encrypt([[1, 2, 3], [4, 5, 6]])
    >>> sk.decrypt(x * [1, 10, 100] - 1)
    array([[  0,  19, 299],
           [  3,  49, 599]])
    >>> sk.decrypt(x[:, 1:].T @ [1, -2])
    array([-8, -9])
    >>> sk.decrypt((x * x).sum())
    array(91)
    """

    __slots__ = ("_overwrites",)

    def __init__(self, data: Array | None = None, overwrites: Overwrites | None = None) -> None:
        super().__init__(data)
        self._overwrites = overwrites or Overwrites()

    @property
    def shape(self) -> Shape:
        """The length of each axis. Like the size, it is public."""
        return self._data.shape

    @property
    def ndim(self) -> int:
        """The number of axes."""
        return self._data.ndim

    @property
    def size(self) -> int:
        """The number of elements."""
        return self._data.size

    @property
    def range(self) -> Range | None:
        """Public bounds ``(low, high)`` on every element, or ``None`` if none were declared."""
        return self._data.dtype.public_range

    @property
    def T(self) -> EncryptedArray:
        """The array with its axes reversed. Like any view, it touches no ciphertext."""
        return self._transpose()

    def reshape(self, *shape: Any, order: Any = "C") -> EncryptedArray:
        """Return a view with another shape, in which one length may be -1."""
        if order not in ("C", "F"):
            raise TypeError(f"An encrypted array has no order {order!r}: give 'C' or 'F'.")
        return self._view(lambda places: places.reshape(*shape, order=order), is_reshape=True)

    def sum(self, axis: Axes = None, *, keepdims: bool = False) -> EncryptedArray:
        """Add the elements along some axes, or all of them.

        L terms take about log2(L) rotations, and as many bits of noise budget. A sum of everything
        takes no level. One along an axis may take one, if its lines wrap around the slots.
        """
        return EncryptedArray(sum_(self, axis, keepdims=keepdims))

    def __len__(self) -> int:
        if not self.shape:
            raise TypeError("An array with no axes has no len().")
        return self.shape[0]

    def __iter__(self) -> Iterator[EncryptedArray]:
        return map(self.__getitem__, range(len(self)))

    def __getitem__(self, index: Any) -> EncryptedArray:
        parts = index if isinstance(index, tuple) else (index,)
        if any(isinstance(part, Encrypted) for part in parts):
            raise TypeError("An index cannot be encrypted. Use cy.where, or cy.lookup on a table.")
        overwrites = self._overwrites.select(self.shape, operator.itemgetter(index))
        return EncryptedArray(self._data[index], overwrites)

    def __setitem__(self, index: Any, value: object) -> NoReturn:
        if isinstance(value, EncryptedArray):
            with contextlib.suppress(IndexError, TypeError):
                self._overwrites.undo(index)
        raise TypeError(
            "An encrypted array takes no item assignment. Make a new one, by np.stack, "
            "np.concatenate or cy.where."
        )

    if not TYPE_CHECKING:  # where it would hide every misspelt name

        def __getattr__(self, name: str) -> NoReturn:
            raise UnsupportedAttribute(
                f"An encrypted array has no attribute {name!r}. It has reshape, T and sum, and "
                "answers some of NumPy's functions."
            )

    def __matmul__(self, other: object) -> EncryptedArray:
        return EncryptedArray(matmul(self, other)) if _are_operands(other) else NotImplemented

    def __rmatmul__(self, other: object) -> EncryptedArray:
        return EncryptedArray(matmul(other, self)) if _are_operands(other) else NotImplemented

    def __copy__(self) -> EncryptedArray:
        """Return the same ciphertexts, which no in-place operator on this array affects."""
        return +self

    __iadd__ = _in_place(operator.add)
    __isub__ = _in_place(operator.sub)
    __imul__ = _in_place(operator.mul)
    __ipow__ = _in_place(operator.pow)
    __imatmul__ = _in_place(operator.matmul)

    __array_ufunc__: Any = _UfuncHook()

    def __array_function__(
        self,
        function: Any,
        types: Sequence[type],
        arguments: Sequence[Any],
        options: dict[str, Any],
    ) -> Any:
        if not all(issubclass(kind, EncryptedArray | np.ndarray) for kind in types):
            return NotImplemented  # NEP 18
        if function is np.transpose:  # a view, with no public method to call
            return self._transpose(arguments[1] if arguments[1:] else options.get("axes"))
        return wrap(dispatch.call_function(function, arguments, options))

    def __repr__(self) -> str:
        facts = f"shape={self.shape} {'='.join(self._data.dtype.label)}".rstrip()
        if self._data.evaluator.is_dry_run:
            return f"<EncryptedArray {facts}, being planned>"
        return self._describe(f"{facts} ciphertexts={len(self._data.ciphertexts())}")

    def _repr_html_(self) -> str:
        xs, label = self._data.ciphertexts(), " ".join(self._data.dtype.label)
        facts = [f"shape {self.shape}", f"{len(xs)} ciphertext{'s' * (len(xs) != 1)}", label]
        return encrypted_html("EncryptedArray", xs, filter(None, facts))

    def _read(self) -> Array:
        self._overwrites.check()
        return self._data

    def _view(self, selection: Selection, is_reshape: bool = False) -> EncryptedArray:
        view = self._data.view(selection(self._data.places))
        return EncryptedArray(view, self._overwrites.select(self.shape, selection, is_reshape))

    def _transpose(self, axes: Any = None) -> EncryptedArray:
        return self._view(lambda places: places.transpose(axes))
