"""Arrays into ciphertexts, and back."""

from __future__ import annotations

import contextlib
import math
import reprlib
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from . import _core, _ranges
from ._array import EncryptedArray, Facts, too_many
from ._bounds import Bounds
from ._errors import EncodingError, RangeError
from ._evaluator import Block, Encrypting
from ._options import flag
from ._packing.layout import Layout, Packed
from ._threads import parallel_map
from ._values import (
    Exact,
    Integers,
    check_within,
    read_exact,
    whole_number,
)

if TYPE_CHECKING:
    from ._keys import Context
    from ._planning.plan import Plan


def encrypt_array(
    context: Context,
    sealers: Sequence[_core.Context | _core.SecretKey],
    values: object,
    ends: object,
    position: object,
    modular: object,
) -> EncryptedArray:
    """Encrypt with a key for each plaintext modulus, given the arguments of ``encrypt``."""
    evaluator, plan = Encrypting(context), context._plan
    n, most = evaluator.n, evaluator.most_blocks * evaluator.n
    declared = None if ends is None else _ranges.read_range(ends)
    if (is_modular := flag("modular", modular)) and (declared or plan):
        raise EncodingError(
            f"modular=True asks for arithmetic modulo t, and {'a plan' if plan else 'range='} for "
            "exact integers. Leave modular out."
        )
    if plan:
        index = _which_input(plan, position)
        planned = plan.inputs[index]
        given, declared = declared, (planned.low, planned.high)
        if given not in (None, declared):
            raise EncodingError(
                f"The plan gives this input the range {_ranges.show(declared)}. Leave range out."
            )
    elif position is not None:
        raise EncodingError("input= names an input of a plan, and these keys come from none.")

    bounds = declared and Bounds(declared)
    if bounds:
        evaluator.admit(bounds, "array")
        array = read_exact(values, most, too_many(most))
        check_within(array, *bounds.ends, f"is outside the range {_ranges.show(bounds.ends)}.")
    else:
        array = context._encoder.read(values, most, too_many(most), message=True)
        if not is_modular and not evaluator.has_field:
            bounds = Bounds(_ranges.of_values(array), private=True)
            evaluator.admit(bounds, "array")
    if plan and array.shape != planned.shape:
        raise EncodingError(
            f"The values have the shape {array.shape}, but the plan is for {planned.shape}. Pad "
            "them to that shape, or plan for theirs."
        )
    layout = (
        plan._arrangements[index].layout(array.shape, n) if plan else Layout.dense(array.shape, n)
    )
    return seal_array(context, sealers, array, layout, bounds)


def seal_array(
    context: Context,
    sealers: Sequence[_core.Context | _core.SecretKey],
    array: Exact,
    layout: Layout,
    bounds: Bounds | None,
) -> EncryptedArray:
    """Encrypt values that have been checked, in a layout."""
    evaluator, n, plan = Encrypting(context), layout.n, context._plan
    evaluator.check_room(layout.count)

    def seal(row: Exact) -> Block:
        block, slots = [], np.tile(row, n // layout.period)
        for lane, sealer in zip(context._lanes, sealers, strict=True):
            x = sealer.encrypt(lane._encoder.encode_slots(slots))
            block.append(lane._engine.blind(x) if plan else x)
        return tuple(block)

    # A seed numbers its streams, so its encryptions go in order.
    rows = list(layout.scatter(array))
    in_order = context._repeatable
    blocks = map(seal, rows) if in_order else parallel_map(context.params.n, seal, rows)
    return EncryptedArray(evaluator, Packed(tuple(blocks), layout, 0), Facts(bounds))


def _which_input(plan: Plan, position: object) -> int:
    count = len(plan.inputs)
    index = 0 if position is None and count == 1 else whole_number(position)
    if index is None or not 0 <= index < count:
        raise EncodingError(
            f"input={reprlib.repr(position)} does not say which of the plan's inputs this is. Give "
            f"a number from 0 to {count - 1}."
        )
    return index


def decrypt_array(keys: Sequence[_core.SecretKey], x: EncryptedArray, signed: bool) -> Exact:
    """Decrypt with a key for each plaintext modulus."""
    if x._evaluator.planned and not signed:
        values = decrypt_array(keys, x, signed=True)
        if values.size and values.min() < 0:
            raise RangeError(
                "This array has a negative value, and signed=False would give it modulo a t that "
                "the plan chose. Leave signed out, and reduce it by a modulus of your own."
            )
        return values
    layout, moduli = x._packed.layout, x._evaluator.moduli

    def open_block(block: Block) -> list[Integers]:
        parts = zip(x._context._lanes, keys, block, strict=True)
        return [lane._encoder.decrypt_slots(key, part, signed) for lane, key, part in parts]

    lanes = zip(*parallel_map(x.params.n, open_block, x._packed.blocks), strict=True)
    residues = list(map(layout.collect, lanes))
    if x._facts.of_bytes:
        return residues[0].astype(np.uint8)
    return residues[0] if len(moduli) == 1 else _reconstruct(residues, moduli)


def _reconstruct(residues: Sequence[Integers], moduli: Sequence[int]) -> Exact:
    """Return the signed integers with these residues: as int64, or else as Python integers."""
    whole = math.prod(moduli)
    total = np.zeros(residues[0].size, dtype=object)
    for residue, t in zip(residues, moduli, strict=True):
        total += residue.ravel().astype(object) * (whole // t * pow(whole // t, -1, t))
    offset = (whole - 1) // 2
    values: Exact = ((total + offset) % whole - offset).reshape(residues[0].shape)
    with contextlib.suppress(OverflowError):
        return values.astype(np.int64)
    return values
