"""Convolutions and pools in compiled programs, against NumPy."""

import functools
import re

import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view

import cyclotome as cy

TOLERANCE = 1e-4
compile_toy = functools.partial(cy.compile, security=None)


def windows(x, size, stride=1, padding=0, dilation=1, mode="constant"):
    x = np.pad(x, ((0, 0), (0, 0), (padding, padding), (padding, padding)), mode)
    reach = (size - 1) * dilation + 1
    every = sliding_window_view(x, (reach, reach), axis=(2, 3))
    return every[:, :, ::stride, ::stride, ::dilation, ::dilation]


def conv(x, kernel, groups=1, **geometry):
    own = windows(x, kernel.shape[-1], **geometry)
    own = own.reshape(len(x), groups, -1, *own.shape[2:])
    y = np.einsum("ngchwij,gocij->ngohw", own, kernel.reshape(groups, -1, *kernel.shape[1:]))
    return y.reshape(len(x), -1, *y.shape[3:])


def weights(*shape, seed=0):
    return np.random.default_rng(seed).uniform(-1, 1, shape) / np.sqrt(np.prod(shape[1:]))


def reals(function, shape, **options):
    """Return its program, which is right in the clear."""
    x = np.random.default_rng(1).uniform(-1, 1, shape)
    given = cy.Input(shape, -1, 1, dtype=float, **options)
    program = compile_toy(function, given, tolerance=TOLERANCE)
    assert np.abs(program.simulate(x) - function(x)).max() < 1e-9
    return program


def run(program, x):
    ctx, sk = program.plan.keygen()
    return sk.decrypt(program(ctx.encrypt(x)))


def steps_of(program):
    return program._data.executable.program


def diagonals(program):
    return sum(len(x.inputs) for x in steps_of(program).steps if x.name == "plain_sum")


def levels(program):
    return max(steps_of(program).depths)


def random_layer(seed):
    """Return a convolution with whole weights, and the shape of its input."""
    random = np.random.default_rng(seed)
    rows, groups, inputs, dilation = random.integers(1, 3, 4).tolist()
    outputs, size, stride = random.integers(1, 4, 3).tolist()
    padding, reach = int(random.integers(4)), (size - 1) * dilation + 1
    sides = random.integers(max(reach - 2 * padding, 2), reach + 4, 2).tolist()
    mode = random.choice(["constant", "constant", "reflect", "edge"])
    kernel = random.integers(-3, 4, (groups * outputs, inputs, size, size))
    geometry = {"stride": stride, "padding": padding, "dilation": dilation, "mode": str(mode)}
    layer = functools.partial(conv, kernel=kernel, groups=groups, **geometry)
    return lambda x: layer(x), (rows, groups * inputs, *sides)


@pytest.mark.parametrize("seed", range(12))
def test_any_geometry_on_reals(seed):
    layer, shape = random_layer(seed)
    reals(lambda x: layer(x) / 7 + 1, shape, batched=seed % 4 == 0)


@pytest.mark.parametrize("seed", range(12, 18))
def test_any_geometry_on_integers(seed):
    layer, shape = random_layer(seed)
    x = np.random.default_rng(seed).integers(-5, 9, shape)
    program = compile_toy(lambda x: 2 * layer(x - 1), cy.Input(shape, -5, 8))
    assert np.array_equal(program.simulate(x), 2 * layer(x - 1))


def test_two_kernels_in_turn():
    first, second = np.array([[1, 0], [0, 0.5]]), np.array([[1, -1], [2, 0]])

    def twice(x):
        for kernel in (first, second):
            x = np.tensordot(sliding_window_view(x, (2, 2)), kernel)
        return x

    program = compile_toy(twice, cy.Input((3, 3), 0, 9, dtype=float), tolerance=TOLERANCE)
    assert abs(run(program, np.arange(1.0, 10).reshape(3, 3)).item() - 14.5) <= TOLERANCE


def test_integers_modulo_t_are_exact_under_encryption():
    kernel = np.random.default_rng(0).integers(-500, 500, (3, 2, 3, 3))
    x = np.random.default_rng(1).integers(257, size=(1, 2, 6, 6))

    def layer(x):
        return 300 * conv(x, kernel, stride=2, padding=1)

    program = compile_toy(layer, cy.Input(x.shape, modulus=257))
    assert np.array_equal(run(program, x) % 257, layer(x) % 257)


@pytest.mark.parametrize(
    "function",
    [
        lambda w: np.einsum("ocij,nchwij->nohw", weights(3, 2, 2, 2), w),
        lambda w: weights(3, 8) @ w.transpose(0, 1, 4, 5, 2, 3).reshape(2, 8, 9),
        lambda w: w.transpose(0, 2, 3, 1, 4, 5).reshape(18, 8) @ weights(8),
        lambda w: w.reshape(2, 2, 9, 4) @ weights(2, 4, 3),
        lambda w: w.mean(axis=(4, 5)),
        lambda w: w.sum(axis=(3, 5)),
        lambda w: (w * weights(2, 2)).sum(axis=(4, 5)),
        lambda w: w[..., 0, 1] * w[..., 1, 0],
        lambda w: w[:, :, [0, 0, 2]],
        lambda w: w,
    ],
)
def test_windows_serve_any_use(function):
    reals(lambda x: function(windows(x, 2)), (2, 2, 4, 4))


