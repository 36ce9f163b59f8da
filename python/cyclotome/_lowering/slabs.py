"""A map of each row of a matrix, slab by slab. A slab is a group of rows that share blocks."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from .._base.errors import EncodingError
from .._base.memory import usable_bytes
from .._ir.builder import Algorithm, Builder
from .._ir.layout import Layout, equal_labels
from .._ir.packed import Packed, concatenate_in_order
from .._ir.program import Wire, Wired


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


def with_columns(x: Wired, sums: Sequence[Wire]) -> Wired:
    """Return the matrix with a column for each weighted sum of x's columns, which lie apart."""
    layout = x.layout.with_places(x.layout.slots[:, :1] + x.layout.n * np.arange(len(sums)))
    return Packed(tuple(sums), layout, 0 if x.padding == 0 else None)


def check_terms_fit(operation: str, terms: int, bytes_per_term: int) -> None:
    """Refuse a slab whose linear map has more terms than memory holds."""
    if terms > (most := usable_bytes() // bytes_per_term):
        raise EncodingError(
            f"This {operation} has {terms} terms that no two ciphertexts share, and this machine's "
            f"memory holds {most}. Work on it in parts."
        )
