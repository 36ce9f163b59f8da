"""Programs, as a header and records. What is read is checked, step by step and for its noise."""

from __future__ import annotations

import contextlib
import functools
import math
import os
import struct
import sys
import zlib
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from .._api.encrypted import MAX_FLOOD_BITS
from .._base.containers import take_apart
from .._base.dtypes import Bool, DType, Indices, Integer, Modular, Real
from .._base.errors import Error, FormatError
from .._base.reals import Floats
from .._base.source import REPLY, Source
from .._circuits.approximations.series import MAX_DEGREE, Series
from .._circuits.range_check import Check
from .._compiler.cost import Compiled
from .._compiler.pipeline import assess
from .._engine.ckks.parameters import RealParameters
from .._engine.parameters import BaseParameters
from .._engine.plan import PlanData
from .._ir import program as ir
from .._ir.layout import Layout, dense_count, max_elements, shortest_period
from .._ir.program import Matrix, Program, Step, Vector, vectors_of
from .._runtime.executable import ExactExecutable, Executable, Result
from .._runtime.inputs import input_layout
from .._runtime.real_executable import Deviation, RealExecutable
from . import headers, plans
from .frames import Reader, Writer
from .headers import conform
from .structures import describe_structure, read_structure
from .values import integers_or_bools, read_ckks_dtype, read_layout

_STEPS_PER_RECORD = 256
_MAX_WIDTH = 2**12  # bytes of a vector's element
_MAX_COEFFICIENT = 2.0**260
_VECTOR = struct.Struct("<IIIB")  # its period, its elements, their width, and these flags:
_HAS_SLOTS, _IS_REAL = 1, 2

_RESULT = {
    "shape": [int],
    "range": (None, [str]),
    "period": int,
    "padding": (None, str),
    "plain_operand": bool,
    "batched": bool,
    "real?": bool,
    "bool?": bool,
    "indices?": bool,
}
_PROGRAM = {
    "plan": plans.PLAN,
    "structure": (None, dict),
    "results": [_RESULT],
    "flood_bits": int,
    "sources": [{"file": str, "line": int, "function": str}],
    "vectors": int,
    "matrices?": [[int]],
    "real_matrices?": [int],
    "deviations?": [[str]],
    "samples?": bool,
    "fillers?": bool,
    "steps": int,
    "outputs": [int],
}


def write_program(compiled: Compiled, start: Callable[[object], Writer]) -> None:
    executable = compiled.executable
    steps = executable.program.steps
    vectors = _numbered([vector for step in steps for vector in vectors_of(step)])
    matrices = _numbered(list(filter(None, map(_matrix_of, steps))))
    sources = _numbered([step.source or REPLY for step in steps])
    real = executable if isinstance(executable, RealExecutable) else None
    deviations, fillers = (real.deviations, real.fillers) if real else ((), ())
    optional = {
        "matrices": [matrix.rows.shape for matrix in matrices],
        "real_matrices": [number for matrix, number in matrices.items() if matrix.is_real],
        "deviations": [list(map(float.hex, x)) for x in deviations],
        "samples": real and real.has_samples,
        "fillers": bool(fillers),
    }
    writer = start(
        {
            "plan": plans.describe_plan(executable.plan),
            "structure": describe_structure(executable.structure),
            "results": list(map(_describe_result, executable.results)),
            "flood_bits": executable.flood_bits,
            "sources": [
                {"file": os.path.basename(path), "line": line, "function": function}
                for path, line, function in sources
            ],
            "vectors": len(vectors),
            "steps": len(steps),
            "outputs": executable.program.outputs,
        }
        | {name: value for name, value in optional.items() if value}
    )
    for result in executable.results:
        writer.record(result.layout.compressed())
    for vector in vectors:
        writer.record(_vector_bytes(vector))
    for matrix in matrices:
        writer.record(zlib.compress(matrix.entries, 1))
    for row in fillers:
        writer.record(zlib.compress(Matrix.of(row.reshape(1, -1)).entries, 1))
    rows = [
        [x.name, x.inputs, _describe_argument(x, vectors, matrices), sources[x.source or REPLY]]
        for x in steps
    ]
    for first in range(0, len(rows), _STEPS_PER_RECORD):
        writer.json(rows[first : first + _STEPS_PER_RECORD])


