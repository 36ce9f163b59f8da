"""Parameter choice: equal to the reference's, within the security table, and clear on failure."""

import copy
import itertools
import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import cyclotome as cy
from cyclotome import reference
from cyclotome.reference.primes import is_prime
from support import SCHEMES, make_params, variants

# Bossuat et al., ePrint 2024/463, Table 5.2, by log2(n).
LIMITS = {
    128: dict(zip(range(10, 18), [26, 53, 106, 214, 430, 868, 1747, 3523], strict=True)),
    192: dict(zip(range(11, 18), [36, 73, 147, 297, 597, 1199, 2411], strict=True)),
    256: dict(zip(range(11, 18), [27, 56, 114, 230, 462, 929, 1866], strict=True)),
}
schemes = st.sampled_from(SCHEMES)
plain_moduli = st.sampled_from([2, 3, 257, 65537, 786433, 65537 * 786433, 2**60]) | st.integers(
    2, 2**60
)
sizes = st.lists(st.integers(18, 60), min_size=1, max_size=8)
options = st.fixed_dictionaries(
    {},
    optional={
        "security": st.sampled_from([None, 128, 192, 256]),
        "noise_model": st.sampled_from(["canonical", "expansion"]),
        "additions": st.integers(0, 1000),
        "spare_bits": st.integers(0, 60),
        "n": st.sampled_from([4, 64, 4096, 8192, 16384, 65536]),
        "q_bits": sizes,
        "p_bits": sizes,
        "key_switching": st.builds(cy.Hybrid, st.integers(1, 5))
        | st.builds(cy.GHS)
        | st.builds(cy.BV, st.none() | st.integers(1, 60))
        | st.builds(cy.DoubleDecomposition, st.integers(1, 5), st.integers(1, 9)),
        "second_key": st.booleans(),
    },
)


def assert_alike(params, chosen):
    for name in ("n", "q", "p", "depth", "packed_levels", "details"):
        assert getattr(params, name) == getattr(chosen, name)
    for name, value in vars(params.key_switching).items():
        assert value == getattr(chosen.key_switching, name)
    assert chosen.key_switching.key_digits == getattr(params.key_switching, "key_digits", None)


@settings(max_examples=500)
@given(variants, plain_moduli, st.none() | st.integers(0, 3) | st.integers(0, 14), options)
def test_the_engine_and_the_reference_choose_alike(variant, t, depth, options):
    scheme, options = variant[0], variant[1] | options
    try:
        params = make_params(scheme, t, depth, **options)
    except cy.ParameterError:
        with pytest.raises(ValueError, match=r"no ring|rule|too few"):
            reference.choose_params(scheme, t, depth, **options)
        return
    assert_alike(params, reference.choose_params(scheme, t, depth, **options))


@settings(max_examples=150)
@given(schemes, plain_moduli, st.integers(0, 18), st.sampled_from([128, 192, 256]))
def test_the_primes_are_sound_and_within_the_security_table(scheme, t, depth, security):
    params = make_params(scheme, t, depth, security=security)
    primes = params.q + params.p
    assert math.prod(primes) <= 2 ** LIMITS[security][int(math.log2(params.n))]
    assert len(set(primes)) == len(primes)
    assert all(is_prime(p) and p % params.m == 1 and t % p and p < 2**50 for p in primes)


