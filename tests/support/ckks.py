"""The CKKS engine, its simulator and NumPy, run side by side."""

import functools
from typing import NamedTuple

import numpy as np

from cyclotome import _core

N = 32
SLOTS = N // 2
CONJUGATION = 2 * N - 1
SEED = [1, 2, 3, 4]
FIELDS = ("stage", "parts", "is_real", "magnitude", "error", "error_bound")

# Scales of very different sizes, and levels without products between the others.
UNEVEN = {
    "levels": [(70, None), (40, None), (90, None), (55, 48), (50, 50)],
    "last_scale_bits": 50,
    "magnitude_bits": 12,
    "depth": 4,
}
CHAINS = {
    "plain": {"depth": 4, "packed_levels": False},
    "packed": {"depth": 4, "packed_levels": True},
    "single primes": {"depth": 4, "tolerance": 1e-3, "spare_bits": 12, "packed_levels": False},
    "100 bits": {"depth": 4, "tolerance": 1e-9, "spare_bits": 54},
    "given": {"q_bits": [60, 40, 42, 38, 40], "digits": 2, "tolerance": 1e-3},
    "uneven": {**UNEVEN, "tolerance": 1e-3, "packed_levels": False},
    "uneven and packed": {**UNEVEN, "tolerance": 1e-3, "packed_levels": True},
}


def choose(**options):
    return _core.choose_ckks_parameters(**{"n": N, "security": None, **options})


class Value(NamedTuple):
    ciphertext: _core.CkksCiphertext
    state: _core.CkksState
    exact: np.ndarray


def side(argument, name):
    """An argument with each Value replaced by one of its fields."""
    if isinstance(argument, Value):
        return getattr(argument, name)
    return [side(x, name) for x in argument] if isinstance(argument, list) else argument


class Bench:
    """Checks each result against NumPy, and its bounds against the simulator's."""

    def __init__(self, **options):
        self.params = choose(**options)
        self.slots = self.params.n // 2
        self.secret = _core.make_ckks_secret_key(self.params, SEED)
        exponents = [*map(self.exponent, (1, 2, 4)), self.params.m - 1]
        self.context = _core.make_ckks_context(self.secret, dict.fromkeys(exponents, False), None)
        self.simulator = _core.make_ckks_simulator(self.params)
        self.encoder = _core.make_ckks_encoder(self.params.n)

    def exponent(self, steps):
        return pow(5, steps, self.params.m)

    def encode(self, values):
        return self.encoder.encode(values, np.abs(values).max() * (1 + 2**-50))

    def checked(self, ciphertext, state, exact):
        exact = np.resize(exact, self.slots)
        assert [getattr(ciphertext, x) for x in FIELDS] == [getattr(state, x) for x in FIELDS]
        assert ciphertext.moduli == self.simulator.moduli(state)
        numpy_error = 2**-48 * state.magnitude
        assert np.abs(exact).max() <= state.magnitude + numpy_error
        assert np.abs(self.secret.raw_slots(ciphertext) - exact).max() <= state.error + numpy_error
        decrypted = self.secret.decrypt(ciphertext)
        assert np.abs(decrypted - exact).max() <= state.error_bound + numpy_error
        return Value(ciphertext, state, exact)

    def run(self, exact, name, *arguments):
        """One operation. If it has a list of results, so must `exact`."""
        ciphertext = getattr(self.context, name)(*side(list(arguments), "ciphertext"))
        state = getattr(self.simulator, name)(*side(list(arguments), "state"))
        if isinstance(exact, list):
            return [self.checked(*each) for each in zip(ciphertext, state, exact, strict=True)]
        return self.checked(ciphertext, state, exact)

    def encrypt(self, values, magnitude=1):
        values = np.asarray(values)
        return self.run(values, "encrypt", self.encoder.encode(values, magnitude))

    def random(self, seed=0):
        return self.encrypt(np.random.default_rng(seed).uniform(-1, 1, self.slots))

    def multiply(self, a, b):
        return self.run(a.exact * b.exact, "inner_product", [a], [b], None)

    def combine(self, xs, scalars):
        exact = sum(c * x.exact for c, x in zip(scalars, xs, strict=True))
        return self.run(exact, "weighted_sum", xs, scalars)

    def rotate(self, x, steps=1):
        exponents = [self.exponent(steps)]
        return self.run([np.roll(x.exact, -steps)], "automorphisms", x, exponents, None)[0]

    def keep(self, name, x, *arguments):
        """An operation that leaves the values as they are."""
        return self.run(x.exact, name, x, *arguments)


@functools.cache
def bench_for(chain):
    return Bench(**CHAINS[chain])
