"""One stage of the linear maps, in one direction, by baby and giant steps."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import Any

from ..._engine.ciphertext import Ctxt
from ..._engine.hypercube import Shift
from ..horner import HornerSteps
from ..levels import linear_maps
from .stages import Stage

_MAX_BABIES = 12

# A constant's plaintext, from its map, its giant step, its baby step and its layer.
Constants = Callable[["StageMap", Shift, Shift, int], Any]


class StageMap(HornerSteps):
    """Coefficients-to-slots maps one input to a result for each layer. The inverse sums them."""

    def __init__(self, stage: Stage, number: int, to_slots: bool) -> None:
        self.stage, self.to_slots, self.name = stage, to_slots, (number, to_slots)
        inputs, outputs = (1, len(stage.layers)) if to_slots else (len(stage.layers), 1)
        super().__init__(stage.cube, stage.steps, _MAX_BABIES, inputs, outputs)

    def terms(self) -> Iterator[tuple[Shift, Shift, int]]:
        """List the giant step, the baby step and the layer of each constant."""
        layers = range(len(self.stage.layers))
        return ((giant, baby, layer) for giant, baby in self.diagonals() for layer in layers)

    def apply(self, xs: Sequence[Ctxt], constants: Constants, then_drop: bool) -> list[Ctxt]:
        """Map one input to each layer or, towards the coefficients, each layer to one result."""

        def constants_of(layer: int) -> Callable[[Shift, Shift], Any]:
            return lambda giant, baby: constants(self, giant, baby, layer)

        layers = list(map(constants_of, range(len(self.stage.layers))))
        groups = [[layer] for layer in layers] if self.to_slots else [layers]
        maps = list(map(self.giant_steps, groups))
        return linear_maps(xs, self.baby_steps(len(xs)), maps, then_drop)
