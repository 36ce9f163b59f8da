"""Seeded random circuits on ciphertexts, against exact arithmetic and the bounds in pure Python.

Operands are drawn from all earlier results, so most are dependent. Among the plaintexts are flat
ones, single slots, and values so small that every coefficient rounds to zero.
"""

import cmath
import functools
import math
import operator
import random
from typing import NamedTuple

import numpy as np
import pytest

import cyclotome as cy
from cyclotome import reference
from cyclotome.reference.ckks.embedding import Fixed
from cyclotome.reference.ckks.stages import Stages

pytest.importorskip("cyclotome._ntl")

OPTIONS = {
    "default": {"depth": 3},
    "loose": {"depth": 4, "tolerance": 0.05, "spare_bits": 4},
    "wide scale": {"depth": 3, "tolerance": 1e-11, "spare_bits": 35},
    "given primes": {"q_bits": [60, 40, 40, 40], "tolerance": 1e-3},
    "uneven primes": {"q_bits": [45, 30, 38, 26, 33], "p_bits": [45], "tolerance": 0.5},
    "one digit": {"depth": 5, "tolerance": 1e-4, "additions": 2, "key_switching": cy.GHS()},
    "flooded": {"depth": 2, "tolerance": 1e-3, "flood_bits": 10},
}
ROTATIONS = [1, 3]
STEPS = 12


class Triple(NamedTuple):
    """One value three ways."""

    ciphertext: cy.Ciphertext
    exact: Fixed
    bound: object


class Circuit:
    """Each operation returns a way to compute the ciphertext, the exact slots and the bound."""

    def __init__(self, keys, seed):
        self.ctx, self.sk = keys
        self.model = reference.RealNoiseModel(self.ctx.params)
        self.slots, self.random = self.ctx.params.slots, random.Random(seed)
        self.is_complex = self.random.random() < 0.4
        self.values = []

    def run(self):
        """Yield each result that the guard admits, and check that it had cause for the rest."""
        operations = [
            *(self.encrypt, self.add, self.subtract, self.multiply, self.square, self.tensor),
            *(self.inner_product, self.add_plain, self.multiply_plain, self.add_scalar),
            *(self.multiply_scalar, self.rotate, self.conjugate, self.mod_switch),
        ]
        for step in range(STEPS):
            operation = self.random.choice(operations) if step and self.values else self.encrypt
            compute, exact, predict = operation()
            try:
                bound = predict()
                is_safe = self.model.budget(bound) >= 0 and self.model.room(bound) > 0
            except ValueError:  # no level is left
                is_safe = False
            try:
                self.values.append(Triple(compute(), exact, bound if is_safe else None))
            except cy.NoiseBudgetError:
                assert not is_safe or not self.is_storable(bound), operation.__name__
            else:
                assert is_safe, operation.__name__
                yield self.values[-1]

    def is_storable(self, bound):
        bound = self.model.relinearize(bound)
        zero = Stages(self.ctx.params).public_encryption(bound.stage)
        return self.model.budget(bound.plus_noise(zero)) >= 0

    def pick(self):
        return self.random.choice(self.values[-3:] + self.values)

    def vector(self, size):
        r, n = self.random, self.slots
        parts = [
            r.choice(
                [
                    [r.uniform(-1, 1) for _ in range(n)],
                    [r.choice([-1, 1]) for _ in range(n)],
                    [r.choice([-1, 1])] * n,
                    np.eye(n)[r.randrange(n)],
                    np.eye(n)[0] * 2.0 ** r.randrange(-70, 0),
                ]
            )
            for _ in range(1 + self.is_complex)
        ]
        return size * (np.array(parts[0]) + (1j * np.array(parts[1]) if self.is_complex else 0.0))

    def operand(self):
        return self.vector(self.random.choice([1, 1, 0.01, 7.5]))

    def scalar(self):
        r = self.random
        real = r.choice([0, -1, 2, 5.0, 0.5, r.uniform(-2, 2), 1e-13, 3e9, 1e3 + 0.25])
        return r.choice([real, 1j, real * cmath.exp(1j * r.random())]) if self.is_complex else real

    def encrypt(self):
        size, is_secret = self.random.choice([1, 1, 0.25, 8]), self.random.random() < 0.3
        key, values = self.sk if is_secret else self.ctx, self.vector(size)
        magnitude = size * (math.sqrt(2) if self.is_complex else 1)
        return (
            lambda: key.encrypt_slots(values, range=(-size, size)),
            Fixed.of(values),
            lambda: self.model.fresh(magnitude, is_secret),
        )

    def binary(self, compute, exact, predict, pair=None):
        x, y = pair or (self.pick(), self.pick())
        return (
            lambda: compute(x.ciphertext, y.ciphertext),
            exact(x.exact, y.exact),
            lambda: predict(x.bound, y.bound),
        )

    def add(self):
        return self.binary(operator.add, Fixed.plus, self.model.add)

    def subtract(self):
        return self.binary(operator.sub, functools.partial(Fixed.plus, sign=-1), self.model.add)

    def multiply(self):
        return self.binary(operator.mul, Fixed.times, self.model.multiply)

    def square(self):
        return self.binary(operator.mul, Fixed.times, self.model.multiply, [self.pick()] * 2)

    def tensor(self):
        return self.binary(cy.Ciphertext.tensor, Fixed.times, self.model.tensor)

    def inner_product(self):
        xs, ys = (Triple(*zip(self.pick(), self.pick(), strict=True)) for _ in range(2))
        return self.binary(
            cy.inner_product,
            lambda a, b: Fixed.plus(*map(Fixed.times, a, b)),
            self.model.inner_product,
            (xs, ys),
        )

    def with_plain(self, compute, exact, predict, plain):
        slots = Fixed.of(np.broadcast_to(plain, self.slots))
        return self.binary(compute, exact, predict, (self.pick(), Triple(plain, slots, plain)))

    def add_plain(self):
        return self.with_plain(operator.add, Fixed.plus, self.model.add_plain, self.operand())

    def multiply_plain(self):
        return self.with_plain(operator.mul, Fixed.times, self.model.multiply_plain, self.operand())

    def add_scalar(self):
        return self.with_plain(operator.add, Fixed.plus, self.model.add_scalar, self.scalar())

    def multiply_scalar(self):
        return self.with_plain(operator.mul, Fixed.times, self.model.multiply_scalar, self.scalar())

    def rotate(self):
        x, step = self.pick(), self.random.choice(ROTATIONS)
        moved = x.exact.at(np.roll(range(self.slots), -step))
        return lambda: x.ciphertext.rotate(step), moved, lambda: self.model.rotate(x.bound)

    def conjugate(self):
        x = self.pick()
        is_real = x.ciphertext.dtype == np.float64
        return (
            x.ciphertext.conjugate,
            x.exact.conjugate(),
            lambda: x.bound if is_real else self.model.rotate(x.bound),
        )

    def mod_switch(self):
        x = self.pick()
        return x.ciphertext.mod_switch, x.exact, lambda: self.model.mod_switch(x.bound)


