"""Lookup tables as polynomials, by interpolation modulo a prime."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from .._base.progress import Progress
from .._engine import native
from .._ir.program import Scalar

# The non-zero coefficients, by degree.
Polynomial = Mapping[int, Scalar]


class Table:
    """Values at consecutive integers, and the polynomial of least degree through them."""

    def __init__(self, first: int, values: Sequence[int]) -> None:
        self.first = first
        self.values = values
        self._coefficients: dict[int, list[int]] = {}

    @property
    def bytes_held(self) -> int:
        """Its approximate size in memory, with room for the coefficients modulo one more t."""
        return 40 * len(self.values) * (len(self._coefficients) + 2)

    def coefficients(self, t: int) -> list[int]:
        """Return the polynomial's coefficients modulo a prime t >= len(values), lowest first."""
        if t not in self._coefficients:
            residues = [value % t for value in self.values]
            with Progress("Interpolating", len(residues) // 512) as progress:
                self._coefficients[t] = native.interpolate(residues, self.first % t, t, progress)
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
        """Return the terms whose coefficient is non-zero modulo at least one of the moduli."""
        columns = zip(*map(self.coefficients, moduli), strict=True)
        return {k: _Coefficient(self, k) for k, column in enumerate(columns) if any(column)}


class _Coefficient(NamedTuple):
    table: Table
    degree: int

    def __mod__(self, t: int) -> int:
        return self.table.coefficients(t)[self.degree]
