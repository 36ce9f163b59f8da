"""Chains of elementwise operations on one variable, which are one function of it.

The parts of ``1 / (1 + exp(-x))`` span 13 orders of magnitude on [-30, 30], and the whole is a
short series. So such chains are fused before anything is approximated. So are polynomials that
intervals bound far too loosely, as they do Newton's iteration.
"""

from __future__ import annotations

import contextlib
import functools
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from ..._base import intervals
from ..._base.errors import RangeError
from ..._base.progress import advance
from ..._base.reals import Floats
from ..._circuits.approximations.functions import RealFunction
from ..._circuits.approximations.series import MAX_DEGREE
from ..._ir.graph import PLAIN_ARITHMETIC, Graph, Node, Op
from .evaluation import elementwise
from .ranges import REALS, infer_ranges, narrow

_NONLINEAR = (Op.FUNCTION, Op.PRODUCT, Op.PRODUCTS, Op.POLYNOMIAL)
_MAX_NODES = 96
_CELLS = 2**14
_MAX_LOOSENESS = 2**10  # of a polynomial's range over that of its values
_MAX_CHANGE = 1 / 4  # of a value within one cell, as a share of its whole range
# A fused function must have a series this accurate, relative to its size, with degrees to spare.
_USUAL_ACCURACY, _BEST_ACCURACY = 2.0**-20, 2.0**-44


class Chain(NamedTuple):
    variable: Node
    nodes: tuple[Node, ...]  # each after its operands, and the result last

    @property
    def nonlinear_nodes(self) -> int:
        return sum(node.op in _NONLINEAR for node in self.nodes)

    @property
    def has_function(self) -> bool:
        return any(node.op is Op.FUNCTION for node in self.nodes)

    @property
    def is_loose(self) -> bool:
        """Tell whether the range of its real result is far wider than its values."""
        if not (self.variable.is_real and self.has_two_paths):
            return False
        with np.errstate(all="ignore"):
            size = np.abs(self.evaluate(np.linspace(*self.variable.interval, 257))).max()
        return bool(intervals.magnitude(self.nodes[-1].interval) / _MAX_LOOSENESS > size > 0)

    @property
    def has_two_paths(self) -> bool:
        """Tell whether it uses its variable twice, which intervals take as two."""
        return any(len(set(x.operands)) > 1 for x in self.nodes)

    def evaluate(self, x: Floats) -> Floats:
        values = {self.variable: x}
        for node in self.nodes:
            values[node] = elementwise(
                node.op, _argument_of(node), [values[y] for y in node.operands]
            )
        return values[self.nodes[-1]]

    def enclosures(self, count: int = _CELLS) -> list[tuple[Floats, Floats]]:
        """Bound each node on each of many cells of the variable's range, if all stay finite."""
        if not np.isfinite(self.variable.interval).all():
            return []
        ends = np.linspace(*self.variable.interval, count + 1)
        cells = {self.variable: Node(Op.INPUT, (), 0, (count,), bounds=(ends[:-1], ends[1:]))}
        found = []
        for node in self.nodes:
            operands = tuple(cells[x] for x in node.operands)
            argument = node.argument.flat[:1] if node.op in PLAIN_ARITHMETIC else node.argument
            cells[node] = copy = Node(node.op, operands, argument, (count,))
            low, high = (np.clip(end, *node.interval) for end in REALS.of(copy))
            if not np.isfinite((low, high)).all():
                return []
            copy.bounds = low, high
            found.append((low, high))
        return found


def _argument_of(link: Node) -> Any:
    """A plain operand is one number, whatever its shape."""
    return np.asarray(link.argument.flat[0]) if link.op in PLAIN_ARITHMETIC else link.argument


def is_by_scalar(node: Node) -> bool:
    """Tell whether the plain operand of some arithmetic is one number, and broadcasts nothing."""
    is_uniform = node.size and np.all(node.argument == node.argument.flat[0])
    return bool(is_uniform) and node.shape == node.operands[0].shape


def _is_link(node: Node) -> bool:
    if node.op in PLAIN_ARITHMETIC:
        return is_by_scalar(node)
    if node.op is Op.FUNCTION:
        return bool(node.argument.is_smooth)
    return node.op in (Op.ADD, Op.SUBTRACT, *_NONLINEAR)


