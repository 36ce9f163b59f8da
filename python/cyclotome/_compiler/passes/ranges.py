"""Bounds on each element of each value, by interval arithmetic: exact, or rounded outward."""

from __future__ import annotations

import functools
import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from ..._base import exact, intervals, ranges
from ..._base.intervals import Interval
from ..._base.ranges import Range
from ..._base.reals import Floats
from ..._ir.graph import Bounds, Graph, Node, Op
from .arithmetic import DOWN, UP, Arithmetic, Numbers

MOVES = (Op.VIEW, Op.TAKE, Op.CONCATENATE)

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
        is_real = node.is_real or _has_floats(node) or any(x.is_real for x in node.operands)
        rules = REALS if is_real else INTEGERS
        narrow(node, rules.of(node) if node.size else rules.read((0, 0)))


def narrow(node: Node, bounds: Bounds | Range | Interval) -> None:
    """Note further bounds that hold for a node. Floats among them make it real."""
    rules = REALS if node.is_real or np.asarray(bounds[0]).dtype.kind == "f" else INTEGERS
    low, high = rules.read(bounds)
    if node.bounds and node.size:
        known = rules.read(node.bounds)
        low, high = rules.read((np.maximum(low, known[0]), np.minimum(high, known[1])))
    node.bounds = exact.without_repeats(low), exact.without_repeats(high)


def hull_of(bounds: Bounds) -> Bounds:
    """Return the same bounds for every element."""
    low, high = bounds
    return np.asarray(low.min(), dtype=low.dtype), np.asarray(high.max(), dtype=high.dtype)


def moved(node: Node, values: Sequence[Numbers]) -> Numbers:
    """Do one of the `MOVES` on plain arrays, which broadcast to the shapes of its operands."""
    whole = [np.broadcast_to(x, y.shape) for x, y in zip(values, node.operands, strict=True)]
    if node.op is Op.CONCATENATE:
        return np.concatenate(whole, node.argument)
    if values[0].size == 1:
        return values[0].reshape(())
    return np.asarray(whole[0].flat[node.argument], dtype=values[0].dtype)


def with_all_axes(values: Numbers, node: Node) -> Numbers:
    return values.reshape((1,) * (len(node.shape) - values.ndim) + values.shape)


def magnitudes(node: Node) -> Floats:
    assert node.bounds
    low, high = REALS.read(node.bounds)
    return with_all_axes(np.asarray(np.maximum(-low, high)), node)


def whole_bounds(bounds: Bounds) -> Bounds:
    """Return as integers the bounds of values that are whole, though they may be held as reals."""
    if bounds[0].dtype.kind != "f":
        return bounds
    low, high = (np.frompyfunc(f, 1, 1) for f in (math.ceil, math.floor))
    return exact.array(low(bounds[0])), exact.array(high(bounds[1]))


def quotient_bounds(a: Bounds, b: Bounds) -> Bounds:
    """Bound ``x // y``, where no element of y changes its sign."""
    corners = [exact.floor_divide(x, y) for x in a for y in b]
    return _pick(np.min, *corners), _pick(np.max, *corners)


def _remainder_bounds(a: Bounds, b: Bounds) -> Bounds:
    """It lies between 0 and the divisor, and it is x less the quotient's multiple of that."""
    multiples = [exact.multiply(q, y) for q in quotient_bounds(a, b) for y in b]
    lows = [exact.add(a[0], exact.negate(x)) for x in multiples]
    highs = [exact.add(a[1], exact.negate(x)) for x in multiples]
    floor = _pick(np.min, exact.add(b[0], exact.array(1)), exact.array(0))
    ceiling = _pick(np.max, exact.add(b[1], exact.array(-1)), exact.array(0))
    return _pick(np.max, _pick(np.min, *lows), floor), _pick(np.min, _pick(np.max, *highs), ceiling)


def _pick(extreme: Callable[..., Any], *arrays: Numbers) -> Numbers:
    return exact.array(extreme(np.stack(np.broadcast_arrays(*arrays)), axis=0))


