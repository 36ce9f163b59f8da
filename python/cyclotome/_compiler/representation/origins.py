"""Which values the client can give in digits: those whose elements are elements of the inputs.

Views, negation, concatenation, `Op.SELECT` and `Op.PICK` keep that property. Constants have it too.
"""

from __future__ import annotations

from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from ..._base import ranges
from ..._base.forms.windows import box_around
from ..._base.ranges import Range
from ..._ir.graph import Node, Op
from .linear import Term, linear_form


class Span(NamedTuple):
    """A range that holds each element that a value is chosen from."""

    bounds: Range
    has_constants: bool = False

    def joined(self, other: Span) -> Span:
        bounds = ranges.hull(self.bounds, other.bounds)
        return Span(bounds, self.has_constants or other.has_constants)

    def times(self, sign: int) -> Span:
        return self._replace(bounds=ranges.times(sign, self.bounds))

    @property
    def public(self) -> Range:
        """A plan shows it, so it tells of constants only to a power of two."""
        return ranges.round_outward(self.bounds) if self.has_constants else self.bounds


_SPANS: WeakKeyDictionary[Node, Span | None] = WeakKeyDictionary()  # of selections and joins


def span_of(node: Node) -> Span | None:
    """Return None for a value that is computed, and so has no digits."""
    form = None if node.is_real or not node.size else linear_form(node)
    if form is None:
        return None
    if not form.terms:
        return Span(ranges.of_values(form.constant), True)
    term, *others = form.terms
    is_copy = term.is_copy and not others and not form.constant.any()
    span = span_of_elements(term) if is_copy else None
    return span and span.times(term.sign)


def span_of_elements(term: Term) -> Span | None:
    """Return the span of a term without its factor."""
    node = term.node
    if node.op is Op.INPUT and node.bounds:
        box = box_around(term.positions, node.shape)  # which the client may have to encode
        ends = (np.asarray(np.broadcast_to(end, node.shape)[box]) for end in node.bounds)
        return Span(ranges.hull(*map(ranges.of_values, ends)))
    if node.op not in (Op.SELECT, Op.PICK, Op.CONCATENATE):
        return None
    if node not in _SPANS:
        first, *others = (span_of(x) for x in sources_of(node))
        for other in others:
            first = first and other and first.joined(other)
        _SPANS[node] = first
    return _SPANS[node]


def sources_of(node: Node) -> list[Node]:
    """Return the operands that a selection or a concatenation takes its elements from."""
    sources = node.operands if node.op is Op.CONCATENATE else node.operands[1:]
    return [x for x in sources if x.size]
