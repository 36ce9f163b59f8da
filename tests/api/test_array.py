"""EncryptedArray against NumPy."""

import math
import operator

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import cyclotome as cy

T = 65537
SHAPES = [(), (1,), (1, 1), (0,), (3, 0), (2,), (7,), (8,), (9,), (16,), (5, 3), (3, 1, 7), (131,)]
ARITHMETIC = [operator.add, operator.sub, operator.mul]


def draw(shape, seed=0, t=T):
    """Random residues, as Python integers."""
    return np.random.default_rng(seed).integers(t, size=shape).astype(object)


def check(sk, x, expected):
    expected = np.asarray(np.asarray(expected, dtype=object) % sk.params.t)
    result = sk.decrypt(x, signed=False)
    assert isinstance(result, np.ndarray)
    assert x.shape == result.shape == expected.shape
    assert result.tolist() == expected.tolist()


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("n", [8, 128])
def test_round_trip_and_sum(make_keys, shape, n):
    ctx, sk = make_keys(n=n)
    values = draw(shape)
    for x in (ctx.encrypt(values, modular=True), sk.encrypt(values, modular=True)):
        assert (x.ndim, x.size) == (len(shape), math.prod(shape))
        check(sk, x, values)
        check(sk, x.sum(), values.sum())
        check(sk, x.sum().sum(), values.sum())


@pytest.mark.parametrize("options", [{}, {"range": (0, 5)}, {"modular": True}])
def test_dtype_is_that_of_the_decryption(ctx, sk, options):
    x = ctx.encrypt([1, 2], **options)
    assert x.dtype == sk.decrypt(x).dtype == np.int64


OPERANDS = ["scalar", "singleton", "plain", "row", "encrypted", "element", "own sum", "itself"]
STEPS = st.one_of(
    st.tuples(st.sampled_from(ARITHMETIC), st.sampled_from(OPERANDS), st.booleans()),
    st.tuples(st.just(operator.pow), st.integers(0, 3), st.just(False)),
)


@pytest.mark.parametrize(("n", "t"), [(8, 17), (16, T), (128, 1099511480321)])
@settings(max_examples=150)
@given(shape=st.sampled_from(SHAPES), steps=st.lists(STEPS, max_size=4), seed=st.integers(0, 99))
def test_programs(make_keys, n, t, shape, steps, seed):
    ctx, sk = make_keys(10, n=n, t=t, additions=1000)
    plain = draw(shape, seed, t)
    x = ctx.encrypt(plain, modular=True)
    for index, (operation, kind, reflected) in enumerate(steps, start=seed + 1):
        if isinstance(kind, int):
            operand = twin = kind
        elif kind == "own sum":
            operand, twin = x.sum(), np.sum(plain)
        elif kind == "itself":
            operand, twin = x, plain
        else:
            shapes = {"scalar": (), "element": (), "singleton": (1,), "row": shape[-1:]}
            twin = draw(shapes.get(kind, shape), index, t)
            operand = ctx.encrypt(twin, modular=True) if kind in ("encrypted", "element") else twin
        x = operation(operand, x) if reflected else operation(x, operand)
        plain = operation(twin, plain) if reflected else operation(plain, twin)
        plain = np.asarray(plain % t, dtype=object)
        check(sk, x, plain)
    check(sk, x.sum(), plain.sum())


@pytest.mark.parametrize("size", [0, 2, 15, 16, 17, 50])
@pytest.mark.parametrize(
    "function",
    [
        lambda x: x + 5,
        lambda x: 5 - x,
        lambda x: -(x - 5) * 3,
        lambda x: (x + 2) * (x - 3) + 1,
        lambda x: (x + 2) ** 3,
        lambda x: x**0,
        lambda x: x + x.sum(),
        lambda x: (x.sum() - x) * x,
        lambda x: (x + 1) * x.sum(),
        lambda x: x.sum() + np.arange(len(x)),
        lambda x: (x + 1) * np.arange(len(x)) + 1,
    ],
)
def test_padding_never_shows_in_a_sum(make_keys, size, function):
    ctx, sk = make_keys(3)
    values = draw(size)
    check(sk, function(ctx.encrypt(values, modular=True)).sum(), function(values).sum())


