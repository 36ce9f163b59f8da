"""Reads and checks the keys, blocks and counters that users pass."""

from __future__ import annotations

import reprlib

import numpy as np

from .._base.errors import EncodingError
from .._base.integers import read_exact
from .._base.values import Integers, check_within

_BUFFERS = (bytes, bytearray, memoryview)


def read_bytes(name: str, given: object, most: int) -> Integers:
    """Read a string of bytes, a list of them, or integers from 0 to 255 in any shape."""
    if isinstance(given, str):
        raise EncodingError(
            f"{name} is text: {reprlib.repr(given)}. Give bytes, as str.encode or bytes.fromhex "
            "makes them."
        )
    given = list(map(_unpack, given)) if isinstance(given, list | tuple) else _unpack(given)
    values = read_exact(given, most, f"{name} can have at most {most} bytes here")
    check_within(values, 0, 255, f"in {name.lower()} is no byte: give integers from 0 to 255.")
    return values.astype(np.int64, copy=False)


def read_sixteen(name: str, given: object) -> bytes:
    """Read a key or a counter."""
    values = read_bytes(name, given, 2**20)
    if values.shape != (16,):
        size = f"{len(values)} bytes" if values.ndim == 1 else f"the shape {values.shape}"
        raise EncodingError(f"{name} must be 16 bytes, but has {size}.")
    return bytes(values.tolist())


def blocks_shape(shape: tuple[int, ...]) -> tuple[int, int]:
    """Return the shape (k, 16) of blocks that have it already, or are flat."""
    if len(shape) == 1 and shape[0] % 16 == 0:
        return shape[0] // 16, 16
    if len(shape) != 2 or shape[1] != 16:
        raise EncodingError(
            f"blocks has the shape {shape}. Give the shape (k, 16), or a multiple of 16 bytes."
        )
    return shape[0], 16


def counter_blocks(counter: bytes, count: int) -> Integers:
    """Return the ``count`` blocks counter, counter + 1, ..., modulo 2**128."""
    first = int.from_bytes(counter, "big")
    blocks = b"".join(((first + i) % 2**128).to_bytes(16, "big") for i in range(count))
    return np.frombuffer(blocks, dtype=np.uint8).reshape(count, 16).astype(np.int64)


def _unpack(given: object) -> object:
    return np.frombuffer(bytes(given), dtype=np.uint8) if isinstance(given, _BUFFERS) else given
