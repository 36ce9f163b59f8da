"""Parameters with room for a bootstrap."""

import math
import re

import pytest

import cyclotome as cy
from cyclotome import reference
from cyclotome._base.facade import data_of
from support import make_params

LIMITS = {2**13: 214, 2**14: 430, 2**15: 868, 2**16: 1747, 2**17: 3523}


@pytest.mark.parametrize(
    ("scheme", "t", "depth", "options"),
    [
        ("bgv", 2, 10, {"bootstrap": "thin"}),
        ("bfv", 257, 10, {"bootstrap": "thin"}),
        ("bgv", 65537, 10, {"bootstrap": "thin"}),
        ("bgv", 2**16, 1, {"bootstrap": "thin"}),
        ("bfv", 3, 2, {"bootstrap": "thin"}),
        ("bfv", 3, 2, {"bootstrap": "full"}),
        ("bfv", 17, 2, {"bootstrap": "thin", "slots": 1000}),
        ("bgv", 2, 2, {"bootstrap": "full", "field": [1, 1, 0, 1, 1, 0, 0, 0, 1]}),
    ],
)
def test_every_key_is_within_the_security_limit(scheme, t, depth, options):
    params = make_params(scheme, t, depth, **options)
    column = 1 << params.n.bit_length() - 1
    moduli = [math.log2(math.prod(x.q + x.p)) for x in (params, *data_of(params).bootstrap.sets)]
    assert params.log_qp == max(moduli) <= LIMITS[column] * params.n // column
    assert (params.depth, params.spare_bits, params.bootstrap) == (depth, 20, options["bootstrap"])
    assert params.slots >= options.get("slots", 100)
    assert (params.m == 2 * params.n) == (t in (257, 65537))


@pytest.mark.parametrize(("t", "depth"), [(257, 9), (257, 11), (65537, 0), (65537, 2)])
def test_no_smaller_power_of_two_fits(t, depth):
    params = cy.Params.bgv(t, depth, bootstrap="thin")
    with pytest.raises(cy.ParameterError, match="does not fit"):
        params.replace(n=params.n // 2)


def test_the_option_is_like_any_other():
    params = cy.Params.bgv(257, 2, bootstrap="thin", security=None)
    assert "bootstrap=thin" in repr(params)
    assert "thin bootstrap" in params._repr_html_()
    plain = cy.Params.bgv(257, 2, security=None)
    assert params.replace(bootstrap=None) == params.replace(bootstrap=False) == plain != params
    assert {plain.replace(bootstrap="thin"), params} == {params}
    assert plain.bootstrap is None


def test_given_primes_keep_the_reserve():
    options = {"q_bits": [50] * 6, "n": 256, "security": None}
    plain, thin = cy.Params.bfv(257, **options), cy.Params.bfv(257, bootstrap="thin", **options)
    assert thin.q == plain.q
    assert 0 < thin.depth < plain.depth


@pytest.mark.parametrize(
    ("t", "options", "cause"),
    [
        (6, {}, "no power of a prime.*t=8"),
        (2**40, {}, "too large.*t=65537"),
        (cy.batching_prime(30), {}, "too large"),
        (2**60, {"m": 255, "security": None}, "too large"),
        (257, {"security": 192}, "security=128"),
        (257, {"n": 4096}, "n=8192 or more"),
        (257, {"n": 16384}, "Leave n and m unset"),
        (2, {"m": 28679, "depth": 8}, "Leave n and m unset"),
        (2, {"n": 1024, "security": None}, "share a factor"),
        (2, {"field": [1, 1, 1]}, 'bootstrap="full"'),
        (3, {"n": 2**16, "bootstrap": "full"}, "constants"),
        (65537, {"depth": 200}, "Lower depth"),
        (257, {"depth": 5, "q_bits": [30, 30]}, "Give more primes"),
        (257, {"depth": 9, "n": 8192}, "n=8192 allows 214 in all.*Leave n and m unset"),
        (33554393, {"m": 8, "security": None}, "too large"),
        (65537, {"depth": None, "q_bits": [40, 41], "n": 64, "security": None}, "more primes"),
        (2, {"slots": 2**17}, "no ring"),
        (2, {"bootstrap": True}, "'thin' or 'full'"),
        (2, {"bootstrap": ["thin"]}, "'thin' or 'full'"),
        (2, {"depth": -1}, "out of range"),
        (1, {}, "out of range"),
    ],
)
def test_what_cannot_be_done_names_a_way_out(t, options, cause):
    with pytest.raises(cy.ParameterError, match=re.compile(cause)):
        cy.Params.bgv(t, **{"depth": 1, "bootstrap": "thin", **options})


def test_the_reference_says_that_it_has_no_such_choice():
    with pytest.raises(ValueError, match="bootstrap"):
        reference.choose_params("bgv", 257, 1, bootstrap="thin")
