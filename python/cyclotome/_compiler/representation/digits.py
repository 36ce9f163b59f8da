"""Comparison digit by digit, combined in a tree (Iliashenko and Zucca, ePrint 2021/315).

For x and y with high and low halves, [x < y] = [x_high < y_high] + [x_high == y_high] * [x_low <
y_low], and [x == y] is the product of both halves'. These are sums and products of 0s and 1s, so
they hold for any plaintext modulus, and under CKKS.
"""

from __future__ import annotations

import functools
import itertools
import math
import operator
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..._base import exact
from ..._base.dtypes import Integer
from ..._base.forms.encodings import Thermometer
from ..._base.ranges import Range
from ..._base.values import Exact, Shape
from ..._ir.layout import dense_count, power_of_two
from ..._runtime.array import Array
from ..layouts import scaled_by_depth

_SLOTS = 2**14  # of the ring that such a circuit usually takes
_MAX_RADIX = 16


class Order(NamedTuple):
    """Where x < y, and where x == y."""

    less: Array
    equal: Array


def choose_digits(bounds: Range, shape: Shape, only_bits: bool) -> Thermometer:
    """A larger radix saves levels. It takes more ciphertexts, most of all for a small array."""
    points, slots = bounds[1] - bounds[0] + 1, math.prod(map(power_of_two, shape))
    count = power_of_two((points - 1).bit_length())
    choices = [Thermometer(bounds[0], (2,) * count)]
    while (count := count // 2) and not only_bits:
        radices = (radix for radix in range(2, _MAX_RADIX + 1) if radix**count >= points)
        choices += [Thermometer(bounds[0], (x,) * count) for x in itertools.islice(radices, 1)]

    def cost(x: Thermometer) -> float:
        blocks = x.radix * dense_count(slots * len(x.radices), _SLOTS)
        return scaled_by_depth(blocks, len(x.radices).bit_length())

    return min(choices, key=cost)


def order_of_encrypted(x: Sequence[Array], y: Sequence[Array], under_ckks: bool) -> Order:
    """Compare two values, from the parts of one `Thermometer`."""
    if len(x) > 1:
        x_is, y_is = _one_hot(x), _one_hot(y)
        less = Array.sum_of_products(list(zip(x_is, y, strict=False)))
        return _combined(less, Array.sum_of_products(list(zip(x_is, y_is, strict=True))))
    (a,), (b,) = x, y
    less, gap = (1 - a) * b, a - b
    # CKKS's proof goes by intervals, which know that a square of bits is at most 1.
    return _combined(less, 1 - (gap * gap if under_ckks else gap + less * 2))


def order_of_plain(x: Sequence[Array], y: Exact, encoding: Thermometer) -> Order:
    """Compare with plain values, from the encoding's offset to its end. Digits take no product."""
    digits = encoding.stacked_digits(y)

    def is_below(bounds: Exact) -> Array:
        return -_masked_sum((part, bounds == k) for k, part in enumerate(x, 1)) + _mask(bounds > 0)

    less = is_below(digits)
    return _combined(less, is_below(digits + 1) - less)


def order_with_carries(
    x: Sequence[Array], y: Sequence[Array], constant: Exact, encoding: Thermometer
) -> Order:
    """Compare x + constant with y, for about three times the work.

    The digits of x - y + constant are read from the highest. While those so far add up to 0 or -1,
    the lower ones can still decide its sign. These are the two states of an automaton, and the
    transitions of a run of digits compose as matrices do.
    """
    radix, size = encoding.radix, encoding.end - encoding.offset
    is_negative = np.asarray(constant < 0)  # which is the first state
    rest = exact.add(
        exact.clip(constant, -size, size), exact.multiply(_mask(is_negative), exact.array(size))
    )
    added = replace(encoding, offset=0).stacked_digits(rest)
    pairs = defaultdict(list)
    for (i, a), (j, b) in itertools.product(*(enumerate(_one_hot(z)) for z in (x, y))):
        pairs[i - j].append((a, b))
    gaps = {gap: Array.sum_of_products(factors) for gap, factors in pairs.items()}

    def from_state(state: int) -> list[Array]:
        """Return where a digit leads to the sum 0, to -1, and to less."""
        sums = [(z, np.maximum(gap + added - radix * state, -2)) for gap, z in gaps.items()]
        return [_indicator(_masked_sum((z, v == end) for z, v in sums)) for end in (0, -1, -2)]

    rows = [from_state(0), from_state(1)]
    while half := rows[0][0].shape[-1] // 2:
        lows = [[z[..., :half] for z in row] for row in rows]
        rows = [_followed_by([z[..., half:] for z in row], lows) for row in rows]
    equal, *less = (
        _masked_sum([(a[..., 0], ~is_negative), (b[..., 0], is_negative)])
        for a, b in zip(*rows, strict=True)
    )
    return Order(less[0] + less[1], equal)


def _followed_by(row: list[Array], matrix: list[list[Array]]) -> list[Array]:
    *states, decided = row
    columns = zip(*matrix, strict=True)
    *sums, last = (Array.sum_of_products(list(zip(states, x, strict=True))) for x in columns)
    return list(map(_indicator, (*sums, decided + last)))


def _masked_sum(terms: Iterable[tuple[Array, Exact]]) -> Array:
    return functools.reduce(operator.add, (x * _mask(holds) for x, holds in terms))


def _mask(holds: Exact) -> Exact:
    return exact.without_repeats(np.asarray(holds, dtype=np.int64))


def _one_hot(steps: Sequence[Array]) -> list[Array]:
    return [1 - steps[0], *itertools.starmap(operator.sub, itertools.pairwise(steps)), steps[-1]]


def _combined(less: Array, equal: Array) -> Order:
    """Take the order of each digit, along the last axis, to that of the whole."""
    less, equal = _indicator(less), _indicator(equal)
    while half := less.shape[-1] // 2:
        is_tied = equal[..., half:]
        less = _indicator(is_tied * less[..., :half] + less[..., half:])
        equal = is_tied * equal[..., :half]
    return Order(less[..., 0], equal[..., 0])


def _indicator(x: Array) -> Array:
    return x.with_dtype(Integer((0, 1)))
