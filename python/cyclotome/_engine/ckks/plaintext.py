"""The slots of one CKKS plaintext: read as users give them, and encoded."""

from __future__ import annotations

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..._base import intervals
from ..._base.caches import lru_cache
from ..._base.reals import float_types, read_complex
from ..._base.values import locate, refusal
from .. import native
from ..parameters import BaseParameters
from ..plaintext import BasePtxt, Contents, check_flat, too_many

_ROUNDED_UP = 1 + 4 * intervals.EPSILON  # covers the rounding of a complex number's modulus


@lru_cache(maxsize=8)
def encoder_for(n: int) -> native.CkksEncoder:
    return native.make_ckks_encoder(n)


class RealPtxt(BasePtxt):
    """A plaintext of CKKS, whose slots are at most ``magnitude`` in absolute value."""

    native: native.CkksPlaintext

    def __init__(self, params: BaseParameters, values: NDArray[Any], magnitude: float) -> None:
        slots = np.zeros(params.slots, dtype=values.dtype)
        slots[: values.size] = values.ravel()
        self.native = encoder_for(params.n).encode(slots, magnitude)
        self.params, self.values, self.holds = params, slots[: values.size], "slots"

    @classmethod
    def message(
        cls, params: BaseParameters, values: object, holds: Contents, ends: object
    ) -> RealPtxt:
        """Its magnitude is public, so it comes from the range and the dtype, not the values."""
        declared = intervals.UNIT if ends is None else intervals.read_interval(ends)
        slots = read_slots(values, params, holds, message=True)
        low, high = map(float, intervals.as_rounded_to(float_types(values), *declared))
        is_complex = np.iscomplexobj(slots)
        parts = (slots.real, slots.imag) if is_complex else (slots,)
        if slots.size and any(x.min() < low or x.max() > high for x in parts):
            index = int(np.any([(x < low) | (x > high) for x in parts], axis=0).argmax())
            fault = (
                f"{'has a part' if is_complex else 'is'} outside the range {declared}. Give "
                "public bounds on the values as range=(low, high)."
            )
            raise refusal(slots.item(index), locate((), index, slots.shape), fault)
        size = intervals.magnitude((low, high))
        return cls(params, slots, math.hypot(size, size) * _ROUNDED_UP if is_complex else size)

    @classmethod
    def operand(cls, params: BaseParameters, values: object, holds: Contents) -> RealPtxt:
        slots = read_slots(values, params, holds)
        return cls(params, slots, _largest(slots))


def encode_operand(params: BaseParameters, values: NDArray[Any]) -> native.CkksPlaintext:
    """Encode a vector, padded with zeros, or else one number in every slot."""
    if values.ndim:
        return RealPtxt(params, values, _largest(values)).native
    return encoder_for(params.n).encode(values.reshape(1), _largest(values))


def read_slots(
    values: object, params: BaseParameters, holds: Contents = "slots", *, message: bool = False
) -> NDArray[Any]:
    """Read the values of one plaintext, as float64 or complex128."""
    if holds != "slots":
        raise TypeError(
            "CKKS encodes values in slots alone, not as coefficients. Use encrypt_slots or "
            "encode_slots, or else Params.bfv or Params.bgv."
        )
    slots = read_complex(values, params.slots, too_many(params.slots), message=message)
    check_flat(slots, params)
    return slots


def _largest(values: NDArray[Any]) -> float:
    size = float(np.abs(values).max(initial=0))
    return size * _ROUNDED_UP if np.iscomplexobj(values) else size
