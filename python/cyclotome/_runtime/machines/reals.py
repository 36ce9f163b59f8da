"""The steps of a program under CKKS."""

from __future__ import annotations

import functools
import math
import operator
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from ..._base.progress import let_signals_in
from ..._circuits.approximations.evaluation import sum_series
from ..._circuits.approximations.series import Series
from ..._circuits.range_check import Check
from ..._circuits.real_bootstrap.run import refresh
from ..._engine import native
from ..._engine.ckks.keys import RealKeys
from ..._engine.ckks.parameters import RealBootstrapParameters
from ..._engine.ckks.protocol import R, RealEngine
from ..._engine.hoisting import follow
from ..._ir.program import Matrix, Vector
from .base import BaseMachine, cached_encoder


class Refresh(NamedTuple):
    """The argument of a bootstrap."""

    period: int
    magnitudes: tuple[float, ...]  # of each operand, with its error
    leeway: float  # the error that it may add, if that is more than the parameters' own

    def is_within(self, params: RealBootstrapParameters) -> bool:
        return self.period <= params.period and all(x <= params.magnitude for x in self.magnitudes)


class RealMachine(BaseMachine[R, "native.CkksPlaintext"]):
    """Products with plain values are left unrescaled, so that a sum of them is rescaled once."""

    _engine: RealEngine[R]

    def weighted_sum(self, xs: Sequence[R], scalars: Sequence[Any]) -> list[R]:
        return [self._engine.weighted_sum(xs, scalars)]

    def weighted_sums(self, xs: Sequence[R], matrix: Matrix) -> list[R]:
        rows = matrix.rows.astype(np.float64, copy=False)
        return self._engine.weighted_sums(xs, rows, let_signals_in)

    def plain_sum(self, xs: Sequence[R], vectors: Sequence[Vector]) -> list[R]:
        return [self._engine.plain_sum(xs, list(map(self._encode, vectors)))]

    def add_scalar(self, xs: Sequence[R], scalar: Any) -> list[R]:
        return [self._engine.add_scalar(xs[0], scalar)]

    def products(self, xs: Sequence[R], _: bool) -> list[R]:
        return [self._engine.inner_product(xs[::2], xs[1::2], let_signals_in)]

    def tensor(self, xs: Sequence[R], _: object) -> list[R]:
        return [self._engine.tensor(xs[::2], xs[1::2])]

    def rescale(self, xs: Sequence[R], _: None) -> list[R]:
        return [self._engine.rescale(xs[0])]

    drop_before_product = rescale

    def chebyshev(self, xs: Sequence[R], series: Series) -> list[R]:
        """Its bound holds if the operand's exact values and its error are within the radius."""
        (x,), radius = xs, 2 * series.radius
        y = sum_series(self._engine, x, series, radius)
        passed_on = series.slope_within(radius) * x.error if x.error <= series.radius else math.inf
        return [self._engine.with_bounds(y, y.magnitude, y.error + passed_on, y.is_real)]

    def real_part(self, xs: Sequence[R], _: float) -> list[R]:
        """Return x + conj(x)."""
        route = self._routes.conjugation_route()
        (conjugate,) = follow(self._engine, xs[0], [route], let_signals_in)
        return [self._engine.add(xs[0], conjugate, False)]

    def assume(self, xs: Sequence[R], _: object) -> list[R]:
        return list(xs)

    confine = restart = assume

    def witness(self, xs: Sequence[R], check: Check) -> list[R]:
        return [check.witness(self._engine, xs[0], self._cube.size, self._encode)]

    def add_error(self, xs: Sequence[R], error: float) -> list[R]:
        return [
            self._engine.with_bounds(x, x.magnitude + error, x.error + error, x.is_real) for x in xs
        ]

    def mask(self, xs: Sequence[R], term: tuple[Vector, None]) -> list[R]:
        """Multiply a vector's slots by 0, and all others by 1."""
        unused, _ = term
        used = Vector.of(unused.period, 1 - unused.expand(unused.period))
        return [self._engine.mask(xs[0], self._encode(used))]

    def share_bound(self, xs: Sequence[R], _: None) -> list[R]:
        """Give each the largest magnitude and the largest error of those at its stage."""
        magnitudes = dict(sorted((x.stage, x.magnitude) for x in xs))
        errors = dict(sorted((x.stage, x.error) for x in xs))
        raise_bounds = self._engine.with_bounds
        return [raise_bounds(x, magnitudes[x.stage], errors[x.stage], x.is_real) for x in xs]


class KeyedRealMachine(RealMachine["native.CkksCiphertext"]):
    """Computes with real keys. Unless it is given an encoder, they keep its latest plaintexts."""

    def __init__(
        self,
        keys: RealKeys,
        encoder: Callable[[Vector], native.CkksPlaintext] | None = None,
        engine: RealEngine[native.CkksCiphertext] | None = None,
    ) -> None:
        encode = functools.partial(encode_real_vector, keys.encoder)
        encoder = encoder or cached_encoder(keys, encode, operator.attrgetter("rows_held"))
        super().__init__(keys.params, engine or keys.engine, keys.routes, encoder)
        self._keys = keys

    def bootstrap(
        self, xs: Sequence[native.CkksCiphertext], proved: Refresh
    ) -> list[native.CkksCiphertext]:
        pairs = zip(xs, proved.magnitudes, strict=True)
        bounded = [self._engine.with_bounds(x, magnitude, 0.0, True) for x, magnitude in pairs]
        return refresh(self._keys, bounded, proved.period, proved.leeway)


def encode_real_vector(encoder: native.CkksEncoder, vector: Vector) -> native.CkksPlaintext:
    row = vector.expand(vector.period).astype(np.float64, copy=False)
    return encoder.encode(row, float(np.abs(row).max()))
