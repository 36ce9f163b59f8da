"""Plans for functions on reals, which will run as they are written, under the engine's guard.

So their steps are replayed on the engine's own bounds, with one magnitude and one error for each
ciphertext. All levels have one scale, and any may hold a product.
"""

from __future__ import annotations

import itertools
import math
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from ..._base import intervals
from ..._base.dtypes import DType, Real
from ..._base.errors import ParameterError
from ..._base.reals import Floats
from ..._base.source import REPLY
from ..._engine import native
from ..._engine.automorphisms import Automorphisms
from ..._engine.ckks.parameters import Chain, RealParameters
from ..._engine.ckks.plaintext import encoder_for
from ..._engine.options import NO_JOINT_BOOTSTRAPS
from ..._engine.plan import PlanData
from ..._engine.sizes import stored_key_bytes
from ..._ir.graph import Graph, Node
from ..._ir.packed import Packed
from ..._ir.program import ArrayProgram, Program, Wire, depth_after
from ..._runtime.evaluators.reals import magnitude_by_range
from ..._runtime.executables.reals import fresh_state
from ..._runtime.executor import REPLY_STEPS
from ..._runtime.machines.reals import RealMachine
from ..cost import sending_cost
from ..counts import count_operations
from ..fitting import modulus_limit
from ..layouts import layouts_of
from ..recording import Recorder
from ..request import Options, Signature
from ..rotation_keys import rotation_keys
from ..search import Draft, Task
from ..tracing import Traced
from .circuit import bits_for
from .proof import encoder_of
from .refusals import check_graph, float64_deviations, imprecise, too_deep
from .replies import Terms, max_scale_bits, tolerance_for, tolerance_of_parameters
from .rings import RealSearch
from .scales import MIN_SCALE_BITS, Imprecise

if TYPE_CHECKING:
    from ..._engine.native import CkksState as State

_TRIAL_BITS = 50
# That a hop may add to the scale and to the room. A rounded range can cost any number, in the end.
_MAX_BITS_FOR_STORAGE = 10