def read_program(reader: Reader) -> Compiled:
    header = conform(reader.header, _PROGRAM)
    plan, structure = plans.read_plan(header["plan"]), read_structure(header["structure"])
    params = plan.components[0]
    if sum(math.prod(x.shape) for x in plan.inputs) > max_elements():
        raise FormatError("its inputs do not fit this machine's memory")
    results = tuple(
        _read_result(reader, x, plan, len(header["outputs"])) for x in header["results"]
    )
    vectors = [_read_vector(reader, params.slots) for _ in range(header["vectors"])]
    real_matrices = set(header.get("real_matrices", ()))
    shapes = enumerate(header.get("matrices", ()))
    matrices = [_read_matrix(reader, shape, i in real_matrices) for i, shape in shapes]
    fillers = _read_fillers(reader, plan) if header.get("fillers") else ()
    is_real = real_matrices or header.keys() & {"deviations", "samples", "fillers"}
    if params.t and (is_real or any(x.is_real for x in vectors)):
        raise FormatError("it has real numbers, and its parameters are not of CKKS")
    sources = [Source(x["file"], x["line"], x["function"]) for x in header["sources"]]
    inputs = sum(input_layout(plan, i).count for i in range(len(plan.inputs)))
    program = _StepReader(params, inputs, vectors, matrices, sources).read(
        reader, header["steps"], header["outputs"]
    )
    if not results or (len(take_apart(structure)[0]), len(program.outputs)) != (
        len(results),
        sum(x.layout.count for x in results) + bool(program.checks),
    ):
        raise FormatError("its results are not its steps' outputs")
    if header["flood_bits"] > MAX_FLOOD_BITS:
        raise FormatError("its flood_bits are out of range")
    parts = plan, program, results, structure, header["flood_bits"]
    executable: Executable = ExactExecutable(*parts)
    if isinstance(params, RealParameters):
        is_all_batched = all(x.batched for x in plan.inputs)
        if any(x.padding or (x.padding == 0 and x.is_batched > is_all_batched) for x in results):
            raise FormatError("one of its results has an impossible padding")
        has_samples = header.get("samples", False)
        if (program.checks > 0) > has_samples or bool(fillers) > program.checks:
            raise FormatError("it has checks without samples, or fillers without checks")
        executable = RealExecutable(*parts, _read_deviations(header), (), has_samples, fillers)
    try:
        return assess(executable)
    except (Error, ValueError, OverflowError) as error:
        raise FormatError(f"it cannot run under its plan: {str(error).rstrip('.')}") from None


def _read_fillers(reader: Reader, plan: PlanData) -> tuple[Floats, ...]:
    rows = []
    for position, given in enumerate(plan.inputs):
        if given.batched:
            shape = given.shape[1:]
            rows.append(_read_matrix(reader, [1, math.prod(shape)], True).rows.reshape(shape))
            low, high = plan.normalization(position).bounds(given)
            if np.any((rows[-1] < low) | (rows[-1] > high)):
                raise FormatError("a row that fills its batches is outside its input's range")
    return tuple(rows)


def _read_deviations(header: dict[str, Any]) -> tuple[Deviation, ...]:
    with contextlib.suppress(TypeError, ValueError, OverflowError):
        deviations = tuple(Deviation(*map(float.fromhex, x)) for x in header.get("deviations", ()))
        are_possible = all(0 <= part < math.inf for x in deviations for part in x)
        if are_possible and len(deviations) == len(header["results"]):
            return deviations
    raise FormatError("its results' deviations are impossible")


def _numbered(items: Sequence[Any]) -> dict[Any, int]:
    return {item: i for i, item in enumerate(dict.fromkeys(items))}


def _describe_result(x: Result) -> dict[str, Any]:
    header = {
        "shape": x.layout.shape,
        "range": headers.describe_range(x.dtype.bounds) if isinstance(x.dtype, Integer) else None,
        "period": x.layout.period,
        "padding": None if x.padding is None else f"{x.padding:x}",
        "plain_operand": x.has_plain_operand,
        "batched": x.is_batched,
    }
    if isinstance(x.dtype, Real):
        return header | {"real": True, "range": headers.describe_interval(x.dtype.bounds)}
    if isinstance(x.dtype, Indices):
        return header | {"indices": True}
    return header | {"bool": True} if isinstance(x.dtype, Bool) else header


