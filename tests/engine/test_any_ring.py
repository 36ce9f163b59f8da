"""Both schemes, their noise, storage and arrays, on rings that are no power of two."""

import pickle

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import cyclotome as cy
from cyclotome import reference
from cyclotome._base.facade import data_of
from cyclotome.reference import polynomial as poly
from cyclotome.reference.rings import degree_of
from cyclotome.testing import assert_matches
from support import (
    METHODS,
    SCHEMES,
    key_options,
    make_params,
    random_message,
    seeds,
    textbook,
    toy_keys,
    variants,
)
from support.programs import integers, programs

# A prime, a prime power, odd and even composites, and Bluestein's transform.
RINGS = [257, 243, 255, 105, 360, 70, 263]
AES = (1, 1, 0, 1, 1, 0, 0, 0, 1)


def check_circuit(ctx, sk, seed):
    """Every kind of step on coefficients, against big integers and the reference's bounds."""
    params, model = ctx.params, reference.NoiseModel(ctx.params)
    t, m = params.t, params.m
    a, b, c = (random_message(seed + i, t, params.n).tolist() for i in range(3))
    x, y = ctx.encrypt_coefficients(a), sk.encrypt_coefficients(b)
    k = min(data_of(ctx).automorphisms.exponents)
    z = ((x * y + 5).automorphism(k) * c - x).linear_map({1: b, k: a})
    product = poly.add(poly.multiply(a, b, m), [5])
    inner = poly.add(poly.multiply(poly.automorphism(product, k, m), c, m), poly.scale(a, -1))
    image = poly.automorphism(inner, k, m)
    expected = poly.add(poly.multiply(inner, b, m), poly.multiply(image, a, m))
    for result in (z, z.compact()):
        assert_matches(sk, result, expected)

    bound = model.automorphism(model.add_scalar(model.multiply(model.fresh(), model.fresh(True))))
    bound = model.linear_map(model.add(model.multiply_plain(bound, c), model.fresh()), {1: b, k: a})
    assert z.noise_bound == pytest.approx(bound, abs=1e-6)


@pytest.mark.parametrize("m", RINGS)
@pytest.mark.parametrize("method", METHODS, ids=repr)
@pytest.mark.parametrize("scheme", SCHEMES)
def test_every_method_of_key_switching(scheme, method, m):
    check_circuit(*toy_keys(scheme, 1000, 3, m=m, key_switching=method), seed=m)


@given(variants, key_options, st.sampled_from(RINGS), st.sampled_from([2, 17, 2**40]), seeds)
def test_every_variant(variant, keys, m, t, seed):
    scheme, options = variant
    check_circuit(*toy_keys(scheme, t, 3, m=m, **options, **keys), seed)


@pytest.mark.parametrize("m", [1155, 2187, 3855])
@pytest.mark.parametrize("scheme", SCHEMES)
def test_noise_stays_within_its_bound_until_the_guard_stops(scheme, m):
    ctx, sk = toy_keys(scheme, 257, 3, m=m)
    x, value, steps = ctx.encrypt_coefficients([3]), 3, 0
    with pytest.raises(cy.NoiseBudgetError):  # noqa: PT012
        while True:
            assert_matches(sk, x, [value])
            x, value, steps = (x + x.automorphism(-1)) ** 2, 4 * value**2 % 257, steps + 1
    assert steps >= 3


@pytest.mark.parametrize("m", [105, 243, 360])
@pytest.mark.parametrize("scheme", SCHEMES)
def test_the_textbook_scheme_works_on_the_engine_s_ciphertexts(scheme, m):
    ctx, sk = toy_keys(scheme, 17, 2, m=m)
    book, a = textbook(sk), random_message(0, 17, ctx.params.n).tolist()
    x = book.multiply(book.adopt(ctx.encrypt_coefficients(a)), book.encrypt(a))
    x = book.multiply_plain(book.automorphism(book.mod_switch(x), 11), a)
    expected = poly.multiply(poly.automorphism(poly.multiply(a, a, m), 11, m), a, m)
    assert book.decrypt(x).tolist() == list(poly.centre(expected, 17))


@settings(max_examples=25)
@given(variants, st.integers(1031, 70000), st.sampled_from([2, 257]), st.integers(0, 8))
def test_the_reference_chooses_the_same_primes(variant, m, t, depth):
    scheme, options = variant
    try:
        params = make_params(scheme, t, depth, m=m, **options)
    except cy.ParameterError:
        with pytest.raises(ValueError, match="no ring"):
            reference.choose_params(scheme, t, depth, m=m, **options)
    else:
        chosen = reference.choose_params(scheme, t, depth, m=m, **options)
        assert (chosen.n, chosen.q, chosen.p) == (params.n, params.q, params.p)


