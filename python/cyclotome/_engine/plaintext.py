"""The values of one plaintext: read as users give them, and encoded."""

from __future__ import annotations

from abc import ABC, abstractmethod
from typing import Any, Literal

from numpy.typing import NDArray

from .._base.errors import EncodingError
from .._base.integers import read_message, read_operand
from .._base.values import Exact
from . import native
from .encoder import encoder_of
from .parameters import BaseParameters, Parameters

Contents = Literal["slots", "coefficients"]


class BasePtxt(ABC):
    """The data behind `Plaintext`."""

    params: BaseParameters
    values: NDArray[Any]
    holds: Contents
    native: Any

    @classmethod
    @abstractmethod
    def message(cls, params: Any, values: object, holds: Contents, ends: object) -> BasePtxt:
        """Read and encode values to encrypt. ``ends`` is the argument ``range``."""

    @classmethod
    @abstractmethod
    def operand(cls, params: Any, values: object, holds: Contents) -> BasePtxt:
        """Read and encode a plain operand."""


class Ptxt(BasePtxt):
    """A plaintext of BFV or BGV."""

    native: native.Plaintext

    def __init__(self, params: Parameters, values: Exact, holds: Contents) -> None:
        encoder = encoder_of(params)
        encode = encoder.encode_slots if holds == "slots" else encoder.encode_coefficients
        self.native = encode(values)
        self.params, self.values, self.holds = params, values.copy(), holds

    @classmethod
    def message(cls, params: Parameters, values: object, holds: Contents, ends: object) -> Ptxt:
        if ends is not None:
            raise TypeError(
                f"A {params.scheme.upper()} ciphertext computes modulo t, and has no range. Leave "
                "range out, or use ctx.encrypt for exact integers."
            )
        return cls(params, read_vector(values, params, holds, message=True), holds)

    @classmethod
    def operand(cls, params: Parameters, values: object, holds: Contents) -> Ptxt:
        return cls(params, read_vector(values, params, holds, message=False), holds)


def read_vector(values: object, params: Parameters, holds: Contents, *, message: bool) -> Exact:
    """Read the values of one plaintext: a message to encrypt, or else an operand."""
    encoder = encoder_of(params)
    if holds == "slots":
        array = encoder.read(values, encoder.slots, too_many(encoder.slots), message=message)
        check_flat(array, params)
        return array
    read = read_message if message else read_operand
    array = read(values, params.t, params.n, too_many(params.n))
    if array.squeeze().ndim > 1:
        raise EncodingError(
            f"Values of shape {array.shape} are not the coefficients of one polynomial. "
            "Give a flat list, lowest first."
        )
    return array


def too_many(most: int) -> str:
    """Explain the limit on the values of one plaintext."""
    return f"one ciphertext holds {most}. ctx.encrypt takes an array of any size"


def check_flat(slots: NDArray[Any], params: BaseParameters) -> None:
    """Refuse values for slots, unless they are one vector or have the shape of the slots."""
    if slots.squeeze().ndim > 1 and slots.shape != params.slot_shape:
        raise EncodingError(
            f"Values of shape {slots.shape} have no clear order in one ciphertext. Flatten them, "
            "or use ctx.encrypt, which keeps any shape."
        )
