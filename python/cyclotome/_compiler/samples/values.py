"""A graph's values on samples, and how small changes pass through it.

An array for a node has that node's axes last. Any axes before them broadcast.
"""

from __future__ import annotations

import functools
from collections.abc import Sequence

import numpy as np

from ..._base import intervals
from ..._base.intervals import Interval
from ..._base.reals import Floats
from ..._ir.graph import Node, Op, nodes_to_compute
from ..passes.evaluation import elementwise

_MAX_BYTES = 2**28  # of the values that are kept. The oldest make way, and are computed again.
_SECANT = 2.0**-20  # of an argument's size


class Values:
    """Computes each node on all samples, when it is first asked for."""

    def __init__(self, inputs: Sequence[Floats]) -> None:
        self._inputs, self._bytes = inputs, 0
        self._kept: dict[Node, Floats] = {}

    def __getitem__(self, node: Node) -> Floats:
        waiting = [node]
        for x in nodes_to_compute(waiting, self._kept):
            self._add(x, waiting)
        return self._kept[node]

    def hull(self, node: Node) -> Interval:
        return intervals.of_values(self[node])

    def _add(self, node: Node, waiting: Sequence[Node]) -> None:
        operands = [self._kept[x] for x in node.operands]
        values = self._inputs[node.argument] if node.op is Op.INPUT else evaluate(node, operands)
        if self._bytes > _MAX_BYTES:
            needed = {x for reader in waiting for x in reader.operands}
            spare = iter([x for x in self._kept if x not in needed])
            while self._bytes > _MAX_BYTES / 2 and (oldest := next(spare, None)):
                self._bytes -= self._kept.pop(oldest).nbytes
        self._kept[node] = values
        self._bytes += values.nbytes


@np.errstate(all="ignore")
def evaluate(node: Node, xs: Sequence[Floats]) -> Floats:
    argument, leading = node.argument, np.broadcast_shapes(*map(_leading, xs, node.operands))
    match node.op:
        case _ if node.op is Op.ZEROS or not node.size:
            return np.zeros(leading + node.shape)
        case Op.VIEW | Op.TAKE:
            return np.asarray(xs[0].reshape(*leading, -1)[..., argument])
        case Op.CONCATENATE:
            parts = map(np.broadcast_to, xs, (leading + x.shape for x in node.operands))
            return np.concatenate(list(parts), argument % len(node.shape) + len(leading))
        case Op.PICK:
            return np.asarray((xs[0] * xs[1]).sum(axis=-1))
        case Op.SUM:
            return np.asarray(xs[0].sum(axis=-1))
        case Op.MATMUL_PLAIN:
            return np.asarray(np.tensordot(xs[0], argument.astype(np.float64), 1))
        case Op.CONVOLUTION:
            return np.asarray(argument.apply(xs[0], argument.weights.astype(np.float64)))
        case Op.MATMUL:
            return xs[0] @ xs[1].swapaxes(-1, -2)
        case Op.STEPS:
            encoding, number = argument
            return np.asarray(encoding.encode(np.rint(xs[0]).astype(np.int64))[number], np.float64)
        case Op.RETRIEVE:
            rows = argument.take(np.rint(xs[0]).astype(np.int64), axis=0, mode="clip")
            return np.asarray(rows, dtype=np.float64)
    aligned = [_aligned(x, operand, node) for x, operand in zip(xs, node.operands, strict=True)]
    return np.broadcast_to(elementwise(node.op, argument, aligned), leading + node.shape)


@np.errstate(all="ignore")
def change(node: Node, xs: Sequence[Floats], changes: Sequence[Floats | None]) -> Floats:
    """Return that of a node, to first order, for those of its operands. None stands for 0."""
    given = [(i, dx) for i, dx in enumerate(changes) if dx is not None]
    match node.op:
        case Op.PRODUCT | Op.MATMUL:
            return functools.reduce(
                np.add, (evaluate(node, [*xs[:i], dx, *xs[i + 1 :]]) for i, dx in given)
            )
        case Op.PRODUCTS:
            pairs = ((dx, node.operands[i], xs[i ^ 1], node.operands[i ^ 1]) for i, dx in given)
            total = sum(_aligned(dx, a, node) * _aligned(y, b, node) for dx, a, y, b in pairs)
        case Op.ADD_PLAIN | Op.SUBTRACT_PLAIN:
            total = _aligned(given[0][1], node.operands[0], node)
        case Op.FUNCTION | Op.POLYNOMIAL:
            return _slope(node, xs[0]) * given[0][1]
        case _:
            zeros = (np.zeros(x.shape) for x in node.operands)
            pairs_or_zeros = zip(changes, zeros, strict=True)
            return evaluate(node, [zero if dx is None else dx for dx, zero in pairs_or_zeros])
    return np.broadcast_to(total, _leading(given[0][1], node.operands[given[0][0]]) + node.shape)


def _slope(node: Node, x: Floats) -> Floats:
    """Take a secant that stays within the argument's range. A jump has no slope."""
    if node.op is Op.FUNCTION and not node.argument.is_continuous:
        return np.zeros(())
    low, high = node.operands[0].interval
    step = _SECANT * (abs(x) + _SECANT * (high - low))
    left, right = (
        np.maximum(x - step, np.minimum(low, x)),
        np.minimum(x + step, np.maximum(high, x)),
    )
    rise = evaluate(node, [right]) - evaluate(node, [left])
    return np.where(right > left, rise / (right - left), 0)


def _leading(x: Floats, node: Node) -> tuple[int, ...]:
    return x.shape[: x.ndim - len(node.shape)]


def _aligned(x: Floats, operand: Node, node: Node) -> Floats:
    """Give an operand as many axes of its own as its reader has."""
    ones = (1,) * (len(node.shape) - len(operand.shape))
    return x.reshape(_leading(x, operand) + ones + operand.shape)
