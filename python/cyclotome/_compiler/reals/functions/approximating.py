"""Replaces each function of a graph by an approximation, with its share of the tolerance.

A node's weight is how much of what is allowed an error of 1 in each of its elements would use up.
It is found from the results backwards, and so a function is approximated before those that it
depends on, whose weights its slope decides. Each of k functions gets the accuracy 1 / (k * weight).
"""

from __future__ import annotations

import math
from collections import defaultdict
from dataclasses import replace

import numpy as np

from ...._base import intervals
from ...._base.errors import ParameterError
from ...._base.progress import advance
from ...._base.reals import Floats
from ...._circuits.approximations.functions import RealFunction, show
from ...._circuits.approximations.methods import Application, Approximation
from ...._ir.graph import Graph, Node, Op
from ...passes.common import share_common_values
from ...passes.ranges import MOVES, infer, infer_ranges
from ...passes.views import simplify_views
from ..deviations import REACH_PER_SOURCE, magnitudes, passed_on
from ..refusals import place_of
from .chains import fuse_functions, is_by_scalar

_ROOM = 1.1  # for the products of errors, which weights leave out
_FLOAT64_ACCURACY = 2.0**-48
_MAX_RELATIVE_ERROR = 1 / 16  # even of a function that hardly counts


def approximate_functions(graph: Graph, allowed: Floats) -> Graph:
    """Return a graph with no `Op.FUNCTION`, given the error that this may add to each result."""
    graph = infer_ranges(share_common_values(simplify_views(graph)))
    graph = fuse_functions(graph, float(allowed.min()))
    chosen, uses = _choose(graph, allowed), graph.uses()
    nodes: list[Node] = []
    new: dict[Node, Node] = {}
    for old in graph.nodes:
        node = replace(old, operands=tuple(new[x] for x in old.operands))
        if old in chosen:
            nodes += _into_window(node, chosen[old])
            application = Application(chosen[old], old.interval)
            node = replace(node, op=Op.APPROXIMATION, operands=(nodes[-1],), argument=application)
        elif _is_multiple(node) and uses[old.operands[0]] == 1:
            (x,), factor = node.operands, float(node.argument.flat[0])
            application = Application(
                x.argument.approximation, old.interval, x.argument.factor * factor
            )
            node = replace(x, argument=application, bounds=old.bounds)
        nodes.append(node)
        new[old] = node
    return Graph(tuple(nodes), tuple(new[x] for x in graph.results)).without_dead_nodes()


def approximation_error(node: Node, _: object) -> float:
    """Return what a node adds, for `deviations`. That is against the function in float64."""
    return float(node.argument.bound.error) if node.op is Op.APPROXIMATION else 0.0


def _is_multiple(node: Node) -> bool:
    is_product = node.op is Op.MULTIPLY_PLAIN and node.operands[0].op is Op.APPROXIMATION
    return is_product and is_by_scalar(node)


def _into_window(function: Node, approximation: Approximation) -> list[Node]:
    """Map its argument onto [-1, 1] by nodes of their own, which may fold into earlier ones."""
    centre, radius = approximation.window
    shifted = Node.of(Op.ADD_PLAIN, function.operands, np.array(-centre, float), function.source)
    scaled = Node.of(Op.MULTIPLY_PLAIN, [shifted], np.array(1 / radius), function.source)
    infer(shifted)
    infer(scaled)
    return [shifted, scaled]


def _choose(graph: Graph, allowed: Floats) -> dict[Node, Approximation]:
    count = sum(node.op is Op.FUNCTION for node in graph.nodes)
    inexact = set[Node]()
    for node in graph.nodes:
        if node.op is Op.FUNCTION or not inexact.isdisjoint(node.operands):
            inexact.add(node)
    weights: defaultdict[Node, float] = defaultdict(float)
    for result, limit in zip(graph.results, allowed.tolist(), strict=True):
        weights[result] = max(weights[result], 1 / limit if limit else math.inf)
    chosen = {}
    for node in filter(inexact.__contains__, reversed(graph.nodes)):
        weight = weights[node]
        if node.op is Op.FUNCTION:
            chosen[node] = found = _approximation_of(node, count * weight)
            _, slope, reach = found.bound
            weights[node.operands[0]] += max(weight * slope, _ROOM / (REACH_PER_SOURCE * reach))
        else:
            for x in inexact.intersection(node.operands) if weight else ():
                weights[x] += weight * _gain(node, x)
    return chosen


@np.errstate(all="ignore")
def _gain(node: Node, operand: Node) -> float:
    """Return the largest error of a node, for an error of 1 in each element of one operand."""
    if node.op in MOVES or not node.size:
        return 1
    sizes = list(map(magnitudes, node.operands))
    errors = [np.full((1,) * len(x.shape), float(x is operand)) for x in node.operands]
    return float(np.nan_to_num(passed_on(node, sizes, errors), nan=np.inf, posinf=np.inf).max())


def _approximation_of(node: Node, weight: float) -> Approximation:
    advance()
    domain, size = node.operands[0].interval, intervals.magnitude(node.interval)
    accuracy = 1 / max(weight, 1 / (_MAX_RELATIVE_ERROR * max(size, 1)))
    function: RealFunction = node.argument
    if accuracy > 0 and (found := function.approximate(domain, accuracy)):
        return found
    fault = "The range holds a pole or a jump, or it is too wide for that accuracy."
    if not accuracy > _FLOAT64_ACCURACY * size:
        fault += f" Beside values as large as {size:.3g}, float64 has too few digits for it."
    raise ParameterError(
        f"This {function.name} has an argument in the range {show(domain)}, and no polynomials "
        f"come within {accuracy:.2g} of it there, as the tolerance needs. {fault} Narrow the "
        f"inputs' ranges, or give a larger tolerance.{place_of(node)}"
    )
