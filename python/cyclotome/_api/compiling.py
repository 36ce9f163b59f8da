"""What `cy.compile` and `cy.plan` share: their arguments, and the call of the user's function."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Sequence

import numpy as np

from .._base.arguments import read_tolerance
from .._base.columns import are_reordered, positions_of, show_names
from .._base.containers import Structure, take_apart
from .._base.errors import ParameterError
from .._base.facade import data_of
from .._base.inputs import Input
from .._base.reals import Floats
from .._base.values import is_operand
from .._compiler.request import Signature
from .._compiler.tracing import Function, TracedArray, Tracer
from .._ir.columns import check_order_of_columns, inputs_behind_columns
from .._ir.graph import Op
from .._runtime.array import Array
from .array import EncryptedArray
from .params import Params

_BY_NAME = (inspect.Parameter.POSITIONAL_ONLY, inspect.Parameter.POSITIONAL_OR_KEYWORD)


def read_signature(
    verb: str, function: Callable[..., object], inputs: Sequence[Input]
) -> Signature:
    if not callable(function) or not inputs or not all(isinstance(x, Input) for x in inputs):
        raise TypeError(f"{verb} takes a function, and then a cy.Input for each of its arguments.")
    if len({x.modulus for x in inputs}) > 1:
        raise ParameterError("All inputs must have the same modulus, or else all have bounds.")
    try:
        parameters = inspect.signature(function).parameters.values()
    except ValueError:  # some built-in functions have none
        return Signature(tuple(inputs), (None,) * len(inputs))
    names = [x.name for x in parameters if x.kind in _BY_NAME][: len(inputs)]
    return Signature(tuple(inputs), (*names, *[None] * (len(inputs) - len(names))))


def read_security(security: int | None) -> int | None:
    return Params.bfv(65537, 0, security=security).security


def read_optional_tolerance(tolerance: float | None) -> float | None:
    return None if tolerance is None else read_tolerance(tolerance)


def with_columns(x: EncryptedArray, names: tuple[str, ...] | None) -> EncryptedArray:
    """Pick the named columns of a traced function's argument. One with no names takes these.

    A computed array goes by position, so the arguments behind its columns must be in that order.
    """
    data = data_of(x)
    if not (names and isinstance(data, TracedArray)):
        return x
    tracer = data.evaluator
    for position in inputs_behind_columns(data.node) if x.shape[-1:] == (len(names),) else ():
        own = tracer.columns.setdefault(position, names)
        if data.node.op is not Op.INPUT and are_reordered(own, names):
            raise _in_another_order(own, names, "or give the model the argument itself")
    if data.node.op is not Op.INPUT:
        return x
    if (own := tracer.columns.get(data.node.argument, names)) == names:
        return x
    positions = positions_of(names, own)
    if not tracer.compiles:  # the planned run would not know the names
        raise _in_another_order(own, names, "or use cy.compile")
    return x[..., positions]


def _in_another_order(own: Sequence[str], names: Sequence[str], remedy: str) -> ParameterError:
    return ParameterError(
        f"The input has the columns {show_names(own)}, and the model takes {show_names(names)}. "
        f"Put them in that order, {remedy}."
    )


def tie_width(x: EncryptedArray) -> float:
    """Return the distance within which its reals are tied, or 0 outside a traced function."""
    data = data_of(x)
    return (data.evaluator.tolerance or 0) if isinstance(data, TracedArray) else 0


def sample_values(x: EncryptedArray) -> Floats:
    """Return its values on the samples, along a further first axis. There may be none."""
    data = data_of(x)
    if isinstance(data, TracedArray) and (fitter := data.evaluator.fitter):
        return fitter.values_of(data.node)
    return np.empty((0, *x.shape))


def on_arrays(verb: str, function: Callable[..., object]) -> Function:
    """Let the compiler call a function. A program encrypts any plain numbers among its results."""

    def call(arguments: list[Array]) -> tuple[list[Array], Structure]:
        values, structure = take_apart(function(*map(EncryptedArray, arguments)))
        tracer = arguments[0].evaluator
        assert isinstance(tracer, Tracer)
        check_order_of_columns(tracer.nodes, tracer.columns)
        encrypted = [x for x in values if isinstance(x, EncryptedArray)]
        if not encrypted:
            raise TypeError(f"A function to {verb} returns encrypted arrays, or a tuple of them.")
        results = encrypted if verb == "plan" else values
        return [as_array(x, arguments[0]) for x in results], structure

    def as_array(x: object, like: Array) -> Array:
        if isinstance(x, EncryptedArray):
            return data_of(x)
        if not is_operand(x):
            raise TypeError(f"A program's results are arrays of numbers, not {type(x).__name__}.")
        return like.constant(like.read_plain(x))

    return call
