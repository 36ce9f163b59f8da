"""The differences that can be compared with 0 by the digits of their terms, and how."""

from __future__ import annotations

import functools
import operator
from collections.abc import Callable
from typing import NamedTuple, Protocol

import numpy as np

from ..._base import exact, ranges
from ..._base.values import Exact, Shape
from ..._ir.graph import Op
from ..._runtime.array import Array
from . import digits
from .arrays import blend
from .linear import Linear, Term, expanded
from .origins import Span, span_of_elements
from .writer import Writer

RELATIONS = {Op.LESS: operator.lt, Op.EQUAL: operator.eq}

_MAX_CHOICES = 2  # that are looked through, each of which doubles the work


class Method(Protocol):
    def write(self, writer: Writer, op: Op, shape: Shape) -> Array:
        """Return 0s and 1s for `Op.LESS` or `Op.EQUAL`, which broadcast to the shape."""


def in_digits(
    form: Linear | None, op: Op, under_ckks: bool, choices: int = _MAX_CHOICES
) -> Method | None:
    if form is None or len(form.terms) > 2:
        return None
    terms, constant = form
    spans = list(map(span_of_elements, terms))
    if None in spans:
        find = functools.partial(in_digits, op=op, under_ckks=under_ckks, choices=choices - 1)
        return _through_choice(form, spans.index(None), find) if choices else None
    match sorted(zip(terms, filter(None, spans), strict=True), key=lambda x: -x[0].sign):
        case []:
            return _Known(constant)
        case [(x, span)] if x.sign:
            return _AgainstPlain(x, constant, span)
        case [(x, span), (y, its_span)] if x.is_copy and y.is_copy:
            span = span.times(x.sign).joined(its_span.times(-y.sign))
            pair = _Pair(x, y._replace(factor=-y.factor), constant, span)
            # Under CKKS, the proof by intervals would lose about a bit for each digit of a carry.
            return None if under_ckks and pair.has_carries(op) else pair
    return None


def _through_choice(
    form: Linear, index: int, find: Callable[[Linear | None], Method | None]
) -> Method | None:
    """A choice between sums, such as ``abs(x - y)``, has no digits, though their terms may have."""
    others = list(form.terms)
    if (term := others.pop(index)).node.op is not Op.SELECT:
        return None
    condition, *branches = map(term.through, term.node.operands)
    first, second = (find(expanded([*others, x], form.constant)) for x in branches)
    return _Choice(condition, first, second) if first and second else None


class _Known(NamedTuple):
    constant: Exact

    def write(self, writer: Writer, op: Op, shape: Shape) -> Array:
        return writer.constant(exact.array(RELATIONS[op](self.constant, 0)))


class _AgainstPlain(NamedTuple):
    """``k * x + constant``, where all k have one sign."""

    term: Term
    constant: Exact
    span: Span

    def write(self, writer: Writer, op: Op, shape: Shape) -> Array:
        node, positions, factor = self.term
        positions = positions.reshape((1,) * (len(shape) - positions.ndim) + positions.shape)
        encoding = digits.choose_digits(self.span.public, positions.shape, only_bits=False)

        def threshold(k: int, c: int) -> int:
            """For k > 0, kx + c < 0 means x < ceil(-c / k). Else it means x >= c // -k + 1."""
            if op is Op.EQUAL:
                return encoding.end if c % k or -c // k < encoding.offset else -c // k
            return -(c // k) if k > 0 else c // -k + 1

        y = exact.array(np.frompyfunc(threshold, 2, 1)(factor, self.constant))
        x = writer.encoded_elements(node, positions, encoding)
        less, equal = digits.order_of_plain(
            x, exact.clip(y, encoding.offset, encoding.end), encoding
        )
        return equal if op is Op.EQUAL else less if self.term.sign > 0 else 1 - less


class _Pair(NamedTuple):
    """``x - y + constant``, where each term has the factor 1 or -1."""

    x: Term
    y: Term
    constant: Exact
    span: Span

    def has_carries(self, op: Op) -> bool:
        """A constant of -1 has none if it only makes ``<`` into ``<=``."""
        low, high = ranges.of_values(self.constant)
        return low < -(op is Op.LESS) or high > 0

    def write(self, writer: Writer, op: Op, shape: Shape) -> Array:
        encoding = digits.choose_digits(self.span.public, shape, only_bits=writer.is_real)
        # The client broadcasts an input's digits. The products do so for others, by rotations.
        x, y = (
            writer.encoded_copy(
                term, shape if term.node.op is Op.INPUT else term.positions.shape, encoding
            )
            for term in (self.x, self.y)
        )
        if self.has_carries(op):
            less, equal = digits.order_with_carries(x, y, self.constant, encoding)
        else:
            less, equal = digits.order_of_encrypted(x, y, writer.is_real)
            less = less + equal * -self.constant
        return equal if op is Op.EQUAL else less


class _Choice(NamedTuple):
    condition: Term
    if_true: Method
    if_false: Method

    def write(self, writer: Writer, op: Op, shape: Shape) -> Array:
        node, positions, _ = self.condition
        branches = (x.write(writer, op, shape) for x in (self.if_true, self.if_false))
        return blend(writer.array(node).reshape(-1)[positions], *branches)
