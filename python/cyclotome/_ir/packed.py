"""An array as a list of blocks with a layout, and the views and joins that move no element."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

import numpy as np

from .._base.values import Integers, Shape
from .layout import Layout

B = TypeVar("B")


@dataclass(frozen=True)
class Packed(Generic[B]):
    """An array in blocks of any kind: ciphertexts, or a circuit's wires.

    ``padding`` is the integer in every slot that holds no element, or None if they hold anything.
    A sum can run over known padding, and take it off afterwards.
    """

    blocks: tuple[B, ...]
    layout: Layout
    padding: int | None

    @classmethod
    def of_block(cls, block: B, n: int) -> Packed[B]:
        """Wrap one block of n slots as a scalar, for steps that treat all slots alike."""
        return cls((block,), Layout.dense((), n), None)

    @property
    def places(self) -> Integers:
        return self.layout.places

    @property
    def shape(self) -> Shape:
        return self.layout.shape

    @property
    def has_unknown_padding(self) -> bool:
        return self.padding is None and not self.layout.is_full

    def view(self, places: Any) -> Packed[B]:
        """Return the array that has some of these places, each at most once, in any shape."""
        layout = self.layout.with_places(places)
        if layout.size == self.layout.size:
            return Packed(self.blocks, layout, self.padding)
        layout, kept = layout.trimmed()
        whole_blocks = self.padding is not None and self.layout.loads[kept].sum() == layout.size
        blocks = tuple(self.blocks[i] for i in kept)
        return Packed(blocks, layout, self.padding if whole_blocks else None)

    def with_period(self, period: int) -> Packed[B]:
        """Count on fewer repeats. The others then become padding."""
        if period == self.layout.period:
            return self
        return Packed(self.blocks, self.layout.with_period(period), None)


def concatenate(parts: Sequence[Packed[B]], axis: int = 0) -> Packed[B]:
    """Join arrays by listing their blocks in turn."""
    n, period = parts[0].layout.n, max(part.layout.period for part in parts)
    blocks: list[B] = []
    places, paddings = [], set()
    for part in parts:
        places.append(part.places + len(blocks) * n)
        if part.layout.size:
            blocks += part.blocks
            paddings.add(part.with_period(period).padding)
    layout = Layout(np.concatenate(places, axis), n, period)
    padding = paddings.pop() if len(paddings) == 1 else None
    return Packed(tuple(blocks) or parts[0].blocks, layout, padding)


def concatenate_in_order(parts: Sequence[Packed[B]], rows: Sequence[Integers]) -> Packed[B]:
    """Join the parts of an array, which have the rows with these numbers."""
    joined = concatenate(parts)
    return joined.view(joined.places[np.argsort(np.concatenate(rows))])
