"""The table of operators.

A function's signature says all that it supports. Its parameters are the node's inputs in their
order, and the attributes by name, so one parameter serves for an attribute that later became an
input. An attribute with no parameter is refused, and so is a value outside a ``Literal``.
"""

from __future__ import annotations

import inspect
import typing
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, TypeVar

Flag = Literal[0, 1]
F = TypeVar("F", bound=Callable[..., Any])


@dataclass(frozen=True)
class Operator:
    function: Callable[..., Any]
    parameters: Sequence[str]
    choices: Mapping[str, tuple[object, ...]]  # of the parameters that are a Literal
    is_variadic: bool
    trains_with_more_outputs: bool  # so that even an unused one changes the first


_OPERATORS: defaultdict[str, dict[int, Operator]] = defaultdict(dict)


def operator(
    *names: str, since: int = 1, trains_with_more_outputs: bool = False
) -> Callable[[F], F]:
    """Register a function, from an opset on. It gives the first output, or a list of them all."""

    def register(function: F) -> F:
        signature = inspect.getfullargspec(function)
        hints = typing.get_type_hints(getattr(function, "func", function))
        choices = {
            k: typing.get_args(x) for k, x in hints.items() if typing.get_origin(x) is Literal
        }
        parameters = (*signature.args, *signature.kwonlyargs)
        is_variadic = signature.varargs is not None
        for name in names:
            _OPERATORS[name][since] = Operator(
                function, parameters, choices, is_variadic, trains_with_more_outputs
            )
        return function

    return register


def find_operator(name: str, opset: int) -> Operator | None:
    versions = _OPERATORS.get(name, {})
    return versions.get(max((since for since in versions if since <= opset), default=0))
