"""A whole committee in one process, on the arithmetic alone, and its secret as Python integers."""

import functools
import hashlib
import math

import numpy as np

from cyclotome._base.facade import data_of, wrap, wrap_shared
from cyclotome._base.lazy import cached_property
from cyclotome._engine.automorphisms import Automorphisms
from cyclotome._runtime.joint import JointSetup, Target, combine, open_secret


def seed(*names):
    return hashlib.sha256(repr(names).encode()).digest()


class Group:
    """The parties of some `Params`, with the keys that they make."""

    def __init__(self, params, rotations=()):
        self.params, data, everyone = params, data_of(params), range(params.parties)
        keys = Automorphisms.asked_for(data.cube, rotations, ())
        self.setup = setup = JointSetup([data], keys, None, seed("common"))
        self.secrets = [seed("own", i) for i in everyone]
        self.pair_keys = [[seed(*sorted((i, j))) for j in everyone] for i in everyone]
        self.public_parts = list(map(setup.public_part, self.secrets))
        self.evaluation_parts = [setup.evaluation_part(x, self.public_parts) for x in self.secrets]
        self.keys = setup.keys(self.public_parts, self.evaluation_parts)
        self.ctx = wrap_shared(self.keys)
        self.dealt = [setup.deal(*self.party(i)) for i in everyone]
        self.key_shares = [
            setup.key_share(*self.party(i), {j: self.dealt[j][i] for j in setup.dealers(i)})
            for i in everyone
        ]
        self.holders = [setup.holder(*self.party(i), self.key_shares[i]) for i in everyone]

    def party(self, i):
        return i, self.secrets[i], self.pair_keys[i]

    def shares(self, x, quorum=None, reader=None, request=0):
        quorum = list(range(self.params.parties) if quorum is None else quorum)
        arguments = targets(x), seed(request, quorum), quorum, reader and data_of(reader)
        return {i: self.holders[i].share(*arguments) for i in quorum}

    def combined(self, x, shares, reader=None):
        keys = reader and data_of(reader)
        (native,) = combine(self.keys, targets(x), shares, keys)
        return wrap(type(data_of(x))(keys or self.keys, native, data_of(x).holds))

    def open(self, x, shares):
        return data_of(self.combined(x, shares)).decrypt(open_secret(self.keys), True)

    def decrypt(self, x, quorum=None):
        return self.open(x, self.shares(x, quorum))

    @cached_property
    def secret(self):
        """Its coefficients, if the threshold is all parties: their key shares then add up to it."""
        q, n = self.params.q[0], self.params.n
        total = sum(unpack(x, [q], n)[0] for x in self.key_shares)
        return centred(coefficients(total, q), q)

    def phase(self, x):
        """Return c0 + c1 * s, centred, and the modulus."""
        native = data_of(x).native
        c0, c1 = (crt(part, native.moduli) for part in native.residues().astype(object))
        modulus = math.prod(native.moduli)
        return centred(c0 + negacyclic_product(c1, self.secret), modulus), modulus


def targets(x):
    return [Target(0, data_of(x).native)]


def unpack(data, primes, n):
    """Return the rows at the start of some bytes, as docs/reference/format.md packs them."""
    rows = []
    for q in primes:
        bits = q.bit_length()
        size = -(-n * bits // 8)
        packed, data = int.from_bytes(data[:size], "little"), data[size:]
        rows.append(np.array([packed >> (bits * j) & (2**bits - 1) for j in range(n)], object))
    return rows


@functools.cache
def _interpolation(q, n):
    """The matrix from the stored evaluations to the coefficients, in X^n + 1."""
    some_root = next(z for g in range(2, q) if pow(z := pow(g, q // (2 * n), q), n, q) == q - 1)
    root = min(pow(some_root, k, q) for k in range(1, 2 * n, 2))
    powers = np.array([pow(root, -k, q) * pow(n, -1, q) % q for k in range(2 * n)], object)
    exponents = [2 * int(f"{j:0{n.bit_length() - 1}b}"[::-1], 2) + 1 for j in range(n)]
    return powers[np.outer(np.arange(n), exponents) % (2 * n)]


def coefficients(evaluations, q):
    return _interpolation(q, len(evaluations)).dot(evaluations) % q


def crt(rows, primes):
    whole = math.prod(primes)
    terms = (
        row * (whole // q * pow(whole // q, -1, q)) for row, q in zip(rows, primes, strict=True)
    )
    return sum(terms) % whole


def centred(values, modulus):
    return (values + modulus // 2) % modulus - modulus // 2


def negacyclic_product(a, b):
    whole = np.append(np.convolve(a, b), 0)
    return whole[: len(a)] - whole[len(a) :]


def at_roots(polynomial):
    """Return its values at the primitive 2n-th roots of unity."""
    n = len(polynomial)
    return np.fft.fft(polynomial.astype(float) * np.exp(1j * np.pi * np.arange(n) / n))
