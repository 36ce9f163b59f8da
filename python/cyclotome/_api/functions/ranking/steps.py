"""The k-th least of many integers, by counting those below each value of their range.

It is at least v if at most k are below v. The work grows with the range, or with its square root,
and only linearly with the number of elements.
"""

from __future__ import annotations

import math

from ...._base.dtypes import Integer
from ...._base.forms.encodings import Steps
from ...._base.ranges import Range
from ...._base.values import Integers
from ...._ir.graph import Op
from ...._ir.layout import power_of_two
from ...._runtime.array import Array, compute
from .. import order
from ..reductions import sum_
from .common import SLOTS_OF_A_COMPARISON, range_of, span_in_digits, values_in_range

_FEW_SLOTS = 2**20  # up to which the depth matters more than they do
_TWICE_THE_DEPTH = 8  # times as much work for each slot


def values_at(rows: Array, places: Integers, rivals: int) -> Array | None:
    """Return None where it is cheaper to compare each element with so many others."""
    length, (low, high) = rows.shape[1], range_of(rows)
    if not (span := span_in_digits(rows)):
        return _in_one_step(rows, places) if high - low <= rivals else None
    # These are the slots for each element.
    shallow = min(high - low, SLOTS_OF_A_COMPARISON * length)
    by_pages = _TWICE_THE_DEPTH * 2 * math.isqrt(span[1] - span[0]) * len(places)
    if by_pages < shallow and length * shallow > _FEW_SLOTS:
        return _in_two_steps(rows, places, span)
    return _in_one_step(rows, places) if high - low <= SLOTS_OF_A_COMPARISON * rivals else None


def _in_one_step(rows: Array, places: Integers) -> Array:
    values = values_in_range(rows)
    below = sum_(order.less(rows[:, :, None], values[1:]), 1)
    least: Array = sum_(_is_reached(below[:, None], places), 2) + values.item(0)
    return least.astype(rows.dtype, "selection")


def _in_two_steps(rows: Array, places: Integers, span: Range) -> Array:
    """Find the page of values that it lies on, and then count among the elements on that page.

    With an empty page at each end, the first step is always reached, and the last one never.
    """
    (low, high), counts = span, Integer((0, rows.shape[1]))
    page = power_of_two(math.isqrt(high - low) + 1)
    encoding = Steps(low - page, (page, (high - low) // page + 3))
    fine, coarse = (compute(Op.STEPS, [rows], (encoding, i), Integer((0, 1))) for i in (0, 1))
    below = sum_(coarse, 1)[:, None]
    reached = _is_reached(below, places)
    is_page = order.as_bool(reached[..., :-1] - reached[..., 1:])
    on_each_page = order.as_bool(coarse[..., 1:] - coarse[..., :-1])
    is_on_it = order.as_bool(sum_(is_page[:, :, None] * on_each_page[:, None], 3))
    before = sum_(is_page * below[..., :-1], 2, keepdims=True)
    below = (sum_(is_on_it[..., None] * fine[:, None], 2) + before).with_dtype(counts)
    found: Array = sum_(reached, 2) * page + sum_(_is_reached(below, places), 2) + encoding.offset
    return found.with_dtype(rows.dtype)


def _is_reached(below: Array, places: Integers) -> Array:
    """Take the counts at [row, k, v], for the k-th of the places and the v-th value."""
    return order.less(below, places[:, None] + 1)
