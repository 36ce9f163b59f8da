"""Straight-line programs of steps on blocks."""

from __future__ import annotations

import itertools
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol, TypeVar

import numpy as np
from numpy.typing import NDArray

from .._base.lazy import cached_property
from .._base.source import Source
from .._base.values import Integers
from .packed import Packed

T = TypeVar("T")
Wire = int  # the number of a block within a program
Wired = Packed[Wire]  # an array whose blocks are wires

MULTIPLICATIONS = ("plain_sum", "products", "tensor")  # the steps that always take a level
LINEAR_STEPS = ("weighted_sum", "weighted_sums", "plain_sum", "add_scalar", "add_plain")


class Scalar(Protocol):
    """A scalar that depends on t, and that ``% t`` gives. On complex slots it may be a float."""

    def __mod__(self, t: int, /) -> Any: ...


def is_fractional(weights: Scalar | NDArray[Any]) -> bool:
    """Tell whether a scalar, or any in an array, is no whole number. Its product takes a level."""
    if isinstance(weights, np.ndarray):
        return weights.dtype.kind == "f" and bool((weights != np.rint(weights)).any())
    return isinstance(weights, float) and not weights.is_integer()


class Vector(NamedTuple):
    """Plain numbers for one period of a block, equal to any other with the same contents."""

    period: int
    values: bytes | tuple[int, ...]
    slots: bytes | None  # of the values, if they are not all of the period
    is_real: bool = False  # whether the bytes are float64, and not int64

    @classmethod
    def of(cls, period: int, values: NDArray[Any], slots: Integers | None = None) -> Vector:
        if is_real := values.dtype.kind == "f":
            values = values.astype(np.float64, copy=False)
            if slots is not None and 3 * len(slots) >= 2 * period:  # the whole period is smaller
                row = np.zeros(period)
                row[slots] = values
                values, slots = row, None
        contents = tuple(values.tolist()) if values.dtype == object else values.tobytes()
        places = None if slots is None else slots.astype(np.int32).tobytes()
        return cls(period, contents, places, is_real)

    @property
    def bytes_held(self) -> int:
        """About its size, with 64 bytes for each of Python's integers."""
        values = len(self.values) * (1 if isinstance(self.values, bytes) else 64)
        return values + len(self.slots or ()) + 200

    def expand(self, n: int) -> NDArray[Any]:
        """Return all n slots."""
        row: NDArray[Any]
        if isinstance(self.values, bytes):
            row = np.frombuffer(self.values, dtype=np.float64 if self.is_real else np.int64)
        else:
            row = np.array(self.values, dtype=object)
        if self.slots is not None:
            values, row = row, np.zeros(self.period, dtype=row.dtype)
            row[np.frombuffer(self.slots, dtype=np.int32)] = values
        return row if self.period == n else np.tile(row, n // self.period)


class Matrix(NamedTuple):
    """Plain 64-bit numbers, with a row for each output of a step and a column for each input."""

    columns: int
    entries: bytes
    is_real: bool = False  # whether they are floats, and not integers

    @classmethod
    def of(cls, rows: NDArray[Any]) -> Matrix:
        is_real = rows.dtype.kind == "f"
        return cls(rows.shape[1], rows.astype("<f8" if is_real else "<i8").tobytes(), is_real)

    @property
    def rows(self) -> NDArray[Any]:
        entries = np.frombuffer(self.entries, dtype="<f8" if self.is_real else "<i8")
        return entries.reshape(-1, self.columns)


class Step(NamedTuple):
    """A method of `Machine` with its argument, or a "call" of a `Program`."""

    name: str
    inputs: tuple[Wire, ...]
    argument: Any
    outputs: range
    source: Source | None = None


@dataclass(frozen=True, eq=False, repr=False)
class Program:
    """Steps on wires. The first wires are its inputs, and each step's outputs are the next ones."""

    inputs: int
    steps: tuple[Step, ...]
    outputs: tuple[Wire, ...]

    def uses(self) -> Counter[Wire]:
        """Count how often each wire is read, or is an output."""
        return Counter([*self.outputs, *(wire for step in self.steps for wire in step.inputs)])

    @cached_property
    def length(self) -> int:
        """The number of steps, with those that it calls."""
        return sum(step.argument.length if step.name == "call" else 1 for step in self.steps)

    @cached_property
    def shifts(self) -> frozenset[Any]:
        """Those of its rotations, with those that it calls."""
        callees = {step.argument for step in self.steps if step.name == "call"}
        own = (step.argument for step in self.steps if step.name == "rotate")
        return frozenset().union(*own, *(callee.shifts for callee in callees))

    @cached_property
    def checks(self) -> int:
        """Of a program with no calls: the number of blocks whose range it checks."""
        return sum(step.name == "witness" for step in self.steps)

    @cached_property
    def depths(self) -> list[int]:
        """Of a program with no calls: each wire's levels since its encryption or bootstrap."""
        depths = [0] * self.inputs
        for step in self.steps:
            depth = depth_after(step.name, step.argument, [depths[wire] for wire in step.inputs])
            depths += [0 if step.name == "bootstrap" else depth] * len(step.outputs)
        return depths

    @cached_property
    def schedules(self) -> dict[Any, Any]:
        """The cache of `schedule`."""
        return {}


@dataclass(frozen=True, eq=False, repr=False)
class ArrayProgram(Program):
    """The program of one operation on arrays. Its inputs are its operands' blocks, in order."""

    result: Wired
    cost: float
    depth: int
    bytes_held: int
    has_shortcut: bool = False  # whether it spends spare levels


class Writer:
    """Writes a program step by step."""

    def __init__(self, inputs: int) -> None:
        self._inputs = self._wires = inputs
        self._steps: list[Step] = []

    @classmethod
    def after(cls, program: Program) -> Writer:
        """Start with a program's steps, on the same wires."""
        writer = cls(program.inputs)
        for name, inputs, argument, outputs, source in program.steps:
            writer.emit(name, inputs, argument, len(outputs), source)
        return writer

    def emit(
        self, name: str, inputs: Iterable[Wire], argument: Any, count: int, source: Source | None
    ) -> range:
        """Add a step with so many outputs."""
        outputs = range(self._wires, self._wires + count)
        self._steps.append(Step(name, tuple(inputs), argument, outputs, source))
        self._wires += count
        return outputs

    def finish(self, outputs: Iterable[Wire]) -> Program:
        return Program(self._inputs, tuple(self._steps), tuple(outputs))


def depth_after(name: str, argument: Any, depths: Sequence[int]) -> int:
    """Return the levels spent after a step, given those of its inputs."""
    if name == "weighted_sum":
        return max(depth + is_fractional(c) for depth, c in zip(depths, argument, strict=True))
    if name == "weighted_sums":
        return max(depths) + is_fractional(argument.rows)
    if name in ("chebyshev", "witness"):
        return max(depths) + int(argument.depth)
    return max(depths) + (name in MULTIPLICATIONS)


def vectors_of(step: Step) -> Sequence[Vector]:
    """Return the plain vectors that a step holds."""
    if step.name in ("add_plain", "mask"):
        return [step.argument[0]]
    return step.argument if step.name == "plain_sum" else ()


def nonzero_terms(
    xs: Sequence[T], rows: NDArray[Any]
) -> Iterator[tuple[tuple[T, ...], tuple[Any, ...]]]:
    """Yield the operands and the scalars of each row's sum. A row of zeros keeps one term."""
    for row in rows.tolist():
        scalars = tuple(filter(None, row))
        yield (tuple(itertools.compress(xs, row)), scalars) if scalars else ((xs[0],), (0,))


def single_sums(step: Step) -> Iterator[Step]:
    """Yield a "weighted_sum" for each output of a "weighted_sums" step."""
    for wire, terms in zip(
        step.outputs, nonzero_terms(step.inputs, step.argument.rows), strict=True
    ):
        yield Step("weighted_sum", *terms, range(wire, wire + 1), step.source)