def test_a_border_may_have_any_value():
    def layer(x):
        padded = np.pad(x, ((0, 0), (0, 0), (1, 2), (2, 0)), constant_values=0.5)
        return conv(padded, weights(2, 2, 3, 3))

    reals(layer, (1, 2, 4, 4))


def test_each_output_has_the_range_of_its_own_window():
    """A corner reads 4 elements and the middle 9, which only a bound for each element tells."""
    ones = np.ones((1, 1, 3, 3), dtype=np.int64)
    program = compile_toy(
        lambda x: conv(x, ones, padding=1)[0, 0, 0, 0], cy.Input((1, 1, 3, 3), 0, 1)
    )
    ctx, _ = program.plan.keygen()
    assert program(ctx.encrypt(ones)).range == (0, 4)


def test_batch_norms_scalings_and_pools_take_no_level():
    scale, shift = weights(4, 1, 1) + 2, weights(4, 1, 1, seed=1)

    def network(x):
        x = conv((x - 0.3) / 0.7, weights(4, 2, 3, 3), padding=1) + 0.1
        x = ((x - shift) / np.sqrt(scale) * 1.5 + shift) ** 2
        return conv(windows(x, 2, stride=2).mean(axis=(4, 5)), weights(4, 4, 3, 3), padding=1)

    assert levels(reals(network, (1, 2, 8, 8))) == 3


def test_strided_layers_stay_dense_and_residual_sums_move_nothing():
    def block(x):
        y = conv(x, weights(16, 4, 3, 3), stride=2, padding=1) ** 2
        return conv(y, weights(16, 16, 3, 3), padding=1) + conv(x, weights(16, 4, 1, 1), stride=2)

    program = reals(block, (1, 4, 8, 8))
    (result,) = program._data.executable.results
    assert result.layout.is_full
    assert levels(program) == 3
    # With a gap of 2, the rows and the columns of 3 x 3 taps each come from 7 offsets.
    assert diagonals(program) <= 4 * (4 * 4 + 7 * 7 + 2 * 2)


@pytest.mark.parametrize("sign", [1, -1])
def test_a_shortcut_that_is_padded_with_channels_joins_the_other_term(sign):
    def block(x):
        shortcut = np.pad(x[:, :, ::2, ::2], ((0, 0), (2, 2), (0, 0), (0, 0)))
        terms = [shortcut, conv(x, weights(8, 4, 3, 3), stride=2, padding=1)][::sign]
        return (terms[0] + terms[1]) ** 2

    program = reals(block, (1, 4, 8, 8))
    assert program._data.executable.results[0].layout.is_full
    assert levels(program) == 2


def test_channels_fill_the_gaps_of_an_odd_stride():
    program = reals(lambda x: conv(x, weights(9, 1, 3, 3), stride=3), (2, 1, 15, 15))
    (result,) = program._data.executable.results
    assert (result.layout.count, result.layout.period) == (1, 2 * 16 * 16)


def test_too_many_windows_are_refused():
    with pytest.raises(cy.EncodingError, match="Work on it in parts"):
        compile_toy(lambda x: sliding_window_view(x, 2**18).sum(axis=1), cy.Input(2**19, 0, 1))


def test_a_large_batch_takes_no_rotation():
    def layer(x):
        return conv(x, weights(2, 1, 3, 3), stride=2, padding=1) ** 2

    assert not steps_of(reals(layer, (4096, 1, 4, 4), batched=True)).shifts


def test_windows_are_not_written_out():
    program = reals(lambda x: conv(x, weights(1, 1, 5, 5), padding=2), (1, 1, 8, 8))
    assert "convolution(" in str(program.graph)
    assert not {"take", "concatenate"} & set(re.findall(r"= (\w+)\(", str(program.graph)))


def test_a_stored_network_on_samples_checks_its_ranges():
    kernels = [weights(2, 2, 3, 3, seed=i) for i in range(4)]

    def network(x):
        for kernel in kernels:
            x = np.tanh(conv(x, 4 * kernel, padding=1))
        return x.reshape(len(x), -1) @ weights(32, 3)

    samples = np.random.default_rng(0).uniform(-1, 1, (40, 2, 4, 4))
    given = cy.Input((2, 2, 4, 4), -50, 50, dtype=float, batched=True)
    compiled = compile_toy(network, given, tolerance=0.01, samples=samples)
    program = cy.loads(cy.dumps(compiled), allow_insecure=True)
    assert np.abs(run(program, samples[:3]) - network(samples[:3])).max() <= 0.01
    with pytest.raises(cy.RangeError):
        program.simulate(50 * samples[:1])
