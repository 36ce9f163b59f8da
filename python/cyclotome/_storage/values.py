"""Ciphertexts and arrays, as headers and records."""

from __future__ import annotations

import math
import reprlib
import zlib
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from .._base import ranges
from .._base.dtypes import Bool, Bytes, DType, Field, Indices, Integer, Modular, Real
from .._base.errors import FormatError
from .._base.memory import usable_bytes
from .._base.values import Shape
from .._circuits.range_check import MAX_PASS
from .._engine.base_ciphertext import AnyCtxt
from .._engine.ckks.keys import RealKeys
from .._engine.keys import BaseKeys, Keys
from .._engine.sizes import ciphertext_bytes
from .._ir.layout import Layout, dense_count, shortest_period
from .._ir.packed import Packed
from .._runtime.encryption.arrays import evaluator_for
from .._runtime.evaluators.base import Evaluator
from .._runtime.evaluators.reals import RealEvaluator
from .._runtime.executor import Block
from .._runtime.families import family_of
from .._runtime.forms.parts import join_parts, part_layouts
from .._runtime.inputs import as_input, has_shape
from .._runtime.packed import PackedArray
from .._runtime.proofs.witness import Witness, Witnesses, added_up
from . import headers
from .frames import Reader, Writer
from .headers import conform
from .plans import has_array_bounds
from .records import records_of


def write_ciphertext(x: AnyCtxt, start: Callable[[object], Writer]) -> None:
    write = records_of(x.keys.params).write_ciphertext
    write(x.keys.native, x.outgoing().native, start({"layout": x.holds}))


def read_ciphertext(reader: Reader, keys: BaseKeys) -> AnyCtxt:
    return _read_record(reader, keys, conform(reader.header, headers.CIPHERTEXT)["layout"])


def _read_record(reader: Reader, keys: BaseKeys, holds: Any) -> AnyCtxt:
    # The key pair is checked first, since another one may well have other slots.
    params = keys.params
    data = records_of(params).read_ciphertext(keys.native, reader.record)
    if not (params.slots if holds == "slots" else holds == "coefficients" and params.t):
        raise FormatError(f"its layout cannot be {reprlib.repr(holds)}")
    return family_of(params).ciphertext(keys, data, holds)


def stored_form(given: PackedArray) -> PackedArray:
    """Return the array with the ciphertexts that are stored. Its loaded copies give the same."""
    # Whoever loads it may count on its levels, and has no recipe to bring them back.
    x = given.restored().outgoing()
    if x.witnesses is None:
        return x
    assert isinstance(x.keys, RealKeys)
    rounded = (y._replace(bound=math.ceil(y.bound)) for y in added_up(x.keys, x.witnesses))
    return replace(x, witnesses=tuple(sorted(rounded, key=lambda y: y.bound)))


def write_array(given: PackedArray, start: Callable[[object], Writer]) -> None:
    x, plan = stored_form(given), given.keys.plan
    layout, dtype, widest = x.packed.layout, x.dtype, x.evaluator.widest
    if isinstance(dtype, Integer | Real) and dtype.from_constants:
        dtype = dtype.rounded(widest)
    ends = (widest if dtype.private else dtype.bounds) if isinstance(dtype, Integer) else None
    header: dict[str, object] = {
        "shape": x.shape,
        "range": ends and headers.describe_range(ends),
        "blocks": x.block_count,
        "period": layout.period,
        "dense": (dense := layout.is_dense),
        "padded": x.packed.padding != 0,
    }
    if isinstance(dtype, Real):
        header |= {"real": True, "range": headers.describe_interval(dtype.bounds)}
    if isinstance(dtype, Bool):
        header["bool"] = True
    if isinstance(dtype, Indices):
        header["indices"] = True
    if isinstance(dtype, Bytes):
        header["bytes"] = True
    if plan and given.input is not None and has_array_bounds(plan.inputs[given.input]):
        header["input"] = given.input  # whose bounds its elements were checked against
    if given.normalized_as is not None:
        header["input"] = given.normalized_as
    if given.encoded_as is not None:
        header |= {"input": given.encoded_as, "parts": True}
    if x.witnesses is not None:
        header["witnesses"] = [y.bound for y in x.witnesses]
    writer = start(header)
    for block in x.packed.blocks:
        for keys, part in zip(x.keys.components, block, strict=True):
            records_of(keys.params).write_ciphertext(keys.native, part, writer)
    if not dense:
        writer.record(layout.compressed())
    for witness in x.witnesses or ():
        records_of(x.keys.params).write_ciphertext(x.keys.native, witness.ciphertext, writer)


