"""Arithmetic element by element."""

from __future__ import annotations

import functools
import operator
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._circuits.linear_maps import folded_map
from .._ir.builder import Algorithm, Builder
from .._ir.packed import Packed
from .._ir.program import Vector, Wired, is_fractional
from .moves import in_common_layout

# operator.add, operator.sub or operator.mul.
Operation = Callable[[Any, Any], Any]


def padding_of(operation: Operation, a: int | None, b: int | None) -> int | None:
    """Return what an operation leaves in the unused slots, if that is known and of modest size."""
    if operation is operator.mul and 0 in (a, b):
        return 0
    result = None if a is None or b is None else operation(a, b)
    return None if result is None or result.bit_length() > 256 else result


def add(builder: Builder, a: Wired, b: Wired, operation: Operation = operator.add) -> Wired:
    """Return the sum or the difference."""

    def finish(builder: Builder, a: Wired, b: Wired) -> Wired:
        pairs = zip(a.blocks, b.blocks, strict=True)
        blocks = tuple(builder.weighted_sum([(x, 1), (y, operation(0, 1))]) for x, y in pairs)
        return Packed(blocks, a.layout, padding_of(operation, a.padding, b.padding))

    return in_common_layout(builder, [a, b], np.broadcast_shapes(a.shape, b.shape), finish)


def add_padded(builder: Builder, a: Wired, b: Wired, is_own: NDArray[np.bool_]) -> Wired:
    """Return the sum, where b is 0 but for some elements. Only those need to move to a's layout."""

    def by_moving(builder: Builder, a: Wired, b: Wired) -> Wired:
        terms = (a.places[is_own], b.places[is_own], np.ones((), dtype=np.int64))
        return add(builder, a, folded_map(builder, b, a.layout, terms))

    return builder.cheapest([add] if a.layout == b.layout else [add, by_moving], a, b)


def products(builder: Builder, *factors: Wired, then_drop: bool = False) -> Wired:
    """Return ``factors[0] * factors[1] + factors[2] * factors[3] + ...``."""

    def finish(builder: Builder, *xs: Wired) -> Wired:
        columns = zip(*(x.blocks for x in xs), strict=True)
        blocks = tuple(builder.products(_in_pairs(column), then_drop) for column in columns)
        paddings = (padding_of(operator.mul, a.padding, b.padding) for a, b in _in_pairs(xs))
        padding = functools.reduce(functools.partial(padding_of, operator.add), paddings)
        return Packed(blocks, xs[0].layout, padding)

    return in_common_layout(
        builder, factors, np.broadcast_shapes(*{x.shape for x in factors}), finish
    )


def _in_pairs(items: tuple[Any, ...]) -> Iterable[tuple[Any, Any]]:
    return zip(items[::2], items[1::2], strict=True)


def with_scalar(builder: Builder, x: Wired, operation: Operation, y: Any) -> Wired:
    """Return ``operation(x, y)``, which adds far less noise than a plain vector would.

    On complex slots, zeros in the unused slots are kept. Any other padding would be known only as a
    rounded float, whose error no bound counts, and a sum over the padding would multiply it.
    """
    if operation is operator.mul and _clears_for_free(x, y):
        return with_plain(builder, x, operation, np.asarray(y))
    if operation is operator.mul:
        blocks = tuple(builder.weighted_sum([(block, y)]) for block in x.blocks)
    elif builder.cube.is_complex and y and x.padding == 0 and not x.layout.is_full:
        return with_plain(builder, x, operation, np.asarray(y))
    else:
        blocks = tuple(builder.add_scalar(block, operation(0, y)) for block in x.blocks)
    if builder.cube.is_complex:
        has_zeros = x.padding == 0 or (operation is operator.mul and not y)
        return Packed(blocks, x.layout, 0 if has_zeros else None)
    return Packed(blocks, x.layout, padding_of(operation, x.padding, y))


def with_plain(builder: Builder, x: Wired, operation: Operation, y: NDArray[Any]) -> Wired:
    """Return ``operation(x, y)``, for a plain array that broadcasts to x's shape."""
    layout = x.layout
    pairs = zip(x.blocks, layout.scatter(y), strict=True)
    if operation is not operator.mul:
        subtract = operation is operator.sub
        terms = ((block, (Vector.of(layout.period, row), subtract)) for block, row in pairs)
        blocks = tuple(builder.emit("add_plain", [block], term)[0] for block, term in terms)
        return Packed(blocks, layout, x.padding)

    # If y is constant within each block, multiply by scalars. Whole ones spend no level.
    scalars = np.zeros(layout.count, dtype=y.dtype)
    scalars[layout.blocks] = y
    if (scalars[layout.blocks] == y).all() and not _clears_for_free(x, scalars):
        multiples = zip(x.blocks, scalars.tolist(), strict=True)
        blocks = tuple(builder.weighted_sum([multiple]) for multiple in multiples)
        return Packed(blocks, layout, 0 if x.padding == 0 else None)
    blocks = tuple(builder.plain_sum([(b, Vector.of(layout.period, row))]) for b, row in pairs)
    return Packed(blocks, layout, 0)


def _clears_for_free(x: Wired, scalars: Any) -> bool:
    """For the level that a fraction takes, a vector would also clear the unused slots."""
    return x.padding is None and not x.layout.is_full and is_fractional(scalars)


def each_block(builder: Builder, x: Wired, step: str, argument: object) -> Wired:
    """Apply a step that keeps the plaintext, such as a modulus switch, to each block."""
    blocks = tuple(builder.emit(step, [block], argument)[0] for block in x.blocks)
    return Packed(blocks, x.layout, x.padding)


def then_rescale(builder: Builder, *operands: Wired, algorithm: Algorithm) -> Wired:
    """End an operation on complex slots, so that no later ones rescale a block again and again."""
    return each_block(builder, algorithm(builder, *operands), "rescale", None)
