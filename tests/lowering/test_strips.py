"""Batches of rows in strips of columns, times plain matrices."""

import numpy as np
import pytest

import cyclotome as cy
from cyclotome._base.facade import data_of
from cyclotome._engine.hypercube import Hypercube
from cyclotome._ir.builder import Setting, build
from cyclotome._ir.layout import Layout
from cyclotome._ir.packed import Packed
from cyclotome._ir.program import vectors_of
from cyclotome._lowering.strips import layout_in_strips, strips_times_plain
from cyclotome._runtime.executor import Executor
from cyclotome._runtime.machines.clear import ClearRealMachine

CUBE = Hypercube.of_complex_slots(128)


def in_strips(shape, width):
    row, column = np.indices(shape)
    return Layout(column // width * CUBE.size + row * width + column % width, CUBE.size, CUBE.size)


@pytest.mark.parametrize("padding", [0, None])
@pytest.mark.parametrize(
    ("rows", "width", "inner", "outer"),
    [(8, 8, 24, 16), (5, 8, 9, 3), (3, 16, 50, 37), (32, 2, 7, 5), (2, 32, 33, 8)],
)
def test_a_product_in_the_clear(rows, width, inner, outer, padding):
    random = np.random.default_rng(rows)
    values, weights = random.normal(size=(rows, inner)), random.normal(size=(inner, outer))
    weights[:, width : 2 * width] = 0
    layout = in_strips(values.shape, width)
    blocks = layout.scatter(values)
    if padding is None:
        blocks += random.normal(size=blocks.shape) * (1 - layout.scatter(np.ones(())))
    program = build(
        lambda builder, x: strips_times_plain(builder, x, weights),
        [Packed(tuple(blocks), layout, padding)],
        Setting(CUBE, planned=True, compiled=True),
    )
    outputs = Executor([ClearRealMachine(CUBE)]).run(program, [(x,) for x in blocks], lambda: None)
    result, slots = program.result, [x for (x,) in outputs]
    assert np.allclose(result.layout.collect(slots), values @ weights)
    assert result.padding is None or np.allclose(slots, result.layout.scatter(values @ weights))
    assert result.padding == 0 or padding is None
    assert {x.period for step in program.steps for x in vectors_of(step)} == {width}


@pytest.mark.parametrize(("pick", "classes"), [(np.argmax, 2), (np.argmin, 7), (np.argmax, 10)])
def test_the_best_of_a_layer_s_scores(pick, classes):
    random = np.random.default_rng(classes)
    weights, values = random.integers(-3, 4, (4, classes)) / 2, random.integers(-2, 3, (16, 4))
    given = cy.Input(values.shape, -2, 2, dtype=float)
    program = cy.compile(lambda x: pick(x @ weights, axis=1), given, tolerance=0.4, security=None)
    assert np.array_equal(program.simulate(values), pick(values @ weights, axis=1))


def test_only_a_large_ring_has_several_columns_in_a_block():
    def blocks(n):
        return layout_in_strips((1000, 784), 128, Hypercube.of_complex_slots(n)).count

    assert (blocks(8192), blocks(65536)) == (784, 25)


def test_two_layers_on_more_rows_than_a_batch():
    random = np.random.default_rng(0)
    first, second = random.normal(size=(200, 110)) / 100, random.normal(size=(110, 40))
    values = random.uniform(0, 1, (130, 200))

    def network(x):
        return (x @ first + 0.5) ** 2 @ second

    given = cy.Input((100, 200), 0, 1, dtype=float, batched=True)
    program = cy.compile(network, given, tolerance=1e-3, security=None)
    steps = data_of(program).executable.program.steps
    assert max(x.period for step in steps if step.name == "plain_sum" for x in step.argument) < 100
    stored = cy.loads(cy.dumps(program), allow_insecure=True)
    ctx, sk = program.plan.keygen(insecure_seed=0)
    reply = stored(ctx.encrypt(values))
    assert np.abs(sk.decrypt(reply) - network(values)).max() <= reply.error_bound <= 1e-3
