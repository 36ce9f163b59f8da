"""What the engine refuses: imprecise or overflowing results, and bad arguments."""

import math

import numpy as np
import pytest

import cyclotome as cy
from cyclotome import _core
from support.ckks import SLOTS, Bench, bench_for, side


@pytest.fixture(scope="module")
def bench():
    return Bench(depth=1)


def test_a_result_past_the_tolerance_is_refused(bench):
    x = bench.encrypt([0.0], 2**-20)
    largest = math.floor(1e-6 / x.state.error_bound)
    assert bench.combine([x], [largest // 2]).state.error_bound <= 1e-6
    with pytest.raises(
        cy.NoiseBudgetError, match=r"could be off by .* Raise spare_bits from 20 by"
    ):
        bench.combine([x], [2 * largest])


def test_a_result_is_refused_just_where_it_could_overflow():
    bench = Bench(q_bits=[60, 40], tolerance=0.1)
    x = bench.encrypt([1.0])
    x = bench.multiply(x, x)
    room = 2 ** bench.context.room(x.ciphertext)
    bench.combine([x], [math.floor(room)])
    with pytest.raises(cy.NoiseBudgetError, match="could overflow"):
        bench.combine([x], [math.floor(room) + 1])
    wrapped = bench.context.unguarded().weighted_sum([x.ciphertext], [math.floor(room) + 2])
    assert bench.secret.raw_slots(wrapped).real.max() < 0


def test_every_product_needs_a_level_and_only_a_mask_takes_the_reserved_one(bench):
    x = bench.multiply(bench.random(), bench.random(1))
    ones = bench.encode(np.array([1.0, 0.0]))
    calls = {
        "inner_product": [[x], [x], None],
        "tensor": [[x], [x]],
        "weighted_sum": [[x], [0.5]],
        "weighted_sums": [[x], np.array([[0.5]]), None],
        "plain_sum": [[x], [ones]],
        "linear_maps": [[x], [(0, 1)], [[([(0, ones)], 1, 0)]], None],
        "drop_to_level": [x, 2],
    }
    for engine, field in ((bench.context, "ciphertext"), (bench.simulator, "state")):
        for name, arguments in calls.items():
            with pytest.raises(cy.NoiseBudgetError, match="no level left"):
                getattr(engine, name)(*side(arguments, field))
    masked = bench.run(x.exact * np.resize([1, 0], SLOTS), "mask", x, ones)
    assert bench.combine([masked, x], [2, 1]).state.level == 2
    with pytest.raises(cy.NoiseBudgetError, match="no level left"):
        bench.context.mask(masked.ciphertext, ones)


def test_without_the_guard_the_reserved_level_takes_plain_products_alone(bench):
    free, x = bench.context.unguarded(), bench.keep("drop_to_level", bench.random(), 1)
    half = free.rescale(free.weighted_sum([x.ciphertext], [0.5]))
    assert np.abs(bench.secret.decrypt(half) - x.exact / 2).max() <= half.error_bound
    with pytest.raises(cy.NoiseBudgetError, match="multiplies no ciphertexts"):
        free.tensor([x.ciphertext], [x.ciphertext])
    with pytest.raises(cy.NoiseBudgetError, match="no level left"):
        free.weighted_sum([half], [0.5])


def test_proved_bounds_come_back_under_the_guard(bench):
    free, x = bench.context.unguarded(), bench.random().ciphertext
    large = free.weighted_sum([x], [2**80])
    same = free.add(free.add(large, x, False), large, True)
    with pytest.raises(cy.NoiseBudgetError):
        bench.context.with_bounds(same, same.magnitude, same.error, True)
    proved = bench.context.with_bounds(same, 1, x.error, True)
    assert proved.error_bound == x.error_bound
    assert np.array_equal(proved.residues(), x.residues())


def test_the_simulator_records_what_the_guard_would_refuse(bench):
    simulator = _core.make_ckks_simulator(bench.params)
    x = simulator.state(2, 1, 1e-9)
    simulator.unguarded().weighted_sum([x], [2**200])
    assert (simulator.min_budget, simulator.min_room) == (math.inf, math.inf)
    assert simulator.cost > 0
    y = simulator.weighted_sum([x], [2**200])
    assert simulator.min_budget == pytest.approx(simulator.limit(y) - y.bound)
    assert simulator.min_room == simulator.room(y) < 0


def test_huge_scalars_leave_finite_bounds():
    bench = Bench(depth=1, guard=False)
    x = bench.random().ciphertext
    for scalar in (1.7e308 + 1.7e308j, 1e308, 0):
        x = bench.context.weighted_sum([x], [scalar])
        assert math.isfinite(x.magnitude + x.error_bound)
        bench.secret.decrypt(bench.context.compact(bench.context.rerandomize(x, 2**62)))


def test_hiding_rounds_bounds_up_only_as_far_as_the_guard_admits(bench):
    x = bench.keep("drop_to_level", bench.random(), 1).ciphertext
    bounds = set()
    for error in (3.0e-7, 3.1e-7, 4.4e-7):
        hidden = bench.context.hide_operands(bench.context.with_bounds(x, 0.7, error, True))
        assert error < hidden.error
        assert hidden.error_bound == pytest.approx(31 / 32 * 1e-6)
        bounds.add((hidden.magnitude, hidden.error))
    assert len(bounds) == 1

    # Here float64's precision keeps the magnitude below a power of two.
    top = bench.random().ciphertext
    pairs = [(4.4e9, 1.1e-7), (4.41e9, 1.11e-7)]
    hidden = [bench.context.hide_operands(bench.context.with_bounds(top, *y, True)) for y in pairs]
    ((magnitude, _),) = {(y.magnitude, y.error) for y in hidden}
    assert magnitude == 1.5 * 2**32

    x = bench.context.mask(x, bench.encode(np.ones(1)))
    largest = 0.999 * 2 ** bench.context.room(x)
    hidden = bench.context.hide_operands(bench.context.with_bounds(x, largest, 1e-12, True))
    assert hidden.magnitude > largest
    assert bench.context.room(hidden) > 0


@pytest.mark.parametrize("engine", ["context", "simulator"])
def test_bad_arguments_are_errors(bench, engine):
    x = bench.random()[engine == "simulator"]
    engine, plain = getattr(bench, engine), bench.encode(np.ones(1))
    calls = [
        ("weighted_sum", [], []),
        ("weighted_sum", [x], []),
        ("weighted_sum", [None], [1]),
        ("weighted_sum", [x], [math.nan]),
        ("add_scalar", x, complex(0, math.inf)),
        ("weighted_sums", [x, x], np.ones(3), None),
        ("weighted_sums", [], np.ones(0), None),
        ("weighted_sums", [x], np.array([math.inf]), None),
        ("plain_sum", [x], [None]),
        ("plain_sum", [x, x], [plain]),
        ("tensor", [], []),
        ("inner_product", [x], [x, x], None),
        ("with_bounds", x, math.nan, 0, True),
        ("with_bounds", x, 1, -1, True),
        ("linear_maps", [], [], [], None),
        ("linear_maps", [x], [(1, 1)], [[([], 1, 0)]], None),
        ("linear_maps", [x], [(0, 1)], [[([(1, plain)], 1, 0)]], None),
        ("linear_maps", [x], [(0, 1)], [[([(0, None)], 1, 0)]], None),
        ("linear_maps", [x], [(0, 1)], [[([], 5, 0), ([], 1, 0)]], None),
    ]
    for name, *arguments in calls:
        with pytest.raises((ValueError, cy.EncodingError)):
            getattr(engine, name)(*arguments)
    with pytest.raises(cy.NoiseBudgetError):
        engine.drop_to_level(x, 2**63)
    with pytest.raises(cy.KeyMismatchError, match="n=8"):
        engine.plain_sum([x], [_core.make_ckks_encoder(8).encode(np.ones(1), 1)])


def test_values_of_other_parameters_are_refused(bench):
    other = bench_for("plain")
    x = other.keep("drop_to_level", other.random(), 4)
    with pytest.raises(cy.KeyMismatchError):
        bench.context.rescale(x.ciphertext)
    with pytest.raises(ValueError, match="belongs to its simulator"):
        bench.simulator.rescale(x.state)
    for arguments in [(5, 1, 0), (0, 1, 0, 3), (1, 1, 0, 4), (0, math.nan, 0)]:
        with pytest.raises(ValueError, match="can have"):
            bench.simulator.state(*arguments)


def test_missing_keys_are_named(bench):
    x = bench.random().ciphertext
    with pytest.raises(cy.MissingKeyError):
        bench.context.automorphisms(x, [3], None)
    public = bench.context.for_encryption()
    with pytest.raises(cy.MissingKeyError):
        public.inner_product([x], [x], None)
    assert public.compact(public.tensor([x], [x])).parts == 3
