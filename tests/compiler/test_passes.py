"""What the passes achieve, by the parameters and the operations that are left."""

import functools
import operator

import numpy as np
import pytest

import cyclotome as cy
from cyclotome._base.facade import data_of
from support import run_program

BYTES = cy.Input(100, 0, 255)
RANDOM = np.random.default_rng(0)


def counts(program):
    """The operations under one plaintext modulus."""
    plan = data_of(program.plan)
    return {name: count // len(plan.components) for name, count in plan.counts.items()}


def test_an_unused_value_costs_nothing():
    def wasteful(x):
        x**16
        return x * x

    alone, beside = cy.compile(lambda x: x * x, BYTES), cy.compile(wasteful, BYTES)
    assert beside.plan == alone.plan
    assert beside.cost == alone.cost


def test_a_chain_of_products_is_balanced():
    def chain(*vs):
        return functools.reduce(operator.mul, vs)

    program, values = cy.compile(chain, *[cy.Input(4, -3, 3)] * 8), RANDOM.integers(1, 4, (8, 4))
    assert program.plan.params.depth == 3
    assert np.array_equal(run_program(program, *values), values.prod(axis=0))


def test_a_sum_of_products_is_relinearized_once():
    def ring(a, b, c, d):
        return a * b + b * c + c * d + d * a

    program, values = cy.compile(ring, *[BYTES] * 4), RANDOM.integers(0, 256, (4, 100))
    assert counts(program)["relinearizations"] == 1
    assert np.array_equal(run_program(program, *values), ring(*values))


@pytest.mark.parametrize(
    "function",
    [
        lambda x, a, b: x @ a @ b,
        lambda x, a, b: b @ (a @ x),
        lambda x, a, b: ((x - a[0]) * b[0] @ a + 7) @ b * a[1],
    ],
)
def test_plain_matrices_and_scales_are_folded(function):
    (a, b), x = RANDOM.integers(-9, 9, (2, 20, 20)), RANDOM.integers(0, 256, 20)
    program = cy.compile(lambda x: function(x, a, b), cy.Input(20, 0, 255))
    assert (program.graph.count("matmul_plain"), program.plan.params.depth) == (1, 1)
    assert np.array_equal(run_program(program, x), function(x, a, b))


def test_the_scores_of_an_encrypted_database_come_in_a_small_reply():
    database, query = RANDOM.integers(-127, 128, (1000, 384)), RANDOM.integers(-127, 128, 384)
    inputs = cy.Input(database.shape, -127, 127), cy.Input(384, -127, 127)
    program = cy.compile(operator.matmul, *inputs)
    ctx, sk = program.plan.keygen()
    reply = program(ctx.encrypt(database, input=0), ctx.encrypt(query, input=1))
    assert len(cy.dumps(reply)) < 300_000
    assert np.array_equal(sk.decrypt(reply), database @ query)


def test_each_element_has_its_own_range():
    def function(table):
        return table[:, 0] ** 2 + table[:, 1], cy.less(table[:, 0], 65)

    program = cy.compile(function, cy.Input((3, 2), 0, [120, 10**6]))
    ctx, sk = program.plan.keygen()
    total, is_young = program(ctx.encrypt([[0, 5], [64, 10**6], [120, 0]]))
    assert total.range == (0, 120**2 + 10**6)
    assert sk.decrypt(total).tolist() == [5, 64**2 + 10**6, 120**2]
    assert sk.decrypt(is_young).tolist() == [1, 1, 0]


def test_terms_that_cancel_and_values_that_repeat():
    program = cy.compile(lambda a, b: (a * b + a) - b * a, BYTES, BYTES)
    assert counts(program) == {}
    assert program.graph.endswith("return v0")


def test_the_graph_prints():
    def f(x):
        return x * 2 * 3

    line = f"# f (test_passes.py, line {f.__code__.co_firstlineno + 1})"
    assert cy.compile(f, cy.Input(4, 0, 9)).graph.splitlines()[:2] == [
        "v0 = input(0): (4,) in (0, 9)",
        f"v1 = multiply_plain(v0, 6): (4,) in (0, 54)  {line}",
    ]


def squarings(x, count=130):
    for _ in range(count):
        x = x * x + 1
    return x


def wanted_squarings(values):
    return functools.reduce(lambda x, _: (x * x + 1) % 257, range(130), values)


def test_as_few_bootstraps_as_the_parameters_allow():
    program = cy.compile(squarings, cy.Input(16, modulus=257))
    params = program.plan.params
    assert (params.security, params.bootstrap) == (128, "thin")
    assert program.cost.bootstraps == -(-130 // params.depth) - 1
    assert np.array_equal(program.simulate(np.arange(16)) % 257, wanted_squarings(np.arange(16)))


@pytest.mark.parametrize("security", [None, pytest.param(128, marks=pytest.mark.slow)])
def test_a_program_with_bootstraps_runs(security):
    program = cy.compile(squarings, cy.Input(16, modulus=257), security=security)
    program = cy.loads(cy.dumps(program), allow_insecure=True)
    assert np.array_equal(
        run_program(program, np.arange(16)) % 257, wanted_squarings(np.arange(16))
    )


def test_exact_integers_are_bootstrapped_too():
    def flip_often(bit):
        for _ in range(105):
            bit = 1 - bit * bit
        return bit

    program = cy.compile(flip_often, cy.Input(2, 0, 1), security=None)
    assert program.cost.bootstraps > 0
    assert run_program(program, [0, 1]).tolist() == [1, 0]


@pytest.mark.parametrize(
    ("function", "rotations"),
    [
        (lambda x, index: x.reshape(-1)[index].sum(), 9),
        (lambda x, index: x[index % 64].sum(axis=0), 6),
        (lambda x, index: x[:, index[:40] % 8].sum(axis=1), 3),
        (lambda x, index: x.reshape(-1)[index.reshape(20, 30)].sum(axis=1), None),
    ],
)
def test_the_sum_of_repeated_elements_moves_none(function, rotations):
    rng = np.random.default_rng(0)
    index, values = rng.integers(0, 512, 600), rng.integers(-3, 4, (64, 8))
    program = cy.compile(lambda x: function(x, index), cy.Input((64, 8), -3, 3))
    assert rotations is None or counts(program).get("rotations", 0) <= rotations
    assert np.array_equal(run_program(program, values), function(values, index))
