"""Ciphertexts and arrays, as headers and records."""

from __future__ import annotations

import math
import reprlib
import zlib
from collections.abc import Callable
from typing import Any

import numpy as np

from .._base.dtypes import Bytes, DType, Field, Integer, Modular
from .._base.errors import FormatError
from .._base.memory import usable_bytes
from .._base.values import Shape
from .._engine import native
from .._engine.ciphertext import Ctxt
from .._engine.keys import Keys
from .._engine.sizes import ciphertext_bytes
from .._ir.layout import Layout, Packed, dense_count, shortest_period
from .._runtime.array import Array
from .._runtime.evaluator import Block, KeyedEvaluator
from . import headers
from .frames import Reader, Writer
from .headers import conform


def write_ciphertext(x: Ctxt, start: Callable[[object], Writer]) -> None:
    native.write_ciphertext(x.keys.native, x.outgoing().native, start({"layout": x.holds}))


def read_ciphertext(reader: Reader, keys: Keys) -> Ctxt:
    return _read_record(reader, keys, conform(reader.header, headers.CIPHERTEXT)["layout"])


def _read_record(reader: Reader, keys: Keys, holds: Any) -> Ctxt:
    # The key pair is checked first, since another one may well have other slots.
    data = native.read_ciphertext(keys.native, reader.record)
    if holds != "coefficients" and not (holds == "slots" and keys.params.slots):
        raise FormatError(f"its layout cannot be {reprlib.repr(holds)}")
    return Ctxt(keys, data, holds)


def write_array(x: Array, start: Callable[[object], Writer]) -> None:
    x = x.outgoing()
    layout = x.packed.layout
    dense = np.array_equal(layout.places.ravel(), np.arange(layout.size))
    ends = (x.dtype.public_range or x.evaluator.widest) if isinstance(x.dtype, Integer) else None
    header = {
        "shape": x.shape,
        "range": ends and headers.describe_range(ends),
        "blocks": layout.count,
        "period": layout.period,
        "dense": dense,
        "padded": x.packed.padding != 0,
    }
    writer = start(header | ({"bytes": True} if isinstance(x.dtype, Bytes) else {}))
    for block in x.packed.blocks:
        for keys, part in zip(x.keys.components, block, strict=True):
            native.write_ciphertext(keys.native, part, writer)
    if not dense:
        gaps = zlib.compress(np.diff(layout.places.ravel(), prepend=0).astype("<i8").tobytes(), 1)
        writer.start(len(gaps))
        writer.append(gaps)


def read_array(reader: Reader, keys: Keys) -> Array:
    flag = reader.header.pop("bytes", False) if isinstance(reader.header, dict) else False
    of_bytes = conform(flag, bool, "bytes")
    header = conform(reader.header, headers.ARRAY)
    shape, count, period = headers.read_shape(header), header["blocks"], header["period"]

    def read_block() -> Block:
        return tuple(_read_record(reader, each, "slots").native for each in keys.components)

    blocks, evaluator = [read_block()], KeyedEvaluator(keys)
    if count * sum(ciphertext_bytes(keys.params, x) for x in blocks[0]) > usable_bytes():
        raise FormatError(f"its {count} ciphertexts do not fit this machine's memory")
    fits = period == shortest_period(period, evaluator.n)
    if not fits or count < dense_count(math.prod(shape), period):
        raise FormatError(f"{count} ciphertexts with the period {period} cannot hold its shape")
    dtype: DType = Bytes() if of_bytes else Field() if evaluator.has_field else Modular()
    if header["range"] is not None:
        if evaluator.has_field:
            raise FormatError("a field's elements have no range")
        ends = headers.read_range(header["range"], math.prod(evaluator.moduli))
        dtype = Integer(ends, undeclared=ends == evaluator.widest)
    blocks += [read_block() for _ in range(count - 1)]

    if header["dense"]:
        layout = Layout.dense(shape, evaluator.n).with_period(period)
    else:
        layout = Layout(_read_places(reader, shape), evaluator.n, period)
    if not _is_possible(layout, count):
        raise FormatError("its layout is impossible")
    packed = Packed(tuple(blocks), layout, None if header["padded"] else 0)
    if of_bytes and (keys.encoder.order != 256 or not evaluator.has_field):
        raise FormatError("its elements are not bytes")
    return Array(evaluator, packed, dtype, is_outgoing=True)


def _read_places(reader: Reader, shape: Shape) -> Any:
    size = 8 * math.prod(shape)
    record = reader.record(2 * size + 64)
    try:
        gaps = zlib.decompressobj().decompress(record, size + 1)
        return np.frombuffer(gaps, dtype="<i8").cumsum().reshape(shape)
    except (zlib.error, ValueError):
        raise FormatError("its layout does not match its shape") from None


def _is_possible(layout: Layout, count: int) -> bool:
    """Tell whether each element has its own slot within a period, and each block an element."""
    if layout.places.min(initial=0) < 0 or layout.count != count:
        return False
    if np.max(layout.slots, initial=0) >= layout.period:
        return False
    used = layout.scatter(np.ones((), dtype=bool))
    return bool(np.count_nonzero(used) == layout.size and (not layout.size or layout.loads.all()))
