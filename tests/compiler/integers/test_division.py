"""``//``, ``%`` and shifts, against Python's integers."""

import operator

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import cyclotome as cy
from support import real_keys, run_program

INT64 = (-(2**63), 2**63 - 1)


def compiled(function, *inputs, **options):
    return cy.compile(function, *inputs, security=None, **options)


def whole(values):
    return np.array(values, dtype=object)


def both(x, y):
    """Python's divmod, for arrays of its integers too."""
    return x // y, x % y


def assert_equal(results, expected):
    assert [np.asarray(x).tolist() for x in results] == [np.asarray(x).tolist() for x in expected]


def around_multiples(low, high, divisor):
    """The ends of a range, 0, and the values around the multiples next to those."""
    near = [end // divisor * divisor + k * divisor for end in (low, high) for k in (-1, 0, 1)]
    values = [low, high, *(x + step for x in (0, *near) for step in (-1, 0, 1))]
    return whole([min(max(x, low), high) for x in values])


def ranges(bits):
    return st.tuples(*[st.integers(-(2**bits), 2**bits)] * 2).map(sorted)


def divisors(bits):
    return st.builds(operator.mul, st.sampled_from([1, -1]), st.integers(1, 2**bits))


class TestEager:
    @pytest.fixture
    def keys(self, make_keys):
        return make_keys(7)

    @pytest.mark.parametrize("divisor", [3, -4, 1, -1, 100, [2, -3, 2, 5, 1, -1, 7, 7]])
    def test_a_plain_divisor(self, ctx, sk, divisor):
        x = np.array([-7, -6, -1, 0, 1, 3, 4, 8])
        result = divmod(ctx.encrypt(x, range=(-7, 8)), divisor)
        assert_equal(sk.decrypt(result), np.divmod(x, divisor))

    @pytest.mark.parametrize("sign", [1, -1])
    def test_an_encrypted_divisor(self, ctx, sk, sign):
        x, y = np.array([[-7], [0], [5], [8]]), sign * np.array([1, 2, 3, 5])
        a, b = ctx.encrypt(x, range=(-7, 8)), ctx.encrypt(y, range=sorted((sign, 5 * sign)))
        assert_equal(sk.decrypt([a // b, a % b, *divmod(17, b)]), [*both(x, y), *both(17, y)])
        assert_equal(sk.decrypt([np.floor_divide(x, b), np.mod(x, b)]), both(x, y))

    def test_shifts(self, ctx, sk):
        x, k = np.array([-7, -1, 0, 8]), np.array([0, 1, 2, 3])
        a, b = ctx.encrypt(x, range=(-7, 8)), ctx.encrypt(k, range=(0, 3))
        results = [a >> 2, a >> 10**30, a >> k, 100 >> b, a << 3, a << k, a << b, 5 << b]
        expected = [x >> 2, x >> 63, x >> k, 100 >> k, x << 3, x << k, x << k, 5 << k]
        assert_equal(sk.decrypt(results), expected)

    @pytest.mark.parametrize(
        ("function", "error", "message"),
        [
            (lambda x: x // 0, cy.EncodingError, "division by zero"),
            (lambda x: x % [1, 0], cy.EncodingError, "division by zero"),
            (lambda x: 7 // x, cy.RangeError, r"\(0, 300\), holds 0"),
            (lambda x: x % (x - 9), cy.RangeError, "holds 0"),
            (lambda x: x >> -1, cy.RangeError, "must not be negative"),
            (lambda x: x << 10**9, cy.RangeError, "at most 1024 bits"),
            (lambda x: x // 2.5, cy.EncodingError, "2.5"),
            (lambda x: x // (x + 1), cy.RangeError, "no table.*cy.compile"),
        ],
    )
    def test_refusals(self, ctx, function, error, message):
        with pytest.raises(error, match=message):
            function(ctx.encrypt([1, 2], range=(0, 300)))

    def test_an_operand_needs_a_range_and_must_be_whole(self, ctx):
        with pytest.raises(TypeError, match="without a range"):
            ctx.encrypt([1, 2]) // 2
        with pytest.raises(TypeError, match="only integers"):
            real_keys(1)[0].encrypt([0.5]) % 2


def check_input_by(bounds, divisor):
    x = around_multiples(*bounds, divisor)
    program = compiled(lambda x: divmod(x, divisor), cy.Input(len(x), *bounds))
    assert_equal(program.simulate(x), both(x, divisor))


@settings(max_examples=6)
@given(ranges(6) | ranges(20) | ranges(63), divisors(3))
def test_an_input_by_a_small_number(bounds, divisor):
    check_input_by(bounds, divisor)


@pytest.mark.slow
@settings(max_examples=25)
@given(ranges(20) | ranges(63), divisors(12) | divisors(40))
def test_an_input_by_a_large_number(bounds, divisor):
    check_input_by(bounds, divisor)


@settings(max_examples=10)
@given(ranges(4) | ranges(30) | ranges(63), st.integers(0, 70))
def test_an_input_is_shifted(bounds, count):
    x = around_multiples(*bounds, 2**count)
    program = compiled(lambda x: (x >> count, x << count), cy.Input(len(x), *bounds))
    assert_equal(program.simulate(x), (x >> count, x << count))


@settings(max_examples=8)
@given(ranges(4), divisors(3), st.integers(0, 4))
def test_by_an_encrypted_divisor(bounds, first, width):
    ends = sorted((first, first + width * (1 if first > 0 else -1)))
    x = np.concatenate([around_multiples(*bounds, end) for end in ends])
    y = np.repeat(whole(ends), len(x) // 2)
    program = compiled(divmod, cy.Input(len(x), *bounds), cy.Input(len(x), *ends))
    assert_equal(program.simulate(x, y), both(x, y))


def test_64_bits_are_shifted_with_no_product():
    x = around_multiples(*INT64, 2**40)
    program = compiled(lambda x: (x >> 40, x % 256), cy.Input(len(x), *INT64))
    assert "product" not in program.graph
    assert "lookup" not in program.graph
    assert_equal(run_program(program, x), (x >> 40, x % 256))


PLAIN = np.array([3, -5, 1, -1, 2**20, 12345, -(10**9)])
CASES = {
    "carries": (lambda x: [x // -3000], [(2**60, 2**60 + 60000)]),
    "a mean of two": (lambda x, y: both(x + y, 2), [INT64, INT64]),
    "a byte": (lambda x: both(x >> 8, 256), [INT64]),
    "a hash": (lambda x: [(12345 * x + 678) % 11], [(0, 2**64 - 1)]),
    "a product": (lambda x, y: both(x * y, -1000), [(-300, 300), (0, 300)]),
    "an encrypted divisor": (both, [(-20, 20), (-40, -2)]),
}
SLOW_CASES = {
    "a large prime": (lambda x: both(x, 10**9 + 7), [INT64]),
    "64 bits by a few encrypted divisors": (both, [INT64, (-3, -1)]),
    "many divisors": (lambda x: both(x, PLAIN), [(0, 2**32 - 1)]),
    "24 bits": (lambda x, y: both(x * y, 1000), [(-4096, 4095), (0, 4095)]),
    "a product by many": (lambda x, y: both(x * y, PLAIN), [(-300, 300), (0, 300)]),
    "a plain dividend": (lambda y: both(10**5, y), [(1, 2**16 + 9)]),
    "an encrypted count": (lambda x, k: [x >> k, x << k], [(-1000, 1000), (0, 12)]),
}


@pytest.mark.parametrize(
    ("function", "bounds"),
    [*CASES.values(), *(pytest.param(*x, marks=pytest.mark.slow) for x in SLOW_CASES.values())],
    ids=[*CASES, *SLOW_CASES],
)
def test_under_encryption(function, bounds):
    rng = np.random.default_rng(0)
    inner = rng.integers(2**62, size=5).tolist()
    values = [whole([a, b, *(a + x * x % (b - a) for x in inner)])[::-1] for a, b in bounds]
    program = compiled(function, *(cy.Input(7, *ends) for ends in bounds))
    assert_equal(run_program(program, *values), function(*values))


@pytest.mark.parametrize(
    "function",
    [
        lambda x: x.sum() % 2,
        lambda x: (x[0] * x[1] - x[2] * x[2]) % -5,
        lambda x: (x @ [[10**12, -7], [3, 1], [-1, 0]] + 4) % 3,
    ],
)
def test_a_small_remainder_of_sums_and_products_needs_no_wide_comparison(function):
    program = compiled(function, cy.Input(3, *INT64))
    for x in ([*INT64, -1], [10**18 + 1, 3**39, -(7**22)], [0, 1, 2]):
        assert_equal([program.simulate(whole(x))], [function(whole(x))])


@pytest.mark.parametrize(
    "function",
    [
        lambda x: cy.lookup(np.arange(10) ** 2 % 7, x // 10 % 10) / 2,
        lambda x: np.searchsorted([10, 50], x) * (x * x > 9) % 2 / 2,
    ],
)
def test_a_remainder_among_reals(function):
    program, x = compiled(function, cy.Input(4, 0, 199), tolerance=0.1), np.array([0, 39, 90, 199])
    np.testing.assert_allclose(program.simulate(x), function(x), atol=0.1)


def test_each_element_has_a_divisor_of_its_own_sign():
    given_y, y = cy.Input(2, [1, -9], [9, -1]), np.array([4, -4])
    program = compiled(divmod, cy.Input((3, 1), -9, 9), given_y)
    x = np.array([[-9], [0], [7]])
    assert_equal(run_program(program, x, y), both(x, y))
    with pytest.raises(cy.RangeError, match="holds 0"):
        compiled(lambda y: 5 // (y - 1), given_y)


def test_rows_in_batches():
    def function(x):
        return both(x[:, 0], 10) + both(x[:, 0] * x[:, 1], 7)

    program = compiled(function, cy.Input((4, 2), 1, [90, 3], batched=True))
    x = np.array([[1, 1], [90, 3], [10, 2], [9, 1], [70, 3]])
    assert_equal(run_program(program, x), function(x))


def test_a_wide_divisor_is_refused():
    with pytest.raises(cy.RangeError, match=r"within ±2\^38"):
        compiled(operator.floordiv, cy.Input(2, 0, 2**32), cy.Input(2, 1, 2**32))
