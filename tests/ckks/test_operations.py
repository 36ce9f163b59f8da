"""Each operation against NumPy and the simulator, on every kind of chain."""

import itertools

import numpy as np
import pytest

from cyclotome import _core
from support.ckks import CHAINS, CONJUGATION, SLOTS, Bench, bench_for


@pytest.fixture(params=CHAINS)
def bench(request):
    return bench_for(request.param)


def at_every_stage(bench):
    """Powers of one input: rescaled, in three parts, and relinearized."""
    values = [x := bench.random()]
    for _ in range(3):
        product = bench.run(values[-1].exact * x.exact, "tensor", [values[-1]], [x])
        values += [product, bench.keep("relinearize", product), bench.keep("rescale", product)]
    return values


def test_products_go_down_stage_by_stage(bench):
    found = [(x.state.stage, x.state.parts) for x in at_every_stage(bench)]
    assert found[:7] == [(0, 2), (1, 3), (1, 2), (2, 2), (3, 3), (3, 2), (4, 2)]


def test_a_sum_goes_to_the_stage_of_its_lowest_term(bench):
    for a, b in itertools.product(at_every_stage(bench), repeat=2):
        difference = bench.run(a.exact - b.exact, "add", a, b, True)
        assert difference.state.stage == max(a.state.stage, b.state.stage)


@pytest.mark.parametrize(
    ("scalar", "is_whole"),
    [(-3, True), (0, True), (2 - 1j, True), (0.3, False), (1 + 0.25j, False)],
)
def test_only_a_fraction_takes_a_level(bench, scalar, is_whole):
    for x in at_every_stage(bench):
        y = bench.keep("rescale", bench.combine([x], [scalar]))
        assert y.state.level == (x.state.stage + 1) // 2 + (not is_whole)
        assert y.state.is_real == (scalar.imag == 0)


def test_a_fraction_of_a_higher_term_takes_no_further_level(bench):
    values = at_every_stage(bench)
    total = bench.combine([values[-1], *values[:7]], [1, 0.5, -0.7, 1j / 3, 2, 0.1, 0, 0.9])
    assert total.state.stage == values[-1].state.stage


@pytest.mark.parametrize("period", [1, 4, SLOTS])
def test_plain_operands_meet_any_stage(bench, period):
    plain = np.exp(1j * np.arange(1, period + 1))
    plaintext, tiled = bench.encode(plain), np.resize(plain, SLOTS)
    values = at_every_stage(bench)
    for x in values:
        bench.run(x.exact - tiled, "add_plain", x, plaintext, True)
        bench.run(x.exact + 0.1 - 2j, "add_scalar", x, 0.1 - 2j)
        bench.run(x.exact * tiled, "plain_sum", [x], [plaintext])
    bench.run(sum(x.exact for x in values) * tiled, "plain_sum", values, [plaintext] * len(values))


@pytest.mark.parametrize("count", [1, 16, 35])
def test_an_inner_product_takes_operands_at_any_stages(bench, count):
    values = at_every_stage(bench)[:7]
    a, b = ([values[i * step % 7] for i in range(count)] for step in (1, 3))
    ticks = []
    exact = sum(x.exact * y.exact for x, y in zip(a, b, strict=True))
    bench.run(exact, "inner_product", a, b, ticks.append)
    assert len(ticks) == count


@pytest.mark.parametrize("scale", [1, 0.37])
@pytest.mark.parametrize("terms", [slice(0, 1), slice(1, 2), slice(1, 3), slice(0, 7)])
def test_a_matrix_times_ciphertexts(bench, terms, scale):
    xs = at_every_stage(bench)[terms]
    matrix = np.random.default_rng(1).integers(-3, 4, (5, len(xs))) * float(scale)
    bench.run(list(matrix @ [x.exact for x in xs]), "weighted_sums", xs, matrix, None)


def test_rotations_and_conjugation_work_at_any_stage(bench):
    exponents = [bench.exponent(1), bench.exponent(4), CONJUGATION]
    for x in at_every_stage(bench):
        z = bench.combine([x], [1 + 1j])
        images = [np.roll(z.exact, -1), np.roll(z.exact, -4), z.exact.conj()]
        bench.run(images, "automorphisms", z, exponents, None)


def test_linear_maps_share_their_baby_steps(bench):
    x, *_, y = at_every_stage(bench)[:6]
    a, b, c = np.random.default_rng(2).uniform(-1, 1, (3, SLOTS))
    pa, pb, pc = map(bench.encode, (a, b, c))
    babies = [(0, 1), (0, bench.exponent(1)), (1, CONJUGATION)]
    maps = [
        [([(0, pa), (1, pb)], bench.exponent(2), 1), ([(2, pc)], 1, 0)],
        [([(1, pc)], 1, 0)],
    ]
    rotated = np.roll(x.exact, -1)
    exact = [np.roll(a * x.exact + b * rotated, -2) + c * y.exact.conj(), c * rotated]
    results = bench.run(exact, "linear_maps", [x, y], babies, maps, None)
    assert {z.state.stage for z in results} == {y.state.stage + 3}


