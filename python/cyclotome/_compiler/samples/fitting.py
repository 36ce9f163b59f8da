"""Narrows the ranges of a graph's values to their samples, where that is worth a check.

That starts while the function is traced, since what it does next may hang on a range. The checks
become nodes only after that, so that they stand in no pattern's way.
"""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..._base import exact, intervals
from ..._base.errors import RangeError
from ..._base.intervals import Interval
from ..._base.reals import Floats
from ..._circuits.approximations.functions import RealFunction, show
from ..._circuits.range_check import Check
from ..._ir.graph import Bounds, Graph, Node, Op, place_of
from ..passes.chains import Chain, chains_to, tighten
from ..passes.ranges import MOVES, infer, infer_ranges, magnitudes, narrow
from ..passes.rewriting import is_rearrangement
from .margins import fit_range, image_on
from .values import Values

# How many times wider than the fitted range a proved one must be, to be worth a check.
_FOR_FUNCTIONS = 2  # which is a level of a series
_FOR_FACTORS = 8
_WITHIN_CHAINS = 16  # where a check keeps the chain from being fused. It holds for the image too.
_FOR_ANY = 2.0**16

_LARGEST_IN_CHAINS = 2.0**240
_FUNCTION_LEVELS = 6  # as a guess
TAIL_LEVELS = 7  # at the end of a graph, where a check would make it deeper

NONLINEAR = (Op.FUNCTION, Op.PRODUCT, Op.PRODUCTS, Op.MATMUL, Op.POLYNOMIAL)


class Fitter:
    """Takes a graph's nodes in order, each before its bounds are inferred."""

    def __init__(self, inputs: Sequence[Floats]) -> None:
        self._values = Values(inputs)
        self._checks: defaultdict[Node, list[Check]] = defaultdict(list)
        self._proved: dict[Node, Bounds | None] = {}  # before the checks

    def prepare(self, node: Node) -> None:
        """Fit the operands that are too loose for a node."""
        if node.op is Op.FUNCTION and node.size:
            self._fit_argument(node)
        elif node.op not in (*MOVES, Op.ZEROS):
            for x in filter(self._is_running_away, node.operands):
                self.fit(x, _FOR_ANY)

    def fit(self, x: Node, looseness: float = _FOR_FUNCTIONS) -> None:
        """Check a value, if its proved range is so many times too wide."""
        if x.size and x.is_real:
            check = fit_range(self._hull(x), x.interval).check
            if _width(x.interval) > looseness * _width(_intersection(x.interval, check.ensured)):
                self._add(x, check)

    def units(self, x: Node, may_be_negative: bool) -> Floats | None:
        """Return what to divide the elements by, so that the samples are positive and alike."""
        values, sizes = self._values[x], magnitudes(x)
        sign = -1.0 if may_be_negative and (values < 0).all() else 1.0
        if (sign * values > 0).all() and np.isfinite(sizes).all():
            spreads = (np.ptp(np.log2(sign * y)) for y in (values, values / sizes))
            if next(spreads) > next(spreads) + math.log2(_WITHIN_CHAINS):
                return np.asarray(sign * exact.without_repeats(sizes))
        return None if sign > 0 else np.array(sign)

    def with_checks(self, graph: Graph) -> Graph:
        """Return a graph without its dead nodes, and with a node for each check."""
        nodes: list[Node] = []
        new: dict[Node, Node] = {}
        for old in graph.without_dead_nodes().nodes:
            bounds = self._proved.get(old, old.bounds)
            nodes.append(replace(old, operands=tuple(new[x] for x in old.operands), bounds=bounds))
            for check in self._checks.get(old, ()):
                nodes.append(Node.of(Op.CHECK, nodes[-1:], check, old.source))
            new[old] = nodes[-1]
        nodes.sort(key=lambda node: node.op is not Op.INPUT)
        return infer_ranges(Graph(tuple(nodes), tuple(new[x] for x in graph.results)))

    def _fit_argument(self, node: Node) -> None:
        """Check the variable of a chain rather than its parts, so that it can still be fused."""
        function: RealFunction = node.argument
        (x,), hull = node.operands, self._hull(node.operands[0])
        if not np.isfinite(self._values[node]).all():
            return  # its range will be refused
        chains = chains_to(x) if function.is_smooth else ()
        chain = next((own for own in chains if own.variable.is_real), None)
        guards_domain = fit_range(hull, x.interval, function).guards_domain
        if chain and (chain.nonlinear_nodes or not guards_domain):
            self.fit(chain.variable)
            for link in chain.nodes:
                infer(link)
            tighten(x)
        check, guards_domain = fit_range(hull, x.interval, function)
        if guards_domain and not check.is_possible:
            raise RangeError(
                f"This {function.name} has an argument whose samples span {show(hull)}, which "
                "leaves no room for a check before the end of its domain. Keep the argument away "
                f"from there, by np.clip or by adding a constant.{place_of(node)}"
            )
        if guards_domain or _is_too_wide(x.interval, check, function, chain):
            self._add(x, check)

    def _is_running_away(self, x: Node) -> bool:
        if not (x.size and x.is_real) or (size := intervals.magnitude(x.interval)) < _FOR_ANY:
            return False
        chain = next(chains_to(x), None)
        return not (chain and chain.has_function) or size > _LARGEST_IN_CHAINS

    def _hull(self, x: Node) -> Interval:
        """A sample may lie a rounding outside the proved range."""
        hull = self._values.hull(x)
        if not np.isfinite(hull).all():
            raise RangeError(
                f"On the samples, this {x.op.value} passes the range of float64. Scale the values "
                f"down, or leave those samples out.{place_of(x)}"
            )
        low, high = np.clip(hull, *x.interval).tolist()
        return low, high

    def _add(self, x: Node, check: Check) -> None:
        self._proved.setdefault(x, x.bounds)
        self._checks[x].append(check)
        narrow(x, check.ensured)


