"""Shares out the error that the results may have, and chooses an approximation for each function.

A node's weight is how much of what is allowed an error of 1 in each of its elements would use up.
It is found from the results backwards, and so a function is approximated before those that it
depends on, whose weights its slope decides. If k functions lead to one value, each gets the
accuracy 1 / (k * weight).

A restart is like a result for the nodes before it. Its limit comes from the measured growth.
"""

from __future__ import annotations

import functools
import math
import operator
from collections import defaultdict

import numpy as np

from ...._base import intervals
from ...._base.errors import TRY_SAMPLES
from ...._base.intervals import show
from ...._base.progress import advance
from ...._base.reals import Floats
from ...._circuits.approximations.functions import RealFunction
from ...._circuits.approximations.methods import Approximation, Squarings
from ...._ir.graph import Graph, Node, Op, place_of
from ...passes.chains import is_by_scalar
from ...passes.ranges import MOVES, magnitudes, with_all_axes
from ...samples.growth import Growth
from ..deviations import passed_on
from ..refusals import BeyondPrecision

_ROOM = 1.1  # for the products of errors, which weights leave out
_FLOAT64_ACCURACY = 2.0**-44
_MAX_RELATIVE_ERROR = 1 / 16  # even of a function or a restart that hardly counts
# Of what a result allows its approximations: for all that comes through restarts, with its noise,
# and for the approximations after those.
_MEASURED_SHARE, _SHARE_AFTER_RESTARTS = 0.9, 0.4
_SHARE_OF_RESTART = 0.75  # for the approximations before it
_MAX_CAUTION = 2**10  # by which the proof of the last steps may lower a measured limit


class Shares:
    """The approximation of each function, and the limit of each restart."""

    def __init__(self, graph: Graph, allowed: Floats, growth: Growth) -> None:
        self.approximations: dict[Node, Approximation] = {}
        self.limits: dict[Node, float] = {}
        self._growth, self._functions = growth, _functions_before(graph)
        self._count = max(map(int.bit_count, self._functions.values()), default=0)
        self._weights: defaultdict[Node, float] = defaultdict(float)
        # The part of each weight that is a result's own, or comes from a function or a restart.
        self._direct: defaultdict[Node, float] = defaultdict(float)
        self._nodes = graph.nodes
        scalings = (x for x in graph.nodes if x.op is Op.MULTIPLY_PLAIN and not is_by_scalar(x))
        self._unevenly_scaled = {x.operands[0] for x in scalings}
        self._targets: dict[Node, float] = {}  # the error that may come to each through restarts

        reached = {x for factors in growth.factors.values() for x in factors}
        has_restarts = np.array([x in reached for x in graph.results])
        self.measured = allowed * _MEASURED_SHARE * has_restarts  # for each result
        own = allowed * np.where(has_restarts, _SHARE_AFTER_RESTARTS, 1)
        for x, limit, measured in zip(graph.results, own.tolist(), self.measured, strict=True):
            self._weights[x] = max(self._weights[x], 1 / limit if limit else math.inf)
            self._allow(x, measured)
        self._direct.update(self._weights)
        for node in filter(self._functions.__contains__, reversed(graph.nodes)):
            self._take(node, self._weights[node])

    def _take(self, node: Node, weight: float) -> None:
        first = node.operands[0]
        if node.op is Op.FUNCTION:
            if node in self._unevenly_scaled:
                weight = min(weight, self._weight_by_elements(node))
            self.approximations[node] = found = _approximation_of(node, self._count * weight)
            _, slope, reach = found.bound
            for_reach = _ROOM / (found.reach_share * reach) if self._functions.get(first) else 0
            self._add_directly(first, max(weight * slope, for_reach))
            self._allow(first, _measured_reach(found, first))
        elif node.op is Op.RESTART:
            self.limits[node] = limit = self._limit_of(node, weight)
            self._add_directly(first, 1 / (_SHARE_OF_RESTART * limit) if limit else math.inf)
        else:
            if node.op is Op.CHECK:
                self._allow(first, node.argument.slack)
            for x in self._functions.keys() & node.operands if weight else ():
                self._weights[x] += weight * _gain(node, x)

    def _add_directly(self, x: Node, weight: float) -> None:
        self._weights[x] += weight
        self._direct[x] += weight

    @np.errstate(all="ignore")
    def _weight_by_elements(self, function: Node) -> float:
        """Follow its error forwards. A weight for each node pairs large gains that never meet."""
        errors = {function: with_all_axes(np.ones(()), function)}
        for node in self._nodes[self._nodes.index(function) + 1 :]:
            is_passed_on = node.size and node.op not in (Op.FUNCTION, Op.RESTART)
            if is_passed_on and not errors.keys().isdisjoint(node.operands):
                given = [errors.get(x, with_all_axes(np.zeros(()), x)) for x in node.operands]
                error = passed_on(node, list(map(magnitudes, node.operands)), given)
                errors[node] = with_all_axes(np.asarray(error), node)
        total = sum(self._direct[x] * error.max() for x, error in errors.items())
        return float(np.nan_to_num(total, nan=np.inf, posinf=np.inf))

    def _allow(self, x: Node, error: float) -> None:
        self._targets[x] = min(self._targets.get(x, math.inf), error)

    def _limit_of(self, node: Node, proved_weight: float) -> float:
        factors = self._growth.factors[node].items()
        limits = [self._targets.get(x, math.inf) / factor for x, factor in factors if factor]
        limit = min([_MAX_RELATIVE_ERROR * (intervals.magnitude(node.interval) or 1), *limits])
        if node in self._growth.last and proved_weight:
            return min(limit, max(1 / proved_weight, limit / _MAX_CAUTION))
        return limit


def _functions_before(graph: Graph) -> dict[Node, int]:
    """For each node after a function or a restart: a bit for each function since a restart."""
    found: dict[Node, int] = {}
    for number, node in enumerate(graph.nodes):
        inherited = [found[x] for x in node.operands if x in found]
        if node.op is Op.RESTART:
            found[node] = 0
        elif inherited or node.op is Op.FUNCTION:
            own = (node.op is Op.FUNCTION) << number
            found[node] = functools.reduce(operator.or_, inherited, own)
    return found


def _measured_reach(found: Approximation, x: Node) -> float:
    """Return the error that may come to an approximation's argument through restarts.

    A series of degree d takes an error of 1 / d**2 at the ends of its window. A check keeps the
    argument away from both, and there it takes 1 / d.
    """
    reach = found.bound.reach
    if isinstance(found, Squarings) and x.op is Op.CHECK and x.interval == x.argument.ensured:
        return math.sqrt(reach * found.window.radius / 8)
    return found.reach_share * reach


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
    fault = function.obstacle(domain)
    if not accuracy > _FLOAT64_ACCURACY * size:
        fault += f" Beside values as large as {size:.3g}, float64 has too few digits for it."
    raise BeyondPrecision(
        f"This {function.name} has an argument in the range {show(domain)}, and no polynomials "
        f"come within {accuracy:.2g} of it there, as the tolerance and the later steps need. "
        f"{fault} Narrow the inputs' ranges, or give a larger tolerance.{TRY_SAMPLES}"
        f"{place_of(node)}"
    )