@pytest.mark.parametrize("security", LIMITS)
@pytest.mark.parametrize("log_n", range(12, 18))
def test_the_limit_is_exact(security, log_n):
    limit = LIMITS[security][log_n]
    count = max(2, math.ceil(limit / 55))
    bits = [(limit + i) // count for i in range(count)]
    given = {"n": 2**log_n, "security": security, "q_bits": bits[1:]}
    assert limit - 1 < cy.Params.bfv(2, p_bits=bits[:1], **given).log_qp <= limit
    with pytest.raises(cy.ParameterError, match=f"allows {limit} "):
        cy.Params.bfv(2, p_bits=[bits[0] + 1], **given)


@pytest.mark.parametrize("scheme", SCHEMES)
def test_depth_7_needs_about_as_much_modulus_as_the_growth_a_level_predicts(scheme):
    assert 305 < make_params(scheme, 65537, 7).log_q < 330
    assert 260 < make_params(scheme, 65537, 7, additions=0, spare_bits=0).log_q < 280


@pytest.mark.parametrize("scheme", SCHEMES)
def test_options_are_attributes_and_lead_back_to_the_same_parameters(scheme):
    params = make_params(scheme, np.int64(65537), 4, additions=3, spare_bits=11, security=192)
    assert (params.scheme, params.t, params.depth, params.additions) == (scheme, 65537, 4, 3)
    assert (params.spare_bits, params.security, params.guard) == (11, 192, True)
    assert (params.m, params.slots) == (2 * params.n, params.n)
    names = ["n", "q_bits", "p_bits", "key_switching", "multiplication", "encoding"]
    names += ["second_key", "modulus_switching", "packed_levels"]
    again = params.replace(**{name: getattr(params, name) for name in names})
    assert again == params
    assert hash(again) == hash(params)
    assert params.replace(depth=5) == make_params(
        scheme, 65537, 5, additions=3, spare_bits=11, security=192
    )
    assert params.replace(guard=False) != params
    assert copy.deepcopy(params) == params
    with pytest.raises(AttributeError):
        params.t = 3


def test_the_repr_tells_the_choice_and_warns():
    assert "BGV t=65537 depth=2 n=8192" in repr(cy.Params.bgv(65537, 2))
    assert "INSECURE" not in repr(cy.Params.bgv(65537, 2))
    assert "INSECURE" in repr(cy.Params.bgv(65537, 2, security=None))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"depth": 9, "n": 8192}, r"depth 9 at t=65537 needs \d+ .* allows 214 .* get n=\d+"),
        ({"depth": 900}, "more than 256 primes"),
        ({"depth": 120}, "n=131072 allows 3523.*Lower depth"),
        ({"depth": 0, "n": 512}, "n=512 allows 0"),
        ({}, "Give depth"),
        ({"depth": 1.5}, "integer, not 1.5"),
        ({"depth": "2"}, "integer, not '2'"),
        ({"depth": 10**100}, "far out of range"),
        ({"depth": 1, "security": 80}, "security=80"),
        ({"depth": 1, "additions": -1}, "additions=-1"),
        ({"depth": 1, "n": 2**18}, "n=262144"),
        ({"depth": 1, "guard": "no"}, "True or False"),
        ({"depth": 1, "key_switching": 3}, "cy.Hybrid"),
        ({"depth": 1, "noise_model": "average"}, "'canonical'"),
        ({"q_bits": 40}, "list of integers"),
        ({"q_bits": np.array(40)}, "list of integers"),
        ({"q_bits": []}, "lists 0 primes"),
        ({"q_bits": range(10**12)}, "too long"),
        ({"q_bits": [61]}, "61 bits"),
        ({"q_bits": [25]}, "hold no ciphertext"),
        ({"q_bits": [49] * 3, "depth": 5}, "depth 2, not 5"),
        ({"q_bits": [49] * 5, "n": 8192}, "allows 214"),
        ({"q_bits": [17] * 9, "n": 8192}, "primes of 17 bits"),
        ({"q_bits": [49] * 2, "key_switching": cy.Hybrid(3)}, "fewer digits"),
    ],
)
@pytest.mark.parametrize("scheme", SCHEMES)
def test_a_refusal_names_its_cause(scheme, options, message):
    with pytest.raises(cy.ParameterError, match=message):
        make_params(scheme, 65537, **options)


def test_foreign_options_are_refused():
    with pytest.raises(cy.ParameterError, match="option of BFV"):
        cy.Params.bgv(65537, 1, multiplication="leveled")
    with pytest.raises(TypeError, match="'dept' is not an option"):
        cy.Params.bfv(65537, dept=1)
    with pytest.raises(TypeError, match=r"Params\.bfv"):
        cy.Params(65537, 1)


@pytest.mark.parametrize("t", [65537, 2**30 - 2**18 + 1])
@pytest.mark.parametrize("additions", [0, 15])
def test_the_expansion_model_gives_bgv_the_moduli_of_kpz_section_4(t, additions):
    params = cy.Params.bgv(t, 4, noise_model="expansion", additions=additions, spare_bits=0)
    delta = 2 * math.sqrt(params.n)
    constant = 1 + delta
    least = 2 * (additions + 1) * delta * t / 2 * (2 * constant + 2 + 1 / constant)  # their (14)
    moduli = [math.prod(params.q[:count]) for count in params.details.levels]
    _, *ratios = [above // below for above, below in itertools.pairwise(moduli)]
    assert len(ratios) == 4
    assert all(least < ratio < 2 * least for ratio in ratios)
    assert 2 * t * constant + t < moduli[-1] < 4 * t * constant  # their (13)


@pytest.mark.parametrize(("bits", "n"), [(17, 2**15), (30, 2**15), (60, 2**17), (5, 4)])
def test_batching_prime_is_the_largest_of_its_size(bits, n):
    t = cy.batching_prime(bits, n)
    assert (t.bit_length(), t % (2 * n), is_prime(t)) == (bits, 1, True)
    assert not any(map(is_prime, range(t + 2 * n, 2**bits, 2 * n)))


def test_batching_prime_names_a_size_that_works():
    with pytest.raises(cy.ParameterError, match="Ask for 20 bits"):
        cy.batching_prime(18)