def chains_to(result: Node) -> Iterator[Chain]:
    """Yield a chain from each node of which the result is a function, the longest first."""
    links, waiting = set[Node](), [result]
    for node in waiting:
        if node not in links and len(links) < _MAX_NODES and _is_link(node):
            links.add(node)
            waiting += node.operands

    @functools.cache
    def variables(node: Node) -> list[Node]:
        if node not in links:
            return [node]
        first, *others = map(variables, node.operands)
        return [*(x for x in first if all(x in its for its in others)), node]

    def visit(node: Node, found: dict[Node, None]) -> None:
        if node not in found:
            for x in node.operands:
                visit(x, found)
            found[node] = None

    for variable in variables(result)[:-1] if result.size else ():
        visit(result, found := {variable: None})
        yield Chain(variable, tuple(found)[1:])


def tighten(node: Node) -> None:
    """Narrow the bounds of a chain that uses its variable twice."""
    chain = next(chains_to(node), None)
    if chain and chain.has_two_paths and (enclosures := chain.enclosures()):
        low, high = enclosures[-1]
        narrow(node, (float(low.min()), float(high.max())))


def has_loose_chain(graph: Graph) -> bool:
    products = (x for x in graph.nodes if x.op in _NONLINEAR and x.is_real and x.size)
    return any(chain.is_loose for x in products for chain in islice(chains_to(x), 1))


def fuse_functions(graph: Graph, tolerance: float) -> Graph:
    """Make one function of each loose chain, or one with a function and more, if a series fits."""
    fused: dict[Node, tuple[Node, RealFunction]] = {}
    live = set(graph.results)
    for node in reversed(graph.nodes):
        if node in live and (found := _longest_fusion(node, tolerance)):
            fused[node] = found
            live.add(found[0])
        elif node in live:
            live.update(node.operands)
    new: dict[Node, Node] = {}
    for old in graph.nodes:
        node = replace(old, operands=tuple(new[x] for x in old.operands))
        if old in fused:
            variable, function = fused[old]
            node = replace(node, op=Op.FUNCTION, operands=(new[variable],), argument=function)
        new[old] = node
    whole = Graph(tuple(new.values()), tuple(new[x] for x in graph.results))
    return infer_ranges(whole.without_dead_nodes())


def _longest_fusion(node: Node, tolerance: float) -> tuple[Node, RealFunction] | None:
    refused = set[int]()
    for chain in chains_to(node):
        if chain.nonlinear_nodes not in (0, 1, *refused) and (chain.has_function or chain.is_loose):
            advance()
            if function := _as_function(chain, tolerance):
                return chain.variable, function
            refused.add(chain.nonlinear_nodes)
    return None


def _as_function(chain: Chain, tolerance: float) -> RealFunction | None:
    """A fit sees only samples. So refuse a chain in which any value could leap between two."""
    if not (enclosures := chain.enclosures()) or _may_leap(chain, enclosures):
        return None
    names = dict.fromkeys(x.argument.name for x in chain.nodes if x.op is Op.FUNCTION)
    function = RealFunction(f"expression with {' and '.join(names) or 'products'}", chain.evaluate)
    size = intervals.magnitude((enclosures[-1][0].min(), enclosures[-1][1].max()))
    accuracy = np.clip(tolerance / 16, _BEST_ACCURACY * size, _USUAL_ACCURACY * size)
    with contextlib.suppress(RangeError):  # between the ranges of two elements
        if function.as_series(chain.variable.interval, accuracy, MAX_DEGREE // 2):
            return function
    return None


def _may_leap(chain: Chain, enclosures: Sequence[tuple[Floats, Floats]]) -> bool:
    """Arithmetic that has converged is all but constant, and its cells' widths are mere looseness.

    Unlike a leap, that grows with the cells.
    """
    wider = functools.cache(lambda: chain.enclosures(_CELLS // 4))

    def is_looseness(i: int, width: float) -> bool:
        is_arithmetic = chain.nodes[i].op is not Op.FUNCTION
        return bool(is_arithmetic and wider() and np.ptp(wider()[i], axis=0).max() > 2 * width)

    widths = ((np.max(high - low), high.max() - low.min()) for low, high in enclosures)
    return any(
        width > _MAX_CHANGE * whole and not is_looseness(i, width)
        for i, (width, whole) in enumerate(widths)
    )
