"""Arrays into ciphertexts, and back."""

from __future__ import annotations

import contextlib
import math
import reprlib
from collections.abc import Sequence

import numpy as np

from .._base import ranges
from .._base.arguments import flag
from .._base.dtypes import DType, Field, Integer, Modular
from .._base.errors import EncodingError, RangeError
from .._base.values import Exact, Integers, check_within, read_exact, whole_number
from .._engine import native
from .._engine.keys import Keys, Secret
from .._engine.plan import PlanData
from .._engine.threads import parallel_map_with_progress
from .._ir.layout import Layout, Packed
from .array import Array
from .evaluator import Block, KeyedEvaluator


def encryptors(key: Keys | Secret) -> tuple[Keys, Sequence[native.Context | native.SecretKey]]:
    """Return the public keys of either half of a pair, and what encrypts under each modulus."""
    if isinstance(key, Secret):
        return key.public, key.components
    return key, [keys.native for keys in key.components]


def encrypt_array(
    key: Keys | Secret, values: object, ends: object, position: object, modular: object
) -> Array:
    """Check the arguments of ``encrypt``, choose the dtype and the layout, and encrypt."""
    keys, _ = encryptors(key)
    evaluator, plan = KeyedEvaluator(keys), keys.plan
    declared = None if ends is None else ranges.read_range(ends)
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
                f"The plan gives this input the range {ranges.show(declared)}. Leave range out."
            )
    elif position is not None:
        raise EncodingError("input= names an input of a plan, and these keys come from none.")

    dtype: DType = Field() if keys.params.field else Modular()
    if declared:
        evaluator.check_range(dtype := Integer(declared), "array")
        array = read_exact(values, *evaluator.element_limit)
        check_within(array, *declared, f"is outside the range {ranges.show(declared)}.")
    else:
        array = keys.encoder.read(values, *evaluator.element_limit, message=True)
        if not is_modular and not keys.params.field:
            evaluator.check_range(dtype := Integer(ranges.of_values(array), private=True), "array")
    if plan and array.shape != planned.shape:
        raise EncodingError(
            f"The values have the shape {array.shape}, but the plan is for {planned.shape}. Pad "
            "them to that shape, or plan for theirs."
        )
    layout = Layout.tiled(array.shape, evaluator.n, *(plan.tilings[index] if plan else ()))
    return encrypt_in_layout(key, array, layout, dtype)


def encrypt_in_layout(key: Keys | Secret, array: Exact, layout: Layout, dtype: DType) -> Array:
    """Encrypt values that have been checked."""
    keys, engines = encryptors(key)
    evaluator = KeyedEvaluator(keys)
    evaluator.check_room(layout.count)

    def encrypt(row: Exact) -> Block:
        block, slots = [], np.tile(row, layout.n // layout.period)
        for component, engine in zip(keys.components, engines, strict=True):
            x = engine.encrypt(component.encoder.encode_slots(slots))
            # A plan counts on the larger bound of the public key, under either key.
            block.append(component.native.with_worst_case_bound(x) if keys.plan else x)
        return tuple(block)

    rows = list(layout.scatter(array))
    if keys.is_repeatable:  # a seed numbers its streams, so its encryptions go in order
        blocks = list(map(encrypt, rows))
    else:
        blocks = parallel_map_with_progress(keys.params.n, encrypt, rows)
    return Array(evaluator, Packed(tuple(blocks), layout, 0), dtype)


def _which_input(plan: PlanData, position: object) -> int:
    count = len(plan.inputs)
    index = 0 if position is None and count == 1 else whole_number(position)
    if index is None or not 0 <= index < count:
        raise EncodingError(
            f"input={reprlib.repr(position)} does not say which of the plan's inputs this is. Give "
            f"a number from 0 to {count - 1}."
        )
    return index


def decrypt_array(secret: Secret, x: Array, signed: bool) -> Exact:
    secret.public.check_same_pair(x.keys)
    centred, moduli = signed or x.evaluator.planned, x.evaluator.moduli

    def decrypt(block: Block) -> list[Integers]:
        parts = zip(x.keys.components, secret.components, block, strict=True)
        return [keys.encoder.decrypt_slots(key, part, centred) for keys, key, part in parts]

    blocks = parallel_map_with_progress(x.keys.params.n, decrypt, x.packed.blocks)
    residues = list(map(x.packed.layout.collect, zip(*blocks, strict=True)))
    values = residues[0] if len(moduli) == 1 else _reconstruct(residues, moduli)
    if centred and not signed and values.size and values.min() < 0:
        raise RangeError(
            "This array has a negative value, and signed=False would give it modulo a t that "
            "the plan chose. Leave signed out, and reduce it by a modulus of your own."
        )
    return x.dtype.decrypted(values)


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
