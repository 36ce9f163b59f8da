"""From a traced graph to the simplified ones that may be lowered, and the errors that adds."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from ..._base import exact
from ..._base.inputs import Input
from ..._base.normalization import Normalization
from ..._base.progress import advance
from ..._base.reals import Floats
from ..._base.source import REPLY, Source
from ..._ir.graph import PLAIN_ARITHMETIC, PLAIN_MAPS, Graph, Node, Op
from ..passes.arithmetic import BALLS
from ..passes.cancellation import cancel_terms
from ..passes.common import share_common_values
from ..passes.products import balance_products
from ..passes.ranges import REALS, infer_ranges, magnitudes
from ..passes.views import simplify_views
from .deviations import UNIT_ROUNDOFF, gross, of_results
from .factors import depth_of, raise_factors, sink_factors

GraphPass = Callable[[Graph], Graph]

# These round no constant, and so serve where folding would lose too much to cancellation.
EXACT_PASSES: Sequence[GraphPass] = (simplify_views, share_common_values)
GRAPH_PASSES: Sequence[GraphPass] = (
    *EXACT_PASSES,
    cancel_terms,
    sink_factors,
    simplify_views,  # again, for the offsets that have moved past a matrix
    sink_factors,
    balance_products,
    share_common_values,
    raise_factors,
    share_common_values,
)

_FOLDING_SHARE = 1 / 32  # of the error that a result may have
_USUAL_BITS = 3  # an element within so many bits of ±1 is not worth normalizing


class Simplified(NamedTuple):
    graph: Graph  # whose inputs are normalized
    normalizations: tuple[Normalization, ...]
    deviations: Floats  # of each result, from that of the exact function


def simplified_forms(
    graph: Graph, inputs: Sequence[Input], allowed: Floats
) -> Iterator[Simplified]:
    """Yield the graph with its inputs scaled and unscaled, the likelier first."""
    wishes = tuple(map(_wished_for, inputs))
    choices = dict.fromkeys([wishes, tuple(x._replace(scales=False) for x in wishes)])
    forms = [_simplified(graph, inputs, choice, allowed) for choice in choices]
    yield from sorted(forms, key=lambda form: depth_of(form.graph))


def fold(graph: Graph, passes: Sequence[GraphPass] = GRAPH_PASSES) -> tuple[Graph, Floats]:
    """Run passes. Also return how far their rounded constants may move each result."""
    for graph_pass in passes:
        graph = graph_pass(graph)
        advance()
    radii = {}
    for node in graph.nodes:
        if isinstance(node.constants, np.ndarray) and np.iscomplexobj(node.constants):
            radii[node], node.constants = node.constants.imag, node.constants.real.copy()

    def own_error(node: Node, sizes: Sequence[Floats]) -> Any:
        if node not in radii:
            return 0.0
        is_sum = node.op in (Op.ADD_PLAIN, Op.SUBTRACT_PLAIN)
        return radii[node] if is_sum else gross(node, sizes, radii[node])

    return infer_ranges(graph), of_results(graph, own_error)


def _simplified(
    traced: Graph, inputs: Sequence[Input], choice: tuple[Normalization, ...], allowed: Floats
) -> Simplified:
    def of_client(node: Node, _: object) -> Any:
        """The client rounds when it subtracts a centre."""
        is_centred = node.op is Op.INPUT and choice[node.argument].centres
        return UNIT_ROUNDOFF * magnitudes(node) if is_centred else 0.0

    for passes in (GRAPH_PASSES, EXACT_PASSES):
        graph, deviations = fold(_on_reals(traced, inputs, choice), passes)
        if np.all(deviations <= _FOLDING_SHARE * allowed):
            break
    return Simplified(graph, choice, deviations + of_results(graph, of_client))


def _wished_for(given: Input) -> Normalization:
    """The rows that a batch lacks are encrypted zeros, so those must stand for possible values."""
    centred = Normalization(centres=True, scales=True)
    offsets = abs(centred.centre(given)) / centred.scale(given)
    centres = bool(np.any(offsets > (0 if given.batched else 2**_USUAL_BITS)))
    exponents = np.log2(Normalization(centres, scales=True).scale(given))
    return Normalization(centres, scales=bool(np.any(abs(exponents) > _USUAL_BITS)))


def _on_reals(graph: Graph, inputs: Sequence[Input], choice: Sequence[Normalization]) -> Graph:
    """Copy a graph with floats for all its numbers, and with each input restored from its form."""
    nodes: list[Node] = []
    new: dict[Node, Node] = {}
    lines = graph.lines_of_first_use()
    for old in graph.nodes:
        assert old.bounds
        node = replace(old, operands=tuple(new[x] for x in old.operands))
        if old.op is Op.INPUT:
            nodes += _restored(node, inputs[old.argument], choice[old.argument], lines.get(old))
        else:
            if old.op in (*PLAIN_ARITHMETIC, *PLAIN_MAPS):
                node.constants = BALLS.array(old.constants)
            nodes.append(node)
        new[old] = nodes[-1]
        new[old].bounds = REALS.read(old.bounds)
    return Graph(tuple(nodes), tuple(new[x] for x in graph.results))


def _restored(node: Node, given: Input, form: Normalization, line: Source | None) -> list[Node]:
    nodes, node.bounds = [node], form.bounds(given)
    constants = ((Op.MULTIPLY_PLAIN, form.scale(given)), (Op.ADD_PLAIN, form.centre(given)))
    for applies, (op, values) in zip((form.scales, form.centres), constants, strict=True):
        if applies and node.size:
            nodes.append(Node.of(op, nodes[-1:], exact.without_repeats(values), line or REPLY))
    return nodes
