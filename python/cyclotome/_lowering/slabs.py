"""A map of each row of a matrix, slab by slab. A slab is a group of rows that share blocks."""

from __future__ import annotations

from .._ir.builder import Algorithm, Builder
from .._ir.layout import Layout, equal_labels
from .._ir.packed import concatenate_in_order
from .._ir.program import Wired


def by_slabs(builder: Builder, x: Wired, algorithm: Algorithm) -> Wired:
    """Slabs with equal layouts, as most have, share one program and its plaintexts."""
    if (labels := x.layout.row_groups()) is None:
        labels = x.layout.blocks.min(axis=1) // 16  # a block may then be in two slabs
    slabs = equal_labels(labels)
    if len(slabs) == 1:
        return algorithm(builder, x)
    parts = builder.call_on_each(algorithm, (x.view(x.places[rows]) for rows in slabs))
    return concatenate_in_order(parts, slabs)


def has_columns_apart(layout: Layout) -> bool:
    """Tell whether each column is a block, in which each row has its one slot."""
    blocks, slots = layout.blocks, layout.slots
    return bool((blocks == blocks[:1]).all() and (slots == slots[:, :1]).all())
