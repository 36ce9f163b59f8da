"""Textbook BFV and BGV on big integers, with no residue number system.

Both schemes keep t * c(s) = f * m + t * e modulo Q, for a message m, an error e and a public unit f
modulo t (KPZ, Appendix A). They differ only in the f of a fresh ciphertext and in the product.

Polynomials are stored in the power basis, but sampled, centred, rounded and measured in the
powerful basis. The two are the same if m is a prime power.
"""

from __future__ import annotations

import math
import operator
import random
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from itertools import zip_longest
from typing import Any, SupportsIndex

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .._engine.ntl import ntl
from . import polynomial as poly
from .polynomial import Polynomial
from .primes import is_prime
from .rings import MAX_DEGREE, MAX_INDEX, Ring, degree_of
from .slots import AnySlots, Slots

_ERROR_DEVIATION = 3.19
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
        ntl()  # so that its absence is reported at once
        if not isinstance(scheme, str) or scheme not in ("bfv", "bgv"):
            raise ValueError(f"scheme is {scheme!r}, but must be 'bfv' or 'bgv'")
        self.scheme = scheme
        self._known_slots: Slots | AnySlots | None = None
        self.t = _integer("t", t)
        if not 2 <= self.t <= _MAX_PLAINTEXT_MODULUS:
            raise ValueError(f"t is {t}, but must be from 2 to 2^60")
        self.m = _integer("m", m)
        if not (3 <= self.m <= MAX_INDEX and degree_of(self.m) <= MAX_DEGREE):
            raise ValueError(f"m is {m}, but must be that of a ring of degree 2 to 2^17")
        self._ring = Ring(self.m)
        self.n = self._ring.n
        self.field = None if field is None else tuple(_integer("a coefficient", c) for c in field)
        self.moduli = _primes(moduli, self.t)
        self._random = random.Random(None if seed is None else _integer("seed", seed))
        if secret is None:
            secret = self._from_powerful([self._random.randint(-1, 1) for _ in range(self.n)])
        self.secret = _ternary(secret, self._ring)

    def __repr__(self) -> str:
        """Show the parameters, without the secret."""
        return f"Scheme({self.scheme!r}, t={self.t}, m={self.m}, moduli={self.moduli})"

    def encrypt(self, coefficients: ArrayLike) -> Ciphertext:
        """Encrypt under the secret key, with f = -Q mod t for BFV and f = 1 for BGV."""
        q = math.prod(self.moduli)
        factor = -q % self.t if self.scheme == "bfv" else 1
        return self.add_plain(self._make(self._zero(q), self.moduli, factor), coefficients)

    def adopt(self, x: Any) -> Ciphertext:
        """Convert a `cyclotome.Ciphertext` of the same scheme, t and m, whatever its primes.

        To decrypt the result, this scheme must have been made with ``secret=sk.coefficients()``.
        """
        if not all(hasattr(x, name) for name in ("params", "moduli", "factor", "residues")):
            raise TypeError(f"adopt takes a cyclotome.Ciphertext, not {_type_name(x)}")
        self._require_same(x.params.scheme, x.params.t, x.params.m)
        moduli = _primes(x.moduli, self.t)
        factor = _integer("factor", x.factor)
        if not 0 < factor < self.t or math.gcd(factor, self.t) != 1:
            raise ValueError(f"the factor {factor} is not a reduced unit modulo t={self.t}")
        residues = x.residues()
        if residues.shape not in [(parts, len(moduli), self.n) for parts in (2, 3)]:
            raise ValueError(
                f"the residues have shape {residues.shape}, not (2 or 3, {len(moduli)}, {self.n})"
            )
        if (residues >= np.array(moduli, dtype=np.uint64)[:, np.newaxis]).any():
            raise ValueError("the residues are not reduced modulo their primes")
        parts = (poly.from_residues(rows, moduli) for rows in residues.tolist())
        return self._make(parts, moduli, factor)

    def decrypt(self, x: Ciphertext, signed: bool = True) -> NDArray[np.int64]:
        """Return the n coefficients, in (-t/2, t/2], or in [0, t) if not `signed`."""
        return self._output(poly.scale(self._phase(x), pow(x.factor, -1, self.t)), signed)

    def noise(self, x: Ciphertext) -> float:
        """Return log2 of the infinity norm of v, or 0 if v is zero.

        With w the centred value of t * c(s) modulo Q, v is (w - centred(w mod t)) / t.
        """
        w = self._ring.to_powerful(self._phase(x))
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
        parts = (poly.add(a, b) for a, b in zip_longest(x.parts, y.parts, fillvalue=()))
        return self._make(parts, moduli, x.factor)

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
        message = self._centre(poly.scale(self._plaintext(plaintext), x.factor), self.t)
        first = poly.add(x.parts[0], poly.scale(message, pow(self.t, -1, x.modulus)))
        return self._make((first, *x.parts[1:]), x.moduli, x.factor)

    def multiply_plain(self, x: Ciphertext, plaintext: ArrayLike) -> Ciphertext:
        """Return x * plaintext, with the plaintext centred in (-t/2, t/2]."""
        self._require_own(x)
        operand = self._centre(self._plaintext(plaintext), self.t)
        parts = (poly.multiply(part, operand, self.m) for part in x.parts)
        return self._make(parts, x.moduli, x.factor)

    def multiply(self, x: Ciphertext, y: Ciphertext) -> Ciphertext:
        """Return x * y in three parts, under the primes that both have.

        That is t * tensor for BGV and round(t * tensor / Q) for BFV. An operand with three parts is
        relinearized first.
        """
        moduli = self._shared_moduli(x, y)
        x, y = (self._lower(self.relinearize(operand), moduli) for operand in (x, y))
        low, left, right, high = (poly.multiply(a, b, self.m) for a in x.parts for b in y.parts)
        parts = [poly.scale(part, self.t) for part in (low, poly.add(left, right), high)]
        factor = x.factor * y.factor
        if self.scheme == "bfv":
            parts = [self._divide(part, x.modulus) for part in parts]
            factor *= pow(-x.modulus, -1, self.t)
        return self._make(parts, moduli, factor)

    def relinearize(self, x: Ciphertext) -> Ciphertext:
        """Return x in two parts, by switching the third from s^2 to s."""
        self._require_own(x)
        if len(x.parts) == 2:
            return x
        c0, c1, c2 = x.parts
        d0, d1 = self._switch_key(c2, poly.multiply(self.secret, self.secret, self.m), x.modulus)
        return self._make((poly.add(c0, d0), poly.add(c1, d1)), x.moduli, x.factor)

    def mod_switch(
        self, x: Ciphertext, count: int = 1, *, to: Iterable[int] | None = None
    ) -> Ciphertext:
        """Drop the last `count` primes, or move `to` any others, in one rounding of c * To / Q."""
        self._require_own(x)
        if to is not None:
            return self._lower(x, _primes(to, self.t))
        kept = len(x.moduli) - _integer("count", count)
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
        k = _integer("k", k)
        if math.gcd(k, self.m) != 1:
            raise ValueError(f"X -> X^k needs k coprime to m={self.m}, but k is {k}")
        x = self.relinearize(x)
        if k % self.m == 1:
            return x
        c0, c1, source = (poly.automorphism(a, k, self.m) for a in (*x.parts, self.secret))
        d0, d1 = self._switch_key(c1, source, x.modulus)
        return self._make((poly.add(c0, d0), d1), x.moduli, x.factor)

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

    def _from_powerful(self, coefficients: Iterable[int]) -> Polynomial:
        terms = np.zeros(self.m, dtype=object)
        terms[self._ring.degrees()] = list(coefficients)
        return poly.reduce(terms, self.m)

    def _in_powerful(
        self, function: Callable[[Any, int], Polynomial], a: Polynomial, number: int
    ) -> Polynomial:
        if len(self._ring.factors) == 1:
            return function(a, number)
        return self._from_powerful(function(self._ring.to_powerful(a), number))

    def _centre(self, a: Polynomial, modulus: int) -> Polynomial:
        return self._in_powerful(poly.centre, a, modulus)

    def _divide(self, a: Polynomial, divisor: int) -> Polynomial:
        return self._in_powerful(poly.divide_rounded, a, divisor)

    def _make(
        self, parts: Iterable[Polynomial], moduli: tuple[int, ...], factor: int
    ) -> Ciphertext:
        centred = tuple(self._centre(part, math.prod(moduli)) for part in parts)
        return Ciphertext(self.scheme, self.t, moduli, factor % self.t, centred, self.m)

    def _zero(self, q: int) -> tuple[Polynomial, Polynomial]:
        """Draw (e - a * s, a), with a uniform modulo q and e a rounded Gaussian."""
        a = tuple(self._random.randrange(q) for _ in range(self.n))
        drawn = (self._random.gauss(0, _ERROR_DEVIATION) for _ in range(self._ring.directions))
        e = poly.reduce(map(round, drawn), self.m)
        return poly.add(e, poly.multiply(a, poly.scale(self.secret, -1), self.m)), a

    def _switch_key(self, c: Polynomial, source: Polynomial, q: int) -> list[Polynomial]:
        """Return (d0, d1) with d0 + d1 * s close to c * source modulo q (GHS, Section 3.1).

        The key encrypts P * source modulo P * q, and is drawn afresh so as to fit any q. With
        P = m * q its error adds less than the final rounding does.
        """
        p = self.m * q
        b, a = self._zero(p * q)
        key = (poly.add(b, poly.scale(source, p)), a)
        return [self._divide(poly.multiply(c, part, self.m), p) for part in key]

    def _phase(self, x: Ciphertext) -> Polynomial:
        """Return w, the centred value of t * c(s) modulo Q."""
        self._require_own(x)
        value = x.parts[-1]
        for part in reversed(x.parts[:-1]):
            value = poly.add(part, poly.multiply(value, self.secret, self.m))
        return self._centre(poly.scale(value, self.t), x.modulus)

    def _lower(self, x: Ciphertext, moduli: tuple[int, ...]) -> Ciphertext:
        """Switch x to the modulus with these primes."""
        above, below = math.prod(moduli), x.modulus
        parts = (self._divide(poly.scale(part, above), below) for part in x.parts)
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
                f"expected a ciphertext of the reference, not {_type_name(x)}. "
                "Make one with encrypt, or with adopt from a cyclotome.Ciphertext."
            )
        self._require_same(x.scheme, x.t, x.m)

    def _require_same(self, scheme: str, t: int, m: int) -> None:
        if (scheme, t, m) != (self.scheme, self.t, self.m):
            raise ValueError(
                f"the ciphertext is {scheme} with t={t} and m={m}, "
                f"but this scheme is {self.scheme} with t={self.t} and m={self.m}"
            )


