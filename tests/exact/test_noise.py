"""The noise bounds: equal to the reference's, above the true noise, and enough for the depth."""

import functools
import itertools
import math
import operator

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import special

import cyclotome as cy
from cyclotome._base.facade import data_of
from cyclotome.reference import NoiseModel
from cyclotome.reference import polynomial as poly
from cyclotome.reference.bounds import Canonical
from cyclotome.reference.rings import Ring
from support import SCHEMES, key_options, make_params, random_message, seeds, toy_keys, variants

MODELS = ["canonical", "expansion"]
models = st.sampled_from(MODELS)


def some_keys(variant, model, switching, setting):
    if "p_bits" in setting and isinstance(switching.get("key_switching"), cy.BV):
        setting = setting | {"p_bits": None}
    return toy_keys(variant[0], noise_model=model, **variant[1], **switching, **setting)


key_pairs = st.builds(
    some_keys,
    variants,
    models,
    key_options,
    st.sampled_from(
        [
            {"t": 65537, "depth": 4},
            {"t": 2, "depth": 5, "n": 16},
            {"t": 2**60, "depth": 3, "n": 32},
            {"t": 257, "depth": 2, "additions": 0, "spare_bits": 0},
            {"t": 65537, "q_bits": (30, 60, 25, 45, 20), "p_bits": (30,), "n": 64},
        ]
    ),
)
OPERATIONS = ["add", "subtract", "multiply", "tensor", "relinearize", "mod_switch", "automorphism"]
OPERATIONS += ["add_plain", "add_scalar", "multiply_plain", "multiply_scalar", "multiply_flat"]
OPERATIONS += ["inner_product", "linear_map"]
# An operation, its operands counted back from the newest value, and a seed for plain operands.
steps = st.tuples(st.sampled_from(OPERATIONS), st.integers(1, 3), st.integers(1, 6), seeds)


