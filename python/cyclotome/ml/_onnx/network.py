"""An imported model: a list of NumPy calls on named values."""

from __future__ import annotations

import inspect
import keyword
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..._base.errors import Error
from .operators.tensors import Tensor, is_plain


@dataclass(frozen=True)
class Port:
    """An input of the graph. A length that is a string is free, and so is a shape of None."""

    name: str
    dtype: np.dtype[Any]
    shape: tuple[int | str, ...] | None

    def read(self, given: Any) -> Tensor:
        x = given if hasattr(given, "__array_function__") else np.asarray(given)
        self._check_shape(x.shape)
        if x.dtype.kind not in {"f": "biuf", "i": "biu", "b": "b"}[self.dtype.kind]:
            raise TypeError(f"The model's input {self.name!r} takes {self.dtype}, not {x.dtype}.")
        return np.asarray(x, self.dtype) if is_plain(x) else x.astype(self.dtype)

    def _check_shape(self, shape: tuple[int, ...]) -> None:
        if self.shape is None or _fits(shape, self.shape):
            return
        advice = ""
        if _fits((1, *shape), self.shape):
            advice = " Add the batch axis, as in x[None]."
        elif self.shape and _fits(shape, ("batch", *self.shape[1:])):
            advice = " For other numbers of rows, export the model with a dynamic batch axis."
        wanted = str(self.shape).replace("'", "")
        raise ValueError(
            f"The model's input {self.name!r} has the shape {wanted}, but got {shape}.{advice}"
        )


def _fits(shape: tuple[int, ...], wanted: tuple[int | str, ...]) -> bool:
    pairs = zip(shape, wanted, strict=False)
    return len(shape) == len(wanted) and all(isinstance(y, str) or x == y for x, y in pairs)


@dataclass(frozen=True)
class Call:
    """A node of the graph. An input or an output that it leaves out has the name ''."""

    label: str
    function: Callable[..., Any]
    inputs: Mapping[str, str]  # the name of the value for each parameter
    operands: Sequence[str]  # for a function that takes any number instead
    outputs: Sequence[str]

    @property
    def reads(self) -> list[str]:
        return [*self.operands, *self.inputs.values()]

    def run(self, values: Mapping[str, Tensor]) -> dict[str, Tensor]:
        inputs = {parameter: values[name] for parameter, name in self.inputs.items()}
        try:
            result = self.function(*(values[name] for name in self.operands), **inputs)
        except (Error, TypeError, ValueError, IndexError, ArithmeticError) as error:
            shapes = ", ".join(str(values[name].shape) for name in self.reads)
            message = f"{error}\nThat is in {self.label}, whose inputs have the shapes {shapes}."
            kinds = (type(error),) if isinstance(error, Error) else (TypeError, ValueError)
            raise next((x for x in kinds if isinstance(error, x)), ValueError)(message) from error
        results = result if isinstance(result, list) else [result]
        return dict(zip(self.outputs, results, strict=False))


class Graph:
    """Computes its outputs from the values that it `reads`: inputs, or those of an outer graph."""

    def __init__(
        self, constants: Mapping[str, Tensor], calls: Sequence[Call], outputs: Sequence[str]
    ) -> None:
        self.outputs, needed = outputs, set(outputs)
        # Each call that an output needs, and the values that nothing reads after it.
        self._schedule: list[tuple[Call, set[str]]] = []
        for call in reversed(calls):
            if not needed.isdisjoint(call.outputs):
                self._schedule.append((call, set(call.reads) - needed))
                needed.update(call.reads)
        self._schedule.reverse()
        self._constants = {name: constants[name] for name in needed if name in constants}
        self.reads = needed.difference(constants, *(call.outputs for call in calls))

    def run(self, given: Mapping[str, Tensor]) -> list[Tensor]:
        values = {**self._constants, **given}
        for call, finished in self._schedule:
            values.update(call.run(values))
            for name in finished:
                del values[name]
        return [values[name] for name in self.outputs]


@dataclass(frozen=True)
class Branches:
    """The function of an If. Its operands are a plain condition, and then all that it `reads`."""

    if_true: Graph
    if_false: Graph

    @property
    def reads(self) -> list[str]:
        return sorted(self.if_true.reads | self.if_false.reads)

    def __call__(self, condition: Tensor, *values: Tensor) -> list[Tensor]:
        branch = self.if_true if condition else self.if_false
        return branch.run(dict(zip(self.reads, values, strict=True)))


class Network:
    """A NumPy function, with a parameter for each input of a graph."""

    def __init__(self, ports: Sequence[Port], graph: Graph) -> None:
        self._ports, self._graph = ports, graph
        kind, names = inspect.Parameter.POSITIONAL_OR_KEYWORD, _identifiers(x.name for x in ports)
        self.__signature__ = inspect.Signature([inspect.Parameter(x, kind) for x in names])

    def __repr__(self) -> str:
        return f"<ONNX model {self.__signature__} -> {', '.join(self._graph.outputs)}>"

    def __call__(self, /, *arrays: Any, **named: Any) -> Any:
        try:
            arrays = self.__signature__.bind(*arrays, **named).args
        except TypeError as error:
            raise TypeError(f"The model has the inputs {self.__signature__}: {error}.") from None
        inputs = {x.name: x.read(array) for x, array in zip(self._ports, arrays, strict=True)}
        # A plain result is copied, as it may be a view of a weight.
        results = [np.array(x) if is_plain(x) else x for x in self._graph.run(inputs)]
        return results[0] if len(results) == 1 else tuple(results)


def _identifiers(names: Iterable[str]) -> list[str]:
    """Turn names such as 'input.1' into different ones that Python takes, such as input_1."""
    found: list[str] = []
    for name in names:
        identifier = re.sub(r"\W|^(?=\d)", "_", name, flags=re.ASCII)
        while identifier in found or keyword.iskeyword(identifier):
            identifier += "_"
        found.append(identifier)
    return found
