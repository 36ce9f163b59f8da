"""Calls a function on arrays that have no values, and notes its operations in a graph."""

from __future__ import annotations

import functools
import math
import operator
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, NoReturn

import numpy as np
from numpy.typing import NDArray

from .._base import ranges
from .._base.containers import Structure
from .._base.dtypes import DType, Integer, Real, result_dtype
from .._base.errors import RangeError
from .._base.inputs import Input, bounds_of, dtype_of
from .._base.lazy import cached_property
from .._base.progress import advance
from .._base.ranges import MAX_BITS, Range
from .._base.source import naming_the_line, running_line
from .._base.trace import untraced
from .._base.values import Exact, Integers, Shape
from .._engine.ckks.privacy import disguised
from .._ir.columns import check_labels
from .._ir.graph import Graph, Node, Op
from .._ir.layout import dense_count, max_elements
from .._runtime.array import Array, Selection, compute
from .._runtime.evaluators.base import Evaluator
from .passes.maxima import Maxima
from .passes.normalized import narrow_normalized
from .passes.ranges import hull_of, infer, narrow
from .passes.windows import find_kernel
from .samples.fitting import Fitter
from .samples.reading import Samples

# A user's function, with its arguments and its results in lists, and the results' containers.
Function = Callable[[list[Array]], tuple[list[Array], Structure]]

USUAL_RING = 2**13


class Tracer(Evaluator):
    """Collects the nodes.

    For a plan, the function will run as it is written, so each array gets the one range that it
    will have then. For a program, each element gets its own.
    """

    def __init__(
        self, n: int, modulus: int | None, compiles: bool, tolerance: float | None
    ) -> None:
        self.n, self.moduli, self.compiles = n, (modulus,) if modulus else (), compiles
        self.tolerance, self.has_reals = tolerance, tolerance is not None and not modulus
        self.max_blocks = max_elements() // n
        self.nodes: list[Node] = []
        self.checked: Range = (0, 0)  # holds every range that the function's run will check
        self.flood_bits = 0
        self.depends_on_ring = self.has_plain_operand = self.met_reals = False
        self.maxima = Maxima()
        self.columns: dict[int, tuple[str, ...]] = {}  # by input: its own, or else a model's
        self.fitter: Fitter | None = None  # if there are samples

    def disguise(self, values: NDArray[Any]) -> NDArray[Any]:
        """A plan takes the steps of its run. A program's own plan shows its levels anyway."""
        return values if self.compiles or not self.tolerance else disguised(values, self.tolerance)

    def is_small(self, size: int) -> bool:
        self.depends_on_ring = True
        return super().is_small(size)

    def add(self, op: Op, operands: Sequence[Node], argument: Any) -> Node:
        if self.fitter and op is Op.FUNCTION and not operands[0].is_real:
            operands = [self.add(Op.ADD_PLAIN, operands, np.zeros(()))]  # only reals are fitted
        self.nodes.append(node := Node.of(op, operands, argument, running_line()))
        if self.compiles and not self.moduli:
            if self.fitter:
                self.fitter.prepare(node)
            infer(node)
            self.maxima.narrow(node)
            narrow_normalized(node)
        advance()
        return node

    def _check_range(self, dtype: Integer, operation: str, points: int) -> None:
        if _bits(dtype.bounds) > MAX_BITS:
            raise RangeError(
                f"This {operation} has the range {ranges.show(dtype.bounds)}, and a plan holds "
                f"values of up to {MAX_BITS} bits. Narrow the inputs' ranges."
            )
        self.checked = ranges.hull(self.checked, dtype.bounds)
        if dtype.if_stored and _bits(dtype.if_stored) <= MAX_BITS:
            self.checked = ranges.hull(self.checked, dtype.if_stored)


def _bits(bounds: Range) -> int:
    return ranges.magnitude(bounds).bit_length()


def keeps_order(places: Integers) -> bool:
    """Tell whether a view of an array in C order has its axes in that order too."""
    steps = [abs(x) for x, length in zip(places.strides, places.shape, strict=True) if length > 1]
    return steps == sorted(steps, reverse=True)


