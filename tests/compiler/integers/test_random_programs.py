"""Random functions give NumPy's answer: compiled, planned and simulated, with passes or none."""

import itertools
import operator
from unittest import mock

import numpy as np
import pytest
from hypothesis import given, reject, settings
from hypothesis import strategies as st

import cyclotome as cy
from cyclotome._compiler.integers import pipeline
from cyclotome._ir.graph import Op
from support.graphs import check_graph, evaluate
from support.programs import exact, integers, programs

SEEDS = st.integers(0, 99)


def compiled(
    function, inputs, graph_passes=pipeline.GRAPH_PASSES, step_passes=pipeline.STEP_PASSES
):
    with mock.patch.multiple(pipeline, GRAPH_PASSES=graph_passes, STEP_PASSES=step_passes):
        try:
            return cy.compile(function, *inputs, security=None)
        except cy.RangeError:  # a comparison that is too wide
            reject()


def checked_passes(plain, want):
    """Each pass, followed by a check of the graph: its form, its ranges and its results."""

    def check(graph):
        values = evaluate(graph, plain)
        check_graph(graph, values)
        assert [values[x].tolist() for x in graph.results] == want
        return graph

    return [check, *itertools.chain(*((each, check) for each in pipeline.GRAPH_PASSES))]


def assert_all_ways_agree(function, inputs, plain):
    want = [np.asarray(x).tolist() for x in function(*(x.copy() for x in plain))]
    with_passes = compiled(function, inputs, checked_passes(plain, want))
    for program in (with_passes, compiled(function, inputs, [pipeline.infer_ranges], [])):
        assert [x.tolist() for x in program.simulate(*plain)] == want
        ctx, sk = program.plan.keygen()
        results = program(*(ctx.encrypt(x, input=i) for i, x in enumerate(plain)))
        assert [x.tolist() for x in sk.decrypt(results)] == want
    stored = cy.loads(cy.dumps(with_passes), allow_insecure=True)
    assert [x.tolist() for x in stored.simulate(*plain)] == want
    return want


@settings(max_examples=60)
@given(function=programs(5, ranged=True), seed=SEEDS)
def test_numpy_programs(function, seed):
    inputs = [cy.Input(shape, -3, 3) for shape in function.input_shapes]
    plain = [exact(integers(seed + i, x.shape)) for i, x in enumerate(inputs)]

    def last_two(*xs):
        return function(*xs)[-2:]

    want = assert_all_ways_agree(last_two, inputs, plain)
    try:
        ctx, sk = cy.plan(last_two, *inputs, security=None).keygen()
    except cy.RangeError:
        reject()
    results = last_two(*(ctx.encrypt(x, input=i) for i, x in enumerate(plain)))
    assert [x.tolist() for x in sk.decrypt(results)] == want


SHAPE = (3, 3)
STEPS = {
    "add": lambda a, b, _: a + b,
    "subtract": lambda a, b, _: a - b,
    "multiply": lambda a, b, _: a * b,
    "matmul": lambda a, b, _: a @ b,
    "cancel": lambda a, b, _: (a + b) - a,
    "scalar": lambda a, _, c: a * c[0, 0] + c[0, 1],
    "scale": lambda a, _, c: a * c[0],
    "offset": lambda a, _, c: a - c,
    "right": lambda a, _, c: a @ c,
    "left": lambda a, _, c: c @ a,
    "transpose": lambda a, _, __: a.T,
    "constant": lambda a, _, c: a * 0 + c,
    "polyval": lambda a, _, c: cy.polyval(c[0], a),
}
WRITES = {
    "+=": lambda a, b, _: operator.iadd(a, b),
    "row *=": lambda a, _, c: operator.imul(a[1], c[0, 0]),
    "column -=": lambda a, b, _: operator.isub(a.T[2], b[0]),
    "element": lambda a, b, _: a.__setitem__((0, 2), b[1, 1]),
    "overlap": lambda a, _, __: a.__setitem__(slice(1, None), a[:-1]),
    "mask": lambda a, _, c: a.__setitem__(c > 0, c[0, 0]),
    "repeats": lambda a, b, _: a.__setitem__([0, 2, 0], b),
    "broadcast": lambda a, b, _: a.__setitem__(np.s_[:, :2], b[:, :1]),
}


@settings(max_examples=60)
@given(
    steps=st.lists(
        st.tuples(st.sampled_from([*STEPS, *STEPS, *WRITES]), *[st.integers(0, 3)] * 2, SEEDS),
        min_size=1,
        max_size=8,
    ),
    seed=SEEDS,
)
def test_programs_that_reuse_and_overwrite_their_values(steps, seed):
    def function(x, y):
        values = [x, y]
        for name, i, j, constant in steps:
            a, b = (values[-1 - k % len(values)] for k in (i, j))
            result = (STEPS | WRITES)[name](a, b, integers(constant, SHAPE))
            if name in STEPS:
                values.append(result if isinstance(a, cy.EncryptedArray) else exact(result))
        return values[-1], values[0]

    low, high = integers(seed, SHAPE, -9, 0), integers(seed, 3, 1, 50)
    plain = [np.where(integers(seed + 1, SHAPE) > 0, low, high), integers(seed + 2, SHAPE)]
    assert_all_ways_agree(function, [cy.Input(SHAPE, low, high), cy.Input(SHAPE, -3, 3)], plain)


@pytest.mark.parametrize("t", [2, 9, 257, 65537])
@settings(max_examples=6)
@given(function=programs(3), seed=SEEDS)
def test_programs_modulo_t(t, function, seed):
    inputs = [cy.Input(shape, modulus=t) for shape in function.input_shapes]
    plain = [exact(integers(seed + i, x.shape, 0, t - 1)) for i, x in enumerate(inputs)]
    program = cy.compile(lambda *xs: function(*xs)[-1], *inputs, security=None)
    ctx, sk = program.plan.keygen()
    result = program(*(ctx.encrypt(x, input=i) for i, x in enumerate(plain)))
    want = exact(function(*plain)[-1] % t).tolist()
    assert sk.decrypt(result, signed=False).tolist() == want
    assert np.asarray(program.simulate(*plain) % t).tolist() == want


def test_the_check_notices_a_wrong_pass():
    def swap_operands(graph):
        for node in graph.nodes:
            node.operands = node.operands[::-1] if node.op is Op.SUBTRACT else node.operands
        return graph

    check = checked_passes([exact([1]), exact([3])], [[-2]])[0]
    with pytest.raises(AssertionError):
        compiled(operator.sub, [cy.Input(1, 0, 9)] * 2, [check, swap_operands, check])
