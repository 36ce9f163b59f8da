"""Encrypted integer arrays of any shape and size."""

from __future__ import annotations

import contextlib
import functools
import math
import operator
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any, NoReturn, SupportsIndex

import numpy as np

from . import _ranges
from ._ciphertext import Ciphertext
from ._encrypted import Encrypted, Operation, multiply_onward
from ._errors import MissingKeyError, NoiseBudgetError
from ._evaluator import Block, Evaluator
from ._html import encrypted_html
from ._packing import elementwise, moves, sums
from ._packing.circuit import Algorithm
from ._packing.layout import Layout, Packed, Shape, dense_count
from ._ranges import Range
from ._trace import traced
from ._values import Exact, is_plain, read_exact

if TYPE_CHECKING:
    from ._keys import Context

Axes = SupportsIndex | tuple[SupportsIndex, ...] | None

_NAMES = {operator.add: "sum", operator.sub: "difference", operator.mul: "product"}


def _apply_ufunc(
    _: object, ufunc: np.ufunc, method: str, *operands: object, **options: object
) -> EncryptedArray:
    from ._numpy import apply_ufunc  # which builds on this module

    return apply_ufunc(ufunc, method, operands, options)


class _Unsupported(AttributeError, TypeError):
    """What an array lacks is a TypeError, and ``hasattr`` still works."""


class _UfuncHook:
    """NumPy asks the class for ``__array_ufunc__``. A masked array asks the instance, and hands
    over its operators only if it finds None."""

    def __get__(self, instance: object, owner: type) -> object:
        return _apply_ufunc if instance is None else None


