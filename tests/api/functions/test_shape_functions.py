"""NumPy's functions that rearrange, join, repeat, fill and convert."""

import numpy as np
import pytest
from hypothesis import strategies as st
from numpy.lib.stride_tricks import sliding_window_view

import cyclotome as cy
from support.numpy import (
    WAYS,
    axes,
    check_compiled,
    check_integers,
    compile_for,
    hold_equal,
    integer_keys,
    shapes,
    some_axes,
    values,
)

small = st.integers(0, 3)
offsets = st.integers(-4, 4)
MATRIX = values(1, (3, 4))


def views(draw):
    shape, order = draw(shapes(1, min_side=0)), draw(st.sampled_from("CF"))
    i, j, flipped = draw(axes(shape)), draw(axes(shape)), draw(some_axes(shape))

    def function(x):
        moved = [
            np.swapaxes(x, i, j),
            x.swapaxes(j, i),
            np.moveaxis(x, i, j),
            np.flip(m=x, axis=flipped),
        ]
        flat = [np.ravel(x, order), x.T.ravel(), x.flatten(order), x.transpose(), np.copy(x)]
        return [*moved, *flat, x.squeeze(), np.squeeze(np.expand_dims(x, i), axis=i)]

    return function, shape


def splits(draw):
    shape, cuts, count = draw(shapes(1)), draw(st.lists(offsets, max_size=3)), draw(small) + 1
    axis = draw(axes(shape))
    return lambda x: np.split(x, cuts, axis) + np.array_split(x, count, axis=axis), shape


def joins(draw):
    join = draw(st.sampled_from([np.vstack, np.hstack, np.dstack, np.column_stack]))
    shape = draw(shapes())
    return lambda x, y: [join([x, values(0, shape), y]), np.append(x, [7, 8])], shape, shape


def tiles(draw):
    reps = draw(small | st.lists(small, max_size=3))
    return lambda x: np.tile(x, reps), draw(shapes(max_side=3))


def repeats(draw):
    shape = draw(shapes(1))
    axis, count = draw(axes(shape)), draw(small)
    counts = draw(st.lists(small, min_size=shape[axis], max_size=shape[axis]))
    return lambda x: [np.repeat(x, count), x.repeat(count, axis), x.repeat(counts, axis)], shape


def takes(draw):
    shape, mode = draw(shapes(1)), draw(st.sampled_from(["wrap", "clip"]))
    axis, indices = draw(st.none() | axes(shape)), values(draw(small), draw(shapes(0, 2)))
    return lambda x: [np.take(x, indices, axis, mode=mode), x.take([-1, 0], axis)], shape


def pads(draw):
    shape = draw(shapes(1, 2))
    width = draw(small | st.tuples(*[st.tuples(small, small)] * len(shape)))
    mode = draw(st.sampled_from(["constant", "edge", "reflect", "symmetric", "wrap"]))
    options = {"constant_values": draw(st.sampled_from([0, -9, (7, 8)]))}
    return lambda x: np.pad(x, width, mode, **options if mode == "constant" else {}), shape


def broadcasts(draw):
    shape = draw(shapes(max_dims=2))
    longer = [draw(st.integers(0, 3)) if length == 1 else length for length in shape]
    target = (*draw(st.lists(small, max_size=1)), *longer)
    return lambda x: [np.broadcast_to(x, target), np.broadcast_to(x, target).T * 2], shape


def fills(draw):
    shape = draw(shapes(min_side=0))
    return lambda x: [np.zeros_like(x), np.ones_like(x) + x, np.full_like(x, -7, shape=2)], shape


def triangles(draw):
    k = draw(offsets)
    return lambda x: [np.tril(x, k), np.triu(x, k=k)], draw(shapes(1))


def diagonals(draw):
    k = draw(offsets)

    def function(x, y):
        return [np.diag(x, k), y.diagonal(k, -1, 0), np.trace(y, k), y.trace(0, -1, 0)]

    return function, draw(shapes(1, 2)), draw(shapes(2))


def windows(draw):
    shape = draw(shapes(1, 2, max_side=6))
    window, axis = tuple(draw(st.integers(1, length)) for length in shape), draw(axes(shape))

    def function(x):
        along = sliding_window_view(x, window[axis], axis)
        return [sliding_window_view(x, window), along.sum(-1), along[::2].reshape(-1)]

    return function, shape


CASES = [views, splits, joins, tiles, repeats, takes, pads, broadcasts, fills, triangles]


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("case", [*CASES, diagonals, windows])
def test_it_equals_numpy(case, way):
    hold_equal(case, way)


def test_lists_of_encrypted_arrays_are_operands():
    def function(x, y):
        nested = [[x[0, 0], 1, y[1], 2]]
        return [np.vstack([x, nested]), x * [y[0], 1, y[2], 3], np.outer([y[0], 5], y), nested - x]

    check_integers(function, MATRIX, MATRIX[0])


