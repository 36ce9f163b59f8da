"""Programs, as a header and records. What is read is checked, step by step and for its noise."""

from __future__ import annotations

import contextlib
import math
import os
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from .._api.encrypted import MAX_FLOOD_BITS
from .._base.containers import take_apart
from .._base.dtypes import Bool, DType, Indices, Integer, Modular, Real
from .._base.errors import Error, FormatError
from .._base.reals import Floats
from .._base.source import REPLY, Source
from .._compiler.cost import Compiled
from .._compiler.pipeline import assess
from .._engine.ckks.parameters import RealParameters
from .._engine.plan import PlanData
from .._ir.layout import Layout, dense_count, max_elements
from .._ir.program import Matrix, vectors_of
from .._runtime.executables.base import Executable, Result
from .._runtime.executables.exact import ExactExecutable
from .._runtime.executables.reals import Deviation, RealExecutable
from .._runtime.inputs import input_layout
from . import headers, plans
from .constants import (
    matrix_bytes,
    read_matrix,
    read_vector,
    vector_bytes,
)
from .frames import Reader, Writer
from .headers import conform
from .steps import (
    StepReader,
    matrix_of,
    write_steps,
)
from .structures import describe_structure, read_structure
from .values import integers_or_bools, read_ckks_dtype, read_layout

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
    matrices = _numbered(list(filter(None, map(matrix_of, steps))))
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
        writer.record(vector_bytes(vector))
    for matrix in matrices:
        writer.record(matrix_bytes(matrix))
    for row in fillers:
        writer.record(matrix_bytes(Matrix.of(row.reshape(1, -1))))
    write_steps(writer, steps, vectors, matrices, sources)


def read_program(reader: Reader) -> Compiled:
    header = conform(reader.header, _PROGRAM)
    plan, structure = plans.read_plan(header["plan"]), read_structure(header["structure"])
    params = plan.components[0]
    if sum(math.prod(x.shape) for x in plan.inputs) > max_elements():
        raise FormatError("its inputs do not fit this machine's memory")
    results = tuple(
        _read_result(reader, x, plan, len(header["outputs"])) for x in header["results"]
    )
    vectors = [read_vector(reader, params.slots) for _ in range(header["vectors"])]
    real_matrices = set(header.get("real_matrices", ()))
    shapes = enumerate(header.get("matrices", ()))
    matrices = [read_matrix(reader, shape, i in real_matrices) for i, shape in shapes]
    fillers = _read_fillers(reader, plan) if header.get("fillers") else ()
    is_real = real_matrices or header.keys() & {"deviations", "samples", "fillers"}
    if params.t and (is_real or any(x.is_real for x in vectors)):
        raise FormatError("it has real numbers, and its parameters are not of CKKS")
    sources = [Source(x["file"], x["line"], x["function"]) for x in header["sources"]]
    inputs = sum(input_layout(plan, i).count for i in range(len(plan.inputs)))
    program = StepReader(params, inputs, vectors, matrices, sources).read(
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
            rows.append(read_matrix(reader, [1, math.prod(shape)], True).rows.reshape(shape))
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
