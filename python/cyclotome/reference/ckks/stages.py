"""The primes and the scale of each stage, and the noise that rounding or a key switch adds there.

Stage 2l is level l. Stage 2l + 1 is a product of that level which is not yet rescaled.
"""

from __future__ import annotations

import math
from fractions import Fraction
from typing import Any

from ..bounds import Canonical
from ..keys import Keys
from ..primes import log_product
from ..rings import Ring


class Stages:
    """Errors are in the units of the slots. For several parties they count noise many times."""

    def __init__(self, params: Any) -> None:
        self._levels = params.details.levels
        self._keys = Keys(params.q, params.p, getattr(params.key_switching, "digits", 1))
        self._norm = Canonical(Ring(params.m), params.parties)
        self.noise_weight = math.pow(2, self._norm.flood_room)

    def primes(self, stage: int) -> tuple[int, ...]:
        return tuple(self._levels[stage // 2].primes)

    def plain_scale(self, stage: int) -> Fraction:
        return Fraction(self._levels[stage // 2].plain_scale)

    def scale(self, stage: int) -> Fraction:
        return Fraction(self._levels[stage // 2].scale) * self.plain_scale(stage) ** (stage % 2)

    def rounding(self, stage: int) -> float:
        return self._over_scale(self._norm.rounding(), stage)

    def secret_encryption(self, stage: int) -> float:
        return self._over_scale(self._norm.error, stage)

    def public_encryption(self, stage: int) -> float:
        shrinking = log_product(self._keys.p[:1])
        return self._over_scale(self._norm.public_errors - shrinking, stage) + self.rounding(stage)

    def key_errors(self, stage: int) -> float:
        """A key switch takes the fewest special primes that keep these errors negligible."""
        bits, special = (
            self._norm.digit_errors(self._keys.log_digits(self.primes(stage))),
            self._keys.p,
        )
        tries = [
            self._over_scale(bits - log_product(special[:count]), stage)
            for count in range(1, len(special) + 1)
        ]
        return next((x for x in tries if x <= self.rounding(stage + stage % 2) / 16), tries[-1])

    def change(self, start: int, end: int) -> tuple[frozenset[int], Fraction]:
        """Return the primes that a term of a sum keeps, and the scale of its weight."""
        own = frozenset(self.primes(start))
        if end == start or (end == start + 1 and start % 2):
            return own, Fraction(1)
        if end == start + 1:
            return own, self.plain_scale(start)
        ratio = self.scale(end) / self.scale(start) / math.prod(self.primes(end))
        for stage in reversed(range(start // 2 * 2, end + 1, 2)):
            kept = own.intersection(self.primes(stage))
            if (scale := ratio * math.prod(kept)) >= self.scale(end // 2 * 2) / 4:
                break
        if end == start + 2 and not start % 2 and kept == own:
            return kept, self.plain_scale(start)
        nearest = Fraction(float(scale))
        return kept, nearest if abs(scale - nearest) <= nearest / 2**96 else scale

    def _over_scale(self, bits: float, stage: int) -> float:
        return self.noise_weight * math.pow(2, bits) / self.scale(stage)