SHARING = [
    lambda x: np.flip(x, 0),
    lambda x: np.moveaxis(x, 0, 1),
    lambda x: np.expand_dims(x, 1).squeeze(),
    lambda x: np.split(x, 2, axis=1)[1],
    lambda x: np.einsum("ii->i", x[:, :3]),
    np.ravel,
]
COPYING = [
    lambda x: x.flatten(),
    lambda x: x[:, 0].ravel(),
    lambda x: np.tile(x, 1),
    lambda x: x.take([0], 0),
    lambda x: np.pad(x, 0),
    lambda x: x.astype(int),
    lambda x: np.diag(x)[[0, 1]],
]
READ_ONLY = [
    np.diag,
    lambda x: np.broadcast_to(x[1], (2, 4)),
    lambda x: sliding_window_view(x, 2, axis=1)[1:].T,
]


def writing_to_both(select):
    def function(x):
        part = select(x)
        x += 10
        before = part.copy()
        if select not in READ_ONLY:
            part *= 2
        return x, before

    return function


@pytest.mark.parametrize("select", SHARING + COPYING + READ_ONLY)
def test_a_compiled_function_shares_memory_as_numpy_does(select):
    function = writing_to_both(select)
    found = compile_for(function, MATRIX).simulate(MATRIX)
    np.testing.assert_equal(found, function(MATRIX.copy()))


@pytest.mark.parametrize("select", SHARING + READ_ONLY)
def test_elsewhere_a_view_of_what_was_written_to_is_refused(select):
    with pytest.raises(TypeError, match="in-place"):
        check_integers(writing_to_both(select), MATRIX)


@pytest.mark.parametrize("select", COPYING)
def test_and_a_copy_is_not(select):
    check_integers(writing_to_both(select), MATRIX)


@pytest.mark.parametrize("run", [lambda f, x: f(x), check_integers, compile_for])
@pytest.mark.parametrize("select", READ_ONLY)
def test_a_read_only_view_takes_no_write(select, run):
    with pytest.raises(ValueError, match="read-only"):
        run(lambda x: select(x).__iadd__(1), MATRIX)


def test_a_reshape_that_may_be_a_view_is_refused_after_a_write():
    with pytest.raises(TypeError, match="in doubt"):
        compile_for(writing_to_both(lambda x: np.diag(x).reshape(1, -1)), MATRIX)


def test_an_assignment_keeps_the_dtype():
    def function(x):
        counts, mask, real = x.copy(), x > 0, x / 2
        counts[...], mask[0], mask[1], real[...] = mask, x[0], [0, 2, 0, -1], x
        return counts, mask, real

    check_compiled(function, MATRIX, tolerance=1e-3)
    with pytest.raises(TypeError, match="cut off the fractions"):
        compile_for(lambda x: x.__setitem__(0, x[1] / 2), MATRIX, tolerance=1e-3)


def test_conversions():
    def function(x):
        mask, real = x.astype(bool), x.astype(float)
        filled = np.zeros_like(x, dtype=float)
        filled[0] = real[1] / 2
        of_bools = [np.pad(mask, 1), np.tril(mask), np.tile(mask, 2), np.ones_like(mask)]
        return [mask, real, mask.astype(int), filled, *of_bools, np.outer(mask[0], [True, False])]

    check_compiled(function, MATRIX, tolerance=1e-3)


@pytest.mark.parametrize(
    ("use", "error", "message"),
    [
        (lambda x: x.astype(float), TypeError, "tolerance"),
        (lambda x: x.astype(np.float32), TypeError, "float64"),
        (lambda x: x.astype(np.uint8), cy.RangeError, "does not fit uint8"),
        (lambda x: x.ravel("K"), TypeError, "'C' or 'F'"),
        (lambda x: np.pad(x, 1, "median"), TypeError, "np.concatenate"),
        (lambda x: np.pad(x, 1, "reflect", reflect_type="odd"), TypeError, "reflect_type"),
        (lambda x: np.pad(x, 1, constant_values=0.5), cy.EncodingError, "0.5"),
        (lambda x: np.take(x, x[0]), TypeError, "cy.lookup"),
        (lambda x: np.repeat(x, [x[0, 0]]), TypeError, "plain"),
        (lambda x: np.take(x, 12), IndexError, "12"),
        (lambda x: np.split(x, 2), ValueError, "equal"),
        (lambda x: np.diag(x[None]), ValueError, "vector or a matrix"),
        (lambda x: np.broadcast_to(x, (4, 3)), ValueError, "broadcast"),
        (lambda x: np.tile(x, -1), ValueError, "negative"),
        (lambda x: sliding_window_view(x, 2, 0, writeable=True), TypeError, "writeable"),
        (lambda x: np.tile(x, 10**13), cy.EncodingError, "memory"),
        (lambda x: np.repeat(x, [10**13] * 3, 0), cy.EncodingError, "memory"),
        (lambda x: np.pad(x, 10**7), cy.EncodingError, "memory"),
        (lambda x: np.diag(x[0], 10**7), cy.EncodingError, "memory"),
        (lambda x: np.broadcast_to(x, (10**13, 3, 4)), cy.EncodingError, "memory"),
    ],
)
def test_refusals(use, error, message):
    with pytest.raises(error, match=message):
        use(integer_keys()[0].encrypt(MATRIX, range=(-3, 5)))
