"""Proves one array operation slot by slot.

A move between slots is a sum of masked rotations, of which each slot gets one. The engine's bounds
add them all up, which costs a product of two encrypted 20 x 20 matrices about 20 bits.
"""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..._engine import native
from ..._engine.ckks.keys import RealKeys
from ..._ir.packed import Packed
from ..._ir.program import Program
from ..executor import Block, Executor
from ..machines.reals import RealMachine, encode_real_vector
from .slots import Prover, Slots

_SLACK = 1 + 2.0**-30  # for the roundings of the bounds themselves
_Known = tuple[native.CkksState, Slots]


class Bounds(NamedTuple):
    """Those of all the slots of a ciphertext."""

    magnitude: float
    error: float


class _ProvingMachine:
    """The `Prover` carries errors on. A step's own noise is that of operands that have no error."""

    def __init__(self, keys: RealKeys) -> None:
        self.prover = Prover(sources=1)
        self._simulator = native.make_ckks_simulator(keys.params.native).unguarded()
        encode = functools.partial(encode_real_vector, keys.encoder)
        self._machine = RealMachine(keys.params, self._simulator, keys.routes, encode)

    def __getattr__(self, step: str) -> Callable[[Sequence[_Known], object], list[_Known]]:
        return functools.partial(self._take, step)

    def _take(self, step: str, xs: Sequence[_Known], argument: object) -> list[_Known]:
        exact = [self._simulator.with_bounds(state, x.largest, 0.0, True) for state, x in xs]
        states = getattr(self._machine, step)(exact, argument)
        outputs = getattr(self.prover, step)([x for _, x in xs], argument)
        pairs = zip(states, outputs, strict=True)
        return [(state, replace(y, error=y.error + state.error)) for state, y in pairs]


def prove(keys: RealKeys, program: Program, operands: Sequence[Packed[Block]]) -> list[Bounds]:
    """Return bounds for each output of a program on real ciphertexts."""
    inputs = []
    for operand in operands:
        layout = operand.layout
        used = layout.scatter(np.ones(())) if operand.padding == 0 else np.ones((layout.count, 1))
        for (x,), row in zip(operand.blocks, used, strict=True):
            slots = Slots(0 * row, x.magnitude * row, np.full((1, len(row)), x.error))
            inputs.append(((x.state, slots),))
    outputs = Executor([machine := _ProvingMachine(keys)]).run(program, inputs, lambda: None)
    if machine.prover.load > 1:  # some step's rule does not hold for so large an error
        return [Bounds(np.inf, np.inf)] * len(outputs)
    return [
        Bounds(_SLACK * float(y.magnitude.max()), _SLACK * float(y.error.max()))
        for ((_, y),) in outputs
    ]
