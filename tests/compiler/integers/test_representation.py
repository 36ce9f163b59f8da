"""Comparisons of integers in programs, and the forms in which their inputs are encrypted."""

import functools
import json
import operator
import pickle
import random
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as npst

import cyclotome as cy
from cyclotome import testing
from support import run_program, seeds
from support.frames import split, with_header

compile_toy = functools.partial(cy.compile, security=None)

RELATIONS = [operator.lt, operator.le, operator.gt, operator.ge, operator.eq, operator.ne]
INT64, UINT64, UINT32 = (-(2**63), 2**63 - 1), (0, 2**64 - 1), (0, 2**32 - 1)
RANGES = [INT64, UINT64, UINT32, (-3, 4), (0, 255), (-1000, -7), (10**12, 10**12 + 70000), (5, 5)]
TABLE = cy.Input((6, 3), 0, [120, 10**6, 2**64 - 1])  # age, salary and a key


def draw(inputs, seed, marks=(), rows=None):
    """Python integers, among which ties, near ties and the ends of the ranges are common."""
    source, pool = random.Random(seed), [0, *marks]

    def one(low, high):
        near = source.choice(pool) + source.choice([0, 0, 1, -1, 1 << source.randrange(64)])
        value = source.choice([low, high, source.randint(low, high), near, near, near])
        pool.append(value := min(max(value, low), high))
        return value

    def array(x):
        shape = (rows, *x.shape[1:]) if x.batched else x.shape
        ends = (np.broadcast_to(np.array(end, dtype=object), shape) for end in (x.low, x.high))
        return np.array(np.frompyfunc(one, 2, 1)(*ends), dtype=object)

    return list(map(array, inputs))


def check(function, inputs, seed, marks=(), **options):
    program = compile_toy(function, *inputs, **options)
    for attempt in range(6):
        values = draw(inputs, seed + attempt, marks)
        np.testing.assert_array_equal(program.simulate(*values), function(*values))
    return program


@st.composite
def inputs_that_broadcast(draw, count):
    shapes = draw(npst.mutually_broadcastable_shapes(num_shapes=count, max_dims=3, max_side=3))
    usual = draw(st.sampled_from(RANGES))
    ends = st.just(usual) | st.sampled_from(RANGES)
    return [cy.Input(shape, *draw(ends)) for shape in shapes.input_shapes]


@settings(max_examples=6, phases=[Phase.generate])
@given(inputs_that_broadcast(2), st.sampled_from(RELATIONS), seeds)
def test_two_encrypted_arrays(inputs, relation, seed):
    program = check(relation, inputs, seed)
    assert program.simulate(*draw(inputs, seed)).dtype == bool
    assert program.plan.params.t < 2**20


@settings(max_examples=8, phases=[Phase.generate])
@given(inputs_that_broadcast(2), st.sampled_from(RELATIONS), st.sampled_from([1, -1, 3, -7]), seeds)
def test_against_plain_values(inputs, relation, factor, seed):
    x, like = inputs
    (marks,) = draw([cy.Input(like.shape, x.low - 2, x.high + 2)], seed)
    check(lambda a: relation(a * factor + 1, marks * factor + seed % 3), [x], seed, marks.flat)


@pytest.mark.parametrize("relation", [operator.lt, operator.le, operator.eq])
def test_fractions_need_no_tolerance(relation):
    marks = np.array([-1e30, -2.5, 7.0, 999.999, 1e30])[:, None]
    check(lambda x: relation(marks, x), [cy.Input(6, -1000, 1000)], 0, [-3, -2, 7, 999])


def test_fractions_are_chosen_by_exact_comparisons():
    def function(x):
        return np.clip(x, 2.5, 700.25), np.minimum(x, 0.5), np.where(x > 3, 0.25, x)

    program = compile_toy(function, cy.Input(5, 0, 999), tolerance=0.01)
    values = np.array([0, 2, 3, 700, 701])
    assert "conjugations" not in repr(program)  # which an approximate sign would take
    np.testing.assert_allclose(program.simulate(values), function(values), atol=0.01)


def assigned(x, mask, value):
    x = x.copy()
    x[mask] = value
    return x