def check_factors(graph: Graph, inputs: Sequence[Floats]) -> Graph:
    """Check the loose operands of products too, where enough levels follow to hide the checks."""
    fitter, ahead = Fitter(inputs), levels_ahead(graph)
    for node in graph.nodes:
        if node.op in NONLINEAR and node.op is not Op.FUNCTION and ahead[node] > TAIL_LEVELS:
            for x in node.operands:
                fitter.fit(whole_of(x), _FOR_FACTORS)
                infer(x)
        infer(node)
    return fitter.with_checks(graph)


def levels_ahead(graph: Graph) -> dict[Node, int]:
    """Guess the levels from each node's operands to the results."""
    after = dict.fromkeys(graph.nodes, 0)
    for node in reversed(graph.nodes):
        is_long = node.op is Op.FUNCTION
        after[node] += _FUNCTION_LEVELS if is_long else node.op in (*NONLINEAR, Op.MATMUL_PLAIN)
        for x in node.operands:
            after[x] = max(after[x], after[node])
    return after


def whole_of(x: Node) -> Node:
    """Return what a node rearranges, so that all its readers share one check or restart."""
    while is_rearrangement(x):
        x = x.operands[0]
    return x


def _is_too_wide(
    proved: Interval, check: Check, function: RealFunction, chain: Chain | None
) -> bool:
    fitted = _intersection(proved, check.ensured)
    size, least = (intervals.magnitude(image_on(function, x)) for x in (proved, fitted))
    if not size <= _WITHIN_CHAINS * least:
        return check.is_possible
    if chain and chain.has_function:
        return False
    return _width(proved) > (_WITHIN_CHAINS if chain else _FOR_FUNCTIONS) * _width(fitted)


def _width(x: Interval) -> float:
    return x[1] - x[0]


def _intersection(a: Interval, b: Interval) -> Interval:
    return max(a[0], b[0]), min(a[1], b[1])
