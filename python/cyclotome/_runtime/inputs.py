"""A plan's inputs: which one is meant, and whether values or ciphertexts are fit to be it."""

from __future__ import annotations

import reprlib
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._base.columns import by_column_names
from .._base.dtypes import Integer, Real
from .._base.errors import EncodingError, RangeError
from .._base.inputs import Input, bounds_of
from .._base.integers import read_exact, read_message, whole_number
from .._base.reals import read_reals
from .._base.values import Exact, Shape, check_each_within
from .._engine.plan import PlanData
from .._ir.layout import Layout
from .packed import PackedArray


def position_of(plan: PlanData, which: object) -> int:
    """Read an input's number or name. With one input, it may be None."""
    if isinstance(which, str) and which in plan.names:
        return plan.names.index(which)
    count = len(plan.declared)
    position = 0 if which is None and count == 1 else whole_number(which)
    if position is None or not 0 <= position < count:
        names = ", ".join(repr(name) for name in plan.names if name)
        raise EncodingError(
            f"input={reprlib.repr(which)} does not say which of the plan's inputs this is. Give "
            f"a number from 0 to {count - 1}{f', or one of {names}' * bool(names)}."
        )
    return position


def input_layout(plan: PlanData, position: int) -> Layout:
    """Return the layout of the input or, if it is batched, of one batch."""
    shape, n = plan.inputs[position].shape, plan.components[0].slots
    return Layout.of_input(shape, n, plan.layouts[position])


def layout_for(plan: PlanData, position: int, shape: Shape) -> Layout:
    """Return the layout of an array that is fit to be the input, with all of its batches."""
    layout = input_layout(plan, position)
    return layout if shape == layout.shape else layout.for_rows(shape[0])[0]


def read_input(plan: PlanData, position: int, values: object, most: int, limit: str) -> Exact:
    """Read at most so many plain values, which must have the input's shape and bounds."""
    given = plan.declared[position]
    values = by_column_names(values, given.columns)
    if given.modulus:
        array: Exact = read_message(values, given.modulus, most, limit)
        _check_shape(plan, position, array.shape)
        return array
    if given.dtype is float:
        array = read_reals(values, most, limit, message=True)
        advice = "That is its cy.Input's, which takes the place of range=. Widen it, or clip."
    else:
        array, advice = read_exact(values, most, limit), ""
    _check_shape(plan, position, array.shape)
    check_each_within(array, *bounds_of(given), advice)
    return array


def as_input(x: PackedArray, position: int) -> PackedArray:
    """Mark an array that has been checked and encrypted as an input of its plan."""
    x.input = position
    if x.keys.plan and any(x.keys.plan.normalization(position)):
        x.normalized_as, x.is_outgoing = position, True
    return x


def denormalized(x: PackedArray, slots: NDArray[Any]) -> NDArray[Any]:
    """Return an array's elements, from what their slots hold."""
    if not (plan := x.keys.plan) or (position := x.normalized_as) is None:
        return slots
    return plan.normalization(position).undo(plan.inputs[position], slots)


def check_argument(plan: PlanData, position: int, x: PackedArray, layout: Layout) -> None:
    """Refuse an array under the plan's keys that a program would compute wrongly on."""
    given, label = plan.inputs[position], plan.label(position)
    _check_shape(plan, position, x.shape)
    advice = f"Encrypt it with ctx.encrypt(values, input={label})."
    if x.input is not None and x.input != position:
        advice = f"It was encrypted as the input {plan.label(x.input)}. {advice}"
    if x.encoded_as is not None or plan.has_forms(position):
        if x.encoded_as is None or _forms_of(plan, x.encoded_as) != _forms_of(plan, position):
            raise EncodingError(f"The array for the input {label} is encoded otherwise. {advice}")
        return
    if x.shape != layout.shape:
        layout, _ = layout.for_rows(x.shape[0])
    if x.packed.layout != layout or (x.packed.padding != 0 and not layout.is_full):
        raise EncodingError(f"The array for the input {label} is laid out otherwise. {advice}")
    if given.modulus or not x.size:
        return
    if not _has_form(plan, position, x):
        raise EncodingError(f"The array for the input {label} is scaled otherwise. {advice}")
    if isinstance(x.dtype, Real) and given.dtype is not float:
        raise RangeError(f"The array for the input {label} is real, and not of integers. {advice}")
    if not isinstance(x.dtype, Integer | Real):
        raise RangeError(f"The array for the input {label} is modulo t, and not exact. {advice}")
    same = plan.inputs[x.input] if x.input is not None else None
    low, high = bounds_of(same) if same and same.shape == given.shape else x.dtype.bounds
    if np.any(low < bounds_of(given)[0]) or np.any(high > bounds_of(given)[1]):
        raise RangeError(f"The array for the input {label} may leave its range. {advice}")


def _forms_of(plan: PlanData, position: int) -> tuple[object, ...]:
    return plan.arguments[position], *(plan.layouts[i] for i in plan.parts_of(position))


def _has_form(plan: PlanData, position: int, x: PackedArray) -> bool:
    """Tell whether an array is centred and scaled as this input is."""
    if x.normalized_as is None or not any(form := plan.normalization(position)):
        return x.normalized_as is None and not any(plan.normalization(position))
    own = plan.inputs[x.normalized_as], plan.normalization(x.normalized_as)
    return own == (plan.inputs[position], form)


def has_shape(given: Input, shape: Shape) -> bool:
    return shape == given.shape or bool(given.batched and shape and shape[1:] == given.shape[1:])


def _check_shape(plan: PlanData, position: int, shape: Shape) -> None:
    given = plan.declared[position]
    if has_shape(given, shape):
        return
    subject = f"The values for the input {plan.label(position)} have the shape {shape}"
    if given.batched:
        rows = f"any number of rows of the shape {given.shape[1:]}"
        advice = " Give one row as a batch of one, as in x[None]." * (shape == given.shape[1:])
        raise EncodingError(f"{subject}, but the plan is for {rows}.{advice}")
    raise EncodingError(
        f"{subject}, but the plan is for {given.shape}. Pad them to that shape, or plan for theirs."
    )
