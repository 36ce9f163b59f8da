"""An array in blocks: the algorithm of each operation, and the forms in which it is sent."""

from __future__ import annotations

import contextlib
import functools
import itertools
import math
import operator
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

from .._base.dtypes import DType, Real
from .._base.errors import EncodingError, MissingKeyError, NoiseBudgetError
from .._base.values import Exact, Integers, Shape
from .._circuits.tables import Table
from .._engine.base_ciphertext import AnyCtxt
from .._engine.sizes import ciphertext_bytes
from .._engine.threads import parallel_map_with_progress
from .._ir.builder import Algorithm
from .._ir.graph import Op
from .._ir.layout import Layout
from .._ir.packed import Packed, concatenate
from .._ir.program import Vector
from .._lowering import (
    approximations,
    convolutions,
    elementwise,
    encrypted_matrices,
    matrices,
    moves,
    polynomials,
    replies,
    sums,
)
from .array import Array, evaluator_of
from .evaluators.base import BlockEvaluator
from .executor import Block
from .proofs.witness import Witnesses, joined
from .shortcuts import Recipe, with_shortcuts

_OPERATIONS = {
    Op.ADD: operator.add,
    Op.SUBTRACT: operator.sub,
    Op.ADD_PLAIN: operator.add,
    Op.SUBTRACT_PLAIN: operator.sub,
    Op.MULTIPLY_PLAIN: operator.mul,
}


