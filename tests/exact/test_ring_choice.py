"""The default ring over all depths: none is filled so far that its keys or its time leap."""

import itertools
import sys

import numpy as np
import pytest

import cyclotome as cy
from cyclotome import reference
from cyclotome._base.facade import data_of
from support import SCHEMES, make_params

T = 65537
AES = (1, 1, 0, 1, 1, 0, 0, 0, 1)
PLAIN_MODULI = [2, 17, 257, 1000, T, 786433, cy.batching_prime(40), cy.batching_prime(60)]
REQUESTS = [
    *itertools.product(SCHEMES, PLAIN_MODULI, ({"security": x} for x in (128, 192, 256))),
    *itertools.product(SCHEMES, [T], [{"noise_model": "expansion"}, {"slots": 32768}]),
    *itertools.product(SCHEMES, [2], [{"field": AES}, {"slots": 1000}]),
    *itertools.product(SCHEMES, [257], [{"slots": 2000}]),
]


def digits(params):
    method = params.key_switching
    if isinstance(method, cy.BV):
        return sum(-(-bits // (method.base_bits or bits)) for bits in params.q_bits)
    return method.digits


def key_bytes(params):
    """Two polynomials modulo QP for each digit. A double decomposition takes more."""
    return 2 * digits(params) * len(params.q + params.p) * 8 * params.n


def defaults(scheme, t, options):
    """Those of every depth, up to the first with a degree above 65536."""
    for depth in itertools.count():
        yield (params := make_params(scheme, t, depth, **options))
        if params.n > 65536:
            return


def is_quick(scheme, t, options):
    if "slots" in options or "field" in options:
        return (scheme, t) == ("bfv", T)
    return scheme == "bfv" or t == T or (t, options) == (17, {"security": 128})


@pytest.mark.parametrize(
    ("scheme", "t", "options"),
    [pytest.param(*x, marks=() if is_quick(*x) else pytest.mark.slow) for x in REQUESTS],
    ids=str,
)
def test_no_default_has_many_digits_or_costs_much_more_than_a_deeper_one(scheme, t, options):
    every = list(defaults(scheme, t, options))
    for depth, params in enumerate(every[:-1]):
        deeper = every[depth + 1 :]
        assert digits(params) <= 16 or params.n < 8192, params
        assert data_of(params).native.cost < 1.1 * min(data_of(x).native.cost for x in deeper), (
            params
        )
        assert key_bytes(params) < max(2**25, 3 * min(map(key_bytes, deeper))), params


@pytest.mark.parametrize(
    ("scheme", "t", "depth", "options"),
    [
        ("bgv", T, 20, {}),
        ("bgv", 17, 5, {}),  # small keys, of 18 digits
        ("bfv", T, 9, {}),  # 11 digits, and large keys
        ("bfv", T, 42, {}),
        ("bfv", 1000, 11, {}),
        ("bfv", T, 14, {"security": 192}),
        ("bfv", T, 20, {"slots": 32768}),
    ],
)
def test_a_ring_that_barely_fits_gives_way_with_no_loss_of_slots(scheme, t, depth, options):
    params = make_params(scheme, t, depth, **options)
    tight = params.replace(n=params.n // 2)
    assert key_bytes(params) < key_bytes(tight) / 2
    assert params.slots >= tight.slots
    chosen = reference.choose_params(scheme, t, depth, **options)
    assert (chosen.m, chosen.q, chosen.p) == (params.m, params.q, params.p)


@pytest.mark.parametrize("scheme", SCHEMES)
@pytest.mark.parametrize("depth", range(9))
def test_small_keys_are_no_reason_for_a_larger_ring(scheme, depth):
    params = make_params(scheme, T, depth)
    for n in (params.n // 2, 2 * params.n):
        try:
            other = params.replace(n=n)
        except cy.ParameterError:
            continue
        assert data_of(params).native.cost <= data_of(other).native.cost


def test_given_primes_lose_no_depth_for_smaller_keys():
    params = cy.Params.bfv(T, q_bits=[48] * 17)
    larger = params.replace(n=2 * params.n)
    assert key_bytes(larger) < key_bytes(params) / 2
    assert larger.depth < params.depth
    assert params.replace(depth=larger.depth).n == larger.n
    assert reference.choose_params("bfv", T, q_bits=[48] * 17).n == params.n


def test_a_field_loses_no_slots_for_smaller_keys_unless_fewer_are_enough():
    params, enough = (cy.Params.bfv(2, 31, field=AES, slots=x) for x in (None, 500))
    assert key_bytes(enough) < key_bytes(params)
    assert enough.slots < params.slots
    assert reference.choose_params("bfv", 2, 31, field=AES).m == params.m


def test_a_larger_ring_that_lacks_the_given_primes_is_passed_over():
    q_bits = [17, 40, 40, 40]  # 65537 is 1 modulo 2n, and 114689 only up to n = 8192
    params = cy.Params.bfv(T, q_bits=q_bits)
    with pytest.raises(cy.ParameterError, match="primes of 17 bits"):
        params.replace(n=2 * params.n)
    assert reference.choose_params("bfv", T, q_bits=q_bits).q == params.q


def test_slots_of_degree_two_work_without_ntl(monkeypatch):
    monkeypatch.setitem(sys.modules, "cyclotome._ntl", None)
    params = cy.Params.bgv(T, 20)
    assert (params.n, params.slot_shape) == (65536, (2, 16384))
    ctx, sk = cy.keygen(params, rotations=[1])
    a = np.random.default_rng(0).integers(0, T, params.slot_shape)
    x = ctx.encrypt_slots(a)
    for _ in range(params.depth):
        x, a = (x * x).rotate(1), np.roll(a * a % T, -1, axis=1)
        x, a = x + 3, (a + 3) % T
    assert np.array_equal(sk.decrypt(x, signed=False), a.ravel())
