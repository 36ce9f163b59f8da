"""Chooses how the client lays out each input, for the function as a whole."""

from __future__ import annotations

import contextlib
import math
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from .._base.errors import EncodingError
from .._base.values import Integers, Shape
from .._engine.hypercube import Hypercube
from .._engine.plan import Placement, Tiling
from .._ir import costs
from .._ir.builder import Unsuitable
from .._ir.graph import PLAIN_ARITHMETIC, Graph, Node, Op
from .._ir.layout import Layout, dense_count
from .._lowering.cannon import Cannon, cannons
from .._lowering.matrices import layout_in_pieces
from .._lowering.skewed import Skew, skews
from .._lowering.strips import layout_in_strips
from .passes.rewriting import is_rearrangement
from .recording import Limits, Lowered

MAX_PLACED_ELEMENTS = 2**24
_MAX_PLACEMENT_BYTES = 2**22  # a few of which a plan's header holds
_LARGE_PRODUCT = 2**17  # terms, beyond which other layouts than a skew are slow even to write out
_LARGE_BATCH = 64  # slots for each image, up to which a block for each pixel is tried
_MAX_EXCESS = 16  # of a cost over the best, which no saving of levels would make up for
_ARITHMETIC = (Op.ADD, Op.SUBTRACT, Op.PRODUCT, Op.PRODUCTS)
_ELEMENTWISE = (*_ARITHMETIC, Op.POLYNOMIAL, Op.LOOKUP, Op.CHECK, Op.RESTART)


class Choice(NamedTuple):
    """The inputs' layouts in any ring: a tiling for each, unless a product's skew overrides it."""

    tilings: tuple[Tiling, ...]
    skewed: tuple[Node, ...] = ()
    placed: tuple[tuple[int, Layout], ...] = ()  # inputs that lie as what they meet, in one block

    def in_ring(self, cube: Hypercube) -> tuple[Tiling | Placement, ...]:
        ways: list[Tiling | Placement] = list(self.tilings)
        if not cube.has_rows:
            return (Tiling(),) * len(ways)
        wishes = [(position, x) for position, x in self.placed if x.period <= cube.size]
        wishes += (wish for product in reversed(self.skewed) for wish in _wishes(product, cube))
        for position, layout in wishes:
            if len(places := layout.compressed()) <= _MAX_PLACEMENT_BYTES:
                ways[position] = Placement(layout.period, places)
        return tuple(ways)


def layouts_of(graph: Graph, ways: Sequence[Tiling | Placement], n: int) -> list[Layout]:
    return [Layout.of_input(x.shape, n, way) for x, way in zip(graph.inputs, ways, strict=True)]


