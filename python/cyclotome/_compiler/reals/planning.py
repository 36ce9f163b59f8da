"""Plans for functions on reals, which will run as they are written, under the engine's guard.

So their steps are replayed on the engine's own bounds, with one magnitude and one error for each
ciphertext. All levels have one scale, and any may hold a product.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from ..._base import intervals
from ..._base.dtypes import DType, Real
from ..._base.errors import ParameterError
from ..._base.lazy import cached_property
from ..._base.reals import Floats
from ..._base.source import REPLY
from ..._engine import native
from ..._engine.automorphisms import Automorphisms
from ..._engine.ckks.parameters import Chain, RealParameters
from ..._engine.ckks.plaintext import encoder_for
from ..._engine.plan import PlanData
from ..._ir.graph import Graph, Node
from ..._ir.layout import Packed
from ..._ir.program import ArrayProgram, Program, Wire, depth_after
from ..._runtime.executor import REPLY_STEPS
from ..._runtime.real_evaluator import magnitude_by_range
from ..._runtime.real_executable import fresh_state
from ..._runtime.real_machine import RealMachine
from ..cost import sending_cost
from ..counts import count_operations
from ..layouts import layouts_of
from ..recording import Recorder
from ..request import Options, Signature
from ..rotation_keys import rotation_keys
from ..search import Draft, Task
from ..tracing import Traced
from .circuit import MAX_SCALE_BITS, bits_for
from .proof import encoder_of
from .refusals import check_graph, float64_deviations, imprecise, too_deep
from .replies import tolerance_for
from .rings import RealSearch
from .sizing import MIN_SCALE_BITS, Imprecise

if TYPE_CHECKING:
    from ..._engine.native import CkksState as State

_TRIAL_BITS = 70
_PASSES = 4
# That a hop may add to the scale and to the room. A rounded range can cost any number, in the end.
_MAX_BITS_FOR_STORAGE = 10


class _Check(NamedTuple):
    """The argument of a step that stands for the guard on an operation's result."""

    magnitude: float  # to which the result's range lowers that of its ciphertexts
    is_padded: bool  # with unknown values, so that storing it takes a level


class _PlanRecorder(Recorder):
    """Also notes where the guard will look."""

    def _dtype(self, node: Node) -> DType:
        return Real(node.interval)

    def run(
        self, program: ArrayProgram, operands: Sequence[Packed[Wire]], dtype: DType, name: str
    ) -> Packed[Wire]:
        result = super().run(program, operands, dtype, name)
        if any(step.name in REPLY_STEPS for step in program.steps):
            return result
        is_padded = any(x.padding is None and not x.layout.is_full for x in operands)
        check = _Check(magnitude_by_range(result, dtype), is_padded)
        fresh = dict.fromkeys(x for x in result.blocks if all(x not in y.blocks for y in operands))
        checked = {x: self._writer.emit("check", [x], check, 1, self._source)[0] for x in fresh}
        return replace(result, blocks=tuple(checked.get(x, x) for x in result.blocks))


class _Needs(NamedTuple):
    """In bits: by how much the scale is too small, and the largest value at each level."""

    precision: float
    magnitudes: Floats

    def with_hop(self, stored: _Needs) -> _Needs:
        def raised(own: Any, other: Any) -> Any:
            return np.clip(other, own, own + _MAX_BITS_FOR_STORAGE)

        return _Needs(*map(raised, self, stored))


class _Replay(RealMachine["State"]):
    """Takes the steps on the simulator, and notes how near they come to the guard."""

    def __init__(self, params: RealParameters, keys: Automorphisms, limit: float) -> None:
        self.simulator = native.make_ckks_simulator(params.native).unguarded()
        super().__init__(params, self.simulator, keys, encoder_of(params.n))
        self._encoder, self._limit, self._slots = encoder_for(params.n), limit, params.slots
        self.needs = _Needs(-math.inf, np.zeros(len(params.native.levels)))

    def run(
        self, program: Program, magnitudes: Sequence[float], unstored: Sequence[State] = ()
    ) -> list[State]:
        """Return each wire's state.

        Given those of a first run, take the worst of all runs in which one value is stored.
        """
        states = [self._noted(fresh_state(self.simulator, self._encoder, x)) for x in magnitudes]
        for name, inputs, argument, outputs, _ in program.steps:
            xs = [states[wire] for wire in inputs]
            if name != "check":
                states += getattr(self, name)(xs, argument)
            elif unstored:
                states.append(self._noted(self._worse(xs[0], self._stored(unstored[outputs[0]]))))
            else:
                magnitude = min(xs[0].magnitude, argument.magnitude)
                states.append(
                    self._noted(self.simulator.with_bounds(xs[0], magnitude, xs[0].error, True))
                )
        return states

    def hide_operands(self, xs: Sequence[State], _: None) -> list[State]:
        return [self._noted(self._stored(xs[0]))]

    def rerandomize(self, xs: Sequence[State], flood_bits: int) -> list[State]:
        return list(map(self._noted, super().rerandomize(xs, flood_bits)))

    def mask(self, xs: Sequence[State], term: Any) -> list[State]:
        return list(map(self._noted, super().mask(xs, term)))

    def compact(self, xs: Sequence[State], _: None) -> list[State]:
        """It goes only as far as the guard allows, and the function may go on from there."""
        return list(xs)

    @cached_property
    def _hop_noise(self) -> tuple[float, float]:
        """That of a mask, on values of size 1, and that of an encryption of zero."""
        one, ones = self.simulator.state(0, 1, 0), self._encoder.encode(np.ones(self._slots), 1)
        return self.simulator.mask(one, ones).error, self.simulator.rerandomize(one, 0).error

    def _stored(self, x: State) -> State:
        """A reply rounds both bounds up to powers of two."""
        of_mask, of_zero = self._hop_noise
        _, magnitude = intervals.round_outward((0, x.magnitude))
        error = 2 * (x.error + of_mask * max(x.magnitude, 1) + of_zero)
        return self.simulator.with_bounds(x, magnitude, error, True)

    def _worse(self, x: State, y: State) -> State:
        return self.simulator.with_bounds(
            x, max(x.magnitude, y.magnitude), max(x.error, y.error), True
        )

    def _noted(self, x: State) -> State:
        precision, magnitudes = self.needs
        magnitudes[x.level] = max(magnitudes[x.level], bits_for(x.magnitude + self._limit))
        self.needs = _Needs(max(precision, x.bound - math.log2(self._limit)), magnitudes)
        return x


