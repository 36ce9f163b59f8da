"""A program's argument, and the parts that its client encrypts in its place."""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Sequence
from typing import NamedTuple, TypeVar

import numpy as np

from .. import exact, ranges
from ..inputs import Input, bounds_of
from ..ranges import Range
from ..values import Exact, Shape
from .encodings import Encoding
from .windows import Window

T = TypeVar("T")


class Form(NamedTuple):
    """Some of an input's elements, in one encoding."""

    window: Window
    encoding: Encoding

    def inputs(self, given: Input) -> Iterator[Input]:
        """Describe its parts."""
        for tail, bounds in self.encoding.parts():
            ends = bounds or bounds_within(given, self.window)
            yield Input(self.window.shape + tail, *ends, batched=given.batched)


def bounds_within(given: Input, window: Window) -> list[Exact]:
    return [
        exact.without_repeats(window.pick(np.broadcast_to(end, given.shape))) if end.ndim else end
        for end in bounds_of(given)
    ]


def range_within(given: Input, window: Window) -> Range:
    return ranges.hull(*map(ranges.of_values, bounds_within(given, window)))


class Argument(NamedTuple):
    """An input as its user declared it. If it has no forms, it is encrypted as it is.

    Each element is in at least one of the forms, so that the input can be decrypted.
    """

    given: Input
    forms: tuple[Form, ...] = ()

    def inputs(self) -> Iterator[Input]:
        """Describe the parts of each form in turn."""
        if not self.forms:
            yield self.given
        for form in self.forms:
            yield from form.inputs(self.given)

    def part_counts(self) -> list[int]:
        return [sum(1 for _ in form.encoding.parts()) for form in self.forms] or [1]

    def uncovered(self) -> Exact:
        """Return the positions of the elements that no form has."""
        is_left = np.ones(self.given.shape, dtype=bool)
        for form in self.forms:
            is_left.flat[form.window.positions] = False
        return np.flatnonzero(is_left)

    def encode(self, values: Exact) -> list[Exact]:
        forms = self._forms_for(values.shape)
        parts = [x for window, encoding in forms for x in encoding.encode(window.pick(values))]
        return parts or [values]

    def decode(self, parts: Sequence[Exact], shape: Shape) -> Exact:
        values, rest = np.zeros(shape, dtype=object), iter(parts)
        for form, count in zip(self._forms_for(shape), self.part_counts(), strict=True):
            own = form.encoding.decode(list(itertools.islice(rest, count)))
            values.flat[form.window.positions.ravel()] = own.ravel()
        return exact.array(values)

    def _forms_for(self, shape: Shape) -> Sequence[Form]:
        if not self.given.batched:
            return self.forms
        return [Form(window.with_rows(shape[0]), encoding) for window, encoding in self.forms]


def part_positions(arguments: Sequence[Argument]) -> list[list[int]]:
    """Number each argument's parts. Its first has its own position, and the others come last."""
    later = itertools.count(len(arguments))
    counts = (sum(x.part_counts()) for x in arguments)
    return [[i, *itertools.islice(later, count - 1)] for i, count in enumerate(counts)]


def in_order_of_parts(lists: Sequence[Sequence[T]]) -> list[T]:
    """Join a list for each argument, with an item for each of its parts."""
    return [items[0] for items in lists] + [x for items in lists for x in items[1:]]
