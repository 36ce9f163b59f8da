"""A program with its levels placed, and how it fares under some parameters."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from ..._base.lazy import cached_property
from ..._base.reals import Floats
from ..._circuits.range_check import ROOM_BITS
from ..._engine import native
from ..._engine.automorphisms import Automorphisms
from ..._engine.ckks.parameters import RealParameters
from ..._engine.ckks.plaintext import encoder_for
from ..._ir.program import Program
from ..._runtime.executables.base import Result
from ..._runtime.executables.reals import Deviation, Proved
from ..._runtime.proofs.slots import Slots
from ..steps.bootstraps import error_limits
from .periods import periods_of
from .proof import Argument, Proof, Sources
from .replies import Target, Terms, with_masks

_LEEWAY = 1 / 2  # of the limit of an absorbing step, for a bootstrap just before it
_MARGIN = 1 + 2.0**-20  # for the roundings of the proof itself
# An input keeps the tolerance in its own units if it is divided by at most so much, and its slots
# need be no more precise than this. Beyond that, it would cost far more than the results do.
_MAX_PRECISE_SCALE, _FINEST_INPUT_ERROR = 2.0**16, 2.0**-44


class Outcome(NamedTuple):
    load: float  # the largest share of its limit that any error takes
    loads: Floats  # the same, for each source of noise alone
    proved: tuple[Proved, ...]  # for each result
    proof: Proof


class Bootstrap(NamedTuple):
    ciphertexts: int
    period: int
    leeway: float  # the error that the steps which read it have room for


@dataclass(frozen=True)
class Circuit:
    program: Program  # without the results' masks
    keys: Automorphisms
    arguments: Sequence[Argument]
    results: Sequence[Result]
    deviations: Sequence[Deviation]  # for each result
    terms: Terms
    input_level: int

    @property
    def n(self) -> int:
        return self.keys.cube.m // 2

    @property
    def options(self) -> dict[str, Any]:
        return self.terms.options(self.n)

    @cached_property
    def targets(self) -> list[Target]:
        return list(map(self.terms.target, self.results, self.deviations))

    @cached_property
    def whole(self) -> Program:
        """With the masks, and with a `Bootstrap` as the argument of each."""
        return with_masks(with_bootstrap_arguments(self.program, self.bootstraps), self.results)

    @cached_property
    def periods(self) -> list[int]:
        return periods_of(self.program, input_periods(self.arguments))

    @cached_property
    def bootstraps(self) -> list[Bootstrap]:
        limits = error_limits(self.program)
        return [
            Bootstrap(
                len(step.inputs),
                max(self.periods[wire] for wire in step.inputs),
                _LEEWAY * min(limits.get(wire, 0) for wire in step.outputs),
            )
            for step in self.program.steps
            if step.name == "bootstrap"
        ]

    @cached_property
    def magnitude_bits(self) -> int:
        """Of the largest reply, which rounds its magnitude up, with a bit more for its error."""
        return (
            bits_for(self.terms.summands * max(x.magnitude + x.tolerance for x in self.targets)) + 1
        )

    @property
    def witness_bits(self) -> int:
        """The room that a witness needs above the last scale, if there is one."""
        return ROOM_BITS if self.program.checks else 0

    @cached_property
    def allowed_noise(self) -> list[float]:
        """That of each result. It is not positive if no parameters could meet the target."""
        return [x.max_error(self._noiseless) - x.fixed_error for x in self.targets]

    @cached_property
    def allowed_fresh_noise(self) -> list[float]:
        """An input must be within the tolerance too, since it can be stored and decrypted."""
        terms = self.terms._replace(reply_flood_bits=0, summands=1)

        def tolerance(scale: float) -> float:
            if terms.sharing.is_joint:  # the floods follow the tolerance of the slots
                return terms.tolerance
            own = terms.tolerance / scale
            is_cheap = scale <= _MAX_PRECISE_SCALE and own * terms.share >= _FINEST_INPUT_ERROR
            return own if is_cheap else terms.tolerance

        targets = (Target(terms, x.magnitude, tolerance(x.scale)) for x in self.arguments)
        return [x.max_error(self._noiseless) for x in targets]

    @cached_property
    def _noiseless(self) -> native.CkksSimulator:
        room = max(self.magnitude_bits, *(bits_for(x.magnitude) + 1 for x in self.arguments))
        return self.terms.noiseless_simulator(self.n, room)

    def prove(self, params: RealParameters, sources: Sources | None = None) -> Outcome:
        """Without ``sources``, all noise counts as one."""
        proof = Proof(params, self.keys, sources or Sources([0] * 2 * len(params.native.levels)))
        prover, inputs = proof.prover, list[Slots]()
        may_be_filled = bool(self.program.checks) and any(x.is_batched for x in self.results)
        for argument, allowed in zip(self.arguments, self.allowed_fresh_noise, strict=True):
            inputs += proof.encrypt(argument, self.input_level, may_be_filled)
            prover.require(inputs[-1].error, allowed)
        outputs, proved = iter(proof.run(self.whole, inputs)), []
        last = proof.states[self.whole.outputs[0]].stage
        zero = proof.simulator.state(last, 0, 0)
        hiding = proof.simulator.rerandomize(zero, 0).error
        for result, target, allowed in zip(
            self.results, self.targets, self.allowed_noise, strict=True
        ):
            blocks = list(itertools.islice(outputs, result.layout.count))
            clearing = 0.0
            if result.is_batched and result.padding == 0:  # the missing rows are subtracted
                rows = encoder_for(self.n).encode(np.zeros(result.layout.period), target.magnitude)
                clearing = proof.simulator.add_plain(zero, rows, True).error
            for x in blocks:
                prover.require(x.error * _MARGIN + proof.noise(last, clearing + hiding), allowed)
            magnitude = float(np.max([x.magnitude.max() for x in blocks])) * _MARGIN
            noise = float(np.max([x.error.sum(axis=0).max() for x in blocks])) * _MARGIN
            proved.append(
                Proved(min(target.magnitude, magnitude), noise + clearing + target.fixed_error)
            )
        return Outcome(prover.load, prover.loads, tuple(proved), proof)

    def holds(self, outcome: Outcome) -> bool:
        """Tell whether every requirement is met, and every reply is within its limit."""
        simulator, states = outcome.proof.simulator, outcome.proof.states
        ends = {(states[wire].stage, states[wire].parts) for wire in self.whole.outputs}
        if not outcome.load <= 1 or ends != {(2 * simulator.parameters.depth, 2)}:
            return False
        (last, _), largest = ends.pop(), 2.0 ** (self.witness_bits - 1)
        if self.program.checks and not simulator.room(simulator.state(last, largest, 0)) > 0:
            return False
        made = outcome.proof.params.bootstrap
        if not all(made and x.is_within(made) for x in outcome.proof.refreshes):
            return False
        pairs = zip(self.targets, outcome.proved, strict=True)
        return all(target.is_met(simulator, proved) for target, proved in pairs)


def input_periods(arguments: Sequence[Argument]) -> list[int]:
    return [x.layout.period for x in arguments for _ in range(x.layout.count)]


def with_bootstrap_arguments(program: Program, arguments: Iterable[object]) -> Program:
    each = iter(arguments)
    steps = [x._replace(argument=next(each)) if x.name == "bootstrap" else x for x in program.steps]
    return Program(program.inputs, tuple(steps), program.outputs)


def bits_for(magnitude: float) -> int:
    return math.ceil(math.log2(max(magnitude, 1)))
