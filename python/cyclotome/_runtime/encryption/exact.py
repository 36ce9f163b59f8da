"""Arrays into BFV or BGV ciphertexts, and back."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from ..._base import exact, ranges
from ..._base.dtypes import DType, Field, Integer, Modular
from ..._base.errors import RangeError
from ..._base.integers import read_exact
from ..._base.values import Exact, Integers, check_within
from ..._engine.keys import BaseKeys, BaseSecret, Keys, Secret, encryptors, public_keys
from ..._engine.threads import parallel_map_with_progress
from ..._ir.layout import Layout
from ..evaluators.exact import KeyedEvaluator
from ..executor import Block
from ..packed import PackedArray


def _exact_keys(key: BaseKeys | BaseSecret) -> Keys:
    keys = public_keys(key)
    assert isinstance(keys, Keys)
    return keys


def encrypt_integers(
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


def encrypt_in_layout(
    key: BaseKeys | BaseSecret, array: Exact, layout: Layout, dtype: DType
) -> PackedArray:
    """Encrypt integers that have been checked, under BFV or BGV."""
    keys, engines = _exact_keys(key), encryptors(key)
    evaluator = KeyedEvaluator(keys)

    def encrypt(row: Exact) -> Block:
        block, slots = [], np.tile(row, layout.n // layout.period)
        for component, engine in zip(keys.components, engines, strict=True):
            x = engine.encrypt(component.encoder.encode_slots(slots))
            # A plan counts on the larger bound of the public key, under either key.
            block.append(component.native.with_worst_case_bound(x) if keys.plan else x)
        return tuple(block)

    return PackedArray.of_rows(evaluator, encrypt, array, layout, dtype)


def reconstruct(residues: Sequence[Exact], moduli: Sequence[int]) -> Exact:
    """Return the signed integers with these residues: as int64, or else as Python integers."""
    whole = math.prod(moduli)
    total = np.zeros(residues[0].size, dtype=object)
    for residue, t in zip(residues, moduli, strict=True):
        total += residue.ravel().astype(object) * (whole // t * pow(whole // t, -1, t))
    offset = (whole - 1) // 2
    return exact.array((total + offset) % whole - offset).reshape(residues[0].shape)


def as_decrypted(x: PackedArray, values: Exact, may_be_negative: bool) -> Exact:
    """Give the values the array's dtype."""
    if not may_be_negative and values.size and values.min() < 0:
        raise RangeError(
            "This array has a negative value, and signed=False would give it modulo a t that "
            "the plan chose. Leave signed out, and reduce it by a modulus of your own."
        )
    return x.dtype.decrypted(values)


def decrypt_integers(secret: Secret, x: PackedArray, signed: bool) -> Exact:
    plan = x.keys.plan
    centred = signed or bool(plan and not plan.modulus)

    def decrypt(block: Block) -> list[Integers]:
        parts = zip(secret.public.components, secret.components, block, strict=True)
        return [keys.encoder.decrypt_slots(key, part, centred) for keys, key, part in parts]

    blocks = parallel_map_with_progress(x.keys.params.n, decrypt, x.packed.blocks)
    residues = list(map(x.packed.layout.collect, zip(*blocks, strict=True)))
    values = residues[0] if len(residues) == 1 else reconstruct(residues, x.evaluator.moduli)
    return as_decrypted(x, values, signed or not centred)
