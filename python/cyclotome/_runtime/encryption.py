"""Arrays into ciphertexts, and back."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._base import exact, intervals, ranges
from .._base.arguments import flag
from .._base.dtypes import DType, Field, Integer, Modular
from .._base.errors import EncodingError, RangeError
from .._base.inputs import dtype_of
from .._base.values import Exact, Integers, check_within, read_exact
from .._engine.ckks.keys import RealKeys, RealSecret
from .._engine.keys import BaseKeys, BaseSecret, Keys, Secret
from .._engine.plan import PlanData
from .._engine.threads import parallel_map_with_progress
from .._ir.layout import Layout
from .executor import Block
from .forms.parts import argument_of, join_parts, part_layouts, split_into_parts
from .inputs import as_input, layout_for, position_of, read_input
from .keyed import KeyedEvaluator
from .packed import PackedArray
from .real_encryption import decrypt_reals, encrypt_real_input, encrypt_reals
from .real_evaluator import RealEvaluator


def evaluator_for(keys: BaseKeys) -> KeyedEvaluator | RealEvaluator:
    if isinstance(keys, RealKeys):
        return RealEvaluator(keys)
    assert isinstance(keys, Keys)
    return KeyedEvaluator(keys)


def encryptors(key: BaseKeys | BaseSecret) -> tuple[BaseKeys, Sequence[Any]]:
    """Return the public keys of either half of a pair, and what encrypts under each modulus."""
    if isinstance(key, BaseSecret):
        return key.public, key.components
    return key, [keys.native for keys in key.components]


def encrypt_array(
    key: BaseKeys | BaseSecret, values: object, ends: object, which: object, modular: object
) -> PackedArray:
    """Check the arguments of ``encrypt``, choose the dtype and the layout, and encrypt."""
    plan, is_modular = encryptors(key)[0].plan, flag("modular", modular)
    if which is not None and not plan:
        raise EncodingError("input= names an input of a plan, and these keys come from none.")
    if is_modular and isinstance(key, RealKeys | RealSecret):
        raise EncodingError(
            "modular=True asks for arithmetic modulo t, and CKKS has no t. Leave modular out, "
            "or use cy.Params.bfv or cy.Params.bgv."
        )
    if is_modular and (ends is not None or (plan and not plan.modulus)):
        raise EncodingError(
            f"modular=True asks for arithmetic modulo t, and {'a plan' if plan else 'range='} for "
            "exact integers. Leave modular out."
        )
    if plan:
        return _encrypt_argument(key, plan, position_of(plan, which), values, ends)
    if isinstance(key, RealKeys | RealSecret):
        return encrypt_reals(key, values, ends)
    return _encrypt_integers(key, values, ends, is_modular)


def _exact_keys(key: BaseKeys | BaseSecret) -> Keys:
    keys, _ = encryptors(key)
    assert isinstance(keys, Keys)
    return keys


def _encrypt_integers(
    key: BaseKeys | BaseSecret, values: object, ends: object, is_modular: bool
) -> PackedArray:
    keys = _exact_keys(key)
    evaluator, declared = KeyedEvaluator(keys), None if ends is None else ranges.read_range(ends)
    dtype: DType = Field() if keys.params.field else Modular()
    if declared:
        evaluator.check_range(dtype := Integer(declared), "array")
        array = read_exact(values, *evaluator.element_limit)
        check_within(array, *declared, f"is outside the range {ranges.show(declared)}.")
    else:
        array = keys.encoder.read(values, *evaluator.element_limit, message=True)
        if not is_modular and not keys.params.field:
            evaluator.check_range(dtype := Integer(ranges.of_values(array), private=True), "array")
    return encrypt_in_layout(key, array, Layout.dense(array.shape, evaluator.n), dtype)


def _encrypt_argument(
    key: BaseKeys | BaseSecret, plan: PlanData, position: int, values: object, ends: object
) -> PackedArray:
    evaluator, dtype = evaluator_for(encryptors(key)[0]), dtype_of(plan.declared[position])
    read = intervals.read_interval if evaluator.has_reals else ranges.read_range
    if ends is not None and read(ends) != dtype.public_range:
        own = "a modulus" if plan.modulus else f"the {' '.join(dtype.label)}"
        raise EncodingError(f"The plan gives this input {own}. Leave range out.")
    array = read_input(plan, position, values, *evaluator.element_limit)
    if not plan.has_forms(position):
        return _encrypt_input(key, plan, position, array)
    evaluator.check_room(sum(x.count for x in part_layouts(plan, position, array.shape)))
    parts = zip(plan.parts_of(position), plan.arguments[position].encode(array), strict=True)
    blocks = [x for part in parts for x in _encrypt_input(key, plan, *part).packed.blocks]
    return join_parts(evaluator, blocks, position, array.shape)


def _encrypt_input(
    key: BaseKeys | BaseSecret, plan: PlanData, position: int, array: NDArray[Any]
) -> PackedArray:
    if isinstance(key, RealKeys | RealSecret):
        return as_input(encrypt_real_input(key, plan, position, array), position)
    layout, dtype = layout_for(plan, position, array.shape), dtype_of(plan.inputs[position])
    return as_input(encrypt_in_layout(key, array, layout, dtype), position)


def encrypt_in_layout(
    key: BaseKeys | BaseSecret, array: Exact, layout: Layout, dtype: DType
) -> PackedArray:
    """Encrypt integers that have been checked, under BFV or BGV."""
    keys, (_, engines) = _exact_keys(key), encryptors(key)
    evaluator = KeyedEvaluator(keys)

    def encrypt(row: Exact) -> Block:
        block, slots = [], np.tile(row, layout.n // layout.period)
        for component, engine in zip(keys.components, engines, strict=True):
            x = engine.encrypt(component.encoder.encode_slots(slots))
            # A plan counts on the larger bound of the public key, under either key.
            block.append(component.native.with_worst_case_bound(x) if keys.plan else x)
        return tuple(block)

    return PackedArray.of_rows(evaluator, encrypt, array, layout, dtype)


def decrypt_array(secret: BaseSecret, x: PackedArray, signed: bool) -> NDArray[Any]:
    secret.public.check_same_pair(x.keys)
    if x.encoded_as is not None:
        parts = [decrypt_array(secret, part, signed=True) for part in split_into_parts(x)]
        return _checked(x, argument_of(x).decode(parts, x.shape), signed)
    if isinstance(secret, RealSecret):
        return decrypt_reals(secret, x, signed)
    assert isinstance(secret, Secret)
    plan = x.keys.plan
    centred = signed or bool(plan and not plan.modulus)

    def decrypt(block: Block) -> list[Integers]:
        parts = zip(secret.public.components, secret.components, block, strict=True)
        return [keys.encoder.decrypt_slots(key, part, centred) for keys, key, part in parts]

    blocks = parallel_map_with_progress(x.keys.params.n, decrypt, x.packed.blocks)
    residues = list(map(x.packed.layout.collect, zip(*blocks, strict=True)))
    values = residues[0] if len(residues) == 1 else reconstruct(residues, x.evaluator.moduli)
    return _checked(x, values, signed or not centred)


def _checked(x: PackedArray, values: Exact, may_be_negative: bool) -> Exact:
    if not may_be_negative and values.size and values.min() < 0:
        raise RangeError(
            "This array has a negative value, and signed=False would give it modulo a t that "
            "the plan chose. Leave signed out, and reduce it by a modulus of your own."
        )
    return x.dtype.decrypted(values)


def reconstruct(residues: Sequence[Exact], moduli: Sequence[int]) -> Exact:
    """Return the signed integers with these residues: as int64, or else as Python integers."""
    whole = math.prod(moduli)
    total = np.zeros(residues[0].size, dtype=object)
    for residue, t in zip(residues, moduli, strict=True):
        total += residue.ravel().astype(object) * (whole // t * pow(whole // t, -1, t))
    offset = (whole - 1) // 2
    return exact.array((total + offset) % whole - offset).reshape(residues[0].shape)
