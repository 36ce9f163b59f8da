"""Proves a program's errors slot by slot, in the unused slots too.

The `Prover` carries each step's intervals and errors on. The noise that the step adds comes from
the engine's simulator, which takes it on operands that have no error.
"""

from __future__ import annotations

import functools
import math
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..._base.progress import advance
from ..._base.reals import Floats
from ..._base.source import Source
from ..._circuits.real_bootstrap.run import refresh_cost, simulate_refresh
from ..._engine import native
from ..._engine.automorphisms import Automorphisms
from ..._engine.ckks.parameters import RealParameters
from ..._engine.ckks.plaintext import encoder_for
from ..._ir.layout import Layout
from ..._ir.program import Program, Step, Vector
from ..._ir.schedule import schedule
from ..._runtime.executables.reals import fresh_state
from ..._runtime.machines.reals import RealMachine, Refresh, encode_real_vector
from ..._runtime.proofs.slots import Prover, Slots
from .levels import level_of

TRIAL_BITS = 44  # of every scale in a trial, and of the precision of its bootstraps

_MAX_RELATIVE_ERROR = 1 / 16
_VAST = 2.0**300  # stands for any larger magnitude, which no modulus holds


class Argument(NamedTuple):
    """What is encrypted for an input."""

    layout: Layout
    low: Floats
    high: Floats
    magnitude: float
    scale: float  # the largest by which the client divides an element


class Sources(NamedTuple):
    """The row of `Slots.error` that takes the noise of each stage."""

    rows: Sequence[int]
    bootstrap_row: int = 0
    # All noise is multiplied by this. If it is tiny, the errors are linear in each source's noise.
    factor: float = 1.0

    @property
    def height(self) -> int:
        return max(*self.rows, self.bootstrap_row) + 1


def encoder_of(n: int) -> Callable[[Vector], native.CkksPlaintext]:
    return functools.partial(encode_real_vector, encoder_for(n))


