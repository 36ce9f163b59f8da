"""Writes the new graph, in which a value may also be had in the encodings that a client gives."""

from __future__ import annotations

import operator
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from ..._base.dtypes import Integer, Real
from ..._base.forms.arguments import Form
from ..._base.forms.encodings import Positional
from ..._base.forms.windows import Window
from ..._base.inputs import Input
from ..._base.lazy import cached_property
from ..._base.values import Exact, Integers, Shape
from ..._ir.graph import Graph, Node, Op
from ..._runtime.array import Array, compute
from ..passes.ranges import infer, narrow, whole_bounds
from ..reals.replies import INTEGER_TOLERANCE
from ..request import Options
from ..tracing import USUAL_RING, TracedArray, Tracer
from .arrays import as_bit, blend, pick
from .degrees import factors_of_long_products
from .linear import Term, linear_form
from .origins import sources_of, span_of
from .parts import Parts

# Takes a node of the old graph, and returns its elements. None is for one that nothing will read.
Rule = Callable[["Writer", Node], Array | None]

_DEEP_SLOTS, _TOY_SLOTS = 2**15, 2**9  # that a program with comparisons under CKKS usually has


class Writer:
    """Takes the nodes of the old graph in turn. Its rules compute on traced arrays."""

    def __init__(
        self, graph: Graph, inputs: Sequence[Input], options: Options, is_real: bool
    ) -> None:
        self.graph, self.is_real = graph, is_real
        tolerance = options.tolerance or (INTEGER_TOLERANCE if is_real else None)
        self.tracer = Tracer(USUAL_RING, None, True, tolerance)
        self.slots = _DEEP_SLOTS if options.security else _TOY_SLOTS
        self.parts = Parts(inputs)
        self._inputs = inputs
        self._new: dict[Node, Node] = {}
        self._encoded: dict[tuple[Node, Positional], list[Array]] = {}

    def write(self, old: Node, rule: Rule | None) -> None:
        nodes, start = self.tracer.nodes, len(self.tracer.nodes)
        if not rule:
            operands = old.operands if old.op is not Op.ZEROS else self.graph.nodes[:1]
            nodes.append(node := replace(old, operands=tuple(self._new[x] for x in operands)))
            if any(x.is_real for x in node.operands) and not node.is_real:
                infer(node)
            self._new[old] = node
        elif (result := rule(self, old)) is not None:
            assert isinstance(result, TracedArray)
            assert old.bounds
            narrow(result.node, old.bounds)
            self._new[old] = result.node
        for node in nodes[start:]:
            node.source = old.source

    def finish(self) -> Graph:
        return Graph(tuple(self.tracer.nodes), tuple(self._new[x] for x in self.graph.results))

    @cached_property
    def readers(self) -> dict[Node, list[Node | None]]:
        """Those of each old node, with None for each time that it is a result."""
        readers: dict[Node, list[Node | None]] = {node: [] for node in self.graph.nodes}
        for reader in (*self.graph.nodes, None):
            for x in reader.operands if reader else self.graph.results:
                readers[x].append(reader)
        return readers

    @cached_property
    def multiplied(self) -> set[Node]:
        """The old nodes that go into a long product of comparisons."""
        return factors_of_long_products(self.graph)

    def array(self, old: Node) -> TracedArray:
        """Return the elements of an old node whose turn has passed."""
        return self._traced(self._new[old])

    def constant(self, values: Exact) -> Array:
        like = self.array(self.graph.nodes[0])
        return compute(Op.ZEROS, [like], values.shape, Integer((0, 0))) + values

    def if_known(self, old: Node) -> Array | None:
        """Return the elements of an old node as a constant, if its bounds leave no choice."""
        assert old.bounds
        low, high = whole_bounds(old.bounds)
        return self.constant(np.broadcast_to(low, old.shape)) if np.all(low == high) else None

    def encoded(self, old: Node, encoding: Positional) -> list[Array] | None:
        """Return the parts of a value, if it has a `span_of` that the encoding holds."""
        span = span_of(old)
        return self._whole(old, encoding) if span and encoding.holds(span.bounds) else None

    def encoded_elements(self, old: Node, positions: Integers, encoding: Positional) -> list[Array]:
        """Return the parts of some elements of an input, a selection or a concatenation."""
        if old.op is not Op.INPUT:
            return [_gather(x, old, positions) for x in self._chosen(old, encoding)]
        given = self._inputs[old.argument]
        window = Window.of(positions, given)
        around = window or Window.around(positions, given)
        parts = self.parts.nodes(old.argument, Form(around, encoding))
        if window:
            return list(map(self._traced, parts))
        within = np.searchsorted(around.positions.ravel(), positions)
        return [_gather(self._traced(x), around, within) for x in parts]

    def encoded_copy(self, term: Term, shape: Shape, encoding: Positional) -> list[Array]:
        """Return the parts of such elements or of their negatives, broadcast to a shape."""
        positions = np.broadcast_to(term.positions, shape)
        if term.sign > 0:
            return self.encoded_elements(term.node, positions, encoding)
        return encoding.mirror(self.encoded_elements(term.node, positions, encoding.mirrored()))

    def _whole(self, old: Node, encoding: Positional) -> list[Array]:
        form = linear_form(old)
        assert form
        if not form.terms:
            values = np.broadcast_to(form.constant, old.shape)
            return list(map(self.constant, encoding.encode(values)))
        return self.encoded_copy(form.terms[0], old.shape, encoding)

    def _chosen(self, old: Node, encoding: Positional) -> list[Array]:
        """Do a selection or a concatenation on each part."""

        def join(*parts: Array) -> Array:
            axis = old.argument % len(old.shape)
            return compute(Op.CONCATENATE, parts, axis, parts[0].dtype.modular())

        def select(x: Array, y: Array) -> Array:
            tail = x.ndim - len(old.operands[1].shape)
            condition = self.array(old.operands[0])
            return blend(condition.reshape(condition.shape + (1,) * tail), x, y)

        def pick_from(x: Array) -> Array:
            return pick(self.array(old.operands[0]), x)

        if (old, encoding) not in self._encoded:
            by_op: dict[Op, Callable[..., Array]] = {Op.SELECT: select, Op.PICK: pick_from}
            sources = (self._whole(x, encoding) for x in sources_of(old))
            parts = map(by_op.get(old.op, join), *sources)
            ends = [bounds or (0, 0) for _, bounds in encoding.parts()]
            typed = [x.with_dtype(Integer(own)) for x, own in zip(parts, ends, strict=True)]
            if self.is_real and old.op in by_op:  # whose intervals would be far too wide
                typed = [as_bit(x) if x.dtype.public_range == (0, 1) else x for x in typed]
            self._encoded[old, encoding] = typed
        return self._encoded[old, encoding]

    def _traced(self, node: Node) -> TracedArray:
        dtype = Real(node.interval) if node.is_real else Integer(node.range or (0, 0))
        return TracedArray(self.tracer, node, dtype)


def _gather(part: Array, whole: Node | Window, positions: Integers) -> Array:
    """Pick from a part what belongs to these positions in the array that it encodes."""
    rows = part.reshape(-1, *part.shape[len(whole.shape) :])
    return rows.select(operator.itemgetter(np.asarray(positions)))
