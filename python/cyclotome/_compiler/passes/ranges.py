"""Bounds on each element of each value, by interval arithmetic."""

from __future__ import annotations

import functools
import math
from collections.abc import Callable

import numpy as np

from ..._base import exact, ranges
from ..._base.ranges import Range
from ..._base.values import Exact
from ..._ir.graph import Bounds, Graph, Node, Op

_MAX_TERMS = 2**20  # of a matrix product's bounds, beyond which its rows share theirs
_MAX_DISTINCT = 64  # ranges on which a polynomial is bounded one by one


def infer_ranges(graph: Graph) -> Graph:
    """Fill in the bounds of every node, or narrow those that it has."""
    for node in [] if graph.modulus else graph.nodes:
        infer(node)
    return graph


def infer(node: Node) -> None:
    """Narrow a node's bounds to what those of its operands allow."""
    if node.op is not Op.INPUT:
        narrow(node, _by_rule(node) if node.size else of_range((0, 0)))


def narrow(node: Node, bounds: Bounds) -> None:
    """Note further bounds that hold for a node."""
    low, high = bounds
    if node.bounds and node.size:
        low, high = exact.maximum(low, node.bounds[0]), exact.minimum(high, node.bounds[1])
    node.bounds = exact.without_repeats(low), exact.without_repeats(high)


def of_range(ends: Range) -> Bounds:
    return exact.array(ends[0]), exact.array(ends[1])


def _by_rule(node: Node) -> Bounds:
    xs, argument = node.operands, node.argument
    (low, high), *others = map(_bounds, xs)
    match node.op:
        case Op.ZEROS:
            return of_range((0, 0))
        case Op.VIEW | Op.TAKE:
            return _each_end(
                lambda x: (
                    x.reshape(()) if x.size == 1 else np.broadcast_to(x, xs[0].shape).flat[argument]
                ),
                (low, high),
            )
        case Op.CONCATENATE:
            parts = [[np.broadcast_to(end, x.shape) for end in _bounds(x)] for x in xs]
            lows, highs = zip(*parts, strict=True)
            return np.concatenate(lows, argument), np.concatenate(highs, argument)
        case Op.ADD:
            return _add((low, high), others[0])
        case Op.SUBTRACT if xs[0] is xs[1]:
            return of_range((0, 0))
        case Op.SUBTRACT:
            return _add((low, high), (exact.negate(others[0][1]), exact.negate(others[0][0])))
        case Op.ADD_PLAIN | Op.SUBTRACT_PLAIN:
            term = argument if node.op is Op.ADD_PLAIN else exact.negate(argument)
            return _add((low, high), (term, term))
        case Op.MULTIPLY_PLAIN:
            return _multiply((low, high), (argument,))
        case Op.PRODUCT:
            return functools.reduce(_multiply, others, (low, high))
        case Op.PRODUCTS:
            return functools.reduce(_add, map(_product, xs[::2], xs[1::2]))
        case Op.SUM:
            return _each_end(lambda x: _sum_last_axis(x, xs[0].shape[1]), (low, high))
        case Op.MATMUL_PLAIN:
            return _times_plain((low, high), argument)
        case Op.MATMUL:
            return _row_products((low, high), others[0], xs[0].shape[1])
        case Op.POLYNOMIAL:
            return _by_range(functools.partial(ranges.of_polynomial, dict(argument)), low, high)
        case Op.LOOKUP:
            return _by_range(argument.range_on, low, high)
    raise AssertionError(node.op)


def _bounds(node: Node) -> Bounds:
    """Return a node's bounds, with as many axes as it has."""
    assert node.bounds
    return _each_end(lambda x: x.reshape((1,) * (len(node.shape) - x.ndim) + x.shape), node.bounds)


def _each_end(function: Callable[[Exact], Exact], bounds: Bounds) -> Bounds:
    return exact.array(function(bounds[0])), exact.array(function(bounds[1]))


def _add(a: Bounds, b: Bounds) -> Bounds:
    return exact.add(a[0], b[0]), exact.add(a[1], b[1])


def _multiply(a: Bounds, b: tuple[Exact, ...]) -> Bounds:
    corners = [exact.multiply(x, y) for x in a for y in b]
    return functools.reduce(exact.minimum, corners), functools.reduce(exact.maximum, corners)


def _product(x: Node, y: Node) -> Bounds:
    if x is not y:
        return _multiply(_bounds(x), _bounds(y))
    (low, high), zero = _bounds(x), exact.array(0)
    least = exact.maximum(exact.maximum(low, exact.negate(high)), zero)
    return _each_end(
        lambda z: exact.multiply(z, z), (least, exact.maximum(high, exact.negate(low)))
    )


def _sum_last_axis(end: Exact, length: int) -> Exact:
    return exact.multiply(exact.total(end, -1), exact.array(length // end.shape[-1]))


def _times_plain(bounds: Bounds, weights: Exact) -> Bounds:
    low, high = (np.broadcast_to(end, (len(end), len(weights))) for end in bounds)
    above, below = np.maximum(weights, 0), np.minimum(weights, 0)
    return _add(
        (exact.matmul(low, above), exact.matmul(high, above)),
        (exact.matmul(high, below), exact.matmul(low, below)),
    )


def _row_products(a: Bounds, b: Bounds, inner: int) -> Bounds:
    if math.prod(max(map(len, x)) for x in (a, b)) * inner > _MAX_TERMS:
        a, b = ((low.min(0, keepdims=True), high.max(0, keepdims=True)) for low, high in (a, b))
    terms = _multiply(_each_end(lambda x: x[:, None], a), b)
    return _each_end(lambda x: _sum_last_axis(x, inner), terms)


def _by_range(rule: Callable[[Range], Range], low: Exact, high: Exact) -> Bounds:
    """Apply a rule to each element's range or, if too many of those differ, to their hull."""
    low, high = np.broadcast_arrays(low, high)
    own = list(zip(low.ravel().tolist(), high.ravel().tolist(), strict=True))
    if len(distinct := set(own)) > _MAX_DISTINCT:
        return of_range(rule(ranges.hull(*distinct)))
    images = {ends: rule(ends) for ends in distinct}
    lows, highs = zip(*map(images.__getitem__, own), strict=True)
    return exact.array(lows).reshape(low.shape), exact.array(highs).reshape(low.shape)
