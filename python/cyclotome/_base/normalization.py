"""How a client brings each element of an input near ±1, from its public range alone."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .inputs import Input, bounds_of
from .intervals import EPSILON
from .reals import Floats

_MAX_EXPONENT = 1000


class Normalization(NamedTuple):
    """An element x is encrypted as (x - centre) / scale, which its program undoes."""

    centres: bool = False  # each element whose range does not hold 0
    scales: bool = False  # by a power of two

    def centre(self, given: Input) -> Floats:
        low, high = _ends(given)
        return np.where(self.centres & ((low > 0) | (high < 0)), low / 2 + high / 2, 0.0)

    def scale(self, given: Input) -> Floats:
        low, high = (end - self.centre(given) for end in _ends(given))
        mantissas, exponents = np.frexp(np.maximum(-low, high))
        exponents = np.clip(exponents - (mantissas == 0.5), -_MAX_EXPONENT, _MAX_EXPONENT)
        return np.asarray(np.ldexp(1.0, exponents * self.scales))

    def apply(self, given: Input, values: NDArray[Any]) -> Floats:
        return np.asarray((values.astype(np.float64) - self.centre(given)) / self.scale(given))

    def undo(self, given: Input, values: Floats) -> Floats:
        return np.asarray(values * self.scale(given) + self.centre(given))

    def error_after(self, given: Input, error: float) -> float:
        """Return the error of what `undo` gives for slots with this error, with both roundings."""
        scale = self.scale(given)
        return float(np.max(scale * error + EPSILON * (scale + abs(self.centre(given)))))

    def bounds(self, given: Input) -> tuple[Floats, Floats]:
        """Return those of what is encrypted. They are exact, since rounding keeps the order."""
        low, high = _ends(given)
        return self.apply(given, low), self.apply(given, high)

    def magnitude(self, given: Input) -> float:
        return max(float(abs(end).max(initial=0)) for end in self.bounds(given))


def _ends(given: Input) -> tuple[Floats, Floats]:
    low, high = bounds_of(given)
    return low.astype(np.float64), high.astype(np.float64)