def choose_layouts(
    graph: Graph,
    cube: Hypercube,
    lower: Callable[[list[Layout], Limits], Lowered],
    may_skew: bool,
    key_weight: float,
) -> tuple[Choice, Lowered]:
    """Try each kind of layout for all inputs at once, and then for one input at a time.

    A key costs ``key_weight`` rotations.
    """
    images = _convolved_inputs(graph)
    options = [
        list(x.tilings) or (_tilings_of_images if x in images else _tilings_to_try)(x.shape, cube)
        for x in graph.inputs
    ]
    for x, own in zip(graph.inputs, options, strict=True):
        own += [way for way in _tilings_as_taken(graph, x) if cube.has_rows and way not in own]
    products = [x for x in graph.nodes if may_skew and any(_wishes(x, cube))]
    products.sort(key=lambda x: -_terms(x))
    large = tuple(x for x in products if _terms(x) > _LARGE_PRODUCT)
    wished = [position for x in large for position, _ in _wishes(x, cube)]
    for position in wished:
        options[position] = options[position][:1]
    tried: dict[Choice, Lowered | None] = {}

    def cost(x: Lowered) -> float:
        blocks = x.program.inputs + len(x.program.outputs) / 2
        return x.cost + costs.SEND_BLOCK * blocks + key_weight * len(x.program.shifts)

    def best() -> tuple[Choice, Lowered]:
        lowered = ((choice, x) for choice, x in tried.items() if x)
        return min(lowered, key=lambda item: scaled_by_depth(cost(item[1]), item[1].depth))

    def attempt(choice: Choice) -> None:
        if choice in tried:
            return
        layouts = layouts_of(graph, choice.in_ring(cube), cube.size)
        if not tried:
            tried[choice] = lower(layouts, Limits())
            return
        tried[choice], (_, rival) = None, best()
        sending = costs.SEND_BLOCK * sum(layout.count for layout in layouts)
        if scaled_by_depth(sending, 0) < scaled_by_depth(cost(rival), rival.depth):
            with contextlib.suppress(Unsuitable, EncodingError):  # too dear, or too large
                limit = cost(rival) * costs.LEVEL_FACTOR_IN_PLAN ** min(rival.depth + 1, 100)
                is_spread = cube.is_complex and sending > costs.SEND_BLOCK * rival.program.inputs
                total = _MAX_EXCESS * cost(rival) if is_spread else math.inf
                tried[choice] = lower(layouts, Limits(limit, total))

    def attempt_beside_partners(choice: Choice) -> None:
        """A loop that moves an input to a computed array, or back, would do so each time."""
        if (found := tried[choice]) and may_skew and cube.is_complex:
            layouts = layouts_of(graph, choice.in_ring(cube), cube.size)
            partners = found.partners.items()
            placed = tuple(
                (i, x) for i, x in partners if x.count == 1 and x != layouts[i] and x.size
            )
            attempt(choice._replace(placed=placed))

    for kind in range(max(map(len, options))):
        attempt(choice := Choice(tuple(own[min(kind, len(own) - 1)] for own in options), large))
        attempt_beside_partners(choice)
    attempt(best()[0]._replace(skewed=tuple(products)))
    if len(set(wished)) < len(wished):  # products that share an input may better skew it themselves
        attempt(best()[0]._replace(skewed=tuple(x for x in large if not _cannon(x, cube))))
    for i in [i for i, own in enumerate(options) if len(own) > 1][:4]:
        for tiling in options[i]:
            choice = best()[0]
            attempt(
                choice._replace(tilings=(*choice.tilings[:i], tiling, *choice.tilings[i + 1 :]))
            )
    return best()


def _tilings_to_try(shape: Shape, cube: Hypercube) -> list[Tiling]:
    """List them: by rows, dense, by columns, and a block for each column or each row."""
    if sum(length > 1 for length in shape) < 2 or 0 in shape or not cube.has_rows:
        return [Tiling()]
    rows = tuple(range(len(shape)))
    columns = (rows[-1], *rows[:-1])
    # A larger matrix with several columns to a block makes products that are slow to write out.
    has_many_blocks = dense_count(math.prod(shape), cube.size) > 64
    by_columns = Tiling(columns, apart=int(has_many_blocks))
    ways = [Tiling(rows), Tiling(), by_columns, Tiling(columns, apart=1), Tiling(rows, apart=1)]
    # Long columns are likeliest in blocks of their own, and then rule out the others early.
    return [ways[3], *ways] if 4 * math.prod(shape[:-1]) >= cube.size else ways


def _convolved_inputs(graph: Graph) -> set[Node]:
    """Return the nodes that reach a convolution with no matrix product or sum on the way."""
    found = set[Node]()
    for node in reversed(graph.nodes):
        is_passed_on = node in found and node.op not in (Op.SUM, Op.MATMUL, Op.MATMUL_PLAIN)
        if is_passed_on or node.op is Op.CONVOLUTION:
            found.update(node.operands)
    return found


