"""Finds the function for each node of a graph, and lists all that it cannot take."""

from __future__ import annotations

import functools
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import numpy as np

from .files import Model
from .network import Branches, Call, Graph, Network, Port
from .operators import find_operator
from .operators.registry import Operator
from .operators.tensors import DTYPES, Tensor

if TYPE_CHECKING:
    from onnx import AttributeProto, GraphProto, NodeProto, TensorProto, ValueInfoProto

_STANDARD_DOMAINS = ("", "ai.onnx")
_BRANCHES = ("then_branch", "else_branch")
_FIRST_OPSET = 7  # before it, arithmetic did not broadcast as NumPy's does
_NARROW_INTEGERS = (2, 3, 4, 5, 12)  # types in which a cast would wrap values around


class _Unsupported(Exception):
    """Says what of one node or tensor cannot be taken."""


def translate(model: Model) -> Network:
    translator = _Translator(model, model.proto.graph)
    graph = translator.graph()
    if translator.refusals:
        raise TypeError(
            "from_onnx cannot take these parts of the model:\n"
            + "".join(f"- {x}\n" for x in translator.refusals)
            + "The manual lists what it takes, in guide/models.md."
        )
    return Network(translator.ports, graph)


class _Translator:
    """Takes the main graph, or a branch within an outer one."""

    def __init__(self, model: Model, proto: GraphProto, outer: _Translator | None = None) -> None:
        self.ports: list[Port] = []
        self.refusals: list[str] = outer.refusals if outer else []
        self._model, self._proto, self._opset = model, proto, _read_opset(model)
        self._used = set(_names_read(proto)) - {""}
        # For each name so far: whether the inputs' values bear on it, and not just their shapes.
        self.is_data: dict[str, bool] = dict(outer.is_data) if outer else {}
        self.constants: dict[str, Tensor] = dict(outer.constants) if outer else {}
        self._calls: list[Call] = []

    def graph(self) -> Graph:
        proto, weights = self._proto, {x.name for x in self._proto.initializer}
        inputs = [x for x in proto.input if x.name not in weights]
        parts: list[tuple[str, Any, Any]] = [
            *((f"the tensor {x.name!r}", self._add_weight, x) for x in proto.initializer),
            *((f"the input {x.name!r}", self._add_port, x) for x in inputs),
            *((_label(x), self._add_node, x) for x in proto.node),
        ]
        for sparse in proto.sparse_initializer:
            self._define(sparse.values.name, is_data=False)
            self.refusals.append(f"the tensor {sparse.values.name!r}: it is sparse")
        for label, add, part in parts:
            try:
                add(part)
            except _Unsupported as reason:
                self.refusals.append(f"{label}: {reason}")
        self._check_defined(outputs := [x.name for x in proto.output], "the graph's outputs")
        return Graph(self.constants, self._calls, outputs)

    def _define(self, name: str, is_data: bool) -> None:
        if not name or not isinstance(name, str) or name in self.is_data:
            raise self._model.damaged(f"the name {name!r} is invalid, or is given to two values")
        self.is_data[name] = is_data

    def _check_defined(self, names: list[str], reader: str) -> None:
        if missing := [name for name in names if name not in self.is_data]:
            raise self._model.damaged(f"nothing before {reader} defines {missing[0]!r}")

    def _add_weight(self, tensor: TensorProto) -> None:
        self._define(tensor.name, is_data=False)
        self.constants[tensor.name] = self._read_tensor(tensor)

    def _read_tensor(self, tensor: TensorProto) -> Tensor:
        _read_dtype(tensor.data_type)
        return self._model.read_tensor(tensor)

    def _add_port(self, value: ValueInfoProto) -> None:
        self._define(value.name, is_data=True)
        if not value.type.HasField("tensor_type"):
            raise _Unsupported("it is no tensor")
        declared = value.type.tensor_type
        lengths = tuple(
            x.dim_value if x.dim_value > 0 else str(x.dim_param or "?") for x in declared.shape.dim
        )
        shape = lengths if declared.HasField("shape") else None
        self.ports.append(Port(value.name, _read_dtype(declared.elem_type), shape))

    def _add_node(self, node: NodeProto) -> None:
        self._check_defined(reads := list(filter(None, node.input)), _label(node))
        is_branching = node.op_type == "If" and node.domain in _STANDARD_DOMAINS
        try:
            call = self._branching(node) if is_branching else self._call(node)
            reads = call.reads
        finally:  # the outputs of a refused node are defined too
            is_data = node.op_type not in ("Shape", "Size") and any(map(self.is_data.get, reads))
            for name in filter(None, node.output):
                self._define(name, is_data)
        if node.op_type in ("Constant", "Identity") and self.constants.keys() >= set(reads):
            self.constants.update(call.run(self.constants))
        else:
            self._calls.append(call)

    def _branching(self, node: NodeProto) -> Call:
        """PyTorch writes an If to squeeze an axis whose length it does not know."""
        graphs = {x.name: x.g for x in node.attribute}
        if len(node.input) != 1 or not node.input[0] or graphs.keys() != set(_BRANCHES):
            raise self._model.damaged(f"{_label(node)} needs a condition and two branches")
        if any(x.input or len(x.output) != len(node.output) for x in graphs.values()):
            raise self._model.damaged(f"a branch does not fit {_label(node)}")
        branches = Branches(*(_Translator(self._model, graphs[x], self).graph() for x in _BRANCHES))
        if self.is_data[node.input[0]]:
            raise _Unsupported("its condition may hang on shapes, but not on the inputs' values")
        return Call(_label(node), branches, {}, [*node.input, *branches.reads], list(node.output))

    def _call(self, node: NodeProto) -> Call:
        operator = self._find_operator(node)
        unknown = [x.name for x in node.attribute if x.name not in operator.parameters]
        self._check_schema(node, operator)
        known = [x for x in node.attribute if x.name in operator.parameters]
        attributes = {x.name: self._read_attribute(x) for x in known}
        if "num_outputs" in operator.parameters:
            attributes.setdefault("num_outputs", len(node.output))
        operands = list(node.input) if operator.is_variadic else []
        named = () if operands else zip(operator.parameters, node.input, strict=False)
        inputs = {parameter: name for parameter, name in named if name}

        faults = [f"the attribute {name}" for name in unknown]
        faults += self._refused_choices(operator, attributes, inputs)
        faults += self._refused_outputs(operator, node)
        if faults:
            raise _Unsupported(f"there is no support for {', or for '.join(faults)}")
        function = functools.partial(operator.function, **attributes)
        return Call(_label(node), function, inputs, operands, list(node.output))

    def _find_operator(self, node: NodeProto) -> Operator:
        functions = {(x.domain, x.name) for x in self._model.proto.functions}
        if (node.domain, node.op_type) in functions:
            raise _Unsupported("it calls a function; use onnx.inliner.inline_local_functions first")
        if node.domain not in _STANDARD_DOMAINS:
            raise _Unsupported(f"the domain {node.domain!r} is not supported")
        if not (operator := find_operator(node.op_type, self._opset)):
            raise _Unsupported(f"this operator is not supported in opset {self._opset}")
        return operator

    def _check_schema(self, node: NodeProto, operator: Operator) -> None:
        """Check the number of its inputs and outputs, and the types of its attributes."""
        import onnx

        context = onnx.checker.C.CheckerContext()
        context.ir_version, context.opset_imports = onnx.IR_VERSION, {"": self._opset}
        try:
            bare = onnx.NodeProto(op_type=node.op_type, input=node.input, output=node.output)
            bare.attribute.extend(x for x in node.attribute if x.name in operator.parameters)
            for attribute in bare.attribute:  # the checker would look for external data
                if attribute.HasField("t"):
                    attribute.t.CopyFrom(onnx.numpy_helper.from_array(np.zeros(1)))
            onnx.checker.check_node(bare, context)
        except (onnx.checker.ValidationError, ValueError) as error:
            raise self._model.damaged(f"{_label(node)} is invalid ({error})") from None

    def _read_attribute(self, attribute: AttributeProto) -> Any:
        import onnx

        if attribute.ref_attr_name:
            raise self._model.damaged(f"the attribute {attribute.name} refers to another")
        value = onnx.helper.get_attribute_value(attribute)
        if isinstance(value, onnx.TensorProto):
            return self._read_tensor(value)
        if attribute.name == "to":
            return _read_dtype(value, "the attribute to", refused=_NARROW_INTEGERS)
        return value.decode(errors="replace") if isinstance(value, bytes) else value

    def _refused_choices(
        self, operator: Operator, attributes: dict[str, Any], inputs: dict[str, str]
    ) -> list[str]:
        given: dict[str, Any] = attributes | {
            key: self.constants.get(name) for key, name in inputs.items()
        }
        faults = []
        for parameter, allowed in operator.choices.items():
            value = np.squeeze(given.get(parameter, allowed[0])).tolist()
            if value is None:
                faults.append(f"a {parameter} that is no constant")
            elif value not in allowed:
                faults.append(f"{parameter}={value!r} (only for {' or '.join(map(repr, allowed))})")
        return faults

    def _refused_outputs(self, operator: Operator, node: NodeProto) -> list[str]:
        import onnx

        if "num_outputs" in operator.parameters:
            return []
        formal = onnx.defs.get_schema(node.op_type, self._opset).outputs
        return [
            f"the output {output.name}"
            for output, name in zip(formal[1:], node.output[1:], strict=False)
            if name in self._used or (name and operator.trains_with_more_outputs)
        ]


