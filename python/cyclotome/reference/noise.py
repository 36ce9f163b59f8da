"""The engine's noise bounds, operation by operation, in pure Python."""

from __future__ import annotations

import math
from collections.abc import Iterable
from itertools import pairwise
from typing import Any

import numpy as np

from .bounds import DROP_TOLERANCE, Bounds, limit, log_sum, runs
from .primes import log_product

_LARGEST_BOUND = 1e6


class Bound(float):
    """A noise bound in bits, with the rest of a ciphertext's public state.

    Attributes
    ----------
    moduli : tuple of int
        The primes that the ciphertext has.
    factor : int
        Its unit f modulo t.
    parts : int
        Two, or three before relinearization.
    multiplied : bool
        Whether BGV drops it a level before its next product.
    """

    __slots__ = ("factor", "moduli", "multiplied", "parts")
    moduli: tuple[int, ...]
    factor: int
    parts: int
    multiplied: bool

    def __new__(
        cls, bits: float, moduli: tuple[int, ...], factor: int, parts: int, multiplied: bool
    ) -> Bound:
        bound = super().__new__(cls, min(bits, _LARGEST_BOUND))
        bound.moduli, bound.factor, bound.parts, bound.multiplied = (
            moduli,
            factor,
            parts,
            multiplied,
        )
        return bound

    def __getnewargs__(self) -> tuple[Any, ...]:
        return float(self), self.moduli, self.factor, self.parts, self.multiplied

    def _with(self, bits: float, **changes: Any) -> Bound:
        return Bound(bits, **{name: getattr(self, name) for name in self.__slots__} | changes)


def _scaled(bits: float, norm: float) -> float:
    return max(bits + math.log2(norm), 0) if norm else 0


