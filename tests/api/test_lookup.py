"""Private retrieval from a plain table, in a compiled function."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import cyclotome as cy
from cyclotome._compiler.representation import one_hot
from support import seeds


def table_of(shape, high=256, seed=0):
    return np.random.default_rng(seed).integers(-high, high, shape)


@settings(max_examples=6)
@given(
    st.sampled_from([1, 2, 33, 700, 5000]),
    st.sampled_from([(), (3,), (2, 2)]),
    st.sampled_from([(), (1,), (2, 3), (40,)]),
    st.sampled_from([2, 2**62]),
    st.booleans(),
    seeds,
)
def test_rows_of_any_shape(rows, row_shape, shape, high, from_the_end, seed):
    table, low = table_of((rows, *row_shape), high, seed), -rows * from_the_end
    program = cy.compile(
        lambda i: cy.lookup(table, i), cy.Input(shape, low, rows - 1), security=None
    )
    inside = np.random.default_rng(seed).integers(low, rows, shape)
    for index in (inside, np.full(shape, low), np.full(shape, rows - 1)):
        assert np.array_equal(program.simulate(index), table[index])


@pytest.mark.parametrize(
    "index",
    [
        lambda i: i[0] + 7,
        lambda i: 99 - 2 * i,
        lambda i: i[0] + i[1],
        lambda i: np.maximum(i[0], i[1]),
        lambda i: i + np.arange(2),
    ],
)
def test_an_index_that_comes_of_the_input(index):
    table = table_of((100, 2))
    program = cy.compile(lambda i: cy.lookup(table, index(i)), cy.Input(2, 0, 40), security=None)
    for i in np.array([[0, 40], [40, 40], [17, 3]]):
        assert np.array_equal(program.simulate(i), table[index(i)])


@pytest.mark.parametrize("is_real", [False, True])
def test_under_encryption(is_real):
    table = table_of((5000, 2)) / 7 if is_real else table_of((5000, 2))
    given = cy.Input(2, 0, 4999, batched=True)
    program = cy.compile(lambda i: cy.lookup(table, i), given, tolerance=1e-4, security=None)
    ctx, sk = cy.loads(cy.dumps(program.plan), allow_insecure=True).keygen()
    query = cy.loads(cy.dumps(ctx.encrypt([4999, 0, 1234])), ctx)
    assert sk.decrypt(query).tolist() == [4999, 0, 1234]
    assert np.abs(sk.decrypt(program(query)) - table[[4999, 0, 1234]]).max() <= 1e-4 * is_real


def test_a_page_of_several_ciphertexts(monkeypatch):
    monkeypatch.setattr(one_hot, "USUAL_RING", 8)
    monkeypatch.setattr(one_hot, "_page_length", lambda *_: 8)
    table = table_of((50, 3), high=9) + 20
    program = cy.compile(lambda i: cy.lookup(table, i), cy.Input(25, 0, 49), security=None)
    for index in np.arange(50).reshape(2, 25):
        assert np.array_equal(program.simulate(index), table[index])


def test_the_plan_holds_none_of_the_table():
    def plan(table):
        return cy.dumps(cy.compile(lambda i: cy.lookup(table, i), cy.Input((), 0, 299)).plan)

    assert plan(table_of(300, seed=1)) == plan(table_of(300, seed=2))


def test_limits():
    table = np.zeros(2**17, dtype=np.uint8)
    with pytest.raises(cy.RangeError, match="leaves a table"):
        cy.compile(lambda i: cy.lookup(table, i), cy.Input((), 0, 2**17))
    with pytest.raises(cy.RangeError, match="for a computed index"):
        cy.compile(lambda i: cy.lookup(table, i * i), cy.Input((), 0, 300))


@pytest.mark.slow
def test_a_large_table_takes_one_ciphertext_each_way():
    table = np.random.default_rng(0).integers(256, size=(102400, 32), dtype=np.uint8)
    program = cy.compile(lambda i: cy.lookup(table, i), cy.Input((), 0, len(table) - 1))
    _, sk = program.plan.keygen()
    reply = program(query := sk.encrypt(77777))
    assert np.array_equal(sk.decrypt(reply), table[77777])
    assert len(cy.dumps(query)) + len(cy.dumps(reply)) < 300_000
