"""The slots of one CKKS plaintext: read as users give them, and encoded."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..._base.caches import lru_cache
from .. import native
from ..plaintext import BasePtxt
from .parameters import RealParameters


@lru_cache(maxsize=8)
def encoder_for(n: int) -> native.CkksEncoder:
    return native.make_ckks_encoder(n)


class RealPtxt(BasePtxt):
    """A plaintext of CKKS, with a public bound on its slots: by default, the largest of them."""

    params: RealParameters

    def __init__(
        self, params: RealParameters, values: NDArray[Any], magnitude: float | None = None
    ) -> None:
        self.params, self.values = params, values.copy()
        slots = np.zeros(params.slots, dtype=values.dtype)
        slots[: values.size] = values.ravel()
        if magnitude is None:
            magnitude = float(np.abs(slots).max())
        self.native = encoder_for(params.n).encode(slots, magnitude)