class NoiseModel:
    """The bounds that the engine gives, by methods named after the operations.

    Each method takes and returns a `Bound`: a float that also knows the ciphertext's primes and
    factor. A plain float stands for that much noise on a fresh ciphertext. Nothing here raises
    when noise is too large: see `budget`.

    Parameters
    ----------
    params : cyclotome.Params, or the result of `choose_params`

    Examples
    --------
    >>> from cyclotome import reference
    >>> model = reference.NoiseModel(reference.choose_params("bgv", t=65537, depth=2))
    >>> x = model.fresh()
    >>> square = model.multiply(x, x)
    >>> round(x), round(square), len(model.mod_switch(square).moduli)
    (15, 47, 2)
    """

    def __init__(self, params: Any) -> None:
        self._bgv = params.scheme == "bgv"
        self._leveled = params.multiplication == "leveled"
        self._t: int = params.t
        self._n: int = params.n
        self._q: tuple[int, ...] = tuple(params.q)
        self._p: tuple[int, ...] = tuple(params.p)
        self._digits = runs(self._q, params.key_switching.digits)
        self._bounds = Bounds(self._n, self._t)
        # The factor of each level, by its number of primes.
        self._factors = {len(self._q): 1}
        for above, below in pairwise(params._levels):
            self._factors[below] = self._divide(self._factors[above] ** 2, self._q[below:above])

    def limit(self, x: float) -> float:
        """Return the bound below which x decrypts."""
        return limit(log_product(self._state(x).moduli), self._t)

    def budget(self, x: float) -> float:
        """Return the bits left. The guard refuses a result for which that is not positive."""
        return self.limit(x) - x

    def fresh(self, secret: bool = False) -> Bound:
        """Bound an encryption under the public key, or under the secret key."""
        if secret:
            return self._state(self._bounds.fresh_secret())
        return self._state(self._bounds.fresh_public(math.log2(self._p[0])))

    def add(self, x: float, y: float) -> Bound:
        """Bound a sum or a difference of ciphertexts."""
        x, y = self._state(x), self._state(y)
        kept = min(x, y, key=lambda z: (len(z.moduli), not z.multiplied, -z))
        terms = (self._move(z, len(kept.moduli), kept.factor) for z in (x, y))
        return kept._with(log_sum(*terms), parts=max(x.parts, y.parts))

    def add_plain(self, x: float) -> Bound:
        """Bound a sum with any plain vector."""
        return self._state(x)._with(log_sum(x, self._bounds.message))

    def add_scalar(self, x: float) -> Bound:
        """Bound a sum with any plain integer."""
        return self._state(x)._with(log_sum(x, -1))

    def multiply_scalar(self, x: float, scalar: int) -> Bound:
        """Bound a product with a plain integer."""
        return self._state(x)._with(_scaled(x, abs(self._centre(scalar))))

    def multiply_plain(self, x: float, coefficients: Iterable[int]) -> Bound:
        """Bound a product with a plain polynomial, which counts with its own canonical norm."""
        x = self._state(x)
        x = self._lower(x, self._settled_count(x))
        scale = x.factor if self._bgv and not x.multiplied else 1
        scaled = np.array([self._centre(int(c) * scale) for c in coefficients], dtype=float)
        norm = np.abs(np.fft.fft(scaled, 2 * self._n)[1::2]).max()
        return x._with(_scaled(x, norm), factor=x.factor * scale % self._t, multiplied=self._bgv)

    def tensor(self, x: float, y: float) -> Bound:
        """Bound a product of ciphertexts, before its relinearization."""
        x, y = sorted(map(self.relinearize, (x, y)), key=lambda z: -len(z.moduli))
        count = min(self._settled_count(x), self._settled_count(y))
        return (self._bgv_tensor if self._bgv else self._bfv_tensor)(x, y, count)

    def relinearize(self, x: float) -> Bound:
        """Bound a relinearization, which leaves two parts as they are."""
        x = self._state(x)
        return x if x.parts == 2 else self._switch_key(x)

    def multiply(self, x: float, y: float) -> Bound:
        """Bound a product of ciphertexts."""
        return self.relinearize(self.tensor(x, y))

    def automorphism(self, x: float) -> Bound:
        """Bound an automorphism that has a key of its own."""
        return self._switch_key(self.relinearize(x))

    def rotate(self, x: float) -> Bound:
        """Bound a rotation that has a key of its own. A composed one is several of these."""
        return self.automorphism(x)

    def mod_switch(self, x: float) -> Bound:
        """Bound a drop of one level in BGV, or of one prime in BFV."""
        x = self._state(x)
        if len(x.moduli) == 1:
            raise ValueError("the ciphertext is on its last prime")
        return self._lower(x, self._level_below(len(x.moduli)))

    def _state(self, x: float) -> Bound:
        if isinstance(x, Bound):
            return x
        return Bound(x, self._q, 1 if self._bgv else -math.prod(self._q) % self._t, 2, False)

    def _centre(self, value: int) -> int:
        value %= self._t
        return value - self._t if value > self._t // 2 else value

    def _divide(self, value: int, primes: Iterable[int]) -> int:
        return value * pow(math.prod(primes), -1, self._t) % self._t

    def _move(self, x: Bound, count: int, factor: int) -> Bound:
        """Multiply by whatever leads to this factor, and drop to `count` primes."""
        natural = self._divide(x.factor, x.moduli[count:])
        bits = _scaled(x, abs(self._centre(self._divide(factor, [natural]))))
        if count == len(x.moduli):
            return x._with(bits, factor=factor)
        bits += log_product(x.moduli[:count]) - log_product(x.moduli)
        bits = log_sum(bits, self._bounds.rounding(x.parts))
        return Bound(bits, x.moduli[:count], factor, x.parts, False)

    def _lower(self, x: Bound, count: int) -> Bound:
        if count == len(x.moduli):
            return x
        natural = self._divide(x.factor, x.moduli[count:])
        return self._move(x, count, self._factors.get(count, natural))

    def _level_below(self, count: int) -> int:
        return max((level for level in self._factors if level < count), default=count - 1)

    def _settled_count(self, x: Bound) -> int:
        count = len(x.moduli)
        return self._level_below(count) if x.multiplied and count > min(self._factors) else count

    def _key_switch_bound(self, x: Bound) -> float:
        present = ([p for p in digit if p in x.moduli] for digit in self._digits)
        logs = [log_product(digit) for digit in present if digit]
        return self._bounds.key_switch(logs, log_product(self._p))

    def _switch_key(self, x: Bound) -> Bound:
        return x._with(log_sum(x, self._key_switch_bound(x)), parts=2)

    def _bgv_tensor(self, x: Bound, y: Bound, count: int) -> Bound:
        """Multiply at this level, or lower for as long as that leaves more budget."""

        def at(count: int) -> Bound:
            a, b = self._lower(x, count), self._lower(y, count)
            bits = self._bounds.bgv_tensor(a, b)
            return Bound(bits, a.moduli, a.factor * b.factor % self._t, 3, True)

        best = at(count)
        while count > 1:
            count = self._level_below(count)
            if self.budget(at(count)) <= self.budget(best):
                break
            best = at(count)
        return best

    def _bfv_tensor(self, x: Bound, y: Bound, count: int) -> Bound:
        """Multiply at the fewest primes that cost next to no budget, if the product is leveled."""

        def at(count: int) -> Bound:
            b = self._lower(y, count)
            a = x + log_product(b.moduli) - log_product(x.moduli)
            factor = self._divide(-x.factor * b.factor, x.moduli)
            return Bound(self._bounds.bfv_tensor(a, b), b.moduli, factor, 3, False)

        def budget_left(z: Bound) -> float:
            switches = math.log2(1 + self._bounds.rotation_switches) + self._key_switch_bound(z)
            return self.limit(z) - log_sum(z, switches)

        least = budget_left(at(count)) - DROP_TOLERANCE
        while self._leveled and count > 1 and budget_left(at(count - 1)) >= least:
            count -= 1
        return at(count)
