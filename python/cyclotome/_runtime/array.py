"""An encrypted array: NumPy's views and arithmetic, as the operations of `Op`."""

from __future__ import annotations

import functools
import math
import operator
from abc import abstractmethod
from collections.abc import Callable, Iterable, Sequence
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

from .._base import exact, intervals, ranges
from .._base.dtypes import DType, Field, Integer, Real, result_dtype
from .._base.integers import FOR_REALS, read_exact
from .._base.ranges import Range
from .._base.reals import read_numbers, read_reals, reciprocal
from .._base.trace import record
from .._base.values import Exact, Integers, Shape, is_operand
from .._circuits.products import product
from .._engine.base_ciphertext import AnyCtxt
from .._engine.ckks.privacy import has_integer_type
from .._engine.keys import BaseKeys, Keys
from .._engine.value import Operation, Value, multiply_then_drop
from .._ir.graph import Op
from .evaluators.base import Evaluator

Selection = Callable[[NDArray[Any]], Any]  # an index, a reshape or a transposition

_WITH_ENCRYPTED = {operator.add: Op.ADD, operator.sub: Op.SUBTRACT, operator.mul: Op.PRODUCTS}
_WITH_PLAIN = {
    operator.add: Op.ADD_PLAIN,
    operator.sub: Op.SUBTRACT_PLAIN,
    operator.mul: Op.MULTIPLY_PLAIN,
}
_NAMES = {operator.add: "sum", operator.sub: "difference", operator.mul: "product"}


