"""The steps of a circuit, on one engine: a context's, or a rehearsal of it."""

from __future__ import annotations

import itertools
import operator
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from . import _core, _field
from ._automorphisms import Automorphisms
from ._hoisting import follow
from ._hypercube import Shift
from ._packing.circuit import Residue, Vector
from ._params import Params
from ._plaintext_cache import keeping_plaintexts

_MOST_TERMS = 32  # in one pass over memory

# A ciphertext of the engine, or its state.
Value = Any


class Machine:
    """Each step is a method, which takes its inputs and its argument, and lists its outputs."""

    def __init__(
        self,
        params: Params,
        engine: Any,
        keys: Automorphisms,
        encode: Callable[[Vector], object],
        draw_seed: Callable[[], Sequence[int]],
    ) -> None:
        self._cube, self._t = params._cube, params.t
        self._engine, self._keys, self._draw_seed = engine, keys, draw_seed
        self._encode_once = encode
        self._encode = keeping_plaintexts(params, encode)

    def weighted_sum(self, xs: Sequence[Value], scalars: Sequence[Residue]) -> list[Value]:
        def part(xs: Sequence[Value], weights: Sequence[int]) -> Value:
            return xs[0] if weights == (1,) else self._engine.weighted_sum(xs, weights)

        if any(map(self._is_element, scalars)):
            return self.plain_sum(xs, list(map(_constant, scalars)))
        return [self._by_stage(xs, [scalar % self._t for scalar in scalars], part)]

    def plain_sum(self, xs: Sequence[Value], vectors: Sequence[Vector]) -> list[Value]:
        def part(xs: Sequence[Value], vectors: Sequence[Vector]) -> Value:
            settled = list(map(self._engine.settle, xs))
            return self._engine.plain_sum(settled, list(map(self._encode, vectors)))

        return [self._by_stage(xs, vectors, part)]

    def settle(self, xs: Sequence[Value], _: None) -> list[Value]:
        return [self._engine.settle(xs[0])]

    def add_scalar(self, xs: Sequence[Value], scalar: Residue) -> list[Value]:
        if self._is_element(scalar):
            return self.add_plain(xs, (_constant(scalar), False))
        return [self._engine.add_scalar(xs[0], scalar % self._t)]

    def add_plain(self, xs: Sequence[Value], term: tuple[Vector, bool]) -> list[Value]:
        vector, subtract = term
        return [self._engine.add_plain(xs[0], self._encode(vector), subtract)]

    def clear(self, xs: Sequence[Value], term: tuple[Vector, int | None]) -> list[Value]:
        """Subtract the padding from a vector's slots or, if it is unknown, uniform values."""
        unused, padding = term
        count, k = len(unused.values) // 8, self._cube.field_degree
        if padding is None:
            digits = _core.sample_uniform(self._draw_seed(), self._t, count * k)
            values = _field.from_digits(digits.reshape(count, k), self._t)
        else:
            values = np.full(count, padding % self._t)
        vector = Vector.of(unused.period, values)._replace(slots=unused.slots)
        return [self._engine.add_plain(xs[0], self._encode_once(vector), True)]

    def products(self, xs: Sequence[Value], onward: bool) -> list[Value]:
        if onward:
            return [self._engine.multiply_onward(*xs)]
        return [self._engine.inner_product(xs[::2], xs[1::2], _let_signals_in)]

    def rotate(self, xs: Sequence[Value], shifts: Sequence[int | Shift]) -> list[Value]:
        """Take shifts, or else steps along two rows, where a whole row's length swaps them."""
        length = self._cube.shape[-1]
        spelt = (
            shift if isinstance(shift, tuple) else (1, 0) if shift == length else (0, shift)
            for shift in shifts
        )
        routes = list(map(self._keys.shift_route, spelt))
        return follow(self._engine, xs[0], routes, _let_signals_in)

    def compact(self, xs: Sequence[Value], _: None) -> list[Value]:
        return [self._engine.compact(xs[0])]

    def conceal(self, xs: Sequence[Value], _: None) -> list[Value]:
        return [self._engine.conceal(xs[0])]

    def hide_operands(self, xs: Sequence[Value], _: None) -> list[Value]:
        return [self._engine.hide_operands(xs[0])]

    def rerandomize(self, xs: Sequence[Value], flood_bits: int) -> list[Value]:
        return [self._engine.rerandomize(xs[0], flood_bits)]

    def _is_element(self, scalar: Any) -> bool:
        """Tell an element of the field, or its negative, that is no integer modulo t."""
        return self._cube.field_degree > 1 and abs(scalar) >= self._t

    def _by_stage(
        self, xs: Sequence[Value], weights: Sequence[Any], part: Callable[..., Value]
    ) -> Value:
        """Sum the terms of each stage in one pass, from the top, so that each drop is made once."""
        stage = operator.itemgetter(0)
        terms = sorted(
            zip([x.stage for x in xs], xs, weights, strict=True), key=stage, reverse=True
        )
        total = None
        for _, group in itertools.groupby(terms, stage):
            while batch := list(itertools.islice(group, _MOST_TERMS)):
                _, *operands = zip(*batch, strict=True)
                value = part(*operands)
                total = value if total is None else self._engine.add(total, value, False)
        return total


def _constant(element: Any) -> Vector:
    return Vector.of(1, np.array([element], dtype=object))


def _let_signals_in(steps: int = 1) -> None:
    """Do nothing, in Python, where Ctrl-C is noticed."""