OFFSETS = np.array([1, -1, 2, 2**31, -(2**70)], dtype=object).reshape(-1, 1, 1)
FUNCTIONS = {
    "abs": lambda a, b: abs(a),
    "sign": lambda a, b: np.sign(a),
    "maximum": np.maximum,
    "minimum with plain values": lambda a, b: np.minimum(OFFSETS, a),
    "clip": lambda a, b: np.clip(a, -5, 2**31),
    "clip by crossed ends": lambda a, b: np.clip(a, OFFSETS, 1),
    "where": lambda a, b: np.where(a, b, -1),
    "a choice compared": lambda a, b: np.maximum(np.minimum(a, b), 100) > b,
    "negatives compared": lambda a, b: abs(a) <= -b,
    "a concatenation compared": lambda a, b: np.concatenate([a[0], [9], b]) < 9,
    "a take compared": lambda a, b: b[[0, -1, -1, 0]] == a,
    "all pairs, with ties": lambda a, b: b[:, None] - np.tri(3, dtype=int) < b,
    "offsets": lambda a, b: a - b > OFFSETS,
    "equality with offsets": lambda a, b: a + OFFSETS == b,
    "a distance": lambda a, b: abs(a - b) <= 1,
    "a constant comparison": lambda a, b: (b < 2**70) * a + (a > 9),
    "a maximum compared": lambda a, b: b.max() > a,
    "a sorted value compared": lambda a, b: np.sort(b)[1] == b,
    "the maximum of no elements": lambda a, b: np.maximum(a[:0], 1),
    "assignment by a mask": lambda a, b: assigned(b, b < 9, a[0]),
    "assignment to rows": lambda a, b: assigned(a + b, a[:, 0] > 9, [1, 2, 3]),
}


@pytest.mark.parametrize(("seed", "name"), list(enumerate(FUNCTIONS)))
def test_functions(seed, name):
    ends = [INT64, UINT32, (-1000, 500)][seed % 3]
    check(FUNCTIONS[name], [cy.Input((2, 1), *ends), cy.Input(3, *ends)], seed, [9, 100])


@pytest.mark.slow
@settings(max_examples=60, phases=[Phase.generate])
@given(st.sampled_from(sorted(FUNCTIONS)), st.sampled_from(RANGES), seeds)
def test_functions_on_any_range(name, ends, seed):
    check(FUNCTIONS[name], [cy.Input((2, 1), *ends), cy.Input(3, *ends)], seed, [9, 100])


@pytest.mark.slow
def test_16384_pairs_of_32_bits():
    inputs = [cy.Input(16384, *UINT32)] * 2
    program, (a, b) = cy.compile(operator.lt, *inputs), draw(inputs, 0)
    b[::2] = a[::2] ^ (1 << np.arange(8192) % 33) >> 1  # equal, or apart in one bit
    np.testing.assert_array_equal(run_program(program, a, b), a < b)
    assert program.cost.key_bytes < 2e6


def test_every_pair_and_offset_of_a_small_range():
    offsets, values = np.arange(-21, 22, 3).reshape(-1, 1, 1), np.arange(-7, 13)

    def function(a):
        return a[:, None] + offsets < a, a[:, None] + offsets == a

    program = compile_toy(function, cy.Input(20, -7, 12))
    assert "as digits" in repr(program)
    np.testing.assert_array_equal(program.simulate(values), function(values))


def test_computed_values_of_a_small_range_take_a_table():
    program = check(lambda a: (a * a > 50) + np.maximum(a * a[::-1], 3), [cy.Input(5, -9, 9)], 0)
    assert "as digits" not in repr(program)


def test_the_parity_of_1024_bits_is_a_tree():
    program = compile_toy(lambda x: functools.reduce(operator.xor, x), cy.Input(1024, 0, 1))
    assert "products 10," in repr(program)
    bits = np.random.default_rng(0).integers(2, size=1024)
    assert run_program(program, bits) == bits.sum() % 2
    bits[777] ^= 1
    assert program.simulate(bits) == bits.sum() % 2


def survey(table, least_age=40, least_salary=50000):
    is_chosen = (table[:, 0] > least_age) & (table[:, 1] > least_salary)
    return is_chosen, np.where(is_chosen, table[:, 1], 0)


@functools.cache
def surveying():
    program = compile_toy(survey, replace(TABLE, batched=True))
    return program, *program.plan.keygen()


def stored_arguments(program):
    return json.loads(split(cy.dumps(program.plan))[1][0])["arguments"]


