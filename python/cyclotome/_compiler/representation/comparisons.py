"""The methods for `Op.LESS` and `Op.EQUAL`, which compare a difference of integers with 0."""

from __future__ import annotations

import operator
from typing import NamedTuple

import numpy as np

from ..._base import exact, ranges
from ..._base.dtypes import Integer
from ..._base.errors import RangeError
from ..._base.values import Exact
from ..._circuits.approximations.functions import Threshold
from ..._circuits.tables import MAX_POINTS, Table
from ..._ir.graph import Node, Op
from ..._runtime.array import Array, compute
from .digits import choose_digits, order_of_encrypted, order_of_plain
from .linear import Linear, Term, linear_form
from .one_hot import by_indicators
from .origins import Span, span_of_elements
from .writer import Writer

RELATIONS = {Op.LESS: operator.lt, Op.EQUAL: operator.eq}

_FEW_POINTS = 32  # up to which a table costs less than sending digits does


class InDigits(NamedTuple):
    """A difference whose terms have digits: ``k * x + c``, or ``x - y - c`` with c 0 or 1."""

    form: Linear
    span: Span


def compare(writer: Writer, node: Node) -> Array:
    (difference,) = node.operands
    assert node.bounds
    if np.all(node.bounds[0] == node.bounds[1]):
        return writer.constant(np.broadcast_to(node.bounds[0], node.shape))
    if (indicators := by_indicators(writer, node)) is not None:
        return indicators
    if not writer.is_real and takes_table(difference, node.op):
        return _by_table(writer, node)
    if found := _in_digits(difference, node.op):
        return _by_digits(writer, node, found)
    return _by_sign(writer, node)


def takes_table(difference: Node, op: Op = Op.LESS) -> bool:
    """Tell whether a table is the best way to a function of a difference, under BFV and BGV."""
    low, high = difference.range or (0, 0)
    return high - low < _FEW_POINTS or (high - low < MAX_POINTS and not _in_digits(difference, op))


def _by_table(writer: Writer, node: Node) -> Array:
    low, high = node.operands[0].range or (0, 0)
    table = Table(low, tuple(int(RELATIONS[node.op](z, 0)) for z in range(low, high + 1)))
    return compute(Op.LOOKUP, [writer.array(node.operands[0])], table, Integer((0, 1)))


def _by_sign(writer: Writer, node: Node) -> Array:
    x = writer.array(node.operands[0])
    if not writer.is_real:
        where = f"\nThat is in {node.source}." if node.source else ""
        raise RangeError(
            f"This comparison of computed values spans the range {ranges.show(x.node.range or (0, 0))}, and "
            f"at most {MAX_POINTS} values can be told apart. Narrow the ranges.{where}"
        )

    def is_positive(z: Array) -> Array:
        return compute(Op.FUNCTION, [z], Threshold.of("comparison", (0, 1.0)), Integer((0, 1)))

    return is_positive(-x) if node.op is Op.LESS else 1 - is_positive(-x) - is_positive(x)


def _in_digits(difference: Node, op: Op) -> InDigits | None:
    form = linear_form(difference)
    if not form or len(form.terms) not in (1, 2):
        return None
    terms = sorted(form.terms, key=lambda x: -int(x.factor.flat[0]))
    if len(terms) == 1:
        suits = (terms[0].factor > 0).all() or (terms[0].factor < 0).all()
    else:
        are_opposite = (terms[0].factor == 1).all() and (terms[1].factor == -1).all()
        suits = are_opposite and np.isin(form.constant, (0, -1) if op is Op.LESS else 0).all()
    if not suits or not (first := span_of_elements(terms[0])):
        return None
    last = span_of_elements(terms[-1])
    return last and InDigits(Linear(terms, form.constant), first.joined(last))


def _by_digits(writer: Writer, node: Node, found: InDigits) -> Array:
    (terms, constant), span = found
    if len(terms) == 1:
        return _against_plain(writer, node, terms[0], constant, span)
    encoding = choose_digits(span.public, node.shape, only_bits=writer.is_real)
    # The client broadcasts the digits, which the server could only do by many rotations.
    x, y = (
        writer.encoded_elements(term.node, np.broadcast_to(term.positions, node.shape), encoding)
        for term in terms
    )
    less, equal = order_of_encrypted(x, y, writer.is_real)
    if not constant.any():
        return less if node.op is Op.LESS else equal
    return less + (equal if constant.all() else equal * -constant)


def _against_plain(writer: Writer, node: Node, term: Term, constant: Exact, span: Span) -> Array:
    """With k > 0, k * x + c < 0 means x < ceil(-c / k), and -k * x + c < 0 means x > c // k."""
    positions = term.positions.reshape(
        (1,) * (len(node.shape) - term.positions.ndim) + term.positions.shape
    )
    encoding = choose_digits(span.public, positions.shape, only_bits=False)
    is_rising = bool(term.factor.flat[0] > 0)
    k, c = (np.asarray(x, dtype=object) for x in (abs(term.factor.astype(object)), constant))
    bound = -(c // k) if is_rising else c // k + (node.op is Op.LESS)
    if node.op is Op.EQUAL:
        bound = np.where((c % k == 0) & (bound >= encoding.offset), bound, encoding.end)
    bound = exact.array(np.clip(np.asarray(bound, dtype=object), encoding.offset, encoding.end))
    x = writer.encoded_elements(term.node, positions, encoding)
    less, equal = order_of_plain(x, bound, encoding)
    result = equal if node.op is Op.EQUAL else less if is_rising else 1 - less
    return result if result.shape == node.shape else result + np.zeros(node.shape, dtype=np.int64)
