"""Replaces each function of a graph by an approximation, with its share of the tolerance."""

from __future__ import annotations

import math
from collections import Counter
from dataclasses import replace

import numpy as np

from ...._base.reals import Floats
from ...._circuits.approximations.methods import Application, Approximation
from ...._ir.graph import Graph, Node, Op, Restart
from ...passes.chains import fuse_functions, is_by_scalar
from ...passes.common import share_common_values
from ...passes.ranges import infer, infer_ranges
from ...passes.views import simplify_views
from ...samples.growth import Growth
from ..deviations import deviations, float64_rounding
from .shares import Shares

# Of a restart's limit, for each of float64, folded constants and the client's centring. They get
# more if they need it.
_ROUNDINGS_SHARE = 1 / 48


def simplify_functions(graph: Graph, tolerance: float) -> Graph:
    return fuse_functions(infer_ranges(share_common_values(simplify_views(graph))), tolerance)


def approximate_functions(graph: Graph, allowed: Floats, growth: Growth) -> tuple[Graph, Floats]:
    """Return a graph with no `Op.FUNCTION`, given the error that this may add to each result.

    Also return the error that it does add, with all that is measured.
    """
    shares, uses = Shares(graph, allowed, growth), graph.uses()
    nodes: list[Node] = []
    new: dict[Node, Node] = {}
    for old in graph.nodes:
        node = replace(old, operands=tuple(new[x] for x in old.operands))
        if old.op is Op.RESTART:
            node.argument = Restart(math.inf, shares.limits[old])
        elif approximation := shares.approximations.get(old):
            notes = [new[x] for x in _notes_before(old, uses)]
            nodes = [x for x in nodes if x not in notes] if notes else nodes
            nodes += _into_window(node, notes, approximation)
            application = Application(approximation, old.interval)
            node = replace(node, op=Op.APPROXIMATION, operands=(nodes[-1],), argument=application)
        elif _is_multiple(node) and uses[old.operands[0]] == 1:
            (x,), factor = node.operands, float(node.argument.flat[0])
            application = Application(
                x.argument.approximation, old.interval, x.argument.factor * factor
            )
            node = replace(x, argument=application, bounds=old.bounds)
        nodes.append(node)
        new[old] = node
    graph = Graph(tuple(nodes), tuple(new[x] for x in graph.results)).without_dead_nodes()
    return graph, _settle_deviations(graph) + shares.measured


def _settle_deviations(graph: Graph) -> Floats:
    """Return the results' deviations, and leave each restart what its own does not use up."""
    errors = deviations(graph, _approximation_error, are_roundings=False)
    in_float64 = deviations(graph, float64_rounding)
    for node in graph.nodes:
        if node.op is Op.RESTART:
            (x,), limit = node.operands, node.argument.noise
            used, needed = float(errors[x].max()), 2 * float(in_float64[x].max())
            roundings = max(_ROUNDINGS_SHARE * limit, min((limit - used) / 4, needed))
            node.argument = Restart(roundings, max(limit - used - 3 * roundings, 0))
    return np.nan_to_num([errors[x].max(initial=0) for x in graph.results], nan=np.inf)


def _approximation_error(node: Node, _: object) -> float:
    """That is against the function in float64."""
    return float(node.argument.bound.error) if node.op is Op.APPROXIMATION else 0.0


def _is_multiple(node: Node) -> bool:
    is_product = node.op is Op.MULTIPLY_PLAIN and node.operands[0].op is Op.APPROXIMATION
    return is_product and is_by_scalar(node)


def _notes_before(function: Node, uses: Counter[Node]) -> list[Node]:
    """Return the checks and restarts that only a function reads, in their order."""
    notes, x = list[Node](), function.operands[0]
    while x.op in (Op.CHECK, Op.RESTART) and uses[x] == 1:
        notes.insert(0, x)
        x = x.operands[0]
    return notes


def _into_window(function: Node, notes: list[Node], approximation: Approximation) -> list[Node]:
    """Map its argument onto [-1, 1] by nodes of their own, which may fold into earlier ones.

    The checks and restarts that would stand in their way come after them.
    """
    (centre, radius), source = approximation.window, function.source
    nodes = [
        Node.of(Op.ADD_PLAIN, [*notes, function][0].operands, np.array(-centre, float), source)
    ]
    nodes.append(Node.of(Op.MULTIPLY_PLAIN, nodes, np.array(1 / radius), source))
    for note in notes:
        if note.op is Op.CHECK:
            argument = note.argument.mapped(1 / radius, -centre / radius)
        else:
            argument = Restart(math.inf, note.argument.noise / radius)
        nodes.append(Node.of(note.op, nodes[-1:], argument, source))
    for node in nodes:
        infer(node)
    return nodes
