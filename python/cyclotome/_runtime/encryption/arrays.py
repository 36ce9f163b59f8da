"""Checks the arguments of ``encrypt``, follows the plan, and picks the scheme."""

from __future__ import annotations

from typing import Any

from numpy.typing import NDArray

from ..._base import intervals, ranges
from ..._base.arguments import flag
from ..._base.errors import EncodingError
from ..._base.inputs import dtype_of
from ..._engine.ckks.keys import RealKeys, RealSecret
from ..._engine.keys import BaseKeys, BaseSecret, Keys, Secret, public_keys
from ..._engine.plan import PlanData
from ..evaluators.exact import KeyedEvaluator
from ..evaluators.reals import RealEvaluator
from ..forms.parts import argument_of, join_parts, part_layouts, split_into_parts
from ..inputs import as_input, layout_for, position_of, read_input
from ..packed import PackedArray
from .exact import as_decrypted, decrypt_integers, encrypt_in_layout, encrypt_integers
from .reals import decrypt_reals, encrypt_real_input, encrypt_reals


def evaluator_for(keys: BaseKeys) -> KeyedEvaluator | RealEvaluator:
    if isinstance(keys, RealKeys):
        return RealEvaluator(keys)
    assert isinstance(keys, Keys)
    return KeyedEvaluator(keys)


def encrypt_array(
    key: BaseKeys | BaseSecret, values: object, ends: object, which: object, modular: object
) -> PackedArray:
    """Check the arguments of ``encrypt``, choose the dtype and the layout, and encrypt."""
    plan, is_modular = public_keys(key).plan, flag("modular", modular)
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
    return encrypt_integers(key, values, ends, is_modular)


def _encrypt_argument(
    key: BaseKeys | BaseSecret, plan: PlanData, position: int, values: object, ends: object
) -> PackedArray:
    evaluator, dtype = evaluator_for(public_keys(key)), dtype_of(plan.declared[position])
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


def decrypt_array(secret: BaseSecret, x: PackedArray, signed: bool) -> NDArray[Any]:
    secret.public.check_same_pair(x.keys)
    if x.encoded_as is not None:
        parts = [decrypt_array(secret, part, signed=True) for part in split_into_parts(x)]
        return as_decrypted(x, argument_of(x).decode(parts, x.shape), signed)
    if isinstance(secret, RealSecret):
        return decrypt_reals(secret, x, signed)
    assert isinstance(secret, Secret)
    return decrypt_integers(secret, x, signed)
