"""Products of packed matrices, against NumPy."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import cyclotome as cy
from cyclotome._base.facade import data_of
from cyclotome._engine.hypercube import Hypercube
from cyclotome._ir.builder import Setting, build
from cyclotome._ir.layout import Layout
from cyclotome._ir.packed import Packed
from cyclotome._lowering.cannon import cannons
from cyclotome._runtime.executor import Executor
from cyclotome._runtime.machines.clear import ClearMachine
from support import run_program
from support.programs import integers

T = 65537
sides = st.integers(8, 21)


def packed(random, values, layout, is_clean):
    """Unless they are clean, the unused slots hold anything."""
    rows = layout.scatter(values)
    if not is_clean:
        rows += random.integers(0, T, rows.shape) * (1 - layout.scatter(np.ones_like(values)))
    return Packed(tuple((row,) for row in rows), layout, 0 if is_clean else None)


@settings(max_examples=60)
@given(rows=sides, inner=sides, columns=sides, n=st.sampled_from([64, 512, 4096]), data=st.data())
def test_any_stride_from_any_layouts(rows, inner, columns, n, data):
    cube, random = Hypercube.of_two_rows(n), np.random.default_rng(n)
    a, b = random.integers(0, T, (rows, inner)), random.integers(0, T, (columns, inner))
    way = data.draw(st.sampled_from(cannons(a.shape, b.shape, cube)))
    operands = []
    for values, skewed in zip((a, b), way.layouts, strict=True):
        tiled = (Layout.tiled(values.shape, n, order) for order in (None, (0, 1), (1, 0)))
        layout = data.draw(st.sampled_from([skewed, *tiled]))
        operands.append(packed(random, values, layout, data.draw(st.booleans())))

    program = build(way.multiply, operands, Setting(cube, True, True))
    inputs = [block for x in operands for block in x.blocks]
    blocks = Executor([ClearMachine(cube, T)]).run(program, inputs, lambda: None)
    layout = program.result.layout
    assert layout.is_possible
    assert np.array_equal(layout.collect([np.resize(x, n) for (x,) in blocks]), a @ b.T % T)


@pytest.mark.parametrize(
    ("function", "shapes", "levels", "key_switches"),
    [
        (lambda a, b: a @ b, [(64, 64), (64, 64)], 1, 64),
        (lambda a, b: (a + b) @ a, [(64, 64), (64, 64)], 2, 100),
        (lambda a, b, c: a @ b @ c, [(30, 27), (27, 31), (31, 20)], 3, 120),
    ],
)
def test_a_program_takes_few_key_switches_and_few_blocks(function, shapes, levels, key_switches):
    program = cy.compile(function, *(cy.Input(shape, -3, 3) for shape in shapes))
    executable = data_of(program).executable
    counts = executable.plan.counts
    assert max(executable.program.depths) == levels
    assert counts["rotations"] + counts["relinearizations"] <= key_switches
    assert executable.program.inputs == len(shapes)
    values = [integers(i, shape, -3, 3) for i, shape in enumerate(shapes)]
    assert np.array_equal(run_program(program, *values), function(*values))
