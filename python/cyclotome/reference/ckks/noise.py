"""The engine's bounds for CKKS, operation by operation, in pure Python."""

from __future__ import annotations

import functools
import math
import numbers
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .formulas import (
    Operand,
    decrypted_error,
    encoded_scalar,
    encoded_vector,
    encoding_error,
    flood_error,
    scalar_factor,
    vector_factor,
)
from .stages import Stages

_SCALE_ERROR = 2.0**-90


@dataclass(frozen=True)
class RealBound:
    """Bounds on a ciphertext's exact values and on their errors, in every slot."""

    magnitude: float
    error: float
    stage: int  # twice its level, plus 1 if it is a product that is not yet rescaled
    parts: int = 2

    @property
    def operand(self) -> Operand:
        return Operand(self.magnitude, self.error)

    def plus_noise(self, noise: float) -> RealBound:
        return replace(self, error=self.error + noise)

    def plus(self, term: Operand) -> RealBound:
        return replace(self, magnitude=self.magnitude + term.magnitude).plus_noise(term.error)

    def times(self, factor: Operand, stage: int) -> RealBound:
        """(z + e) * (c + d) - z * c is c * e + d * (z + e)."""
        error = factor.magnitude * self.error + factor.error * (self.magnitude + self.error)
        return replace(self, magnitude=factor.magnitude * self.magnitude, error=error).at(stage)

    def at(self, stage: int) -> RealBound:
        """The ratio of two scales is not quite exact."""
        noise = _SCALE_ERROR * (self.magnitude + self.error) * (stage != self.stage)
        return replace(self.plus_noise(noise), stage=stage)


