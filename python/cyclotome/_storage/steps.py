"""A program's steps, as rows of JSON that name their constants and sources by number."""

from __future__ import annotations

import functools
import math
import sys
from collections.abc import Sequence
from typing import Any

import numpy as np

from .._base.errors import FormatError
from .._base.source import REPLY, Source
from .._circuits.approximations.series import MAX_DEGREE, Series
from .._circuits.range_check import Check
from .._engine.parameters import BaseParameters
from .._ir import program as ir
from .._ir.program import Matrix, Program, Step, Vector
from .frames import Reader, Writer
from .headers import conform

_STEPS_PER_RECORD = 256
_MAX_COEFFICIENT = 2.0**260


def write_steps(
    writer: Writer,
    steps: Sequence[Step],
    vectors: dict[Vector, int],
    matrices: dict[Matrix, int],
    sources: dict[Source, int],
) -> None:
    rows = [
        [x.name, x.inputs, _describe_argument(x, vectors, matrices), sources[x.source or REPLY]]
        for x in steps
    ]
    for first in range(0, len(rows), _STEPS_PER_RECORD):
        writer.json(rows[first : first + _STEPS_PER_RECORD])


def matrix_of(step: Step) -> Matrix | None:
    """A series is stored as one row of coefficients."""
    if step.name == "chebyshev":
        return Matrix.of(np.array([step.argument.coefficients], dtype=np.float64))
    return step.argument if step.name == "weighted_sums" else None


def _series_of(matrix: Matrix) -> Series:
    rows = matrix.rows
    is_row = matrix.is_real and len(rows) == 1 and 1 < matrix.columns <= MAX_DEGREE + 1
    if not (is_row and np.abs(rows).max() <= _MAX_COEFFICIENT):
        raise FormatError("one of its series is impossible")
    return Series(tuple(rows[0].tolist()))


def _describe_argument(step: Step, vectors: dict[Vector, int], matrices: dict[Matrix, int]) -> Any:
    if matrix := matrix_of(step):
        return matrices[matrix]
    if isinstance(step.argument, Check):
        return [step.argument.centre, step.argument.inner, step.argument.outer]
    if step.name == "plain_sum":
        return [vectors[vector] for vector in step.argument]
    if step.name == "add_plain":
        return [vectors[step.argument[0]], step.argument[1]]
    return None if step.name == "bootstrap" else step.argument  # which is proved anew


class StepReader:
    """Takes only the kinds of step that a program has, on wires and constants that exist."""

    def __init__(
        self,
        params: BaseParameters,
        inputs: int,
        vectors: list[Vector],
        matrices: list[Matrix],
        sources: list[Source],
    ) -> None:
        self._params, self._sources = params, sources
        self._vectors, self._matrices = vectors, matrices
        self._series = functools.cache(_series_of)
        self._writer, self._wires = ir.Writer(inputs), inputs

    def read(self, reader: Reader, count: int, outputs: list[int]) -> Program:
        for first in range(0, count, _STEPS_PER_RECORD):
            rows = conform(reader.json(), list, "list of steps")
            if len(rows) != min(count - first, _STEPS_PER_RECORD):
                raise FormatError("it has another number of steps than it says")
            for row in rows:
                self._add(row)
        if not _are_below(outputs, self._wires):
            raise FormatError("its outputs are impossible")
        program = self._writer.finish(outputs)
        uses = program.uses()
        # A few bytes could otherwise claim millions of wires.
        rows = (x for step in program.steps if step.name == "weighted_sums" for x in step.outputs)
        if not all(wire in uses for wire in rows):
            raise FormatError("one of its matrices has a row that nothing reads")
        return program

    def _add(self, row: Any) -> None:
        match row:
            case [str(name), [_, *_] as inputs, argument, int(source)] if _are_below(
                inputs, self._wires
            ) and 0 <= source < len(self._sources):
                argument = self._argument(name, len(inputs), argument)
                count = len(inputs) if name == "bootstrap" else _output_count(name, argument)
                self._wires = self._writer.emit(
                    name, inputs, argument, count, self._sources[source]
                ).stop
            case _:
                raise FormatError("one of its steps is impossible")

    def _argument(self, name: str, inputs: int, given: Any) -> Any:
        vectors, matrices = self._vectors, self._matrices
        match name, inputs, given:
            case "weighted_sum", _, list() if len(given) == inputs and all(
                map(self._is_scalar, given)
            ):
                return tuple(given)
            case "weighted_sums", _, _ if (
                _are_below([given], len(matrices)) and matrices[given].columns == inputs
            ):
                return matrices[given]
            case "plain_sum", _, list() if len(given) == inputs and _are_below(given, len(vectors)):
                return tuple(vectors[i] for i in given)
            case "add_plain", 1, [int(i), bool(subtracts)] if 0 <= i < len(vectors):
                return vectors[i], subtracts
            case "products", _, bool() if inputs % 2 == 0:
                return given
            case "tensor", _, False if inputs % 2 == 0 and not self._params.t:
                return False
            case "rescale", 1, None if not self._params.t:
                return None
            case "chebyshev", 1, _ if _are_below([given], len(matrices)):
                return self._series(matrices[given])
            case "real_part" | "assume", 1, float() if 0 < given < 2 and not self._params.t:
                return given
            case "restart", 1, float() if 0 < given < math.inf and not self._params.t:
                return given
            case "witness" | "confine", 1, [float(), float(), float()] if (
                Check(*given).is_possible and not self._params.t
            ):
                return Check(*given)
            case "rotate", 1, [_, *_] if all(map(self._is_shift, given)):
                return tuple(tuple(x) if isinstance(x, list) else x for x in given)
            case "add_scalar", 1, _ if self._is_scalar(given):
                return given
            case "drop_to_level", 1, int() if 0 <= given < 2**20:
                return given
            case "bootstrap", 1 | 2, None if self._params.bootstrap_sets and (
                inputs == 1 or not self._params.t
            ):
                return None
        raise FormatError("one of its steps is impossible")

    def _is_scalar(self, given: object) -> bool:
        if self._params.t:
            return type(given) is int
        return isinstance(given, int | float) and abs(given) <= sys.float_info.max

    def _is_shift(self, shift: object) -> bool:
        cube = self._params.cube
        if cube.is_complex:
            return _are_below([shift], cube.size)
        if isinstance(shift, list):
            return len(shift) == len(cube.shape) and all(
                type(x) is int and abs(x) <= cube.m for x in shift
            )
        return cube.has_rows and _are_below([shift], cube.shape[-1] + 1)


def _output_count(name: str, argument: Any) -> int:
    if name == "weighted_sums":
        return len(argument.rows)
    return len(argument) if name == "rotate" else 1


def _are_below(numbers: Sequence[object], end: int) -> bool:
    return all(type(number) is int and 0 <= number < end for number in numbers)
