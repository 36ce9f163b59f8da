"""What a plan tells a client: parameters, keys, and how to encrypt each input."""

from __future__ import annotations

import reprlib
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from .._base.errors import ParameterError
from .._base.ranges import read_range
from .._base.values import Shape
from .automorphisms import Automorphisms
from .parameters import Parameters


@dataclass(frozen=True)
class Input:
    """An encrypted argument of a function to `plan`.

    Parameters
    ----------
    shape : int or tuple of int
    low, high : int
        Bounds on every element, both included. They are public.
    """

    __module__ = "cyclotome"

    shape: Shape
    low: int
    high: int

    def __post_init__(self) -> None:
        try:
            shape = np.broadcast_to(0, self.shape).shape
        except (TypeError, ValueError):
            raise ParameterError(
                f"shape={reprlib.repr(self.shape)} is impossible: give a tuple of lengths."
            ) from None
        low, high = read_range((self.low, self.high))
        vars(self).update(shape=shape, low=low, high=high)


class Tiling(NamedTuple):
    """A layout that does not depend on the ring: the arguments of `Layout.tiled`."""

    order: tuple[int, ...] | None = None
    apart: int = 0


@dataclass(frozen=True, repr=False)
class PlanData:
    """The data behind `Plan`."""

    components: tuple[Parameters, ...]  # for each plaintext modulus of the CRT, the largest first
    inputs: tuple[Input, ...]
    tilings: tuple[Tiling, ...]
    automorphisms: Automorphisms
    # These are only shown.
    counts: dict[str, int] = field(compare=False)
    input_blocks: int = field(compare=False)
    reply_bytes: int = field(compare=False)
