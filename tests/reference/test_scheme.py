"""The reference scheme against its defining formulas, on Python integers and NumPy."""

import dataclasses
import math
import sys
from fractions import Fraction
from types import SimpleNamespace

import numpy as np
import pytest

from cyclotome.reference import Scheme
from cyclotome.reference.slots import is_prime

pytest.importorskip("cyclotome._ntl")

N = 16
MODULI = (2**64 - 59, 2**63 - 25, 2**62 - 57, 2**61 - 1, 2**60 - 93, 2**59 - 55, 2**31 - 1)
LARGE_BATCHING_PRIME = 2**60 - 2**18 + 1


@pytest.fixture(params=["bfv", "bgv"])
def name(request):
    return request.param


@pytest.fixture(params=[2, 1000, 65537, 2**60])
def scheme(request, name):
    return Scheme(name, request.param, 2 * N, MODULI, seed=1)


@pytest.fixture
def messages(scheme):
    return np.random.default_rng(2).integers(0, scheme.t, (3, N)).astype(object)


def centred(a, q):
    return np.array([x % q - q * (2 * (x % q) > q) for x in a], dtype=object)


def nearest(a, divisor):
    return [math.floor(Fraction(x, divisor) + Fraction(1, 2)) for x in a]


def product(a, b):
    full = np.append(np.convolve(np.array(a, dtype=object), np.array(b, dtype=object)), 0)
    return full[:N] - full[N:]


def evaluate(scheme, x):
    """c(s), by schoolbook products."""
    total, power = 0, [1] + [0] * (N - 1)
    for part in x.parts:
        total, power = total + product(part, power), product(power, scheme.secret)
    return total


