"""The methods of key switching: their choice, their counts, second keys and leveled switches."""

import math

import numpy as np
import pytest

import cyclotome as cy
from cyclotome import reference
from cyclotome._base.facade import data_of
from cyclotome.testing import assert_matches
from support import METHODS, SCHEMES, make_params, toy_keys, transforms

T = 65537


@pytest.mark.parametrize("scheme", SCHEMES)
@pytest.mark.parametrize("method", METHODS, ids=str)
def test_a_method_is_an_attribute_that_leads_back_to_the_same_parameters(scheme, method):
    params = make_params(scheme, T, 3, key_switching=method)
    assert params.key_switching == method
    assert (params.p == ()) == isinstance(method, cy.BV)
    assert repr(method) in repr(params)
    names = ["n", "q_bits", "p_bits", "packed_levels"]
    again = params.replace(**{name: getattr(params, name) for name in names})
    assert (again.q, again.p, again.key_switching) == (params.q, params.p, method)


@pytest.mark.parametrize("scheme", SCHEMES)
@pytest.mark.parametrize("method", [*METHODS, cy.Hybrid(6), cy.BV(49)], ids=str)
def test_the_cost_model_counts_the_transforms_that_run(scheme, method):
    ctx, _ = toy_keys(scheme, T, q_bits=(49,) * 6, key_switching=method)
    x, engine = ctx.encrypt_slots([1]), data_of(ctx.params).native
    switch = engine.switch_work[0].transforms
    assert transforms(ctx, lambda: x.rotate(1)) == switch
    assert transforms(ctx, lambda: x * x) == pytest.approx(
        switch + engine.product_work.transforms, rel=0.15
    )


def test_the_default_is_the_cheapest_of_the_methods():
    for scheme, depth in [("bfv", 3), ("bfv", 7), ("bgv", 5), ("bgv", 12)]:
        params = make_params(scheme, T, depth)
        others = [*map(cy.Hybrid, range(1, 9)), cy.BV(), cy.DoubleDecomposition(4, 4)]
        costs = [data_of(params.replace(key_switching=method)).native.cost for method in others]
        assert data_of(params).native.cost == min(costs) < max(costs)


def test_a_full_ring_takes_a_double_decomposition_or_gives_way_to_a_larger_one():
    fixed = cy.Params.bgv(2, n=2**16, q_bits=[49] * 34)
    assert isinstance(fixed.key_switching, cy.DoubleDecomposition)
    free = fixed.replace(n=None)
    assert (free.n, type(free.key_switching)) == (2**17, cy.Hybrid)
    assert data_of(free).native.cost < data_of(fixed).native.cost
    for params, n in [(fixed, 2**16), (free, None)]:
        chosen = reference.choose_params("bgv", 2, n=n, q_bits=[49] * 34)
        assert (chosen.n, chosen.p) == (params.n, params.p)
        assert chosen.key_switching.key_digits == getattr(params.key_switching, "key_digits", None)


@pytest.mark.parametrize(("t", "slots"), [(786433, 2**16), (T, 2**15)])
def test_a_faster_ring_is_taken_whether_or_not_it_has_more_slots(t, slots):
    params = cy.Params.bgv(t, q_bits=[48] * 17)
    assert (params.n, params.slots) == (2**16, slots)
    assert data_of(params).native.cost < data_of(params.replace(n=2**15)).native.cost
    assert reference.choose_params("bgv", t, q_bits=[48] * 17).n == 2**16


@pytest.mark.parametrize("scheme", SCHEMES)
@pytest.mark.parametrize("method", [cy.Hybrid(20), cy.BV(20)], ids=str)
def test_second_keys_switch_lower_levels_with_fewer_transforms(scheme, method):
    counts, budgets = [], []
    for second_key in (False, True):
        ctx, sk = toy_keys(scheme, T, 14, key_switching=method, second_key=second_key)
        assert ctx.params.second_key is second_key
        xs = [ctx.encrypt_slots([0, 3]) ** 2**level for level in range(13)]
        counts.append(np.array([transforms(ctx, lambda x=x: x.rotate(1)) for x in xs]))
        budgets.append(xs[-1].noise_budget)
        for level, x in enumerate(xs):
            assert_matches(sk, x.rotate(1), [pow(3, 2**level, T)])
    assert min(counts[1] / counts[0]) < 0.75
    assert sum(counts[1]) < sum(counts[0])
    assert budgets[1] > budgets[0] - 0.2


@pytest.mark.parametrize("scheme", SCHEMES)
def test_second_keys_stay_within_the_modulus_of_the_first(scheme):
    params = make_params(scheme, T, 7, second_key=True)
    reach, special, digits = params.details.second_keys
    assert digits < params.key_switching.digits
    assert set(special) <= set(params.p + params.q[reach:])
    assert params.log_qp == make_params(scheme, T, 7).log_qp


def test_leveled_bfv_switches_keys_on_the_primes_that_noise_has_left():
    results = {}
    for multiplication in ("leveled", "p-over-q"):
        ctx, sk = toy_keys("bfv", T, 8, multiplication=multiplication)
        noisy = ctx.encrypt_slots([0, 1])
        for _ in range(6):
            noisy = noisy * [5, 7]
        results[multiplication] = noisy.rotate(1)
        assert_matches(sk, results[multiplication], [7**6])
    leveled, whole = results.values()
    assert len(leveled.moduli) <= len(whole.moduli) - 2
    assert leveled.noise_budget > whole.noise_budget - 1


@pytest.mark.parametrize("n", [1024, 2048, 4096])
def test_a_full_small_ring_gets_a_radix_that_leaves_room_to_rotate(n):
    limit = {1024: 26, 2048: 53, 4096: 106}[n]
    count = math.ceil(limit / 50)
    params = cy.Params.bgv(2, n=n, q_bits=[limit // count] * count)
    assert isinstance(params.key_switching, cy.BV)
    ctx, sk = cy.keygen(params, rotations=[1])
    x = ctx.encrypt_coefficients([0, 1]).automorphism(5)
    assert_matches(sk, x, [0] * 5 + [1])
    assert x.noise_budget > 0.7 * ctx.encrypt_coefficients([1]).noise_budget


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: cy.Hybrid(0), "1 or more"),
        (lambda: cy.Hybrid(None), "integer"),
        (lambda: cy.BV(0), "1 or more"),
        (lambda: cy.BV(2.5), "integer, not 2.5"),
        (lambda: cy.DoubleDecomposition(2, -1), "key_digits of 1 or more"),
        (lambda: cy.Params.bfv(T, 1, key_switching=cy.BV(61)), "base_bits=61"),
        (lambda: cy.Params.bfv(T, 1, key_switching=cy.GHS), "not a method"),
        (lambda: cy.Params.bfv(T, 1, key_switching=cy.BV(), p_bits=[40]), "no special prime"),
        (lambda: cy.Params.bfv(T, 1, key_switching=cy.GHS(), p_bits=[]), "only cy.BV"),
        (lambda: cy.Params.bfv(T, 1, second_key="yes"), "True or False"),
        (lambda: cy.Params.bfv(T, 1, packed_levels=True), "option of BGV"),
        (lambda: cy.Params.bgv(T, 1, modulus_switching="auto"), "'static' or 'dynamic'"),
    ],
)
def test_a_refusal_names_its_cause(make, message):
    with pytest.raises(cy.ParameterError, match=message):
        make()
