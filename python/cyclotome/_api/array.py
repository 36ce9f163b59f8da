"""`EncryptedArray`: NumPy's interface to an encrypted array."""

from __future__ import annotations

import contextlib
import functools
import math
import operator
from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING, Any, NoReturn, cast

import numpy as np

from .._base.dtypes import Indices, check_computable
from .._base.errors import UnsupportedAttribute
from .._base.facade import data_of, wrap
from .._base.intervals import Interval
from .._base.ranges import Range
from .._base.values import Shape, is_operand
from .._compiler.tracing import TracedArray
from .._engine.value import unwrap
from .._runtime.array import Array, Selection
from .._runtime.packed import PackedArray
from .encrypted import Encrypted
from .functions import dispatch
from .functions.operands import is_bool, read_array
from .functions.reals import has_reals, power
from .functions.registry import ReadOnlyView, View
from .functions.shapes.conversions import as_assigned, as_assigned_where, astype
from .functions.softmax import without_maxima
from .html import encrypted_html
from .memory.overwrites import Overwrites
from .memory.read_only import ReadOnly
from .memory.windows import Window
from .methods import ArrayMethods


def _are_operands(*xs: object) -> bool:
    return all(isinstance(x, EncryptedArray) or is_operand(x) for x in xs)


def _check_plain(index: object) -> None:
    if any(
        isinstance(part, Encrypted) for part in (index if isinstance(index, tuple) else (index,))
    ):
        raise TypeError(
            "An index cannot be encrypted. For x[mask], use np.where(mask, x, 0) or cy.where. For "
            "x[i], use cy.lookup if x is plain, and else x @ (i == np.arange(len(x)))."
        )


def _is_foreign(x: object) -> bool:
    """Tell a type that answers ufuncs itself (NEP 13). pandas leaves its answer to us."""
    is_known = isinstance(x, EncryptedArray | np.ndarray) or hasattr(x, "__pandas_priority__")
    return hasattr(type(x), "__array_ufunc__") and not is_known


def _public(result: Any) -> Any:
    """Return what a function of `registry` gave, as users get it."""
    if isinstance(result, ReadOnlyView):
        assert isinstance(result.array, EncryptedArray)
        model = result.selection(np.empty(result.array.shape, dtype=bool))
        memory = ReadOnly(functools.partial(read_array, result.array[...]), result.derive, model)
        return EncryptedArray(memory.read(), memory)
    if isinstance(result, View):
        assert isinstance(result.array, EncryptedArray)
        return result.array._select(result.selection, result.is_reshape)  # noqa: SLF001
    return type(result)(map(_public, result)) if type(result) in (list, tuple) else wrap(result)


def _apply_ufunc(_: object, ufunc: np.ufunc, method: str, *operands: object, **options: Any) -> Any:
    """Answer ``__array_ufunc__``, by which ``array + x`` comes too."""
    if any(map(_is_foreign, (*operands, *options.get("out", ())))):
        return NotImplemented
    function = dispatch.find_ufunc(ufunc, method, operands, options)
    return _public(function(*operands)) if _are_operands(*operands) else NotImplemented


class _UfuncHook:
    """NumPy asks the class for ``__array_ufunc__``. A masked array asks the instance, and hands
    over its operators only if it finds None."""

    def __get__(self, instance: object, owner: type) -> object:
        return _apply_ufunc if instance is None else None


def _in_place(operation: Callable[[Any, Any], Any]) -> Callable[[EncryptedArray, Any], Any]:
    """Make an operator such as ``+=``. Its result is a new value, except in a compiled function."""

    def apply(self: EncryptedArray, other: object) -> Any:
        if isinstance(self._memory, ReadOnly):
            self._memory.refuse_to_write()
        result = operation(self, other)
        if isinstance(self._memory, Overwrites):
            self._memory.write()
        elif not self._memory.is_scalar:
            if (shape := data_of(result).shape) != self._data.shape:
                raise ValueError(
                    f"An array of the shape {self._data.shape} cannot take a result of the shape "
                    f"{shape} in place."
                )
            self[...] = result
            return self
        return result

    return apply


def _operator(
    ufunc: np.ufunc, refusal: Callable[..., Any] | None = None, is_reflected: bool = False
) -> Callable[[EncryptedArray, object], EncryptedArray]:
    """Make the operator of a ufunc. ``refusal`` is called where that has no answer."""

    def apply(self: EncryptedArray, other: object) -> Any:
        if refusal and not (_are_operands(other) and dispatch.is_answered(ufunc, self, other)):
            return refusal(self, other)
        if not _are_operands(other):
            return NotImplemented
        operands = (other, self) if is_reflected else (self, other)
        return _public(dispatch.find_ufunc(ufunc, "__call__", operands, {})(*operands))

    return apply


def _operators(
    ufunc: np.ufunc, refusal: Callable[..., Any] | None = None
) -> tuple[Callable[[EncryptedArray, object], EncryptedArray], ...]:
    """Make an operator and its reflection."""
    return _operator(ufunc, refusal), _operator(ufunc, refusal, is_reflected=True)