def check(scheme, x, expected):
    t = scheme.t
    w = centred(t * evaluate(scheme, x), x.modulus)
    assert 0 < x.factor < t
    assert not any((w - x.factor * expected) % t)
    assert scheme.decrypt(x).tolist() == centred(expected, t).tolist()
    assert scheme.decrypt(x, signed=False).tolist() == (expected % t).tolist()
    assert scheme.noise(x) == math.log2(max(1, *abs((w - centred(w, t)) // t)))


def engine_like(scheme, x, **changes):
    params = SimpleNamespace(scheme=scheme.scheme, t=scheme.t, m=scheme.m)
    members = {"params": params, "moduli": x.moduli, "factor": x.factor, "residues": x.residues}
    return SimpleNamespace(**members | changes)


def test_fresh_ciphertext(scheme, messages):
    a, t, q = messages[0], scheme.t, math.prod(MODULI)
    x = scheme.encrypt(a)
    check(scheme, x, a)
    assert scheme.decrypt(x).dtype == np.int64
    assert x.factor == (-q % t if scheme.scheme == "bfv" else 1)
    carried = nearest(q * a, t) if scheme.scheme == "bfv" else centred(a, t) * pow(t, -1, q)
    error = max(abs(centred(evaluate(scheme, x) - np.array(carried, dtype=object), q)))
    assert 2 <= error <= 20
    assert scheme.noise(x) == math.log2(error)


def test_linear_operations(scheme, messages):
    a, b, _ = messages
    x, y = scheme.encrypt(a), scheme.encrypt(b)
    check(scheme, scheme.add(x, y), a + b)
    check(scheme, scheme.subtract(x, y), a - b)
    check(scheme, scheme.subtract(x, x), 0 * a)
    check(scheme, scheme.negate(x), -a)
    check(scheme, scheme.add_plain(scheme.mod_switch(x), b), a + b)
    check(scheme, scheme.add_plain(x, 2**70 + 1), a + ([2**70 + 1] + [0] * (N - 1)))
    check(scheme, scheme.multiply_plain(x, b), product(a, b))
    check(scheme, scheme.multiply_plain(x, -3), -3 * a)
    check(scheme, scheme.multiply_plain(x, []), 0 * a)
    assert scheme.noise(scheme.multiply_plain(x, scheme.t - 1)) <= scheme.noise(x) + 1


def test_product_is_the_scaled_tensor(scheme, messages):
    a, b, _ = messages
    x, y = scheme.encrypt(a), scheme.encrypt(b)
    (x0, x1), (y0, y1), q = x.parts, y.parts, x.modulus
    tensor = [product(x0, y0), product(x0, y1) + product(x1, y0), product(x1, y1)]
    divisor = q if scheme.scheme == "bfv" else 1
    z = scheme.multiply(x, y)
    assert z.parts == tuple(tuple(centred(nearest(scheme.t * c, divisor), q)) for c in tensor)
    check(scheme, z, product(a, b))


def test_three_parts(scheme, messages):
    a, b, c = messages
    x, y, z = map(scheme.encrypt, messages)
    xy, ab = scheme.multiply(x, y), product(a, b)
    linear = scheme.relinearize(xy)
    assert len(linear.parts) == 2
    assert scheme.relinearize(linear) == linear
    assert max(abs(centred(evaluate(scheme, linear) - evaluate(scheme, xy), xy.modulus))) <= N
    check(scheme, linear, ab)
    check(scheme, scheme.subtract(z, xy), c - ab)
    check(scheme, scheme.mod_switch(xy), ab)
    check(scheme, scheme.multiply(xy, z), product(ab, c))
    check(scheme, scheme.automorphism(xy, N + 1), ab * ([1, -1] * (N // 2)))


@pytest.mark.parametrize("count", [0, 1, 3])
def test_mod_switch_rounds_once(scheme, messages, count):
    x = scheme.encrypt(messages[0])
    y = scheme.mod_switch(x, count)
    kept = len(MODULI) - count
    assert y.moduli == MODULI[:kept]
    assert y.parts == tuple(tuple(nearest(c, math.prod(MODULI[kept:]))) for c in x.parts)
    check(scheme, y, messages[0])


def test_unequal_moduli_and_factors(scheme, messages):
    a, b, c = messages
    x, y, z = map(scheme.encrypt, messages)
    low = scheme.multiply(scheme.mod_switch(x, 2), y)
    assert low.moduli == MODULI[:-2]
    for other in (z, scheme.mod_switch(z, 2), scheme.mod_switch(z, 3)):
        check(scheme, scheme.subtract(low, other), product(a, b) - c)
        check(scheme, scheme.subtract(other, low), c - product(a, b))


def test_moduli_need_not_be_a_prefix(scheme, messages):
    a, b, _ = messages
    other = Scheme(scheme.scheme, scheme.t, 2 * N, (8191, *MODULI[:0:-1]), scheme.secret, seed=3)
    x, y = scheme.encrypt(a), scheme.adopt(engine_like(other, other.encrypt(b)))
    assert scheme.add(x, y).moduli == other.moduli  # the smaller modulus
    check(scheme, scheme.add(x, y), a + b)
    check(scheme, scheme.multiply(y, x), product(a, b))
    check(scheme, scheme.relinearize(scheme.multiply(y, y)), product(b, b))


@pytest.mark.parametrize("k", [1, 3, 5, -1, 2**70 + 7])
def test_automorphism(scheme, messages, k):
    spread = np.zeros(2 * N, dtype=object)
    spread[[i * k % (2 * N) for i in range(N)]] = messages[0]
    y = scheme.automorphism(scheme.encrypt(messages[0]), k)
    check(scheme, y, spread[:N] - spread[N:])
    assert scheme.noise(y) < 5


def test_residues_and_adoption(scheme, messages):
    x = scheme.encrypt(messages[0])
    for y in (x, scheme.mod_switch(scheme.multiply(x, x))):
        assert y.residues().dtype == np.uint64
        assert y.residues().tolist() == [[[c % q for c in p] for q in y.moduli] for p in y.parts]
        assert scheme.adopt(engine_like(scheme, y)) == y
    with pytest.raises(dataclasses.FrozenInstanceError):
        x.factor = 1


@pytest.mark.parametrize(("t", "n"), [(5, 2), (17, 8), (97, 16), (65537, 64)])
def test_slots_are_values_at_powers_of_the_smallest_root(t, n):
    scheme = Scheme("bgv", t, 2 * n, MODULI, seed=1)
    a = np.random.default_rng(t).integers(0, t, n).tolist()
    z = next(z for z in range(t) if pow(z, n, t) == t - 1)
    points = [pow(z, sign * 5**j, t) for sign in (1, -1) for j in range(n // 2)]
    slots = [sum(c * point**i for i, c in enumerate(a)) % t for point in points]
    assert scheme.decode_slots(a, signed=False).tolist() == slots
    assert scheme.encode_slots(slots, signed=False).tolist() == a
    assert scheme.decode_slots(scheme.encode_slots([t - 1])).tolist() == [-1] + [0] * (n - 1)


@pytest.mark.parametrize(("t", "n"), [(65537, 1024), (LARGE_BATCHING_PRIME, 32)])
def test_slots_multiply_and_rotate(name, t, n):
    scheme = Scheme(name, t, 2 * n, MODULI, seed=1)
    a = np.random.default_rng(4).integers(0, t, (2, n // 2)).astype(object)
    x = scheme.encrypt(scheme.encode_slots(a))
    y = scheme.multiply(scheme.automorphism(x, 5**3), scheme.automorphism(x, -1))
    slots = scheme.decode_slots(scheme.decrypt(y), signed=False)
    assert slots.tolist() == (np.roll(a, -3, axis=1) * a[::-1] % t).ravel().tolist()


def test_primality():
    primes = [p for p in range(2, 3000) if all(p % d for d in range(2, p))]
    assert [p for p in range(-3, 3000) if is_prime(p)] == primes
    assert not is_prime(149491 * 747451 * 34233211)  # passes for every base up to 31


def test_the_seed_decides_everything():
    first, again, other = (Scheme("bfv", 17, 2 * N, MODULI, seed=seed) for seed in (1, 1, 2))
    assert first.secret == again.secret != other.secret
    assert set(first.secret) == {-1, 0, 1}
    x = first.encrypt([1])
    assert x == again.encrypt([1])
    assert first.automorphism(x, 3) == again.automorphism(x, 3)
    assert x != first.encrypt([1])
    assert other.decrypt(x).tolist() != first.decrypt(x).tolist()


@pytest.mark.parametrize(
    ("change", "error", "message"),
    [
        ({"scheme": "ckks"}, ValueError, "ckks"),
        ({"t": 1}, ValueError, "t is 1"),
        ({"t": 2**60 + 1}, ValueError, r"2\^60"),
        ({"t": 17.5}, TypeError, "t is 17.5"),
        ({"m": 2}, ValueError, "ring of degree"),
        ({"m": 0}, ValueError, "ring of degree"),
        ({"m": 2**40}, ValueError, "ring of degree"),
        ({"moduli": []}, ValueError, "one or more"),
        ({"moduli": [97, 97]}, ValueError, "distinct"),
        ({"moduli": [91]}, ValueError, "not a prime"),
        ({"moduli": [2**89 - 1]}, ValueError, "below"),
        ({"moduli": [17]}, ValueError, "divides t"),
        ({"moduli": 97}, TypeError, "sequence"),
        ({"secret": [0, 1]}, ValueError, "n=4"),
        ({"secret": [0, 1, 2, 0]}, ValueError, "-1, 0 or 1"),
        ({"seed": 0.5}, TypeError, "seed"),
    ],
)
def test_bad_parameters(change, error, message):
    with pytest.raises(error, match=message):
        Scheme(**{"scheme": "bfv", "t": 17, "m": 8, "moduli": MODULI} | change)


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda s, x: s.encrypt([1, 2.5]), ValueError, r"2.5 at \[1\]"),
        (lambda s, x: s.encrypt([math.nan]), ValueError, "nan"),
        (lambda s, x: s.encrypt(np.ma.array([1], mask=True)), ValueError, "masked"),
        (lambda s, x: s.encrypt("12"), TypeError, "not an integer"),
        (lambda s, x: s.encrypt(range(5)), ValueError, "at most n=4"),
        (lambda s, x: s.add_plain(x, [[1]]), ValueError, "flat"),
        (lambda s, x: s.add(x, 1), TypeError, "not int"),
        (lambda s, x: s.decrypt(None), TypeError, "adopt"),
        (lambda s, x: s.decrypt(dataclasses.replace(x, t=3)), ValueError, "t=3"),
        (lambda s, x: s.add(x, dataclasses.replace(x, moduli=(97,))), ValueError, "share no"),
        (lambda s, x: s.mod_switch(x, len(MODULI)), ValueError, "cannot drop"),
        (lambda s, x: s.mod_switch(x, -1), ValueError, "cannot drop"),
        (lambda s, x: s.automorphism(x, 2), ValueError, "coprime"),
        (lambda s, x: Scheme("bgv", 15, 8, MODULI).encode_slots([1]), ValueError, "no slots"),
        (lambda s, x: s.encode_slots([[1, 2, 3, 4]]), ValueError, "shape"),
        (lambda s, x: s.adopt([1]), TypeError, "not list"),
        (lambda s, x: s.adopt(engine_like(s, x, factor=5)), ValueError, "unit"),
        (lambda s, x: s.adopt(engine_like(s, x, moduli=MODULI[1:])), ValueError, "shape"),
        (lambda s, x: s.adopt(engine_like(s, x, moduli=MODULI[::-1])), ValueError, "reduced"),
    ],
)
def test_bad_operands(call, error, message):
    scheme = Scheme("bgv", 25, 8, MODULI, seed=1)
    with pytest.raises(error, match=message):
        call(scheme, scheme.encrypt([1]))


def test_without_ntl_the_error_says_how_to_install_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "cyclotome._ntl", None)
    with pytest.raises(ImportError, match=r"apt-get install libntl-dev.*brew install ntl"):
        Scheme("bfv", 17, 8, MODULI)
