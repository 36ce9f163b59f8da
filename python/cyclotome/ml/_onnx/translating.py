"""Finds the function for each node of a graph, and lists all that it cannot take."""

from __future__ import annotations

import functools
from typing import TYPE_CHECKING, Any

import numpy as np

from .files import Model
from .network import Call, Network, Port
from .operators import find_operator
from .operators.registry import DTYPES, Operator, Tensor

if TYPE_CHECKING:
    from onnx import AttributeProto, NodeProto, TensorProto, ValueInfoProto

_STANDARD_DOMAINS = ("", "ai.onnx")
_FIRST_OPSET = 7  # before it, arithmetic did not broadcast as NumPy's does


class _Unsupported(Exception):
    """Says what of one node or tensor cannot be taken."""


def translate(model: Model) -> Network:
    return _Translator(model).network()


class _Translator:
    def __init__(self, model: Model) -> None:
        self._model, self._graph = model, model.proto.graph
        self._opset = _read_opset(model)
        self._defined: set[str] = set()
        self._constants: dict[str, Tensor] = {}
        self._ports: list[Port] = []
        self._calls: list[Call] = []
        self._outputs = [x.name for x in self._graph.output]
        self._used = {name for node in self._graph.node for name in node.input if name}
        self._used.update(self._outputs)

    def network(self) -> Network:
        graph, refusals = self._graph, []
        weights = {x.name for x in graph.initializer}
        parts: list[tuple[str, Any, Any]] = [
            *((f"the tensor {x.name!r}", self._add_weight, x) for x in graph.initializer),
            *(
                (f"the input {x.name!r}", self._add_port, x)
                for x in graph.input
                if x.name not in weights
            ),
            *((_label(x), self._add_node, x) for x in graph.node),
        ]
        for sparse in graph.sparse_initializer:
            self._define(sparse.values.name)
            refusals.append(f"the tensor {sparse.values.name!r}: it is sparse")
        for label, add, part in parts:
            try:
                add(part)
            except _Unsupported as reason:
                refusals.append(f"{label}: {reason}")
        if refusals:
            raise TypeError(
                "from_onnx cannot take these parts of the model:\n"
                + "".join(f"- {x}\n" for x in refusals)
                + "The manual lists what it takes, in guide/models.md."
            )
        self._check_defined(self._outputs, "the graph's outputs")
        return Network(self._ports, self._constants, self._calls, self._outputs)

    def _define(self, name: str) -> None:
        if not name or not isinstance(name, str) or name in self._defined:
            raise self._model.damaged(f"the name {name!r} is invalid, or is given to two values")
        self._defined.add(name)

    def _check_defined(self, names: list[str], reader: str) -> None:
        if missing := [name for name in names if name not in self._defined]:
            raise self._model.damaged(f"nothing before {reader} defines {missing[0]!r}")

    def _add_weight(self, tensor: TensorProto) -> None:
        self._define(tensor.name)
        self._constants[tensor.name] = self._read_tensor(tensor)

    def _read_tensor(self, tensor: TensorProto) -> Tensor:
        _read_dtype(tensor.data_type)
        return self._model.read_tensor(tensor)

    def _add_port(self, value: ValueInfoProto) -> None:
        self._define(value.name)
        if not value.type.HasField("tensor_type"):
            raise _Unsupported("it is no tensor")
        declared = value.type.tensor_type
        lengths = tuple(
            x.dim_value if x.dim_value > 0 else str(x.dim_param or "?") for x in declared.shape.dim
        )
        shape = lengths if declared.HasField("shape") else None
        self._ports.append(Port(value.name, _read_dtype(declared.elem_type), shape))

    def _add_node(self, node: NodeProto) -> None:
        self._check_defined(list(filter(None, node.input)), _label(node))
        for name in filter(None, node.output):
            self._define(name)
        operator = self._find_operator(node)
        unknown = [x.name for x in node.attribute if x.name not in operator.parameters]
        if not unknown:
            self._check_schema(node)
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
        call = Call(_label(node), function, inputs, operands, list(node.output))
        if node.op_type in ("Constant", "Identity") and self._constants.keys() >= set(call.reads):
            self._constants.update(call.run(self._constants))
        else:
            self._calls.append(call)

    def _find_operator(self, node: NodeProto) -> Operator:
        if any(
            (x.domain, x.name) == (node.domain, node.op_type) for x in self._model.proto.functions
        ):
            raise _Unsupported("it calls a function; use onnx.inliner.inline_local_functions first")
        if node.domain not in _STANDARD_DOMAINS:
            raise _Unsupported(f"the operators of the domain {node.domain!r} are not supported")
        if not (operator := find_operator(node.op_type, self._opset)):
            raise _Unsupported(f"this operator is not supported in opset {self._opset}")
        return operator

    def _check_schema(self, node: NodeProto) -> None:
        """Check the number of its inputs and outputs, and the types of its attributes."""
        import onnx

        bare = onnx.NodeProto(op_type=node.op_type, input=node.input, output=node.output)
        bare.attribute.extend(node.attribute)
        for attribute in bare.attribute:  # the checker would look for a tensor's external data
            if attribute.HasField("t"):
                attribute.t.CopyFrom(onnx.numpy_helper.from_array(np.zeros(1)))
        context = onnx.checker.C.CheckerContext()
        context.ir_version, context.opset_imports = onnx.IR_VERSION, {"": self._opset}
        try:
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
            return _read_dtype(value, "the attribute to")
        return value.decode(errors="replace") if isinstance(value, bytes) else value

    def _refused_choices(
        self, operator: Operator, attributes: dict[str, Any], inputs: dict[str, str]
    ) -> list[str]:
        given: dict[str, Any] = attributes | {
            key: self._constants.get(name) for key, name in inputs.items()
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


def _read_dtype(code: int, subject: str = "it") -> np.dtype[Any]:
    import onnx

    if code not in DTYPES:
        names = {number: name for name, number in onnx.TensorProto.DataType.items()}
        raise _Unsupported(f"{subject} has the type {names.get(code, code)}")
    return DTYPES[code]


def _label(node: NodeProto) -> str:
    if node.name or not node.output:
        return f"the {node.op_type} node {node.name!r}"
    return f"the {node.op_type} node that gives {node.output[0]!r}"
