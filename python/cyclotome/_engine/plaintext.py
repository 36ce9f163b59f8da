"""The values of one plaintext: read as users give them, and encoded."""

from __future__ import annotations

from typing import Any, Literal

from numpy.typing import NDArray

from .._base.errors import EncodingError
from .._base.values import Exact, read_message, read_operand
from .encoder import encoder_of
from .parameters import BaseParameters, Parameters

Contents = Literal["slots", "coefficients"]


class BasePtxt:
    """The data behind `Plaintext`."""

    params: BaseParameters
    values: NDArray[Any]
    holds: Contents = "slots"


class Ptxt(BasePtxt):
    """A plaintext of BFV or BGV."""

    params: Parameters

    def __init__(self, params: Parameters, values: Exact, holds: Contents) -> None:
        encoder = encoder_of(params)
        encode = encoder.encode_slots if holds == "slots" else encoder.encode_coefficients
        self.native = encode(values)
        self.params, self.values, self.holds = params, values.copy(), holds


def read_vector(values: object, params: Parameters, holds: Contents, *, message: bool) -> Exact:
    """Read the values of one plaintext: a message to encrypt, or else an operand."""
    encoder = encoder_of(params)
    most = encoder.slots if holds == "slots" else params.n
    limit = f"one ciphertext holds {most}. ctx.encrypt takes an array of any size"
    if holds == "slots":
        array = encoder.read(values, most, limit, message=message)
    else:
        array = (read_message if message else read_operand)(values, params.t, most, limit)
    if array.squeeze().ndim > 1 and holds == "coefficients":
        raise EncodingError(
            f"Values of shape {array.shape} are not the coefficients of one polynomial. "
            "Give a flat list, lowest first."
        )
    if array.squeeze().ndim > 1 and array.shape != params.slot_shape:
        raise EncodingError(
            f"Values of shape {array.shape} have no clear order in one ciphertext. Flatten them, "
            "or use ctx.encrypt, which keeps any shape."
        )
    return array
