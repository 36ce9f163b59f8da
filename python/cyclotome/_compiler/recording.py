"""Lowers a graph: each operation is performed as ever, but on wires, and its steps are noted."""

from __future__ import annotations

import itertools
import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._base.caches import SizedCache
from .._base.dtypes import DType, Integer, Modular
from .._base.progress import advance
from .._base.source import REPLY, Source
from .._base.trace import untraced
from .._ir.builder import Setting, Unsuitable
from .._ir.costs import MAX_SPARE_LEVELS
from .._ir.graph import Graph, Node, Op
from .._ir.layout import Layout, max_elements
from .._ir.packed import Packed
from .._ir.program import ArrayProgram, Program, Wire, Wired, Writer
from .._runtime.evaluators.base import BlockEvaluator
from .._runtime.packed import PackedArray

_PAIRWISE = (Op.ADD, Op.SUBTRACT, Op.PRODUCTS)


class Lowered(NamedTuple):
    program: Program  # with a call for each operation. Its outputs are the results' blocks.
    results: list[Wired]
    cost: float  # in rotations
    depth: int
    partners: dict[int, Layout]  # for an input: that of the first computed array that it meets


class Limits(NamedTuple):
    """Beyond these, a layout is `Unsuitable`."""

    score: float = math.inf  # of each operation
    cost: float = math.inf  # of all


class Recorder(BlockEvaluator):
    """Writes the program of a graph, in one ring and for given layouts of its inputs."""

    def __init__(
        self, setting: Setting, cache: SizedCache[Any], gathers: bool, limits: Limits
    ) -> None:
        self.cache, self.gathers_replies = cache, gathers
        self.limit, self._max_cost = limits
        self._setting = setting._replace(spare_levels=MAX_SPARE_LEVELS * setting.compiled)
        self.n = setting.cube.size
        self.max_blocks = max_elements() // self.n
        self._source: Source | None = None
        self._cost = 0.0
        self._compacted: set[Wire] = set()

    @property
    def setting(self) -> Setting:
        return self._setting

    def record(
        self, graph: Graph, layouts: Sequence[Layout], have_plain_operands: Sequence[bool]
    ) -> Lowered:
        """Lower every node. The flags tell the results that a plain operand went into."""
        self._writer = Writer(sum(layout.count for layout in layouts))
        wires, uses, arrays = itertools.count(), graph.uses(), dict[Any, Any]()
        # Under CKKS, the mask of a program's reply takes a level.
        sent = (
            _sent_as_they_are(graph)
            if self.setting.cube.is_complex and self.setting.compiled
            else set()
        )
        partners = dict[int, Layout]()
        with untraced():
            for node in graph.nodes:
                if node.op is Op.INPUT:
                    layout = layouts[node.argument]
                    packed = Packed(tuple(itertools.islice(wires, layout.count)), layout, 0)
                    arrays[node] = PackedArray(self, packed, self._dtype(node))
                    continue
                self._setting = self._setting._replace(masks_result=node in sent)
                self._source, xs = node.source, [arrays[x] for x in node.operands]
                for x, y in itertools.permutations(node.operands[:2] * (node.op in _PAIRWISE), 2):
                    if x.op is Op.INPUT and y.op is not Op.INPUT and x.shape == y.shape:
                        partners.setdefault(x.argument, arrays[y].packed.layout)
                arrays[node] = self._perform(node, xs)
                uses.subtract(node.operands)
                for x in {x for x in node.operands if not uses[x]}:
                    del arrays[x]
            self._source = REPLY
            results = list(map(self._reply, map(arrays.get, graph.results), have_plain_operands))
        program = self._writer.finish(wire for x in results for wire in x.packed.blocks)
        depth = max(x.depth + (bool(sent) and x.packed.has_unknown_padding) for x in results)
        return Lowered(program, [x.packed for x in results], self._cost, depth, partners)

    def _perform(self, node: Node, xs: list[Any]) -> Any:
        argument = node.argument
        if node.op is Op.ADD and self.setting.compiled and xs[0].shape == xs[1].shape:
            first, second = map(_unless_zero, node.operands)
            if (first is None) != (second is None):  # as where a shortcut is padded with channels
                xs, argument = (xs, second) if first is None else (xs[::-1], first)
        return xs[0].perform(node.op, xs, argument, self._dtype(node), node.op.value)

    def _dtype(self, node: Node) -> DType:
        """The ranges have been checked already."""
        return Modular()

    def _reply(self, x: Any, has_plain_operand: bool) -> PackedArray:
        """A program hides and compacts its results after it has joined their batches."""
        result: PackedArray = x.with_plain_operand() if has_plain_operand else x
        if self.setting.compiled:
            return result.gathered()
        if self._compacted.issuperset(result.packed.blocks):
            return result
        result * 4  # room for two more bits, which being stored on its way to a sum may take
        return result.compact()

    def _check_range(self, dtype: Integer, operation: str, points: int) -> None:
        """Tracing has done that."""

    def _execute(self, program: ArrayProgram, inputs: list[Wire], name: str) -> list[Wire]:
        advance()
        self._cost += program.cost
        if self._cost > self._max_cost:
            raise Unsuitable
        outputs = self._writer.emit("call", inputs, program, len(program.outputs), self._source)
        if name == "compact":
            self._compacted.update(outputs)
        # Blocks that are the same ciphertext in a real run are the same wire here.
        wires = dict(zip(program.outputs, outputs, strict=True)) | dict(enumerate(inputs))
        return [wires[wire] for wire in program.outputs]


def _unless_zero(node: Node) -> NDArray[np.bool_] | None:
    """Tell the elements that are not known to be 0, unless that is all of them."""
    if not node.bounds or (is_own := (node.bounds[0] != 0) | (node.bounds[1] != 0)).all():
        return None
    return np.broadcast_to(is_own, node.shape)


def _sent_as_they_are(graph: Graph) -> set[Node]:
    """Return the nodes whose unused slots reach a result."""
    nodes = set(graph.results)
    for node in reversed(graph.nodes):
        if node in nodes and node.op in (
            Op.VIEW,
            Op.CONCATENATE,
            Op.ADD,
            Op.SUBTRACT,
            Op.ADD_PLAIN,
        ):
            nodes.update(node.operands)
    return nodes
