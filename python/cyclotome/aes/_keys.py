"""Encrypted round keys, as the rounds read them."""

from __future__ import annotations

import functools
from collections.abc import Sequence

import numpy as np

from .._circuits.levels import switch_like, total
from .._engine.ciphertext import Ctxt
from .._engine.plaintext import Ptxt
from ._plain import OFFSET, ROUNDS, cells

# The words of the key schedule that a short key holds. The others are sums of these.
HELD_WORDS = tuple(i for i in range(4 * (ROUNDS + 1)) if i % 4 == 0 or i // 4 in (0, ROUNDS))


class RoundKeys:
    """All eleven round keys, each in the ``width`` ciphertexts of a state."""

    def __init__(self, held: Sequence[Ctxt], width: int) -> None:
        self._held, self._width = held, width

    def outer(self, number: int) -> list[Ctxt]:
        """Return round key 0 or 10, at its own modulus."""
        return [self._terms(number, cell)[0] for cell in range(self._width)]

    def like(self, x: Ctxt, number: int, cell: int = 0) -> Ctxt:
        """Return one ciphertext of a round key, at the stage of x."""
        terms = [switch_like(term, x) for term in self._terms(number, cell)]
        return total(terms) if len(terms) > 1 else terms[0]

    def _terms(self, number: int, cell: int) -> list[Ctxt]:
        return [self._held[number * self._width + cell]]


class ShortRoundKeys(RoundKeys):
    """Sliced round keys from the bytes of `HELD_WORDS`: 68 ciphertexts in place of 176."""

    def __init__(self, held: Sequence[Ctxt]) -> None:
        super().__init__(held, 16)
        params = held[0].keys.params
        self._offset = Ptxt(params, np.full(params.slots, OFFSET), "slots")

    def like(self, x: Ctxt, number: int, cell: int = 0) -> Ctxt:
        # Each term has the S-box's offset, which cancels in pairs.
        byte = super().like(x, number, cell)
        return byte if len(self._terms(number, cell)) % 2 else byte + self._offset

    def _terms(self, number: int, cell: int) -> list[Ctxt]:
        column, row = divmod(cells(number).tolist().index(cell), 4)
        return [self._held[4 * i + row] for i in sorted(_summands(4 * number + column))]


@functools.cache
def _summands(word: int) -> frozenset[int]:
    """Return the positions in `HELD_WORDS` of the words that add up to this one.

    Unless 4 divides i, the schedule has w[i + 4] = w[i] + w[i + 3] (FIPS 197, section 5.2).
    """
    if word in HELD_WORDS:
        return frozenset([HELD_WORDS.index(word)])
    return _summands(word + 4) ^ _summands(word + 3)
