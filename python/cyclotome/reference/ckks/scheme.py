"""Textbook CKKS on big integers, with no residue number system and with exact scales.

A ciphertext keeps c(s) = scale * m + e modulo Q, where the slots of m are its values.
"""

from __future__ import annotations

import math
import numbers
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from fractions import Fraction
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .. import polynomial as poly
from ..polynomial import Polynomial
from ..rlwe import Parts, Rlwe, add_parts, distinct_primes, integer, type_name
from .embedding import Embedding, Fixed

Scale = float | Fraction


@dataclass(frozen=True)
class RealCiphertext:
    """A ciphertext of `RealScheme`: two or three polynomials, centred modulo its primes."""

    moduli: tuple[int, ...]
    scale: Fraction
    parts: tuple[Polynomial, ...] = field(repr=False)

    @property
    def modulus(self) -> int:
        """Q, the product of the moduli."""
        return math.prod(self.moduli)


class RealScheme:
    """CKKS as Cheon, Kim, Kim and Song define it, to check the engine against.

    Like `Scheme`, it protects no data and has no guard. Scales are exact fractions, and the caller
    manages them: terms of a sum must have the same scale and primes, and a product is not rescaled.
    Values are up to n/2 real or complex numbers, padded with zeros, or one number for all slots.

    Parameters
    ----------
    n : int
        The degree of X^n + 1, a power of two from 2 to 2^17.
    moduli : sequence of int
        The distinct primes of a fresh ciphertext, each below 2^64.
    secret : sequence of int, optional
        n coefficients in {-1, 0, 1}. They are drawn uniformly by default.
    seed : int, optional
        Makes the secret, encryption and key switching repeatable.

    Examples
    --------
    >>> ckks = RealScheme(n=8, moduli=[2**61 - 1, 2**31 - 1], seed=0)
    >>> x = ckks.encrypt([1.5, -2], scale=2**31)
    >>> square = ckks.rescale(ckks.relinearize(ckks.multiply(x, x)))
    >>> ckks.decrypt(square)[:2].real.round(5)
    array([2.25, 4.  ])
    >>> ckks.errors(square, [2.25, 4]).max() < 1e-6
    np.True_
    """

    def __init__(
        self,
        n: int,
        moduli: Iterable[int],
        secret: ArrayLike | None = None,
        *,
        seed: int | None = None,
    ) -> None:
        self.n = integer("n", n)
        if self.n.bit_count() != 1 or not 2 <= self.n <= 2**17:
            raise ValueError(f"n is {n}, but must be a power of two from 2 to 2^17")
        self.moduli = distinct_primes(moduli)
        self._rlwe, self._embedding = Rlwe(2 * self.n, secret, seed), Embedding(self.n)
        self.secret = self._rlwe.secret

    def __repr__(self) -> str:
        """Show the parameters, without the secret."""
        return f"RealScheme(n={self.n}, moduli={self.moduli})"

    def encrypt(self, values: ArrayLike, scale: Scale) -> RealCiphertext:
        """Encrypt under the secret key."""
        zero = self._rlwe.zero(math.prod(self.moduli))
        return self.add_plain(self._make(zero, self.moduli, _positive(scale)), values)

    def adopt(self, x: Any) -> RealCiphertext:
        """Convert a `cyclotome.Ciphertext` of CKKS, with the scale that its level has.

        To decrypt the result, this scheme must have been made with ``secret=sk.coefficients()``.
        """
        if not all(hasattr(x, name) for name in ("params", "moduli", "residues")):
            raise TypeError(f"adopt takes a cyclotome.Ciphertext, not {type_name(x)}")
        if (x.params.scheme, x.params.n) != ("ckks", self.n):
            raise ValueError(
                f"the ciphertext is {x.params.scheme} with n={x.params.n}, "
                f"but this scheme is ckks with n={self.n}"
            )
        moduli = distinct_primes(x.moduli)
        level = next((y for y in x.params.details.levels if set(y.primes) == set(moduli)), None)
        if level is None:
            raise ValueError(f"the primes {moduli} are those of no level")
        parts = self._rlwe.from_residues(x.residues(), moduli)
        # Only a product that is not yet relinearized is not yet rescaled.
        return self._make(parts, moduli, level.scale * level.plain_scale ** (len(parts) - 2))

    def decrypt(self, x: RealCiphertext) -> NDArray[np.complex128]:
        """Return the n/2 slots, each rounded to the nearest double. It adds no noise."""
        return self._slots(x).rounded()

    def errors(self, x: RealCiphertext, expected: ArrayLike) -> NDArray[np.float64]:
        """Return each slot's distance from these values, which is rounded only at the end."""
        return np.abs(self._slots(x).plus(self._values(expected), -1).rounded())

    def add(self, x: RealCiphertext, y: RealCiphertext) -> RealCiphertext:
        """Return x + y."""
        self._require_same_primes(x, y)
        if x.scale != y.scale:
            raise ValueError(f"the scales {float(x.scale)} and {float(y.scale)} are not equal")
        return self._make(add_parts(x.parts, y.parts), x.moduli, x.scale)

    def negate(self, x: RealCiphertext) -> RealCiphertext:
        """Return -x."""
        self._require_own(x)
        return replace(x, parts=tuple(poly.scale(part, -1) for part in x.parts))

    def add_plain(self, x: RealCiphertext, values: ArrayLike) -> RealCiphertext:
        """Return x + values, which are encoded at x's scale."""
        self._require_own(x)
        message = self._embedding.encode(self._values(values), x.scale)
        return self._make(add_parts(x.parts, [message]), x.moduli, x.scale)

    def multiply_plain(self, x: RealCiphertext, values: ArrayLike, scale: Scale) -> RealCiphertext:
        """Return x * values, which are encoded at this scale. The two scales multiply."""
        self._require_own(x)
        operand = self._embedding.encode(self._values(values), _positive(scale))
        parts = [poly.multiply(part, operand, 2 * self.n) for part in x.parts]
        return self._make(parts, x.moduli, x.scale * Fraction(scale))

    def multiply(self, x: RealCiphertext, y: RealCiphertext) -> RealCiphertext:
        """Return x * y in three parts. An operand with three parts is relinearized first."""
        self._require_same_primes(x, y)
        parts = self._rlwe.tensor(self.relinearize(x).parts, self.relinearize(y).parts)
        return self._make(parts, x.moduli, x.scale * y.scale)

    def relinearize(self, x: RealCiphertext) -> RealCiphertext:
        """Return x in two parts."""
        self._require_own(x)
        return self._make(self._rlwe.relinearize(x.parts, x.modulus), x.moduli, x.scale)

    def rescale(self, x: RealCiphertext, to: Iterable[int] | None = None) -> RealCiphertext:
        """Drop the last prime, or move `to` any others. The scale shrinks as the modulus does."""
        self._require_own(x)
        moduli = distinct_primes(x.moduli[:-1] if to is None else to)
        parts = self._rlwe.switch_modulus(x.parts, x.modulus, math.prod(moduli))
        return self._make(parts, moduli, x.scale * math.prod(moduli) / x.modulus)

    def automorphism(self, x: RealCiphertext, k: int) -> RealCiphertext:
        """Apply X -> X^k. With k = 5^j the slots rotate left by j, and k = -1 conjugates them."""
        self._require_own(x)
        return self._make(self._rlwe.automorphism(x.parts, k, x.modulus), x.moduli, x.scale)

    def _values(self, values: ArrayLike) -> Fixed:
        if isinstance(values, Fixed):
            return values
        array, slots = np.asarray(values, dtype=object), self.n // 2
        if array.ndim > 1 or array.size > slots:
            raise ValueError(
                f"the values have shape {array.shape}, but must be flat and at most {slots}"
            )
        flat = array.tolist()
        return Fixed.of([*flat, *[0] * (slots - len(flat))] if array.ndim else [flat] * slots)

    def _slots(self, x: RealCiphertext) -> Fixed:
        self._require_own(x)
        return self._embedding.decode(poly.centre(self._rlwe.phase(x.parts), x.modulus), x.scale)

    def _make(self, parts: Parts, moduli: tuple[int, ...], scale: Fraction) -> RealCiphertext:
        centred = tuple(poly.centre(part, math.prod(moduli)) for part in parts)
        return RealCiphertext(moduli, scale, centred)

    def _require_own(self, x: object) -> None:
        if not isinstance(x, RealCiphertext):
            raise TypeError(f"expected a ciphertext from encrypt or adopt, not {type_name(x)}")
        if len(x.parts[0]) != self.n:
            raise ValueError(f"the ciphertext has n={len(x.parts[0])}, not n={self.n}")

    def _require_same_primes(self, x: RealCiphertext, y: RealCiphertext) -> None:
        self._require_own(x)
        self._require_own(y)
        if x.modulus != y.modulus:
            raise ValueError(f"the operands have different primes: {x.moduli} and {y.moduli}")


def _positive(scale: Scale) -> Fraction:
    if not isinstance(scale, numbers.Real):
        raise TypeError(f"the scale must be a number, not {type_name(scale)}")
    if not 0 < scale < math.inf:
        raise ValueError(f"the scale is {scale}, but must be positive and finite")
    return Fraction(scale)
