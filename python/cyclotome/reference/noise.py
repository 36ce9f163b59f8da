"""The engine's noise bounds, operation by operation, in pure Python."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping
from typing import Any

from .bounds import log_sum
from .policies import policy
from .primes import log_product
from .state import Bound, scaled


class NoiseModel:
    """The bounds that the engine gives, by methods named after the operations.

    Each method takes and returns a bound in bits: a float that also has the ciphertext's
    ``moduli``, ``factor`` and number of ``parts``. A plain float stands for that much noise on a
    fresh ciphertext. Nothing here raises when noise is too large: see `budget`.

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
        if params.scheme == "ckks":
            raise TypeError("these parameters are for ckks: use reference.RealNoiseModel")
        self._policy = policy(params)
        self._bounds = self._policy.bounds
        self._m: int = params.m
        self._t: int = params.t
        self._floor = params.encoding == "floor"
        self._log_p = log_product(params.p[:1])

    def limit(self, x: float) -> float:
        """Return the bound below which x decrypts."""
        return self._policy.limit(self._state(x))

    def budget(self, x: float) -> float:
        """Return the bits left. The guard refuses a result for which that is not positive."""
        return self.limit(x) - x

    def fresh(self, secret: bool = False) -> Bound:
        """Bound an encryption under the public key, or under the secret key."""
        log_weight = self._log_weight(self._state(0))
        if secret:
            return self._state(self._bounds.fresh_secret(log_weight))
        return self._state(self._bounds.fresh_public(log_weight, self._log_p))

    def add(self, x: float, y: float) -> Bound:
        """Bound a sum or a difference of ciphertexts."""
        return self._policy.add(self._state(x), self._state(y))

    def add_plain(self, x: float) -> Bound:
        """Bound a sum with any plain vector."""
        x = self._state(x)
        return x.replace(log_sum(x, self._bounds.norm.message + self._log_weight(x)))

    def add_scalar(self, x: float) -> Bound:
        """Bound a sum with any plain integer."""
        x = self._state(x)
        return x.replace(log_sum(x, self._bounds.norm.one + self._log_weight(x) - 1))

    def multiply_scalar(self, x: float, scalar: int) -> Bound:
        """Bound a product with a plain integer."""
        return self._state(x).replace(scaled(x, abs(self._policy.centre(scalar))))

    def multiply_plain(self, x: float, coefficients: Iterable[int]) -> Bound:
        """Bound a product with a plain polynomial, which counts with its own norm."""
        x = self._state(x)
        drops = self._policy.drop_before_product(x).moduli != x.moduli
        x = self._policy.drop_before_product(self.relinearize(x) if drops else x)
        return self._multiplied(x, scaled(x, self._norm(x, coefficients)))

    def linear_map(self, x: float, terms: Mapping[int, Iterable[int]]) -> Bound:
        """Bound a map from exponents to plain polynomials, where each has a key of its own."""
        x = self._policy.drop_around_key_switch(self.relinearize(x))
        dropped = self._policy.drop_before_product(x)
        norms = {k: self._norm(dropped, coefficients) for k, coefficients in terms.items()}
        switched = sum(norm for k, norm in norms.items() if k % self._m != 1)
        log_digits, log_p = self._policy.digits(x)
        errors = scaled(self._bounds.key_errors(log_digits, log_p), switched)
        # The modulus switch due before the product is applied to the sum, in one rounding with P.
        total = x.replace(log_sum(scaled(x, sum(norms.values())), errors))
        bits: float = self._policy.move(total, self._policy.rung(dropped), dropped.factor)
        if dropped.moduli == x.moduli and log_p:
            bits = log_sum(bits, self._bounds.rounding())
        return self._policy.drop_around_key_switch(self._multiplied(dropped, bits))

    def tensor(self, x: float, y: float) -> Bound:
        """Bound a product of ciphertexts, before its relinearization."""
        return self._tensor_sum([x], [y])

    def inner_product(self, xs: Iterable[float], ys: Iterable[float]) -> Bound:
        """Bound a sum of products that is scaled and relinearized once."""
        return self.relinearize(self._tensor_sum(xs, ys))

    def relinearize(self, x: float) -> Bound:
        """Bound a relinearization, which leaves two parts as they are."""
        x = self._state(x)
        return x if x.parts == 2 else self._policy.drop_around_key_switch(self._switch_key(x))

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
        return self._policy.mod_switch(x)

    def _state(self, x: float) -> Bound:
        return x if isinstance(x, Bound) else self._policy.noiseless.replace(x)

    def _log_weight(self, x: Bound) -> float:
        """Return log2(Q mod t) for the floor encoding, whose error is (Q mod t) * m / t. Else 0."""
        return math.log2(self._t - x.factor) if self._floor else 0

    def _scale(self, dropped: Bound) -> int:
        """Return a plaintext's scale: in BGV, the factor that a ciphertext of its level has."""
        on_level = self._policy.bgv and not dropped.multiplied and not dropped.off_schedule
        return dropped.factor if on_level else 1

    def _norm(self, dropped: Bound, coefficients: Iterable[int]) -> float:
        scale = self._scale(dropped)
        powerful = self._bounds.ring.to_powerful(list(map(int, coefficients)))
        centred = [self._policy.centre(c * scale) for c in powerful]
        return self._bounds.norm.of_plaintext(centred)

    def _multiplied(self, dropped: Bound, bits: float) -> Bound:
        factor = dropped.factor * self._scale(dropped) % self._t
        return dropped.replace(bits, factor=factor, multiplied=self._policy.bgv)

    def _switch_key(self, x: Bound) -> Bound:
        x = self._policy.drop_around_key_switch(x)
        return x.replace(log_sum(x, self._bounds.key_switch(*self._policy.digits(x))), parts=2)

    def _tensor_sum(self, xs: Iterable[float], ys: Iterable[float]) -> Bound:
        pairs = [
            sorted(map(self.relinearize, pair), key=lambda z: -len(z.moduli))
            for pair in zip(xs, ys, strict=True)
        ]
        return self._policy.tensor(pairs)
