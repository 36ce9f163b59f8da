"""A program's plain vectors and matrices, each as one compressed record."""

from __future__ import annotations

import contextlib
import math
import struct
import zlib

import numpy as np

from .._base.errors import FormatError
from .._ir.layout import max_elements, shortest_period
from .._ir.program import Matrix, Vector
from .frames import Reader

_MAX_WIDTH = 2**12  # bytes of a vector's element
_VECTOR = struct.Struct("<IIIB")  # its period, its elements, their width, and these flags:
_HAS_SLOTS, _IS_REAL = 1, 2


def vector_bytes(vector: Vector) -> bytes:
    values, width = vector.values, 8
    if not isinstance(values, bytes):
        width = max(9, *(x.bit_length() // 8 + 1 for x in values))
        values = b"".join(x.to_bytes(width, "little", signed=True) for x in values)
    flags = _HAS_SLOTS * (vector.slots is not None) | _IS_REAL * vector.is_real
    head = _VECTOR.pack(vector.period, len(values) // width, width, flags)
    return head + zlib.compress(values + (vector.slots or b""), 1)


def read_vector(reader: Reader, n: int) -> Vector:
    record = reader.record(2 * _MAX_WIDTH * n)
    try:
        period, count, width, flags = _VECTOR.unpack_from(record)
        has_slots, is_real = bool(flags & _HAS_SLOTS), bool(flags & _IS_REAL)
        fits = period == shortest_period(period, n) and 8 <= width <= (8 if is_real else _MAX_WIDTH)
        if fits and (count <= period if has_slots else count == period):
            size = count * (width + 4 * has_slots)
            data = zlib.decompressobj().decompress(record[_VECTOR.size :], size + 1)
            values, slots = data[: count * width], data[count * width :]
            is_whole = len(data) == size and (not is_real or _are_finite(values))
            if is_whole and (np.frombuffer(slots, dtype="<u4") < period).all():
                return Vector(
                    period,
                    values if width == 8 else _integers(values, width),
                    slots if has_slots else None,
                    is_real,
                )
    except (struct.error, zlib.error):
        pass
    raise FormatError("one of its constants is impossible")


def _are_finite(floats: bytes) -> bool:
    return bool(np.isfinite(np.frombuffer(floats, dtype="<f8")).all())


def _integers(data: bytes, width: int) -> tuple[int, ...]:
    starts = range(0, len(data), width)
    return tuple(int.from_bytes(data[i : i + width], "little", signed=True) for i in starts)


def matrix_bytes(matrix: Matrix) -> bytes:
    return zlib.compress(matrix.entries, 1)


def read_matrix(reader: Reader, shape: list[int], is_real: bool) -> Matrix:
    if len(shape) == 2 and 0 < math.prod(shape) <= max_elements():
        size = 8 * math.prod(shape)
        with contextlib.suppress(zlib.error):
            entries = zlib.decompressobj().decompress(reader.record(2 * size + 64), size + 1)
            if len(entries) == size and (not is_real or _are_finite(entries)):
                return Matrix(shape[1], entries, is_real)
    raise FormatError("one of its matrices is impossible")
