"""Packs several ciphertexts of bytes into one, to share a bootstrap (GHS, section 4.3).

A slot is GF(2^d), with the basis 1, z, z**2, ... over GF(2^8). So it holds d / 8 bytes, and byte i
is the trace of the slot times element i of the dual basis.
"""

from __future__ import annotations

import functools
import operator

import numpy as np

from .._base.lazy import cached_property
from .._circuits.bootstrap.run import bootstrap
from .._circuits.levels import hoisted
from .._engine import native
from .._engine.ciphertext import Ctxt
from .._engine.encoder import encoder_of
from .._engine.parameters import Parameters
from ._rounds import State


class Bundles:
    """Packs and unpacks bundles of `size` = d / 8 ciphertexts, in one ring."""

    def __init__(self, params: Parameters) -> None:
        self._encoder, self._m = encoder_of(params), params.m
        self.size = params.cube.degree // 8
        self.exponents = [pow(256, k, self._m) for k in range(self.size)]

    def bootstrap(self, xs: State) -> State:
        """Bootstrap the ciphertexts, a bundle at a time."""
        groups = [xs[i : i + self.size] for i in range(0, len(xs), self.size)]
        return [x for group in groups for x in self.unpack(bootstrap(self.pack(group)), len(group))]

    def pack(self, xs: State) -> Ctxt:
        return xs[0] if self.size == 1 else _weighted(xs, self._basis[: len(xs)])

    def unpack(self, y: Ctxt, count: int) -> State:
        if self.size == 1:
            return [y]
        images = hoisted(y, self.exponents)
        return [_weighted(images, conjugates) for conjugates in self._duals[:count]]

    @cached_property
    def _basis(self) -> list[native.Plaintext]:
        return [self._constant(1 << i, 1) for i in range(self.size)]

    @cached_property
    def _duals(self) -> list[list[native.Plaintext]]:
        """The dual basis, with each element's conjugates over GF(2^8).

        It is the coefficients of g(Y) / g(z), where g's roots are the conjugates of z other than z.
        """
        modulus = sum(c << i for i, c in enumerate(self._encoder.slot_polynomial()))
        degree = 8 * self.size

        def times(a: int, b: int) -> int:
            product = 0
            for i in reversed(range(degree)):
                product = product << 1 ^ modulus * (product >> degree - 1) ^ a * (b >> i & 1)
            return product

        def squares(a: int) -> list[int]:
            found = [a]
            while len(found) < degree:
                found.append(times(found[-1], found[-1]))
            return found

        g, at_z = [1], 1
        for root in squares(2)[8::8]:
            g = list(map(operator.xor, [0, *g], [*(times(root, c) for c in g), 0]))
            at_z = times(at_z, root ^ 2)
        inverse = functools.reduce(times, squares(at_z)[1:])
        return [[self._constant(times(c, inverse), k) for k in self.exponents] for c in g]

    def _constant(self, element: int, k: int) -> native.Plaintext:
        """Encode a polynomial in z**k, whose coefficients are an integer's bits, in every slot."""
        exponents = [i * k % self._m for i in range(element.bit_length()) if element >> i & 1]
        rows = np.tile(exponents or [0], (self._encoder.slots, 1))
        return self._encoder.encode_sums(np.full_like(rows, element > 0), rows)


def _weighted(xs: State, weights: list[native.Plaintext]) -> Ctxt:
    engine = xs[0].keys.engine
    terms = (engine.multiply_plain(x.native, y) for x, y in zip(xs, weights, strict=True))
    return functools.reduce(operator.add, map(xs[0].derive, terms))