def _type_name(value: object) -> str:
    return f"{type(value).__module__}.{type(value).__qualname__}".removeprefix("builtins.")


def _integer(name: str, value: SupportsIndex) -> int:
    try:
        return operator.index(value)
    except TypeError:
        raise TypeError(f"{name} is {value!r}, but must be an integer") from None


def _primes(moduli: Iterable[int], t: int) -> tuple[int, ...]:
    if not isinstance(moduli, Iterable):
        raise TypeError(f"moduli is {moduli!r}, but must be a sequence of primes")
    primes = tuple(_integer("a modulus", q) for q in moduli)
    if not primes or len(set(primes)) != len(primes):
        raise ValueError(f"the moduli are {primes}, but must be one or more distinct primes")
    for q in primes:
        if q >= 2**64 or not is_prime(q):
            raise ValueError(f"the modulus {q} is not a prime below 2^64")
        if t % q == 0:
            raise ValueError(f"the modulus {q} divides t={t}, but must be coprime to it")
    return primes


def _ternary(secret: ArrayLike, ring: Ring) -> Polynomial:
    array, n = poly.as_integers(secret), ring.n
    if array.shape != (n,):
        raise ValueError(f"the secret has shape {array.shape}, but must have n={n} coefficients")
    if not set(ring.to_powerful(list(array))) <= {-1, 0, 1}:
        raise ValueError("the secret's coefficients must be -1, 0 or 1 in the powerful basis")
    return tuple(array)
