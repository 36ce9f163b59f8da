"""Arrays into ciphertexts, and back."""

from __future__ import annotations

import contextlib
import math
import reprlib
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from . import _core, _ranges
from ._array import EncryptedArray, too_many
from ._errors import EncodingError
from ._evaluator import Block, Encrypting
from ._packing.layout import Layout, Packed
from ._threads import parallel_map
from ._values import (
    Exact,
    Integers,
    check_within,
    congruent,
    read_exact,
    read_message,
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
) -> EncryptedArray:
    """Encrypt with a key for each plaintext modulus, given the arguments of ``encrypt``."""
    evaluator, plan = Encrypting(context), context._plan
    n, most = evaluator.n, evaluator.most_blocks * evaluator.n
    bounds = None if ends is None else _ranges.read_range(ends)
    if plan:
        index = _which_input(plan, position)
        planned = plan.inputs[index]
        given, bounds = bounds, (planned.low, planned.high)
        if given not in (None, bounds):
            raise EncodingError(
                f"The plan gives this input the range {_ranges.show(bounds)}. Leave range out."
            )
    elif position is not None:
        raise EncodingError("input= names an input of a plan, and these keys come from none.")

    if bounds:
        evaluator.admit(bounds, "array")
        array = read_exact(values, most, too_many(most))
        check_within(array, *bounds, f"is outside the range {_ranges.show(bounds)}.")
    else:
        array = read_message(values, context.params.t, most, too_many(most))
    if plan and array.shape != planned.shape:
        raise EncodingError(
            f"The values have the shape {array.shape}, but the plan is for {planned.shape}. Pad "
            "them to that shape, or plan for theirs."
        )
    layout = (
        plan._arrangements[index].layout(array.shape, n) if plan else Layout.dense(array.shape, n)
    )
    evaluator.check_room(layout.count)

    def seal(row: Exact) -> Block:
        block = []
        for lane, sealer in zip(context._lanes, sealers, strict=True):
            slots = np.tile(congruent(row, lane.params.t), n // layout.period)
            x = sealer.encrypt(lane._engine.encode(slots, True, False))
            block.append(lane._engine.blind(x) if plan else x)
        return tuple(block)

    # A seed numbers its streams, so its encryptions go in order.
    rows = list(layout.scatter(array))
    blocks = map(seal, rows) if context._seeded else parallel_map(n, seal, rows)
    return EncryptedArray(evaluator, Packed(tuple(blocks), layout, 0), bounds)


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
    layout, moduli = x._packed.layout, x._evaluator.moduli

    def open_block(block: Block) -> list[Integers]:
        return [key.decrypt(part, True, signed) for key, part in zip(keys, block, strict=True)]

    lanes = zip(*parallel_map(layout.n, open_block, x._packed.blocks), strict=True)
    residues = list(map(layout.collect, lanes))
    return residues[0] if len(moduli) == 1 else _reconstruct(residues, moduli, signed)


def _reconstruct(residues: Sequence[Integers], moduli: Sequence[int], signed: bool) -> Exact:
    """Return the integers modulo the moduli's product: as int64, or else as Python integers."""
    whole = math.prod(moduli)
    total = np.zeros(residues[0].size, dtype=object)
    for residue, t in zip(residues, moduli, strict=True):
        total += residue.ravel().astype(object) * (whole // t * pow(whole // t, -1, t))
    offset = (whole - 1) // 2 if signed else 0
    values: Exact = ((total + offset) % whole - offset).reshape(residues[0].shape)
    with contextlib.suppress(OverflowError):
        return values.astype(np.int64)
    return values
