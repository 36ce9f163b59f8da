"""The steps of a program, under one plaintext modulus: on the engine, or on its simulator."""

from __future__ import annotations

import secrets
import struct
from collections.abc import Callable, Sequence
from typing import Any, Generic, TypeVar

import numpy as np

from .._base.progress import let_signals_in
from .._circuits.bootstrap.run import bootstrap_all
from .._circuits.sums import sum_by_stage, weighted_sum
from .._engine import field, native
from .._engine.automorphisms import Automorphisms
from .._engine.ciphertext import Ctxt
from .._engine.hoisting import follow
from .._engine.hypercube import Shift
from .._engine.keys import Keys
from .._engine.parameters import Parameters
from .._engine.protocol import Engine, X
from .._ir.program import Matrix, Scalar, Vector, nonzero_terms

P = TypeVar("P")

_ROW_OVERHEAD = 320  # bytes: a row's alignment, and what points to it
_ENTRY_OVERHEAD = 2048


class Machine(Generic[X, P]):
    """Each step is a method, which takes its inputs and its argument, and lists its outputs."""

    def __init__(
        self,
        params: Parameters,
        engine: Engine[X, P],
        routes: Automorphisms,
        encode: Callable[[Vector], P],
    ) -> None:
        self._cube, self._t = params.cube, params.t
        self._engine, self._routes, self._encode = engine, routes, encode

    def weighted_sum(self, xs: Sequence[X], scalars: Sequence[Scalar]) -> list[X]:
        if any(map(self._is_field_element, scalars)):
            return self.plain_sum(xs, list(map(_constant, scalars)))
        return [weighted_sum(self._engine, xs, [scalar % self._t for scalar in scalars])]

    def weighted_sums(self, xs: Sequence[X], matrix: Matrix) -> list[X]:
        rows = matrix.rows
        ends = int(rows.min()), int(rows.max())
        if len({x.stage for x in xs}) > 1 or any(map(self._is_field_element, ends)):
            return [y for terms in nonzero_terms(xs, rows) for y in self.weighted_sum(*terms)]
        return self._engine.weighted_sums(xs, rows, let_signals_in)

    def plain_sum(self, xs: Sequence[X], vectors: Sequence[Vector]) -> list[X]:
        def add_up(xs: Sequence[X], vectors: Sequence[Vector]) -> X:
            dropped = list(map(self._engine.drop_before_product, xs))
            return self._engine.plain_sum(dropped, list(map(self._encode, vectors)))

        return [sum_by_stage(self._engine, xs, vectors, add_up)]

    def drop_before_product(self, xs: Sequence[X], _: None) -> list[X]:
        return [self._engine.drop_before_product(xs[0])]

    def drop_to_level(self, xs: Sequence[X], level: int) -> list[X]:
        return [self._engine.drop_to_level(xs[0], level)]

    def add_scalar(self, xs: Sequence[X], scalar: Scalar) -> list[X]:
        if self._is_field_element(scalar):
            return self.add_plain(xs, (_constant(scalar), False))
        return [self._engine.add_scalar(xs[0], scalar % self._t)]

    def add_plain(self, xs: Sequence[X], term: tuple[Vector, bool]) -> list[X]:
        vector, subtract = term
        return [self._engine.add_plain(xs[0], self._encode(vector), subtract)]

    def products(self, xs: Sequence[X], then_drop: bool) -> list[X]:
        engine = self._engine
        multiply = engine.inner_product_then_drop if then_drop else engine.inner_product
        return [multiply(xs[::2], xs[1::2], let_signals_in)]

    def rotate(self, xs: Sequence[X], steps: Sequence[int | Shift]) -> list[X]:
        routes = [self._routes.shift_route(self._cube.shift_of(step)) for step in steps]
        return follow(self._engine, xs[0], routes, let_signals_in)

    def compact(self, xs: Sequence[X], _: None) -> list[X]:
        return [self._engine.compact(xs[0])]

    def hide_trivial(self, xs: Sequence[X], _: None) -> list[X]:
        return [self._engine.hide_trivial(xs[0])]

    def hide_operands(self, xs: Sequence[X], _: None) -> list[X]:
        return [self._engine.hide_operands(xs[0])]

    def share_bound(self, xs: Sequence[X], _: None) -> list[X]:
        """Give each the largest noise bound of those at its stage."""
        bounds = dict(sorted((x.stage, x.bound) for x in xs))
        return [self._engine.raise_bound(x, bounds[x.stage]) for x in xs]

    def rerandomize(self, xs: Sequence[X], flood_bits: int) -> list[X]:
        return [self._engine.rerandomize(xs[0], flood_bits)]

    def _is_field_element(self, scalar: Any) -> bool:
        """Tell an element of the field, or its negative, that is no integer modulo t."""
        return self._cube.field_degree > 1 and abs(scalar) >= self._t


class KeyedMachine(Machine[native.Ciphertext, native.Plaintext]):
    """Computes with real keys. Unless it is given an encoder, they keep its latest plaintexts."""

    def __init__(
        self, keys: Keys, encoder: Callable[[Vector], native.Plaintext] | None = None
    ) -> None:
        self._keys = keys
        super().__init__(keys.params, keys.engine, keys.routes, encoder or _cached_encoder(keys))

    def bootstrap(self, xs: Sequence[native.Ciphertext], _: None) -> list[native.Ciphertext]:
        return [x.native for x in bootstrap_all([Ctxt(self._keys, xs[0])])]

    def mask(
        self, xs: Sequence[native.Ciphertext], term: tuple[Vector, int | None]
    ) -> list[native.Ciphertext]:
        """Subtract the padding from a vector's slots or, if it is unknown, uniform values."""
        unused, padding = term
        count, k = len(unused.values) // 8, self._cube.field_degree
        if padding is None:
            seed = bytes(32) if self._keys.is_repeatable else secrets.token_bytes(32)
            # Always as many, since the engine's pool keeps pages for each size that it has seen.
            digits = native.sample_uniform(struct.unpack("<4Q", seed), self._t, self._cube.size * k)
            values = field.from_digits(digits.reshape(-1, k)[:count], self._t)
        else:
            values = np.full(count, padding % self._t)
        vector = Vector.of(unused.period, values)._replace(slots=unused.slots)
        return [self._engine.add_plain(xs[0], encode_vector(self._keys, vector), True)]


def encode_vector(keys: Keys, vector: Vector) -> native.Plaintext:
    slots = vector.expand(keys.encoder.slots)
    return keys.encoder.encode_slots(slots, worst_case_norm=keys.plan is not None)


def _cached_encoder(keys: Keys) -> Callable[[Vector], native.Plaintext]:
    row_bytes, primes = 8 * keys.params.n + _ROW_OVERHEAD, len(keys.params.q)

    def encode(vector: Vector) -> native.Plaintext:
        def weigh(plaintext: native.Plaintext) -> int:
            # It remembers its transform at each scale, so this use may add a row for each prime.
            rows = native.rows_held(plaintext) + primes
            return rows * row_bytes + vector.bytes_held + _ENTRY_OVERHEAD

        return keys.plaintexts.get(vector, lambda: encode_vector(keys, vector), weigh)

    return encode


def _constant(element: Any) -> Vector:
    return Vector.of(1, np.array([element], dtype=object))
