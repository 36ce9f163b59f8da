"""Arithmetic element by element."""

from __future__ import annotations

import functools
import operator
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .circuit import Circuit, Vector, Wired
from .layout import Packed
from .moves import meet

# operator.add, operator.sub or operator.mul.
Operation = Callable[[Any, Any], Any]


def padding_of(operation: Operation, a: int | None, b: int | None) -> int | None:
    """Return what an operation leaves in the unused slots, if that is known and of modest size."""
    if operation is operator.mul and 0 in (a, b):
        return 0
    result = None if a is None or b is None else operation(a, b)
    return None if result is None or result.bit_length() > 256 else result


def add(circuit: Circuit, a: Wired, b: Wired, operation: Operation = operator.add) -> Wired:
    """Return the sum or the difference."""

    def finish(circuit: Circuit, a: Wired, b: Wired) -> Wired:
        pairs = zip(a.blocks, b.blocks, strict=True)
        blocks = tuple(circuit.weighted_sum([(x, 1), (y, operation(0, 1))]) for x, y in pairs)
        return Packed(blocks, a.layout, padding_of(operation, a.padding, b.padding))

    return meet(circuit, [a, b], np.broadcast_shapes(a.shape, b.shape), finish)


def products(circuit: Circuit, *factors: Wired, onward: bool = False) -> Wired:
    """Return ``factors[0] * factors[1] + factors[2] * factors[3] + ...``."""

    def finish(circuit: Circuit, *xs: Wired) -> Wired:
        columns = zip(*(x.blocks for x in xs), strict=True)
        blocks = tuple(circuit.products(_in_pairs(column), onward) for column in columns)
        paddings = (padding_of(operator.mul, a.padding, b.padding) for a, b in _in_pairs(xs))
        padding = functools.reduce(functools.partial(padding_of, operator.add), paddings)
        return Packed(blocks, xs[0].layout, padding)

    return meet(circuit, factors, np.broadcast_shapes(*{x.shape for x in factors}), finish)


def _in_pairs(items: tuple[Any, ...]) -> Iterable[tuple[Any, Any]]:
    return zip(items[::2], items[1::2], strict=True)


def with_scalar(circuit: Circuit, x: Wired, operation: Operation, scalar: int) -> Wired:
    """Return ``operation(x, scalar)``, which adds far less noise than a plain vector would."""
    if operation is operator.mul:
        blocks = tuple(circuit.weighted_sum([(block, scalar)]) for block in x.blocks)
    else:
        blocks = tuple(circuit.add_scalar(block, operation(0, scalar)) for block in x.blocks)
    return Packed(blocks, x.layout, padding_of(operation, x.padding, scalar))


def with_plain(circuit: Circuit, x: Wired, operation: Operation, values: NDArray[Any]) -> Wired:
    """Return ``operation(x, values)``, for values that broadcast to x's shape."""
    layout = x.layout
    pairs = zip(x.blocks, layout.scatter(values), strict=True)
    if operation is not operator.mul:
        subtract = operation is operator.sub
        terms = ((block, (Vector.of(layout.period, row), subtract)) for block, row in pairs)
        blocks = tuple(circuit.emit("add_plain", [block], term)[0] for block, term in terms)
        return Packed(blocks, layout, x.padding)

    # Where each block meets one value, as a column of its own does, scalars save the level.
    scalars = np.zeros(layout.count, dtype=values.dtype)
    scalars[layout.blocks] = values
    if (scalars[layout.blocks] == values).all():
        multiples = zip(x.blocks, scalars.tolist(), strict=True)
        blocks = tuple(circuit.weighted_sum([multiple]) for multiple in multiples)
        return Packed(blocks, layout, 0 if x.padding == 0 else None)
    blocks = tuple(circuit.plain_sum([(b, Vector.of(layout.period, row))]) for b, row in pairs)
    return Packed(blocks, layout, 0)


def each_block(circuit: Circuit, x: Wired, step: str, argument: object) -> Wired:
    """Return the same array, in what one step makes of each block."""
    blocks = tuple(circuit.emit(step, [block], argument)[0] for block in x.blocks)
    return Packed(blocks, x.layout, x.padding)


def scrub(circuit: Circuit, x: Wired) -> Wired:
    """Leave nothing in the unused slots for the key's holder to read, without spending a level.

    A known padding would give away the scalars that made it, and is taken off. A dirty one may hold
    partial sums, or the rest of the array that x is a view of, and is drowned in uniform values.
    """
    if x.padding == 0 or x.layout.is_full:
        return x
    period, blocks = x.layout.period, list(x.blocks)
    for i, used in enumerate(x.layout.scatter(np.ones((), dtype=bool))):
        if len(unused := np.flatnonzero(~used)):
            vector = Vector.of(period, np.ones(len(unused), dtype=np.int64), unused)
            blocks[i] = circuit.emit("clear", [blocks[i]], (vector, x.padding))[0]
    return Packed(tuple(blocks), x.layout, None if x.padding is None else 0)