class _Check(NamedTuple):
    """The argument of a step that stands for the guard on an operation's result."""

    magnitude: float  # to which the result's range lowers that of its ciphertexts
    period: int
    is_padded: bool  # whether an operand has unknown padding, so that storing it takes a level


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
        is_padded = any(x.has_unknown_padding for x in operands)
        check = _Check(magnitude_by_range(result, dtype), result.layout.period, is_padded)
        fresh = dict.fromkeys(x for x in result.blocks if all(x not in y.blocks for y in operands))
        checked = {x: self._writer.emit("guard", [x], check, 1, self._source)[0] for x in fresh}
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
        self._encoder, self._limit = encoder_for(params.n), limit
        self._of_zero: float = self.simulator.rerandomize(self.simulator.state(0, 0, 0), 0).error
        # The part of every bound that the parties' floods take, which no scale lessens.
        self._floods = self.simulator.state(0, 0, 0).error_bound * params.sharing.is_joint
        self.needs = _Needs(-math.inf, np.zeros(len(params.native.levels)))
        self.states: list[State] = []  # by wire

    def run(self, program: Program, magnitudes: Sequence[float], unstored: Sequence[State]) -> None:
        """Given the states of a first run, take the worst of all in which one value is stored."""
        fresh = (fresh_state(self.simulator, self._encoder, x) for x in magnitudes)
        self.states = states = list(map(self._noted, fresh))
        for name, inputs, argument, outputs, source in program.steps:
            xs = [states[wire] for wire in inputs]
            if name == "guard" and unstored:
                states.append(
                    self._noted(self._stored_or_not(xs[0], unstored[outputs[0]], argument))
                )
            elif source is not REPLY or unstored or name not in ("guard", "hide_operands"):
                states += getattr(self, name)(xs, argument)
            else:  # only the second run has the replies' spare bits
                states += xs

    def guard(self, xs: Sequence[State], check: _Check) -> list[State]:
        magnitude = min(xs[0].magnitude, check.magnitude)
        return [self._noted(self.simulator.with_bounds(xs[0], magnitude, xs[0].error, True))]

    def hide_operands(self, xs: Sequence[State], _: None) -> list[State]:
        """It rounds both bounds up to powers of two."""
        magnitude = intervals.round_outward((0, xs[0].magnitude))[1]
        error = 2 * (xs[0].error + self._of_zero)
        return [self._noted(self.simulator.with_bounds(xs[0], magnitude, error, True))]

    def rerandomize(self, xs: Sequence[State], flood_bits: int) -> list[State]:
        return list(map(self._noted, super().rerandomize(xs, flood_bits)))

    def mask(self, xs: Sequence[State], term: Any) -> list[State]:
        return list(map(self._noted, super().mask(xs, term)))

    def compact(self, xs: Sequence[State], _: None) -> list[State]:
        """It goes only as far as the guard allows, which must have room for hiding it."""
        self._noted(self.simulator.rerandomize(xs[0], 0))
        return list(xs)

    def _stored_or_not(self, x: State, unstored: State, check: _Check) -> State:
        """Return the worse of a value with a stored one before it, and of one that is stored."""
        ones = self._encoder.encode(np.ones(check.period), 1)
        of_mask = self.simulator.mask(self.simulator.state(0, unstored.magnitude, 0), ones).error
        masked = self.simulator.with_bounds(x, unstored.magnitude, unstored.error + of_mask, True)
        (y,) = self.hide_operands([masked], None)
        return self.simulator.with_bounds(
            x, max(x.magnitude, y.magnitude), max(x.error, y.error), True
        )

    def _noted(self, x: State) -> State:
        precision, magnitudes = self.needs
        magnitudes[x.level] = max(magnitudes[x.level], bits_for(x.magnitude + self._limit))
        if x.error_bound > self._floods:
            lacking = math.log2(x.error_bound - self._floods) - math.log2(
                self._limit - self._floods
            )
            self.needs = _Needs(max(precision, lacking), magnitudes)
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
        self._hop_levels = int(
            any(x.name == "guard" and x.argument.is_padded and x.source is not REPLY for x in steps)
        )
        self._depth = _depth_before_replies(draft.program) + self._hop_levels

    def fit(self) -> _Planned | None:
        """Return None if the ring has no room for the modulus."""
        m, terms = self._draft.cube.m, Terms(self._limit, sharing=self._options.sharing)
        weight_bits = terms.noise_weight_bits(m // 2)
        if weight_bits * self._depth > modulus_limit(m, self._options.security):
            return None
        trial_bits, max_bits = _TRIAL_BITS + weight_bits, max_scale_bits(terms.sharing)
        trial = self._choose(None, trial_bits, np.zeros(1))
        replay = self._replay(trial)
        precision, magnitudes = replay.needs.with_hop(self._replay(trial, replay.states).needs)
        # Noise halves with each bit of the scale, but the errors of float64 do not.
        finest = self._replay(self._choose(None, max_bits, np.zeros(1))).needs.precision
        if not finest <= 0:
            raise Imprecise("step by step, no scale is precise enough")
        spare = min(precision - replay.needs.precision, max(-finest - 1, 0))
        scale = max(trial_bits + replay.needs.precision + spare, MIN_SCALE_BITS)
        for attempt in itertools.count():
            scale = min(math.ceil(scale), max_bits)
            try:
                params = self._choose(self._options.security, scale, magnitudes)
            except ParameterError:
                return None
            replay = self._replay(params)
            if (lacking := replay.needs.precision + spare) <= 0:
                return self._planned(params, replay)
            if scale == max_bits:
                break
            scale += lacking + attempt
        return None

    def _choose(self, security: int | None, scale: float, magnitudes: Floats) -> RealParameters:
        """The level below the last is for a reply's mask. Each has room for `scale` bits more."""
        below = np.maximum(self._depth + 1 - self._hop_levels - np.arange(len(magnitudes)), 0)
        room = max(float((magnitudes - scale * below).max()), 0) + 1
        chain = Chain([(scale, None)] * (self._depth + 1), scale, room, self._depth)
        given = {"n": self._draft.cube.m // 2, "tolerance": self._options.tolerance}
        given |= {"security": security} | self._options.sharing.options
        return RealParameters.choose(given, chain)

    def _replay(self, params: RealParameters, unstored: Sequence[State] = ()) -> _Replay:
        replay = _Replay(params, self._keys, self._limit)
        replay.run(self._draft.program, self._magnitudes, unstored)
        return replay

    def _planned(self, params: RealParameters, replay: _Replay) -> _Planned:
        simulator, states = replay.simulator, replay.states
        program = self._draft.program
        replies = (simulator.moduli(simulator.compact(states[wire])) for wire in program.outputs)
        reply = sum(prime.bit_length() for primes in replies for prime in primes) * params.n // 4
        key_bytes = stored_key_bytes(params, len(self._keys.exponents) + 1)
        sending = sending_cost(params, program.inputs, reply, key_bytes)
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
    options = options._replace(
        tolerance=tolerance_of_parameters(traced, tolerance, options.sharing)
    )
    search = _PlanSearch(task, options, limit)
    try:
        found = search.cheapest()
    except Imprecise as reason:
        raise imprecise(tolerance, reason) from None
    if not found:
        advice = "Shorten that chain, or use cy.compile, which places bootstraps."
        if options.sharing.is_joint:
            advice = f"It needs bootstraps. {NO_JOINT_BOOTSTRAPS} Shorten that chain."
        raise too_deep("plan", search.usual, advice)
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
