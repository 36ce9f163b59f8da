"""cy.inner_product, on both encrypted types."""

import itertools

import numpy as np
import pytest

import cyclotome as cy
from support import encrypting

T = 65537


@pytest.mark.parametrize("count", [1, 2, 9])
@pytest.mark.parametrize(("method", "shape"), [("encrypt", (5, 7)), ("encrypt_slots", (16,))])
def test_it_is_one_operation_of_depth_one(make_keys, method, shape, count):
    ctx, sk = make_keys(1, spare_bits=0)
    a, b = np.random.default_rng(0).integers(T, size=(2, count, *shape))
    encrypt = encrypting(ctx, method)
    with cy.trace() as log:
        z = cy.inner_product(map(encrypt, a), (encrypt(row) for row in b))
    assert np.array_equal(sk.decrypt(z, signed=False), (a * b).sum(axis=0) % T)
    assert [row["op"] for row in log] == ["encrypt"] * 2 * count + ["inner_product"]


def test_squares_levels_and_three_parts(make_keys):
    ctx, sk = make_keys(3)
    x = ctx.encrypt_slots([2, -3])
    z = cy.inner_product([x, x**4, x.tensor(x)], [x, x, x * x])
    assert sk.decrypt(z)[:3].tolist() == [4 + 32 + 16, 9 - 243 + 81, 0]
    assert len(z.residues()) == 2


def test_plain_operands_on_either_side(ctx, sk):
    x = ctx.encrypt_coefficients([1, 1])
    shift = ctx.encode_coefficients([0, 0, 1])
    with cy.trace() as log:
        z = cy.inner_product([x, 10, shift, x, [0, 1]], [x, x, x, np.array([100]), shift])
    assert sk.decrypt(z)[:5].tolist() == [111, 112, 2, 2, 0]
    assert len(log) == 1
    assert sk.decrypt(cy.inner_product(np.array([2, 3]), [x, x]))[:3].tolist() == [5, 5, 0]


@pytest.mark.parametrize("size", [0, 1, 3, 16, 37])
def test_broadcasting_and_padding(make_keys, size):
    ctx, sk = make_keys(3)
    a = np.arange(size) % 4
    x, single = ctx.encrypt(a), ctx.encrypt(3)
    operands = [(x, a), (x + 2, a + 2), (single, 3), (x + single, a + 3), (5, 5), (a, a)]
    for (y, b), (z, c) in itertools.product(operands, repeat=2):
        result = cy.inner_product([x + 1, y], [x - 4, z])
        expected = (a + 1) * (a - 4) + b * c
        assert sk.decrypt(result).tolist() == expected.tolist()
        assert sk.decrypt(result.sum()) == expected.sum()


def test_wrong_lengths(ctx):
    x = ctx.encrypt([1])
    cases = {"at least one": ([], []), "equal": ([x], [x, x]), "long": ([x], itertools.repeat(x))}
    for message, (xs, ys) in cases.items():
        with pytest.raises(ValueError, match=message):
            cy.inner_product(xs, ys)
    with pytest.raises(ValueError, match="broadcast"):
        cy.inner_product([ctx.encrypt([1, 2])], [ctx.encrypt([1, 2, 3])])


def test_wrong_operands(ctx, make_keys):
    array, slots, poly = ctx.encrypt([1]), ctx.encrypt_slots([1]), ctx.encrypt_coefficients([1])
    for xs, ys in [
        (array, array),
        ([array], [slots]),
        ([array], [None]),
        ([slots], [poly]),
        ([slots, poly], [slots, poly]),
        ([slots, poly], [slots, 2]),
    ]:
        with pytest.raises(TypeError):
            cy.inner_product(xs, ys)
    with pytest.raises(cy.KeyMismatchError):
        cy.inner_product([array], [make_keys(seed=2)[0].encrypt([1])])


def test_the_guard_holds(make_keys):
    ctx, _ = make_keys(1, spare_bits=0)
    square = ctx.encrypt([2]) ** 2
    with pytest.raises(cy.NoiseBudgetError):
        cy.inner_product([square] * 4, [square] * 4)