class Proof:
    """Takes a program's steps under some parameters, and keeps what is known of each wire."""

    def __init__(self, params: RealParameters, keys: Automorphisms, sources: Sources) -> None:
        self.prover, self._sources = Prover(sources.height), sources
        self.simulator = native.make_ckks_simulator(params.native).unguarded()
        self.params, self._encoder = params, encoder_for(params.n)
        self._machine = RealMachine(params, self.simulator, keys, encoder_of(params.n))
        self.states: list[native.CkksState] = []  # by wire, for their stages and parts
        self.work: Counter[Source | None] = Counter()
        self.refreshes: list[Refresh] = []  # the argument of each bootstrap, as it is proved

    def encrypt(self, argument: Argument, level: int, may_be_filled: bool) -> list[Slots]:
        """A run may add plain values to an input, in the rows that its batch lacks."""
        layout, low, high, magnitude, _ = argument
        fresh = fresh_state(self.simulator, self._encoder, magnitude, level)
        if may_be_filled:
            rows = self._encoder.encode(np.zeros(layout.period), magnitude)
            fresh = self.simulator.add_plain(fresh, rows, False)
        self.states += [fresh] * layout.count
        top = fresh_state(self.simulator, self._encoder, magnitude).error if level else fresh.error
        noise = self.noise(0, top) + self.noise(fresh.stage, max(fresh.error - top, 0))
        error = np.broadcast_to(noise, (self._sources.height, layout.period))
        blocks = zip(layout.scatter(low), layout.scatter(high), strict=True)
        return [Slots.between(lows, highs, error) for lows, highs in blocks]

    @np.errstate(all="ignore")
    def run(self, program: Program, inputs: Sequence[Slots]) -> list[Slots]:
        advance()
        values = dict(enumerate(inputs))
        for steps, dead in schedule(program, threads=1, block_bytes=1):
            for step in steps:
                outputs = self._take(step, [values[wire] for wire in step.inputs])
                values.update(zip(step.outputs, outputs, strict=True))
            for wire in dead:
                del values[wire]
        return [values[wire] for wire in program.outputs]

    def noise(self, stage: int, error: float) -> Floats:
        """Return an error of every slot, whose source is this stage."""
        column = np.zeros((self._sources.height, 1))
        column[self._sources.rows[stage]] = error * self._sources.factor
        return column

    @property
    def largest_refreshed(self) -> float:
        return float(
            np.max([x for refresh in self.refreshes for x in refresh.magnitudes], initial=0)
        )

    def _bootstrap(self, step: Step, xs: list[Slots]) -> list[Slots]:
        """Each slot keeps its own error, but for an average over the repeats of the period."""
        params, (_, period, leeway) = self.params, step.argument
        self.refreshes.append(refresh := Refresh(period, tuple(x.largest for x in xs), leeway))
        states = [self.simulator.state(0, 0, 2.0**-TRIAL_BITS)] * len(xs)
        if (made := params.bootstrap) and refresh.is_within(made):
            pairs = zip(step.inputs, refresh.magnitudes, strict=True)
            operands = [
                self.simulator.with_bounds(self.states[x], size, 0, True) for x, size in pairs
            ]
            states = simulate_refresh(params, self.simulator, operands, period, leeway)
            self.work[step.source] += refresh_cost(
                params, len(xs), period, max(refresh.magnitudes), leeway
            )
        self.states += states
        noise = np.zeros((self._sources.height, 1))
        noise[self._sources.bootstrap_row] = max(x.error for x in states) * self._sources.factor
        return [replace(y, error=y.error + noise) for y in (x.folded(period) for x in xs)]

    def _take(self, step: Step, xs: list[Slots]) -> list[Slots]:
        if step.name == "bootstrap":
            return self._bootstrap(step, xs)
        if self._sources.factor < 1 and step.name in ("products", "tensor"):
            for x in xs:  # whose errors must be small, for the linear weights to hold
                size = max(float(x.magnitude.max()), math.sqrt(self.params.tolerance))
                self.prover.require(x.error, _MAX_RELATIVE_ERROR * size)
        cost = self.simulator.cost
        states = self._simulate(step, [x.largest for x in xs])
        self.work[step.source] += self.simulator.cost - cost
        self.states += states
        outputs: list[Slots] = getattr(self.prover, step.name)(xs, step.argument)
        noises = self._by_source(step, states)
        return [replace(y, error=y.error + noise) for y, noise in zip(outputs, noises, strict=True)]

    def _simulate(self, step: Step, magnitudes: Sequence[float]) -> list[native.CkksState]:
        operands = [
            self.simulator.with_bounds(self.states[wire], min(_VAST, magnitude), 0.0, True)
            for wire, magnitude in zip(step.inputs, magnitudes, strict=True)
        ]
        states: list[native.CkksState] = getattr(self._machine, step.name)(operands, step.argument)
        return states

    def _by_source(self, step: Step, states: list[native.CkksState]) -> list[Floats]:
        """Noise that grows with the values is a plain scale's, and the rest is the result's.

        A step of several levels has noise from all of them.
        """
        stage, first = states[0].stage, level_of(max(self.states[x].stage for x in step.inputs))
        if (
            self._sources.height == 1
            or step.name in ("rotate", "add_plain", "add_scalar")
            or not stage
        ):
            return [self.noise(stage, x.error) for x in states]
        if step.name != "drop_to_level" and stage > 2 * first + 2:
            shares = np.mean([self.noise(own, 1) for own in range(2 * first, stage + 1, 2)], axis=0)
            return [shares * x.error for x in states]
        of_zeros = self._simulate(step, [0.0] * len(step.inputs))
        return [
            self.noise(stage, zero.error) + self.noise(stage - 1 | 1, max(x.error - zero.error, 0))
            for x, zero in zip(states, of_zeros, strict=True)
        ]
