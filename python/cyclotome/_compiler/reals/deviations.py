"""How far a graph's values may lie from the exact ones, when each node adds an error of its own.

That bounds the roundings of the user's function in float64, and those of folded constants. The
bounds are those of Higham, Accuracy and Stability of Numerical Algorithms, chapters 3 and 5.
"""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from ..._base.intervals import EPSILON
from ..._base.reals import Floats
from ..._circuits.approximations.reductions import ReducedPower
from ..._ir.graph import Graph, Node, Op
from ..._ir.program import is_fractional
from ..passes.ranges import MOVES, REALS, magnitudes, moved, with_all_axes

# Gives the error that a node adds to each element, from the magnitudes of its operands.
OwnError = Callable[[Node, Sequence[Floats]], Any]

UNIT_ROUNDOFF = EPSILON / 2
_MARGIN = 1 + 2.0**-20  # for the roundings of these bounds themselves


@np.errstate(all="ignore")
def deviations(graph: Graph, own_error: OwnError, are_roundings: bool = True) -> dict[Node, Floats]:
    """Bound the error of each element of each node, which must have its bounds."""
    usual = functools.partial(passed_on, are_roundings=are_roundings)
    passing = _passed_on_in_float64 if own_error is float64_rounding else usual
    errors: dict[Node, Floats] = {}
    for node in graph.nodes:
        inherited = [errors[x] for x in node.operands]
        sizes = [magnitudes(x) + error for x, error in zip(node.operands, inherited, strict=True)]
        error = own_error(node, sizes) if node.size else 0.0
        if node.size and any(map(np.any, inherited)):
            error = error + passing(node, sizes, inherited)
        errors[node] = with_all_axes(np.asarray(error * _MARGIN), node)
    return errors


def of_results(graph: Graph, own_error: OwnError) -> Floats:
    """Return the largest deviation within each result."""
    errors = deviations(graph, own_error)
    return np.nan_to_num(
        [errors[x].max(initial=0) for x in graph.results], nan=np.inf, posinf=np.inf
    )


def float64_rounding(node: Node, sizes: Sequence[Floats]) -> Any:
    """Return the error of one operation in NumPy, whatever the order of its sums."""
    if not node.is_real:
        return 0.0
    match node.op:
        case Op.MULTIPLY_PLAIN if is_fractional(node.argument):
            roundings = 2  # it may stand for a division
        case Op.ADD | Op.SUBTRACT | Op.ADD_PLAIN | Op.SUBTRACT_PLAIN | Op.MULTIPLY_PLAIN:
            return np.spacing(magnitudes(node) * _MARGIN) / 2
        case Op.PRODUCT | Op.PRODUCTS:
            roundings = len(sizes) - 1
        case Op.SUM | Op.MATMUL | Op.MATMUL_PLAIN:
            roundings = node.operands[0].shape[1]
        case Op.CONVOLUTION:
            roundings = node.argument.window
        case Op.POLYNOMIAL:
            roundings = 2 * max((degree for degree, _ in node.argument), default=0)
        case _:
            return 0.0
    return roundings * UNIT_ROUNDOFF * gross(node, sizes, node.constants)


def gross(node: Node, sizes: Sequence[Floats], argument: Any) -> Any:
    """Add up the magnitudes of a node's terms, for operands of these sizes and this constant."""
    match node.op:
        case Op.MULTIPLY_PLAIN:
            return sizes[0] * abs(REALS.up.array(argument))
        case Op.PRODUCT:
            return functools.reduce(np.multiply, sizes)
        case Op.PRODUCTS:
            return sum(map(np.multiply, sizes[::2], sizes[1::2]))
        case Op.SUM:
            return _whole_rows(sizes[0], node).sum(axis=1)
        case Op.MATMUL:
            return _whole_rows(sizes[0], node) @ _whole_rows(sizes[1], node).T
        case Op.MATMUL_PLAIN:
            return _whole_rows(sizes[0], node) @ abs(REALS.up.array(argument))
        case Op.CONVOLUTION:
            return node.argument.apply(sizes[0], abs(REALS.up.array(argument)))
        case Op.POLYNOMIAL:
            return sum(abs(float(c)) * sizes[0] ** degree for degree, c in argument)
    raise AssertionError(node.op)


def passed_on(
    node: Node, sizes: Sequence[Floats], errors: Sequence[Floats], are_roundings: bool = True
) -> Any:
    """Return what becomes of the operands' errors. Their sizes include those."""
    if node.op in MOVES:
        return moved(node, errors)
    match node.op:
        case Op.ZEROS:
            return 0.0
        case Op.ADD | Op.SUBTRACT | Op.ADD_PLAIN | Op.SUBTRACT_PLAIN | Op.COMPACT | Op.RERANDOMIZE:
            return sum(errors)
        case Op.CHECK:
            return errors[0]
        case Op.RESTART:
            return np.where(errors[0] <= node.argument.deviation, 0, np.inf)
        case Op.APPROXIMATION:
            (_, slope, reach), share = node.argument.bound, node.argument.approximation.reach_share
            limit = reach * ((1 - share) / 3 if are_roundings else share)
            return np.where(errors[0] <= limit, slope * errors[0], np.inf)
        case Op.POLYNOMIAL:
            slope = [(degree - 1, degree * c) for degree, c in node.argument if degree]
            return gross(node, sizes, slope) * errors[0]
        case Op.PRODUCT:
            size, error = sizes[0], errors[0]
            for its_size, its_error in zip(sizes[1:], errors[1:], strict=True):
                size, error = size * its_size, size * its_error + error * its_size
            return error
        case Op.PRODUCTS | Op.MATMUL:
            firsts, seconds = list(sizes), list(sizes)
            firsts[::2], seconds[1::2] = errors[::2], errors[1::2]
            return gross(node, firsts, None) + gross(node, seconds, None)
    return gross(node, errors, node.constants)


def _passed_on_in_float64(node: Node, sizes: Sequence[Floats], errors: Sequence[Floats]) -> Any:
    """NumPy takes the true root, which moves by at most the root of its argument's error."""
    by_slope = passed_on(node, sizes, errors)
    root = node.argument.approximation if node.op is Op.APPROXIMATION else None
    if not (isinstance(root, ReducedPower) and 0 < root.exponent < 1):
        return by_slope
    by_root = abs(node.argument.factor) * (errors[0] * root.window.radius) ** root.exponent
    return np.minimum(by_slope, by_root)


def _whole_rows(values: Floats, node: Node) -> Floats:
    return np.broadcast_to(values, (len(values), node.operands[0].shape[1]))
