"""BGV's packed levels and dynamic switching."""

import contextlib
import functools
import itertools
import math
import operator

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import cyclotome as cy
from cyclotome import reference
from cyclotome.testing import assert_matches
from support import LEVELS, seeds, toy_keys, transforms


def steps_that_fit(x, step):
    count = 0
    with contextlib.suppress(cy.NoiseBudgetError):
        while True:
            x, count = step(x), count + 1
    return count


@pytest.mark.parametrize(("t", "depth", "share"), [(2, 20, 0.6), (65537, 16, 0.9)])
def test_packed_levels_take_fewer_primes_for_about_the_same_modulus(t, depth, share):
    plain, packed = (cy.Params.bgv(t, depth, packed_levels=flag) for flag in (False, True))
    assert (plain.packed_levels, packed.packed_levels) == (False, True)
    assert len(packed.q) <= share * len(plain.q)
    assert packed.log_q < 1.08 * plain.log_q
    assert cy.Params.bgv(t, depth) == packed


def test_a_level_may_be_smaller_than_any_prime_and_primes_come_back():
    ctx, sk = toy_keys("bgv", 2, 12, packed_levels=True)
    xs = [ctx.encrypt_coefficients([0, 1])]
    for _ in range(12):
        xs.append(xs[-1] * xs[-1] * 1)
    assert_matches(sk, xs[-1], [1])  # X^4096, for X^256 = 1
    pairs = list(itertools.pairwise(x.moduli for x in xs[1:]))
    assert any(set(after) - set(before) for before, after in pairs)
    assert min(math.prod(before) / math.prod(after) for before, after in pairs) < min(xs[0].moduli)


@pytest.mark.parametrize("t", [2, 3, 257, 65537])
def test_dynamic_switching_turns_unused_room_into_depth(t):
    depths = {}
    for switching in ("static", "dynamic"):
        ctx, sk = toy_keys("bgv", t, 10, additions=64, modulus_switching=switching)
        x = ctx.encrypt_coefficients([1])
        depths[switching] = steps_that_fit(x, lambda y: y * y)
        assert_matches(sk, x**2 ** depths[switching], [1])
    assert 10 <= depths["static"] < depths["dynamic"]


def test_dynamic_switching_drops_nothing_for_a_light_product():
    ctx, sk = toy_keys("bgv", 65537, 3, modulus_switching="dynamic")
    x = ctx.encrypt_coefficients([1])
    y = x
    for _ in range(20):
        y = y * [0, 1]
    assert (y.moduli, y.noise_bound) == (x.moduli, pytest.approx(x.noise_bound))
    assert_matches(sk, y * y + x, [1] + [0] * 39 + [1])


@settings(max_examples=300)
@given(
    st.sampled_from(LEVELS),
    st.sampled_from([2, 5, 257, 65537, 2**40 + 1]),
    st.sampled_from([16, 16384]),
    st.integers(2, 7),
    st.sampled_from([0, 1, 8, 200]),
    st.sampled_from([None, cy.BV(12)]),
    seeds,
)
def test_values_with_different_pasts_stay_within_the_depth(
    levels, t, n, depth, additions, method, seed
):
    """On the reference's bounds, which test_noise holds equal to the engine's."""
    options = {"n": n, "security": None, "additions": additions, "key_switching": method}
    model = reference.NoiseModel(cy.Params.bgv(t, depth, spare_bits=3, **options, **levels))
    random = np.random.default_rng(seed)

    def pick(values):
        return values[random.integers(len(values))]

    def some_sum(terms):
        """Up to additions + 1 terms, as a few multiples, added in a random order."""
        cuts = random.integers(1, pick([1, additions + 1]), 3, endpoint=True)
        counts = np.diff([0, *np.unique(cuts)]).tolist()
        parts = [functools.reduce(model.add, [pick(terms)] * count) for count in counts]
        return functools.reduce(model.add, parts)

    values = [some_sum([model.fresh(), model.rotate(model.fresh(secret=True))]) for _ in range(3)]
    for _ in range(depth):
        terms = [model.multiply(pick(values[-3:]), pick(values)) for _ in range(4)]
        terms += [model.multiply_plain(pick(values), pick([[0, 1], [t // 2] * 16])), pick(values)]
        values += [some_sum([model.rotate(x) for x in terms] + terms) for _ in range(3)]
        assert min(map(model.budget, values)) >= 3


@pytest.mark.parametrize("levels", LEVELS, ids=str)
def test_mod_switch_steps_down_to_one_prime(levels):
    ctx, sk = toy_keys("bgv", 2, 6, guard=False, **levels)
    xs = [ctx.encrypt_coefficients([1, 1]) ** 2]
    while len(xs[-1].moduli) > 1:
        xs.append(xs[-1].mod_switch())
    assert len(xs) >= 6
    assert all(math.prod(a.moduli) > math.prod(b.moduli) for a, b in itertools.pairwise(xs))
    assert_matches(sk, functools.reduce(operator.add, xs[:5]), [1, 0, 1])


def test_states_of_different_ladders_never_meet():
    x, *others = (toy_keys("bgv", 257, q_bits=(40,) * 5, **x)[0].encrypt([1]) for x in LEVELS)
    for y in others:
        with pytest.raises(cy.KeyMismatchError):
            x + y


def test_three_parts_are_relinearized_before_a_plain_product_drops_them():
    ctx, sk = toy_keys("bgv", 65537, 2, spare_bits=0, additions=0)
    x, flat = ctx.encrypt_coefficients([1]), [32768] * ctx.params.n
    lazy, eager = x.tensor(x) * flat, x * x * flat
    assert np.array_equal(lazy.residues(), eager.residues())
    assert_matches(sk, lazy, flat)


@pytest.mark.parametrize("levels", LEVELS, ids=str)
@pytest.mark.parametrize(("t", "depth", "n"), [*itertools.product([2, 17], [2, 5], [4, 16, 64])])
def test_levels_far_below_the_least_prime_still_find_a_chain(levels, t, depth, n):
    ctx, sk = toy_keys("bgv", t, depth, n=n, additions=0, spare_bits=0, **levels)
    assert_matches(sk, ctx.encrypt_coefficients([-1]) ** 2**depth, [1])


@pytest.mark.parametrize("ring", [{"n": 128}, {"m": 91}], ids=str)
@pytest.mark.parametrize("method", [cy.GHS(), cy.Hybrid(2)], ids=str)
def test_dynamic_switching_takes_fewer_special_primes_for_a_short_digit(method, ring):
    options = {"modulus_switching": "dynamic", "key_switching": method} | ring
    ctx, sk = toy_keys("bgv", 547 if "m" in ring else 257, 14, **options)
    t, values = ctx.params.t, np.arange(ctx.params.slots)
    x = ctx.encrypt_slots(values)
    while len(x.moduli) > 2:
        x = x.mod_switch()
    # One digit, and two parts to scale down: a transform of each at every prime in use.
    square = x.tensor(x)
    assert transforms(ctx, square.relinearize) < 3 * (len(square.moduli) + len(ctx.params.p))
    for y, expected in [
        (x.automorphism(-1).automorphism(-1), values),
        (x.automorphism(-1).linear_map({-1: 3}) + x, 4 * values),
        (square.relinearize(), values**2),
    ]:
        assert np.array_equal(sk.decrypt(y, signed=False), expected % t)
        assert sk.noise_budget(y) >= y.noise_budget