def gaps(options, n, seeds):
    """Check circuits, and list by how many bits each bound lies above the error of decryption."""
    params = cy.Params.ckks(**options, n=n, security=None)
    keys = cy.keygen(params, ROTATIONS, automorphisms=[-1], insecure_seed=seeds[0])
    textbook, found = reference.RealScheme(n, params.q, keys[1].coefficients()), []
    for seed in seeds:
        circuit = Circuit(keys, seed)
        for x, exact, bound in circuit.run():
            assert math.isclose(x.error_bound, circuit.model.error_bound(bound), rel_tol=1e-9)
            assert set(x.moduli) == set(circuit.model.moduli(bound))
            error = np.abs(Fixed.of(keys[1].decrypt(x)).plus(exact, -1).rounded()).max()
            assert error <= x.error_bound <= params.tolerance
            found.append(math.log2(x.error_bound / (error or 2.0**-200)))
        # The last one also without the engine's decryption and its noise.
        x, exact, bound = circuit.values[-1]
        assert textbook.errors(textbook.adopt(x), exact).max() <= bound.error
    return found


@pytest.mark.parametrize("name", OPTIONS)
def test_no_circuit_passes_its_bound(name):
    first = 1000 * list(OPTIONS).index(name)
    found = gaps(OPTIONS[name], 16, range(first, first + 300))
    assert len(found) > 300 * STEPS / 2
    assert min(found) < 3  # nor is the bound idle


@pytest.mark.slow
@pytest.mark.parametrize("name", OPTIONS)
def test_nor_in_a_ring_of_full_size(name):
    assert min(gaps(OPTIONS[name], 4096, range(8))) < 3
