"""`cy.Program` and `cy.Input`, as users meet them."""

import collections
import operator
import subprocess
import sys
import types

import numpy as np
import pandas as pd
import pytest

import cyclotome as cy
from cyclotome._base.facade import data_of
from cyclotome._runtime.executables.base import Executable
from support import run_program

WEIGHTS = np.arange(12).reshape(4, 3) - 5
Pair = collections.namedtuple("Pair", ["total", "count"])


def score(x, bias):
    hidden = x @ WEIGHTS
    return {"scores": hidden * hidden + bias, "rest": [Pair(x.sum(), len(x))]}


INPUTS = cy.Input((5, 4), 0, 15), cy.Input(3, -100, 100)
X, BIAS = np.arange(20).reshape(5, 4) % 16, np.array([-100, 0, 100])


@pytest.fixture(scope="module")
def program():
    return cy.compile(score, *INPUTS)


@pytest.fixture(scope="module")
def keys(program):
    return program.plan.keygen()


@pytest.fixture(scope="module")
def arguments(keys):
    return keys[0].encrypt(X, input="x"), keys[0].encrypt(BIAS, input="bias")


def test_the_result_has_the_function_s_structure(program, keys, arguments):
    x, bias = arguments
    for result in (
        keys[1].decrypt(program(x, bias)),
        keys[1].decrypt(program(bias=bias, x=x)),
        program.simulate(X, bias=BIAS),
    ):
        np.testing.assert_equal(result, score(X, BIAS))
        assert type(result["rest"][0]) is Pair


def test_the_function_is_called_once():
    calls = []
    cy.compile(lambda x: calls.append(x) or x @ x.T, INPUTS[0])
    assert len(calls) == 1


def test_a_context_knows_its_plan(program, keys):
    assert keys[0].plan == cy.loads(cy.dumps(keys[0])).plan == program.plan
    assert cy.keygen(cy.Params.bfv(65537, 0), rotations=[])[0].plan is None


def test_the_cost_gives_the_stored_sizes(program, keys, arguments):
    cost, reply = program.cost, program(*arguments)
    assert cost.key_bytes == pytest.approx(len(cy.dumps(keys[0])), rel=0.01)
    assert cost.input_bytes == pytest.approx(sum(len(cy.dumps(x)) for x in arguments), rel=0.01)
    assert cost.reply_bytes == pytest.approx(len(cy.dumps(reply)), rel=0.01)
    assert len(cy.dumps(reply["scores"].compact())) == len(cy.dumps(reply["scores"]))


MEASURE_MEMORY = """
import numpy as np, cyclotome as cy
def kilobytes(name):
    return next(int(x.split()[1]) for x in open("/proc/self/status") if x.startswith(name))
W = np.random.default_rng(0).integers(-9, 9, (256, 256))
program = cy.compile(lambda x: {function}, cy.Input({shape}, 0, 15))
values = np.ones({shape}, dtype=np.int8)
cy.release_memory()
open("/proc/self/clear_refs", "w").write("5")
before = kilobytes("VmRSS")
ctx, sk = program.plan.keygen()
program(ctx.encrypt(values))
print(program.cost.memory_bytes / (1024 * (kilobytes("VmHWM") - before)))
"""


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
@pytest.mark.parametrize(
    ("function", "shape"),
    [("(x @ W) ** 2 @ W", 256), ("cy.less(x * x, 99)", 200_000), ("x.T @ x", (30_000, 8))],
)
def test_the_memory_is_near_the_measured_peak(function, shape):
    code = MEASURE_MEMORY.format(function=function, shape=shape)
    assert 0.7 < float(subprocess.check_output([sys.executable, "-c", code])) < 1.3


def test_a_program_that_cannot_fit_says_so_before_any_keys(program, monkeypatch):
    room = program.cost.memory_bytes - 1
    monkeypatch.setattr("cyclotome._runtime.keygen.usable_bytes", lambda: room)
    with pytest.raises(cy.ParameterError, match="This program takes"):
        program.plan.keygen()