class TestForms:
    def test_each_column_pays_its_own_cost(self):
        def work(column):
            return compile_toy(lambda t: t[:, column] > 40, TABLE).cost.work

        assert work(0) < work(1) < work(2)
        assert surveying()[0].plan.params.t < 2**22

    def test_the_plan_has_the_declared_inputs_and_no_threshold(self):
        program, _, _ = surveying()
        other = compile_toy(lambda t: survey(t, 77, 123456), *program.plan.inputs)
        assert program.plan.inputs == (replace(TABLE, batched=True),)
        assert stored_arguments(other) == stored_arguments(program)

    @pytest.mark.parametrize("rows", [0, 1, 6, 13])
    def test_batches_are_stored_run_and_decrypted(self, rows):
        program, ctx, sk = surveying()
        (values,) = draw(program.plan.inputs, rows, [40, 50000], rows)
        x = cy.loads(cy.dumps(ctx.encrypt(values)), ctx)
        assert (x.shape, x.range) == ((rows, 3), (0, 2**64 - 1))
        np.testing.assert_array_equal(sk.decrypt(x), values)
        results = sk.decrypt(cy.loads(cy.dumps(program(x)), ctx))
        assert [y.dtype for y in results] == [bool, np.int64]
        np.testing.assert_array_equal(results, survey(values))

    def test_pickles_sizes_and_the_reference(self):
        program, ctx, sk = surveying()
        (values,) = draw([TABLE], 0, [40, 50000])
        x = ctx.encrypt(values)
        testing.assert_matches(sk, x, values)
        assert len(cy.dumps(x)) == pytest.approx(program.cost.input_bytes, rel=0.02)
        assert len(cy.dumps(ctx)) <= program.cost.key_bytes
        copy, y = pickle.loads(pickle.dumps((program, x)))
        np.testing.assert_array_equal(sk.decrypt(copy(y)), survey(values))

    def test_only_its_program_computes_on_an_input(self):
        _, ctx, _ = surveying()
        x = ctx.encrypt([[1, 2, 3]])
        for use in (lambda: x + 1, lambda: x[0], x.sum, x.compact, lambda: np.stack([x, x])):
            with pytest.raises(cy.EncodingError, match="split into digits"):
                use()
        with pytest.raises(cy.EncodingError, match="121"):
            ctx.encrypt([[121, 2, 3]])

    def test_arguments_go_only_where_their_forms_are_right(self):
        wide = cy.Input(2, *UINT32)
        program = compile_toy(lambda a, b, c: (a < b) * c, wide, wide, wide)
        ctx, sk = program.plan.keygen()
        a, b, c = (ctx.encrypt([i, 9 - i], input=i) for i in range(3))
        assert sk.decrypt(program(b, a, c)).tolist() == [0, 7]
        for arguments in ((c, b, c), (a, b, a)):
            with pytest.raises(cy.EncodingError, match="encoded otherwise"):
                program(*arguments)

    @pytest.mark.parametrize(
        "change",
        [
            {"start": 3},
            {"shape": [7]},
            {"strides": []},
            {"offset": "1"},
            {"radices": [2**40] * 8},
            {"radices": [3] * 8},
            {"encoding": "value"},
            {"encoding": "runes"},
        ],
    )
    def test_a_stored_form_is_checked(self, change):
        data = cy.dumps(surveying()[0].plan)
        data = with_header(data, lambda header: header["arguments"][0]["forms"][0].update(change))
        with pytest.raises(cy.FormatError):
            cy.loads(data, allow_insecure=True)

    @pytest.mark.parametrize(
        "change", [{"input": 1}, {"parts": False}, {"shape": [7, 3]}, {"shape": [2**40, 3]}]
    )
    def test_a_stored_input_is_checked(self, change):
        _, ctx, _ = surveying()
        data = with_header(cy.dumps(ctx.encrypt([[1, 2, 3]])), lambda header: header.update(change))
        with pytest.raises(cy.FormatError):
            cy.loads(data, ctx)


@pytest.mark.parametrize("has_samples", [False, pytest.param(True, marks=pytest.mark.slow)])
def test_a_program_on_reals_compares_integers_exactly(has_samples):
    def function(table):
        is_old, is_tied = table[:, 0] > 40, table[:, 2] == table[::-1, 2]
        root = np.sqrt(np.where(is_old, table[:, 1], 0).mean() / 10**6 + 1)
        return root, is_old ^ is_tied, table[:, 2] < table[0, 2]

    table = replace(TABLE, high=[120, 10**6, 2**53 if has_samples else 2**64 - 1])
    (values,) = draw([table], 0, [40])
    values[-1, 2] = values[0, 2]
    program = compile_toy(function, table, tolerance=1e-3, samples=values if has_samples else None)
    ctx, sk = program.plan.keygen()
    x = ctx.encrypt(values)
    (root, *bools), (wanted, *truths) = sk.decrypt(program(x)), function(values)
    assert program.plan.params.scheme == "ckks"
    assert root == pytest.approx(wanted, abs=1e-3)
    np.testing.assert_array_equal(bools, truths)
    np.testing.assert_array_equal(sk.decrypt(x), values)
