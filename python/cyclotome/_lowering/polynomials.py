"""Polynomials and lookup tables, applied element by element."""

from __future__ import annotations

from collections.abc import Sequence

from .._base.lazy import cached_property
from .._circuits.powers import Powers
from .._circuits.tables import Polynomial, Table
from .._ir.builder import Builder
from .._ir.layout import Layout, Packed
from .._ir.program import Scalar, Wire, Wired
from .moves import align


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


def evaluate(builder: Builder, x: Wired, polynomial: Polynomial, padding: int | None) -> Wired:
    """Apply a polynomial to each element. ``padding`` is its value at x's padding, if known."""

    def of_block(builder: Builder, block: Wired) -> Wired:
        variable = _Sum(builder, [(block.blocks[0], 1)])
        terms = {degree: value for degree, value in polynomial.items() if degree}
        total = Powers(variable).evaluate(terms) if terms else variable * 0
        return Packed((builder.add_scalar(total.wire, polynomial.get(0, 0)),), block.layout, None)

    any_block = Layout.dense((), builder.n)
    program = builder.subprogram(of_block, Packed(x.blocks[:1], any_block, None))

    def in_place(builder: Builder, x: Wired, padding: int | None = padding) -> Wired:
        results = (builder.call(program, Packed((block,), any_block, None)) for block in x.blocks)
        return Packed(tuple(result.blocks[0] for result in results), x.layout, padding)

    def packed_first(builder: Builder, x: Wired) -> Wired:
        return in_place(builder, align(builder, x, Layout.dense(x.shape, builder.n)), None)

    return builder.cheapest([in_place, packed_first] if x.layout.is_sparse else [in_place], x)


def look_up(builder: Builder, x: Wired, table: Table, moduli: Sequence[int]) -> Wired:
    """Return the table's value at each element, for any of these plaintext moduli."""
    position = -1 if x.padding is None else x.padding - table.first
    padding = table.values[position] if 0 <= position < len(table.values) else None
    return evaluate(builder, x, table.polynomial(moduli), padding)