def _cancelling(arithmetic: Callable[[Any, Any], Any]) -> Callable[[Any, Any], Any]:
    """In a log-sum-exp, the maxima that were subtracted come back, and so are never needed."""

    def apply(self: EncryptedArray, other: object) -> Any:
        total = unwrap(result := arithmetic(self, other))
        return wrap(without_maxima(total)) if isinstance(total, TracedArray) else result

    return apply


def _no_minus(*_: object) -> NoReturn:
    raise TypeError("Bools have no -, as in NumPy. Use ^ or ~, or else x.astype(int).")


def _unless_bools(
    arithmetic: Callable[[Any, Any], Any], on_bools: Callable[[Any, Any], Any]
) -> Callable[[EncryptedArray, object], EncryptedArray]:
    """In NumPy, the sum of two bools is their or, and the product their and."""

    def apply(self: EncryptedArray, other: object) -> Any:
        are_bools = is_bool(self) and _are_operands(other) and is_bool(other)
        return (on_bools if are_bools else arithmetic)(self, other)

    return apply


class EncryptedArray(ArrayMethods, of=(PackedArray, TracedArray), made_by="ctx.encrypt"):
    """An encrypted array of integers or of reals, with NumPy's meaning. Make one with ``encrypt``.

    It has the operators, with broadcasting, plain indices, and most of NumPy's everyday functions
    and methods. The manual's page on NumPy lists them, with their costs. All work within `compile`,
    and elsewhere as far as the ranges and the parameters allow.

    Integers are exact: a result that might wrap around t is a `RangeError`, unless the array was
    encrypted with ``modular=True``. A real result that might be off by more than the tolerance is a
    `NoiseBudgetError`.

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

    __slots__ = ("_memory",)

    def __init__(
        self, data: Array | None = None, memory: Overwrites | Window | ReadOnly | None = None
    ) -> None:
        super().__init__(data)
        is_compiled = isinstance(data, TracedArray) and data.evaluator.compiles
        self._memory = memory or (Window.onto(data) if is_compiled else Overwrites())  # type: ignore[arg-type]

    @property
    def shape(self) -> Shape:
        """The length of each axis. Like the size, it is public."""
        return self._data.shape[:-1] if self._holds_indices else self._data.shape

    @property
    def ndim(self) -> int:
        """The number of axes."""
        return len(self.shape)

    @property
    def size(self) -> int:
        """The number of elements."""
        return math.prod(self.shape)

    @property
    def dtype(self) -> np.dtype[Any]:
        """What ``decrypt`` gives. Integers whose range passes int64 may come as objects."""
        return self._read().decrypted_dtype

    @property
    def range(self) -> Range | Interval | None:
        """Public bounds ``(low, high)`` on every element, or ``None`` if none were declared."""
        x = self._read()
        return (0, x.shape[-1] - 1) if self._holds_indices else x.dtype.public_range

    @property
    def T(self) -> EncryptedArray:
        """The array with its axes reversed. Like any view, it touches no ciphertext."""
        return self.transpose()

    def reshape(self, *shape: Any, order: Any = "C") -> EncryptedArray:
        """Return a view with another shape, in which one length may be -1."""
        return self._call(np.reshape, shape[0] if len(shape) == 1 else shape, order=order)

    def copy(self) -> EncryptedArray:
        """Return the same ciphertexts, which no in-place operator on this array affects."""
        x = self._read()
        return EncryptedArray(x.in_c_order(True) if isinstance(x, TracedArray) else x)

    def astype(self, dtype: Any, *, copy: bool = True) -> EncryptedArray:
        """Convert to bool, to float64 where there are reals, or to integers from all but reals."""
        x = astype(self, dtype)
        return self if not copy and np.dtype(dtype) == self.dtype else EncryptedArray(x)

    def sort(self, axis: int = -1, kind: str | None = None) -> None:
        """Sort it in place, which like any assignment works only within `compile`."""
        self[...] = self._call(np.sort, axis, kind)

    def __len__(self) -> int:
        if not self.shape:
            raise TypeError("An array with no axes has no len().")
        return self.shape[0]

    def __iter__(self) -> Iterator[EncryptedArray]:
        return map(self.__getitem__, range(len(self)))

    def __getitem__(self, index: Any) -> EncryptedArray:
        _check_plain(index)
        return self._select(operator.itemgetter(index))

    def __setitem__(self, index: Any, value: object) -> None:
        if isinstance(index, EncryptedArray) and is_bool(index):
            index, value = ..., as_assigned_where(index, value, self._read())
        _check_plain(index)
        check_computable(self._data.dtype)
        if isinstance(self._memory, ReadOnly):
            self._memory.refuse_to_write()
        if isinstance(self._memory, Window):
            x = as_assigned(value, self._data)
            self._data.evaluator.joined_with(x.evaluator)
            self._memory.assign(index, x)
            return
        if isinstance(value, EncryptedArray):
            with contextlib.suppress(IndexError, TypeError):
                self._memory.undo(index)
        raise TypeError(
            "An encrypted array takes no item assignment, except within cy.compile. Make a new "
            "one, by np.stack, np.concatenate or cy.where."
        )

    if not TYPE_CHECKING:  # where it would hide every misspelt name

        def __getattr__(self, name: str) -> NoReturn:
            raise UnsupportedAttribute(
                f"An encrypted array has no attribute {name!r}. {dispatch.alternative_to(name)}"
            )

    def __pow__(self, exponent: object) -> EncryptedArray:
        if has_reals(self) and _are_operands(exponent):
            return EncryptedArray(power(self, exponent))
        return super().__pow__(exponent)

    def __rpow__(self, base: object) -> EncryptedArray:
        if has_reals(self) and _are_operands(base):
            return EncryptedArray(power(base, self))
        return cast(EncryptedArray, super().__rpow__(base))

    def __neg__(self) -> EncryptedArray:
        return _no_minus() if is_bool(self) else super().__neg__()

    def __abs__(self) -> EncryptedArray:
        return self._call(np.absolute)

    def __invert__(self) -> EncryptedArray:
        return self._call(np.invert)

    __add__ = __radd__ = _unless_bools(_cancelling(Encrypted.__add__), np.logical_or)
    __mul__ = __rmul__ = _unless_bools(Encrypted.__mul__, np.logical_and)
    __sub__ = _unless_bools(_cancelling(Encrypted.__sub__), _no_minus)
    __rsub__ = _unless_bools(Encrypted.__rsub__, _no_minus)
    __lt__ = _operator(np.less, Encrypted.__lt__)
    __le__ = _operator(np.less_equal, Encrypted.__le__)
    __gt__ = _operator(np.greater, Encrypted.__gt__)
    __ge__ = _operator(np.greater_equal, Encrypted.__ge__)
    __eq__: Any = _operator(np.equal, Encrypted.__eq__)
    __ne__: Any = _operator(np.not_equal, Encrypted.__eq__)
    __and__, __rand__ = _operators(np.bitwise_and)
    __or__, __ror__ = _operators(np.bitwise_or)
    __xor__, __rxor__ = _operators(np.bitwise_xor)
    __matmul__, __rmatmul__ = _operators(np.matmul)
    __truediv__, __rtruediv__ = _operators(np.divide)
    __floordiv__, __rfloordiv__ = _operators(np.floor_divide)
    __mod__, __rmod__ = _operators(np.remainder)
    __divmod__, __rdivmod__ = _operators(np.divmod)
    __lshift__, __rlshift__ = _operators(np.left_shift)
    __rshift__, __rrshift__ = _operators(np.right_shift)

    __copy__ = Encrypted.__pos__
    __iadd__ = _in_place(operator.add)
    __isub__ = _in_place(operator.sub)
    __imul__ = _in_place(operator.mul)
    __itruediv__ = _in_place(operator.truediv)
    __ifloordiv__ = _in_place(operator.floordiv)
    __imod__ = _in_place(operator.mod)
    __ilshift__ = _in_place(operator.lshift)
    __irshift__ = _in_place(operator.rshift)
    __iand__ = _in_place(operator.and_)
    __ior__ = _in_place(operator.or_)
    __ixor__ = _in_place(operator.xor)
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
        return _public(dispatch.call_function(function, arguments, options))

    def __repr__(self) -> str:
        if isinstance(self._data, TracedArray):
            label = "=".join(self._memory.read(self._data).dtype.label)
            doing = "compiled" if self._data.evaluator.compiles else "planned"
            return f"<EncryptedArray shape={self._data.shape} {label}, being {doing}>"
        facts = f"shape={self.shape} {'='.join(self._data.dtype.label)}".rstrip()
        return self._describe(f"{facts} ciphertexts={len(self._data.ciphertexts())}")

    def _repr_html_(self) -> str:
        xs, label = self._data.ciphertexts(), " ".join(self._data.dtype.label)
        facts = [f"shape {self.shape}", f"{len(xs)} ciphertext{'s' * (len(xs) != 1)}", label]
        return encrypted_html(self, xs, filter(None, facts))

    def _read(self) -> Array:
        return self._memory.read(self._data)

    @property
    def _holds_indices(self) -> bool:
        """Whether each element is held as weights along one more axis, which decryption removes."""
        return isinstance(self._data.dtype, Indices)

    def _select(self, selection: Selection, is_reshape: bool = False) -> EncryptedArray:
        if self._holds_indices:
            lines, x = selection(np.arange(self.size).reshape(self.shape)), self._read()
            return EncryptedArray(x.select(lambda places: places.reshape(-1, x.shape[-1])[lines]))
        return EncryptedArray(*self._memory.select(self._data, selection, is_reshape))
