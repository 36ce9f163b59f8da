"""Slots of any ring, against the `galois` package and NumPy."""

import functools
import math

import galois
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import cyclotome as cy
from cyclotome._base.facade import data_of
from cyclotome.reference.hypercube import grid
from cyclotome.reference.primes import prime_base
from cyclotome.testing import assert_matches
from support import SCHEMES, seeds, toy_keys

AES = (1, 1, 0, 1, 1, 0, 0, 0, 1)
# (m, t, field). Between them: every kind of m, prime powers, partial splitting of X^n + 1, axes
# with no native generator, one slot alone, and fields of all sizes within their slots.
INTEGERS = [(31, 2, None), (81, 109, None), (105, 4, None), (84, 5**3, None), (70, 3, None)]
INTEGERS += [(256, 17, None), (256, 31, None), (64, 13, None), (64, 49, None), (11, 2, None)]
INTEGERS += [(91, 2**60, None), (45, 7**21, None), (32, 2**59 + 131, None)]
FIELDS = [(255, 2, AES), (771, 2, AES), (273, 2, (1, 1, 0, 1)), (17, 2, (1, 1, 1))]
FIELDS += [(64, 7, (1, 0, 1)), (128, 17, (3, 0, 1)), (91, 3, (1, 2, 0, 1)), (31, 5, (2, 1))]
rings = pytest.mark.parametrize(("m", "t", "field"), INTEGERS + FIELDS)
fields = pytest.mark.parametrize(("m", "t", "field"), FIELDS)


def keys(m, t, field, scheme="bgv"):
    return toy_keys(scheme, t, 3, m=m, field=field, additions=100)


@functools.cache
def galois_field(t, field):
    if len(field) == 2:
        return galois.GF(t, compile="python-calculate")
    polynomial = galois.Poly(field[::-1], galois.GF(t, compile="python-calculate"))
    return galois.GF(t ** (len(field) - 1), irreducible_poly=polynomial, compile="python-calculate")


def draw(params, seed):
    """Random slots, with the arithmetic that they should have."""
    values = np.random.default_rng(seed).integers(
        0, params.t ** len((params.field or "..")[1:]), params.slots
    )
    return galois_field(params.t, params.field)(values) if params.field else values.astype(object)


def plain(values):
    return np.asarray(values).astype(object)


@pytest.mark.parametrize(
    ("m", "t", "shape"),
    [
        (53261, 2, (16, 12, 10)),
        (28679, 2, (16, 6, 10)),
        (2**15, 257, (2, 64)),
        (2**15, 65537, (2, 8192)),
        (2**15, 8191, (4096,)),
        (2**15, 1000, (0,)),
        (21, 7, (0,)),
    ],
)
def test_known_shapes(m, t, shape):
    assert cy.Params.bgv(t, 1, m=m, security=None).slot_shape == shape


@given(st.integers(5, 3000), st.sampled_from([2, 3, 5, 7, 17, 257, 65537, 4, 27]))
def test_the_grid_has_each_slot_once_and_the_reference_agrees(m, t):
    if math.gcd(m, t) > 1 or m == 6:
        return
    cube, p = data_of(cy.Params.bfv(t, 0, m=m, security=None)).cube, prime_base(t)
    assert (cube.shape, cube.generators, cube.degree) == grid(m, p)
    reached = [s * pow(p, j, m) % m for s in cube.exponents().tolist() for j in range(cube.degree)]
    assert sorted(reached) == [k for k in range(m) if math.gcd(k, m) == 1]


@rings
@pytest.mark.parametrize("scheme", SCHEMES)
def test_arithmetic_is_that_of_the_slots(scheme, m, t, field):
    ctx, sk = keys(m, t, field, scheme)
    a, b, c = (draw(ctx.params, seed) for seed in range(3))
    x, y = ctx.encrypt_slots(plain(a)), sk.encrypt_slots(plain(b))
    result = -(x * y - plain(c)) * int(c[0]) + x**2 * plain(b) + int(a[-1])
    assert_matches(sk, result, plain(-(a * b - c) * c[0] + a**2 * b + a[-1]))
    assert_matches(sk, int(b[0]) - x, plain(b[0] - a))
    assert_matches(
        sk, cy.polyval(plain(c[:3]), x), plain(sum((k * a**i for i, k in enumerate(c[:3])), a - a))
    )


