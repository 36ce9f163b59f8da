"""The operations on encrypted arrays, and graphs of them.

Every NumPy function comes down to these. An array with ciphertexts performs each at once, and one
that is being traced adds a node to a graph.
"""

from __future__ import annotations

import enum
import math
import reprlib
from collections import Counter
from collections.abc import Container, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from .._base import intervals, ranges
from .._base.intervals import Interval
from .._base.ranges import Range
from .._base.source import Source
from .._base.values import Exact, Shape
from .._engine.plan import Tiling

# The least and the greatest value of each element. Both broadcast to the array's shape, and are
# float64 for reals.
Bounds = tuple[Exact, Exact]


class Op(enum.Enum):
    """Each has its name in messages, and a comment on its operands and its argument."""

    INPUT = "input"  # its position
    ZEROS = "array"  # any array under the same keys; the shape
    VIEW = "view"  # x; an array of positions in x.flat, each at most once
    TAKE = "index"  # the same, with repeats
    CONCATENATE = "concatenation"  # the parts; the axis
    ADD = "sum"  # x and y, which broadcast, as in all arithmetic; any mask outside which y is 0
    SUBTRACT = "difference"
    ADD_PLAIN = "sum with a constant"  # x; a plain array
    SUBTRACT_PLAIN = "difference from a constant"
    MULTIPLY_PLAIN = "product with a constant"
    PRODUCT = "product"  # any number of factors
    PRODUCTS = "sum of products"  # x0, y0, x1, y1, ...; whether another product follows
    SUM = "sum of rows"  # a matrix
    MATMUL_PLAIN = "plain matrix product"  # a matrix; a plain one
    MATMUL = "matrix product"  # a and b, for a @ b.T
    CONVOLUTION = "convolution"  # a matrix; the `Kernel` for each of its rows. Only in a program.
    POLYNOMIAL = "polyval"  # x; pairs of a degree and its coefficient, which is not 0
    LOOKUP = "table"  # x; a `Table` that has every value of x
    # Only a graph that is traced for a program has these. `representation` rewrites them.
    LESS = "comparison"  # an integer x, for x < 0
    EQUAL = "test of equality"  # an integer x, for x == 0
    SELECT = "choice"  # c, which is 0 or 1, and the integers x and y, for x if c else y
    PICK = "selection"  # w, with one 1 along its last axis, and integers x, for (w * x).sum(-1)
    QUOTIENT = "quotient"  # integers x and y, for x // y. No element of y has 0 in its range.
    REMAINDER = "remainder"  # the same, for x % y
    XOR = "exclusive or"  # x and y, which are 0 or 1
    STEPS = "digit"  # x, which has digits; a `Steps` encoding, and the number of one part
    RETRIEVE = "lookup"  # x; a plain matrix, of which x holds the numbers of rows
    FUNCTION = "function"  # x; a `RealFunction`, which the compiler replaces by the next
    APPROXIMATION = "approximation"  # x, within [-1, 1]; an `Application`
    CHECK = "check"  # x, which it passes on; the `Check` of its range. It is never dead.
    RESTART = "restart"  # x, which it passes on; a `Restart`
    COMPACT = "compact"  # x; whether a plain operand went into it
    RERANDOMIZE = "rerandomize"  # x; that, and the bits to flood


PLAIN_ARITHMETIC = (Op.ADD_PLAIN, Op.SUBTRACT_PLAIN, Op.MULTIPLY_PLAIN)
PLAIN_MAPS = (Op.MATMUL_PLAIN, Op.CONVOLUTION)


class Restart(NamedTuple):
    """Limits on a value's errors, which then count as 0, since their effect has been measured."""

    deviation: float  # from each source
    noise: float


@dataclass(eq=False, repr=False)
class Node:
    """One operation. `bounds` is filled in, and narrowed, as more becomes known of its result."""

    op: Op
    operands: tuple[Node, ...]
    argument: Any
    shape: Shape
    source: Source | None = None
    bounds: Bounds | None = None
    tilings: tuple[Tiling, ...] = ()  # of an input, if only these are worth trying

    @classmethod
    def of(cls, op: Op, operands: Sequence[Node], argument: Any, source: Source | None) -> Node:
        shape = result_shape(op, [x.shape for x in operands], argument)
        return cls(op, tuple(operands), argument, shape, source)

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def constants(self) -> Any:
        """Its argument or, of a convolution, the weights in that."""
        return self.argument.weights if self.op is Op.CONVOLUTION else self.argument

    @constants.setter
    def constants(self, values: Any) -> None:
        self.argument = self.argument.with_weights(values) if self.op is Op.CONVOLUTION else values

    @property
    def is_real(self) -> bool:
        return self.bounds is not None and self.bounds[0].dtype.kind == "f"

    @property
    def range(self) -> Range | None:
        """The least range of integers that holds every element. Reals have an `interval`."""
        if self.is_real:  # they are whole, though it was computed as reals
            return math.ceil(self.interval[0]), math.floor(self.interval[1])
        return self.bounds and ranges.hull(*map(ranges.of_values, self.bounds))

    @property
    def interval(self) -> Interval:
        assert self.bounds
        return intervals.of_values(self.bounds[0])[0], intervals.of_values(self.bounds[1])[1]