class _Planned(NamedTuple):
    draft: Draft
    params: RealParameters
    keys: Automorphisms
    reply_bytes: int
    cost: float


class _Sizer:
    """Fits one scale to a draft."""

    def __init__(self, draft: Draft, graph: Graph, options: Options, limit: float) -> None:
        self._draft, self._options, self._limit = draft, options, limit
        self._keys = rotation_keys(draft.cube, draft.program.shifts, thrift=0)
        pairs = zip(graph.inputs, layouts_of(graph, draft.layouts, draft.cube.size), strict=True)
        self._magnitudes = [
            intervals.magnitude(x.interval) for x, y in pairs for _ in range(y.count)
        ]
        steps = draft.program.steps
        self._hop_levels = int(any(x.name == "check" and x.argument.is_padded for x in steps))
        self._depth = _depth_before_replies(draft.program) + self._hop_levels

    def fit(self) -> _Planned | None:
        """Return None if the ring has no room for the modulus."""
        trial = self._choose(None, _TRIAL_BITS, np.zeros(1))
        replay, states = self._replay(trial)
        stored, _ = self._replay(trial, states)
        precision, magnitudes = replay.needs.with_hop(stored.needs)
        spare = precision - replay.needs.precision
        scale = max(_TRIAL_BITS + precision, MIN_SCALE_BITS)
        for attempt in range(_PASSES):
            if not scale <= MAX_SCALE_BITS:
                break
            try:
                params = self._choose(self._options.security, math.ceil(scale), magnitudes)
            except ParameterError:
                return None
            replay, states = self._replay(params)
            if (lacking := replay.needs.precision + spare) <= 0:
                return self._planned(params, replay.simulator, states)
            scale = math.ceil(scale) + lacking + attempt
        raise Imprecise(f"step by step, it would take a scale of over {MAX_SCALE_BITS} bits")

    def _choose(self, security: int | None, scale: float, magnitudes: Floats) -> RealParameters:
        """The level below the last is for a reply's mask. Each has room for `scale` bits more."""
        below = np.maximum(self._depth + 1 - self._hop_levels - np.arange(len(magnitudes)), 0)
        room = max(float((magnitudes - scale * below).max()), 0) + 1
        chain = Chain([(scale, None)] * (self._depth + 1), scale, room, 0, self._depth)
        given = {"n": self._draft.cube.m // 2, "tolerance": self._options.tolerance}
        return RealParameters.choose(given | {"security": security}, chain)

    def _replay(
        self, params: RealParameters, unstored: Sequence[State] = ()
    ) -> tuple[_Replay, list[State]]:
        replay = _Replay(params, self._keys, self._limit)
        return replay, replay.run(self._draft.program, self._magnitudes, unstored)

    def _planned(
        self, params: RealParameters, simulator: native.CkksSimulator, states: Sequence[State]
    ) -> _Planned:
        program = self._draft.program
        replies = (simulator.moduli(simulator.compact(states[wire])) for wire in program.outputs)
        reply = sum(prime.bit_length() for primes in replies for prime in primes) * params.n // 4
        sending = sending_cost(params, program.inputs, reply, len(self._keys.exponents))
        return _Planned(self._draft, params, self._keys, reply, simulator.cost + sending)


def _depth_before_replies(program: Program) -> int:
    """Count the levels, with those of the masks that the function asks for and goes on from."""
    depths, deepest = [0] * program.inputs, 0
    for name, inputs, argument, outputs, source in program.steps:
        depth = depth_after(name, argument, [depths[wire] for wire in inputs]) + (name == "mask")
        depths += [depth] * len(outputs)
        deepest = max(deepest, 0 if source is REPLY else depth)
    return deepest


class _PlanSearch(RealSearch[_Planned]):
    recorder = _PlanRecorder

    def __init__(self, task: Task, options: Options, limit: float) -> None:
        self._options, self._limit = options, limit
        super().__init__(task, options.security, limits_keys=False)

    def size(self, draft: Draft) -> _Planned | None:
        return _Sizer(draft, self._task.graph, self._options, self._limit).fit()


def find_plan(task: Task, traced: Traced, signature: Signature, options: Options) -> PlanData:
    tolerance = options.tolerance
    assert tolerance is not None
    check_graph(task.graph, signature.inputs)
    float64_deviations(task.graph, tolerance)  # which the results' spare bits then hold
    limit = min(tolerance_for(x.dtype, tolerance) for x in traced.results)
    search = _PlanSearch(task, options, limit)
    try:
        found = search.cheapest()
    except Imprecise as reason:
        raise imprecise(tolerance, reason) from None
    if not found:
        raise too_deep(
            "plan", search.usual, "Shorten that chain, or use cy.compile, which places bootstraps."
        )
    return PlanData(
        components=(found.params,),
        inputs=signature.inputs,
        layouts=found.draft.layouts,
        automorphisms=found.keys,
        names=signature.names,
        counts=count_operations(found.draft.program, 1),
        input_blocks=found.draft.program.inputs,
        reply_bytes=found.reply_bytes,
    )
