"""Checks that a function of batched inputs does the same to each row, and to each on its own.

The graph is run on random 64-bit words, with a hash after each operation. Two elements then get the
same word only if they are the same expression of the same inputs.
"""

from __future__ import annotations

import functools
import itertools
import operator
import zlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._base.errors import ParameterError
from .._base.inputs import Input
from .._circuits.tables import Table
from .._ir.graph import Graph, Node, Op
from .tracing import Function, Traced, trace

Words = NDArray[np.uint64]


_MANY_ROWS, _MANY_ELEMENTS = 10007, 2**20  # that a further trace adds, at most


def batched_results(function: Function, inputs: Sequence[Input], traced: Traced) -> list[bool]:
    """Tell which results have a row for each row of the batched inputs. Refuse any mixture."""
    graph = traced.graph.without_dead_nodes()
    if not (sizes := {x.shape[0] for x in inputs if x.batched}):
        return [False] * len(graph.results)
    if len(sizes) > 1:
        raise ParameterError(f"Batched inputs need equally many rows, not {sorted(sizes)}.")
    rows = sizes.pop()
    others = list(_with_other_rows(function, inputs, traced, rows))
    dependent = {node for node in graph.inputs if inputs[node.argument].batched}
    for node in graph.nodes:
        if node.op is not Op.ZEROS and not dependent.isdisjoint(node.operands):
            dependent.add(node)
    for other in others:
        if len(other.results) != len(graph.results):
            raise _refusal("depends on the number of rows", other.results[-1])
        dependent.update(
            x for x, y in zip(graph.results, other.results, strict=True) if x.shape != y.shape
        )
    are_batched = [x in dependent for x in graph.results]

    words = _words_of_results(graph, inputs, are_batched)
    for other in others:
        its_words = _words_of_results(other, inputs, are_batched)
        for x, own, its, is_batched in zip(
            graph.results, words, its_words, are_batched, strict=True
        ):
            if not np.array_equal(*((own[: len(its)], its[:rows]) if is_batched else (own, its))):
                raise _refusal("depends on the number of rows", x)
    return are_batched


def _with_other_rows(
    function: Function, inputs: Sequence[Input], traced: Traced, rows: int
) -> Iterator[Graph]:
    """Trace it on one row, on one more than a batch and, unless it loops over them, on many."""
    graph, tolerance = traced.graph.without_dead_nodes(), traced.tracer.tolerance

    def on(count: int) -> list[Graph]:
        resized = [replace(x, shape=(count, *x.shape[1:])) if x.batched else x for x in inputs]
        try:
            other = trace(
                function, resized, compiles=True, tolerance=tolerance, samples=traced.samples
            )
            return [other.graph.without_dead_nodes()]
        except (ValueError, IndexError, AssertionError):  # it is written for one batch alone
            return []

    yield from (longer := on(rows + 1))
    yield from on(1) if rows > 1 else ()
    if longer and len(longer[0].nodes) == len(graph.nodes):
        row_size = sum(node.size for node in graph.nodes) // rows + 1
        yield from on(rows + max(min(_MANY_ROWS, _MANY_ELEMENTS // row_size), 2))


def _words_of_results(
    graph: Graph, inputs: Sequence[Input], are_batched: list[bool]
) -> list[Words]:
    """Check that row 0 depends on no other, and that every row is computed as the one before is."""
    rows = next(x.shape[0] for x in graph.inputs if inputs[x.argument].batched)
    words = _run(graph, inputs)
    for order in (np.zeros(rows, dtype=np.int64), np.roll(np.arange(rows), 1)):
        moved = _run(graph, inputs, operator.itemgetter(order))
        for x in itertools.compress(graph.results, are_batched):
            if x.shape[:1] != (rows,) or not np.array_equal(words[x][order], moved[x]):
                raise _refusal("mixes rows, or tells them apart", _culprit(graph, inputs) or x)
    return [words[x] for x in graph.results]


def _refusal(fault: str, node: Node) -> ParameterError:
    where = f"\nThat is in {node.source}." if node.source else ""
    return ParameterError(
        f"The function {fault}, so it cannot take its rows in batches. Each result needs a row for "
        f"each row of the inputs, computed from that alone. Or else leave batched out.{where}"
    )


def _culprit(graph: Graph, inputs: Sequence[Input]) -> Node | None:
    """Return the first node with an element that depends both on row 0 and on another."""
    words = _run(graph, inputs)
    first = _run(graph, inputs, lambda x: np.concatenate([~x[:1], x[1:]]))
    rest = _run(graph, inputs, lambda x: np.concatenate([x[:1], ~x[1:]]))
    mixed = (x for x in graph.nodes if np.any((first[x] != words[x]) & (rest[x] != words[x])))
    return next(mixed, None)


def _run(
    graph: Graph, inputs: Sequence[Input], change: Callable[[Words], Words] = lambda x: x
) -> dict[Node, Words]:
    """Return each node's words. ``change`` is applied to those of the batched inputs."""
    words: dict[Node, Words] = {}
    with np.errstate(over="ignore"):
        for node in graph.nodes:
            if node.op is Op.INPUT:
                fresh = np.random.default_rng(node.argument).integers(
                    2**64, size=node.shape, dtype=np.uint64
                )
                words[node] = change(fresh) if inputs[node.argument].batched else fresh
            else:
                words[node] = np.asarray(_apply(node, [words[x] for x in node.operands]))
    return words


def _apply(node: Node, xs: list[Words]) -> Any:
    argument = node.argument
    match node.op:
        case Op.ZEROS:
            return np.zeros(node.shape, dtype=np.uint64)
        case Op.VIEW | Op.TAKE:
            return xs[0].flat[argument]
        case Op.CONCATENATE:
            return np.concatenate(xs, argument)
        case Op.ADD_PLAIN if not argument.any():  # a broadcast, which for one row is a view
            return np.broadcast_to(xs[0], node.shape)
        case Op.SUM:
            return _hash(xs[0].sum(axis=1))
        case Op.PICK:
            return _hash((xs[0] * xs[1]).sum(axis=-1))
        case Op.MATMUL:
            return _hash(xs[0] @ xs[1].T)
        case Op.MATMUL_PLAIN:
            return _hash(xs[0] @ _of_constants(argument))
        case Op.CONVOLUTION:
            return _hash(argument.apply(xs[0], _of_constants(argument.weights)))
        case Op.STEPS:
            return _hash(xs[0][..., None] + _of_constants(np.arange(node.shape[-1]) ^ ~argument[1]))
        case Op.RETRIEVE:
            return _hash(xs[0][..., None] + _of_constants(argument).sum(axis=0))
    if isinstance(argument, np.ndarray):
        xs = [*xs, _of_constants(argument)]
    described = (argument.first, argument.values) if isinstance(argument, Table) else argument
    salt = zlib.crc32(repr((node.op, described if len(xs) == 1 else None)).encode())
    return functools.reduce(lambda total, x: _hash(total + x), xs, np.array(salt, np.uint64))


def _of_constants(values: NDArray[Any]) -> Words:
    if values.dtype.kind == "f":
        return _hash(np.asarray(values + 0.0).view(np.uint64))
    residues = values % (2**61 - 1) if values.dtype == object else values
    return _hash(np.asarray(residues).astype(np.int64).astype(np.uint64))


def _hash(x: Any) -> Words:
    """Mix the bits, and leave 0 as it is. The multipliers are those of SplitMix64."""
    for shift, multiplier in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB), (31, 1)):
        x = (x ^ x >> np.uint64(shift)) * np.uint64(multiplier)
    return np.asarray(x)