class Array(Value):
    """The data behind `EncryptedArray`: a `PackedArray`, or one that is being traced."""

    evaluator: Evaluator
    dtype: DType

    @property
    @abstractmethod
    def shape(self) -> Shape: ...

    @property
    @abstractmethod
    def places(self) -> Integers:
        """A number of its own for each element, by which `view` and `take` name it."""

    @property
    @abstractmethod
    def block_count(self) -> int:
        """The blocks that it takes or, if it has no layout yet, the fewest that it could."""

    @abstractmethod
    def ciphertexts(self) -> Sequence[AnyCtxt]:
        """Return each block's ciphertext under the first plaintext modulus, then the next's."""

    @abstractmethod
    def view(self, places: Any) -> Array:
        """Return the elements at some of its places, each at most once."""

    @abstractmethod
    def take(self, places: Integers) -> Array:
        """Return copies of the elements at some of its places."""

    @abstractmethod
    def is_same_as(self, other: Array) -> bool:
        """Tell whether both are sure to have equal elements."""

    @abstractmethod
    def with_dtype(self, dtype: DType) -> Array: ...

    @abstractmethod
    def perform(
        self, op: Op, operands: Sequence[Any], argument: Any, dtype: DType, name: str
    ) -> Array:
        """Do as `compute` does, for operands of its own class."""

    @property
    def keys(self) -> BaseKeys:
        return self.evaluator.keys

    @property
    def is_in_field(self) -> bool:
        return isinstance(self.dtype, Field)

    @property
    def decrypted_dtype(self) -> np.dtype[Any]:
        if isinstance(self.dtype, Real):
            return np.dtype(np.float64)
        order = cast(Keys, self.keys).encoder.order if self.is_in_field else 1
        # Private bounds lie within one t, and so within int64.
        ends = exact.array(self.dtype.public_range or order - 1)
        return self.dtype.decrypted(ends).dtype

    @property
    def error_bound(self) -> float:
        """Integers are exact in every scheme, since CKKS's decryption rounds them."""
        is_real = isinstance(self.dtype, Real)
        return max(x.error_bound for x in self.ciphertexts()) if is_real else 0.0

    @property
    def ndim(self) -> int:
        return len(self.shape)

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    def astype(self, dtype: DType, operation: str) -> Array:
        """Return the same ciphertexts as the result of an operation, which t must hold."""
        self.evaluator.check_range(dtype, operation)
        return self.with_dtype(dtype)

    def check_levels(self, levels: int, operation: str) -> None:
        """Refuse an operation of several parts before its work, if its levels surely lack."""

    def modular(self) -> Array:
        """Drop the bounds of an intermediate value, whose wrapping around t does no harm."""
        return self.with_dtype(self.dtype.modular())

    def narrowed(self, bounds: Range) -> Range:
        """Return a range that holds every element, given one that does."""
        return bounds

    def zeros(self, shape: Shape) -> Array:
        """Return zeros under the same keys, which are exact if this array is."""
        self.evaluator.check_room_for(shape)
        return compute(Op.ZEROS, [self], shape, result_dtype("array", lambda _: (0, 0), self.dtype))

    def constant(self, values: Exact) -> Array:
        """Return plain values as a noiseless array under the same keys."""
        return self.zeros(values.shape) + values

    def read_plain(self, values: object) -> Exact:
        """Read an operand: as float64 if the result is real, else as int64 or Python integers."""
        limit = self.evaluator.element_limit
        if isinstance(self.dtype, Real):
            return read_reals(values, *limit)
        if self.evaluator.has_reals and isinstance(self.dtype, Integer):
            return read_numbers(values, *limit)
        integers = read_exact(values, *limit)
        if self.is_in_field:
            return cast(Keys, self.keys).encoder.check_elements(integers)
        return integers

    def disguise(self, values: Exact, given: object) -> Exact:
        """Have factors that were read from ``given`` go by its type: only ints count as whole."""
        is_float = values.dtype.kind == "f" and not has_integer_type(given)
        return self.evaluator.disguise(values) if is_float else values

    # Views, which touch no ciphertext.

    def reshape(self, *shape: Any) -> Array:
        return self.rearrange(lambda places: places.reshape(*shape))

    def transpose(self, *axes: Any) -> Array:
        return self.rearrange(lambda places: places.transpose(*axes))

    def rearrange(self, selection: Selection) -> Array:
        """Do as `select` does, for a selection that is known to repeat no element."""
        return self.view(selection(self.places))

    def __getitem__(self, index: Any) -> Array:
        return self.select(operator.itemgetter(index))

    def select(self, selection: Selection) -> Array:
        """An index that repeats an element has to copy it, and any other gives a view."""
        places = selection(self.places)
        if np.may_share_memory(places, self.places) or len(np.unique(places)) == places.size:
            return self.view(places)
        return record("take", lambda: self.take(places))

    def broadcast_to(self, shape: Shape) -> Array:
        """Repeat it along new axes and those of length 1, in whatever layout is cheapest."""
        self.evaluator.check_room_for(shape := np.broadcast_shapes(shape))
        if math.prod(shape) <= self.size:
            return self.view(np.broadcast_to(self.places, shape))
        zeros = np.broadcast_to(0, shape)
        spread = self.apply(operator.add, zeros).with_plain_operand(self.has_plain_operand)
        return spread.with_dtype(self.dtype)

    # Arithmetic, with broadcasting.

    def apply(self, operation: Operation, other: object) -> Array:
        if not isinstance(other, Array):
            if not is_operand(other):
                return NotImplemented  # type: ignore[no-any-return]
            return self._apply_plain(operation, self.read_plain(other), other)
        if operation in (operator.mul, multiply_then_drop):
            return self.sum_of_products([(self, other)], operation is multiply_then_drop)
        name, rule = _NAMES[operation], functools.partial(ranges.combine, operation)
        dtype = result_dtype(name, rule, self.dtype, other.dtype)
        return _elementwise(_WITH_ENCRYPTED[operation], [self, other], None, dtype, name)

    @classmethod
    def sum_of_products(
        cls, pairs: Sequence[tuple[Array, Array]], then_drop: bool = False
    ) -> Array:
        def rule(*bounds: Range) -> Range:
            squares = (x.is_same_as(y) for x, y in pairs)
            terms = map(ranges.product, bounds[::2], bounds[1::2], squares)
            return functools.reduce(functools.partial(ranges.combine, operator.add), terms)

        factors = [x for pair in pairs for x in pair]
        dtype = result_dtype("product", rule, *(x.dtype for x in factors))
        return _elementwise(Op.PRODUCTS, factors, then_drop, dtype, "product")

    @classmethod
    def product_of(cls, factors: Iterable[Array], tick: Callable[[], None] = lambda: None) -> Array:
        """Multiply one or more arrays, at the least depth."""
        return product(factors, tick)

    def __pow__(self, exponent: int) -> Array:
        rule = functools.partial(ranges.power, exponent=exponent)
        real_rule = functools.partial(intervals.power, exponent=exponent)
        dtype = result_dtype("power", rule, self.dtype, real_rule=real_rule)
        self.evaluator.check_range(dtype, "power")
        self.check_levels(max(exponent - 1, 0).bit_length(), "power")
        return Value.__pow__(self.modular(), exponent).with_dtype(dtype)

    def divided_by(self, divisors: object) -> Array:
        """Multiply by the reciprocals of plain values, which gives reals."""
        if not self.evaluator.has_reals:
            raise TypeError(
                "Encrypted integers have no division (/). Divide after decrypting, or use "
                f"cy.lookup on a small range. {FOR_REALS}"
            )
        factors = reciprocal(read_reals(divisors, *self.evaluator.element_limit))
        return self._apply_plain(operator.mul, factors, divisors)

    def _apply_plain(self, operation: Operation, values: Exact, given: object) -> Array:
        name, shape = _NAMES[operation], np.broadcast_shapes(self.shape, values.shape)
        rule = functools.partial(ranges.combine, operation)
        dtype = result_dtype(name, rule, self.dtype, self.dtype.of_plain(values))
        if 0 in shape:
            return _empty(self, shape, dtype).with_plain_operand()
        if shape != self.shape:
            self.evaluator.check_room_for(shape)
        argument = self.disguise(values, given) if operation is operator.mul else values
        return compute(_WITH_PLAIN[operation], [self], argument, dtype, name).with_plain_operand()


def evaluator_of(arrays: Iterable[Array]) -> Evaluator:
    """Return what computes on these arrays, which must be under one key pair."""
    return functools.reduce(lambda a, b: a.joined_with(b), (x.evaluator for x in arrays))


def compute(
    op: Op, operands: Sequence[Array], argument: Any, dtype: DType, name: str | None = None
) -> Array:
    """Perform an operation whose result has this dtype. ``name`` is the one that users know."""
    evaluator_of(operands)
    return operands[0].perform(op, operands, argument, dtype, name or op.value)


def _elementwise(op: Op, operands: list[Array], argument: Any, dtype: DType, name: str) -> Array:
    shape = np.broadcast_shapes(*dict.fromkeys(x.shape for x in operands))
    evaluator_of(operands).check_room_for(shape)
    if 0 in shape:
        return _empty(next((x for x in operands if x.dtype is dtype), operands[0]), shape, dtype)
    return compute(op, operands, argument, dtype, name)


def _empty(like: Array, shape: Shape, dtype: DType) -> Array:
    """Return a result with no elements. It keeps its operand's bounds, unless it is real."""
    empty = like.view(np.empty(shape, dtype=np.int64))
    return empty.with_dtype(dtype) if isinstance(dtype, Real) else empty