@rings
def test_every_axis_rotates_as_numpy_rolls(m, t, field):
    ctx, sk = keys(m, t, field)
    a = plain(draw(ctx.params, 0)).reshape(ctx.params.slot_shape)
    x = ctx.encrypt_slots(a)
    for axis, length in enumerate(a.shape):
        steps = [0, 1, -1, length // 2 + 1, 2**70 + 3]
        for step, y in zip(steps, x.rotate_many(steps, axis), strict=True):
            assert_matches(sk, y, np.roll(a, -step % length, axis))
        assert_matches(sk, x.rotate(2, axis - a.ndim), np.roll(a, -2, axis))
    with pytest.raises(ValueError, match="out of range"):
        x.rotate(1, a.ndim)


@rings
def test_all_slots_add_up_in_every_slot(m, t, field):
    ctx, sk = keys(m, t, field)
    a = draw(ctx.params, 0)
    assert_matches(sk, ctx.encrypt_slots(plain(a)).sum_slots(), [int(a.sum())] * len(a))


def test_only_an_axis_with_no_native_generator_takes_a_mask():
    ctx, _ = keys(771, 2, AES)
    x = ctx.encrypt_slots([1])
    assert data_of(ctx.params).cube.is_native == (True, False)
    assert x.rotate(1, 0).noise_bound < x.noise_bound + 2 < x.rotate(1, 1).noise_bound


@pytest.mark.parametrize(("m", "t", "field"), [(771, 2, AES), (105, 4, None), (256, 17, None)])
def test_the_keys_that_an_error_names_are_enough(m, t, field):
    params = keys(m, t, field)[0].params
    a = plain(draw(params, 0)).reshape(params.slot_shape)
    for axis in range(a.ndim):
        with pytest.raises(cy.MissingKeyError) as caught:
            cy.keygen(params, rotations=[])[0].encrypt_slots(a).rotate(3, axis)
        name, _, listed = str(caught.value).split("Add ")[1].split(" to keygen")[0].partition("=")
        wanted = [int(k) for k in listed.strip("[]").split(",")]
        ctx, sk = cy.keygen(params, **{"rotations": [], name: wanted})
        assert_matches(sk, ctx.encrypt_slots(a).rotate(3, axis), np.roll(a, -3, axis))


@rings
def test_frobenius_raises_to_a_power_of_the_prime(m, t, field):
    ctx, sk = keys(m, t, field)
    a = draw(ctx.params, 0)
    x, k = ctx.encrypt_slots(plain(a)), len(field or "..") - 1
    for j in (0, 1, 2, k, -1, 10**20):
        assert_matches(sk, x.frobenius(j), plain(a ** (t ** (j % k))))


@fields
@given(seed=seeds)
def test_a_slot_map_multiplies_the_digits_by_a_matrix(m, t, field, seed):
    ctx, sk = keys(m, t, field)
    k = len(field) - 1
    matrix, places = np.random.default_rng(seed).integers(-t, t, (k, k)), t ** np.arange(k)
    a = np.asarray(draw(ctx.params, seed)).astype(np.int64)
    expected = (a[:, None] // places % t) @ matrix.T % t @ places
    assert sk.decrypt(ctx.encrypt_slots(a).slot_map(matrix)).tolist() == expected.tolist()


@pytest.mark.parametrize(
    ("m", "t", "field"),
    [(255, 2, AES), (273, 2, (1, 1, 0, 1)), (32, 7, (1, 0, 1)), (91, 3, (1, 2, 0, 1))],
)
def test_a_slot_is_the_value_at_a_power_of_the_least_root(m, t, field):
    """The encoding is part of the stored format. This works it out from its definition."""
    ctx, sk = keys(m, t, field)
    cube, prime_field = data_of(ctx.params).cube, galois.GF(t, compile="python-calculate")
    large = galois.GF(t**cube.degree, compile="python-calculate")
    first = large.primitive_root_of_unity(m)
    factors = [(first ** int(s)).minimal_poly() for s in cube.exponents()]
    least = min(factors, key=lambda f: (-f.coeffs[1:]).tolist())
    slot = galois.GF(
        t**cube.degree,
        irreducible_poly=galois.Poly(least.coeffs, prime_field),
        compile="python-calculate",
    )
    root = min(galois.Poly(field[::-1], slot).roots(), key=int)

    a = plain(draw(ctx.params, 0))
    x = ctx.encrypt_slots(a)
    polynomial = galois.Poly(
        data_of(sk).components[0].decrypt(data_of(x).native, False, False)[::-1], slot
    )
    for s, value in zip(cube.exponents().tolist(), a, strict=True):
        digits = [value // t**i % t for i in reversed(range(cube.field_degree))]
        assert polynomial(slot(t) ** s) == galois.Poly(digits, slot)(root)


@pytest.mark.parametrize("t", [17, 257, 65537])
def test_the_engine_and_ntl_encode_alike(t):
    ctx, sk = toy_keys("bfv", t, 1, n=256)
    values = draw(ctx.params, 0).astype(np.int64)
    coefficients = (
        data_of(sk).components[0].decrypt(data_of(ctx.encrypt_slots(values)).native, False, False)
    )
    assert np.array_equal(data_of(ctx).encoder._algebra.encode(values), coefficients)


def test_slots_of_a_large_degree():
    ctx, sk = toy_keys("bgv", 3, 1, n=4096, field=(1, 0, 1))
    assert ctx.params.slots == 2
    assert sk.decrypt(ctx.encrypt_slots([3, 4]) ** 2).tolist() == [2, 6]  # i * i and 2i


def test_elements_beyond_int64_are_python_integers():
    modulus = (1, 1, 0, 1, 1, *[0] * 59, 1)
    ctx, sk = toy_keys("bgv", 2, 1, m=641, field=modulus)
    a = galois_field(2, modulus)([2**64 - 1, 2**63, 5])
    for encrypt in (ctx.encrypt, ctx.encrypt_slots):
        result = sk.decrypt(encrypt(plain(a)) * (2**63 + 9))
        assert result.dtype == object
        assert result[:3].tolist() == (a * type(a)(2**63 + 9)).tolist()


@pytest.mark.parametrize(
    ("t", "options", "cause"),
    [
        (2, {"field": [1, 0, 1]}, "reducible"),
        (2, {"field": AES, "m": 31}, r"GF\(2\^8\) does not fit m=31.*8 does not divide 5"),
        (2, {"field": AES, "n": 4096}, "share a factor"),
        (65537, {"field": [3, 0, 1], "n": 8192}, "does not fit"),
        (4, {"field": [1, 1, 1]}, "needs a prime t"),
        (3, {"field": [1, 0, 2]}, "not a monic"),
        (2, {"field": [1]}, "degree 1 or more"),
        (2, {"field": 0x11B}, "list of integers"),
        (2, {"field": [1, 0.5, 1]}, "list integers"),
        (2, {"field": [1] * 200}, "too long"),
        (1000, {"slots": 10}, "no slots in any ring"),
        (2, {"slots": 100, "m": 255}, "gives 16 slots"),
        (2, {"slots": 10**5}, "No ring"),
        (2, {"slots": 0}, "out of range"),
        (2, {"m": 6}, "degree 2"),
        (2, {"m": 2**20 - 3}, "from 4 to 2\\^17"),
        (2, {"m": 10**12}, "out of range"),
        (2, {"m": 255, "n": 64}, "only one of the two"),
        (2, {"m": 255}, "n=128 allows 0"),
    ],
)
def test_impossible_rings_name_the_cause(t, options, cause):
    with pytest.raises(cy.ParameterError, match=cause):
        cy.Params.bgv(t, 1, **options)


def test_what_is_no_element_is_refused():
    ctx, _ = keys(255, 2, AES)
    x, array = ctx.encrypt_slots([1]), ctx.encrypt([1])
    attempts = [ctx.encrypt, ctx.encrypt_slots, ctx.encode_slots, x.__mul__, array.__add__]
    for attempt in [*attempts, lambda values: cy.polyval(values, x)]:
        for value in (256, -1):
            with pytest.raises(cy.EncodingError, match=r"position 1 is no element of GF\(2\^8\)"):
                attempt([0, value])
    with pytest.raises(cy.EncodingError, match="holds 16"):
        ctx.encrypt_slots(range(17))
    with pytest.raises(cy.EncodingError, match="8 x 8"):
        x.slot_map(np.eye(4))
    with pytest.raises(cy.RangeError, match="no order"):
        ctx.encrypt([1], range=(0, 1))
    with pytest.raises(cy.KeyMismatchError, match="field="):
        x * keys(255, 2, (1, 1, 1))[0].encode_slots([1])
    with pytest.raises(cy.KeyMismatchError, match="m=257"):
        keys(512, 3, None)[0].encrypt_coefficients([1]) * keys(257, 3, None)[0].encode_coefficients(
            [1]
        )


def test_a_comparison_of_elements_does_not_advise_a_range():
    x = keys(255, 2, AES)[0].encrypt([0, 1])
    for function in (cy.less, cy.equal, cy.maximum, lambda a, b: cy.where(a, b, 0)):
        with pytest.raises(cy.RangeError, match="a field's elements have none"):
            function(x, 1)
    with pytest.raises(cy.RangeError, match="a field's elements have none"):
        cy.lookup([1, 2], x)


@pytest.mark.parametrize(
    ("m", "advice"), [(105, "t=211. To"), (64, "t=193 .see cy.batching_prime")]
)
def test_a_t_without_slots_is_told_one_that_suits_its_ring(m, advice):
    with pytest.raises(cy.EncodingError, match=advice):
        keys(m, 6, None)[0].encrypt([1])
