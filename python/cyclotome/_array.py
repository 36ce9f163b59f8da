"""Encrypted integer arrays of any shape and size."""

from __future__ import annotations

import contextlib
import functools
import math
import operator
from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, NoReturn, SupportsIndex

import numpy as np

from . import _ranges
from ._bounds import Bounds, derive
from ._ciphertext import Ciphertext
from ._encrypted import Encrypted, Operation, multiply_onward
from ._errors import MissingKeyError, NoiseBudgetError, UnsupportedAttribute
from ._evaluator import Block, Evaluator
from ._html import encrypted_html
from ._packing import elementwise, moves, sums
from ._packing.circuit import Algorithm
from ._packing.layout import Layout, Packed, Shape, dense_count
from ._ranges import Range
from ._trace import traced
from ._values import Exact, is_operand, read_exact
from ._views import Overwrites, Selection

if TYPE_CHECKING:
    from ._keys import Context

Axes = SupportsIndex | tuple[SupportsIndex, ...] | None

_NAMES = {operator.add: "sum", operator.sub: "difference", operator.mul: "product"}


def _apply_ufunc(
    _: object, ufunc: np.ufunc, method: str, *operands: object, **options: object
) -> EncryptedArray:
    from ._numpy import apply_ufunc  # which builds on this module

    return apply_ufunc(ufunc, method, operands, options)


def _matrix_product(a: object, b: object) -> EncryptedArray:
    from ._matmul import matmul  # which builds on this module

    usable = all(isinstance(x, EncryptedArray) or is_operand(x) for x in (a, b))
    return matmul(a, b) if usable else NotImplemented


def _in_place(operation: Callable[[Any, Any], Any]) -> Callable[[EncryptedArray, Any], Any]:
    """Make an operator such as ``+=``, whose result is a new value."""

    def apply(x: EncryptedArray, other: object) -> Any:
        result = operation(x, other)
        x._overwrites.write()
        return result

    return apply


class Facts(NamedTuple):
    """What an array knows of itself, beside its ciphertexts and their layout."""

    bounds: Bounds | None  # None for arithmetic modulo t
    depth: int = 0  # the levels spent since it was encrypted or loaded
    of_bytes: bool = False  # whether it decrypts to uint8, as a state of AES does
    has_plain_operand: bool = False
    is_outgoing: bool = False


class _UfuncHook:
    """NumPy asks the class for ``__array_ufunc__``. A masked array asks the instance, and hands
    over its operators only if it finds None."""

    def __get__(self, instance: object, owner: type) -> object:
        return _apply_ufunc if instance is None else None


