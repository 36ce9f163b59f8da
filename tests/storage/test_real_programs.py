"""Stored programs on reals are proved anew, so one that was changed is refused."""

import json
import pickle

import numpy as np
import pytest

import cyclotome as cy
from support import run_program
from support.frames import frame, split, with_header

X = np.array([[0.5, 2000], [-1, 1000], [0, 1500]])


def function(x):
    return {"scores": (x * x) @ [0.25, 1e-6] + 0.1, "first": x[:, 0]}


@pytest.fixture(scope="module")
def program():
    given = cy.Input((4, 2), [-1, 1000], [1, 2000], dtype=float, batched=True)
    return cy.compile(function, given, tolerance=1e-5, security=None)


def test_a_program_comes_back_whole(program):
    loaded = pickle.loads(pickle.dumps(program))
    assert (loaded.plan, repr(loaded)) == (program.plan, repr(program))
    assert cy.dumps(loaded) == cy.dumps(program)
    for name, values in run_program(loaded, X).items():
        assert np.abs(values - function(X)[name]).max() <= 1e-5


@pytest.mark.parametrize(
    "step",
    [
        ["weighted_sum", [0], [float("nan")], 0],
        ["weighted_sum", [0], [10**400], 0],
        ["weighted_sum", [0], [1e9], 0],
        ["add_scalar", [0], "1", 0],
        ["drop_to_level", [0], 99, 0],
        ["tensor", [0, 0], False, 0],
        ["rotate", [0], [[1]], 0],
        ["rotate", [0], [3], 0],
        ["bootstrap", [0], None, 0],
    ],
)
def test_a_changed_step_is_refused(program, step):
    kind, records = split(cy.dumps(program))
    steps = [step, *json.loads(records[-1])[1:]]
    with pytest.raises(cy.FormatError):
        cy.loads(frame(kind, [*records[:-1], json.dumps(steps).encode()]), allow_insecure=True)


@pytest.mark.parametrize(
    "change",
    [
        lambda x: x.pop("deviations"),
        lambda x: x["deviations"][0].__setitem__(0, "0x1p0"),
        lambda x: x["deviations"][0].__setitem__(1, "-0x1p0"),
        lambda x: x["deviations"][0].append("0x0p0"),
        lambda x: x["results"][0].update(padding="5"),
        lambda x: x["results"][0].update(range=["-inf", "inf"]),
        lambda x: x["plan"]["inputs"][0].pop("real"),
        lambda x: x["plan"]["inputs"][0].update(range=None),
        lambda x: x["plan"]["inputs"][0]["bounds"][0].update(values=["nan", "x"]),
        lambda x: x["plan"]["lanes"].append(x["plan"]["lanes"][0]),
        lambda x: x.update(flood_bits=40),
    ],
)
def test_a_changed_header_is_refused(program, change):
    with pytest.raises(cy.FormatError):
        cy.loads(with_header(cy.dumps(program), change), allow_insecure=True)
