"""The canonical embedding of Z[X] / (X^n + 1), in fixed point on big integers.

Slot j of a polynomial is its value at z^(5^j), for z = exp(i * pi / n).
"""

from __future__ import annotations

import math
import numbers
from collections.abc import Sequence
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..polynomial import Polynomial

FRACTION_BITS = 320
_ONE = 1 << FRACTION_BITS


class Fixed(NamedTuple):
    """Complex numbers, as arrays of Python integers in units of 2**-FRACTION_BITS."""

    real: NDArray[np.object_]
    imag: NDArray[np.object_]

    @classmethod
    def of(cls, values: ArrayLike) -> Fixed:
        """Read finite numbers, such as floats, complex numbers and fractions, flat."""
        flat: list[Any] = np.asarray(values, dtype=object).ravel().tolist()
        for i, value in enumerate(flat):
            is_number = isinstance(value, numbers.Complex | np.bool_)
            if not is_number or not math.isfinite(abs(value)):
                error = ValueError if is_number else TypeError
                raise error(f"{value!r} at [{i}] is not a finite number")
        return cls(_in_units([x.real for x in flat]), _in_units([x.imag for x in flat]))

    def at(self, index: Any) -> Fixed:
        return Fixed(self.real[index], self.imag[index])

    def plus(self, other: Fixed, sign: int = 1) -> Fixed:
        return Fixed(self.real + sign * other.real, self.imag + sign * other.imag)

    def times(self, other: Fixed) -> Fixed:
        (a, b), (c, d) = self, other
        return Fixed((a * c - b * d) >> FRACTION_BITS, (a * d + b * c) >> FRACTION_BITS)

    def conjugate(self) -> Fixed:
        return Fixed(self.real, -self.imag)

    def rounded(self) -> NDArray[np.complex128]:
        """Return the nearest doubles."""
        return np.array(self.real / _ONE + 1j * (self.imag / _ONE), dtype=np.complex128)


class Embedding:
    """Between the n coefficients and the n/2 slots, with an error far below any scale's unit.

    Examples
    --------
    >>> embedding = Embedding(4)
    >>> embedding.encode(Fixed.of([3 + 4j, 2 - 1j]), scale=Fraction(64))
    (160, 136, 96, 91)
    >>> embedding.decode((160, 136, 96, 91), scale=Fraction(64)).rounded().round(1)
    array([3.+4.j, 2.-1.j])
    """

    def __init__(self, n: int) -> None:
        self._n, self._powers = n, _powers_of_root(n)
        self._positions = np.array([pow(5, j, 2 * n) // 2 for j in range(n // 2)])

    def decode(self, coefficients: Polynomial, scale: Fraction) -> Fixed:
        twisted = Fixed(*(part * np.array(coefficients, dtype=object) for part in self._powers))
        slots = self._dft(twisted).at(self._positions)
        return Fixed(*(part * scale.denominator // scale.numerator for part in slots))

    def encode(self, slots: Fixed, scale: Fraction) -> Polynomial:
        """Return the integer polynomial nearest to the one that has these slots times the scale."""
        # Coefficient k is 2 / n times the real part of the sum of conj(slot j) * z^(k * 5^j).
        spread = Fixed(*np.zeros((2, self._n), dtype=object))
        for part, given in zip(spread, slots.conjugate(), strict=True):
            part[self._positions[: len(given)]] = given
        sums = self._dft(spread).times(self._powers).real
        return tuple(round(total * scale * Fraction(2, self._n * _ONE)) for total in sums)

    def _dft(self, a: Fixed) -> Fixed:
        """Return the sum over k of a[k] * z^(2 * j * k) for each j, by Cooley and Tukey's FFT."""
        a = Fixed(*(part.reshape(1, -1) for part in a))  # column c transforms a[c::width]
        while (half := a.real.shape[1] // 2) > 0:
            twiddles = self._powers.at(np.s_[:: 2 * half, np.newaxis])
            even, odd = a.at(np.s_[:, :half]), a.at(np.s_[:, half:]).times(twiddles)
            a = _joined(even.plus(odd), even.plus(odd, -1))
        return a.at(np.s_[:, 0])


def _powers_of_root(n: int) -> Fixed:
    """Return z^k for each k below n. Each angle is half the one before, from a right angle."""
    powers, cosine = Fixed.of([1, 1j]), 0
    while len(powers.real) < n:
        cosine, sine = (math.isqrt((_ONE + sign * cosine) * _ONE // 2) for sign in (1, -1))
        between = powers.times(Fixed(*np.array([[cosine], [sine]], dtype=object)))
        powers = Fixed(*(np.column_stack(x).ravel() for x in zip(powers, between, strict=True)))
    return powers


def _joined(a: Fixed, b: Fixed) -> Fixed:
    return Fixed(*map(np.concatenate, zip(a, b, strict=True)))


def _in_units(values: Sequence[Any]) -> NDArray[np.object_]:
    whole = numbers.Integral | np.bool_
    ratios = ((int(x), 1) if isinstance(x, whole) else x.as_integer_ratio() for x in values)
    return np.array([above * _ONE // below for above, below in ratios], dtype=object)