class EncryptedArray(Encrypted):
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

    __module__ = "cyclotome"
    __slots__ = ("_contents", "_evaluator", "_facts", "_overwrites")

    def __init__(self, evaluator: Evaluator, packed: Packed[Block], facts: Facts) -> None:
        if facts.has_plain_operand and facts.bounds and not evaluator.moduli:
            facts = facts._replace(bounds=facts.bounds.allowing_for_storage())
        self._evaluator = evaluator
        self._contents = packed  # for its shape and its views; `_packed` is for its values
        self._facts = facts
        self._overwrites = Overwrites()
        self._forms = {}

    @property
    def shape(self) -> Shape:
        """The length of each axis. Like the size, it is public."""
        return self._contents.shape

    @property
    def ndim(self) -> int:
        """The number of axes."""
        return len(self.shape)

    @property
    def size(self) -> int:
        """The number of elements."""
        return self._contents.layout.size

    @property
    def range(self) -> Range | None:
        """Public bounds ``(low, high)`` on every element, or ``None`` if none were declared."""
        return self._bounds.public if self._bounds else None

    @property
    def T(self) -> EncryptedArray:
        """The array with its axes reversed. Like any view, it touches no ciphertext."""
        return self._select(np.transpose)

    def reshape(self, *shape: Any, order: Any = "C") -> EncryptedArray:
        """Return a view with another shape, in which one length may be -1."""
        if order not in ("C", "F"):
            raise TypeError(f"An encrypted array has no order {order!r}: give 'C' or 'F'.")
        return self._select(lambda places: places.reshape(*shape, order=order))

    @traced("sum")
    def sum(self, axis: Axes = None, *, keepdims: bool = False) -> EncryptedArray:
        """Add the elements along some axes, or all of them.

        L terms take about log2(L) rotations, and as many bits of noise budget. A sum of everything
        takes no level. One along an axis may take one, if its lines wrap around the slots.
        """
        rows, shape = self._as_rows(axis, keepdims)
        if not self.size:
            return self._zeros(shape)
        bounds = derive("sum", functools.partial(_ranges.times, rows.shape[1]), self._bounds)
        return compute("sum", sums.row_sums, [rows], bounds)._in_shape(shape)

    @traced("compact")
    def compact(self) -> EncryptedArray:
        """Return the same values in the fewest bytes, for a reply. Do it last.

        The ciphertexts get the least modulus that still decrypts. Elements that are strewn over
        many are first gathered into few, if there is a level and there are keys for that.
        """
        is_sparse = self._packed.layout.is_sparse

        def make() -> EncryptedArray:
            if is_sparse and self._evaluator.packs_replies:
                with contextlib.suppress(NoiseBudgetError, MissingKeyError):
                    packed = compute("reply", moves.pack, [self], self._bounds)._packed
                    return self._with(packed, is_outgoing=False)._reply("compact")
            return self._reply("compact")

        return self._form("compact", make)._with()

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
            return self._select(operator.itemgetter(index), places)
        self._overwrites.select(self.shape, operator.itemgetter(index))
        readable = EncryptedArray(self._evaluator, self._contents, self._facts)
        return readable._take(self._contents.layout.with_places(places))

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
        return _matrix_product(self, other)

    def __rmatmul__(self, other: object) -> EncryptedArray:
        return _matrix_product(other, self)

    def __pow__(self, exponent: object) -> EncryptedArray:
        """Raise to a plain power, at the least depth."""
        rule = functools.partial(_ranges.power, exponent=self._read_exponent(exponent))
        if bounds := derive("power", rule, self._bounds):
            self._evaluator.admit(bounds, "power")
        return Encrypted.__pow__(self._with(bounds=None), exponent)._with(bounds=bounds)

    def __pos__(self) -> EncryptedArray:
        return self._with()

    def __copy__(self) -> EncryptedArray:
        """Return the same ciphertexts, which no in-place operator on this array affects."""
        twin = self._with()
        twin._forms = self._forms
        return twin

    def __deepcopy__(self, memo: object) -> EncryptedArray:
        return self.__copy__()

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
        from ._numpy import apply_function

        return apply_function(function, types, arguments, options)

    def __repr__(self) -> str:
        facts = f"shape={self.shape}"
        if self.range:
            facts += f" range={_ranges.show(self.range)}"
        elif not self._bounds:
            facts += " modular"
        if not self._has_keys:
            return f"<EncryptedArray {facts}, being planned>"
        return self._describe(f"{facts} ciphertexts={len(self._ciphertexts())}")

    def _repr_html_(self) -> str:
        count = len(self._ciphertexts())
        facts = [f"shape {self.shape}", f"{count} ciphertext{'s' * (count != 1)}"]
        if self.range:
            facts.append(f"range {_ranges.show(self.range)}")
        elif not self._bounds:
            facts.append("modular")
        return encrypted_html(self, facts)

    @property
    def _context(self) -> Context:
        return self._evaluator.context

    @property
    def _holds_elements(self) -> bool:
        return self._evaluator.has_field

    @property
    def _packed(self) -> Packed[Block]:
        self._overwrites.check()
        return self._contents

    @property
    def _places(self) -> Exact:
        return self._contents.places

    @property
    def _decrypted_shape(self) -> Shape:
        return self.shape

    @property
    def _bounds(self) -> Bounds | None:
        return self._facts.bounds

    @property
    def _has_plain_operand(self) -> bool:
        return self._facts.has_plain_operand

    @property
    def _has_keys(self) -> bool:
        return bool(self._evaluator.moduli)

    @property
    def _levels_spent(self) -> int:
        return self._facts.depth

    @property
    def _reserve(self) -> float:
        # A dry run has no noise, and the planned run must take the same steps.
        return -self._levels_spent if self._evaluator.planned else self.noise_budget

    def _ciphertexts(self) -> tuple[Ciphertext, ...]:
        """Return each block's ciphertext under the first plaintext modulus, then the next's."""
        lanes = enumerate(self._context._lanes)
        blocks = self._contents.blocks
        return tuple(Ciphertext(lane, block[i], "slots") for i, lane in lanes for block in blocks)

    def _holding(self, ciphertexts: Sequence[Ciphertext]) -> EncryptedArray:
        blocks = tuple((x._engine,) for x in ciphertexts)
        packed = Packed(blocks, self._packed.layout, self._packed.padding)
        return self._with(packed, is_outgoing=False)

    def _with(self, packed: Packed[Block] | None = None, /, **facts: Any) -> EncryptedArray:
        """Return a new array like this one, but for other blocks, places or facts."""
        own = self._packed
        return EncryptedArray(self._evaluator, packed or own, self._facts._replace(**facts))

    def _with_plain_operand(self, has_one: bool = True) -> EncryptedArray:
        return self._with(has_plain_operand=has_one, is_outgoing=False)

    def _select(self, selection: Selection, places: Any = None) -> EncryptedArray:
        """Return what NumPy gives for an index, a reshape or a transposition: a view, or a copy."""
        view = self._unchecked_view(selection(self._places) if places is None else places)
        view._overwrites = self._overwrites.select(self.shape, selection)
        return view

    def _view(self, places: Any) -> EncryptedArray:
        """Return a new array of some of these places, each at most once."""
        self._overwrites.check()
        return self._unchecked_view(places)

    def _unchecked_view(self, places: Any) -> EncryptedArray:
        packed = self._contents.view(places)
        is_outgoing = self._facts.is_outgoing and packed.layout.size == self.size
        facts = self._facts._replace(is_outgoing=is_outgoing)
        return EncryptedArray(self._evaluator, packed, facts)

    def _in_shape(self, shape: Shape) -> EncryptedArray:
        return self._view(self._places.reshape(shape))

    @traced("take")
    def _take(self, places: Layout) -> EncryptedArray:
        return compute("index", moves.take, [self], self._bounds, False, places=places)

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
        """Return zeros under the same key, which are exact if this array is."""
        evaluator = self._evaluator
        evaluator.check_room(dense_count(math.prod(shape), evaluator.n))
        any_block = Packed(self._packed.blocks[:1], Layout.dense((), evaluator.n), None)
        (zero,) = (self._with(any_block, bounds=None) * 0)._packed.blocks
        layout = Layout.dense(shape, evaluator.n)
        zeros = Packed((zero,) * layout.count, layout, 0)
        return result_of([self], evaluator, zeros, derive("array", lambda _: (0, 0), self._bounds))

    def _read_plain(self, values: object) -> Exact:
        """Read an operand exactly: as int64, or else as Python integers."""
        most = self._evaluator.most_blocks * self._evaluator.n
        exact = read_exact(values, most, too_many(most))
        return self._context._encoder.elements(exact) if self._holds_elements else exact

    def _outgoing(self) -> EncryptedArray:
        """Also mask the unused slots, and round the range outward."""
        self._overwrites.check()

        def make() -> EncryptedArray:
            x = compute("reply", elementwise.scrub, [self], self._bounds, False)
            bounds, step = self._bounds, "conceal"
            if self._has_plain_operand:
                bounds, step = bounds and bounds.rounded(self._evaluator.widest), "hide_operands"
            x = x._each_block("reply", step)
            return self._with(x._packed, bounds=bounds, has_plain_operand=False, is_outgoing=True)

        return self if self._facts.is_outgoing else self._form("outgoing", make)

    def _reply(self, name: str, *arguments: int) -> EncryptedArray:
        x = self._outgoing()
        return x._with(x._each_block(name, name, *arguments)._packed)

    def _each_block(self, name: str, step: str, argument: int | None = None) -> EncryptedArray:
        options = {"step": step, "argument": argument}
        return compute(name, elementwise.each_block, [self], self._bounds, False, **options)

    def _apply(self, operation: Operation, other: object) -> EncryptedArray:
        onward = operation is multiply_onward
        operation = operator.mul if onward else operation
        name = _NAMES[operation]
        if not isinstance(other, EncryptedArray):
            if not is_operand(other):
                return NotImplemented  # type: ignore[no-any-return]
            return self._apply_plain(operation, self._read_plain(other))._with_plain_operand()
        if operation is operator.mul:
            return self._inner_product([(self, other)], onward)
        rule = functools.partial(_ranges.combine, operation)
        bounds = derive(name, rule, self._bounds, other._bounds)
        return _elementwise(name, elementwise.add, [self, other], bounds, operation=operation)

    def _apply_plain(self, operation: Operation, values: Exact) -> EncryptedArray:
        name = _NAMES[operation]
        shape = np.broadcast_shapes(self.shape, values.shape)
        if 0 in shape:
            return self._view(np.empty(shape, dtype=np.int64))
        rule = functools.partial(_ranges.combine, operation, b=_ranges.of_values(values))
        bounds, x = derive(name, rule, self._bounds), self
        if math.prod(shape) > self.size:
            self._evaluator.check_room(dense_count(math.prod(shape), self._evaluator.n))
            x = compute(name, moves.broadcast, [x], self._bounds, shape=shape)
        elif shape != self.shape:
            x = x._in_shape(shape)
        if values.size == 1:
            options = {"operation": operation, "scalar": values.item()}
            return compute(name, elementwise.with_scalar, [x], bounds, False, **options)
        options = {"operation": operation, "values": values}
        return compute(name, elementwise.with_plain, [x], bounds, False, **options)

    @classmethod
    def _inner_product(
        cls, pairs: Sequence[tuple[EncryptedArray, EncryptedArray]], onward: bool = False
    ) -> EncryptedArray:
        def rule(*ranges: Range) -> Range:
            squares = (are_the_same(x, y) for x, y in pairs)
            terms = map(_ranges.product, ranges[::2], ranges[1::2], squares)
            return functools.reduce(functools.partial(_ranges.combine, operator.add), terms)

        factors = [x for pair in pairs for x in pair]
        bounds = derive("product", rule, *(x._bounds for x in factors))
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
    bounds: Bounds | None,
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
    bounds: Bounds | None,
    levels: int = 0,
) -> EncryptedArray:
    """Make the array that comes so many levels after these. It is of bytes if they all are."""
    facts = Facts(
        bounds,
        depth=max(x._levels_spent for x in operands) + levels,
        of_bytes=all(x._facts.of_bytes for x in operands),
        has_plain_operand=any(x._has_plain_operand for x in operands),
    )
    return EncryptedArray(evaluator, packed, facts)


def _elementwise(
    name: str, algorithm: Algorithm, operands: list[EncryptedArray], bounds: Any, **options: Any
) -> EncryptedArray:
    shape = np.broadcast_shapes(*dict.fromkeys(x.shape for x in operands))
    evaluator = evaluator_of(operands)
    if 0 in shape:
        widest = min(operands, key=lambda x: x._facts.of_bytes)
        return widest._view(np.empty(shape, dtype=np.int64))
    evaluator.check_room(dense_count(math.prod(shape), evaluator.n))
    return compute(name, algorithm, operands, bounds, **options)
