"""Arrays into CKKS ciphertexts, and back."""

from __future__ import annotations

import math
from typing import Any

from numpy.typing import NDArray

from ..._base import intervals
from ..._base.dtypes import DType, Integer, Real, as_real
from ..._base.errors import NoiseBudgetError, RangeError
from ..._base.inputs import dtype_of
from ..._base.reals import Floats, float_types, read_reals
from ..._base.values import check_each_within
from ..._engine.ckks.keys import RealKeys, RealSecret
from ..._engine.plan import PlanData
from ..._engine.threads import parallel_map_with_progress
from ..._ir.layout import Layout
from ..evaluators.reals import RealEvaluator
from ..executor import Block
from ..inputs import denormalized, layout_for
from ..packed import PackedArray
from ..proofs.witness import verify


def encrypt_real_input(
    key: RealKeys | RealSecret, plan: PlanData, position: int, array: NDArray[Any]
) -> PackedArray:
    """Encrypt values that have been checked, as one of a plan's inputs."""
    evaluator = RealEvaluator(key.public if isinstance(key, RealSecret) else key)
    form, given = plan.normalization(position), plan.inputs[position]
    slots, layout = form.apply(given, array), layout_for(plan, position, array.shape)
    dtype, magnitude = dtype_of(given), form.magnitude(given)
    return _encrypt(key, evaluator, slots, layout, dtype, magnitude, plan.input_level)


def encrypt_reals(key: RealKeys | RealSecret, values: object, ends: object) -> PackedArray:
    """Encrypt values within a public range: the given one, or (-1, 1)."""
    evaluator = RealEvaluator(key.public if isinstance(key, RealSecret) else key)
    declared = None if ends is None else intervals.read_interval(ends)
    array = read_reals(values, *evaluator.element_limit, message=True)
    low, high = intervals.as_rounded_to(float_types(values), *declared or intervals.UNIT)
    advice = "Give a range= that holds every value. It is public, and the error grows with it."
    check_each_within(array, low, high, advice)
    is_indicator = bool(((array == 0) | (array == 1)).all())
    dtype = Real((float(low), float(high)), is_indicator=is_indicator)
    layout = Layout.dense(array.shape, evaluator.n)
    return _encrypt(key, evaluator, array, layout, dtype, intervals.magnitude(dtype.bounds))


def _encrypt(
    key: RealKeys | RealSecret,
    evaluator: RealEvaluator,
    array: Floats,
    layout: Layout,
    dtype: DType,
    magnitude: float,
    level: int = 0,
) -> PackedArray:
    keys = evaluator.keys

    def encrypt(row: Floats) -> Block:
        x = key.native.encrypt(keys.encoder.encode(row, magnitude))
        # A plan counts on the larger bound of the public key, under either key.
        x = keys.native.with_worst_case_bound(x) if keys.plan else x
        return (keys.engine.drop_to_level(x, level),)

    try:
        return PackedArray.of_rows(evaluator, encrypt, array, layout, dtype)
    except NoiseBudgetError:
        advice = evaluator.advice_for(magnitude, math.log2(max(magnitude, 1)))
        raise NoiseBudgetError(
            f"The {' '.join(dtype.label)} is too wide for these parameters, with "
            f"tolerance={keys.params.tolerance:g}. {advice}"
        ) from None


def check_scaled_input(x: PackedArray) -> None:
    """Refuse to decrypt an input whose error passes the tolerance when its scaling is undone."""
    keys, position = x.keys, x.normalized_as
    if position is None or not isinstance(keys, RealKeys) or not (plan := keys.plan):
        return
    if x.error_bound > (tolerance := keys.params.tolerance):
        raise NoiseBudgetError(
            f"This is the input {plan.label(position)}, which its plan scales down, so its "
            f"decryption could be off by {x.error_bound:.2g}, with tolerance={tolerance:g}. The "
            "program takes it as it is. To read it too, have the compiled function return it."
        )


def decrypt_reals(secret: RealSecret, x: PackedArray, signed: bool) -> NDArray[Any]:
    """Return floats, or else exact integers."""
    for witness in x.witnesses or ():
        verify(witness.slots(secret))
    check_scaled_input(x)
    period, is_integer = x.packed.layout.period, isinstance(x.dtype, Integer)
    if is_integer and (bound := x.with_dtype(as_real(x.dtype)).error_bound) >= 0.5:
        raise NoiseBudgetError(
            f"These integers might be off by {bound:.2g}, and so round wrongly. Compute them "
            "within the compiled function, or choose a smaller tolerance."
        )

    def decrypt(block: Block) -> NDArray[Any]:
        return secret.native.decrypt(block[0])[:period].copy()

    rows = parallel_map_with_progress(x.keys.params.n, decrypt, x.packed.blocks)
    values = x.dtype.decrypted(denormalized(x, x.packed.layout.collect(rows)))
    if is_integer and not signed and values.size and values.min() < 0:
        raise RangeError("This array has a negative value, and CKKS has no t. Leave signed out.")
    return values