def _read_result(reader: Reader, header: dict[str, Any], plan: PlanData, outputs: int) -> Result:
    shape, n, ends = headers.read_shape(header), plan.components[0].slots, header["range"]
    rows = [x.shape[:1] for x in plan.inputs if x.batched][:1]
    if dense_count(math.prod(shape), n) > outputs or (header["batched"] and [shape[:1]] != rows):
        raise FormatError(f"no result of it has the shape {shape}")
    if (ends is None) != bool(plan.modulus):
        raise FormatError("its results are not of its inputs' kind")
    layout: Layout = read_layout(reader, shape, n, header["period"])
    padding = None if header["padding"] is None else headers.read_integer(header["padding"])
    dtype = _read_dtype(header, plan)
    return Result(layout, padding, dtype, header["plain_operand"], header["batched"])


def _read_dtype(header: dict[str, Any], plan: PlanData) -> DType:
    if (ends := header["range"]) is None:
        return Modular()
    if plan.components[0].t and not header.get("real"):
        bounds = headers.read_range(ends, math.prod(x.t for x in plan.exact_components))
        return integers_or_bools(header, Integer(bounds))
    if plan.components[0].t:
        raise FormatError("its results are not of its inputs' kind")
    return read_ckks_dtype(header)


def _vector_bytes(vector: Vector) -> bytes:
    values, width = vector.values, 8
    if not isinstance(values, bytes):
        width = max(9, *(x.bit_length() // 8 + 1 for x in values))
        values = b"".join(x.to_bytes(width, "little", signed=True) for x in values)
    flags = _HAS_SLOTS * (vector.slots is not None) | _IS_REAL * vector.is_real
    head = _VECTOR.pack(vector.period, len(values) // width, width, flags)
    return head + zlib.compress(values + (vector.slots or b""), 1)


def _read_vector(reader: Reader, n: int) -> Vector:
    record = reader.record(2 * _MAX_WIDTH * n)
    try:
        period, count, width, flags = _VECTOR.unpack_from(record)
        has_slots, is_real = bool(flags & _HAS_SLOTS), bool(flags & _IS_REAL)
        fits = period == shortest_period(period, n) and 8 <= width <= (8 if is_real else _MAX_WIDTH)
        if fits and (count <= period if has_slots else count == period):
            size = count * (width + 4 * has_slots)
            data = zlib.decompressobj().decompress(record[_VECTOR.size :], size + 1)
            values, slots = data[: count * width], data[count * width :]
            is_whole = len(data) == size and (not is_real or _are_finite(values))
            if is_whole and (np.frombuffer(slots, dtype="<u4") < period).all():
                return Vector(
                    period,
                    values if width == 8 else _integers(values, width),
                    slots if has_slots else None,
                    is_real,
                )
    except (struct.error, zlib.error):
        pass
    raise FormatError("one of its constants is impossible")


def _are_finite(floats: bytes) -> bool:
    return bool(np.isfinite(np.frombuffer(floats, dtype="<f8")).all())


def _integers(data: bytes, width: int) -> tuple[int, ...]:
    starts = range(0, len(data), width)
    return tuple(int.from_bytes(data[i : i + width], "little", signed=True) for i in starts)


def _read_matrix(reader: Reader, shape: list[int], is_real: bool) -> Matrix:
    if len(shape) == 2 and 0 < math.prod(shape) <= max_elements():
        size = 8 * math.prod(shape)
        with contextlib.suppress(zlib.error):
            entries = zlib.decompressobj().decompress(reader.record(2 * size + 64), size + 1)
            if len(entries) == size and (not is_real or _are_finite(entries)):
                return Matrix(shape[1], entries, is_real)
    raise FormatError("one of its matrices is impossible")


def _matrix_of(step: Step) -> Matrix | None:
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
    if matrix := _matrix_of(step):
        return matrices[matrix]
    if isinstance(step.argument, Check):
        return [step.argument.centre, step.argument.inner, step.argument.outer]
    if step.name == "plain_sum":
        return [vectors[vector] for vector in step.argument]
    if step.name == "add_plain":
        return [vectors[step.argument[0]], step.argument[1]]
    return None if step.name == "bootstrap" else step.argument  # which is proved anew


class _StepReader:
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