class EncryptedArray(Encrypted):
    """An encrypted integer array, with NumPy's meaning. Make one with ``encrypt``.

    It has ``+``, ``-``, ``*``, ``**`` and ``@`` with broadcasting, indexing, `reshape`, `T` and
    `sum`. It answers ``np.sum``, ``np.prod``, ``np.dot``, ``np.roll``, ``np.concatenate``,
    ``np.stack`` and ``np.square``. Arithmetic is modulo t, unless the array has a `range`.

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

    __slots__ = ("_depth", "_evaluator", "_of_bytes", "_packed", "_range", "_scrubbed")

    def __init__(
        self,
        evaluator: Evaluator,
        packed: Packed[Block],
        bounds: Range | None,
        depth: int = 0,
        scrubbed: bool = False,
        of_bytes: bool = False,
    ) -> None:
        self._evaluator = evaluator
        self._packed = packed
        self._range = bounds
        self._depth = depth  # the levels spent since it was encrypted or loaded
        self._scrubbed = scrubbed  # whether its unused slots are known to tell nothing
        self._of_bytes = of_bytes  # whether it decrypts to uint8, as a state of AES does

    @property
    def shape(self) -> Shape:
        """The length of each axis. Like the size, it is public."""
        return self._packed.shape

    @property
    def ndim(self) -> int:
        """The number of axes."""
        return len(self.shape)

    @property
    def size(self) -> int:
        """The number of elements."""
        return self._packed.layout.size

    @property
    def range(self) -> Range | None:
        """Public bounds ``(low, high)`` on every element, or ``None`` for arithmetic modulo t."""
        return self._range

    @property
    def T(self) -> EncryptedArray:
        """The array with its axes reversed. Like any view, it touches no ciphertext."""
        return self._view(self._places.T)

    def reshape(self, *shape: Any, order: Any = "C") -> EncryptedArray:
        """Return a view with another shape, in which one length may be -1."""
        if order not in ("C", "F"):
            raise TypeError(f"An encrypted array has no order {order!r}: give 'C' or 'F'.")
        return self._view(self._places.reshape(*shape, order=order))

    @traced("sum")
    def sum(self, axis: Axes = None, *, keepdims: bool = False) -> EncryptedArray:
        """Add the elements along some axes, or all of them.

        L terms take about log2(L) rotations, and as many bits of noise budget. A sum of everything
        takes no level. One along an axis may take one, if its lines wrap around the slots.
        """
        rows, shape = self._as_rows(axis, keepdims)
        bounds = self._range and _ranges.times(rows.shape[1], self._range)
        if not self.size:
            return self._zeros(shape)
        return compute("sum", sums.row_sums, [rows], bounds).reshape(shape)

    @traced("compact")
    def compact(self) -> EncryptedArray:
        """Return the same values in the fewest bytes, for a reply. Do it last.

        The ciphertexts get the least modulus that still decrypts. Elements that are strewn over
        many are first gathered into few, if there is a level and there are keys for that.
        """
        if self._packed.layout.is_sparse and self._evaluator.packs_replies:
            with contextlib.suppress(NoiseBudgetError, MissingKeyError):
                packed = compute("reply", moves.pack, [self], self._range)._packed
                return self._with(packed, scrubbed=False)._reply("compact")
        return self._reply("compact")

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
        places = self._places[index]
        basic = all(isinstance(part, int | slice | None) or part is ... for part in parts)
        if basic or len(np.unique(places)) == places.size:
            return self._view(places)
        return self._take(self._packed.layout.with_places(places))

    if not TYPE_CHECKING:  # where it would hide every misspelt name

        def __getattr__(self, name: str) -> NoReturn:
            raise _Unsupported(
                f"An encrypted array has no attribute {name!r}. It has reshape, T and sum, and "
                "answers some of NumPy's functions."
            )

    def __matmul__(self, other: object) -> EncryptedArray:
        return _apply_ufunc(self, np.matmul, "__call__", self, other)

    def __rmatmul__(self, other: object) -> EncryptedArray:
        return _apply_ufunc(self, np.matmul, "__call__", other, self)

    def __pow__(self, exponent: object) -> EncryptedArray:
        """Raise to a plain power, at the least depth."""
        if self._range is None:
            return super().__pow__(exponent)
        bounds = _ranges.power(self._range, self._read_exponent(exponent))
        self._evaluator.admit(bounds, "power")
        return (self._with_range(None) ** exponent)._with_range(bounds)

    __array_ufunc__: Any = _UfuncHook()

    def __array_function__(
        self, function: Any, types: object, arguments: Sequence[Any], options: dict[str, Any]
    ) -> Any:
        from ._numpy import apply_function

        return apply_function(function, arguments, options)

    def __repr__(self) -> str:
        facts = f"shape={self.shape}"
        if self._range:
            facts += f" range={_ranges.show(self._range)}"
        if not self._evaluator.moduli:
            return f"<EncryptedArray {facts}, being planned>"
        return self._describe(f"{facts} ciphertexts={len(self._ciphertexts())}")

    def _repr_html_(self) -> str:
        count = len(self._ciphertexts())
        facts = [f"shape {self.shape}", f"{count} ciphertext{'s' * (count != 1)}"]
        if self._range:
            facts.append(f"range {_ranges.show(self._range)}")
        return encrypted_html(self, facts)

    @property
    def _context(self) -> Context:
        return self._evaluator.context

    @property
    def _holds_elements(self) -> bool:
        return self._evaluator.has_field

    @property
    def _places(self) -> Exact:
        return self._packed.places

    @property
    def _reserve(self) -> float:
        # A dry run has no noise, and the planned run must take the same steps.
        return -self._depth if self._evaluator.planned else self.noise_budget

    def _ciphertexts(self) -> tuple[Ciphertext, ...]:
        """Return each block's ciphertext under the first plaintext modulus, then the next's."""
        lanes = enumerate(self._context._lanes)
        blocks = self._packed.blocks
        return tuple(Ciphertext(lane, block[i], "slots") for i, lane in lanes for block in blocks)

    def _holding(self, ciphertexts: Sequence[Ciphertext]) -> EncryptedArray:
        blocks = tuple((x._engine,) for x in ciphertexts)
        packed = Packed(blocks, self._packed.layout, self._packed.padding)
        return self._with(packed, self._scrubbed)

    def _view(self, places: Any) -> EncryptedArray:
        packed = self._packed.view(places)
        scrubbed = self._scrubbed and packed.layout.size == self.size
        return self._with(packed, scrubbed)

    def _with(self, packed: Packed[Block], scrubbed: bool) -> EncryptedArray:
        """Return the same kind of array, in other blocks or places."""
        facts = (self._range, self._depth, scrubbed, self._of_bytes)
        return EncryptedArray(self._evaluator, packed, *facts)

    def _as_bytes(self, of_bytes: bool = True) -> EncryptedArray:
        return EncryptedArray(self._evaluator, self._packed, None, self._depth, of_bytes=of_bytes)

    @traced("take")
    def _take(self, places: Layout) -> EncryptedArray:
        return compute("index", moves.take, [self], self._range, False, places=places)

    def _with_range(self, bounds: Range | None) -> EncryptedArray:
        facts = (self._depth, self._scrubbed, self._of_bytes)
        return EncryptedArray(self._evaluator, self._packed, bounds, *facts)

    def _as_rows(self, axis: Axes, keepdims: bool) -> tuple[EncryptedArray, Shape]:
        """Return a matrix with a row for each result of a reduction, and the shape of those."""
        axes: Any = tuple(range(self.ndim)) if axis is None else axis
        if not isinstance(axes, tuple):  # NumPy takes the axis 0 of an array that has none
            axes = () if not self.ndim and operator.index(axes) in (0, -1) else (axes,)
        if self.ndim and len({operator.index(i) % self.ndim for i in axes}) < len(axes):
            np.zeros((1,) * self.ndim).sum(axes)  # which names the fault
        moved = np.moveaxis(self._places, axes, range(-len(axes), 0))
        shape = moved.shape[: self.ndim - len(axes)]
        rows = self._view(moved.reshape(math.prod(shape), math.prod(moved.shape[len(shape) :])))
        if keepdims:
            gone = {operator.index(i) % self.ndim for i in axes}
            shape = tuple(1 if i in gone else length for i, length in enumerate(self.shape))
        return rows, shape

    def _zeros(self, shape: Shape) -> EncryptedArray:
        """Return zeros under the same key, with a range if this array has one."""
        evaluator = self._evaluator
        evaluator.check_room(dense_count(math.prod(shape), evaluator.n))
        any_block = Packed(self._packed.blocks[:1], Layout.dense((), evaluator.n), None)
        (zero,) = (EncryptedArray(evaluator, any_block, None) * 0)._packed.blocks
        layout = Layout.dense(shape, evaluator.n)
        zeros = Packed((zero,) * layout.count, layout, 0)
        return result_of([self], evaluator, zeros, self._range and (0, 0))

    def _read_plain(self, values: object) -> Exact:
        """Read an operand exactly: as int64, or else as Python integers."""
        most = self._evaluator.most_blocks * self._evaluator.n
        exact = read_exact(values, most, too_many(most))
        return self._context._encoder.elements(exact) if self._holds_elements else exact

    def _for_sending(self) -> EncryptedArray:
        """Return the same array, with nothing to be read in its unused slots."""
        if self._scrubbed:
            return self
        x = compute("reply", elementwise.scrub, [self], self._range, False)
        return self._with(x._packed, scrubbed=True)

    def _reply(self, name: str, *arguments: int) -> EncryptedArray:
        x = self._for_sending()
        step = {"step": name, "argument": next(iter(arguments), None)}
        x = compute(name, elementwise.each_block, [x], x._range, False, **step)
        return self._with(x._packed, scrubbed=True)

    def _apply(self, operation: Operation, other: object) -> EncryptedArray:
        onward = operation is multiply_onward
        operation = operator.mul if onward else operation
        name = _NAMES[operation]
        if not isinstance(other, EncryptedArray):
            if isinstance(other, Encrypted) or not is_plain(other):
                return NotImplemented  # type: ignore[no-any-return]
            return self._apply_plain(operation, self._read_plain(other))
        if operation is operator.mul:
            return self._inner_product([(self, other)], onward)
        ranges = _ranges.all_or_none([self._range, other._range], name)
        bounds = ranges and _ranges.combine(operation, *ranges)
        return _elementwise(name, elementwise.add, [self, other], bounds, operation=operation)

    def _apply_plain(self, operation: Operation, values: Exact) -> EncryptedArray:
        name = _NAMES[operation]
        shape = np.broadcast_shapes(self.shape, values.shape)
        if 0 in shape:
            return self._view(np.empty(shape, dtype=np.int64))
        bounds = self._range and _ranges.combine(operation, self._range, _ranges.of_values(values))
        x = self
        if math.prod(shape) > self.size:
            self._evaluator.check_room(dense_count(math.prod(shape), self._evaluator.n))
            x = compute(name, moves.broadcast, [x], self._range, shape=shape)
        elif shape != self.shape:
            x = x.reshape(shape)
        if values.size == 1:
            options = {"operation": operation, "scalar": values.item()}
            return compute(name, elementwise.with_scalar, [x], bounds, False, **options)
        options = {"operation": operation, "values": values}
        return compute(name, elementwise.with_plain, [x], bounds, False, **options)

    @classmethod
    def _inner_product(
        cls, pairs: Sequence[tuple[EncryptedArray, EncryptedArray]], onward: bool = False
    ) -> EncryptedArray:
        factors = [x for pair in pairs for x in pair]
        bounds = None
        if ranges := _ranges.all_or_none((x._range for x in factors), "product"):
            squares = (are_the_same(x, y) for x, y in pairs)
            terms = map(_ranges.product, ranges[::2], ranges[1::2], squares)
            bounds = functools.reduce(functools.partial(_ranges.combine, operator.add), terms)
        return _elementwise("product", elementwise.products, factors, bounds, onward=onward)


def too_many(most: int) -> str:
    """Explain the limit on the elements of an array."""
    return f"this machine's memory holds the ciphertexts of {most}. Work on them in parts"


def are_the_same(x: EncryptedArray, y: EncryptedArray) -> bool:
    """Tell whether two arrays have the very same ciphertexts, laid out alike."""
    a, b = x._packed, y._packed
    return all(map(operator.is_, a.blocks, b.blocks)) and a.layout == b.layout


def evaluator_of(arrays: Sequence[EncryptedArray]) -> Evaluator:
    """Return what computes on these arrays, which must be under one key."""
    return functools.reduce(lambda a, b: a.joined_with(b), (x._evaluator for x in arrays))


def compute(
    name: str,
    algorithm: Algorithm,
    operands: Sequence[EncryptedArray],
    bounds: Range | None,
    recurring: bool = True,
    /,
    **options: Any,
) -> EncryptedArray:
    """Run an algorithm of `_packing` for the named operation, whose result has these bounds.

    The circuit of a ``recurring`` one is kept for the next operands with the same layouts.
    """
    evaluator = evaluator_of(operands)
    if bounds:
        evaluator.admit(bounds, name)
    packed = [x._packed for x in operands]
    program = (evaluator.recall if recurring else evaluator.compile)(algorithm, packed, **options)
    result = evaluator.run(program, packed, name)
    return result_of(operands, evaluator, result, bounds, program.depth)


def result_of(
    operands: Sequence[EncryptedArray],
    evaluator: Evaluator,
    packed: Packed[Block],
    bounds: Range | None,
    levels: int = 0,
) -> EncryptedArray:
    """Make the array that comes so many levels after these. It is of bytes if they all are."""
    depth = max(x._depth for x in operands) + levels
    of_bytes = all(x._of_bytes for x in operands)
    return EncryptedArray(evaluator, packed, bounds, depth, of_bytes=of_bytes)


def _elementwise(
    name: str, algorithm: Algorithm, operands: list[EncryptedArray], bounds: Any, **options: Any
) -> EncryptedArray:
    shape = np.broadcast_shapes(*dict.fromkeys(x.shape for x in operands))
    evaluator = evaluator_of(operands)
    if 0 in shape:
        widest = min(operands, key=lambda x: x._of_bytes)
        return widest._view(np.empty(shape, dtype=np.int64))
    evaluator.check_room(dense_count(math.prod(shape), evaluator.n))
    return compute(name, algorithm, operands, bounds, **options)
