"""The noise of an encrypted value, as its secret key measures it."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from .._base.errors import EncodingError
from .._base.reals import read_complex
from .._engine.base_ciphertext import AnyCtxt
from .._engine.ckks.ciphertext import RealCtxt, log_largest
from .._engine.ckks.plaintext import read_slots
from .._engine.keys import BaseSecret
from .._runtime.inputs import denormalized
from .._runtime.packed import PackedArray


class Measurement(NamedTuple):
    """Both are in bits."""

    noise: float
    limit: float

    @property
    def budget(self) -> float:
        return self.limit - self.noise


def measure(secret: BaseSecret, x: AnyCtxt | PackedArray, expected: object) -> list[Measurement]:
    """Measure each ciphertext by itself, or else all together against the expected values."""
    if expected is not None:
        return [Measurement(_log_error(secret, x, expected), x.ciphertexts()[0].limit)]
    found = [Measurement(y.measure_noise(secret), y.limit) for y in x.ciphertexts()]
    if any(math.isnan(each.noise) for each in found):
        raise TypeError(
            "The noise of complex slots cannot be told from their values. Give the exact values as "
            "expected=."
        )
    return found


def _log_error(secret: BaseSecret, x: AnyCtxt | PackedArray, expected: object) -> float:
    rows = [y.raw_slots(secret) for y in x.ciphertexts() if isinstance(y, RealCtxt)]
    if not rows:
        raise TypeError(
            f"expected= is for CKKS. The secret key of {x.keys.params.scheme.upper()} finds the "
            "noise by itself, so leave it out."
        )
    if isinstance(x, PackedArray) and x.encoded_as is not None:
        raise TypeError("This input was split into digits for its program, so it has no one error.")
    if isinstance(x, PackedArray):
        found = denormalized(x, x.packed.layout.collect(rows))
        wanted = read_complex(expected, max(x.size, 1), f"the array has {x.size}")
        if wanted.shape not in ((), x.shape):
            raise EncodingError(f"expected has the shape {wanted.shape}, and the array {x.shape}.")
    else:
        wanted = read_slots(expected, x.keys.params)
        found, wanted = rows[0][: wanted.size if wanted.ndim else None], wanted.ravel()
    return log_largest(np.subtract(found, wanted))