def test_dropping_reaches_every_lower_level(bench):
    last = bench.params.depth
    for x, level in itertools.product(at_every_stage(bench), range(last + 1)):
        assert bench.keep("drop_to_level", x, level).state.stage == max(x.state.stage, 2 * level)


def test_a_reply_is_small_and_has_coarse_bounds(bench):
    for x in at_every_stage(bench):
        reply = bench.keep("hide_operands", bench.keep("compact", bench.combine([x], [3])))
        assert reply.ciphertext.moduli == bench.params.levels[-1].primes
        assert reply.state.magnitude == 4
        assert np.log2(reply.state.error).is_integer()


def test_a_flood_lies_far_above_the_error(bench):
    x = bench.random()
    flooded = bench.keep("rerandomize", x, 12)
    change = bench.secret.raw_slots(bench.context.add(flooded.ciphertext, x.ciphertext, True))
    assert np.abs(change).max() > 2**12 * x.state.error


def test_a_trivial_ciphertext_is_hidden(bench):
    x = bench.random()
    zero = bench.run(x.exact**2, "tensor", [x], [x])
    zero = bench.combine([zero], [0]).ciphertext
    assert not zero.residues()[1:].any()
    for hide in (bench.context.hide_trivial, bench.context.hide_operands, bench.context.compact):
        hidden = hide(zero)
        assert hidden.parts == 2
        assert hidden.residues()[1].any()
        assert np.abs(bench.secret.decrypt(hidden)).max() <= hidden.error_bound


def test_both_encryptions_can_have_the_simulated_bound(bench):
    message = bench.encoder.encode(np.array([0.5]), 1)
    secret, planned = bench.secret.encrypt(message), bench.simulator.encrypt(message)
    assert secret.error < planned.error == bench.context.with_worst_case_bound(secret).error


def test_a_large_scale_keeps_more_than_float64_does():
    bench = bench_for("100 bits")
    assert bench.params.levels[0].log_scale > 98
    x = bench.encrypt([1 + 2**-35], 2)
    square = bench.multiply(x, x)
    rest = bench.combine([square, x, bench.encrypt([1.0])], [1, -2, 1])
    assert np.abs(bench.secret.raw_slots(rest.ciphertext) - 2**-70).max() < 2**-85


def test_scaled_constants_may_pass_64_bits():
    bench = Bench(depth=1, spare_bits=32, tolerance=1e-4)
    x = bench.encrypt([0.5])
    bench.run(3000000000.5, "add_scalar", x, 3e9)
    for scalar in (3e9, 3e9 + 0.5):
        bench.combine([x], [scalar])
        bench.run([x.exact * scalar], "weighted_sums", [x], np.array([[scalar]]), None)


@pytest.mark.parametrize("packed", [False, True])
def test_the_simulator_counts_the_transforms_that_run(packed):
    bench = Bench(depth=3, packed_levels=packed)
    x, per_transform = (
        bench.random(),
        bench.params.n * _core.ring_shape(2 * bench.params.n).transform_cost,
    )
    transforms, cost = bench.context.transforms_run, bench.simulator.cost
    bench.context.inner_product([x.ciphertext], [x.ciphertext], None)
    bench.simulator.inner_product([x.state], [x.state], None)
    counted = (bench.context.transforms_run - transforms) * per_transform
    assert counted < bench.simulator.cost - cost < 5 * counted


def test_threads_give_the_same_bits():
    def residues(threads):
        _core.set_thread_count(threads)
        bench = Bench(depth=2, n=4096, packed_levels=True)
        x = bench.random()
        y = bench.combine([bench.rotate(bench.multiply(x, x)), x], [0.5j, 1])
        return bench.keep("compact", y).ciphertext.residues()

    before = _core.thread_count()
    try:
        assert np.array_equal(residues(1), residues(3))
    finally:
        _core.set_thread_count(before)


@pytest.mark.parametrize("seed", range(30))
def test_the_bounds_hold_on_random_chains(seed):
    random = np.random.default_rng(seed)
    scales = random.uniform(25, 100, 6)
    levels = [(bits, None if random.random() < 0.6 else random.uniform(8, 100)) for bits in scales]
    chain = {"levels": levels, "last_scale_bits": random.uniform(25, 100), "magnitude_bits": 60}
    bench = Bench(**chain, depth=6, tolerance=1e20, packed_levels=bool(seed % 2), n=8 << seed % 3)
    values = [bench.encrypt([1.0]), bench.random()]
    for _ in range(25):
        a, b = (values[i] for i in random.integers(len(values), size=2))
        level = (max(a.state.stage, b.state.stage) + 1) // 2
        results = [bench.combine([a, b], [1, -1j]), bench.rotate(a), bench.keep("rescale", b)]
        if level < 6:
            results.append(bench.combine([a, b], random.uniform(-1, 1, 2).tolist()))
        if bench.params.levels[level].has_products:
            results.append(bench.run(a.exact * b.exact, "tensor", [a], [b]))
        values += [x for x in results[-2:] if x.state.magnitude + x.state.error < 2**10]
