"""The plaintexts that a context keeps for the next use of the same plain operand."""

from __future__ import annotations

from collections.abc import Callable

from . import _core
from ._caches import SizedCache
from ._packing.circuit import Vector
from ._params import Params

MAX_BYTES = 2**27
MAX_ENTRIES = 2048
_ROW_OVERHEAD = 320  # bytes: a row's alignment, and what points to it
_ENTRY_OVERHEAD = 2048


def keeping_plaintexts(
    params: Params, encode: Callable[[Vector], object]
) -> Callable[[Vector], object]:
    """Return `encode`, with a cache. Each result is for one use."""
    cache: SizedCache[object] = SizedCache(MAX_BYTES, MAX_ENTRIES)
    row_bytes, primes = 8 * params.n + _ROW_OVERHEAD, len(params.q)

    def recall(vector: Vector) -> object:
        def weigh(plaintext: object) -> int:
            if not isinstance(plaintext, _core.Plaintext):  # a rehearsal has none
                return 0
            # It remembers its transform at each scale, so this use may add a row for each prime.
            rows = _core.rows_held(plaintext) + primes
            return rows * row_bytes + vector.bytes_held + _ENTRY_OVERHEAD

        return cache.get(vector, lambda: encode(vector), weigh)

    return recall
