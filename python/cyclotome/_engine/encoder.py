"""Encodes and decodes plaintexts. Slots that the engine cannot encode go through NTL."""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from typing import Any

import numpy as np

from .._base.caches import lru_cache
from .._base.errors import EncodingError
from .._base.integers import congruent, read_exact, read_message, read_operand
from .._base.lazy import cached_property
from .._base.values import Exact, Integers, check_within
from . import native
from .field import from_digits, to_digits
from .hypercube import Hypercube
from .ntl import ntl
from .parameters import Parameters

_KEPT_PLAINTEXTS = 16  # of each kind


class Encoder:
    """The encoder for one ring, t and field. `encoder_of` caches it."""

    def __init__(self, cube: Hypercube, t: int, field: tuple[int, ...] | None) -> None:
        self.cube, self.t, self.field = cube, t, field
        self.order: int = t**cube.field_degree  # how many values a slot can hold
        self._engine = native.make_encoder(cube.m, t)
        self._needs_ntl = not self._engine.has_slots or cube.field_degree > 1
        self.constant = lru_cache(_KEPT_PLAINTEXTS)(self._constant)
        self.mask = lru_cache(_KEPT_PLAINTEXTS)(self._mask)

    @property
    def slots(self) -> int:
        """The number of slots. Raises `EncodingError`, with advice, if t gives none."""
        if self.cube.prime > 1:
            return self.cube.size
        m = self.cube.m
        rule, finder = ("2n", " (see cy.batching_prime)") if m.bit_count() == 1 else ("m", "")
        suggestion = least_batching_prime(min(self.t, 2**60 - 2**32), m if m % 2 else m // 2)
        raise EncodingError(
            f"t={self.t} gives no slots at n={self.cube.size}: they need a prime, or a power of "
            f"one, that does not divide m={m}. A prime t ≡ 1 mod {rule} gives n of them, such as "
            f"t={suggestion}{finder}. To keep this t, use encrypt_coefficients or, if it is a "
            "prime power, give slots= for a ring that suits it."
        )

    def read(self, values: object, most: int, limit: str, *, message: bool) -> Exact:
        """Read values for slots: a message to encrypt, or else an operand."""
        if not self.field:
            return (read_message if message else read_operand)(values, self.t, most, limit)
        return self.check_elements(read_exact(values, most, limit))

    def check_elements(self, values: Exact) -> Exact:
        """Return the values. If there is a field, check that they are its elements."""
        if self.field:
            name = f"GF({self.t}^{self.cube.field_degree})"
            fault = f"is no element of {name}. Give integers from 0 to {self.order - 1}."
            check_within(values, 0, self.order - 1, fault)
        return values

    def encode_coefficients(self, values: Exact) -> native.Plaintext:
        return self._engine.encode(values, False, False)

    def encode_slots(self, values: Exact, worst_case_norm: bool = False) -> native.Plaintext:
        """Encode integers or elements, padded with zeros.

        With ``worst_case_norm``, noise bounds assume the largest norm, and so reveal no values.
        """
        k = self.cube.field_degree
        if not self._needs_ntl:
            return self._engine.encode(congruent(values, self.t), True, worst_case_norm)
        digits = np.zeros((self.slots, k), dtype=np.int64)
        flat = values.ravel()
        digits[: flat.size] = (
            to_digits(flat, self.t, k) if k > 1 else congruent(flat, self.t)[:, None]
        )
        return self._engine.encode(self._algebra.encode(digits), False, worst_case_norm)

    def encode_sums(
        self, weights: Integers, exponents: Integers, periods: Sequence[int] = ()
    ) -> native.Plaintext:
        """Encode sum(weights[i] * z**exponents[i]) in slot i, with the worst-case norm.

        With ``periods``, they give a corner of the grid, and the other slots repeat it.
        """
        periods = periods or self.cube.shape

        def repeated(x: Integers) -> Integers:
            counts = [length // k for length, k in zip(self.cube.shape, periods, strict=True)]
            return np.tile(x.reshape(*periods, -1), [*counts, 1]).reshape(self.slots, -1)

        powers, rest = np.divmod(exponents, self.cube.degree)
        if self._engine.has_slots and not rest.any():  # then all are integers modulo t
            values = repeated((weights * self._roots[powers]).sum(axis=1))
            return self._engine.encode(values, True, True)
        coefficients = self._algebra.encode_sums(repeated(weights), repeated(exponents))
        return self._engine.encode(coefficients, False, True)

    def slot_polynomial(self) -> list[int]:
        """Return the minimal polynomial of z modulo the prime, lowest coefficient first."""
        return self._algebra.factor()  # type: ignore[no-any-return]

    def decrypt_slots(self, key: native.SecretKey, x: native.Ciphertext, signed: bool) -> Exact:
        """Return all slots, flat. A field's elements are never negative."""
        signed = signed and not self.field
        if not self._needs_ntl:
            return key.decrypt(x, True, signed)
        digits = self._algebra.decode(key.decrypt(x, False, False))
        values = from_digits(digits.reshape(self.slots, -1), self.t)
        return values - self.t * (values > self.t // 2) if signed else values

    @cached_property
    def _algebra(self) -> Any:
        cube, field = self.cube, self.field or (0, 1)
        return ntl().make_slots(cube.m, cube.prime, self.t, cube.exponents().tolist(), field)

    @cached_property
    def _roots(self) -> Integers:
        """The powers of z**degree, where the engine has slots."""
        factors = [1] + [self._engine.slot_root] * (2 * self.slots - 1)
        return np.array(list(itertools.accumulate(factors, lambda a, b: a * b % self.t)))

    def _constant(self, element: int) -> native.Plaintext:
        """Encode one element in every slot."""
        return self.encode_slots(np.full(self.slots, element, dtype=object))

    def _mask(self, axis: int, length: int) -> native.Plaintext:
        """Encode ones in the first positions along an axis, and zeros in the rest."""
        positions = np.indices(self.cube.shape)[axis]
        return self.encode_slots((positions < length).astype(np.int64))


def encoder_of(params: Parameters) -> Encoder:
    """Return the encoder, which recent parameters of the same kind share."""
    return encoder_for(params.cube, params.t, params.field)


encoder_for = lru_cache(maxsize=16)(Encoder)


def least_batching_prime(least: int, n: int) -> int:
    """Return the smallest prime t >= least with t = 1 mod 2n. OverflowError if t >= 2**60."""
    for t in filter(native.is_prime, range(least + (1 - least) % (2 * n), 2**60, 2 * n)):
        return t
    raise OverflowError
