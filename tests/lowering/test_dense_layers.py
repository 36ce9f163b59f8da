"""A plain matrix times a block for each column, as one product on residues."""

import json
import zlib

import numpy as np
import pytest

import cyclotome as cy
from cyclotome._base.facade import data_of
from support import SCHEMES, run_program, toy_keys, transforms
from support.frames import frame, split, with_header
from support.programs import integers

LARGE_PRIME = 1099511922689
WEIGHTS = integers(0, (20, 7), -9, 9).astype(np.int64)


def by_columns(ctx, values):
    return np.stack([ctx.encrypt(column, modular=True) for column in values.T], axis=1)


def steps_named(program, name):
    return [x for x in data_of(program).executable.program.steps if x.name == name]


@pytest.mark.parametrize("scheme", SCHEMES)
@pytest.mark.parametrize(
    ("t", "largest", "inputs", "outputs", "options"),
    [
        (65537, 3, 40, 13, {}),
        (65537, 2**62, 9, 6, {}),
        (65537, 30000, 300, 2, {}),
        (LARGE_PRIME, 2**25, 17, 7, {}),
        (LARGE_PRIME, 2**39, 259, 3, {}),
        (65537, 100, 131, 5, {"q_bits": (60, 60), "p_bits": (60,)}),
        (65537, 100, 12, 12, {"n": 16}),
    ],
)
def test_eager_arrays(scheme, t, largest, inputs, outputs, options):
    ctx, sk = toy_keys(scheme, t, None if "q_bits" in options else 2, **options)
    values = integers(1, (11, inputs), 0, t - 1)
    weights = np.random.default_rng(2).integers(-largest, largest, (inputs, outputs), endpoint=True)
    weights[3] = weights[:, 1] = 0
    result = by_columns(ctx, values) @ weights
    assert np.array_equal(sk.decrypt(result, signed=False), values @ weights.astype(object) % t)


@pytest.mark.parametrize("scheme", SCHEMES)
def test_columns_that_have_had_different_products(scheme):
    ctx, sk = toy_keys(scheme, 65537, 3)
    values = integers(3, (5, 10), 0, 5)

    def function(x):
        return np.concatenate([x, x**3], axis=1) @ WEIGHTS

    assert np.array_equal(sk.decrypt(function(by_columns(ctx, values))), function(values))


def test_weights_in_a_field():
    ctx, sk = toy_keys("bgv", 2, 2, m=51, field=(1, 1, 0, 1, 1, 0, 0, 0, 1))
    values = integers(8, (3, 20), 0, 255).astype(np.int64)
    x = np.stack([ctx.encrypt(column) for column in values.T], axis=1)
    for weights in (WEIGHTS % 2, WEIGHTS % 256):
        expected = [sk.decrypt(sum(x[:, i] * int(c) for i, c in enumerate(w))) for w in weights.T]
        assert np.array_equal(sk.decrypt(x @ weights).T, expected)


def test_it_takes_no_transform_and_has_the_bits_of_single_sums():
    ctx, _ = toy_keys("bgv", 65537, 1, n=4096)
    x = by_columns(ctx, integers(4, (3, 20), 0, 9))
    assert transforms(ctx, lambda: x @ WEIGHTS) == 0
    engine, columns = data_of(ctx).native, [block[0] for block in data_of(x).packed.blocks]
    together = engine.weighted_sums(columns, WEIGHTS.T, None)
    for row, total in zip(WEIGHTS.T.tolist(), together, strict=True):
        assert np.array_equal(total.residues(), engine.weighted_sum(columns, row).residues())


def test_the_guard_refuses_it():
    ctx, _ = toy_keys("bfv", 65537, 0)
    with pytest.raises(cy.NoiseBudgetError):
        by_columns(ctx, integers(5, (3, 20), 0, 9)) @ (WEIGHTS * 3000) @ (WEIGHTS.T * 3000)


def network(x):
    return (x @ WEIGHTS + 3) ** 2 @ WEIGHTS.T[:, :9]


@pytest.fixture(scope="module")
def program():
    return cy.compile(network, cy.Input((8192, 20), 0, 3, batched=True), security=None)


def test_each_layer_of_a_program_is_a_step_for_each_block_of_rows(program):
    shapes = {x.argument.rows.shape for x in steps_named(program, "weighted_sums")}
    assert shapes == {(7, 20), (9, 7)}
    values = integers(6, (100, 20), 0, 3)
    loaded = cy.loads(cy.dumps(program), allow_insecure=True)
    assert (loaded.cost, cy.dumps(loaded)) == (program.cost, cy.dumps(program))
    assert np.array_equal(loaded.simulate(values), network(values))
    assert np.array_equal(run_program(loaded, values), network(values))


def test_sums_that_are_never_read_are_left_out():
    def function(x):
        return ((x @ WEIGHTS) ** 2)[:, 1::2]

    program, values = (
        cy.compile(function, cy.Input((8192, 20), 0, 3)),
        integers(7, (8192, 20), 0, 3),
    )
    assert {len(x.outputs) for x in steps_named(program, "weighted_sums")} == {3}
    assert np.array_equal(program.simulate(values), function(values))


def test_a_sparse_matrix_takes_single_sums():
    program = cy.compile(lambda x: x @ (3 * np.eye(20, dtype=int)), cy.Input((8192, 20), 0, 3))
    assert not steps_named(program, "weighted_sums")


@pytest.mark.parametrize("shape", [[20, 7], [7, 19], [140], [0, 20], [2**40, 2**20]])
def test_a_stored_matrix_of_another_shape(program, shape):
    data = with_header(cy.dumps(program), lambda header: header["matrices"].__setitem__(0, shape))
    with pytest.raises(cy.FormatError, match="impossible"):
        cy.loads(data, allow_insecure=True)


def test_a_stored_matrix_with_rows_that_nothing_reads(program):
    kind, records = split(
        with_header(cy.dumps(program), lambda x: x["matrices"].__setitem__(0, [1000, 20]))
    )
    header = json.loads(records[0])
    records[1 + len(header["results"]) + header["vectors"]] = zlib.compress(bytes(8 * 20000))
    with pytest.raises(cy.FormatError, match="nothing reads"):
        cy.loads(frame(kind, records), allow_insecure=True)


@pytest.mark.parametrize(
    ("record", "message"),
    [(b"no zlib", "impossible"), (zlib.compress(np.full(140, 2**40 + 12345).tobytes()), "noise")],
)
def test_a_stored_matrix_of_other_entries(program, record, message):
    kind, records = split(cy.dumps(program))
    header = json.loads(records[0])
    records[1 + len(header["results"]) + header["vectors"]] = record
    with pytest.raises(cy.FormatError, match=message):
        cy.loads(frame(kind, records), allow_insecure=True)
