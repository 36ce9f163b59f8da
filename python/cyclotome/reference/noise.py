"""The engine's noise bounds, operation by operation, in pure Python."""

from __future__ import annotations

import math
from collections.abc import Iterable
from itertools import pairwise
from typing import Any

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
        self._floor = params.encoding == "floor"
        self._drops_first: bool = params._drops_first
        self._q: tuple[int, ...] = tuple(params.q)
        self._p: tuple[int, ...] = tuple(params.p)
        self._digits = runs(self._q, params.key_switching.digits)
        self._bounds = Bounds(params.n, params)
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
        log_weight = self._log_weight(self._state(0))
        if secret:
            return self._state(self._bounds.fresh_secret(log_weight))
        return self._state(self._bounds.fresh_public(log_weight, math.log2(self._p[0])))

    def add(self, x: float, y: float) -> Bound:
        """Bound a sum or a difference of ciphertexts."""
        x, y = self._state(x), self._state(y)
        kept = min(x, y, key=lambda z: (len(z.moduli), not z.multiplied, -z))
        terms = (self._move(z, len(kept.moduli), kept.factor) for z in (x, y))
        return kept._with(log_sum(*terms), parts=max(x.parts, y.parts))

    def add_plain(self, x: float) -> Bound:
        """Bound a sum with any plain vector."""
        x = self._state(x)
        return x._with(log_sum(x, self._bounds.norm.message + self._log_weight(x)))

    def add_scalar(self, x: float) -> Bound:
        """Bound a sum with any plain integer."""
        x = self._state(x)
        return x._with(log_sum(x, self._log_weight(x) - 1))

    def multiply_scalar(self, x: float, scalar: int) -> Bound:
        """Bound a product with a plain integer."""
        return self._state(x)._with(_scaled(x, abs(self._centre(scalar))))

    def multiply_plain(self, x: float, coefficients: Iterable[int]) -> Bound:
        """Bound a product with a plain polynomial, which counts with its own norm."""
        x = self._state(x)
        x = self._lower(x, self._settled_count(x))
        scale = x.factor if self._bgv and not x.multiplied else 1
        norm = self._bounds.norm.of_plaintext([self._centre(int(c) * scale) for c in coefficients])
        return x._with(_scaled(x, norm), factor=x.factor * scale % self._t, multiplied=self._bgv)

    def tensor(self, x: float, y: float) -> Bound:
        """Bound a product of ciphertexts, before its relinearization."""
        return self._tensor_sum([x], [y])

    def inner_product(self, xs: Iterable[float], ys: Iterable[float]) -> Bound:
        """Bound a sum of products that is scaled and relinearized once."""
        return self.relinearize(self._tensor_sum(xs, ys))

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
        factor = 1 if self._bgv else -math.prod(self._q) % self._t
        return Bound(x, self._q, factor, 2, self._drops_first)

    def _log_weight(self, x: Bound) -> float:
        """Return the bits by which the floor encoding's error, (Q mod t) * m / t, is the larger."""
        return math.log2(self._t - x.factor) if self._floor else 0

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

    def _tensor_sum(self, xs: Iterable[float], ys: Iterable[float]) -> Bound:
        pairs = [
            sorted(map(self.relinearize, pair), key=lambda z: -len(z.moduli))
            for pair in zip(xs, ys, strict=True)
        ]
        count = min(self._settled_count(z) for pair in pairs for z in pair)
        if not self._bgv:
            return self._tensor_at(
                pairs, self._leveled_count(pairs, count) if self._leveled else count
            )
        best = self._tensor_at(pairs, count)
        # BGV goes lower while that leaves more budget, but past its last level only in need.
        while count > 1 and (count > min(self._factors) or self.budget(best) <= 0):
            count = self._level_below(count)
            lowered = self._tensor_at(pairs, count)
            if self.budget(lowered) <= self.budget(best):
                break
            best = lowered
        return best

    def _leveled_count(self, pairs: list[list[Bound]], count: int) -> int:
        """Return the fewest primes that cost BFV next to no budget."""
        cushion = self._bounds.norm.cushion
        cushioned = [[z._with(max(z - cushion, 0)) for z in pair] for pair in pairs]

        def budget_left(count: int) -> float:
            z = self._tensor_at(cushioned, count)
            switches = math.log2(1 + self._bounds.rotation_switches) + self._key_switch_bound(z)
            return self.limit(z) - log_sum(z, switches)

        least = budget_left(count) - DROP_TOLERANCE
        while count > 1 and budget_left(count - 1) >= least:
            count -= 1
        return count

    def _tensor_at(self, pairs: list[list[Bound]], count: int) -> Bound:
        tensor = self._bgv_tensor if self._bgv else self._bfv_tensor
        products = [tensor(x, y, count) for x, y in pairs]
        noisiest = max(products)
        return noisiest._with(log_sum(*(self._move(z, count, noisiest.factor) for z in products)))

    def _bgv_tensor(self, x: Bound, y: Bound, count: int) -> Bound:
        x, y = self._lower(x, count), self._lower(y, count)
        return Bound(
            self._bounds.bgv_tensor(x, y), x.moduli, x.factor * y.factor % self._t, 3, True
        )

    def _bfv_tensor(self, x: Bound, y: Bound, count: int) -> Bound:
        x, y = x if self._bounds.switches_operand else self._lower(x, count), self._lower(y, count)
        left = x + log_product(y.moduli) - log_product(x.moduli)
        factor = self._divide(-x.factor * y.factor, x.moduli)
        return Bound(self._bounds.bfv_tensor(left, y, count), y.moduli, factor, 3, False)
