"""Arrays into ciphertexts, and back."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._base import exact, ranges
from .._base.arguments import flag
from .._base.dtypes import DType, Field, Integer, Modular
from .._base.errors import EncodingError, RangeError
from .._base.inputs import range_of
from .._base.ranges import Range
from .._base.values import Exact, Integers, check_within, read_exact
from .._engine.ckks.keys import RealKeys, RealSecret
from .._engine.keys import BaseKeys, BaseSecret, Keys, Secret
from .._engine.plan import PlanData
from .._engine.threads import parallel_map_with_progress
from .._ir.layout import Layout
from .executor import Block
from .inputs import layout_for, position_of, read_input
from .keyed import KeyedEvaluator
from .packed import PackedArray
from .real_encryption import decrypt_reals, encrypt_reals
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
    if which is not None and not encryptors(key)[0].plan:
        raise EncodingError("input= names an input of a plan, and these keys come from none.")
    if isinstance(key, RealKeys | RealSecret):
        if flag("modular", modular):
            raise EncodingError(
                "modular=True asks for arithmetic modulo t, and CKKS has no t. Leave modular out, "
                "or use cy.Params.bfv or cy.Params.bgv."
            )
        return encrypt_reals(key, values, ends, which)
    return _encrypt_integers(key, values, ends, which, modular)


def _exact_keys(key: BaseKeys | BaseSecret) -> Keys:
    keys, _ = encryptors(key)
    assert isinstance(keys, Keys)
    return keys


def _encrypt_integers(
    key: BaseKeys | BaseSecret, values: object, ends: object, which: object, modular: object
) -> PackedArray:
    keys = _exact_keys(key)
    evaluator, plan = KeyedEvaluator(keys), keys.plan
    declared = None if ends is None else ranges.read_range(ends)
    if (is_modular := flag("modular", modular)) and (declared or (plan and not plan.modulus)):
        raise EncodingError(
            f"modular=True asks for arithmetic modulo t, and {'a plan' if plan else 'range='} for "
            "exact integers. Leave modular out."
        )
    if plan:
        return _encrypt_input(key, plan, position_of(plan, which), values, declared)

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


def _encrypt_input(
    key: BaseKeys | BaseSecret,
    plan: PlanData,
    position: int,
    values: object,
    declared: Range | None,
) -> PackedArray:
    bounds = None if plan.modulus else range_of(plan.inputs[position])
    if declared not in (None, bounds):
        own = f"the range {ranges.show(bounds)}" if bounds else "a modulus"
        raise EncodingError(f"The plan gives this input {own}. Leave range out.")
    array = read_input(plan, position, values, *KeyedEvaluator(_exact_keys(key)).element_limit)
    layout = layout_for(plan, position, array.shape)
    x = encrypt_in_layout(key, array, layout, Integer(bounds) if bounds else Modular())
    x.input = position
    return x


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
    if centred and not signed and values.size and values.min() < 0:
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
