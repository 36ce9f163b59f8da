"""Reads the examples that a user gives for a function's inputs."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..._base.columns import by_column_names, column_names, show_names
from ..._base.errors import EncodingError, ParameterError
from ..._base.forms.arguments import Argument, in_order_of_parts
from ..._base.inputs import Input, bounds_of
from ..._base.integers import read_exact
from ..._base.reals import Floats, read_reals
from ..._base.values import NO_LIMIT, Exact, check_each_within
from ..request import Signature

_FORMS = "Give an array for each input, in a tuple if there are several, or a list of such tuples."


class Samples(NamedTuple):
    """Some calls of a function, each with an array for each input."""

    calls: Sequence[Sequence[Exact]]  # of floats, for real inputs
    # The columns of each frame that was taken by position, with the number of its input.
    frames: Sequence[tuple[int, tuple[str, ...]]] = ()

    def check_columns(self, inputs: Sequence[Input]) -> None:
        """An input may have got its names from a model, after the samples were read."""
        for position, names in self.frames:
            if (wanted := inputs[position].columns or names) != names:
                raise ParameterError(
                    f"The samples have the columns {show_names(names)}, and the model takes "
                    f"{show_names(wanted)}. Put them in that order, or give cy.Input its columns."
                )

    def encoded(self, arguments: Sequence[Argument]) -> Samples:
        """Return the parts that a client encrypts, if some input has forms."""
        calls = (map(Argument.encode, arguments, call) for call in self.calls)
        return Samples([in_order_of_parts(list(x)) for x in calls]) if arguments else self

    def stacked(self, inputs: Sequence[Input]) -> list[Floats]:
        """Return each input's values with a further axis, for the calls and their batches.

        Rows are repeated to fill a call's last batch.
        """
        size = next((x.shape[0] for x in inputs if x.batched), 1)

        def batches(call: Sequence[Exact]) -> list[Floats]:
            pairs = list(zip(inputs, call, strict=True))
            count = -(-next((len(x) for given, x in pairs if given.batched), 1) // size)
            return [np.resize(x.astype(np.float64), (count, *given.shape)) for given, x in pairs]

        return list(map(np.concatenate, zip(*map(batches, self.calls), strict=True)))


def read_samples(given: object, signature: Signature) -> Samples:
    inputs = signature.inputs
    if inputs[0].modulus:
        raise ParameterError("Integers modulo t have no ranges to fit. Leave samples out.")
    if isinstance(given, list) and not given:
        raise ParameterError(f"samples is an empty list. {_FORMS}")
    is_list = isinstance(given, list) and all(
        isinstance(x, tuple) and _lists_inputs(x, inputs) for x in given
    )
    calls = given if is_list and isinstance(given, list) else [given]
    values = [
        _read_call(call, signature, f"samples[{i}]" if is_list else "samples")
        for i, call in enumerate(calls)
    ]
    frames = [
        (i, names)
        for call in calls
        for i, x in enumerate(_arrays_of(call, inputs))
        if (names := column_names(x)) and not inputs[i].columns
    ]
    return Samples(values, frames)


def _arrays_of(call: object, inputs: Sequence[Input]) -> Sequence[object]:
    return call if _lists_inputs(call, inputs) and isinstance(call, tuple | list) else [call]


def _read_call(call: object, signature: Signature, name: str) -> list[Exact]:
    inputs = signature.inputs
    arrays = _arrays_of(call, inputs)
    if len(arrays) != len(inputs):
        raise ParameterError(
            f"{name} has {len(arrays)} array{'s' * (len(arrays) != 1)}, and the function has "
            f"{len(inputs)} input{'s' * (len(inputs) != 1)}. {_FORMS}"
        )
    values = [
        _read_array(x, given, f"In {name}, the input {label or position!r}")
        for position, (x, given, label) in enumerate(
            zip(arrays, inputs, signature.names, strict=True)
        )
    ]
    rows = sorted({len(x) for x, given in zip(values, inputs, strict=True) if given.batched})
    if len(rows) > 1:
        raise ParameterError(f"In {name}, the batched inputs need equally many rows, not {rows}.")
    return values


def _lists_inputs(call: object, inputs: Sequence[Input]) -> bool:
    """For a single input, a list or a tuple may be the array itself."""
    if len(inputs) > 1 or not isinstance(call, tuple | list):
        return True
    return bool(call) and _axes(call[0]) >= len(inputs[0].shape)


def _axes(values: object) -> int:
    if isinstance(values, tuple | list):
        return 1 + (_axes(values[0]) if values else 0)
    return len(getattr(values, "shape", ()))


def _read_array(values: object, given: Input, subject: str) -> Exact:
    read = read_reals if given.dtype is float else read_exact
    try:
        array = read(by_column_names(values, given.columns), *NO_LIMIT)
        if given.batched and not (array.shape[1:] == given.shape[1:] and array.shape[:1] > (0,)):
            raise ParameterError(
                f"{subject} has the shape {array.shape}, and needs one or more rows of the shape "
                f"{given.shape[1:]}. {_FORMS}"
            )
        if not given.batched and array.shape != given.shape:
            raise ParameterError(
                f"{subject} has the shape {array.shape}, and needs {given.shape}. {_FORMS}"
            )
        check_each_within(array, *bounds_of(given), "Widen its cy.Input, or leave that sample out.")
    except EncodingError as error:
        raise EncodingError(f"{subject} has a value that it cannot take. {error}") from None
    return array
