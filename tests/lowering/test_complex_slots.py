"""Every algorithm on the one row of complex slots, with floats in the clear, against NumPy."""

import functools
import operator

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cyclotome._compiler.steps.inlining import inline_calls
from cyclotome._engine.hypercube import Hypercube
from cyclotome._ir.builder import Setting, build
from cyclotome._ir.layout import Layout
from cyclotome._ir.packed import Packed
from cyclotome._ir.program import Matrix, Vector
from cyclotome._lowering import (
    elementwise,
    encrypted_matrices,
    matrices,
    moves,
    polynomials,
    replies,
    sums,
)
from cyclotome._lowering.cannon import cannons
from cyclotome._lowering.skewed import skews
from cyclotome._runtime.executor import Executor
from cyclotome._runtime.machines.clear import ClearRealMachine

EAGER = {"planned": False, "default_keys": True}
SHORTCUTS = {**EAGER, "spare_levels": 2}
COMPILED = {"planned": True, "compiled": True, "spare_levels": 2}
ORDERS = [(None, 0), ((0, 1), 0), ((1, 0), 0), ((1, 0), 1)]


class Slots:
    """So many slots, under one setting."""

    def __init__(self, n, options):
        self.n, self.cube = n, Hypercube.of_complex_slots(2 * n)
        self.setting = Setting(self.cube, **options)
        self.random = np.random.default_rng(n)

    def __repr__(self):
        return repr(self.setting)

    def reals(self, *shape):
        return self.random.uniform(-1, 1, shape)

    def pack(self, values, layout=None, is_clean=True):
        """Unless they are clean, the unused slots hold anything."""
        layout = layout or Layout.dense(values.shape, self.n)
        rows = layout.scatter(values)
        if not is_clean:
            rows += self.reals(*rows.shape) * (1 - layout.scatter(np.ones_like(values)))
        blocks = tuple((np.resize(row, self.n),) for row in rows)
        return Packed(blocks, layout, 0 if is_clean else None)

    def matrix(self, data, rows, columns):
        """Draw a layout and a view. Return the values, and the array that holds them."""
        step = data.draw(st.sampled_from([1, 1, -1, 2]))
        values = self.reals(rows * abs(step), columns)
        layout = Layout.tiled(values.shape, self.n, *data.draw(st.sampled_from(ORDERS)))
        x = self.pack(values, layout, data.draw(st.booleans()))
        return values[::step], x.view(x.places[::step])

    def check(self, expected, algorithm, *operands, **options):
        """Check the elements in every period, the padding and the depth. Return the program."""
        program = build(functools.partial(algorithm, **options), operands, self.setting)
        inputs = [block for x in operands for block in x.blocks]
        outputs = Executor([ClearRealMachine(self.cube)]).run(program, inputs, lambda: None)
        layout, padding = program.result.layout, program.result.padding
        assert layout.is_possible
        assert layout.shape == expected.shape
        assert padding in (0, None)
        periods = np.reshape([x for (x,) in outputs], (layout.count, -1, layout.period))
        errors = np.abs(periods - layout.scatter(expected)[:, None]).max(axis=1)
        assert (errors if padding == 0 else layout.collect(errors)).max() < 1e-10
        inlined = inline_calls(program)
        assert max(inlined.depths[wire] for wire in inlined.outputs) <= program.depth
        return program

    def times_plain(self, values, x, weights):
        flat = Vector.of(weights.size, weights.ravel())
        return self.check(values @ weights, matrices.times_plain, x, weights=flat)


modes = st.sampled_from([EAGER, SHORTCUTS, {"planned": True}, COMPILED])
any_slots = st.builds(Slots, st.sampled_from([8, 32, 256]), modes)
sides = st.integers(1, 13)
operations = st.sampled_from([operator.add, operator.sub, operator.mul])


def key_switches(program):
    return sum(len(x.outputs) for x in inline_calls(program).steps if x.name == "rotate")


def test_floats_and_integers_with_the_same_bytes_differ():
    floats = np.array([[0.5, 3.0]])
    integers = floats.view(np.int64)
    assert Matrix.of(floats) != Matrix.of(integers)
    assert Vector.of(2, floats[0]) != Vector.of(2, integers[0])
    assert Vector.of(2, floats[0].astype(np.float32)).expand(4).tolist() == [0.5, 3, 0.5, 3]


@settings(max_examples=60)
@given(any_slots, sides, sides, operations, st.data())
def test_arithmetic_that_broadcasts(slots, rows, columns, operation, data):
    shape = data.draw(st.sampled_from([(rows, columns), (1, columns), (rows, 1), (1, 1)]))
    (a, x), (b, y) = slots.matrix(data, rows, columns), slots.matrix(data, *shape)
    if operation is operator.mul:
        slots.check(a * b, elementwise.products, x, y)
    else:
        slots.check(operation(a, b), elementwise.add, x, y, operation=operation)
    slots.check(operation(a, b), elementwise.with_plain, x, operation=operation, y=b)
    for c in (0.0, 0.3, -2.0):
        program = slots.check(operation(a, c), elementwise.with_scalar, x, operation=operation, y=c)
        assert program.depth == (operation is operator.mul and c == 0.3)
        assert x.padding is None or program.result.padding == 0


