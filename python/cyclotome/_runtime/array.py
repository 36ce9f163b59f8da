"""An encrypted array: its views, its arithmetic element by element, and its outgoing forms."""

from __future__ import annotations

import contextlib
import functools
import math
import operator
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from .._base import ranges
from .._base.dtypes import DType, Field, result_dtype
from .._base.errors import MissingKeyError, NoiseBudgetError
from .._base.ranges import Range
from .._base.trace import record
from .._base.values import Exact, Integers, Shape, is_operand, read_exact
from .._engine.ciphertext import Ctxt, noisiest
from .._engine.keys import Keys
from .._engine.value import Operation, Value, multiply_then_drop
from .._ir.builder import Algorithm
from .._ir.layout import Layout, Packed
from .._lowering import elementwise, moves
from .evaluator import Block, Evaluator

_NAMES = {operator.add: "sum", operator.sub: "difference", operator.mul: "product"}


@dataclass(eq=False, repr=False)
class Array(Value):
    """The data behind `EncryptedArray`. In a dry run, its blocks are stand-ins."""

    evaluator: Evaluator
    packed: Packed[Block]
    dtype: DType
    depth: int = 0  # the levels spent since it was encrypted or loaded
    has_plain_operand: bool = False
    is_outgoing: bool = False
    forms: dict[str, Any] = field(default_factory=dict, init=False)

    def __post_init__(self) -> None:
        if self.has_plain_operand and self.evaluator.is_dry_run:
            self.dtype = self.dtype.allowing_for_storage()
            self.evaluator.note_plain_operand(self.packed.blocks)

    @property
    def keys(self) -> Keys:
        return self.evaluator.keys

    @property
    def is_in_field(self) -> bool:
        return isinstance(self.dtype, Field)

    @property
    def headroom(self) -> float:
        # A dry run has no noise, and the planned run must take the same steps.
        return -self.depth if self.evaluator.planned else noisiest(self.ciphertexts()).noise_budget

    @property
    def places(self) -> Integers:
        return self.packed.places

    @property
    def shape(self) -> Shape:
        return self.packed.shape

    @property
    def ndim(self) -> int:
        return len(self.shape)

    @property
    def size(self) -> int:
        return self.packed.layout.size

    def ciphertexts(self) -> Sequence[Ctxt]:
        """Return each block's ciphertext under the first plaintext modulus, then the next's."""
        components = enumerate(self.keys.components)
        return [Ctxt(keys, block[i]) for i, keys in components for block in self.packed.blocks]

    def with_ciphertexts(self, xs: Sequence[Ctxt]) -> Array:
        packed = replace(self.packed, blocks=tuple((x.native,) for x in xs))
        return replace(self, packed=packed, is_outgoing=False)

    def with_plain_operand(self, has_one: bool = True) -> Array:
        return replace(self, has_plain_operand=has_one, is_outgoing=False)

    def astype(self, dtype: DType, operation: str) -> Array:
        """Return the same ciphertexts as the result of an operation, which t must hold."""
        self.evaluator.check_range(dtype, operation)
        return replace(self, dtype=dtype)

    def modular(self) -> Array:
        """Drop the bounds of an intermediate value, whose wrapping around t does no harm."""
        return replace(self, dtype=self.dtype.modular())

    def zeros(self, shape: Shape) -> Array:
        """Return zeros under the same keys, which are exact if this array is."""
        n = self.evaluator.n
        self.evaluator.check_room_for(shape)
        any_block = Packed(self.packed.blocks[:1], Layout.dense((), n), None)
        zero = (replace(self.modular(), packed=any_block) * 0).packed.blocks
        layout, dtype = Layout.dense(shape, n), result_dtype("array", lambda _: (0, 0), self.dtype)
        return result_of([self], Packed(zero * layout.count, layout, 0), dtype)

    def read_plain(self, values: object) -> Exact:
        """Read an operand exactly: as int64, or else as Python integers."""
        exact = read_exact(values, *self.evaluator.element_limit)
        return self.keys.encoder.check_elements(exact) if self.is_in_field else exact

    # Views, which touch no ciphertext.

    def view(self, places: Any) -> Array:
        """Return the elements at some of its places, each at most once."""
        packed = self.packed.view(places)
        is_outgoing = self.is_outgoing and packed.layout.size == self.size
        return replace(self, packed=packed, is_outgoing=is_outgoing)

    def reshape(self, *shape: Any) -> Array:
        return self.view(self.places.reshape(*shape))

    def transpose(self, *axes: Any) -> Array:
        return self.view(self.places.transpose(*axes))

    def __getitem__(self, index: Any) -> Array:
        """An index that repeats an element has to copy it, and any other gives a view."""
        places, parts = self.places[index], index if isinstance(index, tuple) else (index,)
        is_basic = all(isinstance(part, int | slice | None) or part is ... for part in parts)
        if is_basic or len(np.unique(places)) == places.size:
            return self.view(places)
        take = functools.partial(moves.take, places=self.packed.layout.with_places(places))
        return record("take", lambda: compute("index", take, [self], self.dtype, cache=False))

    # Arithmetic, with broadcasting.

    def apply(self, operation: Operation, other: object) -> Array:
        if not isinstance(other, Array):
            if not is_operand(other):
                return NotImplemented  # type: ignore[no-any-return]
            return self._apply_plain(operation, self.read_plain(other)).with_plain_operand()
        if operation in (operator.mul, multiply_then_drop):
            return self.sum_of_products([(self, other)], operation is multiply_then_drop)
        name, rule = _NAMES[operation], functools.partial(ranges.combine, operation)
        dtype = result_dtype(name, rule, self.dtype, other.dtype)
        return _elementwise(name, elementwise.add, [self, other], dtype, operation=operation)

    @classmethod
    def sum_of_products(
        cls, pairs: Sequence[tuple[Array, Array]], then_drop: bool = False
    ) -> Array:
        def rule(*bounds: Range) -> Range:
            squares = (are_the_same(x, y) for x, y in pairs)
            terms = map(ranges.product, bounds[::2], bounds[1::2], squares)
            return functools.reduce(functools.partial(ranges.combine, operator.add), terms)

        factors = [x for pair in pairs for x in pair]
        dtype = result_dtype("product", rule, *(x.dtype for x in factors))
        return _elementwise("product", elementwise.products, factors, dtype, then_drop=then_drop)

    def __pow__(self, exponent: int) -> Array:
        rule = functools.partial(ranges.power, exponent=exponent)
        dtype = result_dtype("power", rule, self.dtype)
        self.evaluator.check_range(dtype, "power")
        return replace(Value.__pow__(self.modular(), exponent), dtype=dtype)

    def _apply_plain(self, operation: Operation, values: Exact) -> Array:
        name, shape = _NAMES[operation], np.broadcast_shapes(self.shape, values.shape)
        if 0 in shape:
            return self.view(np.empty(shape, dtype=np.int64))
        rule = functools.partial(ranges.combine, operation, b=ranges.of_values(values))
        dtype, x = result_dtype(name, rule, self.dtype), self
        if math.prod(shape) > self.size:
            self.evaluator.check_room_for(shape)
            x = compute(name, moves.broadcast, [x], self.dtype, shape=shape)
        elif shape != self.shape:
            x = x.reshape(shape)
        algorithm = elementwise.with_scalar if values.size == 1 else elementwise.with_plain
        operand = values.item() if values.size == 1 else values
        return compute(name, algorithm, [x], dtype, cache=False, operation=operation, y=operand)

    # The forms in which it leaves the process.

    def outgoing(self) -> Array:
        """Also mask the unused slots, and round the range outward."""

        def make() -> Array:
            x = compute("reply", elementwise.mask_unused_slots, [self], self.dtype, cache=False)
            if self.has_plain_operand:
                x = compute("reply", elementwise.hide_operands, [x], x.dtype, cache=False)
                x = replace(
                    x, dtype=self.dtype.rounded(self.evaluator.widest), has_plain_operand=False
                )
            else:
                x = _each_block(x, "reply", "hide_trivial")
            return replace(x, is_outgoing=True)

        return self if self.is_outgoing else self._form("outgoing", make)

    def compact(self) -> Array:
        """First gather elements that are strewn over many blocks, if the levels and keys allow."""

        def make() -> Array:
            if self.packed.layout.is_sparse and self.evaluator.gathers_replies:
                with contextlib.suppress(NoiseBudgetError, MissingKeyError):
                    packed = compute("reply", moves.gather, [self], self.dtype).packed
                    dense = replace(self, packed=packed, is_outgoing=False)
                    return _each_block(dense.outgoing(), "compact", "compact")
            return _each_block(self.outgoing(), "compact", "compact")

        return self._form("compact", make)

    def rerandomize(self, flood_bits: int) -> Array:
        return _each_block(self.outgoing(), "rerandomize", "rerandomize", flood_bits)


