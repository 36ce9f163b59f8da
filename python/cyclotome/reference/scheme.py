"""Textbook BFV and BGV on big integers, with no residue number system.

Both schemes keep t * c(s) = f * m + t * e modulo Q, for a message m, an error e and a public unit f
modulo t (KPZ, Appendix A). They differ only in the f of a fresh ciphertext and in the product.
The noise is measured in the powerful basis.
"""

from __future__ import annotations

import math
import operator
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import polynomial as poly
from .polynomial import Polynomial
from .primes import is_prime
from .rlwe import Rlwe, add_parts, distinct_primes, integer, type_name
from .slots import AnySlots, Slots

_MAX_PLAINTEXT_MODULUS = 2**60


@dataclass(frozen=True)
class Ciphertext:
    """A ciphertext of the reference `Scheme`. Two are equal when they agree bit for bit.

    Attributes
    ----------
    scheme : str
        "bfv" or "bgv".
    t : int
        The plaintext modulus.
    moduli : tuple of int
        The primes whose product is Q.
    factor : int
        f, in [0, t).
    parts : tuple of tuple of int
        The two or three polynomials, centred modulo Q.
    m : int
        The cyclotomic index.
    """

    scheme: str
    t: int
    moduli: tuple[int, ...]
    factor: int
    parts: tuple[Polynomial, ...] = field(repr=False)
    m: int

    @property
    def modulus(self) -> int:
        """Q, the product of the moduli."""
        return math.prod(self.moduli)

    def residues(self) -> NDArray[np.uint64]:
        """Return the coefficients modulo each prime, shaped (parts, primes, n)."""
        return np.stack([poly.to_residues(part, self.moduli) for part in self.parts])