@settings(max_examples=60)
@given(any_slots, sides, st.integers(1, 40), st.data())
def test_sums_and_moves(slots, rows, columns, data):
    a, x = slots.matrix(data, rows, columns)
    slots.check(a.sum(axis=1), sums.row_sums, x)
    slots.check(a, replies.gather, x)
    index = slots.random.integers(0, a.size, 2 * rows)
    slots.check(a.flat[index], moves.take, x, places=x.layout.with_places(x.places.flat[index]))


@pytest.mark.parametrize("shape", [(32, 64), (40, 50)])
@pytest.mark.parametrize("reorder", [np.transpose, np.flip])
def test_a_large_move_takes_stages(shape, reorder):
    programs = []
    for slots in (Slots(2048, EAGER), Slots(2048, SHORTCUTS)):
        x = slots.pack(a := slots.reals(*shape))
        places = x.layout.with_places(reorder(x.places))
        programs.append(slots.check(reorder(a), moves.take, x, places=places))
    assert programs[0].depth == 1 < programs[1].depth
    assert 2 * programs[1].cost < programs[0].cost


def test_a_reply_nests_its_blocks():
    slots, random = Slots(256, COMPILED), np.random.default_rng(0)
    starts = np.arange(12)[:, None] * 256 + random.integers(0, 200, (12, 1))
    x = slots.pack(a := slots.reals(12, 3), Layout(starts + np.arange(0, 30, 10), 256, 256), False)
    assert slots.check(a, replies.gather, x).result.layout.count == 1


@settings(max_examples=60)
@given(any_slots, sides, sides, sides, st.data())
def test_plain_matrices(slots, rows, inner, outer, data):
    slots.times_plain(*slots.matrix(data, rows, inner), slots.reals(inner, outer))


@pytest.mark.parametrize(("inner", "outer"), [(20, 3), (50, 1), (37, 5), (100, 7)])
def test_rows_that_a_block_cuts(inner, outer):
    slots = Slots(512, SHORTCUTS)
    x = slots.pack(a := slots.reals(5000 // inner, inner))
    program = slots.times_plain(a, x, slots.reals(inner, outer))
    assert program.has_shortcut
    assert program.depth == 1


@pytest.mark.parametrize(("inner", "outer", "diagonals"), [(96, 1000, 384), (190, 700, 576)])
def test_a_vector_in_pieces_wastes_no_diagonals(inner, outer, diagonals):
    slots = Slots(256, COMPILED)
    a = slots.reals(1, inner)
    x = slots.pack(a, matrices.layout_in_pieces(a.shape, outer, slots.cube))
    program = slots.times_plain(a, x, slots.reals(inner, outer))
    assert sum(len(x.inputs) for x in program.steps if x.name == "plain_sum") == diagonals
    assert program.result.layout.is_dense
    assert len(program.shifts) <= 18


@pytest.mark.parametrize(("weights", "levels"), [([[2.0], [-3.0]], 0), ([[2.0], [0.5]], 1)])
@pytest.mark.parametrize("repeats", [1, 40])
def test_only_fractions_take_a_level(weights, levels, repeats):
    slots, weights = Slots(32, EAGER), np.tile(weights, (repeats, repeats))
    a = slots.reals(32, len(weights))
    x = slots.pack(a, Layout.tiled(a.shape, 32, (1, 0), apart=1))
    program = slots.times_plain(a, x, weights)
    assert program.depth == max(program.depths) == levels
    assert [x.name for x in program.steps] == ["weighted_sum" + "s" * (repeats > 1)]


@settings(max_examples=20)
@given(any_slots, sides, sides, sides, st.data())
def test_encrypted_matrices(slots, rows, inner, columns, data):
    (a, x), (b, y) = slots.matrix(data, rows, inner), slots.matrix(data, columns, inner)
    slots.check(a @ b.T, encrypted_matrices.row_products, x, y)
    slots.check(a @ a.T, encrypted_matrices.row_products, x)


@settings(max_examples=60)
@given(st.sampled_from([32, 256, 2048]), st.tuples(*[st.integers(8, 21)] * 3), st.data())
def test_skewed_and_packed_matrices(n, lengths, data):
    slots, (rows, inner, columns) = Slots(n, COMPILED), lengths
    a, b = slots.reals(rows, inner), slots.reals(columns, inner)
    ways = data.draw(st.sampled_from([skews, cannons]))(a.shape, b.shape, slots.cube)
    way = data.draw(st.sampled_from(ways))
    assert slots.check(a @ b.T, way.multiply, *map(slots.pack, (a, b), way.layouts)).depth == 1


def test_packed_matrices_take_few_rotations():
    slots = Slots(8192, COMPILED)
    a, b = slots.reals(64, 64), slots.reals(64, 64)
    way = cannons(a.shape, b.shape, slots.cube)[0]
    program = slots.check(a @ b.T, way.multiply, *map(slots.pack, (a, b), way.layouts))
    assert key_switches(program) < 64  # fewer than one for each of the inner terms


@settings(max_examples=60)
@given(st.dictionaries(st.integers(0, 33), st.sampled_from([1.0, -2.0, 0.3]), min_size=1))
def test_a_polynomial_takes_the_least_depth(terms):
    slots = Slots(8, EAGER)
    x = slots.pack(a := slots.reals(5))
    expected = sum(c * a**k for k, c in terms.items())
    options = {"polynomial": polynomials.Polynomial(terms), "padding": terms.get(0, 0)}
    program = slots.check(expected, polynomials.evaluate, x, **options)
    factors = max((k + (c == 0.3) for k, c in terms.items() if k), default=1)
    assert program.depth == np.ceil(np.log2(factors))
    assert program.result.padding == 0
