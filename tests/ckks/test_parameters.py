"""The choice of CKKS parameters, by what it promises."""

import math
from fractions import Fraction
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import cyclotome as cy
from cyclotome import _core
from support.ckks import CHAINS, Bench, choose


def exact(scale):
    return sum(map(Fraction, scale))


def assert_scales_are_exact(params):
    for level, below in pairwise(params.levels):
        rescaled = exact(level.scale) * exact(level.plain_scale) * math.prod(below.primes)
        assert abs(rescaled / math.prod(level.primes) / exact(below.scale) - 1) < 2**-96
        if level.has_products:
            assert level.scale == level.plain_scale
        else:
            assert exact(level.plain_scale).denominator == 1


def stored(params):
    """The arguments of load_ckks_parameters."""
    keys = [(x.reach, x.special, x.digits, x.base_bits, x.key_digits) for x in params.keys]
    return {
        "m": params.m,
        "q": params.q,
        "levels": [level.primes for level in params.levels],
        "packed": params.packed,
        "keys": keys,
        "plain_scales": params.plain_scales,
        "last_scale": params.last_scale,
        "depth": params.depth,
    }


def load(fields, **options):
    options = {"depth": fields["depth"], "security": None, **options}
    return _core.load_ckks_parameters(*fields.values(), **options)