def read_array(reader: Reader, keys: BaseKeys) -> PackedArray:
    header = conform(reader.header, headers.ARRAY)
    shape, count, period = headers.read_shape(header), header["blocks"], header["period"]

    def read_block() -> Block:
        return tuple(_read_record(reader, each, "slots").native for each in keys.components)

    blocks, evaluator = [read_block()], evaluator_for(keys)
    if count * sum(ciphertext_bytes(keys.params, x) for x in blocks[0]) > usable_bytes():
        raise FormatError(f"its {count} ciphertexts do not fit this machine's memory")
    if header.get("parts"):
        position = _check_parts(header, keys)
        blocks += [read_block() for _ in range(count - 1)]
        _check_finished(evaluator, blocks)
        return join_parts(evaluator, blocks, position, shape)
    fits = period == shortest_period(period, evaluator.n)
    if not fits or count < dense_count(math.prod(shape), period):
        raise FormatError(f"{count} ciphertexts with the period {period} cannot hold its shape")
    dtype = _read_dtype(header, keys)
    blocks += [read_block() for _ in range(count - 1)]

    if header["dense"]:
        layout = Layout.dense(shape, evaluator.n).with_period(period)
    else:
        layout = read_layout(reader, shape, evaluator.n, period)
    if layout.count != count or (header["dense"] and period < min(layout.size, layout.n)):
        raise FormatError("its layout is impossible")
    packed = Packed(tuple(blocks), layout, None if header["padded"] else 0)
    _check_finished(evaluator, blocks)
    witnesses = _read_witnesses(reader, keys, header.get("witnesses"))
    x = PackedArray(evaluator, packed, dtype, is_outgoing=True, witnesses=witnesses)
    if (position := header.get("input")) is None:
        return x
    if not keys.plan or position >= len(keys.plan.declared) or keys.plan.has_forms(position):
        raise FormatError(f"its plan has no input {position}")
    if any(keys.plan.normalization(position)) and not has_shape(keys.plan.inputs[position], shape):
        raise FormatError(f"its plan's input {position} has another shape")
    return as_input(x, position)


def _check_finished(evaluator: Evaluator, blocks: list[Block]) -> None:
    if evaluator.has_reals and any(x.stage % 2 or x.parts > 2 or not x.is_real for (x,) in blocks):
        raise FormatError("its ciphertexts are complex, or unfinished products")


def _check_parts(header: dict[str, Any], keys: BaseKeys) -> int:
    """Return the position of the input whose parts an array holds."""
    plan, position, shape = keys.plan, int(header.get("input", -1)), headers.read_shape(header)
    if not plan or position not in range(len(plan.arguments)) or not plan.has_forms(position):
        raise FormatError("its plan has no such input in parts")
    # Each element takes a slot or more, which bounds the work on a false shape.
    fits = (
        has_shape(plan.declared[position], shape)
        and math.prod(shape) <= header["blocks"] * keys.params.slots
    )
    if not fits or sum(x.count for x in part_layouts(plan, position, shape)) != header["blocks"]:
        raise FormatError(f"its ciphertexts are not the parts of its plan's input {position}")
    return position


def _read_witnesses(reader: Reader, keys: BaseKeys, bounds: list[int] | None) -> Witnesses:
    if bounds is None:
        return None
    if not isinstance(keys, RealKeys) or not all(0 < bound <= MAX_PASS for bound in bounds):
        raise FormatError("its witnesses are impossible")
    xs = [_read_record(reader, keys, "slots").native for _ in bounds]
    if any((x.stage, x.parts) != (2 * keys.params.native.depth, 2) for x in xs):
        raise FormatError("its witnesses are not at a program's last level")
    return tuple(map(Witness, xs, map(float, bounds)))


def _read_dtype(header: dict[str, Any], keys: BaseKeys) -> DType:
    ends, of_bytes = header["range"], header.get("bytes")
    if of_bytes and not (
        isinstance(keys, Keys) and keys.params.field and keys.encoder.order == 256
    ):
        raise FormatError("its elements are not bytes")
    if isinstance(keys, Keys):
        if header.get("real"):
            raise FormatError("its elements are real, and its keys are not of CKKS")
        if ends is None:
            return Bytes() if of_bytes else Field() if keys.params.field else Modular()
        if keys.params.field:
            raise FormatError("a field's elements have no range")
        modulus = math.prod(each.params.t for each in keys.components)
        bounds = headers.read_range(ends, modulus)
        is_widest = bounds == ranges.widest(modulus)
        return integers_or_bools(header, Integer(bounds, undeclared=is_widest))
    return read_ckks_dtype(header)


def read_ckks_dtype(header: dict[str, Any]) -> DType:
    if header.get("real"):
        return Real(headers.read_interval(header["range"]))
    bounds = headers.read_range(header["range"] or [], ranges.least_modulus(RealEvaluator.widest))
    if not header.get("indices"):
        return integers_or_bools(header, Integer(bounds))
    if not any(header["shape"][-1:]) or ranges.hull(bounds, (0, 1)) != (0, 1):
        raise FormatError("its elements are indices, and it has no weights for them")
    return Indices(bounds)


def integers_or_bools(header: dict[str, Any], dtype: Integer) -> Integer:
    if header.get("bool") and ranges.hull(dtype.bounds, (0, 1)) != (0, 1):
        raise FormatError("its elements are bools, and their range is not")
    return Bool(dtype.bounds) if header.get("bool") else dtype


def read_layout(reader: Reader, shape: Shape, n: int, period: int) -> Layout:
    record = reader.record(16 * math.prod(shape) + 64)
    try:
        layout = Layout.decompressed(record, shape, n, period)
    except (zlib.error, ValueError):
        raise FormatError("its layout does not match its shape") from None
    if not layout.is_possible:
        raise FormatError("its layout is impossible")
    return layout