@pytest.mark.parametrize(
    ("t", "depth", "options"),
    [
        (2, 5, {"slots": 500}),
        (2, 12, {"field": AES}),
        (2, 1, {"field": AES, "slots": 1000}),
        (2, 1, {"slots": 20, "security": None}),
        (257, 2, {"slots": 300}),
        (65537, 3, {"slots": 8192}),
    ],
)
def test_slots_and_fields_choose_the_ring(t, depth, options):
    params = cy.Params.bgv(t, depth, **options)
    assert params.slots >= options.get("slots", params.n // 48)
    chosen = reference.choose_params("bgv", t, depth, **options)
    assert (chosen.m, chosen.q, chosen.p) == (params.m, params.q, params.p)
    assert params.replace(m=params.m).q == params.q


def test_a_power_of_two_wins_where_it_has_the_slots():
    assert cy.Params.bfv(65537, 2, slots=5000).m == 16384


@pytest.mark.parametrize(("m", "limit"), [(28679, 604), (53261, 1220)])
def test_the_security_limit_scales_with_the_degree(m, limit):
    def params(bits):
        sizes = [50] * (bits // 50 - 2) + [50 + bits % 50 // 2, 50 + (bits % 50 + 1) // 2]
        return cy.Params.bgv(2, m=m, q_bits=sizes[1:], p_bits=sizes[:1])

    assert limit - 0.1 < params(limit).log_qp <= limit
    with pytest.raises(cy.ParameterError, match=f"n={degree_of(m)} allows {limit}"):
        params(limit + 1) if m == 28679 else cy.Params.bgv(2, m=m, q_bits=[49] * 24, p_bits=[45])


def test_everything_is_stored():
    ctx, sk = toy_keys("bgv", 2, 2, m=771, field=AES)
    values = np.arange(70).reshape(7, 10)
    stored = [cy.dumps(x) for x in (ctx.params, ctx, sk, ctx.encrypt(values, modular=True)[::2].T)]
    assert cy.loads(stored[0], allow_insecure=True) == ctx.params
    again = cy.loads(stored[1], allow_insecure=True)
    key, x = cy.loads(stored[2], again), cy.loads(stored[3], again)
    assert np.array_equal(key.decrypt(x + x[::-1]), values[::2].T ^ values[::2].T[::-1])
    y = pickle.loads(pickle.dumps(sk.encrypt_slots(range(32))))
    assert (
        key.decrypt(y.rotate(1)).tolist()
        == np.roll(np.arange(32).reshape(2, 16), -1, 1).ravel().tolist()
    )


@pytest.mark.parametrize(("m", "t"), [(105, 211), (91, 3), (64, 31), (256, 17), (35, 4), (11, 2)])
@settings(max_examples=60)
@given(program=programs(4), seed=st.integers(0, 99))
def test_arrays_match_numpy(m, t, program, seed):
    ctx, sk = toy_keys("bgv", t, 12, m=m, additions=2000)
    plain = [integers(seed + i, x, 0, t - 1) for i, x in enumerate(program.input_shapes)]
    if max(map(np.size, [*plain, *(wanted := program(*plain))])) > 40 * ctx.params.slots:
        return
    results = program(*(ctx.encrypt(x, modular=True) for x in plain))
    for x, expected in zip(results, wanted, strict=True):
        assert sk.decrypt(x, signed=False).tolist() == np.asarray(expected % t).tolist()
    for y in (x, cy.loads(cy.dumps(x), ctx)):
        assert sk.decrypt((y + 1).sum(), signed=False) == np.sum(expected + 1) % t


@pytest.mark.parametrize(
    ("m", "t", "field"), [(771, 2, AES), (273, 2, (1, 1, 1)), (128, 17, (3, 0, 1))]
)
def test_arrays_of_a_field_match_galois(m, t, field):
    import galois

    ctx, sk = toy_keys("bgv", t, 6, m=m, field=field, additions=200)
    prime_field = galois.GF(t, compile="python-calculate")
    polynomial = galois.Poly(field[::-1], prime_field)
    kind = galois.GF(t ** (len(field) - 1), irreducible_poly=polynomial, compile="python-calculate")
    a, b, w = (kind.Random(shape, seed=1) for shape in ((7, 5), (5,), (5, 3)))
    last = kind(kind.order - 1)
    functions = [
        lambda a, b, w, c: (a + c).reshape(-1).sum(),
        lambda a, b, w, c: (c - a).sum(axis=0) * b,
        lambda a, b, w, c: (a @ w) * c,
        lambda a, b, w, c: a.T @ a - b,
        lambda a, b, w, c: -a[::-2] * a[3, 2] + w[:, 0],
        lambda a, b, w, c: (b * c + c).sum() * a**2,
    ]
    x, y = ctx.encrypt(np.asarray(a)), ctx.encrypt(np.asarray(b))
    for function in functions:
        result = function(x, y, np.asarray(w), int(last))
        assert_matches(sk, result.compact(), np.asarray(function(a, b, w, last)))


def test_comparisons_need_a_prime():
    ctx, sk = toy_keys("bfv", 211, 4, m=105)
    assert sk.decrypt(cy.less(ctx.encrypt([0, 3, 5], range=(0, 5)), 4)).tolist() == [1, 1, 0]
    ctx, _ = toy_keys("bfv", 256, 4, m=105)
    with pytest.raises(cy.RangeError, match="needs a prime t"):
        cy.less(ctx.encrypt([0], range=(0, 5)), 4)