def _tilings_of_images(shape: Shape, cube: Hypercube) -> list[Tiling]:
    """List them: with bits of its own for each axis and, for a large batch, a block per pixel."""
    if len(shape) < 2 or 0 in shape or not cube.has_rows:
        return [Tiling()]
    axes = tuple(range(len(shape)))
    by_pixels = Tiling((*axes[1:], 0), apart=len(shape) - 1)
    return [by_pixels, Tiling(axes)] if _LARGE_BATCH * shape[0] >= cube.size else [Tiling(axes)]


def _tilings_as_taken(graph: Graph, x: Node) -> list[Tiling]:
    """Order an input's axes as its first TAKE has them, so that whole runs of it move together."""
    take = next((y for y in graph.nodes if y.op is Op.TAKE and y.operands[0] is x), None)
    if not take or len(x.shape) < 3 or not take.size:  # a matrix has both its orders anyway
        return []

    def last_axis_along_which_it_varies(index: Integers) -> int:
        return max((k for k in range(index.ndim) if np.diff(index, axis=k).any()), default=-1)

    keys = list(map(last_axis_along_which_it_varies, np.unravel_index(take.argument, x.shape)))
    return [Tiling(tuple(sorted(range(len(keys)), key=keys.__getitem__)))]


def scaled_by_depth(cost: float, depth: int) -> float:
    """Each level adds a prime, and a key switch grows faster than their number."""
    return cost * math.pow(depth + 2, 1.5)


def _terms(product: Node) -> int:
    return product.size * product.operands[0].shape[1]


def _cannon(product: Node, cube: Hypercube) -> list[Cannon]:
    """List the best way to keep both operands packed, if there is one."""
    if product.op is not Op.MATMUL:
        return []
    a, b = product.operands
    return cannons(a.shape, b.shape, cube)[:1]


def _wishes(node: Node, cube: Hypercube) -> Iterator[tuple[int, Layout]]:
    """Yield the inputs' layouts that suit a node best, if it is a matrix product."""
    if node.op is Op.MATMUL:
        yield from _skewed_inputs(node, cube)
    elif node.op is Op.MATMUL_PLAIN:
        (x,), outer = node.operands, node.shape[1]
        layout = layout_in_pieces(x.shape, outer, cube)
        if not layout and x.size <= MAX_PLACED_ELEMENTS:
            layout = layout_in_strips(x.shape, outer, cube)
        if layout:
            yield from _inputs_for(x, layout)


def _skewed_inputs(product: Node, cube: Hypercube) -> Iterator[tuple[int, Layout]]:
    """Yield the inputs' layouts that give a matrix product its best skew, if they can."""
    a, b = product.operands
    if a is b or max(a.size, b.size) > MAX_PLACED_ELEMENTS:
        return
    ways: list[Skew | Cannon] = [*skews(a.shape, b.shape, cube), *_cannon(product, cube)]
    for skew in sorted(ways, key=lambda x: x.rough_cost):
        wishes = [
            dict(_inputs_for(x, layout)) for x, layout in zip((a, b), skew.layouts, strict=True)
        ]
        are_apart = not wishes[0].keys() & wishes[1].keys()
        if are_apart and (wishes[skew.is_swapped] or isinstance(skew, Cannon)):
            yield from (wishes[0] | wishes[1]).items()
            return


def _inputs_for(node: Node, layout: Layout) -> Iterator[tuple[int, Layout]]:
    """Follow a layout back to the inputs, through operations that move no slot."""
    waiting, seen = [(node, layout)], {node}
    while waiting:
        node, layout = waiting.pop()
        if node.op is Op.INPUT:
            yield node.argument, layout
        elif is_rearrangement(node):
            places = np.empty(node.operands[0].shape, dtype=np.int64)
            places.flat[node.argument] = layout.places
            waiting.append((node.operands[0], layout.with_places(places)))
        elif node.op in _ELEMENTWISE + PLAIN_ARITHMETIC:
            whole = [x for x in node.operands if x.shape == node.shape and x not in seen]
            seen.update(whole)
            waiting += [(x, layout) for x in whole]
