"""`Params.ckks`: its options, its attributes, and how it compares."""

import math
import pickle
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pytest

import cyclotome as cy


def toy(depth=2, **options):
    return cy.Params.ckks(depth, **{"n": 64, "security": None} | options)


def test_the_defaults():
    params = cy.Params.ckks(2)
    assert (params.scheme, params.t, params.depth, params.security) == ("ckks", None, 2, 128)
    assert (params.tolerance, params.flood_bits, params.additions) == (1e-6, 0, 0)
    assert (params.m, params.slots) == (2 * params.n, params.n // 2)
    assert params.slot_shape == (params.slots,)
    assert params.log_qp == math.log2(math.prod(params.q + params.p))
    assert params.field is params.multiplication is params.modulus_switching is None


def test_every_attribute_has_a_value_in_every_scheme():
    exact = cy.Params.bgv(257, 1, n=16, security=None)
    assert exact.tolerance is exact.flood_bits is None
    assert exact.replace(tolerance=None, flood_bits=None) == exact
    for name in dir(exact):
        getattr(toy(), name)


def test_equal_parameters_are_those_with_the_same_options_in_effect():
    params = toy()
    same = [toy(tolerance=Fraction(1, 10**6)), params.replace(), pickle.loads(pickle.dumps(params))]
    same.append(toy(key_switching=params.key_switching))
    assert {params, *same} == {params}
    changes = [{"depth": 3}, {"tolerance": 1.01e-6}, {"flood_bits": 1}, {"guard": False}, {"n": 32}]
    assert len({params, *(params.replace(**change) for change in changes)}) == 1 + len(changes)
    assert params != cy.Params.bgv(257, 2, n=64, security=None)


def test_replace_chooses_afresh():
    params = cy.Params.ckks(1, tolerance=1e-2)
    deeper = params.replace(depth=12)
    assert deeper == cy.Params.ckks(12, tolerance=1e-2)
    assert deeper.n > params.n


@pytest.mark.parametrize(
    "change", [{"tolerance": 1e-9}, {"spare_bits": 30}, {"additions": 30}, {"flood_bits": 10}]
)
def test_more_room_takes_a_larger_modulus(change):
    assert toy(**change).log_q > toy().log_q + 9


def test_given_primes_are_dropped_from_the_back():
    params = toy(None, q_bits=[60, 40, 40], p_bits=[60], tolerance=1e-3)
    assert (params.q_bits, params.p_bits, params.depth) == ((60, 40, 40), (60,), 2)
    x = cy.keygen(params, rotations=[])[0].encrypt_slots([0.5])
    assert [y.moduli for y in (x, x * x, x**4)] == [params.q, params.q[:2], params.q[:1]]


@pytest.mark.parametrize("tolerance", [np.float32(0.25), Decimal("0.25"), Fraction(1, 4)])
def test_a_tolerance_is_any_real_number(tolerance):
    assert repr(toy(tolerance=tolerance).tolerance) == "0.25"


@pytest.mark.parametrize(
    "tolerance",
    [0, -1e-3, math.nan, math.inf, True, np.True_, "1e-3", None, 1e-3j, [1e-3], 10**400],
    ids=range(11),
)
def test_a_bad_tolerance_is_named(tolerance):
    with pytest.raises(cy.ParameterError, match=r"tolerance=.* finite number above 0"):
        toy(tolerance=tolerance)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"t": 257}, "t is an option of BFV and BGV"),
        ({"m": 15}, "m is an option of BFV and BGV"),
        ({"multiplication": "hps"}, "option of BFV"),
        ({"modulus_switching": "static"}, "option of BGV"),
        ({"key_switching": cy.BV()}, "BV.*not a method of CKKS"),
        ({"key_switching": cy.DoubleDecomposition(2, 2)}, "not a method of CKKS"),
        ({"key_switching": "hybrid"}, "cy.Hybrid"),
        ({"flood_bits": 0.5}, "flood_bits must be an integer"),
        ({"flood_bits": -1}, "flood_bits"),
        ({"tolerance": 1e-40}, "tolerance"),
        ({"depth": None}, "depth.*q_bits"),
        ({"depth": -1}, "depth"),
        ({"n": 48}, "power of two"),
        ({"security": 128}, "n=64"),
    ],
)
def test_a_bad_option_is_named(options, message):
    with pytest.raises(cy.ParameterError, match=message):
        toy(**options)


def test_an_unknown_option_lists_the_known_ones():
    with pytest.raises(TypeError, match=r"'scale' is not an option.*tolerance"):
        toy(scale=2**40)
    with pytest.raises(cy.ParameterError, match=r"option of CKKS.*Params\.ckks"):
        cy.Params.bfv(257, 1, tolerance=1e-3)


def test_the_repr_has_the_tolerance_and_the_warnings():
    text = repr(toy(tolerance=1e-3, flood_bits=4, guard=False))
    assert text.startswith("<Params CKKS tolerance=0.001 depth=2 n=64 slots=32 flood_bits=4 ")
    assert text.endswith("guard=False UNSAFE INSECURE>")