class Windows(NamedTuple):
    """Sliding windows, or a view of them. A convolution takes them without writing them out."""

    of: Node
    positions: Integers  # in that node, with strides that need no memory
    write_out: Callable[[], Array]


@dataclass(eq=False, repr=False)
class TracedArray(Array):
    """An array that has a shape and a range, and no values."""

    evaluator: Tracer
    node: Node
    dtype: DType
    depth: int = 0  # its products in sequence
    has_plain_operand: bool = False
    is_in_c_order: bool = True  # for sure, had NumPy computed it
    base: tuple[Node, Integers] | None = None  # of a view: what it is of, and its positions there
    windows: Windows | None = None
    forms: dict[str, Any] = field(default_factory=dict, init=False)

    def __post_init__(self) -> None:
        self.is_in_c_order |= self.ndim < 2
        self.evaluator.met_reals |= isinstance(self.dtype, Real) or self.node.is_real
        if self.evaluator.has_reals and not self.evaluator.compiles and not self.node.bounds:
            assert isinstance(self.dtype, Integer | Real)
            narrow(self.node, self.dtype.bounds)  # the one range that it will have in a planned run
        if self.evaluator.compiles and isinstance(self.dtype, Real):
            narrow(self.node, self.dtype.bounds)
            self.dtype = replace(self.dtype, bounds=self.node.interval) if self.size else self.dtype
        elif self.evaluator.compiles and isinstance(self.dtype, Integer) and self.size:
            narrow(self.node, self.dtype.bounds)
            self.dtype = type(self.dtype)(self.narrowed(self.dtype.bounds))
        elif self.has_plain_operand:
            self.dtype = self.dtype.allowing_for_storage()
            self.evaluator.has_plain_operand = True

    @property
    def headroom(self) -> float:
        return -self.depth

    @property
    def shape(self) -> Shape:
        return self.node.shape

    @cached_property
    def places(self) -> Integers:
        return np.arange(self.size).reshape(self.shape)

    @property
    def block_count(self) -> int:
        return dense_count(self.size, self.evaluator.n)

    def ciphertexts(self) -> NoReturn:
        raise AssertionError(self.keys)  # which says why it has none

    def with_plain_operand(self, has_one: bool = True) -> TracedArray:
        return replace(self, has_plain_operand=has_one)

    def with_dtype(self, dtype: DType) -> TracedArray:
        return replace(self, dtype=dtype)

    def in_c_order(self, is_sure: bool) -> TracedArray:
        is_same = self.is_in_c_order == is_sure or self.ndim < 2
        return self if is_same else replace(self, is_in_c_order=is_sure)

    def narrowed(self, bounds: Range) -> Range:
        low, high = (self.size and self.node.range) or bounds
        return max(low, bounds[0]), min(high, bounds[1])

    def read_plain(self, values: object) -> Exact:
        """In a program that has a tolerance, a whole float gives reals too, as in NumPy."""
        self._check_labels(values)
        read = super().read_plain(values)
        is_float = self.evaluator.has_reals and np.asarray(values).dtype.kind == "f"
        return read.astype(np.float64, copy=False) if is_float and self.evaluator.compiles else read

    def divided_by(self, divisors: object) -> Array:
        self._check_labels(divisors)
        return super().divided_by(divisors)

    def _check_labels(self, values: object) -> None:
        if axes := getattr(values, "axes", None):
            check_labels(self.node, self.evaluator.columns, axes)

    def within(self, low: Any, high: Any) -> TracedArray:
        """Note bounds on its elements that interval arithmetic does not find."""
        narrow((x := self.written_out()).node, (low, high))
        return replace(x)

    def fitted(self) -> TracedArray:
        """Narrow its range to the samples, if there are any and that is worth a check."""
        x = self.written_out()
        if self.evaluator.fitter:
            self.evaluator.fitter.fit(x.node)
        return replace(x)

    def of_node(self, node: Node) -> TracedArray:
        """Return a node that this array was computed from, as reals."""
        dtype = Real(node.interval)
        return TracedArray(self.evaluator, node, dtype, self.depth, self.has_plain_operand, False)

    def is_same_as(self, other: Array) -> bool:
        if not isinstance(other, TracedArray) or self.shape != other.shape:
            return False
        (node, positions), (its_node, its_positions) = self.origin(), other.origin()
        return node is its_node and np.array_equal(positions, its_positions)

    def with_windows(self, windows: Windows) -> TracedArray:
        """Its node is right, but has one range for all elements, and no operation will read it."""
        node = Node.of(Op.TAKE, [windows.of], windows.positions, running_line())
        node.bounds = windows.of.bounds and hull_of(windows.of.bounds)
        self.evaluator.nodes.append(node)
        windows = windows._replace(write_out=functools.cache(windows.write_out))
        return replace(self, node=node, is_in_c_order=False, base=None, windows=windows)

    def written_out(self) -> TracedArray:
        if not self.windows:
            return self
        x = self.windows.write_out()
        assert isinstance(x, TracedArray)
        x = x.written_out()
        return replace(x, dtype=self.dtype, has_plain_operand=self.has_plain_operand)

    def select(self, selection: Selection) -> Array:
        return self._of_windows(Array.select, selection)

    def rearrange(self, selection: Selection) -> Array:
        if self.windows:  # whose positions a reshape copies
            self.evaluator.check_room_for(self.shape)
        return self._of_windows(Array.rearrange, selection)

    def _of_windows(self, take: Callable[[Array, Selection], Array], selection: Selection) -> Array:
        if not self.windows:
            return take(self, selection)
        positions = np.asarray(selection(self.windows.positions))
        return self.with_windows(
            Windows(self.windows.of, positions, lambda: take(self.written_out(), selection))
        )

    def convolve(self, weights: Exact, dtype: DType, name: str) -> Array:
        """Return ``self @ weights`` for a stack of matrices, each with its share of the windows."""
        assert self.windows
        self.evaluator.check_room_for(self.shape)
        windows = self.windows.positions.reshape(len(weights), -1, self.shape[-1])
        source, kernel = find_kernel(self.windows.of, windows, weights.copy())
        tracer, (groups, _, channels) = self.evaluator, kernel.shape
        rows = tracer.add(Op.VIEW, [source], np.arange(source.size).reshape(-1, kernel.inputs))
        node = tracer.add(Op.CONVOLUTION, [rows], kernel)
        y = TracedArray(tracer, node, dtype, self.depth, self.has_plain_operand)
        tracer.check_range(y.dtype, name)
        by_group = y.places.reshape(-1, *kernel.shape).swapaxes(0, 1)
        return y.view(by_group.reshape(groups, -1, channels))

    def view(self, places: Any) -> TracedArray:
        if self.windows:
            return self.written_out().view(places)
        places = np.asarray(places)
        node, positions = self.origin()
        positions = np.asarray(positions.flat[places])
        if self.evaluator.compiles:
            view = self.evaluator.add(Op.VIEW, [node], positions)
        else:  # the planned run takes each view in turn, which may forget the padding
            view = self.evaluator.add(Op.VIEW, [self.node], places)
        in_order = self.is_in_c_order and keeps_order(places)
        return replace(self, node=view, is_in_c_order=in_order, base=(node, positions))

    def take(self, places: Integers) -> TracedArray:
        node = self.evaluator.add(Op.TAKE, [self.written_out().node], places)
        return replace(self, node=node, is_in_c_order=False, base=None, windows=None)

    def perform(
        self, op: Op, operands: Sequence[TracedArray], argument: Any, dtype: DType, name: str
    ) -> TracedArray:
        operands = [x.written_out() for x in operands]
        nodes, in_order = [x.node for x in operands], all(x.is_in_c_order for x in operands)
        if self.evaluator.compiles and len(operands) == 2 and self.is_same_as(operands[1]):
            nodes[1] = nodes[0]  # so that x * x is known to be a square
        if isinstance(argument, np.ndarray):
            in_order &= argument.flags.c_contiguous
            argument = argument.copy()  # which the function may yet change
        depth = max(x.depth for x in operands) + (op in (Op.PRODUCT, Op.PRODUCTS, Op.MATMUL))
        has_plain_operand = any(x.has_plain_operand for x in operands)
        node = self.evaluator.add(op, nodes, argument)
        result = TracedArray(self.evaluator, node, dtype, depth, has_plain_operand, in_order)
        self.evaluator.check_range(result.dtype, name)
        return result

    @classmethod
    def product_of(cls, factors: Iterable[Array], tick: Callable[[], None] = lambda: None) -> Array:
        """Leave the order to lowering, which knows the levels that each factor has spent."""
        first, *others = xs = list(factors)
        if not others or any(not x.size for x in xs):
            return functools.reduce(operator.mul, others, first)

        def rule(*bounds: Range) -> Range:
            return functools.reduce(functools.partial(ranges.combine, operator.mul), bounds)

        def of_any_part(*bounds: Range) -> Range:
            return 0, math.prod(max(-low, high, 1) for low, high in bounds)

        dtypes = [x.dtype for x in xs]
        if len(xs) > 2:  # a planned run checks each partial product
            first.evaluator.check_range(result_dtype("product", of_any_part, *dtypes), "product")
        dtype = result_dtype("product", rule, *dtypes)
        first.evaluator.check_room_for(np.broadcast_shapes(*{x.shape for x in xs}))
        return compute(Op.PRODUCT, xs, None, dtype)

    # A program makes its own replies, so it only notes how much to flood them.

    def outgoing(self) -> NoReturn:
        self.ciphertexts()

    def bootstrap(self) -> TracedArray:
        """A program places its own."""
        if not self.evaluator.compiles:
            raise TypeError(
                "cy.plan makes no keys for bootstrap(). Use cy.compile, which places bootstraps "
                "where they are needed, or else parameters with bootstrap=True."
            )
        return self

    def compact(self) -> TracedArray:
        return self if self.evaluator.compiles else self._sent(Op.COMPACT, self.has_plain_operand)

    def rerandomize(self, flood_bits: int) -> TracedArray:
        if not self.evaluator.compiles:
            return self._sent(Op.RERANDOMIZE, (self.has_plain_operand, flood_bits))
        self.evaluator.flood_bits = max(self.evaluator.flood_bits, flood_bits)
        return self

    def _sent(self, op: Op, argument: object) -> TracedArray:
        dtype = self.dtype.rounded(None) if self.has_plain_operand else self.dtype
        return self.perform(op, [self.with_plain_operand(False)], argument, dtype, op.value)

    def origin(self) -> tuple[Node, Integers]:
        x = self.written_out()
        return x.base or (x.node, x.places)


