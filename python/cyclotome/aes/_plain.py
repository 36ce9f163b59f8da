"""What AES-128 takes in the clear: its field, its constants and its key schedule (FIPS 197)."""

from __future__ import annotations

import functools
import operator
from collections.abc import Callable

import numpy as np

from .._base.values import Integers
from .._engine.field import linearize

FIELD = (1, 1, 0, 1, 1, 0, 0, 0, 1)
ROUNDS = 10
# MixColumns maps a byte to the sum of these weights times it and the three below it, cyclically.
MIX = (2, 3, 1, 1)
UNMIX = (14, 11, 13, 9)
OFFSET = 0x63  # of the S-box


def multiply(a: int, b: int) -> int:
    product = 0
    for i in reversed(range(8)):
        product = product << 1 ^ 0x11B * (product >> 7) ^ a * (b >> i & 1)
    return product


def power(a: int, exponent: int) -> int:
    return functools.reduce(multiply, [a] * exponent, 1)


def scramble(a: int) -> int:
    """Return the linear part of the S-box, which follows its inversion."""
    return _add_rotations(a, 0, 1, 2, 3, 4)


def unscramble(a: int) -> int:
    return _add_rotations(a, 1, 3, 6)


@functools.cache
def frobenius_weights(linear: Callable[[int], int]) -> list[int]:
    """Return the w[j] for which a GF(2)-linear map is the sum of w[j] * x**2**j."""
    return linearize([[linear(1 << j) >> i & 1 for j in range(8)] for i in range(8)], 2, FIELD)


def round_keys(key: bytes) -> Integers:
    """Return the eleven keys, with the S-box's offset in all but the first.

    ShiftRows and MixColumns fix a state whose bytes are all equal. So the S-box's constant 0x63 can
    move into the next round key or, in decryption, the one before.
    """
    words = [list(key[i : i + 4]) for i in range(0, 16, 4)]
    while len(words) < 4 * (ROUNDS + 1):
        word = words[-1]
        if len(words) % 4 == 0:
            word = [scramble(power(byte, 254)) ^ OFFSET for byte in word[1:] + word[:1]]
            word[0] ^= power(2, len(words) // 4 - 1)
        words.append(list(map(operator.xor, words[-4], word)))
    keys = np.array(words, dtype=np.int64).reshape(ROUNDS + 1, 16)
    keys[1:] ^= OFFSET
    return keys


def cells(shifts: int) -> Integers:
    """Return the cell (position in the block) of each byte after ``shifts`` ShiftRows steps.

    Byte ``4 * column + row`` starts in the cell of that number. ShiftRows moves no data: it only
    relabels the cells, so a column comes to run diagonally.
    """
    column, row = np.divmod(np.arange(16), 4)
    return np.asarray(4 * ((column + shifts * row) % 4) + row)


def below(shifts: int, steps: int) -> Integers:
    """Return the cell ``steps`` down the column from each cell, after ``shifts`` ShiftRows."""
    column, row = np.divmod(np.arange(16), 4)
    return np.asarray(4 * ((column + shifts * steps) % 4) + (row + steps) % 4)


def _add_rotations(a: int, *steps: int) -> int:
    return functools.reduce(operator.xor, ((a << k | a >> 8 - k) & 255 for k in steps))