@dataclass(eq=False, repr=False)
class PackedArray(Array):
    """Its blocks are ciphertexts or, while a graph is being lowered, the wires of a program."""

    evaluator: BlockEvaluator
    packed: Packed[Block]
    dtype: DType
    depth: int = 0  # the levels spent since it was encrypted or loaded
    has_plain_operand: bool = False
    is_outgoing: bool = False
    recipe: Recipe[PackedArray] | None = None  # if a shortcut went into it
    # The input of a plan whose centres and scales were applied to its slots, if any were.
    normalized_as: int | None = None
    # The input of a plan whose forms its blocks hold, if they do. See `forms.parts`.
    encoded_as: int | None = None
    witnesses: Witnesses = None  # which decryption checks
    # The input of a plan that it was encrypted as. No array that is made from it inherits that.
    input: int | None = field(default=None, init=False)
    forms: dict[str, Any] = field(default_factory=dict, init=False)

    @classmethod
    def of_rows(
        cls,
        evaluator: BlockEvaluator,
        encrypt: Callable[[NDArray[Any]], Block],
        array: NDArray[Any],
        layout: Layout,
        dtype: DType,
    ) -> PackedArray:
        """Lay plain values out, and encrypt one period of each block."""
        evaluator.check_room(layout.count)
        keys, rows = evaluator.keys, list(layout.scatter(array))
        if keys.is_repeatable:  # a seed numbers its streams, so its encryptions go in order
            blocks = list(map(encrypt, rows))
        else:
            blocks = parallel_map_with_progress(keys.params.n, encrypt, rows)
        return cls(evaluator, Packed(tuple(blocks), layout, 0), dtype)

    @property
    def headroom(self) -> float:
        if self.evaluator.planned:  # a dry run has no noise, and its run must take the same steps
            return -self.depth
        return min(x.headroom for x in self.ciphertexts())

    @property
    def shape(self) -> Shape:
        return self.packed.shape

    @property
    def places(self) -> Integers:
        return self.packed.places

    @property
    def block_count(self) -> int:
        return len(self.packed.blocks)

    def ciphertexts(self) -> Sequence[AnyCtxt]:
        return self.evaluator.ciphertexts(self.packed.blocks)

    @property
    def error_bound(self) -> float:
        plan, position = self.keys.plan, self.normalized_as
        if not plan or position is None or not isinstance(self.dtype, Real):
            return super().error_bound
        return plan.normalization(position).error_after(plan.inputs[position], super().error_bound)

    def check_levels(self, levels: int, operation: str) -> None:
        if self.size and levels:
            self.evaluator.check_levels(self.packed.blocks, levels, operation)

    def with_ciphertexts(self, xs: Sequence[AnyCtxt]) -> PackedArray:
        packed = replace(self.packed, blocks=tuple((x.native,) for x in xs))
        return replace(self, packed=packed, is_outgoing=False)

    def with_plain_operand(self, has_one: bool = True) -> PackedArray:
        return replace(self, has_plain_operand=has_one, is_outgoing=False)

    def with_dtype(self, dtype: DType) -> PackedArray:
        return replace(self, dtype=dtype)

    def is_same_as(self, other: Array) -> bool:
        if not isinstance(other, PackedArray):
            return False
        return (
            self.packed.blocks == other.packed.blocks and self.packed.layout == other.packed.layout
        )

    def with_recipe(self, recipe: Recipe[PackedArray] | None) -> PackedArray:
        return replace(self, recipe=recipe)

    def restored(self) -> PackedArray:
        """Return it with the levels that it would have if no shortcut had been taken."""
        if not self.recipe:
            return self
        x = self.recipe.redo()
        return self._form(
            "restored", lambda: replace(self, packed=x.packed, depth=x.depth, recipe=None)
        )

    @classmethod
    def product_of(cls, factors: Iterable[Array], tick: Callable[[], None] = lambda: None) -> Array:
        """The order of three or more factors goes by their levels, which no shortcut may change."""
        rest = cast(Iterator[PackedArray], iter(factors))
        first = list(itertools.islice(rest, 3))
        every = map(cls.restored, itertools.chain(first, rest)) if len(first) == 3 else first
        return super().product_of(every, tick)

    def bytes_by_part(self) -> dict[int, int]:
        sizes = dict.fromkeys(map(id, self.packed.blocks), ciphertext_bytes(self.keys.params))
        return sizes | {id(self.places): self.places.nbytes}

    def view(self, places: Any) -> PackedArray:
        return self._at_places(PackedArray._view, places)

    def take(self, places: Integers) -> PackedArray:
        return self._at_places(PackedArray._take, places)

    def _at_places(
        self, select: Callable[[PackedArray, Any], PackedArray], places: Any
    ) -> PackedArray:
        def operation(xs: Sequence[PackedArray], places: Any) -> PackedArray:
            return select(xs[0], xs[0].packed.layout.places_like(own, places))

        own = self.packed.layout
        return with_shortcuts(operation, [self], places)

    def _view(self, places: Any) -> PackedArray:
        _refuse_program_inputs([self])
        packed = self.packed.view(places)
        is_outgoing = self.is_outgoing and packed.layout.size == self.size
        return replace(self, packed=packed, is_outgoing=is_outgoing)

    def _take(self, places: Integers) -> PackedArray:
        take = functools.partial(moves.take, places=self.packed.layout.with_places(places))
        return run("index", take, [self], self.dtype, cache=False)

    def perform(
        self, op: Op, operands: Sequence[Any], argument: Any, dtype: DType, name: str
    ) -> PackedArray:
        def operation(xs: Sequence[PackedArray], argument: Any) -> PackedArray:
            return cast(PackedArray, PackedArray._perform(xs[0], op, xs, argument, dtype, name))

        return with_shortcuts(operation, cast(Sequence[PackedArray], operands), argument)

    def _perform(
        self, op: Op, operands: Sequence[Any], argument: Any, dtype: DType, name: str
    ) -> Array:
        match op:
            case Op.VIEW:
                return self.view(self.places.flat[argument])
            case Op.TAKE:
                return self.take(self.places.flat[argument])
            case Op.ZEROS:
                return self._zeros(argument, dtype)
            case Op.CONCATENATE:
                evaluator_of(operands).check_room(sum(x.block_count for x in operands))
                whole = concatenate([x.packed for x in operands], argument)
                return _result_of(operands, whole, dtype)
            case Op.ADD if argument is not None:
                padded = elementwise.add_padded
                return run(name, padded, operands, dtype, cache=False, is_own=argument)
            case Op.ADD | Op.SUBTRACT:
                return run(name, elementwise.add, operands, dtype, operation=_OPERATIONS[op])
            case Op.ADD_PLAIN | Op.SUBTRACT_PLAIN | Op.MULTIPLY_PLAIN:
                return self._with_plain(_OPERATIONS[op], argument, dtype, name)
            case Op.PRODUCT:
                return self.product_of(operands)
            case Op.PRODUCTS:
                return run(name, elementwise.products, operands, dtype, then_drop=argument)
            case Op.SUM:
                return run(name, sums.row_sums, operands, dtype)
            case Op.MATMUL_PLAIN:
                weights = Vector.of(argument.size, argument.ravel())
                return run(name, matrices.times_plain, operands, dtype, weights=weights)
            case Op.CONVOLUTION:
                return run(name, convolutions.convolve, operands, dtype, kernel=argument)
            case Op.MATMUL:
                distinct = operands[:1] if self.is_same_as(operands[1]) else operands
                return run(name, encrypted_matrices.row_products, distinct, dtype)
            case Op.POLYNOMIAL | Op.LOOKUP:
                return self._polynomial(argument, dtype, name)
            case Op.APPROXIMATION:
                return run(name, approximations.approximate, operands, dtype, application=argument)
            case Op.CHECK:
                return run(name, approximations.check_range, operands, dtype, check=argument)
            case Op.RESTART:
                return self.each_block(name, "restart", argument.noise)
            case Op.COMPACT:
                return (self.with_plain_operand() if argument else self).compact()
            case Op.RERANDOMIZE:
                has_one, flood_bits = argument
                return (self.with_plain_operand() if has_one else self).rerandomize(flood_bits)
        raise AssertionError(op)

    def _zeros(self, shape: Shape, dtype: DType) -> PackedArray:
        n = self.evaluator.n
        any_block = Packed.of_block(self.packed.blocks[0], n)
        zero = replace(self, dtype=dtype.modular(), packed=any_block) * 0
        dense = Layout.dense(shape, n)
        return _result_of([self], Packed(zero.packed.blocks * dense.count, dense, 0), dtype)

    def _with_plain(self, operation: Any, values: Exact, dtype: DType, name: str) -> PackedArray:
        x, shape = self, np.broadcast_shapes(self.shape, values.shape)
        if math.prod(shape) > self.size:
            x = run(name, moves.broadcast, [x], self.dtype, shape=shape)
        elif shape != self.shape:
            x = x.view(x.places.reshape(shape))
        algorithm = elementwise.with_scalar if values.size == 1 else elementwise.with_plain
        operand = values.item() if values.size == 1 else values
        return run(name, algorithm, [x], dtype, cache=False, operation=operation, y=operand)

    def _polynomial(
        self, given: Table | tuple[tuple[int, int], ...], dtype: DType, name: str
    ) -> PackedArray:
        evaluator, padding = self.evaluator, self.packed.padding

        def make() -> polynomials.Polynomial:
            if isinstance(given, Table):
                return polynomials.Polynomial(given.terms(evaluator.moduli, evaluator.planned))
            return polynomials.Polynomial(dict(given))

        evaluator.check_range(dtype, name)
        if isinstance(given, Table):
            padding, held = given.at(padding), given.bytes_held
        else:
            padding, held = dict(given[:1]).get(0, 0) if padding == 0 else None, 0
        polynomial = evaluator.cache.get(given, make, lambda x: x.bytes_held + held)
        options = {"polynomial": polynomial, "padding": padding}
        return run(name, polynomials.evaluate, [self], dtype, **options)

    # The forms in which it leaves the process.

    def outgoing(self) -> PackedArray:
        """Also mask the unused slots, and round the range outward."""

        def make() -> PackedArray:
            x = run("reply", replies.mask_unused_slots, [self], self.dtype, cache=False)
            if self.has_plain_operand:
                dtype = self.dtype.rounded(self.evaluator.widest)
                x = run("reply", replies.hide_operands, [x], dtype).with_plain_operand(False)
            else:
                x = x.each_block("reply", "hide_trivial")
            return replace(x, is_outgoing=True)

        return self if self.is_outgoing else self._form("outgoing", make)

    def gathered(self) -> PackedArray:
        """Move elements that are strewn over many blocks into few, if that is worth the work."""
        if not (self.packed.layout.is_sparse and self.evaluator.gathers_replies):
            return self
        return run("reply", replies.gather, [self], self.dtype)

    def compact(self) -> PackedArray:
        """First gather the elements, if the levels and keys allow."""
        if self.normalized_as is not None:  # its only use is in a program, which needs every level
            return self

        def make(xs: Sequence[PackedArray]) -> PackedArray:
            # If a shortcut has left no level to gather with, that error has it redone.
            noise = () if xs[0].recipe else (NoiseBudgetError,)
            with contextlib.suppress(MissingKeyError, *noise):
                return xs[0].gathered().outgoing().each_block("compact", "compact")
            return xs[0].outgoing().each_block("compact", "compact")

        # It has no levels left that a recipe could bring back.
        return self._form("compact", lambda: with_shortcuts(make, [self]).with_recipe(None))

    def rerandomize(self, flood_bits: int) -> PackedArray:
        def make(xs: Sequence[PackedArray]) -> PackedArray:
            return xs[0].outgoing().each_block("rerandomize", "rerandomize", flood_bits)

        return with_shortcuts(make, [self])

    def each_block(self, name: str, step: str, argument: float | None = None) -> PackedArray:
        """Apply a step that changes no element, and nothing that is known of the array."""
        y = run(name, elementwise.each_block, [self], self.dtype, step=step, argument=argument)
        return replace(self, packed=y.packed)


