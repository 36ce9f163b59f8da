"""Any linear map between layouts, by diagonals with baby and giant steps.

A diagonal is all the terms that one rotation of one source block brings into one target block.
"""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._base.values import Integers
from .._ir import costs
from .._ir.builder import Builder
from .._ir.layout import Layout
from .._ir.packed import Packed
from .._ir.program import Vector, Wired, is_fractional
from .grid_diagonals import GridDiagonals
from .row_diagonals import RowDiagonals


def linear_map(
    builder: Builder,
    source: Wired,
    target: Layout,
    terms: tuple[Integers, Integers, NDArray[Any] | int],
    clean: bool = False,
    unit: int = 1,
) -> Wired:
    """Return y with y[to] += weight * source[origin], laid out as ``target`` (its period may grow).

    ``terms`` is (to, origin, weight), which broadcast together. If each diagonal has one whole
    number for all of its block, scalars replace plaintexts and no level is spent, but unused slots
    hold garbage. ``clean`` forces zeros there. ``unit`` is a hint that the rotations are evenly
    spaced by it, though they wrap around.
    """
    n, in_rows = builder.n, builder.cube.has_rows
    target = target.with_period(max(target.period, source.layout.period) if in_rows else n)
    slots, origins, key, weights = _flat_terms(target, len(source.blocks), *terms)

    def zero() -> int:
        return builder.weighted_sum([(source.blocks[0], 0)])

    if not len(weights):
        return Packed((zero(),) * target.count, target, 0)

    # Sort the terms into diagonals.
    ends = (slots, origins, source.layout.period)
    diagonals = (
        RowDiagonals(builder.setting, *ends, unit)
        if in_rows
        else GridDiagonals(builder.cube, *ends)
    )
    dimensions = (target.count, len(source.blocks), diagonals.count)
    key = key * diagonals.count + diagonals.numbers
    order = np.argsort(key * n + slots) if in_rows else np.lexsort((slots, key))
    key = key[order]
    starts = np.flatnonzero(np.r_[True, key[1:] != key[:-1]])
    lengths, examples = np.diff(starts, append=len(key)), order[starts]
    blocks, sources, numbers = np.unravel_index(key[starts], dimensions)
    del key  # like `order`, it is as large as the weights
    slots, weights = slots[order], weights[order]
    del order

    scalar = bool(
        (not clean or target.is_full)
        and (lengths == target.loads[blocks]).all()
        and (weights == np.repeat(weights[starts], lengths)).all()
        and not is_fractional(weights[starts])
    )
    term_cost = costs.STEPS["weighted_sum" if scalar else "plain_sum"].per_input
    builder.check_cost(len(starts) * term_cost, levels=not scalar)
    diagonals.split(numbers, examples, sources, blocks)
    if scalar:
        factors = weights[starts].tolist()
    else:
        slots = diagonals.before_giants(slots, lengths, target.period)
        spans = map(slice, starts.tolist(), (starts + lengths).tolist())
        factors = [Vector.of(target.period, weights[span], slots[span]) for span in spans]
    sums = diagonals.add_up(builder, source.blocks, factors, scalar)
    wires = tuple(sums[block] if block in sums else zero() for block in range(target.count))
    return Packed(wires, target, 0 if clean or not scalar else None)


def folded_map(
    builder: Builder,
    source: Wired,
    target: Layout,
    terms: tuple[Integers, Integers, NDArray[Any]],
    bits: int = 0,
) -> Wired:
    """Do as `linear_map` does, with fewer diagonals if the target has the shorter period.

    Each term goes to the repeat of its slot that is nearest to its origin, and rotating and adding
    then joins the repeats. So there are no more diagonals than that period, from any layout.
    Further ``bits`` that no target slot has are folded too, which leaves the unused slots unknown.
    """
    (to, origin, weights), period = terms, source.layout.period
    bits |= max(period - target.period, 0)
    if not (bits and builder.cube.has_rows):
        return linear_map(builder, source, target, terms)
    # No rotation crosses into another row of slots.
    along = bits & builder.cube.row_length - 1
    nearest = to | origin - to + (bits & -bits) // 2 & along | origin & bits - along
    spread = target.with_period(max(period, target.period))
    partial = linear_map(builder, source, spread, (nearest, origin, weights), clean=True)
    blocks = tuple(builder.fold(block, bits, 1) for block in partial.blocks)
    return Packed(blocks, target, None if bits & target.period - 1 else 0)


def _flat_terms(
    target: Layout, sources: int, to: Integers, origin: Integers, weights: NDArray[Any] | int
) -> list[NDArray[Any]]:
    """List the terms that are not 0: target slots, source slots, pairs of blocks, and weights.

    A matrix has millions of terms and few places, so those are split up before they are broadcast.
    """
    ends, starts = target.with_places(to), target.with_places(origin)
    slots = (np.asarray(x.slots, dtype=np.int32) for x in (ends, starts))
    pairs = ends.blocks * sources + starts.blocks
    columns = [np.ravel(x) for x in np.broadcast_arrays(*slots, pairs, weights)]
    return columns if columns[-1].all() else [x[columns[-1] != 0] for x in columns]
