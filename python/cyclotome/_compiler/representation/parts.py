"""The inputs of the new graph: the parts of each form that it reads."""

from __future__ import annotations

from collections.abc import Sequence

from ..._base import ranges
from ..._base.forms.arguments import Argument, Form, in_order_of_parts, range_within
from ..._base.forms.encodings import LIMB, Limbs, Steps, Thermometer, Value
from ..._base.forms.windows import Window
from ..._base.inputs import Input, bounds_of, range_of
from ..._engine.plan import Tiling
from ..._ir.graph import Graph, Node, Op

_MAX_VIEWS = 8  # of one input that are encrypted apart


class Parts:
    def __init__(self, inputs: Sequence[Input]) -> None:
        self._inputs = inputs
        self._nodes: list[dict[Form, list[Node]]] = [{} for _ in inputs]

    def nodes(self, position: int, form: Form) -> list[Node]:
        """Return the parts of an input's form. They have no numbers yet."""
        known = self._nodes[position]
        if form not in known:
            known[form] = [_part(x, form) for x in form.inputs(self._inputs[position])]
        return known[form]

    def numbered(self, graph: Graph) -> tuple[Graph, tuple[Argument, ...]]:
        """Take a graph that has the inputs as they were declared, and give it their parts."""
        declared, live = graph.inputs, _live_nodes(graph)
        new: dict[Node, Node] = {}
        arguments, lists = [], []
        for whole, given, known in zip(declared, self._inputs, self._nodes, strict=True):
            forms = [form for form, parts in known.items() if not live.isdisjoint(parts)]
            for node, window in self._value_windows(graph, whole, live).items() if forms else ():
                forms.append(form := Form(window, Value()))
                (new[node],) = self.nodes(whole.argument, form)
            argument = Argument(given, tuple(dict.fromkeys(forms)))
            if forms or (whole not in live and _is_wide(given)):
                argument = _completed(argument)
            arguments.append(argument)
            parts = [x for form in argument.forms for x in self.nodes(whole.argument, form)]
            lists.append(parts or [whole])
        inputs = in_order_of_parts(lists)
        for position, node in enumerate(inputs):
            node.argument = position
        others = [x for x in graph.nodes if x in live and x.op is not Op.INPUT and x not in new]
        for node in others:
            operands = inputs[:1] if node.op is Op.ZEROS else node.operands
            node.operands = tuple(new.get(x, x) for x in operands)
        results = tuple(new.get(x, x) for x in graph.results)
        return Graph((*inputs, *others), results), tuple(arguments)

    def _value_windows(self, graph: Graph, whole: Node, live: set[Node]) -> dict[Node, Window]:
        """Return the nodes to encrypt as values: the views that are read, or else the input.

        With the views, a wide column that is only compared does not have to fit the moduli.
        """
        given = self._inputs[whole.argument]
        readers = [x for x in graph.nodes if x in live and whole in _read_by(x)]
        views = [x for x in readers if x.op is Op.VIEW and x.size]
        windows = {x: window for x in views if (window := Window.of(x.argument, given))}
        are_all = len(windows) == len(readers) and whole not in graph.results
        if are_all and len(set(windows.values())) <= _MAX_VIEWS:
            return windows
        return {whole: Window.whole(given)}


def _part(given: Input, form: Form) -> Node:
    """Digits get the outermost axis, so that each is a run of slots or has blocks of its own.

    Steps may also lie by rows, and any other part in any way.
    """
    own, every = len(form.window.shape), len(given.shape)
    outermost, by_rows = Tiling((*range(own, every), *range(own))), Tiling(tuple(range(every)))
    choices: dict[type, tuple[Tiling, ...]] = {
        Thermometer: (outermost,),
        Steps: (by_rows, outermost),
    }
    tilings = choices.get(type(form.encoding), ())
    return Node(Op.INPUT, (), None, given.shape, bounds=bounds_of(given), tilings=tilings)


def _is_wide(given: Input) -> bool:
    return given.dtype is int and ranges.magnitude(range_of(given)) > LIMB


def _completed(argument: Argument) -> Argument:
    """Add the elements that the function does not read, since an input can be decrypted."""
    given, forms = argument
    if not (positions := argument.uncovered()).size:
        return argument
    window = Window.around(positions, given)
    return Argument(given, (*forms, Form(window, Limbs.of(range_within(given, window)))))


def _read_by(node: Node) -> Sequence[Node]:
    return () if node.op is Op.ZEROS else node.operands


def _live_nodes(graph: Graph) -> set[Node]:
    live = {*graph.results, *(x for x in graph.nodes if x.op is Op.CHECK)}
    for node in reversed(graph.nodes):
        if node in live:
            live.update(_read_by(node))
    return live