def block_evaluator_of(arrays: Sequence[PackedArray]) -> BlockEvaluator:
    return cast(BlockEvaluator, evaluator_of(arrays))


def run(
    name: str,
    algorithm: Algorithm,
    operands: Sequence[PackedArray],
    dtype: DType,
    /,
    cache: bool = True,
    **options: Any,
) -> PackedArray:
    """Lower the operation of this name to a program by an algorithm of `_lowering`, and run it.

    With ``cache``, the program is kept for the next operands that have the same layouts.
    """
    evaluator = block_evaluator_of(operands)
    _refuse_program_inputs(operands)
    evaluator.check_range(dtype, name)
    packed = [x.packed for x in operands]
    program = (evaluator.lower_cached if cache else evaluator.lower)(algorithm, packed, **options)
    return _result_of(operands, evaluator.run(program, packed, dtype, name), dtype, program.depth)


def _result_of(
    operands: Sequence[PackedArray], packed: Packed[Block], dtype: DType, levels: int = 0
) -> PackedArray:
    """Make the array that comes so many levels after these."""
    _refuse_program_inputs(operands)
    depth = max(x.depth for x in operands) + levels
    has_plain_operand = any(x.has_plain_operand for x in operands)
    evaluator = block_evaluator_of(operands)
    witnesses = joined(x.witnesses for x in operands)
    return PackedArray(evaluator, packed, dtype, depth, has_plain_operand, witnesses=witnesses)


def _refuse_program_inputs(operands: Sequence[PackedArray]) -> None:
    if any(x.normalized_as is not None or x.encoded_as is not None for x in operands):
        raise EncodingError(
            "This array was centred and scaled, or split into digits, for its program. So it can "
            "only be sent, decrypted or given to that. Put any other work inside the function, "
            "or do it before encrypting."
        )
