"""NumPy's products, running sums, differences, convolutions and polynomials."""

import numpy as np
import pytest
from hypothesis import strategies as st

import cyclotome as cy
from support import run_program, toy_keys
from support.numpy import (
    WAYS,
    axes,
    check_compiled,
    check_integers,
    compile_for,
    hold_equal,
    integer_keys,
    shapes,
    values,
)

MODES = ["full", "same", "valid"]
MATRIX = values(1, (3, 4))


def with_some_plain(draw, function, *its_shapes):
    """Fix some of a function's operands, but not all, as plain arrays."""
    positions = range(len(its_shapes))
    encrypted = sorted(draw(st.sets(st.sampled_from(positions), min_size=1)))

    def partial(*xs):
        given = dict(zip(encrypted, xs, strict=True))
        return function(*(given.get(i, values(i, its_shapes[i])) for i in positions))

    return partial, *(its_shapes[i] for i in encrypted)


def outer_products(draw):
    function = draw(st.sampled_from([np.outer, np.kron]))
    return with_some_plain(draw, function, *(draw(shapes(0, 2, 0, 3)) for _ in range(2)))


def inner_products(draw):
    left, right, summed = (draw(shapes(0, 2, max_side=3)) for _ in range(3))
    count = len(summed)
    if count == 1 and draw(st.booleans()):
        return with_some_plain(draw, np.inner, left + summed, right + summed)
    if draw(st.booleans()):
        return with_some_plain(
            draw, lambda x, y: np.tensordot(x, y, count), left + summed, summed + right
        )
    pairs = (range(count), range(-1, -1 - count, -1))
    return with_some_plain(
        draw, lambda x, y: np.tensordot(x, y, pairs), summed + left, right + summed[::-1]
    )


def einsums(draw):
    lengths = {letter: draw(st.integers(1, 3)) for letter in "ijkB"}
    stack = draw(shapes(0, 2, max_side=2))
    subscripts, its_shapes = [], []
    for _ in range(draw(st.integers(1, 3))):
        letters = draw(st.text("ijkB", max_size=3))
        own = {letter: draw(st.sampled_from([n, n, n, 1])) for letter, n in lengths.items()}
        shape, at = [own[letter] for letter in letters], draw(st.integers(0, len(letters)))
        if draw(st.booleans()):
            shape[at:at] = stack[draw(st.integers(0, 2)) :]
            letters = f"{letters[:at]}...{letters[at:]}"
        subscripts.append(letters)
        its_shapes.append(tuple(shape))
    formula = ", ".join(subscripts)
    if draw(st.booleans()):
        letters = draw(st.permutations(sorted(set(formula) & set(lengths))))
        kept = letters[: draw(st.integers(0, 3))]
        formula += "->" + "".join(draw(st.permutations([*kept, "..."])))
    return with_some_plain(draw, lambda *xs: np.einsum(formula, *xs), *its_shapes)


def running_sums(draw):
    shape = draw(shapes(1, min_side=0))
    axis = draw(axes(shape))
    return lambda x: [np.cumsum(x), x.cumsum(axis)], shape


def differences(draw):
    shape, n = draw(shapes(1)), draw(st.integers(0, 4))
    axis, first = draw(axes(shape)), draw(st.integers(-9, 9))
    return lambda x: [np.diff(x, n, axis), np.diff(x, n, axis, prepend=first, append=x)], shape


def convolutions(draw):
    function, mode = (
        draw(st.sampled_from([np.convolve, np.correlate])),
        draw(st.sampled_from(MODES)),
    )
    its_shapes = (draw(shapes(1, 1, max_side=side)) for side in draw(st.permutations([6, 40])))
    return with_some_plain(draw, lambda x, y: function(x, y, mode), *its_shapes)


def polynomials(draw):
    shape, columns = draw(shapes(0, 2)), draw(st.sampled_from([(), (), (1,)]))
    return with_some_plain(draw, np.polyval, (draw(st.integers(1, 5)), *columns), shape)


CASES = [outer_products, inner_products, einsums, running_sums, differences, convolutions]


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("case", [*CASES, polynomials])
def test_it_equals_numpy(case, way):
    hold_equal(case, way)


def test_the_outer_product_keeps_its_signs():
    ctx, sk = integer_keys()
    product = np.outer(ctx.encrypt([1, -2]), ctx.encrypt([5, -7]))
    assert sk.decrypt(product).tolist() == [[5, -7], [-10, 14]]


def test_einsum_takes_lists_of_labels():
    check_integers(lambda x: np.einsum(x, [0, 51], x, [..., 51], [..., 0], optimize=True), MATRIX)
    check_integers(lambda x: np.einsum(x, [1, 0]), MATRIX)


