"""Narrows the ranges of a graph's values to their samples, where that is worth a check.

That starts while the function is traced, since what it does next may hang on a range. The checks
become nodes only after that, so that they stand in no pattern's way.
"""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from dataclasses import replace

import numpy as np

from ..._base import exact, intervals
from ..._base.errors import RangeError
from ..._base.intervals import Interval, show
from ..._base.reals import Floats
from ..._circuits.approximations.functions import Estimate, RealFunction
from ..._circuits.range_check import Check
from ..._ir.graph import PLAIN_ARITHMETIC, PLAIN_MAPS, Bounds, Graph, Node, Op, place_of
from ..passes.chains import Chain, chains_to, is_by_scalar, tighten
from ..passes.ranges import MOVES, infer, infer_ranges, magnitudes, narrow
from ..passes.rewriting import is_rearrangement
from .margins import fit_range, image_on
from .values import Values

# How many times wider than the fitted range a proved one must be, to be worth a check.
_FOR_FUNCTIONS = 2  # which is a level of a series
_FOR_FACTORS = 8
_FOR_LAST_FACTORS = 2.0**8
_WITHIN_CHAINS = 16  # where a check keeps the chain from being fused. It holds for the image too.
_FOR_ANY = 2.0**16

_LARGEST_IN_CHAINS = 2.0**240
_VAST_SAMPLES = 2.0**64  # more than a ciphertext holds to any tolerance
_VAST_PRODUCT = 2.0**24
_CHECK_LEVELS = 6  # which a function is taken to have too

NONLINEAR = (Op.FUNCTION, Op.PRODUCT, Op.PRODUCTS, Op.MATMUL, Op.POLYNOMIAL)


class Fitter:
    """Takes a graph's nodes in order, each before its bounds are inferred."""

    def __init__(self, inputs: Sequence[Floats]) -> None:
        self._values = Values(inputs)
        self._checks: defaultdict[Node, list[Check]] = defaultdict(list)
        self._proved: dict[Node, Bounds | None] = {}  # before the checks

    def prepare(self, node: Node) -> None:
        """Fit the operands that are too loose for a node."""
        if isinstance(node.argument, Estimate):
            return  # its series is chosen already
        if node.op is Op.FUNCTION and node.size:
            self._fit_argument(node)
        elif node.op not in (*MOVES, Op.ZEROS):
            for x in node.operands:
                if x.size and x.is_real and self._is_running_away(x):
                    self._rein_in(x)

    def fit(self, x: Node, looseness: float = _FOR_FUNCTIONS) -> None:
        """Check a value, if its proved range is so many times too wide."""
        if x.size and x.is_real:
            check = fit_range(self._hull(x), x.interval).check
            if _width(x.interval) > looseness * _width(_intersection(x.interval, check.ensured)):
                self._add(x, check)

    def values_of(self, x: Node) -> Floats:
        return self._values[x]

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
        lines = graph.lines_of_first_use()  # since an input has no line of its own
        for old in graph.without_dead_nodes().nodes:
            bounds = self._proved.get(old, old.bounds)
            nodes.append(replace(old, operands=tuple(new[x] for x in old.operands), bounds=bounds))
            for check in self._checks.get(old, ()):
                nodes.append(Node.of(Op.CHECK, nodes[-1:], check, old.source or lines.get(old)))
            new[old] = nodes[-1]
        nodes.sort(key=lambda node: node.op is not Op.INPUT)
        return infer_ranges(Graph(tuple(nodes), tuple(new[x] for x in graph.results)))

    def _fit_argument(self, node: Node) -> None:
        """Check the variable of a chain rather than its parts, so that it can still be fused."""
        function: RealFunction = node.argument
        (x,), hull = node.operands, self._hull(node.operands[0])
        if not np.isfinite(self._values[node]).all():
            return  # its range will be refused
        chain = _chain_to(x) if function.is_smooth else None
        guards_domain = fit_range(hull, x.interval, function).guards_domain
        if chain and (chain.nonlinear_nodes or not guards_domain):
            self._fit_variable(chain)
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
        size = intervals.magnitude(x.interval)
        return size > _FOR_ANY and size > _FOR_ANY * intervals.magnitude(self._values.hull(x))

    def _rein_in(self, x: Node) -> None:
        """Keep a range from running away. The parts of a function's chain may be vast."""
        chain = _chain_to(x)
        if chain and chain.has_function and intervals.magnitude(x.interval) < _LARGEST_IN_CHAINS:
            return
        if chain:
            self._fit_variable(chain)
            if chain.has_function and intervals.magnitude(self._values.hull(x)) > _VAST_SAMPLES:
                return  # only fusing can help, and a check would prevent that
        if self._is_running_away(x):
            origin, *links = path_from_origin(x)
            self.fit(origin)
            for link in links:
                infer(link)

    def _fit_variable(self, chain: Chain) -> None:
        first = chain.nodes[0]
        if not chain.has_two_paths and first.op in PLAIN_ARITHMETIC and first in self._checks:
            return  # that check stands for the variable's
        self.fit(chain.variable)
        for link in chain.nodes:
            infer(link)
        tighten(chain.nodes[-1])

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
        if not check.is_possible:
            return
        self._proved.setdefault(x, x.bounds)
        self._checks[x].append(check)
        narrow(x, check.ensured)


