"""Polynomials and lookup tables, applied element by element."""

from __future__ import annotations

import operator
from collections.abc import Mapping, Sequence

from .._base.lazy import cached_property
from .._circuits.powers import Powers
from .._ir.builder import Builder
from .._ir.packed import Packed
from .._ir.program import ArrayProgram, Scalar, Wire, Wired
from .elementwise import with_scalar
from .moves import on_few_blocks


class _Sum:
    """A lazy sum of scalar multiples and products of blocks. Its products are relinearized once."""

    def __init__(
        self,
        builder: Builder,
        multiples: Sequence[tuple[Wire, Scalar]] = (),
        products: Sequence[tuple[Wire, Wire]] = (),
    ) -> None:
        self._builder, self._multiples, self._products = builder, multiples, products

    @cached_property
    def wire(self) -> Wire:
        products = [(self._builder.products(self._products), 1)] if self._products else []
        return self._builder.weighted_sum([*self._multiples, *products])

    def __add__(self, other: _Sum) -> _Sum:
        multiples = [*self._multiples, *other._multiples]
        return _Sum(self._builder, multiples, [*self._products, *other._products])

    def __mul__(self, other: _Sum | Scalar) -> _Sum:
        if isinstance(other, _Sum):
            return _Sum(self._builder, products=[(self.wire, other.wire)])
        return _Sum(self._builder, [(self.wire, other)])


class Polynomial:
    """Its coefficients that are not 0, by degree. One program serves every block of every array."""

    def __init__(self, terms: Mapping[int, Scalar]) -> None:
        self._terms = terms
        self._program: ArrayProgram | None = None

    @property
    def bytes_held(self) -> int:
        return 400 * len(self._terms)

    @property
    def constant(self) -> Scalar:
        return self._terms.get(0, 0)

    @cached_property
    def without_constant(self) -> Polynomial:
        return Polynomial({degree: value for degree, value in self._terms.items() if degree})

    def of_block(self, builder: Builder, block: Wire) -> Wire:
        x = Packed.of_block(block, builder.n)
        self._program = self._program or builder.subprogram(self._write, x)
        return builder.call(self._program, x).blocks[0]

    def _write(self, builder: Builder, x: Wired) -> Wired:
        variable = _Sum(builder, [(x.blocks[0], 1)])
        terms = {degree: value for degree, value in self._terms.items() if degree}
        total = Powers(variable).evaluate(terms) if terms else variable * 0
        return Packed((builder.add_scalar(total.wire, self.constant),), x.layout, None)


def evaluate(builder: Builder, x: Wired, polynomial: Polynomial, padding: int | None) -> Wired:
    """Apply a polynomial to each element. ``padding`` is its value at x's padding, if known."""
    if builder.cube.is_complex and polynomial.constant:  # which must stay out of the padding
        rest = evaluate(builder, x, polynomial.without_constant, x.padding)
        return with_scalar(builder, rest, operator.add, polynomial.constant)

    def in_place(builder: Builder, y: Wired) -> Wired:
        blocks = tuple(polynomial.of_block(builder, block) for block in y.blocks)
        was_moved = y.layout is not x.layout
        return Packed(blocks, y.layout, None if was_moved else padding)

    return on_few_blocks(builder, x, in_place)
