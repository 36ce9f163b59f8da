"""The steps of a program under BFV or BGV, for one plaintext modulus."""

from __future__ import annotations

import secrets
import struct
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np

from ..._base.progress import let_signals_in
from ..._circuits.bootstrap.run import bootstrap_all
from ..._circuits.sums import sum_by_stage, weighted_sum
from ..._engine import field, native
from ..._engine.automorphisms import Automorphisms
from ..._engine.ciphertext import Ctxt
from ..._engine.keys import Keys
from ..._engine.parameters import Parameters
from ..._engine.protocol import Engine, X
from ..._ir.program import Matrix, Scalar, Vector, nonzero_terms
from .base import BaseMachine, P, cached_encoder


class Machine(BaseMachine[X, P]):
    """The steps of BFV and BGV."""

    _engine: Engine[X, P]

    def __init__(
        self,
        params: Parameters,
        engine: Engine[X, P],
        routes: Automorphisms,
        encode: Callable[[Vector], P],
    ) -> None:
        super().__init__(params, engine, routes, encode)
        self._t = params.t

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

    def add_scalar(self, xs: Sequence[X], scalar: Scalar) -> list[X]:
        if self._is_field_element(scalar):
            return self.add_plain(xs, (_constant(scalar), False))
        return [self._engine.add_scalar(xs[0], scalar % self._t)]

    def products(self, xs: Sequence[X], then_drop: bool) -> list[X]:
        engine = self._engine
        multiply = engine.inner_product_then_drop if then_drop else engine.inner_product
        return [multiply(xs[::2], xs[1::2], let_signals_in)]

    def share_bound(self, xs: Sequence[X], _: None) -> list[X]:
        """Give each the largest noise bound of those at its stage."""
        bounds = dict(sorted((x.stage, x.bound) for x in xs))
        return [self._engine.raise_bound(x, bounds[x.stage]) for x in xs]

    def _is_field_element(self, scalar: Any) -> bool:
        """Tell an element of the field, or its negative, that is no integer modulo t."""
        return self._cube.field_degree > 1 and abs(scalar) >= self._t


class KeyedMachine(Machine[native.Ciphertext, native.Plaintext]):
    """Computes with real keys. Unless it is given an encoder, they keep its latest plaintexts."""

    def __init__(
        self, keys: Keys, encoder: Callable[[Vector], native.Plaintext] | None = None
    ) -> None:
        self._keys = keys
        encoder = encoder or cached_encoder(keys, partial(encode_vector, keys), native.rows_held)
        super().__init__(keys.params, keys.engine, keys.routes, encoder)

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


def _constant(element: Any) -> Vector:
    return Vector.of(1, np.array([element], dtype=object))