def check_factors(graph: Graph, inputs: Sequence[Floats]) -> Graph:
    """Check the loose operands of products too. Near the results, that makes a graph deeper."""
    fitter, levels, products = Fitter(inputs), _ahead(graph, _levels), nonlinear_ahead(graph)
    for node in graph.nodes:
        infer(node)
        if node.op not in NONLINEAR or node.op is Op.FUNCTION or not node.size:
            continue
        looseness = _FOR_FACTORS if levels[node] > _CHECK_LEVELS + 1 else math.inf
        if products[node] > 1:
            looseness = min(looseness, _FOR_LAST_FACTORS)
        if intervals.magnitude(node.interval) > _VAST_PRODUCT:
            looseness = _FOR_FACTORS
        for x in node.operands if looseness < math.inf else ():
            path = path_from_origin(x)
            fitter.fit(path[0], looseness)
            for link in (*path[1:], node):
                infer(link)
    return fitter.with_checks(graph)


def nonlinear_ahead(graph: Graph, ignored: Collection[Node] = ()) -> dict[Node, int]:
    """Count the nonlinear steps in sequence from each node's operands to the results."""
    return _ahead(graph, lambda node: node.op in NONLINEAR and node not in ignored)


def _levels(node: Node) -> int:
    """That is a guess."""
    return _CHECK_LEVELS if node.op is Op.FUNCTION else node.op in (*NONLINEAR, *PLAIN_MAPS)


def _ahead(graph: Graph, length: Callable[[Node], int]) -> dict[Node, int]:
    ahead = dict.fromkeys(graph.nodes, 0)
    for node in reversed(graph.nodes):
        ahead[node] += length(node)
        for x in node.operands:
            ahead[x] = max(ahead[x], ahead[node])
    return ahead


def path_from_origin(x: Node) -> list[Node]:
    """Go back to the value that a node only rearranges, shifts or scales.

    All readers of that can share a check or a restart, and the constants can still be folded.
    """
    path = [x]
    while is_rearrangement(x) or (x.op in PLAIN_ARITHMETIC and is_by_scalar(x)):
        if not (x := x.operands[0]).is_real:
            break
        path.insert(0, x)
    return path


def _chain_to(x: Node) -> Chain | None:
    return next((chain for chain in chains_to(x) if chain.variable.is_real), None)


def _is_too_wide(
    proved: Interval, check: Check, function: RealFunction, chain: Chain | None
) -> bool:
    fitted = _intersection(proved, check.ensured)
    size, least = (intervals.magnitude(image_on(function, x)) for x in (proved, fitted))
    if not size <= _WITHIN_CHAINS * least:
        return True
    if chain and chain.has_function:
        return False
    return _width(proved) > (_WITHIN_CHAINS if chain else _FOR_FUNCTIONS) * _width(fitted)


def _width(x: Interval) -> float:
    return x[1] - x[0]


def _intersection(a: Interval, b: Interval) -> Interval:
    return max(a[0], b[0]), min(a[1], b[1])
