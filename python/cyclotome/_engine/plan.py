"""What a plan tells a client: parameters, keys, and how to encrypt each input."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import NamedTuple

from .._base.forms.arguments import Argument, part_positions
from .._base.inputs import Input
from .._base.normalization import Normalization
from .automorphisms import Automorphisms
from .parameters import BaseParameters, Parameters


class Tiling(NamedTuple):
    """Names a layout for any ring: the arguments of `Layout.tiled`."""

    order: tuple[int, ...] | None = None
    apart: int = 0


class Placement(NamedTuple):
    """Any other layout, for one ring: its period, and the bytes of `Layout.compressed`."""

    period: int
    places: bytes


@dataclass(frozen=True, repr=False)
class PlanData:
    """The data behind `Plan`."""

    # For each plaintext modulus of the CRT, the largest first. CKKS has just one set.
    components: tuple[BaseParameters, ...]
    inputs: tuple[Input, ...]
    layouts: tuple[Tiling | Placement, ...]
    automorphisms: Automorphisms
    names: tuple[str | None, ...] = field(compare=False)  # of the function's parameters
    # These are only shown.
    counts: dict[str, int] = field(compare=False)
    input_blocks: int = field(compare=False)
    reply_bytes: int = field(compare=False)
    # What a run of its program takes. It is not stored, since a client runs no program.
    memory_bytes: int = field(default=0, compare=False)
    normalizations: tuple[Normalization, ...] = ()  # of each input, for a program on reals
    # The function's own inputs, if some are encrypted in other forms. `inputs` then has the parts.
    arguments: tuple[Argument, ...] = ()
    input_level: int = 0  # to which the client drops real inputs, if a bootstrap comes soon after

    @property
    def declared(self) -> tuple[Input, ...]:
        """The inputs as users know them."""
        return tuple(x.given for x in self.arguments) or self.inputs

    def has_forms(self, position: int) -> bool:
        return bool(self.arguments and self.arguments[position].forms)

    def parts_of(self, position: int) -> list[int]:
        """Return the positions in `inputs` of a declared one's parts."""
        return part_positions(self.arguments)[position] if self.arguments else [position]

    @property
    def exact_components(self) -> list[Parameters]:
        components = [x for x in self.components if isinstance(x, Parameters)]
        assert components
        return components

    def normalization(self, position: int) -> Normalization:
        return self.normalizations[position] if self.normalizations else Normalization()

    @property
    def modulus(self) -> int | None:
        """That of the inputs, unless they are exact integers."""
        return self.inputs[0].modulus

    def label(self, position: int) -> str:
        """Name an input in a message, or the one that a part belongs to."""
        if position >= len(self.names):
            position = next(i for i in range(len(self.names)) if position in self.parts_of(i))
        return repr(self.names[position]) if self.names[position] else str(position)
