"""A value as a weighted sum of bits that the client encrypts, and its division by plain numbers."""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..._base import exact
from ..._base.forms.encodings import Thermometer
from ..._base.ranges import Range
from ..._base.values import Exact
from ..._ir.graph import Node
from ..._ir.layout import power_of_two
from ..._runtime.array import Array
from .arrays import range_of, sum_along
from .linear import linear_form
from .origins import span_of_elements
from .pairs import Tabulate
from .writer import Writer

_MAX_TERMS = 4


class BitSum(NamedTuple):
    """``constant + sum((b * w).sum(axis=-1) for b, w in zip(bits, weights))``.

    The plain arrays hold Python's integers, and broadcast.
    """

    bits: Sequence[Array]
    weights: Sequence[Exact]
    constant: Exact

    @classmethod
    def of(cls, writer: Writer, old: Node) -> BitSum | None:
        """Return None unless it is a short linear combination of values that have digits."""
        form = linear_form(old)
        if not form or not 0 < len(form.terms) <= _MAX_TERMS:
            return None
        if not all(spans := [span_of_elements(term) for term in form.terms]):
            return None
        bits, weights, constant = [], [], form.constant.astype(object)
        for term, span in zip(form.terms, filter(None, spans), strict=True):
            encoding, factor = _aligned_bits(span.public), term.factor.astype(object)
            positions = np.broadcast_to(term.positions, old.shape)
            bits += writer.encoded_elements(term.node, positions, encoding)
            units = encoding.decode([np.eye(len(encoding.radices), dtype=np.int64)])
            weights.append(factor[..., None] * (units.astype(object) - encoding.offset))
            constant = constant + factor * encoding.offset
        return cls(bits, weights, np.asarray(constant, dtype=object))

    def each(self, function: np.ufunc, operand: Exact) -> BitSum:
        """Apply a function to the weights and the constant, with an operand for each element."""
        second = np.asarray(operand).astype(object)
        weights = [function(x, second[..., None]) for x in self.weights]
        return BitSum(self.bits, weights, np.asarray(function(self.constant, second), dtype=object))

    def total(self) -> Array:
        pairs = zip(self.bits, map(exact.array, self.weights), strict=True)
        first, *others = (sum_along(bits * weights, -1) for bits, weights in pairs)
        return sum(others, first) + exact.array(self.constant)

    @property
    def largest(self) -> int:
        """Of any element, if no weight is negative."""
        return int(np.max(self.constant + sum(x.sum(axis=-1) for x in self.weights)))


def _aligned_bits(bounds: Range) -> Thermometer:
    """With an offset that is a multiple of a large power of two, a shift needs no carry."""
    low, counts = bounds[0], (2**i for i in itertools.count())
    choices = (Thermometer(low >> k << k, (2,) * n) for n in counts for k in (n, n - 1))
    return next(x for x in choices if x.holds(bounds))


def quotient_by_carries(residues: BitSum, divisor: Exact, tabulate: Tabulate) -> Array:
    """Divide a sum whose weights are below the divisor, by tables that do not grow with that.

    Each weight over the divisor is rounded up to a fixed-point number. With k terms and steps of
    1 / (k * divisor), their sum has the same integer part. Its digits are added column by column,
    and the radix is so large that only a carry of 1 may then ripple on.
    """
    terms = sum(x.shape[-1] for x in residues.weights) + 1
    radix = power_of_two(terms - 1) // 4 or 2
    while (digits := _columns(residues, divisor, radix, terms)).largest >= radix**2:
        radix *= 2
    columns = digits.total()
    highs = tabulate(columns, range_of(columns), lambda z: z // radix)
    if len(columns.places) == 1:
        return highs[0]
    sums, domain = (columns - highs * radix)[1:] + highs[:-1], (0, 2 * radix - 2)
    generates = tabulate(sums, domain, lambda z: int(z >= radix))
    propagates = tabulate(sums, domain, lambda z: int(z == radix - 1))
    return highs[-1] + _carry(generates, propagates)[0]


def _columns(residues: BitSum, divisor: Exact, radix: int, terms: int) -> BitSum:
    """Return the fixed-point numbers' digits along a new first axis, the lowest first."""
    needed = terms * int(divisor.max())
    count = next(i for i in itertools.count(1) if radix**i >= needed)
    ndim = max(residues.bits[0].ndim - 1, divisor.ndim)
    places = np.array([radix**i for i in range(count)], dtype=object).reshape(-1, *[1] * ndim)
    scaled = residues.each(np.multiply, exact.array(radix**count))
    fractions = scaled.each(np.add, divisor - 1).each(np.floor_divide, divisor)
    return fractions.each(np.floor_divide, places).each(np.remainder, exact.array(radix))


def _carry(generates: Array, propagates: Array) -> tuple[Array, Array]:
    """Combine the columns along the first axis, in a tree."""
    if not (half := generates.shape[0] // 2):
        return generates[0], propagates[0]
    low_generates, low_propagates = _carry(generates[:half], propagates[:half])
    high_generates, high_propagates = _carry(generates[half:], propagates[half:])
    return high_generates + high_propagates * low_generates, high_propagates * low_propagates