def test_the_reprs_give_the_work_by_line(program):
    first = score.__code__.co_firstlineno
    for text in (repr(program), program._repr_html_()):
        assert f"score (test_programs.py, line {first + 1})" in text
        assert f"score (test_programs.py, line {first + 2})" in text
    shares = [int(line.split("%")[0]) for line in repr(program).splitlines() if "%" in line]
    assert sum(shares) == pytest.approx(100, abs=2)
    assert "&lt;lambda&gt;" in cy.compile(lambda x: x * x, INPUTS[1])._repr_html_()


def test_one_bar_for_the_whole_run(program, arguments, monkeypatch):
    bars = []
    monkeypatch.setattr("cyclotome._base.progress.DELAY_SECONDS", 0)
    monkeypatch.setattr("cyclotome._base.progress._open_bar", lambda **x: bars.append(x["desc"]))
    program(*arguments)
    cy.compile(score, *INPUTS)
    assert bars == ["Running", "Compiling"]


def test_a_run_is_a_row_of_a_trace_for_each_result(program, arguments):
    with cy.trace() as log:
        program(*arguments)
    assert [row["op"] for row in log] == ["program"] * 3


def test_a_trace_counts_the_run_s_time_once(program, arguments, monkeypatch):
    clock, run = types.SimpleNamespace(perf_counter=lambda: len(runs)), Executable.__call__
    runs = []
    monkeypatch.setattr("cyclotome._base.trace.time", clock)
    monkeypatch.setattr(Executable, "__call__", lambda *xs: runs.append(1) or run(*xs))
    with cy.trace() as log:
        program(*arguments)
    assert [row["seconds"] for row in log] == [1, 0, 0]