def _names_read(graph: GraphProto) -> Iterator[str]:
    yield from (x.name for x in graph.output)
    for node in graph.node:
        yield from node.input
        for attribute in node.attribute:
            yield from _names_read(attribute.g)


def _read_opset(model: Model) -> int:
    import onnx

    versions = [x.version for x in model.proto.opset_import if x.domain in _STANDARD_DOMAINS]
    if not model.proto.opset_import:
        raise model.damaged("it names no opset")
    last = onnx.defs.onnx_opset_version()
    if not _FIRST_OPSET <= (opset := max(versions, default=last)) <= last:
        raise TypeError(
            f"The model has opset {opset}, and from_onnx takes {_FIRST_OPSET} to {last} with this "
            "release of onnx. Export it for one of those, or use onnx.version_converter."
        )
    return opset


def _read_dtype(code: int, subject: str = "it", refused: tuple[int, ...] = ()) -> np.dtype[Any]:
    import onnx

    if code not in DTYPES or code in refused:
        names = {number: name for name, number in onnx.TensorProto.DataType.items()}
        raise _Unsupported(f"{subject} has the type {names.get(code, code)}")
    return DTYPES[code]


def _label(node: NodeProto) -> str:
    if node.name or not node.output:
        return f"the {node.op_type} node {node.name!r}"
    return f"the {node.op_type} node that gives {node.output[0]!r}"
