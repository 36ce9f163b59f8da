"""Straight-line programs of steps on blocks."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from .._base.values import Exact, Integers
from .layout import Packed

Wire = int  # the number of a block within a program
Wired = Packed[Wire]  # an array whose blocks are wires


class Scalar(Protocol):
    """A scalar that depends on t, and that ``% t`` gives."""

    def __mod__(self, t: int, /) -> int: ...


class Vector(NamedTuple):
    """Plain integers for one period of a block, equal to any other with the same contents."""

    period: int
    values: bytes | tuple[int, ...]
    slots: bytes | None  # of the values, if they are not all of the period

    @classmethod
    def of(cls, period: int, values: NDArray[Any], slots: Integers | None = None) -> Vector:
        contents = tuple(values.tolist()) if values.dtype == object else values.tobytes()
        return cls(period, contents, None if slots is None else slots.astype(np.int32).tobytes())

    @property
    def bytes_held(self) -> int:
        """About its size, with 64 bytes for each of Python's integers."""
        values = len(self.values) * (1 if isinstance(self.values, bytes) else 64)
        return values + len(self.slots or ()) + 200

    def expand(self, n: int) -> Exact:
        """Return all n slots."""
        if isinstance(self.values, bytes):
            row = np.frombuffer(self.values, dtype=np.int64)
        else:
            row = np.array(self.values, dtype=object)
        if self.slots is not None:
            values, row = row, np.zeros(self.period, dtype=row.dtype)
            row[np.frombuffer(self.slots, dtype=np.int32)] = values
        return row if self.period == n else np.tile(row, n // self.period)


class Step(NamedTuple):
    """A method of `Machine` with its argument, or a "call" of a `Program`."""

    name: str
    inputs: tuple[Wire, ...]
    argument: Any
    outputs: range


@dataclass(frozen=True, eq=False)
class Program:
    """A finished circuit. Its first wires are its operands' blocks, in order."""

    steps: tuple[Step, ...]
    result: Wired
    cost: float
    depth: int
    length: int  # in steps, with those that it calls
    bytes_held: int
