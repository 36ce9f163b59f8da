"""Stored programs, and encrypted values in tuples, lists and dicts."""

import collections
import json
import pickle
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import cyclotome as cy
from support import run_program, toy_keys
from support.frames import frame, split

WEIGHTS = np.arange(12, dtype=object).reshape(4, 3) * 10**19
X = np.arange(8).reshape(2, 4)


def function(x):
    return {
        "wide": x @ WEIGHTS,
        7: (cy.less(x, 3) + X[0],),
    }


@pytest.fixture(scope="module")
def program():
    return cy.compile(function, cy.Input((2, 4), 0, [4, 5, 6, 7], batched=True), security=None)


def test_a_program_comes_back_whole(program):
    for loaded in (
        cy.loads(cy.dumps(program), allow_insecure=True),
        pickle.loads(pickle.dumps(program)),
    ):
        assert (loaded.plan, loaded.cost, repr(loaded)) == (
            program.plan,
            program.cost,
            repr(program),
        )
        assert cy.dumps(loaded) == cy.dumps(program)
        np.testing.assert_equal(run_program(loaded, X), function(X))
    with pytest.raises(cy.ParameterError, match="security=None"):
        cy.loads(cy.dumps(program))


def test_a_server_needs_neither_the_function_nor_its_folder(tmp_path):
    program = cy.compile(lambda x: x @ x.T + 5, cy.Input((2, 4), 0, 7))
    ctx, sk = program.plan.keygen()
    for name, obj in {"program": program, "ctx": ctx, "x": sk.encrypt(X)}.items():
        cy.save(obj, tmp_path / name)
    serve = "import cyclotome as cy; cy.save(cy.load('program')(cy.load('x', cy.load('ctx'))), 'y')"
    subprocess.run([sys.executable, "-c", serve], cwd=tmp_path, check=True)
    assert np.array_equal(sk.decrypt(cy.load(tmp_path / "y", ctx)), X @ X.T + 5)
    assert b"tests" not in cy.dumps(program)


def with_steps(program, change):
    kind, records = split(cy.dumps(program))
    return frame(kind, [*records[:-1], json.dumps(change(json.loads(records[-1]))).encode()])


@pytest.mark.parametrize(
    "step",
    [
        ["__init__", [0], None, 0],
        ["bootstrap", [0], None, 0],
        ["weighted_sum", [10**6], [1], 0],
        ["weighted_sum", [0], [1.5], 0],
        ["weighted_sums", [0], 0, 0],
        ["plain_sum", [0], [-1], 0],
        ["products", [0], False, 0],
        ["rotate", [0], [77], 0],
        ["add_scalar", [], 1, 0],
        ["add_scalar", [0], 1, 999],
    ],
)
def test_a_step_that_is_impossible(program, step):
    with pytest.raises(cy.FormatError):
        cy.loads(with_steps(program, lambda steps: [*steps[:-1], step]), allow_insecure=True)


def test_steps_that_would_overrun_the_noise():
    def square_each(steps):
        return [["products", [i, i], False, 0] for i in range(len(steps))]

    program = cy.compile(lambda x: (x * x + x) * 3 + 1, cy.Input(2, 0, 9))
    with pytest.raises(cy.FormatError, match="noise"):
        cy.loads(with_steps(program, square_each))


def paths(value, path=()):
    items = (
        value.items()
        if isinstance(value, dict)
        else enumerate(value)
        if isinstance(value, list)
        else ()
    )
    return [path, *(x for key, item in items if key != "lanes" for x in paths(item, (*path, key)))]


@settings(max_examples=150)
@given(data=st.data())
def test_any_changed_field_gives_an_error_or_a_program_that_runs(program, data):
    kind, records = split(cy.dumps(program))
    which = data.draw(st.sampled_from([0, -1]))
    parent = whole = json.loads(records[which])
    *above, last = data.draw(st.sampled_from(paths(whole)[1:]))
    for key in above:
        parent = parent[key]
    parent[last] = data.draw(
        st.sampled_from([None, True, 0, 1, 3, -1, 2**40, "", "f", [], [0], {}])
    )
    records[which] = json.dumps(whole).encode()
    try:
        loaded = cy.loads(frame(kind, records), allow_insecure=True)
        result = loaded.simulate(np.zeros(loaded.plan.inputs[0].shape, dtype=int))
    except cy.Error:
        return
    assert isinstance(result, dict)


def test_containers_of_encrypted_values(tmp_path):
    ctx, sk = toy_keys("bfv", 65537, 1)
    point = collections.namedtuple("Point", ["x", "y"])(ctx.encrypt(1), ctx.encrypt([2]))
    cy.save({"a": [point, ()], 3: (ctx.encrypt_slots([4]),)}, tmp_path / "values")
    result = sk.decrypt(cy.load(tmp_path / "values", ctx))
    np.testing.assert_equal(result, {"a": [(1, [2]), ()], 3: ([4] + [0] * 127,)})
    assert (result["a"][0].y, type(result["a"]), type(result[3])) == (2, list, tuple)


def test_containers_of_anything_else():
    ctx, sk = toy_keys("bfv", 65537, 1)
    x, endless = ctx.encrypt([1]), []
    endless.append(endless)
    for use in (cy.dumps, sk.decrypt):
        for bad in ([x, 1], [x, sk], {"a": None}):
            with pytest.raises(TypeError, match="Expected a Ciphertext or an EncryptedArray"):
                use(bad)
        with pytest.raises(ValueError, match="nested"):
            use(endless)
    with pytest.raises(TypeError, match="keys"):
        cy.dumps({(1, 2): x})