def interpret(name, model, params, seed):
    """The operation on ciphertexts, on bounds and on plain polynomials."""
    t, m = params.t, params.m
    plain = [t // 2] * params.n if name == "multiply_flat" else random_message(seed, t, params.n)
    plain = [int(c) for c in plain]
    scalar = plain[0] >> seed % 64
    constant = [scalar] + [0] * (params.n - 1)
    times = functools.partial(poly.multiply, m=m)

    def unary(engine, bound, value):
        return (lambda x, _: engine(x)), (lambda x, _: bound(x)), (lambda x, _: value(x))

    def unchanged(a):
        return a

    match name:
        case "add":
            return operator.add, model.add, poly.add
        case "subtract":
            return operator.sub, model.add, lambda a, b: poly.add(a, poly.scale(b, -1))
        case "multiply":
            return operator.mul, model.multiply, times
        case "tensor":
            return cy.Ciphertext.tensor, model.tensor, times
        case "inner_product":
            return (
                lambda x, y: cy.inner_product([x, x, y], [y, x, y]),
                lambda x, y: model.inner_product([x, x, y], [y, x, y]),
                lambda a, b: poly.add(times(a, poly.add(a, b)), times(b, b)),
            )
        case "relinearize":
            return unary(cy.Ciphertext.relinearize, model.relinearize, unchanged)
        case "mod_switch":
            return unary(cy.Ciphertext.mod_switch, model.mod_switch, unchanged)
        case "automorphism":
            return unary(
                lambda x: x.automorphism(5),
                model.automorphism,
                lambda a: poly.automorphism(a, 5, m),
            )
        case "linear_map":
            terms = {5: plain, -1: plain[::-1]} | ({1: constant} if seed % 2 else {})
            return unary(
                lambda x: x.linear_map(terms),
                lambda x: model.linear_map(x, terms),
                lambda a: functools.reduce(
                    poly.add, (times(poly.automorphism(a, k % m, m), b) for k, b in terms.items())
                ),
            )
        case "add_plain":
            return unary(lambda x: x + plain, model.add_plain, lambda a: poly.add(a, plain))
        case "add_scalar":
            return unary(lambda x: x + scalar, model.add_scalar, lambda a: poly.add(a, constant))
        case "multiply_scalar":
            return unary(
                lambda x: x * scalar,
                lambda x: model.multiply_scalar(x, scalar),
                lambda a: poly.scale(a, scalar),
            )
    return unary(
        lambda x: x * plain, lambda x: model.multiply_plain(x, plain), lambda a: times(a, plain)
    )


@settings(max_examples=1000)
@given(key_pairs, st.lists(steps, min_size=6, max_size=25), seeds)
def test_a_random_circuit_is_right_or_refused_and_the_model_foretells_which(keys, circuit, seed):
    ctx, sk = keys
    params, model = ctx.params, NoiseModel(ctx.params)
    a, b = (random_message(seed + i, params.t, params.n) for i in range(2))
    values = [
        (sk.encrypt_coefficients(a), model.fresh(secret=True), a),
        (ctx.encrypt_coefficients(b), model.fresh(), b),
    ]
    for name, left, right, plain_seed in circuit:
        xs, bounds, plains = zip(
            *(values[-min(i, len(values))] for i in (left, right)), strict=True
        )
        if name == "mod_switch" and len(xs[0].moduli) == 1:
            continue
        on_ciphertexts, on_bounds, on_plain = interpret(name, model, params, plain_seed)
        bound = on_bounds(*bounds)
        if model.budget(bound) <= 0:
            with pytest.raises(cy.NoiseBudgetError):
                on_ciphertexts(*xs)
            continue
        x, plain = on_ciphertexts(*xs), poly.centre(on_plain(*plains), params.t)
        assert (x.moduli, x.factor) == (bound.moduli, bound.factor)
        assert x.noise_bound == pytest.approx(bound, abs=1e-6)
        assert x.noise_budget == pytest.approx(model.budget(bound), abs=1e-6)
        if params.noise_model == "canonical":  # the other is an estimate
            assert sk.noise(x) <= x.noise_bound
            assert sk.decrypt(x).tolist() == list(plain)
        values.append((x, bound, plain))


@settings(max_examples=500)
@given(
    variants,
    models,
    key_options,
    st.sampled_from([2, 257, 65537, 2**40 + 1, 2**60]),
    st.integers(0, 4),
    st.sampled_from([0, 1, 8, 40]),
    st.sampled_from([0, 20]),
    st.booleans(),
    st.data(),
)
def test_a_circuit_within_depth_and_additions_leaves_the_spare_bits(
    variant, model, switching, t, depth, additions, spare_bits, give_primes, data
):
    scheme, options = variant[0], variant[1] | {"n": 32, "security": None, "noise_model": model}
    options |= switching | {"additions": additions, "spare_bits": spare_bits}
    if give_primes:
        bits = data.draw(st.sampled_from([30, 40, 49, 60]))
        params = make_params(scheme, t, q_bits=[bits] * ((depth + 4) * 90 // bits), **options)
    else:
        params = make_params(scheme, t, depth, **options)
    ctx, sk = cy.keygen(params, insecure_seed=0)
    slowest = max(range(1, 64, 2), key=lambda k: len(data_of(ctx).routes.route(k)))
    flat = [t // 2] * 32
    terms = [ctx.encrypt_coefficients(flat), sk.encrypt_coefficients(flat)]
    sums = []
    for _ in range(min(params.depth, 6) + 1):
        if sums:
            older = data.draw(st.sampled_from(sums))
            terms = [sums[-1] * sums[-1], sums[-1] * flat, sums[-1] * older, older * flat, older]
            terms.append(sums[-1].linear_map({5: flat}))
        terms = [x.automorphism(slowest) for x in terms]
        # One of the first three terms makes it a new level, and the rest are of any kind.
        first = data.draw(st.sampled_from(terms[:3]))
        others = itertools.cycle(
            data.draw(st.lists(st.sampled_from(terms), min_size=1, max_size=3))
        )
        sums.append(functools.reduce(operator.add, [*itertools.islice(others, additions), first]))
        assert sums[-1].noise_budget > 0
    assert sums[-1].noise_budget >= spare_bits


@pytest.mark.parametrize(
    ("bits", "options"),
    [
        (50, {"p_bits": [20], "spare_bits": 0}),
        (60, {"p_bits": [20], "additions": 64}),
        (40, {"additions": 2**20, "spare_bits": 0}),
        (50, {"q_bits": [30] * 7, "additions": 32767}),
    ],
)
def test_bgv_s_last_products_keep_one_level_whatever_their_noise(bits, options):
    params = cy.Params.bgv(cy.batching_prime(bits), 1, **options)
    ctx, sk = cy.keygen(params, rotations=[1], insecure_seed=0)
    x, terms = ctx.encrypt_slots([1, 2]), params.additions + 1
    noisy = x.rotate(1) * terms
    total = noisy * noisy + noisy * x * (terms - 1)
    assert total.noise_budget >= params.spare_bits
    assert sk.decrypt(total, signed=False)[0] == (4 * terms**2 + 2 * terms * (terms - 1)) % params.t


@pytest.mark.parametrize("n", [4, 1024, 16384, 2**17])
def test_the_tails_have_the_stated_probability(n):
    bounds = Canonical(Ring(2 * n))
    x = bounds.product_tail
    assert n * x * special.k1(2 * x) == pytest.approx(2**-43, rel=1e-3, abs=0)
    assert n * x * special.k1(2 * x) <= 2**-43
    assert n / 2 * math.exp(-(bounds.tail**2)) == pytest.approx(2**-43, rel=1e-9, abs=0)
    assert 2**bounds.message >= 1 / (2 * math.sin(math.pi / (2 * n)))


@pytest.mark.parametrize("scheme", SCHEMES)
def test_a_fresh_bound_says_nothing_of_the_values(scheme):
    for key in toy_keys(scheme, 65537, 1):
        assert key.encrypt([0]).noise_bound == key.encrypt(range(128)).noise_bound


@pytest.mark.parametrize("scheme", SCHEMES)
def test_without_the_guard_noise_runs_past_its_limit(scheme):
    ctx, sk = toy_keys(scheme, 65537, 2, guard=False)
    x = ctx.encrypt_slots(range(128))
    for _ in range(1100):
        x = x * x
    assert -math.inf < x.noise_budget < 0
    assert sk.noise_budget(x) < 1
    assert len(x.moduli) == 1


@pytest.mark.parametrize("scheme", SCHEMES)
def test_the_guard_names_the_option_that_was_outgrown(scheme):
    ctx, _ = toy_keys(scheme, 65537, 1, additions=0, spare_bits=0)
    square = ctx.encrypt_slots([2]) ** 2
    with pytest.raises(cy.NoiseBudgetError, match=r"product .* depth=1.* Raise depth"):
        square * square
    with pytest.raises(cy.NoiseBudgetError, match=r"sum .* Raise spare_bits"):
        square.sum_slots().sum_slots()


def test_bounds_of_the_two_models_never_meet():
    keys = [toy_keys("bfv", 65537, q_bits=(49, 49), noise_model=name) for name in MODELS]
    x, y = (ctx.encrypt([1]) for ctx, _ in keys)
    with pytest.raises(cy.KeyMismatchError):
        x + y


@pytest.mark.parametrize("scheme", SCHEMES)
def test_the_last_prime_cannot_be_dropped(scheme):
    ctx, _ = toy_keys(scheme, 257, q_bits=(50, 50))
    with pytest.raises(cy.NoiseBudgetError, match="last prime"):
        ctx.encrypt_slots([1]).mod_switch().mod_switch()


@pytest.mark.parametrize(("scheme", "most_gap"), [("bfv", 42), ("bgv", 20)])
def test_the_bound_stays_near_the_noise_through_a_product_of_128(scheme, most_gap):
    ctx, sk = cy.keygen(make_params(scheme, 65537, 7), rotations=[], insecure_seed=0)
    factors = np.random.default_rng(0).integers(1, 65537, (128, ctx.params.n))
    x = cy.product(map(ctx.encrypt_slots, factors))
    expected = functools.reduce(lambda a, b: a * b % 65537, factors)
    assert np.array_equal(sk.decrypt(x, signed=False), expected)
    assert 0 < x.noise_bound - sk.noise(x) < most_gap