@given(
    depth=st.integers(0, 6),
    additions=st.sampled_from([0, 1, 7]),
    spare_bits=st.sampled_from([0, 5, 20]),
    tolerance=st.sampled_from([0.25, 1e-3, 1e-6]),
    flood_bits=st.sampled_from([0, 4]),
    security=st.sampled_from([128, 256]),
)
def test_depth_holds_its_worst_circuit(depth, additions, spare_bits, **options):
    params = choose(n=None, depth=depth, additions=additions, spare_bits=spare_bits, **options)
    bits = math.prod(params.q + params.keys[0].special).bit_length()
    assert bits <= _core.modulus_limit(params.n, options["security"])

    simulator, encoder = _core.make_ckks_simulator(params), _core.make_ckks_encoder(params.n)
    ones = encoder.encode(np.ones(params.n // 2), 1)

    def rotated_sum(x):
        for _ in range(int(math.log2(params.n)) // 2 if additions else 1):
            (x,) = simulator.automorphisms(x, [5], None)
        total = simulator.weighted_sum([x], [additions + 1])
        return simulator.with_bounds(total, 1, total.error, True)

    x = simulator.encrypt(ones)
    for _ in range(depth):
        x = rotated_sum(x)
        x = simulator.inner_product([x], [x], None)
    x = simulator.weighted_sum([rotated_sum(x)], [2**spare_bits])
    simulator.hide_operands(simulator.compact(simulator.mask(x, ones)))
    assert min(simulator.min_budget, simulator.min_room) > 0
    assert x.bound > simulator.limit(x) - 7 - depth


def test_the_spare_bits_take_a_product_of_large_values():
    bench = Bench(depth=1, n=None, security=128)
    a, b = bench.encrypt([90, -125.5], 128), bench.encrypt([70.0, 64.0], 128)
    product = bench.run(
        np.array([6300, 0]), "mask", bench.multiply(a, b), bench.encode(np.array([1.0, 0.0]))
    )
    assert bench.keep("hide_operands", product).state.error_bound <= 1e-6


@pytest.mark.parametrize(("q_bits", "n"), [([60, 40, 40], 8192), ([49] * 6, 16384), ([49], 4096)])
def test_given_primes_each_make_a_level(q_bits, n):
    params = choose(q_bits=q_bits, n=None, security=128)
    assert (params.n, params.depth) == (n, len(q_bits) - 1)
    assert [prime.bit_length() for prime in params.q] == q_bits
    assert [x.primes for x in params.levels] == [params.q[:k] for k in range(len(q_bits), 0, -1)]
    simulator = _core.make_ckks_simulator(params)
    x = simulator.encrypt(_core.make_ckks_encoder(n).encode(np.ones(1), 1))
    for _ in range(params.depth):
        x = simulator.inner_product([x], [x], None)
    assert min(simulator.min_budget, simulator.min_room) > 0


BITS = st.floats(1, 100)


@given(
    levels=st.lists(st.tuples(BITS, st.none() | BITS), max_size=12),
    last=BITS,
    magnitude=st.floats(-10, 60),
    packed=st.booleans(),
    n=st.sampled_from([8, 1024, 65536]),
)
def test_a_spelled_out_chain_has_at_least_its_scales(levels, last, magnitude, packed, n):
    request = {"levels": levels, "last_scale_bits": last, "magnitude_bits": magnitude}
    params = choose(**request, depth=len(levels), packed_levels=packed, n=n)
    assert_scales_are_exact(params)
    assert max(params.q).bit_length() <= 50
    for (scale, plain), level in zip(levels, params.levels[:-1], strict=True):
        assert level.has_products == (plain is None)
        assert level.log_scale >= scale
        assert level.log_plain_scale >= (plain or scale)
    simulator = _core.make_ckks_simulator(params)
    assert simulator.room(simulator.state(2 * len(levels), 2**magnitude, 0)) > 0
    for stage in range(0, 2 * len(params.levels), 2):
        (rotated,) = simulator.automorphisms(simulator.state(stage, 1, 0), [5], None)
        assert math.log2(rotated.error) + params.levels[
            stage // 2
        ].log_scale <= _core.rounding_bound(2 * n, 1) + math.log2(3)
    assert [x.scale for x in load(stored(params)).levels] == [x.scale for x in params.levels]


@pytest.mark.parametrize("bits", [30, 60, 75])
def test_packing_saves_primes_and_keeps_the_scales_near(bits):
    request = {
        "levels": [(bits, None)] * 12,
        "last_scale_bits": bits,
        "magnitude_bits": 10,
        "depth": 12,
    }
    plain, chosen = choose(**request, n=65536, packed_levels=False), choose(**request, n=65536)
    assert chosen.packed
    assert len(chosen.q) < len(plain.q)
    assert chosen.cost < plain.cost
    assert np.mean([level.log_scale for level in chosen.levels]) < bits + 2


def test_larger_scales_make_up_for_a_small_special_prime():
    usual, short = (Bench(depth=2, spare_bits=0, **x) for x in ({}, {"p_bits": [20]}))
    assert short.params.levels[0].log_scale > usual.params.levels[0].log_scale
    x = short.rotate(short.random())
    x = short.rotate(short.multiply(x, x))
    assert short.multiply(x, x).state.error_bound <= 1e-6


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "Give depth"),
        ({"depth": -1}, "depth=-1 is out of range"),
        ({"depth": 1, "tolerance": math.nan}, "tolerance=nan"),
        ({"depth": 1, "tolerance": 1e-17}, "finer than float64"),
        ({"depth": 60}, "a scale of more than 100 bits. Raise the tolerance"),
        ({"depth": 1, "flood_bits": -1}, "flood_bits=-1"),
        ({"depth": 1, "n": 4}, "n=4 is out of range"),
        ({"depth": 1, "n": 24}, "not a power of two"),
        ({"depth": 3, "n": 4096, "security": 128}, r"n=4096 allows 106 .* at least n=16384"),
        ({"depth": 32, "n": None, "security": 256}, "n=131072 allows 1866 .* depth=19 at most"),
        ({"depth": 3, "q_bits": [50, 40]}, "hold depth 1, not 3"),
        ({"q_bits": [30, 20], "n": 1024}, "a fresh ciphertext .* could be off"),
        ({"q_bits": [50] * 4, "digits": 1, "p_bits": [30]}, "every product would pass"),
        ({"q_bits": [50], "p_bits": []}, "p_bits lists 0 primes"),
        ({"depth": 1, "levels": [(101, None)], "last_scale_bits": 40}, "would take 101.0 bits"),
        ({"depth": 2, "levels": [(40, None)], "last_scale_bits": 40}, "depth=2 is out of range"),
        (
            {"depth": 200, "levels": [(99, None)] * 200, "last_scale_bits": 99},
            "more than 256 primes",
        ),
    ],
)
def test_a_refusal_says_what_stands_in_the_way(options, message):
    with pytest.raises(cy.ParameterError, match=message):
        choose(**options)


@pytest.mark.parametrize(
    "change",
    [
        {"m": 63},
        {"q": []},
        {"levels": []},
        {"keys": []},
        {"keys": [(8, [], 8, 0, 0)]},
        {"plain_scales": [None]},
        {"plain_scales": [0.0] * 5},
        {"plain_scales": [2.0**150] * 5},
        {"plain_scales": [math.nan] * 5},
        {"last_scale": math.inf},
        {"last_scale": -1.0},
        {"depth": 6},
    ],
)
def test_loaded_numbers_are_checked(change):
    fields = stored(choose(**CHAINS["packed"]))
    load(fields)
    with pytest.raises(cy.ParameterError):
        load({**fields, **change})


def test_a_loaded_claim_of_security_is_checked():
    with pytest.raises(cy.ParameterError, match="claims 128-bit security"):
        load(stored(choose(depth=1, n=1024)), security=128)
