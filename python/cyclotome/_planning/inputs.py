"""What is known of a function's arguments before there are any."""

from __future__ import annotations

import math
import reprlib
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from .._errors import ParameterError
from .._packing.layout import Layout, Shape, dense_count
from .._ranges import read_range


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


class Arrangement(NamedTuple):
    """A layout for any ring: the arguments of `Layout.tiled`, or dense if there is no order."""

    order: tuple[int, ...] | None = None
    apart: int = 0

    def layout(self, shape: Shape, n: int) -> Layout:
        if self.order is None:
            return Layout.dense(shape, n)
        return Layout.tiled(shape, n, self.order, self.apart)


def arrangements(shape: Shape, n: int) -> list[Arrangement]:
    """Return those worth trying: by rows, dense, by columns, and a block for each column or row."""
    if sum(length > 1 for length in shape) < 2 or 0 in shape:
        return [Arrangement()]
    rows = tuple(range(len(shape)))
    columns = (rows[-1], *rows[:-1])
    # A larger matrix with several columns to a block makes products that are slow to write out.
    few_blocks = dense_count(math.prod(shape), n) <= 64
    return [
        Arrangement(rows),
        Arrangement(),
        Arrangement(columns, apart=0 if few_blocks else 1),
        Arrangement(columns, apart=1),
        Arrangement(rows, apart=1),
    ]
