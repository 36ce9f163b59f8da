"""The methods for which a client encrypts an input with a slot for each value, or each digit's.

A row of a plain table then comes of matrix products, and a comparison with each value of a range
takes no work at all.
"""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from ..._base.dtypes import plain_dtype
from ..._base.forms.encodings import OneHot, Positional, Steps
from ..._base.ranges import Range
from ..._base.values import Exact
from ..._engine.plan import Tiling
from ..._ir import costs
from ..._ir.graph import Node, Op
from ..._ir.layout import dense_count, power_of_two
from ..._lowering.matrices import MAX_TERMS
from ..._runtime.array import Array, compute
from ..layouts import scaled_by_depth
from ..tracing import USUAL_RING, TracedArray
from .linear import Term, linear_form
from .origins import span_of_elements
from .writer import Writer

_SENDING_WEIGHT = 50  # so that a query stays short, even where a longer one would save work
_LARGE_TABLE = 2**17  # entries, from which each index is worth a ciphertext of its own
_MAX_SPARE = 4  # values that are encoded, for each that is of use


class _Copy(NamedTuple):
    """``factor * x + constant``, for one whole factor and elements x that a client can encode."""

    term: Term
    factor: int
    constant: Exact
    span: Range  # of x

    @classmethod
    def of(cls, node: Node) -> _Copy | None:
        form = None if node.is_real or not node.size else linear_form(node)
        if not form or len(form.terms) != 1 or form.terms[0].factor.size != 1:
            return None
        span = span_of_elements(term := form.terms[0])
        return span and cls(term, term.factor.item(), form.constant, span.public)

    @property
    def points(self) -> int:
        return self.span[1] - self.span[0] + 1


def can_retrieve(index: Node, rows: int) -> bool:
    """Tell whether `retrieve` takes this index, into a table of so many rows."""
    copy = _Copy.of(index)
    return bool(copy and copy.constant.size == 1 and 1 < copy.points <= _MAX_SPARE * rows)


def retrieve(writer: Writer, node: Node) -> Array:
    (index,), table = node.operands, node.argument
    copy, is_large = _Copy.of(index), table.size >= _LARGE_TABLE
    assert copy
    page = _page_length(copy.points, table.shape[1], 1 if is_large else index.size)
    pages = max(-(-copy.points // page), 2)
    encoding = OneHot(copy.span[0], (page, pages) if page > 1 else (pages,))
    (digits,) = writer.encoded_elements(
        copy.term.node, np.broadcast_to(copy.term.positions, index.shape), encoding
    )
    if is_large and isinstance(digits, TracedArray) and digits.node.op is Op.INPUT:
        digits.node.tilings = (Tiling(tuple(range(digits.ndim)), apart=digits.ndim - 1),)

    first = copy.factor * copy.span[0] + copy.constant.item()
    rows = table.take(first + copy.factor * np.arange(pages * page), axis=0, mode="clip")
    return _row_of(rows.reshape(pages, page, -1), digits.reshape(index.size, -1)).reshape(
        node.shape
    )


def _row_of(pages: Exact, digits: Array) -> Array:
    """The high digit picks a page by a plain product, and the low one a row of that."""
    (count, length, columns), dtype = pages.shape, plain_dtype(pages)
    if length == 1:
        return compute(Op.MATMUL_PLAIN, [digits], pages[:, 0], dtype)
    # Each ciphertext gets all columns of a run of rows, so that their products just add up.
    run = min(max(USUAL_RING // power_of_two(columns), 1), length)
    width = columns if run == length else power_of_two(columns)
    runs = np.pad(pages, [(0, 0), (0, 0), (0, width - columns)]).reshape(count, -1, run, width)
    matrix, entries = runs.swapaxes(2, 3).reshape(count, -1), plain_dtype(runs)
    page = compute(Op.MATMUL_PLAIN, [digits[:, length:]], matrix, entries)
    shape = (digits.shape[0], length // run, -1, run)
    terms = page.reshape(shape) * digits[:, :length].reshape(shape)
    sums = compute(Op.SUM, [terms.transpose(0, 2, 1, 3).reshape(-1, length)], None, entries)
    return sums.reshape(-1, width)[:, :columns].with_dtype(dtype)


def _page_length(rows: int, columns: int, indices: int) -> int:
    """Short pages waste the fewest slots of the plain product, and long ones shorten the query."""

    def cost(length: int) -> float:
        pages, outputs = -(-rows // length), length * power_of_two(columns)
        period = power_of_two(pages + length * (length > 1))
        # The plain product takes a diagonal for each slot of the period and block of the page.
        # Less than half a block is filled with partial sums, in diagonals that are half empty.
        blocks = max(min(2 * outputs / USUAL_RING, 1), outputs / USUAL_RING)
        diagonals = period * max(blocks, pages * outputs / MAX_TERMS)
        work = indices * diagonals * costs.STEPS["plain_sum"].per_input
        sending = costs.SEND_BLOCK * dense_count(indices * period, USUAL_RING)
        return scaled_by_depth(work + _SENDING_WEIGHT * sending, 1 + (length > 1))

    longest = power_of_two(math.isqrt(rows))
    return min((longest >> i for i in range(longest.bit_length())), key=cost)


def steps(writer: Writer, node: Node) -> Array:
    """Write `Op.STEPS`, as one part of its operand's encoding."""
    encoding, number = node.argument
    parts = writer.encoded(node.operands[0], encoding)
    assert parts
    return parts[number]  # type: ignore[no-any-return]


def by_indicators(writer: Writer, node: Node) -> Array | None:
    """Take ``x[..., None] == values`` or ``< values``, for much of the range, as it is sent."""
    copy = _Copy.of(node.operands[0])
    if not copy or copy.factor != 1 or copy.constant.shape[-1:] != (copy.constant.size,):
        return None
    positions = np.broadcast_to(copy.term.positions, node.shape)
    is_less, values = node.op is Op.LESS, [-c for c in copy.constant.ravel().tolist()]
    (low, high), is_across = copy.span, (positions == positions[..., :1]).all()
    are_within = low + is_less <= min(values) and max(values) <= high
    if not (is_across and are_within and len(set(values)) == len(values) > 1):
        return None
    if copy.points > _MAX_SPARE * len(values):
        return None
    encoding: Positional = (Steps if is_less else OneHot)(low, (copy.points,))
    (part,) = writer.encoded_elements(copy.term.node, positions[..., 0], encoding)
    return part[..., [value - low - is_less for value in values]]
