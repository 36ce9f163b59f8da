"""The simulator gives each step the engine's own state, and foresees the guard."""

import contextlib
import inspect

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import cyclotome as cy
from cyclotome._base.facade import data_of
from cyclotome._engine import native
from cyclotome._engine.protocol import Engine
from support import toy_keys, variants

T = 257**2
MATRIX = np.array([[0, 0], [-3, T - 70], [0, 1]])
# Each takes an engine, two of its values and a plaintext.
STEPS = {
    "add": lambda e, x, y, p: e.add(x, y, False),
    "add_plain": lambda e, x, y, p: e.add_plain(x, p, False),
    "add_scalar": lambda e, x, y, p: e.add_scalar(x, 1000),
    "multiply_plain": lambda e, x, y, p: e.multiply_plain(x, p),
    "weighted_sum": lambda e, x, y, p: e.weighted_sum([x, x], [3, T - 70]),
    "weighted_sums": lambda e, x, y, p: e.weighted_sums([x, x], MATRIX, None)[1],
    "plain_sum": lambda e, x, y, p: e.plain_sum([e.drop_before_product(x)] * 2, [p, p]),
    "inner_product": lambda e, x, y, p: e.inner_product([x, y], [y, y], None),
    "inner_product_then_drop": lambda e, x, y, p: e.inner_product_then_drop([x], [y], None),
    "drop_to_level": lambda e, x, y, p: e.drop_to_level(x, 2),
    "drop_before_product": lambda e, x, y, p: e.drop_before_product(x),
    "automorphisms": lambda e, x, y, p: e.automorphisms(x, [5, 25], None)[1],
    "linear_maps": lambda e, x, y, p: e.linear_maps([x, x], BABIES, two_maps(p), None)[1],
    "compact": lambda e, x, y, p: e.compact(x),
    "rerandomize": lambda e, x, y, p: e.rerandomize(x, 9),
    "raise_bound": lambda e, x, y, p: e.raise_bound(x, x.bound + 0.5),
    "hide_trivial": lambda e, x, y, p: e.hide_trivial(x),
    "hide_operands": lambda e, x, y, p: e.hide_operands(x),
}
MANUAL_STEPS = {
    "drop_to_best_modulus": lambda e, x, y, p: e.drop_to_best_modulus(x),
    "switch_like": lambda e, x, y, p: e.switch_like(y, x),
    "manual_inner_product": lambda e, x, y, p: e.manual_inner_product([x], [y], True),
    "manual_linear_maps": lambda e, x, y, p: e.manual_linear_maps(
        [x, x], BABIES, two_maps(p), True, None
    )[0],
    "sum_across_levels": lambda e, x, y, p: e.sum_across_levels([x, y], [2, 5], False),
}

BABIES = [(0, 1), (0, 5), (1, 25)]


def two_maps(p):
    return [[([(0, p), (1, p)], 1, 0)], [([(1, p)], 5, 1), ([(0, p), (2, p)], 1, 0)]]


def programs(steps):
    operands = st.integers(0, 20)
    return st.lists(st.tuples(st.sampled_from(sorted(steps)), operands, operands), max_size=12)


def start(scheme, **options):
    """Both engines, a fresh value of each, and a plaintext."""
    keys = data_of(toy_keys(scheme, T, 4, n=32, **options)[0])
    plaintext = keys.encoder.encode_slots(np.arange(32), worst_case_norm=True)
    fresh = keys.native.with_worst_case_bound(keys.native.encrypt(plaintext))
    simulator = native.make_simulator(keys.params.native)
    return keys.native, simulator, (fresh, simulator.encrypt()), plaintext


def compare(program, scheme, **options):
    engine, simulator, fresh, plaintext = start(scheme, **options)
    values = [fresh]
    for name, i, j in program:
        step = (STEPS | MANUAL_STEPS)[name]
        (x, x_state), (y, y_state) = values[-1 - i % len(values)], values[j % len(values)]
        try:
            result = step(engine, x, y, plaintext)
        except cy.NoiseBudgetError:
            with contextlib.suppress(cy.NoiseBudgetError):
                step(simulator, x_state, y_state, plaintext)
                assert simulator.min_budget <= 0
            return
        state = step(simulator, x_state, y_state, plaintext)
        assert (state.bound, state.stage) == (result.bound, result.stage), name
        assert simulator.moduli(state) == result.moduli
        assert simulator.limit(state) == engine.limit(result)
        values.append((result, state))


@settings(max_examples=300)
@given(variant=variants, program=programs(STEPS))
def test_each_step_has_the_same_state(variant, program):
    scheme, options = variant
    compare(program, scheme, **options)


@settings(max_examples=100)
@given(program=programs(STEPS | MANUAL_STEPS), packed=st.booleans())
def test_so_has_each_step_with_manual_modulus_switching(program, packed):
    compare(program, "bgv", modulus_switching="dynamic", packed_levels=packed)


def test_so_has_a_division_of_t():
    engine, simulator, (x, state), _ = start("bgv")
    quotient, state = engine.divide(x, 257), simulator.divide(state, 257)
    assert (state.bound, state.stage) == (quotient.bound, quotient.stage)
    assert (
        simulator.limit(state) == engine.limit(quotient) == pytest.approx(engine.limit(x) + 8, 0.01)
    )


def test_every_step_of_the_protocol_is_compared():
    methods = {name for name, _ in inspect.getmembers(Engine, inspect.isfunction) if name[0] != "_"}
    assert methods == {*STEPS, *MANUAL_STEPS, "divide", "limit"}