def _has_floats(node: Node) -> bool:
    if node.op in (Op.FUNCTION, Op.APPROXIMATION, Op.CHECK):
        return True
    if node.op is Op.LOOKUP:
        return bool(node.argument.is_real)
    if node.op is Op.POLYNOMIAL:
        return any(isinstance(coefficient, float) for _, coefficient in node.argument)
    return isinstance(node.constants, np.ndarray) and node.constants.dtype.kind == "f"


class Rules(NamedTuple):
    """The bounds of each operation, on integers or on reals."""

    down: Arithmetic  # for the lower ends
    up: Arithmetic
    of_polynomial: Callable[[dict[int, Any], Any], Any]

    def read(self, ends: Sequence[Any]) -> Bounds:
        return self.down.array(ends[0]), self.up.array(ends[1])

    def of(self, node: Node) -> Bounds:
        xs, argument = node.operands, node.argument
        first, *others = every = list(map(self._bounds, xs))
        match node.op:
            case Op.ZEROS:
                return self.read((0, 0))
            case Op.VIEW | Op.TAKE | Op.CONCATENATE:
                lows, highs = zip(*every, strict=True)
                return moved(node, lows), moved(node, highs)
            case Op.ADD:
                return self._add(first, others[0])
            case Op.SUBTRACT if xs[0] is xs[1]:
                return self.read((0, 0))
            case Op.SUBTRACT:
                return self._add(first, self._negate(others[0]))
            case Op.ADD_PLAIN | Op.SUBTRACT_PLAIN:
                term = self.read((argument, argument))
                return self._add(first, term if node.op is Op.ADD_PLAIN else self._negate(term))
            case Op.MULTIPLY_PLAIN:
                return self._multiply(first, self.read((argument, argument)))
            case Op.PRODUCT:
                return functools.reduce(self._multiply, every)
            case Op.PRODUCTS:
                return functools.reduce(self._add, map(self._product, xs[::2], xs[1::2]))
            case Op.SUM:
                return self._sum_last_axis(first, xs[0].shape[1])
            case Op.MATMUL_PLAIN:
                return self._times_plain(first, self.up.array(argument), _matrix_product)
            case Op.CONVOLUTION:
                return self._times_plain(first, self.up.array(argument.weights), argument.apply)
            case Op.MATMUL:
                return self._row_products(first, others[0], xs[0].shape[1])
            case Op.POLYNOMIAL:
                return self._by_range(functools.partial(self.of_polynomial, dict(argument)), first)
            case Op.LOOKUP:
                return self._by_range(argument.range_on, whole_bounds(first))
            case Op.LESS:
                return self.read((first[1] < 0, first[0] < 0))
            case Op.EQUAL:
                low, high = first
                return self.read(((low == 0) & (high == 0), (low <= 0) & (high >= 0)))
            case Op.SELECT:
                lows, highs = zip(*others, strict=True)
                return self.read((np.minimum(*lows), np.maximum(*highs)))
            case Op.PICK:
                low, high = others[0]
                return self.read((low.min(axis=-1), high.max(axis=-1)))
            case Op.RETRIEVE:
                return self.read((argument.min(axis=0), argument.max(axis=0)))
            case Op.QUOTIENT | Op.REMAINDER:
                rule = quotient_bounds if node.op is Op.QUOTIENT else _remainder_bounds
                return self.read(rule(whole_bounds(first), whole_bounds(others[0])))
            case Op.XOR | Op.STEPS:
                return self.read((0, 1))
            case Op.FUNCTION:
                return self.read(argument.image(*first))
            case Op.APPROXIMATION:
                return self.read(argument.image)
            case Op.CHECK:
                return self.read([np.clip(end, *argument.ensured) for end in first])
            case Op.COMPACT | Op.RERANDOMIZE | Op.RESTART:
                return first
        raise AssertionError(node.op)

    def _bounds(self, node: Node) -> Bounds:
        """Return a node's bounds, with as many axes as it has."""
        assert node.bounds
        low, high = node.bounds if node.is_real else self.read(node.bounds)
        return with_all_axes(low, node), with_all_axes(high, node)

    def _negate(self, a: Bounds) -> Bounds:
        return self.down.negate(a[1]), self.up.negate(a[0])

    def _add(self, a: Bounds, b: Bounds) -> Bounds:
        return self.down.add(a[0], b[0]), self.up.add(a[1], b[1])

    def _multiply(self, a: Bounds, b: Bounds) -> Bounds:
        def extreme(arithmetic: Arithmetic, pick: np.ufunc) -> Numbers:
            corners = (arithmetic.multiply(x, y) for x in a for y in ends)
            return functools.reduce(lambda x, y: arithmetic.array(pick(x, y)), corners)

        ends = b[:1] if np.array_equal(*b) else b
        return extreme(self.down, np.minimum), extreme(self.up, np.maximum)

    def _product(self, x: Node, y: Node) -> Bounds:
        for a, b in ((x, y), (y, x)) if self is REALS else ():
            if a.op is Op.MULTIPLY_PLAIN and a.operands[0] is b:  # a multiple of a square
                return self._multiply(self._product(b, b), self.read((a.argument, a.argument)))
        if x is not y:
            return self._multiply(self._bounds(x), self._bounds(y))
        low, high = ends = self._bounds(x)
        below, above = self._negate(ends)
        least = self.down.array(np.maximum(self.down.array(np.maximum(low, below)), 0))
        most = self.up.array(np.maximum(high, above))
        return self.read(
            (np.maximum(self.down.multiply(least, least), 0), self.up.multiply(most, most))
        )

    def _sum_last_axis(self, a: Bounds, length: int) -> Bounds:
        def total(arithmetic: Arithmetic, end: Numbers) -> Numbers:
            if (own := end.shape[-1]) == 1:
                return arithmetic.multiply(end[..., 0], arithmetic.array(length))
            return arithmetic.matmul(end, arithmetic.array(np.ones(own, dtype=np.int64)))

        return total(self.down, a[0]), total(self.up, a[1])

    def _times_plain(self, a: Bounds, weights: Numbers, apply: Callable[..., Numbers]) -> Bounds:
        (low, high), down, up = a, self.down.matmul, self.up.matmul
        above, below = np.maximum(weights, 0), np.minimum(weights, 0)
        return self._add(
            (apply(low, above, down), apply(high, above, up)),
            (apply(high, below, down), apply(low, below, up)),
        )

    def _row_products(self, a: Bounds, b: Bounds, inner: int) -> Bounds:
        if math.prod(max(map(len, x)) for x in (a, b)) * inner > _MAX_TERMS:
            a, b = ((low.min(0, keepdims=True), high.max(0, keepdims=True)) for low, high in (a, b))
        return self._sum_last_axis(self._multiply((a[0][:, None], a[1][:, None]), b), inner)

    def _by_range(self, rule: Callable[[Any], Any], a: Bounds) -> Bounds:
        """Apply a rule to each element's range or, if too many of those differ, to their hull."""
        low, high = np.broadcast_arrays(*a)
        own = list(zip(low.ravel().tolist(), high.ravel().tolist(), strict=True))
        if len(distinct := set(own)) > _MAX_DISTINCT:
            return self.read(rule(ranges.hull(*distinct)))
        images = {ends: rule(ends) for ends in distinct}
        lows, highs = self.read(tuple(zip(*map(images.__getitem__, own), strict=True)))
        return lows.reshape(low.shape), highs.reshape(low.shape)


def _matrix_product(x: Numbers, weights: Numbers, matmul: Callable[..., Numbers]) -> Numbers:
    return matmul(np.broadcast_to(x, (len(x), len(weights))), weights)


def _of_real_polynomial(terms: dict[int, float], ends: Interval) -> Interval:
    return intervals.apply(functools.partial(intervals.of_polynomial, terms), ends)


INTEGERS = Rules(exact, exact, ranges.of_polynomial)
REALS = Rules(DOWN, UP, _of_real_polynomial)