class Scheme:
    """BFV or BGV as the papers define them, to check the engine against.

    This is for checking, never for protecting data: it holds the secret in the open, draws from a
    predictable generator and accepts insecure parameters. Nor does it guard against noise, so an
    exhausted ciphertext decrypts to a wrong value.

    Plaintexts are integers of any size, taken modulo t: up to n coefficients, lowest first and
    padded with zeros, or one scalar for a constant.

    Parameters
    ----------
    scheme : {"bfv", "bgv"}
        Which product to use.
    t : int
        The plaintext modulus, from 2 to 2^60 and coprime to the moduli.
    m : int
        The cyclotomic index. The ring is Z[X] / Phi_m, of a degree n from 2 to 2^17.
    moduli : sequence of int
        The distinct primes of a fresh ciphertext, each below 2^64.
    secret : sequence of int, optional
        n coefficients, of a polynomial that is ternary in the powerful basis. It is drawn uniformly
        by default.
    field : sequence of int, optional
        The slots' field, as in `cyclotome.Params`.
    seed : int, optional
        Makes the secret, encryption and key switching repeatable.

    Raises
    ------
    ImportError
        If the package was built without NTL.

    Examples
    --------
    >>> bgv = Scheme("bgv", t=17, m=8, moduli=[2**31 - 1, 2**19 - 1])
    >>> x = bgv.encrypt([1, 2])
    >>> square = bgv.mod_switch(bgv.relinearize(bgv.multiply(x, x)))
    >>> bgv.decrypt(square)
    array([1, 4, 4, 0])
    >>> square.moduli
    (2147483647,)
    """

    def __init__(
        self,
        scheme: str,
        t: int,
        m: int,
        moduli: Iterable[int],
        secret: ArrayLike | None = None,
        *,
        field: Sequence[int] | None = None,
        seed: int | None = None,
    ) -> None:
        if not isinstance(scheme, str) or scheme not in ("bfv", "bgv"):
            raise ValueError(f"scheme is {scheme!r}, but must be 'bfv' or 'bgv'")
        self.scheme = scheme
        self._known_slots: Slots | AnySlots | None = None
        self.t = integer("t", t)
        if not 2 <= self.t <= _MAX_PLAINTEXT_MODULUS:
            raise ValueError(f"t is {t}, but must be from 2 to 2^60")
        self._rlwe = Rlwe(m, secret, seed)
        self.m, self.n, self.secret = self._rlwe.m, self._rlwe.n, self._rlwe.secret
        self.field = None if field is None else tuple(integer("a coefficient", c) for c in field)
        self.moduli = _primes(moduli, self.t)

    def __repr__(self) -> str:
        """Show the parameters, without the secret."""
        return f"Scheme({self.scheme!r}, t={self.t}, m={self.m}, moduli={self.moduli})"

    def encrypt(self, coefficients: ArrayLike) -> Ciphertext:
        """Encrypt under the secret key, with f = -Q mod t for BFV and f = 1 for BGV."""
        q = math.prod(self.moduli)
        factor = -q % self.t if self.scheme == "bfv" else 1
        return self.add_plain(self._make(self._rlwe.zero(q), self.moduli, factor), coefficients)

    def adopt(self, x: Any) -> Ciphertext:
        """Convert a `cyclotome.Ciphertext` of the same scheme, t and m, whatever its primes.

        To decrypt the result, this scheme must have been made with ``secret=sk.coefficients()``.
        """
        if not all(hasattr(x, name) for name in ("params", "moduli", "factor", "residues")):
            raise TypeError(f"adopt takes a cyclotome.Ciphertext, not {type_name(x)}")
        self._require_same(x.params.scheme, x.params.t, x.params.m)
        moduli = _primes(x.moduli, self.t)
        factor = integer("factor", x.factor)
        if not 0 < factor < self.t or math.gcd(factor, self.t) != 1:
            raise ValueError(f"the factor {factor} is not a reduced unit modulo t={self.t}")
        return self._make(self._rlwe.from_residues(x.residues(), moduli), moduli, factor)

    def decrypt(self, x: Ciphertext, signed: bool = True) -> NDArray[np.int64]:
        """Return the n coefficients, in (-t/2, t/2], or in [0, t) if not `signed`."""
        return self._output(poly.scale(self._phase(x), pow(x.factor, -1, self.t)), signed)

    def noise(self, x: Ciphertext) -> float:
        """Return log2 of the infinity norm of v, or 0 if v is zero.

        With w the centred value of t * c(s) modulo Q, v is (w - centred(w mod t)) / t.
        """
        w = self._rlwe.ring.to_powerful(self._phase(x))
        largest = max(map(abs, map(operator.sub, w, poly.centre(w, self.t))))
        return math.log2(max(1, largest // self.t))

    def add(self, x: Ciphertext, y: Ciphertext) -> Ciphertext:
        """Return x + y, under the primes that both have.

        Where the factors would differ, one operand is first multiplied by their centred ratio: x
        if it drops primes, since the drop shrinks the added noise again, and otherwise y.
        """
        moduli = self._shared_moduli(x, y)
        if x.modulus > y.modulus:
            x, y = y, x
        factor = x.factor * y.modulus * pow(x.modulus, -1, self.t)
        y = self._lower(self._with_factor(y, factor), moduli)
        return self._make(add_parts(x.parts, y.parts), moduli, x.factor)

    def subtract(self, x: Ciphertext, y: Ciphertext) -> Ciphertext:
        """Return x - y, matching primes and factors as `add` does."""
        return self.add(x, self.negate(y))

    def negate(self, x: Ciphertext) -> Ciphertext:
        """Return -x."""
        self._require_own(x)
        return self._make((poly.scale(part, -1) for part in x.parts), x.moduli, x.factor)

    def add_plain(self, x: Ciphertext, plaintext: ArrayLike) -> Ciphertext:
        """Return x + plaintext, by adding centred(f * plaintext mod t) / t modulo Q to c0."""
        self._require_own(x)
        message = self._rlwe.centre(poly.scale(self._plaintext(plaintext), x.factor), self.t)
        first = poly.add(x.parts[0], poly.scale(message, pow(self.t, -1, x.modulus)))
        return self._make((first, *x.parts[1:]), x.moduli, x.factor)

    def multiply_plain(self, x: Ciphertext, plaintext: ArrayLike) -> Ciphertext:
        """Return x * plaintext, with the plaintext centred in (-t/2, t/2]."""
        self._require_own(x)
        operand = self._rlwe.centre(self._plaintext(plaintext), self.t)
        parts = (poly.multiply(part, operand, self.m) for part in x.parts)
        return self._make(parts, x.moduli, x.factor)

    def multiply(self, x: Ciphertext, y: Ciphertext) -> Ciphertext:
        """Return x * y in three parts, under the primes that both have.

        That is t * tensor for BGV and round(t * tensor / Q) for BFV. An operand with three parts is
        relinearized first.
        """
        moduli = self._shared_moduli(x, y)
        x, y = (self._lower(self.relinearize(operand), moduli) for operand in (x, y))
        parts = [poly.scale(part, self.t) for part in self._rlwe.tensor(x.parts, y.parts)]
        factor = x.factor * y.factor
        if self.scheme == "bfv":
            parts = [self._rlwe.divide(part, x.modulus) for part in parts]
            factor *= pow(-x.modulus, -1, self.t)
        return self._make(parts, moduli, factor)

    def relinearize(self, x: Ciphertext) -> Ciphertext:
        """Return x in two parts, by switching the third from s^2 to s."""
        self._require_own(x)
        return self._make(self._rlwe.relinearize(x.parts, x.modulus), x.moduli, x.factor)

    def mod_switch(
        self, x: Ciphertext, count: int = 1, *, to: Iterable[int] | None = None
    ) -> Ciphertext:
        """Drop the last `count` primes, or move `to` any others, in one rounding of c * To / Q."""
        self._require_own(x)
        if to is not None:
            return self._lower(x, _primes(to, self.t))
        kept = len(x.moduli) - integer("count", count)
        if not 1 <= kept <= len(x.moduli):
            raise ValueError(
                f"cannot drop {count} of {len(x.moduli)} primes: "
                f"count must be from 0 to {len(x.moduli) - 1}"
            )
        return self._lower(x, x.moduli[:kept])

    def automorphism(self, x: Ciphertext, k: int) -> Ciphertext:
        """Apply X -> X^k for k coprime to m, and switch back to s.

        Three parts are relinearized first. In X^n + 1, k = 5^j rotates both rows of slots left by
        j, and k = -1 swaps the rows.
        """
        self._require_own(x)
        return self._make(self._rlwe.automorphism(x.parts, k, x.modulus), x.moduli, x.factor)

    def encode_slots(self, values: ArrayLike, signed: bool = True) -> NDArray[np.int64]:
        """Return the n coefficients of the plaintext with these slots.

        t must be a prime power that is coprime to m. The values are flat and padded with zeros, or
        in the slots' shape. The result lies in (-t/2, t/2], or in [0, t) if not `signed`.

        Examples
        --------
        >>> bfv = Scheme("bfv", t=17, m=8, moduli=[2**31 - 1])
        >>> x = bfv.encrypt(bfv.encode_slots([[1, 2], [3, 4]]))
        >>> bfv.decode_slots(bfv.decrypt(bfv.automorphism(x, 5)))
        array([2, 1, 4, 3])
        """
        slots, shape = poly.as_integers(values), self._slots.shape
        if (slots.ndim != 1 and slots.shape != shape) or slots.size > math.prod(shape):
            raise ValueError(
                f"slots have shape {slots.shape}, but must be shaped {shape}, or flat and no more"
            )
        padded = [*slots.ravel(), *[0] * (math.prod(shape) - slots.size)]
        return self._output(self._slots.encode(padded), signed)

    def decode_slots(self, coefficients: ArrayLike, signed: bool = True) -> NDArray[Any]:
        """Return a plaintext's slots, flat: elements of the field, or else as `decrypt` does."""
        values = self._slots.decode(self._padded(coefficients))
        if self.field is None:
            return self._output(values, signed)
        return np.array(values, np.int64 if self.t ** (len(self.field) - 1) <= 2**63 else object)

    @property
    def _slots(self) -> Slots | AnySlots:
        if self._known_slots is None:
            t, m = self.t, self.m
            splits = m == 2 * self.n and t % m == 1 and is_prime(t) and not self.field
            self._known_slots = Slots(t, self.n) if splits else AnySlots(t, m, self.field)
        return self._known_slots

    def _make(
        self, parts: Iterable[Polynomial], moduli: tuple[int, ...], factor: int
    ) -> Ciphertext:
        centred = tuple(self._rlwe.centre(part, math.prod(moduli)) for part in parts)
        return Ciphertext(self.scheme, self.t, moduli, factor % self.t, centred, self.m)

    def _phase(self, x: Ciphertext) -> Polynomial:
        """Return w, the centred value of t * c(s) modulo Q."""
        self._require_own(x)
        return self._rlwe.centre(poly.scale(self._rlwe.phase(x.parts), self.t), x.modulus)

    def _lower(self, x: Ciphertext, moduli: tuple[int, ...]) -> Ciphertext:
        """Switch x to the modulus with these primes."""
        above, below = math.prod(moduli), x.modulus
        parts = self._rlwe.switch_modulus(x.parts, below, above)
        return self._make(parts, moduli, x.factor * above * pow(below, -1, self.t))

    def _with_factor(self, x: Ciphertext, factor: int) -> Ciphertext:
        """Return the same message under another f."""
        (ratio,) = poly.centre([factor * pow(x.factor, -1, self.t)], self.t)
        if ratio == 1:
            return x
        return self._make((poly.scale(part, ratio) for part in x.parts), x.moduli, factor)

    def _shared_moduli(self, x: Ciphertext, y: Ciphertext) -> tuple[int, ...]:
        self._require_own(x)
        self._require_own(y)
        if set(x.moduli).isdisjoint(y.moduli):
            raise ValueError(f"the operands share no prime: they have {x.moduli} and {y.moduli}")
        return min(x, y, key=lambda z: z.modulus).moduli

    def _plaintext(self, values: ArrayLike) -> Polynomial:
        """Return up to n coefficients, centred modulo t."""
        array = poly.as_integers(values)
        if array.ndim > 1 or array.size > self.n:
            raise ValueError(
                f"the plaintext has shape {array.shape}, but must be flat, "
                f"with at most n={self.n} values"
            )
        return poly.centre(array.ravel(), self.t)

    def _padded(self, values: ArrayLike) -> Polynomial:
        head = self._plaintext(values)
        return head + (0,) * (self.n - len(head))

    def _output(self, values: Iterable[int], signed: bool) -> NDArray[np.int64]:
        centred = np.array(poly.centre(values, self.t), dtype=np.int64)
        return centred if signed else centred % self.t

    def _require_own(self, x: object) -> None:
        if not isinstance(x, Ciphertext):
            raise TypeError(
                f"expected a ciphertext of the reference, not {type_name(x)}. "
                "Make one with encrypt, or with adopt from a cyclotome.Ciphertext."
            )
        self._require_same(x.scheme, x.t, x.m)

    def _require_same(self, scheme: str, t: int, m: int) -> None:
        if (scheme, t, m) != (self.scheme, self.t, self.m):
            raise ValueError(
                f"the ciphertext is {scheme} with t={t} and m={m}, "
                f"but this scheme is {self.scheme} with t={self.t} and m={self.m}"
            )


def _primes(moduli: Iterable[int], t: int) -> tuple[int, ...]:
    primes = distinct_primes(moduli)
    for q in primes:
        if t % q == 0:
            raise ValueError(f"the modulus {q} divides t={t}, but must be coprime to it")
    return primes