def test_a_sum_after_scalars_needs_no_level(make_keys):
    ctx, sk = make_keys(1, n=1024)
    check(sk, ((ctx.encrypt([1, 2, 3]) + 1) ** 2 - 1).sum(), 26)


def test_a_single_plain_value_costs_what_a_scalar_does(ctx):
    x = ctx.encrypt([1, 2, 3])
    assert (x * [3]).noise_budget == (x * [[3]]).noise_budget == (x * 3).noise_budget


@pytest.mark.parametrize("operation", ARITHMETIC)
@pytest.mark.parametrize(
    ("shape", "other"),
    [
        ((5, 7), (7,)),
        ((5, 7), (5, 1)),
        ((5, 7), (1, 1, 1)),
        ((2, 3, 4), (3, 1)),
        ((7,), (1, 7)),
        ((), (5, 7)),
        ((1, 1), (40,)),
        ((0, 3), (3,)),
        ((1,), (0,)),
    ],
)
def test_plain_operands_broadcast(ctx, sk, operation, shape, other):
    a, b = draw(shape, 1), draw(other, 2)
    check(sk, operation(ctx.encrypt(a, modular=True), b), operation(a, b))
    check(sk, operation(b, ctx.encrypt(a, modular=True)).sum(), operation(b, a).sum())


@pytest.mark.parametrize("operation", ARITHMETIC)
def test_shapes_that_do_not_broadcast(ctx, operation):
    x = ctx.encrypt(np.ones((2, 3)))
    for other in ([1, 2], np.ones((3, 2)), ctx.encrypt(np.ones((3, 2))), ctx.encrypt(range(6))):
        with pytest.raises(ValueError, match="broadcast"):
            operation(x, other)


def test_len_and_repr(ctx):
    x = ctx.encrypt(np.ones((5, 7)))
    assert len(x) == 5
    assert "shape=(5, 7) ciphertexts=3" in repr(x)
    with pytest.raises(TypeError, match="no axes"):
        len(x.sum())


@pytest.mark.parametrize(
    "use",
    [
        lambda x: x / 2,
        lambda x: x // 2,
        lambda x: x % 2,
        lambda x: x & 1,
        lambda x: x >> 1,
        lambda x: 2**x,
        lambda x: x**x,
        lambda x: x < 1,
        lambda x: x == x,
        lambda x: x != 1,
        lambda x: np.ones(3) == x,
        lambda x: np.ones(3) / x,
        lambda x: operator.setitem(x, 0, 1),
        abs,
        bool,
        float,
        hash,
        int,
        np.asarray,
        np.max,
        np.mean,
        np.sort,
        np.sqrt,
    ],
)
def test_what_is_not_supported_is_a_type_error(ctx, use):
    with pytest.raises(TypeError):
        use(ctx.encrypt([1, 2, 3]))


@pytest.mark.parametrize("operation", ARITHMETIC)
def test_arrays_do_not_mix_with_single_ciphertexts(ctx, operation):
    x = ctx.encrypt([1])
    for other in (ctx.encrypt_slots([1]), ctx.encode_slots([1])):
        with pytest.raises(TypeError):
            operation(x, other)
        with pytest.raises(TypeError):
            operation(other, x)


def test_arrays_on_rings_of_different_sizes_do_not_mix(make_keys):
    x, y = (make_keys(n=n)[0].encrypt(range(20)) for n in (8, 16))
    with pytest.raises(cy.KeyMismatchError):
        x + y


@pytest.mark.parametrize("make_params", [cy.Params.bfv, cy.Params.bgv])
@pytest.mark.parametrize("size", [0, 3, 64, 100])
def test_a_closing_sum_needs_no_depth_after_an_encrypted_element_was_added(make_params, size):
    ctx, sk = cy.keygen(make_params(65537, depth=1, n=64, security=None), insecure_seed=0)
    values = np.arange(size) % 7
    x, mean = ctx.encrypt(values), ctx.encrypt(2)
    assert sk.decrypt(((x - mean) ** 2).sum()) == ((values - 2) ** 2).sum()
    assert sk.decrypt((mean * mean - x * x + 1).sum()) == (5 - values**2).sum()
    assert (
        sk.decrypt(cy.inner_product([x + mean, mean], [x + 1, mean]).sum())
        == ((values + 2) * (values + 1) + 4).sum()
    )