def test_einsum_is_a_matrix_product_where_it_is_one():
    program = compile_for(lambda x: np.einsum("ij,kj->ki", x, MATRIX[:2]), MATRIX)
    assert program.graph.count("matmul_plain") == 1
    assert "multiply" not in program.graph


@pytest.mark.parametrize("shape", [(129,), (2, 256), (3, 301)])
def test_long_running_sums(shape):
    ctx, sk = toy_keys("bgv", 65537, 6, n=128)
    plain = values(3, shape)
    sums = np.cumsum(ctx.encrypt(plain, range=(-3, 5)), axis=-1)
    assert np.array_equal(sk.decrypt(sums), plain.cumsum(-1))
    assert sums.range == (-3 * shape[-1], 5 * shape[-1])


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize(("length", "size"), [(33, 33), (150, 64), (128, 40)])
def test_a_long_plain_kernel(length, size, mode):
    ctx, sk = toy_keys("bgv", 65537, 6, n=128)
    signal, kernel = values(6, length), values(7, size)
    found = sk.decrypt(np.convolve(kernel, ctx.encrypt(signal), mode))
    assert np.array_equal(found, np.convolve(kernel, signal, mode))


@pytest.mark.parametrize(
    ("length", "size"), [(2100, 3), (2100, 37), pytest.param(1000, 1000, marks=pytest.mark.slow)]
)
def test_a_long_convolution_of_two_encrypted_vectors(length, size):
    signal, kernel = values(4, length), values(5, size)
    program = compile_for(lambda x, y: np.correlate(x, y, "same"), signal, kernel)
    assert np.array_equal(program.simulate(signal, kernel), np.correlate(signal, kernel, "same"))


def test_polyval_has_the_highest_coefficient_first_and_never_overflows():
    check_integers(lambda x: np.poly1d([2, 0, -1])(x), MATRIX)
    program = cy.compile(lambda p: np.polyval(p, 10**10), cy.Input(3, 0, 9), security=None)
    assert program.simulate([1, 2, 3]) == 10**20 + 2 * 10**10 + 3


def test_differences_of_bools_are_bools():
    check_compiled(lambda x: [np.diff(x > 0), np.cumsum(x > 0)], MATRIX, tolerance=1e-3)


def row_by_row(x):
    products = np.einsum("bi,ij,bj->b", x, MATRIX.T @ MATRIX, x), np.einsum("...i,...j", x, x)
    moved = np.flip(x, 1), np.tile(x, 2), np.repeat(x, 2, 1), np.pad(x, ((0, 0), (1, 2)))
    joined = np.hstack([x, np.ones_like(x)]), np.tensordot(x, MATRIX, (1, 1))
    return *products, *moved, *joined, np.cumsum(x, 1), np.diff(x, prepend=1)


def test_a_batched_function_may_work_within_each_row():
    more = values(2, (7, 4))
    found = run_program(compile_for(row_by_row, MATRIX, batched=True), more)
    np.testing.assert_equal(found, row_by_row(more))


@pytest.mark.parametrize("function", [lambda x: x.cumsum(0), np.tril, np.flipud, np.cumsum])
def test_and_not_across_them(function):
    with pytest.raises(cy.ParameterError, match="batches"):
        compile_for(function, MATRIX, batched=True)


@pytest.mark.parametrize(
    ("use", "error", "message"),
    [
        (lambda x: np.einsum("ij,jk", x, x), ValueError, "lengths 4 and 3"),
        (lambda x: np.einsum("ii", x), ValueError, "3 != 4"),
        (lambda x: np.einsum("i", x), ValueError, "more dimensions"),
        (lambda x: np.einsum("ij->k", x), ValueError, "never appeared"),
        (lambda x: np.einsum(x, [0, 52]), ValueError, "0 to 51"),
        (lambda x: np.einsum("ij", x, dtype=float), TypeError, "dtype"),
        (lambda x: np.tensordot(x, x, 1), ValueError, r"\[4\] is not \[3\]"),
        (lambda x: np.cumsum(x, 2), ValueError, "axis 2"),
        (lambda x: np.cumsum(x * 30000), cy.RangeError, "cumsum"),
        (lambda x: np.diff(x, -1), ValueError, "-1"),
        (lambda x: np.convolve(x, [1]), ValueError, "sliding_window_view"),
        (lambda x: np.convolve(x[0], []), ValueError, "empty"),
        (lambda x: np.correlate(x[0], [1], "wrap"), ValueError, "'valid'"),
        (lambda x: np.convolve(x[0], [0.5]), cy.EncodingError, "0.5"),
        (lambda x: np.polyval(2, x), TypeError, "list of coefficients"),
    ],
)
def test_refusals(use, error, message):
    with pytest.raises(error, match=message):
        use(integer_keys()[0].encrypt(MATRIX, range=(-3, 5)))