def test_smaller_keys_take_more_time():
    def function(x):
        return x @ (np.arange(64 * 64).reshape(64, 64) % 7)

    given, values = cy.Input(64, 0, 9), np.arange(64) % 10
    free = cy.compile(function, given)
    with pytest.raises(cy.ParameterError, match="smallest keys") as refusal:
        cy.compile(function, given, max_key_bytes=1000)
    smallest = int(str(refusal.value).split()[-2])
    for limit in (free.cost.key_bytes // 2, smallest):
        program = cy.compile(function, given, max_key_bytes=limit)
        assert len(cy.dumps(program.plan.keygen()[0])) <= limit
        assert program.cost.work > free.cost.work
        assert np.array_equal(run_program(program, values), function(values))


def test_a_flooded_reply_s_noise_hides_the_constants():
    def noise(flood_bits):
        program = cy.compile(lambda x: x * [3, 1000], cy.Input(2, 0, 9), flood_bits=flood_bits)
        ctx, sk = program.plan.keygen()
        x = ctx.encrypt([1, 2])
        assert sk.decrypt(program(x)).tolist() == [3, 2000]
        return x.noise_budget

    assert noise(40) > noise(0) + 38


def test_a_reply_tells_only_the_size_of_the_constants():
    program = cy.compile(lambda bit: bit * 1234 + 77, cy.Input(1, 0, 1))
    ctx, _ = program.plan.keygen()
    reply = program(x := ctx.encrypt([1]))
    assert cy.loads(cy.dumps(reply), ctx).range == (0, 2047)
    assert cy.loads(cy.dumps(reply + reply * 0), ctx).range == (0, 2047)
    assert cy.dumps(reply) != cy.dumps(program(x))


class TestInputs:
    def test_bounds_for_each_column(self):
        program = cy.compile(lambda x: x[:, 0] ** 4, cy.Input((2, 2), 0, [9, 10**6]))
        ctx, sk = program.plan.keygen()
        stored = cy.loads(cy.dumps(ctx.encrypt([[9, 10**6], [2, 0]])), ctx)
        assert sk.decrypt(program(stored)).tolist() == [9**4, 16]
        for use in (ctx.encrypt, program.simulate):
            with pytest.raises(cy.EncodingError, match="10"):
                use([[10, 0], [0, 0]])
        with pytest.raises((cy.RangeError, cy.EncodingError), match="input 'x'"):
            program(stored[:, ::-1] + 0)

    def test_like(self):
        frame = pd.DataFrame({"age": [20, 60], "income": [1000, 5000]})
        names = ["age", "income"]
        assert cy.Input.like(frame) == cy.Input((2, 2), [10, 0], [70, 6000], columns=names)
        batch = cy.Input((7, 2), [20, 1000], [60, 5000], batched=True, columns=names)
        assert cy.Input.like(frame, 7, 0) == batch

    @pytest.mark.parametrize("rows", [0, 1, 63, 64, 200])
    def test_a_batched_input_takes_any_number_of_rows(self, rows):
        def function(x, bias):
            return (x @ WEIGHTS) ** 2 + bias, bias * 2

        inputs = cy.Input((64, 4), 1, 15, batched=True), INPUTS[1]
        program, x = cy.compile(function, *inputs), np.arange(4 * rows).reshape(rows, 4) % 15 + 1
        np.testing.assert_equal(run_program(program, x, BIAS), function(x, BIAS))
        np.testing.assert_equal(program.simulate(x, BIAS), function(x, BIAS))

    @pytest.mark.parametrize(
        "function",
        [
            lambda x: x.sum(axis=0),
            lambda x: x - x.sum(axis=0),
            lambda x: np.roll(x, 1, axis=0),
            lambda x: x[::-1],
            lambda x: x @ x.T,
            lambda x: x * np.arange(4)[:, None],
            lambda x: x * len(x),
            lambda x: x * (len(x) > 5),
            lambda x: x * (len(x) > 2),
            lambda x: x * (np.zeros_like(x) + 1).sum(),
            lambda x: np.roll(x, 4, axis=0) + 0,
            lambda x: x[:1000],
            lambda x: x[-4:],
        ],
    )
    def test_a_function_that_mixes_rows_is_refused(self, function):
        with pytest.raises(cy.ParameterError, match=r"(?s)in batches.*test_programs\.py, line"):
            cy.compile(function, cy.Input((4, 4), 0, 9, batched=True))

    def test_a_batch_of_one_row_shows_a_mixture_too(self):
        with pytest.raises(cy.ParameterError, match="mixes rows"):
            cy.compile(lambda x: x - x[0], cy.Input((1, 2), 0, 9, batched=True))

    def test_results_that_depend_on_no_row(self):
        def function(x):
            return np.stack([row * 2 for row in x]), np.zeros_like(x) + 5, [np.array([7, 7])]

        program, x = cy.compile(function, cy.Input((2, 1), 0, 9, batched=True)), X[:3, :1]
        np.testing.assert_equal(run_program(program, x), function(x))

    @pytest.mark.parametrize(
        ("make", "fault"),
        [
            (lambda: cy.Input(3, [0, 1], 5), "broadcast"),
            (lambda: cy.Input(2, [0, 9], 5), "above"),
            (lambda: cy.Input(2, 0, 5, modulus=7), "no bounds"),
            (lambda: cy.Input((), 0, 5, batched=True), "row"),
            (lambda: cy.compile(operator.neg, cy.Input(2, modulus=12)), "power of a prime"),
            (lambda: cy.compile(operator.add, cy.Input(3, modulus=7), INPUTS[1]), "same modulus"),
            (lambda: cy.plan(operator.neg, cy.Input(2, 0, 1, batched=True)), "cy.compile"),
        ],
    )
    def test_impossible_ones(self, make, fault):
        with pytest.raises(cy.ParameterError, match=fault):
            make()


class TestRefusals:
    @pytest.mark.parametrize(
        ("function", "kind"),
        [
            (lambda x: x if x[0] else -x, TypeError),
            (lambda x: np.sin(x), TypeError),
            (lambda x: x / 2, TypeError),
            (lambda x: x + 0.5, cy.EncodingError),
            (lambda x: x**1000, cy.RangeError),
            (lambda x: cy.less(x**9, x), cy.RangeError),
            (lambda x: x + np.ones(7, dtype=int), ValueError),
            (lambda x: x.tolist(), AttributeError),
        ],
    )
    def test_an_error_names_the_line(self, function, kind):
        with pytest.raises(
            kind, match=rf"test_programs\.py, line {function.__code__.co_firstlineno}"
        ):
            cy.compile(function, INPUTS[1])

    def test_arrays_of_another_plan_shape_or_key(self, program, keys, arguments):
        x, bias = arguments
        other_plan, _ = cy.compile(lambda x, bias: x.sum() + bias, *INPUTS).plan.keygen()
        other_key, _ = program.plan.keygen()
        with pytest.raises(cy.KeyMismatchError, match="input 'bias' belongs to another plan"):
            program(x, other_plan.encrypt(BIAS, input=1))
        with pytest.raises(cy.KeyMismatchError, match="input 'bias' belongs to another key pair"):
            program(x, other_key.encrypt(BIAS, input=1))
        with pytest.raises(cy.EncodingError, match=r"input 'x' have the shape \(3,\)"):
            program(bias, x)
        with pytest.raises(cy.EncodingError, match="laid out otherwise"):
            program(x[::-1], bias)
        with pytest.raises(cy.RangeError, match="may leave its range"):
            program(x * 2, bias)
        with pytest.raises(TypeError, match="simulate"):
            program(X, bias)
        with pytest.raises(TypeError, match="'x', 'bias'"):
            program(x)
        with pytest.raises(cy.EncodingError, match="'x', 'bias'"):
            keys[0].encrypt(X, input="y")


class TestInPlace:
    def test_a_write_reaches_every_alias_and_view(self):
        def function(x):
            arrays, column, total = [x], x[:, 1], x[0, 0]
            before = total
            for each in arrays:
                each *= 2
            for row in x:
                row += row[0]
            total += 1
            out = np.zeros_like(x)
            out[1:3] = x[:2].copy()
            x.reshape(-1)[1] = 7
            return x, column, before, total, out

        program = cy.compile(function, INPUTS[0])
        np.testing.assert_equal(run_program(program, X), function(X.copy()))

    def test_a_write_leaves_earlier_results_and_scalars_alone(self):
        def function(x):
            x[:] = x[0]
            tenfold, total, count = x * 10, x.sum(), np.zeros_like(x[0, 0])
            x[1] = [x[2, 1], 7, 0, x[0, 3]]
            as_vector, alias, copy = total[None], count, x.T.copy()
            as_vector += 1
            count += x[0, 1]
            copy.reshape(-1)[3] = 99
            return x, tenfold, total, alias, copy

        np.testing.assert_equal(cy.compile(function, INPUTS[0]).simulate(X), function(X.copy()))

    def test_a_loop_that_writes_and_reads_adds_few_nodes_each_time(self):
        def nodes(count):
            def function(x):
                for i in range(count):
                    x[i] = 1
                    doubled = x * 2
                made.append(len(data_of(x).evaluator.nodes))
                return doubled

            cy.compile(function, cy.Input(count, 0, 9), security=None)
            return made.pop()

        made = []
        assert nodes(100) < 11 * nodes(10)

    @pytest.mark.parametrize("index", [0, ...])
    def test_a_reshape_that_may_be_a_view_or_a_copy_is_refused(self, index):
        def function(x):
            y = x.T + 1
            y[index] = 5
            z = y + 1
            z.reshape(-1)[0] = 0
            return z

        with pytest.raises(TypeError, match=r"test_programs\.py, line.*in doubt"):
            cy.compile(function, INPUTS[0])

    def test_a_result_of_another_shape_is_refused(self):
        with pytest.raises(ValueError, match="in place"):
            cy.compile(lambda x: operator.iadd(x[0], x), INPUTS[0])


def test_the_functions_of_cy_take_plain_arrays():
    big = np.array([2**40, -3])
    assert cy.product([big, big, 2]).tolist() == [2**81, 18]
    assert cy.polyval([1, 0, 2], big).tolist() == [2**81 + 1, 19]
    assert cy.inner_product([big, 5], [big, [1, 2]]).tolist() == [2**80 + 5, 19]
    assert cy.polyval([1, 2], [0.5]).tolist() == [2.0]
    program = cy.compile(lambda x: cy.product([x, 3, x, [1, 2]]), cy.Input(2, 0, 9))
    assert run_program(program, [2, 3]).tolist() == [12, 54]
