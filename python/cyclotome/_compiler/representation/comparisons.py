"""The methods for `Op.LESS` and `Op.EQUAL`, which compare a difference of integers with 0."""

from __future__ import annotations

from ..._base.forms.encodings import LIMB
from ..._circuits.tables import MAX_POINTS
from ..._ir.graph import Node, Op
from ..._runtime.array import Array
from .arrays import as_bit, broadcast, range_of
from .differences import RELATIONS, in_digits
from .linear import linear_form
from .one_hot import by_indicators
from .signs import NeedsCkks, is_positive
from .tables import FEW_POINTS, SHORT_SERIES_POINTS, tabulate
from .writer import Writer


def compare(writer: Writer, node: Node) -> Array:
    (difference,) = node.operands
    if (known := writer.if_known(node)) is not None:
        return known
    if (indicators := by_indicators(writer, node)) is not None:
        return indicators
    if not writer.is_real and takes_table(difference, node.op):
        return _by_table(writer, node)
    if method := in_digits(linear_form(difference), node.op, writer.is_real):
        result = method.write(writer, node.op, node.shape)
        if writer.is_real and node in writer.multiplied:
            result = as_bit(result)
        return broadcast(result, node.shape)
    return _by_sign(writer, node)


def takes_table(difference: Node, op: Op = Op.LESS) -> bool:
    """Tell whether a table is the best way to a function of a difference, under BFV and BGV."""
    low, high = difference.range or (0, 0)
    form = linear_form(difference)
    # A table reads its terms' values, and the plaintext moduli must hold an input that is read.
    ends = (end for x in (form.terms if form else ()) for end in x.node.range or ())
    if high - low < FEW_POINTS and max(map(abs, ends), default=0) <= LIMB:
        return True
    return high - low < MAX_POINTS and not in_digits(form, op, under_ckks=False)


def _by_table(writer: Writer, node: Node) -> Array:
    x = writer.array(node.operands[0])
    return tabulate(writer, node, x, range_of(x), lambda z: int(RELATIONS[node.op](z, 0)))


def _by_sign(writer: Writer, node: Node) -> Array:
    if not writer.is_real:
        raise NeedsCkks(node)
    x = writer.array(node.operands[0])
    low, high = range_of(x)
    if high - low < SHORT_SERIES_POINTS and not x.node.is_real:
        return _by_table(writer, node)
    is_negative = is_positive(-x, node)
    return is_negative if node.op is Op.LESS else 1 - is_negative - is_positive(x, node)
