"""How errors grow from step to step, as it is measured on the samples.

The graph is cut at some values. The error that reaches a cut is proved to be within a limit, and
then counts as 0. What it does to all that follows is measured instead.

A value's sensitivity to a cut is the sum of the sizes of its derivatives by the cut's elements.
If those change by independent Cauchy variables, it changes by one more, times that sum (Indyk,
Stable distributions, pseudorandom generators, embeddings, and data stream computation, 2006).
"""

from __future__ import annotations

import itertools
import math
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..._base import intervals
from ..._base.progress import advance
from ..._base.reals import Floats
from ..._circuits.approximations.functions import Threshold
from ..._ir.graph import PLAIN_ARITHMETIC, PLAIN_MAPS, Graph, Node, Op
from ..passes.ranges import MOVES, infer_ranges
from .fitting import NONLINEAR, nonlinear_ahead, path_from_origin
from .values import Values, change

SAFETY = 2  # by which inputs may be more sensitive than the samples

_FIRST_STEPS = 2  # the linear ones after the inputs, which need no restart
_LAST_STEPS = 2  # the nonlinear ones before the results, through which errors are proved too
_PROBES = 24  # whose geometric mean has a deviation of pi / 2 / sqrt(24), or 32%
_MIN_GROUPS, _MAX_GROUPS = 3, 64  # of cuts, beyond which neighbours are measured together
_MAX_WORK = 2**28  # elements of all nodes, samples and groups, beyond which the groups get fewer
_MAX_ELEMENTS = 2**20  # of all nodes, for the samples that are taken at once


class Growth(NamedTuple):
    """For each `Op.RESTART`: the factor for its limit at each later value that must be precise.

    The factors count in all other cuts, so that each may use up what that value is allowed.
    """

    factors: Mapping[Node, Mapping[Node, float]]
    last: Collection[Node]  # the cuts near the results, whose growth is proved too


def with_restarts(graph: Graph) -> Graph:
    """Cut a graph before its functions, its checks, and all but its last products.

    Between two layers of a network, the cut comes after the first one's function instead. The
    proved growth through the plain map would only add to the measured one.
    """
    ahead, conditions, cuts = nonlinear_ahead(graph), _conditions(graph), set[Node]()
    layers_ahead = nonlinear_ahead(graph, ignored=conditions)  # a comparison passes no error on
    mapped = (path_from_origin(x.operands[0])[0] for x in graph.nodes if x.op in PLAIN_MAPS)
    activations = {x for x in mapped if x.op is Op.FUNCTION and layers_ahead[x] > 1}
    steps: dict[Node, float] = {}  # the plain matrix products in sequence, while all is linear
    for node in graph.nodes:
        is_early = node.op in NONLINEAR and ahead[node] > _LAST_STEPS and node not in conditions
        if node.op is Op.FUNCTION or is_early:
            origins = (path_from_origin(x)[0] for x in node.operands)
            operands = node.operands if node.op is Op.FUNCTION else origins
            cuts.update(_before_checks(x) for x in operands if x.size)
        elif node.op is Op.CHECK:
            cuts.add(_before_checks(node))
        own = math.inf if node.op in NONLINEAR else node.op in PLAIN_MAPS
        before = max((steps[x] for x in node.operands), default=0)
        steps[node] = _FIRST_STEPS - 1 if node in activations else own + before
    nodes: list[Node] = []
    new: dict[Node, Node] = {}
    for old in graph.nodes:
        nodes.append(replace(old, operands=tuple(new[x] for x in old.operands)))
        if old in activations or (old in cuts and steps[old] > _FIRST_STEPS):
            nodes.append(Node.of(Op.RESTART, nodes[-1:], None, old.source))
        new[old] = nodes[-1]
    return infer_ranges(Graph(tuple(nodes), tuple(new[x] for x in graph.results)))


def _conditions(graph: Graph) -> set[Node]:
    """Return the comparisons and their products, whose errors only add up and so need no cut."""
    found = set[Node]()
    for node in graph.nodes:
        combines = node.op in (*MOVES, *PLAIN_ARITHMETIC, Op.PRODUCT, Op.PRODUCTS)
        is_combined = combines and found.issuperset(node.operands)
        is_small = node.size and intervals.magnitude(node.interval) <= 1
        if is_small and (is_combined or isinstance(node.argument, Threshold)):
            found.add(node)
    return found


def _before_checks(x: Node) -> Node:
    return _before_checks(x.operands[0]) if x.op is Op.CHECK else x


def measure(graph: Graph, inputs: Sequence[Floats]) -> Growth:
    cuts = [x for x in graph.nodes if x.op is Op.RESTART]
    elements = sum(x.size for x in graph.nodes)
    affordable = _MAX_WORK // max(elements * len(inputs[0]), 1)
    length = -(-len(cuts) // min(max(affordable, _MIN_GROUPS), _MAX_GROUPS))
    groups = [cuts[i : i + length] for i in range(0, len(cuts), length or 1)]
    readers = (x for x in graph.nodes if x.op in (Op.FUNCTION, Op.CHECK))
    targets = {*graph.results, *(x.operands[0] for x in readers)}
    sizes = {x: intervals.magnitude(x.interval) or 1.0 for x in cuts}
    found = [defaultdict[Node, float](float) for _ in groups]
    count = max(_MAX_ELEMENTS // elements, 1) if cuts else len(inputs[0])
    for first in range(0, len(inputs[0]), count):
        values = Values([x[first : first + count] for x in inputs])
        for group, largest in zip(groups, found, strict=True):
            sources = {x: sizes[x] for x in group}
            for x, size in _sensitivities(graph, values, sources, targets).items():
                largest[x] = max(largest[x], size)
    # A value's error is shared among the groups by the roots of its sensitivities to them.
    totals = {x: sum(math.sqrt(largest.get(x, 0)) for largest in found) for x in targets}
    factors = {
        cut: {x: totals[x] * math.sqrt(size) / sizes[cut] for x, size in largest.items()}
        for group, largest in zip(groups, found, strict=True)
        for cut in group
    }
    ahead = nonlinear_ahead(graph)
    return Growth(factors, {x for x in cuts if 0 < ahead[x] <= _LAST_STEPS})


@np.errstate(all="ignore")
def _sensitivities(
    graph: Graph, values: Values, sources: Mapping[Node, float], targets: Collection[Node]
) -> dict[Node, float]:
    """Return the largest change of each target, if each source changes by up to its size.

    One that is estimated has a margin. That of a source itself needs neither.
    """
    advance()
    random, uses, found = np.random.default_rng(0), graph.uses(), {}
    changes: dict[Node, Floats] = {}
    exact: dict[Node, float] = {}  # the changes of the sources that no other one reaches
    for node in itertools.dropwhile(lambda x: x not in sources, graph.nodes):
        given = [changes.get(x) for x in node.operands]
        if node.size and any(x is not None for x in given):
            changes[node] = change(node, [values[x] for x in node.operands], given)
        if node in sources:
            if node not in changes:
                exact[node] = sources[node]
            own = sources[node] * random.standard_cauchy((_PROBES, *values[node].shape))
            changes[node] = changes.get(node, 0) + own
        if node in targets and (cut := _before_checks(node)) in exact:
            found[node] = exact[cut]
        elif node in targets and node in changes:
            size = np.exp(np.log(abs(changes[node])).mean(axis=0).max())
            found[node] = SAFETY * float(np.nan_to_num(size, nan=np.inf))
        uses.subtract(node.operands)
        for x in node.operands:
            if not uses[x]:
                changes.pop(x, None)
    return found
