"""The format of docs/reference/format.md, read without the package."""

import itertools
import json
import math
import struct

import numpy as np
import pytest
from cryptography.hazmat.primitives.ciphers import Cipher, algorithms

import cyclotome as cy
from cyclotome.reference.primes import factorize, is_prime
from support import toy_keys
from support.frames import STORED, split


def unpack(data, n, bits):
    size = math.ceil(n * bits / 8)
    whole = int.from_bytes(data[:size], "little")
    return [whole >> i * bits & 2**bits - 1 for i in range(n)], data[size:]


def expand(seed, q, n):
    nonce = struct.pack("<IIQ", 0, 0, q)
    stream = Cipher(algorithms.ChaCha20(seed, nonce), None).encryptor().update(bytes(100 * n))
    words = (word % 2 ** q.bit_length() for word in np.frombuffer(stream, "<u8").tolist())
    return [word for word in words if word < q][:n]


def evaluate(coefficients, q):
    n = len(coefficients)
    root = next(z for g in range(2, q) if pow(z := pow(g, (q - 1) // (2 * n), q), n, q) == q - 1)
    z = min(pow(root, k, q) for k in range(1, 2 * n, 2))
    reverse = [int(f"{i:0{n.bit_length() - 1}b}"[::-1], 2) for i in range(n)]
    points = [pow(z, 2 * i + 1, q) for i in reverse]
    return [sum(int(c) * pow(x, j, q) for j, c in enumerate(coefficients)) % q for x in points]


def order(x, modulus, most):
    return next((k for k in range(1, most + 1) if pow(x, k, modulus) == 1), None)


def points_of(m, q):
    """The X at which each value of a row is taken, in any ring."""
    roots = {pow(g, (q - 1) // m, q) for g in range(2, 500)}
    primitive = next(z for z in roots if order(z, q, m) == m)
    units = [pow(primitive, k, q) for k in range(m) if math.gcd(k, m) == 1]
    factors, axes = factorize(m), []
    for p, power in factors:
        size, least = power - power // p, min(pow(z, m // power, q) for z in units)
        if p == 2:
            exponents = [
                2 * int(f"{i:0{size.bit_length() - 1}b}"[::-1], 2) + 1 for i in range(size)
            ]
        else:
            g = next(g for g in range(2, power) if order(g, power, size) == size)
            exponents = [pow(g, i, power) for i in range(size)]
        axes.append([pow(least, k, q) for k in exponents])
    by_parts = {tuple(pow(z, m // power, q) for _, power in factors): z for z in units}
    return [by_parts[parts] for parts in itertools.product(*axes)]


@pytest.mark.parametrize("m", [27, 70, 85, 240, 263])
def test_rows_and_secrets_of_any_ring_read_as_documented(m):
    ctx, sk = toy_keys("bgv", 11, m=m, q_bits=(49,))
    x, n, (q,) = ctx.encrypt_coefficients([5]), ctx.params.n, ctx.params.q
    points = points_of(m, q)

    def values(coefficients, degrees):
        terms = list(zip(map(int, coefficients), degrees, strict=True))
        return [sum(c * pow(z, j, q) for c, j in terms) % q for z in points]

    assert unpack(split(cy.dumps(x))[1][2], n, 49)[0] == values(x.residues()[0, 0], range(n))
    axes = [range(0, m - m // p, m // power) for p, power in factorize(m)]
    secret = np.array(unpack(split(cy.dumps(sk))[1][2], n, 2)[0]) - 1
    assert values(secret, map(sum, itertools.product(*axes))) == values(sk.coefficients(), range(n))


@pytest.mark.parametrize("n", [4, 128])
@pytest.mark.parametrize("seeded", [False, True])
def test_a_ciphertext_reads_as_documented(n, seeded):
    ctx, sk = toy_keys("bgv", 257, n=n, q_bits=(33, 60, 21, 49))
    x = sk.encrypt_coefficients([5]) if seeded else ctx.encrypt_coefficients([5]).mod_switch()
    kind, (header, record, rest) = split(cy.dumps(x))
    assert (kind, json.loads(header)) == (4, {"layout": "coefficients"})
    name, t, factor, bound, _, parts, flags = struct.unpack_from("<32sQQdHBB", record)
    assert (name.hex(), t, factor, bound) == (ctx.fingerprint, 257, x.factor, x.noise_bound)
    assert (parts, flags) == (2, 4 * seeded)
    present, beyond = unpack(record[60:], 4, 1)
    assert not beyond
    assert x.moduli == tuple(q for q, bit in zip(ctx.params.q, present, strict=True) if bit)
    seed, rest = rest[: 32 * seeded], rest[32 * seeded :]
    for part, rows in enumerate(x.residues()):
        for q, row in zip(x.moduli, rows, strict=True):
            if seeded and part == 1:
                stored = expand(seed, q, n)
            else:
                stored, rest = unpack(rest, n, q.bit_length())
            assert stored == evaluate(row, q)
    assert not rest


def test_a_secret_key_reads_as_documented():
    ctx, sk = toy_keys("bfv", 257, 1, n=16)
    kind, (header, public, secret) = split(cy.dumps(sk))
    assert (kind, json.loads(header)["params"]["q"]) == (3, list(ctx.params.q))
    assert unpack(secret, 16, 2) == ((sk.coefficients() + 1).tolist(), b"")
    seed, rest = public[:32], public[32:]
    for q in ctx.params.q + ctx.params.p[:1]:
        body, rest = unpack(rest, 16, q.bit_length())
        terms = zip(body, expand(seed, q, 16), evaluate(sk.coefficients(), q), strict=True)
        total = sum(b + a * s for b, a, s in terms) % q  # n times the error's constant term
        assert min(total, q - total) in range(0, 30 * 16, 16)
    assert not rest


@pytest.mark.parametrize("name", ["bootstrap-bfv-thin", "bootstrap-bgv-full"])
def test_the_records_of_a_bootstrap_are_as_documented(name):
    _, (text, *records) = split((STORED / "1" / name / "context").read_bytes())
    header = json.loads(text)
    own = header["params"]
    high, low = own["refresh"]["high"], own["refresh"]["low"]
    n, step = 8, math.lcm(own["m"], 4)

    def masked(primes):
        return 32 + sum(math.ceil(n * q.bit_length() / 8) for q in primes)

    def key(params):
        (keys,) = params["keys"]
        return [masked(params["q"] + keys["special"])] * keys["digits"]

    sizes = []
    lists = [header["automorphisms"], *header["refresh_automorphisms"]]
    for params, exponents in zip(filter(None, [own, high, low]), lists, strict=True):
        sizes += [masked(params["q"] + params["keys"][0]["special"][:1])]
        sizes += key(params) * (1 + len(exponents))
    narrow = [
        next(filter(is_prime, range((2**bits - 2) // step * step + 1, 0, -step)))
        for bits in (49, 50)
    ]
    assert list(map(len, records)) == [*sizes, masked(narrow), *key(high)]

    # The key to the sparse secret z has b + a * z = e at its special prime.
    if own["m"] == 2 * n:
        record = records[len(sizes)]
        body, _ = unpack(unpack(record[32:], n, 49)[1], n, 50)
        q, mask = narrow[1], np.array(expand(record[:32], narrow[1], n), dtype=object)
        powers = np.array([evaluate(row, q) for row in np.eye(n)], dtype=object)
        candidates = np.array([*itertools.product([-1, 0, 1], repeat=n)], dtype=object)
        totals = (sum(body) + candidates @ (powers @ mask)) % q  # n times e's constant term
        (z,) = candidates[np.minimum(totals, q - totals) < 30 * n]
        assert np.count_nonzero(z) == n // 2