def are_the_same(x: Array, y: Array) -> bool:
    """Tell whether two arrays have the very same ciphertexts, laid out alike."""
    a, b = x.packed, y.packed
    return all(map(operator.is_, a.blocks, b.blocks)) and a.layout == b.layout


def evaluator_of(arrays: Sequence[Array]) -> Evaluator:
    """Return what computes on these arrays, which must be under one key pair."""
    return functools.reduce(lambda a, b: a.joined_with(b), (x.evaluator for x in arrays))


def compute(
    name: str,
    algorithm: Algorithm,
    operands: Sequence[Array],
    dtype: DType,
    /,
    cache: bool = True,
    **options: Any,
) -> Array:
    """Lower the operation of this name to a program by an algorithm of `_lowering`, and run it.

    With ``cache``, the program is kept for the next operands that have the same layouts.
    """
    evaluator = evaluator_of(operands)
    evaluator.check_range(dtype, name)
    packed = [x.packed for x in operands]
    program = (evaluator.lower_cached if cache else evaluator.lower)(algorithm, packed, **options)
    return result_of(operands, evaluator.run(program, packed, name), dtype, program.depth)


def result_of(
    operands: Sequence[Array], packed: Packed[Block], dtype: DType, levels: int = 0
) -> Array:
    """Make the array that comes so many levels after these."""
    depth = max(x.depth for x in operands) + levels
    has_plain_operand = any(x.has_plain_operand for x in operands)
    return Array(evaluator_of(operands), packed, dtype, depth, has_plain_operand)


def _elementwise(
    name: str, algorithm: Algorithm, operands: list[Array], dtype: DType, **options: Any
) -> Array:
    shape = np.broadcast_shapes(*dict.fromkeys(x.shape for x in operands))
    evaluator_of(operands).check_room_for(shape)
    if 0 in shape:
        like = next((x for x in operands if x.dtype is dtype), operands[0])
        return like.view(np.empty(shape, dtype=np.int64))
    return compute(name, algorithm, operands, dtype, **options)


def _each_block(x: Array, name: str, step: str, argument: int | None = None) -> Array:
    """Apply a step that changes no element, and nothing that is known of the array."""
    options = {"step": step, "argument": argument}
    y = compute(name, elementwise.each_block, [x], x.dtype, cache=False, **options)
    return replace(x, packed=y.packed)
