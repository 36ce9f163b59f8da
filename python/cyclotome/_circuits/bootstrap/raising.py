"""The sparse secret under which a bootstrap raises the modulus, and the error of that step."""

from __future__ import annotations

import math

from ..._engine import native

FAILURE_BITS = 128
# For stored parameters that state none. Their sparse secret has a weight of up to 64, and their
# error is bounded by a Gaussian's tails.
UNSTATED_FAILURE_BITS = 40

_MIN_DEGREE_FOR_LOW_WEIGHT = 2**15  # see docs/reference/security.md


def sparse_weight(m: int, failure_bits: int) -> int:
    n = native.ring_shape(m).n
    is_low = failure_bits == FAILURE_BITS and n >= _MIN_DEGREE_FOR_LOW_WEIGHT
    return 32 if is_low else min(64, n // 2)


def raising_error(m: int, t: int, failure_bits: int) -> tuple[float, int]:
    """Bound the error of rounding to the modulus t. Also return the largest integer to allow for.

    The ciphertext's own noise adds to the error, and their sum must stay below the next integer.
    A smaller integer lowers the degree of digit removal, and leaves less room for that noise.
    """
    deviation, bound = native.raising_error(m, t, sparse_weight(m, failure_bits))
    if failure_bits == FAILURE_BITS:
        return bound, math.floor(bound + 1 / 64)
    bound = deviation * math.sqrt(2 * math.log(2 * native.ring_shape(m).n * 2**failure_bits))
    return bound, round(bound)
