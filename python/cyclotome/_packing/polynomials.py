"""Polynomials of every element, and the polynomials that stand for tables."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from .. import _core
from .._lazy import cached_property
from .._powers import Powers
from .._progress import Progress
from .circuit import Circuit, Residue, Wire, Wired
from .layout import Layout, Packed
from .moves import align

# The non-zero coefficients, by degree.
Polynomial = Mapping[int, Residue]


class Table:
    """Values at consecutive integers, and the polynomial of least degree through them."""

    def __init__(self, first: int, values: Sequence[int]) -> None:
        self.first = first
        self.values = values
        self._coefficients: dict[int, list[int]] = {}

    def coefficients(self, t: int) -> list[int]:
        """Return them modulo a prime that is no less than the number of values."""
        if t not in self._coefficients:
            residues = [value % t for value in self.values]
            with Progress("Interpolating", len(residues) // 512) as progress:
                self._coefficients[t] = _core.interpolate(residues, self.first % t, t, progress)
        return self._coefficients[t]

    def least_degree(self, t: int) -> int:
        """Return a lower bound on the degree modulo a prime, in linear time.

        The degree is at least k if the k-th finite difference of the first values is not 0.
        """
        top = len(self.values) - 1
        halves = (2**i + 1 for i in range(max(top - 2, 0).bit_length() - 1, -1, -1))
        return next((k for k in (top, top - 1, *halves) if k > 0 and self._difference(k, t)), 0)

    def _difference(self, order: int, t: int) -> int:
        total, binomial = self.values[0], 1
        for i in range(1, order + 1):
            binomial = -binomial * (order + 1 - i) * pow(i, -1, t) % t
            total += binomial * self.values[i]
        return total % t

    def polynomial(self, moduli: Sequence[int]) -> Polynomial:
        """Return the terms that any of these moduli needs."""
        columns = zip(*map(self.coefficients, moduli), strict=True)
        return {k: _Coefficient(self, k) for k, column in enumerate(columns) if any(column)}


class _Coefficient(NamedTuple):
    table: Table
    degree: int

    def __mod__(self, t: int) -> int:
        return self.table.coefficients(t)[self.degree]


class _Sum:
    """A block yet to be computed: multiples and products of others, taken in one step each."""

    def __init__(
        self,
        circuit: Circuit,
        multiples: Sequence[tuple[Wire, Residue]] = (),
        products: Sequence[tuple[Wire, Wire]] = (),
    ) -> None:
        self._circuit, self._multiples, self._products = circuit, multiples, products

    @cached_property
    def wire(self) -> Wire:
        products = [(self._circuit.products(self._products), 1)] if self._products else []
        return self._circuit.weighted_sum([*self._multiples, *products])

    def __add__(self, other: _Sum) -> _Sum:
        multiples = [*self._multiples, *other._multiples]
        return _Sum(self._circuit, multiples, [*self._products, *other._products])

    def __mul__(self, other: _Sum | Residue) -> _Sum:
        if isinstance(other, _Sum):
            return _Sum(self._circuit, products=[(self.wire, other.wire)])
        return _Sum(self._circuit, [(self.wire, other)])


def evaluate(circuit: Circuit, x: Wired, polynomial: Polynomial, padding: int | None) -> Wired:
    """Return a polynomial of each element. ``padding`` is what it makes of x's."""

    def of_block(circuit: Circuit, block: Wired) -> Wired:
        variable = _Sum(circuit, [(block.blocks[0], 1)])
        terms = {degree: value for degree, value in polynomial.items() if degree}
        total = Powers(variable).evaluate(terms) if terms else variable * 0
        return Packed((circuit.add_scalar(total.wire, polynomial.get(0, 0)),), block.layout, None)

    any_block = Layout.dense((), circuit.n)
    program = circuit.subprogram(of_block, Packed(x.blocks[:1], any_block, None))

    def in_place(circuit: Circuit, x: Wired, padding: int | None = padding) -> Wired:
        results = (circuit.call(program, Packed((block,), any_block, None)) for block in x.blocks)
        return Packed(tuple(result.blocks[0] for result in results), x.layout, padding)

    def packed_first(circuit: Circuit, x: Wired) -> Wired:
        return in_place(circuit, align(circuit, x, Layout.dense(x.shape, circuit.n)), None)

    return circuit.cheapest([in_place, packed_first] if x.layout.is_sparse else [in_place], x)


def look_up(circuit: Circuit, x: Wired, table: Table, moduli: Sequence[int]) -> Wired:
    """Return the table's value at each element, for any of these plaintext moduli."""
    position = -1 if x.padding is None else x.padding - table.first
    padding = table.values[position] if 0 <= position < len(table.values) else None
    return evaluate(circuit, x, table.polynomial(moduli), padding)
