"""The search for a real program's ring and parameters."""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from ..._base.dtypes import DType
from ..._base.inputs import Input
from ..._base.normalization import Normalization
from ..._engine.ckks.parameters import RealParameters
from ..._engine.hypercube import Hypercube
from ..._engine.plan import Placement, Tiling
from ..._ir.layout import Layout
from ..._runtime.executables.base import Result
from ..._runtime.executables.reals import Deviation
from ..fitting import modulus_limit
from ..request import Options
from ..rotation_keys import rotation_keys
from ..samples.witness import with_witness
from ..search import Draft, Task
from ..steps.bootstraps import spare_levels
from .bootstraps import Schedule, place_bootstraps
from .circuit import Circuit, input_periods
from .levels import input_level, place_rescalings
from .masks import merge_masks
from .proof import Argument
from .replies import Terms, with_masks, without_masks
from .rings import RealSearch
from .scales import Scales
from .sizing import Sized, size_parameters

_SMALLER_RING_GAIN = 0.9  # of the modulus, as the noise is less and a layout may save a level


@dataclass(frozen=True, kw_only=True)
class RealTask(Task):
    inputs: Sequence[Input]
    normalizations: Sequence[Normalization]
    dtypes: Sequence[DType]  # these three for each result
    are_batched: Sequence[bool]
    deviations: Sequence[Deviation]
    options: Options
    terms: Terms
    thrift: int = 0  # see `rotation_keys`


class Candidate(NamedTuple):
    draft: Draft
    sized: Sized

    @property
    def cost(self) -> float:
        return self.sized.cost

    @property
    def params(self) -> RealParameters:
        return self.sized.params


class ProgramSearch(RealSearch[Candidate]):
    def __init__(self, task: RealTask) -> None:
        self.task, self._modulus_bits = task, 0.0  # of the latest draft
        super().__init__(task, task.options.security, bool(task.thrift))

    def size(self, draft: Draft) -> Candidate | None:
        circuit = circuit_of(self.task, draft)
        scales = Scales(circuit)
        self._modulus_bits = scales.modulus_bits
        sized = size_parameters(circuit, scales, self.task.options)
        return sized and Candidate(draft, sized)

    def _may_fit(self, cube: Hypercube) -> bool:
        limit = modulus_limit(cube.m, self.task.options.security)
        return super()._may_fit(cube) and _SMALLER_RING_GAIN * self._modulus_bits <= limit


def circuit_of(task: RealTask, draft: Draft, schedule: Schedule | None = None) -> Circuit:
    # The rows that a batch lacks hold known values, unless another input goes into them.
    are_known = [not x or all(y.batched for y in task.inputs) for x in task.are_batched]
    draft = merge_masks(draft, are_known)
    pairs = zip(draft.results, are_known, strict=True)
    paddings = (0 if known and not x.has_unknown_padding else None for x, known in pairs)
    layouts = (x.layout for x in draft.results)
    results = list(
        map(Result, layouts, paddings, task.dtypes, task.have_plain_operands, task.are_batched)
    )
    masks = [x.padding is None for x in results for _ in range(x.layout.count)]
    arguments = arguments_of(task.inputs, task.normalizations, draft.layouts, draft.cube.size)
    program = draft.program
    if schedule:  # the masks take levels too
        whole = with_masks(program, results)
        whole = place_bootstraps(whole, input_periods(arguments), draft.cube.size, schedule)
        program = without_masks(whole, masks)
    ends = (program.depths[wire] + mask for wire, mask in zip(program.outputs, masks, strict=True))
    peaks = (program.depths[step.outputs[0]] + spare_levels(step) for step in program.steps)
    last = max(itertools.chain(ends, peaks))
    output_levels = [last - mask for mask in masks]
    first = input_level(program, output_levels, last) if schedule else 0
    program = with_witness(place_rescalings(program, first, output_levels, last), last)
    keys = rotation_keys(draft.cube, program.shifts, task.thrift)
    conjugation = {draft.cube.m - 1 for step in program.steps if step.name == "real_part"}
    return Circuit(
        program,
        replace(keys, exponents=keys.exponents | conjugation),
        arguments,
        results,
        task.deviations,
        task.terms,
        first,
    )


def arguments_of(
    inputs: Sequence[Input],
    forms: Sequence[Normalization],
    ways: Sequence[Tiling | Placement],
    n: int,
) -> list[Argument]:
    return [
        Argument(
            Layout.of_input(given.shape, n, way),
            *form.bounds(given),
            form.magnitude(given),
            float(form.scale(given).max(initial=1)),
        )
        for given, form, way in zip(inputs, forms, ways, strict=True)
    ]