class Traced(NamedTuple):
    graph: Graph
    results: list[TracedArray]
    structure: Structure
    tracer: Tracer
    samples: Samples | None = None  # if it computes on reals

    def with_checks(self) -> Traced:
        """Give its graph a node for each range that was fitted to samples."""
        fitter = self.tracer.fitter
        return self._replace(graph=fitter.with_checks(self.graph)) if fitter else self


def trace(
    function: Function,
    inputs: Sequence[Input],
    compiles: bool,
    n: int = USUAL_RING,
    tolerance: float | None = None,
    samples: Samples | None = None,
) -> Traced:
    """Call a function once. An error in it names the user's line."""
    tracer, arguments = Tracer(n, inputs[0].modulus, compiles, tolerance), list[Array]()
    if samples and tracer.has_reals:
        tracer.fitter = Fitter(samples.stacked(inputs))
    for position, given in enumerate(inputs):
        tracer.check_room_for(given.shape)
        tracer.check_range(dtype := dtype_of(given), "input")
        bounds = bounds_of(given) if (compiles or tracer.has_reals) and not given.modulus else None
        tracer.nodes.append(node := Node(Op.INPUT, (), position, given.shape, bounds=bounds))
        arguments.append(TracedArray(tracer, node, dtype))
        if given.columns:
            tracer.columns[position] = given.columns
    with untraced(), naming_the_line():
        returned, structure = function(arguments)
    results = []
    for x in returned:
        tracer.joined_with(x.evaluator)
        assert isinstance(x, TracedArray)
        results.append(x.written_out())
    graph = Graph(tuple(tracer.nodes), tuple(x.node for x in results), inputs[0].modulus)
    samples = samples if samples and graph.without_dead_nodes().is_real else None
    return Traced(graph, results, structure, tracer, samples)
