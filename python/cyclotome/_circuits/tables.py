"""Lookup tables as polynomials, by interpolation modulo a prime."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from .._base.dtypes import Integer, Real
from .._base.progress import Progress
from .._base.ranges import Range
from .._engine import native
from .._ir.program import Scalar

MAX_POINTS = 2**16 + 1
_ANY_PRIME = 1011110000000000077  # shows which coefficients vanish, where t is still to be chosen


class Table:
    """Values at consecutive integers, and the polynomial of least degree through them."""

    def __init__(self, first: int, values: tuple[int, ...]) -> None:
        self.first = first
        self.values = values
        self._hash = hash((first, values))
        self._coefficients: dict[int, list[int]] = {}

    @property
    def is_real(self) -> bool:
        """Under CKKS, the values may be floats."""
        return isinstance(self.values[0], float)

    @property
    def dtype(self) -> Integer | Real:
        bounds = min(self.values), max(self.values)
        return Real(bounds) if self.is_real else Integer(bounds)

    @property
    def bytes_held(self) -> int:
        """Its approximate size in memory, with room for the coefficients modulo one more t."""
        return 40 * len(self.values) * (len(self._coefficients) + 2)

    def at(self, x: int | None) -> int | None:
        """Return the value at x, if it has one there."""
        position = -1 if x is None else x - self.first
        return self.values[position] if 0 <= position < len(self.values) else None

    def range_on(self, bounds: Range) -> Range:
        """Return the range of its values at those of these integers that it has."""
        low, high = (end - self.first for end in bounds)
        values = self.values[max(low, 0) : max(high + 1, 0)] or self.values
        return min(values), max(values)

    def coefficients(self, t: int) -> list[int]:
        """Return the polynomial's coefficients modulo a prime t >= len(values), lowest first."""
        if t not in self._coefficients:
            residues = [value % t for value in self.values]
            with Progress("Interpolating") as progress:
                self._coefficients[t] = native.interpolate(residues, self.first % t, t, progress)
        return self._coefficients[t]

    def least_degree(self, t: int = _ANY_PRIME) -> int:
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

    def terms(self, moduli: Sequence[int], for_any_modulus: bool) -> dict[int, Scalar]:
        """Return the coefficients, by degree, that are not 0 modulo at least one of the moduli."""
        primes = [_ANY_PRIME] * for_any_modulus + list(moduli)
        columns = zip(*map(self.coefficients, primes), strict=True)
        return {k: Coefficient(self, k) for k, column in enumerate(columns) if any(column)}

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Table) and (self.first, self.values) == (other.first, other.values)

    def __hash__(self) -> int:
        return self._hash

    def __repr__(self) -> str:
        return f"<table from {self.first} to {self.first + len(self.values) - 1}>"


class Coefficient(NamedTuple):
    """One of a table's, whose value depends on t."""

    table: Table
    degree: int

    def __mod__(self, t: int) -> int:
        return self.table.coefficients(t)[self.degree]
