"""cy.product and cy.polyval, on both encrypted types."""

import math
import weakref

import numpy as np
import pytest

import cyclotome as cy
from support import encrypting

T = 65537
N = 128

both_types = pytest.mark.parametrize("method", ["encrypt", "encrypt_slots"])


def draw(shape):
    return np.random.default_rng(0).integers(T, size=shape).astype(object)


def check(sk, x, expected):
    assert sk.decrypt(x, signed=False).tolist() == (expected % T).tolist()


@pytest.fixture
def tight_keys(make_keys):
    """Keys with no room beyond their depth."""
    return lambda depth, **options: make_keys(depth, n=N, spare_bits=0, rotations=[], **options)


@both_types
@pytest.mark.parametrize("count", [1, 2, 3, 5, 8, 13, 32])
def test_a_product_fits_the_least_depth(tight_keys, method, count):
    ctx, sk = tight_keys((count - 1).bit_length())
    rows = draw((count, N))
    check(sk, cy.product(map(encrypting(ctx, method), rows)), math.prod(rows))


@both_types
@pytest.mark.parametrize("depths", [(3, 0, 0, 0, 0, 0, 0, 0, 0), (0, 3, 1, 0, 2), (2, 2, 1, 2, 1)])
def test_deep_factors_join_last(tight_keys, method, depths):
    ctx, sk = tight_keys(4)
    pairs = list(zip(draw((len(depths), N)), depths, strict=True))
    factors = [encrypting(ctx, method)(row) ** 2**depth for row, depth in pairs]
    check(sk, cy.product(factors), math.prod(row**2**depth for row, depth in pairs))
    assert len(factors) == len(depths)


def test_a_product_beyond_the_depth_is_refused(tight_keys):
    ctx, _ = tight_keys(2)
    with pytest.raises(cy.NoiseBudgetError):
        cy.product([ctx.encrypt([2])] * 32)


def test_a_product_of_arrays_broadcasts_and_sums(make_keys):
    ctx, sk = make_keys(3)
    x = ctx.encrypt([1, 2, 3])
    assert sk.decrypt(cy.product([x + 1, ctx.encrypt(10), x - 5]).sum()) == -250


def test_wrong_factors(ctx):
    for empty in ([], iter(())):
        with pytest.raises(ValueError, match="at least one"):
            cy.product(empty)
    x = ctx.encrypt([1])
    for factors in ([x, None], {x.shape: x}, [x, ctx.encrypt_slots([1])]):
        with pytest.raises(TypeError):
            cy.product(factors)


@both_types
@pytest.mark.parametrize(
    "coefficients",
    [
        [0],
        [7],
        [0, 1],
        [1, -2, 3],
        [5, 0, 0, -1],
        [0] * 8 + [1],
        [1, 2] + [0] * 30,
        [10**30, T + 1, -T - 2],
        range(-4, 6),
        np.array([1.0, 2.0, 3.0]),
    ],
)
def test_polyval_fits_the_least_depth(tight_keys, method, coefficients):
    terms = {k: int(c) for k, c in enumerate(coefficients) if c}
    ctx, sk = tight_keys((max([1, *terms]) - 1).bit_length(), additions=32)
    values = draw(N)
    expected = sum((c * values**k for k, c in terms.items()), 0 * values)
    check(sk, cy.polyval(coefficients, encrypting(ctx, method)(values)), expected)


def test_polyval_keeps_the_shape_and_hides_the_padding(ctx, sk):
    y = cy.polyval([3, 0, 2], ctx.encrypt([[1, 2], [3, 4]]))
    assert sk.decrypt(y).tolist() == [[5, 11], [21, 35]]
    assert sk.decrypt(y.sum()) == 72


def test_polyval_composes_polynomials(ctx, sk):
    y = cy.polyval([5, 0, 1], ctx.encrypt_coefficients([1, 1]))
    assert sk.decrypt(y)[:4].tolist() == [6, 2, 1, 0]


@pytest.mark.parametrize("coefficients", [[], 3, [[1, 2]], [1, 0.5], "12", range(10**12)])
def test_wrong_coefficients(ctx, coefficients):
    with pytest.raises(cy.EncodingError):
        cy.polyval(coefficients, ctx.encrypt([1]))


def test_polyval_refuses_the_highest_coefficient_first(ctx):
    with pytest.raises(cy.EncodingError, match="highest"):
        cy.polyval(np.poly1d([1, 2, 3]), ctx.encrypt([1]))


def count_products(ctx, sk, coefficients):
    """Check a polynomial's values, and return how many products of ciphertexts it took."""
    values = draw(N)
    with cy.trace() as log:
        y = cy.polyval(coefficients, ctx.encrypt_slots(values))
    for result in (y, cy.polyval(coefficients, ctx.encrypt(values, modular=True))):
        check(sk, result, np.polyval(np.array(coefficients[::-1], dtype=object), values))
    return sum(row["op"] == "multiply" for row in log)


@pytest.mark.parametrize("depth", range(7))
def test_the_defaults_hold_every_degree_with_any_coefficients(make_keys, depth):
    ctx, sk = make_keys(depth, n=N, rotations=[])
    for degree in range(2**depth // 2 + 1, 2**depth + 1):
        for coefficients in ([T // 2] * (degree + 1), list(draw(degree + 1))):
            assert count_products(ctx, sk, coefficients) <= 2 * math.sqrt(degree) + 2


@pytest.mark.parametrize(
    ("degrees", "products"),
    [([64], 6), ([1, 2, 32, 64], 6), ([33], 6), ([3, 48], 7), (range(0, 65, 8), 7)],
)
def test_sparse_polynomials_skip_powers(make_keys, degrees, products):
    ctx, sk = make_keys(6, n=N, rotations=[])
    assert count_products(ctx, sk, [3 * (k in degrees) for k in range(100)]) == products


def test_product_lets_go_of_the_factors_that_a_generator_gives():
    ctx, sk = cy.keygen(cy.Params.bgv(65537, 6, n=16, security=None), rotations=[])
    references, most_alive = [], 0

    def factors():
        nonlocal most_alive
        for _ in range(64):
            x = ctx.encrypt_slots([3])
            references.append(weakref.ref(x))
            most_alive = max(most_alive, sum(ref() is not None for ref in references))
            yield x

    assert sk.decrypt(cy.product(factors()), signed=False)[0] == pow(3, 64, 65537)
    assert most_alive <= 4