class RealNoiseModel:
    """The bounds that the engine gives a CKKS `Ciphertext`, by methods named after its operations.

    Each takes and returns bounds with a ``magnitude`` and an ``error``. Nothing here raises when
    those are too large: see `budget` and `room`. A product with no level left is a ValueError.

    Parameters
    ----------
    params : cyclotome.Params

    Examples
    --------
    >>> import cyclotome as cy
    >>> model = RealNoiseModel(cy.Params.ckks(depth=2))
    >>> x = model.fresh(magnitude=8)
    >>> square = model.multiply(x, x)
    >>> square.magnitude, round(model.budget(x) - model.budget(square))
    (64.0, 4)
    """

    def __init__(self, params: Any) -> None:
        if params.scheme != "ckks":
            raise TypeError(f"these parameters are for {params.scheme}: use reference.NoiseModel")
        self._params, self._stages = params, Stages(params)
        self._floods = flood_error(params.tolerance, params.flood_bits) * (params.parties > 1)

    def moduli(self, x: RealBound) -> tuple[int, ...]:
        """Return the primes that x has."""
        return self._stages.primes(x.stage)

    def error_bound(self, x: RealBound) -> float:
        """Bound the error of what decryption gives, with the noise that it adds and any floods."""
        rounding = self._stages.rounding(x.stage) / self._stages.noise_weight
        flooded = x.plus_noise(self._floods).operand
        return decrypted_error(flooded, rounding, self._params.n, self._params.flood_bits)

    def budget(self, x: RealBound) -> float:
        """Return the bits left below the tolerance. The guard refuses a negative number."""
        return math.log2(self._params.tolerance / self.error_bound(x))

    def room(self, x: RealBound) -> float:
        """Return the bits by which the values may grow before they could overflow the modulus."""
        largest = max(self._stages.scale(x.stage) * (x.magnitude + x.error + self._floods), 1)
        return math.log2(math.prod(self.moduli(x))) - math.log2(2 * largest) - 2**-20

    def fresh(self, magnitude: float = 1, secret: bool = False) -> RealBound:
        """Bound an encryption under the public key, or under the secret key."""
        stages, slots = self._stages, self._params.slots
        noise = stages.secret_encryption(0) if secret else stages.public_encryption(0)
        encoding = encoding_error(magnitude, slots, stages.scale(0))
        return RealBound(float(magnitude), encoding + noise, stage=0)

    def add(self, x: RealBound, y: RealBound) -> RealBound:
        """Bound a sum or a difference of ciphertexts."""
        return self._finished(self._sum([(x, 1), (y, 1)], max(x.stage, y.stage)))

    def add_plain(self, x: RealBound, values: ArrayLike) -> RealBound:
        """Bound a sum with a plain vector."""
        return x.plus(encoded_vector(*self._measured(values), self._stages.scale(x.stage)))

    def add_scalar(self, x: RealBound, scalar: complex) -> RealBound:
        """Bound a sum with a plain number."""
        return x.plus(encoded_scalar(complex(scalar), self._stages.scale(x.stage)))

    def multiply_scalar(self, x: RealBound, scalar: complex) -> RealBound:
        """Bound a product with a plain number, which takes a level unless it is an int or ±1j."""
        scalar = self._multiplier(scalar)
        is_whole = scalar.real.is_integer() and scalar.imag.is_integer()
        stage = x.stage if is_whole else self._product_stage([x]) + 1
        return self._finished(self._sum([(x, scalar)], stage))

    def multiply_plain(self, x: RealBound, values: ArrayLike) -> RealBound:
        """Bound a product with a plain vector."""
        stage = self._product_stage([x])
        factor = vector_factor(*self._measured(values), self._stages.plain_scale(stage))
        return self._finished(self._moved(x, stage).times(factor, stage + 1))

    def tensor(self, x: RealBound, y: RealBound) -> RealBound:
        """Bound a product of ciphertexts, before it is relinearized and rescaled."""
        return self._tensor_sum([x], [y])

    def relinearize(self, x: RealBound) -> RealBound:
        """Bound the relinearization and the rescaling of a tensor product, in one rounding."""
        return self._rounded(x, x.stage + 1) if x.parts == 3 else x

    def multiply(self, x: RealBound, y: RealBound) -> RealBound:
        """Bound a product of ciphertexts."""
        return self.inner_product([x], [y])

    def inner_product(self, xs: Iterable[RealBound], ys: Iterable[RealBound]) -> RealBound:
        """Bound a sum of products that is relinearized and rescaled once."""
        return self.relinearize(self._tensor_sum(list(xs), list(ys)))

    def rotate(self, x: RealBound) -> RealBound:
        """Bound a rotation or a conjugation that has a key of its own."""
        x = self._in_two_parts(x).plus_noise(self._stages.key_errors(x.stage))
        return self._finished(self._rounded(x, x.stage))

    def mod_switch(self, x: RealBound) -> RealBound:
        """Bound a drop to the next level."""
        return self._moved(x, self._product_stage([replace(x, stage=x.stage // 2 * 2)]) + 2)

    def _multiplier(self, scalar: complex) -> complex:
        """A whole float counts as the next one towards 0, unless that is too far from it."""
        if isinstance(scalar, numbers.Integral) or scalar in (1j, -1j):
            return complex(scalar)
        largest = 2**52 * min(self._params.tolerance / 16, 1)
        parts = complex(scalar).real, complex(scalar).imag
        return complex(
            *(math.nextafter(x, 0) if x.is_integer() and abs(x) < largest else x for x in parts)
        )

    def _measured(self, values: ArrayLike) -> tuple[float, int]:
        """Return a plain vector's magnitude and period."""
        return float(np.abs(values).max()), self._params.slots

    def _product_stage(self, xs: Sequence[RealBound]) -> int:
        stage = max(x.stage + x.stage % 2 for x in xs)
        if stage >= 2 * self._params.depth:
            raise ValueError("no level is left")
        return stage

    def _rounded(self, x: RealBound, stage: int) -> RealBound:
        """A third part is switched in the same rounding."""
        switched = x.plus_noise(self._stages.key_errors(x.stage)) if x.parts == 3 else x
        return replace(switched.at(stage), parts=2).plus_noise(self._stages.rounding(stage))

    def _in_two_parts(self, x: RealBound) -> RealBound:
        return self._rounded(x, x.stage) if x.parts == 3 else x

    def _finished(self, x: RealBound) -> RealBound:
        """What users hold in two parts is rescaled."""
        return self._rounded(x, x.stage + 1) if x.stage % 2 and x.parts == 2 else x

    def _moved(self, x: RealBound, stage: int) -> RealBound:
        if x.stage % 2 and stage == x.stage + 1:
            return self._rounded(x, stage)
        return self._sum([(x, 1)], stage)

    def _sum(self, terms: Sequence[tuple[RealBound, complex]], stage: int) -> RealBound:
        """Terms that keep the same primes share a rounding, unless the sum has all of those."""
        products, kept_primes = [], set()
        for term, scalar in terms:
            x = term if term.stage == stage else self._in_two_parts(term)
            kept, scale = self._stages.change(x.stage, stage)
            products.append(x.times(scalar_factor(complex(scalar), scale), stage))
            kept_primes.add(kept)
        roundings = sum(not kept.issubset(self._stages.primes(stage)) for kept in kept_primes)
        return _total(products).plus_noise(roundings * self._stages.rounding(stage))

    def _tensor_sum(self, xs: Sequence[RealBound], ys: Sequence[RealBound]) -> RealBound:
        stage = self._product_stage([*xs, *ys])
        products = [
            self._moved(x, stage).times(self._moved(y, stage).operand, stage + 1)
            for x, y in zip(xs, ys, strict=True)
        ]
        return replace(_total(products), parts=3)


def _total(xs: Sequence[RealBound]) -> RealBound:
    first = replace(xs[0], parts=max(x.parts for x in xs))
    return functools.reduce(RealBound.plus, (x.operand for x in xs[1:]), first)