def place_of(node: Node) -> str:
    return f"\nThat is in {node.source}." if node.source else ""


def result_shape(op: Op, shapes: Sequence[Shape], argument: Any) -> Shape:
    shape: Shape
    if op is Op.ZEROS:
        shape = argument
    elif op in (Op.VIEW, Op.TAKE):
        shape = argument.shape
    elif op is Op.CONCATENATE:
        shape = np.concatenate([np.empty(x, dtype=[]) for x in shapes], argument).shape
    elif op in PLAIN_ARITHMETIC:
        shape = np.broadcast_shapes(shapes[0], argument.shape)
    elif op is Op.RETRIEVE:
        shape = shapes[0] + argument.shape[1:]
    elif op is Op.PICK:
        shape = np.broadcast_shapes(*shapes)[:-1]
    elif op is Op.STEPS:
        encoding, number = argument
        shape = shapes[0] + list(encoding.parts())[number].tail
    elif op is Op.SUM:
        shape = shapes[0][:1]
    elif op in (Op.MATMUL_PLAIN, Op.MATMUL):
        shape = (shapes[0][0], shapes[1][0] if op is Op.MATMUL else argument.shape[1])
    elif op is Op.CONVOLUTION:
        shape = (shapes[0][0], argument.outputs)
    else:
        shape = np.broadcast_shapes(*dict.fromkeys(shapes))
    return shape


@dataclass(frozen=True, repr=False)
class Graph:
    """A function of encrypted arrays. Each node comes after its operands, and the inputs first."""

    nodes: tuple[Node, ...]
    results: tuple[Node, ...]
    modulus: int | None = None  # of all arithmetic, which otherwise is exact

    @property
    def inputs(self) -> list[Node]:
        return [node for node in self.nodes if node.op is Op.INPUT]

    @property
    def is_real(self) -> bool:
        return any(node.is_real for node in self.nodes)

    def uses(self) -> Counter[Node]:
        """Count how often each node is an operand or a result."""
        return Counter([*self.results, *(x for node in self.nodes for x in node.operands)])

    def lines_of_first_use(self) -> dict[Node, Source | None]:
        return {x: node.source for node in reversed(self.nodes) for x in node.operands}

    def without_dead_nodes(self) -> Graph:
        """Keep the inputs, and what the results and the checks depend on."""
        live = {*self.results, *(x for x in self.nodes if x.op in (Op.INPUT, Op.CHECK))}
        for node in reversed(self.nodes):
            if node in live:
                live.update(node.operands)
        return Graph(tuple(filter(live.__contains__, self.nodes)), self.results, self.modulus)

    def __repr__(self) -> str:
        names = {node: f"v{i}" for i, node in enumerate(self.nodes)}

        def listed(nodes: Iterable[Node]) -> list[str]:
            return [names[node] for node in nodes]

        def line(node: Node) -> str:
            arguments = ", ".join(listed(node.operands) + _shown(node.argument))
            source = f"  # {node.source}" if node.source else ""
            call = f"{node.op.name.lower()}({arguments})"
            return f"{names[node]} = {call}: {node.shape}{_shown_range(node)}{source}"

        modulo = f" modulo {self.modulus}" if self.modulus else ""
        return "\n".join(
            [*map(line, self.nodes), f"return {', '.join(listed(self.results))}{modulo}"]
        )


def nodes_to_compute(waiting: list[Node], known: Container[Node]) -> Iterator[Node]:
    """Empty a stack of nodes, and yield each after its unknown operands, with no recursion.

    The caller must make each node known before it takes the next.
    """
    while waiting:
        if unknown := [x for x in waiting[-1].operands if x not in known]:
            waiting += unknown
        elif (node := waiting.pop()) not in known:
            yield node


def _shown_range(node: Node) -> str:
    if node.is_real:
        return f" in {intervals.show(node.interval)}"
    return f" in {ranges.show(node.range)}" if node.range else ""


def _shown(argument: Any) -> list[str]:
    if isinstance(argument, np.ndarray):
        return [repr(argument.tolist()) if argument.size <= 6 else f"<array {argument.shape}>"]
    return [] if argument is None else [reprlib.repr(argument)]
