"""map_reduce on real worker processes, on loopback."""

import collections
import operator
import os
import signal

import dask
import numpy as np
import pytest
from distributed import Client, LocalCluster

import cyclotome as cy
from cyclotome._base.facade import data_of
from cyclotome.distributed import map_reduce
from support import assert_close, context_of, real_keys
from support.multiparty import toy_run

WORKER_BYTES = 300_000_000
CTX, SK = cy.keygen(cy.Params.bgv(65537, 1, n=1024, security=None, additions=2**12))


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    options = {"threads_per_worker": 1, "memory_limit": WORKER_BYTES}
    pages = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    with (
        dask.config.set(temporary_directory=str(tmp_path_factory.mktemp("dask"))),
        LocalCluster(n_workers=2, host="127.0.0.1", scheduler_kwargs=pages, **options) as cluster,
        Client(cluster) as client,
    ):
        yield client


def chunks(count):
    return [CTX.encrypt([k, 1], modular=True) for k in range(count)]


@pytest.mark.parametrize("count", [1, 2, 7])
def test_arrays_and_paths_are_combined_in_order(client, tmp_path, count):
    paths = [tmp_path / f"chunk {k}" for k in range(count)]
    for path, x in zip(paths, chunks(count), strict=True):
        cy.save(x, path)
    total = map_reduce(client, CTX, lambda x, y: x @ y, paths, iter(chunks(count)))
    assert SK.decrypt(total * 2) == 2 * sum(k * k + 1 for k in range(count))
    joined = map_reduce(
        client, CTX, lambda x: x[:1], map(str, paths), combine=lambda a, b: np.concatenate([a, b])
    )
    assert SK.decrypt(joined).tolist() == list(range(count))
    listed = map_reduce(client, CTX, lambda x: {"y": x * x}, paths, combine=None)
    assert [SK.decrypt(each["y"])[0] for each in listed] == [k * k for k in range(count)]


def test_a_joint_context_is_an_ordinary_one_and_a_party_stays_home(client):
    run = toy_run("bgv", additions=4)
    xs = [run.ctx.encrypt([k, 1], modular=True) for k in range(4)]
    total = map_reduce(client, run.ctx, lambda x: {"y": x @ x + 1}, xs)
    assert run.decrypt(total, [0, 2]) == {"y": 22}
    with pytest.raises(TypeError, match="never pickled"):
        map_reduce(client, run.ctx, run.parties[0].share, xs, combine=None)


def test_reals_are_added_up_with_no_level_to_spare(client):
    ctx, sk = real_keys(2, n=64)
    values = np.random.default_rng(0).uniform(-1, 1, (5, 3))
    total = map_reduce(client, ctx, lambda x: (x @ x) / 5, list(map(ctx.encrypt, values)))
    assert_close(sk, total, (values**2).sum() / 5)
    assert_close(sk, cy.loads(cy.dumps(total), ctx), (values**2).sum() / 5)


def test_containers_are_added_item_by_item(client):
    def moments(x):
        return x, [x * x, 1], {"first": x[0]}

    total, (squares, count), named = map_reduce(client, CTX, moments, chunks(3))
    assert (SK.decrypt(total).tolist(), SK.decrypt(squares).tolist()) == ([3, 3], [5, 3])
    assert (count, SK.decrypt(named["first"])) == (3, 3)
    ragged = [CTX.encrypt([1] * k, modular=True) for k in (1, 2)]
    with pytest.raises(ValueError, match="item by item"):
        map_reduce(client, CTX, list, ragged)


@pytest.mark.parametrize("kind", [collections.deque, collections.UserList])
def test_no_sequence_is_concatenated(client, kind):
    total = map_reduce(client, CTX, lambda x: kind([x, x * x]), chunks(3))
    assert type(total) is kind
    assert [SK.decrypt(x).tolist() for x in total] == [[3, 3], [5, 3]]


def test_a_result_hides_its_plain_operands_once_it_is_stored(client):
    bits = [CTX.encrypt([1], range=(0, 1))] * 2
    total = map_reduce(client, CTX, lambda x: x * 1234 + 77, bits)
    assert total.range == (154, 2622)
    assert cy.loads(cy.dumps(total), CTX).range == (0, 4095)


def test_more_chunks_than_the_workers_could_hold(client, tmp_path):
    values = np.arange(200 * 1024) % 5
    cy.save(CTX.encrypt(values, modular=True), stored := tmp_path / "chunk")
    count = 2 * WORKER_BYTES // stored.stat().st_size + 1
    paths = [tmp_path / str(k) for k in range(count)]
    for path in paths:
        os.link(stored, path)
    workers = client.run(os.getpid)
    assert np.array_equal(
        SK.decrypt(map_reduce(client, CTX, lambda x: x + 1, paths)), count * (values + 1)
    )
    assert client.run(os.getpid) == workers


def test_a_killed_worker_changes_no_result(client, tmp_path):
    def die_once(x):
        calls = tmp_path / "calls"
        with calls.open("a") as file:
            file.write(".")
        if calls.stat().st_size >= 9 and not (tmp_path / "died").exists():
            (tmp_path / "died").touch()
            os.kill(os.getpid(), signal.SIGKILL)
        return x * x

    total = map_reduce(client, CTX, die_once, chunks(24))
    assert SK.decrypt(total).tolist() == [sum(k * k for k in range(24)), 24]
    assert (tmp_path / "calls").stat().st_size > 24
    client.wait_for_workers(2)


def test_the_context_reaches_each_worker_once_and_leaves_after(client):
    def identify(x):
        return os.getpid(), id(context_of(x)), x

    results = map_reduce(client, CTX, identify, chunks(12), combine=None)
    assert len({result[:2] for result in results}) == len({result[0] for result in results})
    assert all(context_of(x) is CTX for *_, x in results)
    plugins = client.run(lambda dask_worker: list(dask_worker.plugins))
    assert not any(name.startswith("cyclotome") for names in plugins.values() for name in names)


def test_a_planned_function(client):
    def moments(x):
        return x.T @ x

    ctx, sk = cy.plan(lambda x: 5 * moments(x), cy.Input((50, 3), 0, 1000), security=None).keygen()
    data = np.random.default_rng(0).integers(0, 1000, (250, 3))
    total = map_reduce(client, ctx, moments, map(sk.encrypt, np.split(data, 5)))
    assert sk.decrypt(total).tolist() == moments(data).tolist()


def test_the_secret_key_never_reaches_a_worker(client, tmp_path):
    key = SK
    cy.save(SK, tmp_path / "key")
    for arguments in [(SK, np.sum, chunks(1)), (CTX, lambda x: key.decrypt(x), chunks(1))]:
        with pytest.raises(TypeError, match="SecretKey"):
            map_reduce(client, *arguments)
    with pytest.raises(TypeError, match="SecretKey"):
        map_reduce(client, CTX, np.sum, [SK])
    with pytest.raises(cy.FormatError, match="no encrypted value"):
        map_reduce(client, CTX, np.sum, [tmp_path / "key"])


def test_errors_come_back_as_they_are(client, tmp_path):
    foreign = cy.keygen(CTX.params, rotations=[])[0].encrypt([1])
    for arguments, error in [
        ((lambda x: x**64, chunks(3)), cy.NoiseBudgetError),
        ((np.sum, [tmp_path / "missing"]), FileNotFoundError),
        ((np.sum, [foreign]), cy.KeyMismatchError),
        ((np.add, chunks(2), chunks(3)), ValueError),
        ((np.sum, []), ValueError),
        ((np.sum,), ValueError),
        ((np.sum, "path"), TypeError),
        ((np.sum, CTX.encrypt([1, 2])), TypeError),
        ((None, chunks(1)), TypeError),
    ]:
        with pytest.raises(error):
            map_reduce(client, CTX, *arguments)
    assert map_reduce(client, CTX, np.sum, [], combine=None) == []


def test_a_program_on_reals_keeps_its_tolerance_over_the_sum(client):
    def total(x):
        return ((x - 1000) ** 2).sum(axis=0)[1:] / 7

    given = cy.Input((2, 4), 999, 1001, dtype=float)
    program = cy.compile(total, given, tolerance=1e-5, summands=20, security=None)
    ctx, sk = program.plan.keygen()
    values = np.random.default_rng(0).uniform(999, 1001, (20, 2, 4))
    parts = list(map(ctx.encrypt, values))
    assert_close(sk, map_reduce(client, ctx, program, parts), sum(map(total, values)))
    with pytest.raises(cy.ParameterError, match="summands=2000"):
        map_reduce(client, ctx, program, parts * 100)


def test_a_program_takes_chunks_in_digits(client):
    program = cy.compile(lambda x: (x > 2**40).sum(), cy.Input(2, 0, 2**50), security=None)
    ctx, sk = program.plan.keygen()
    parts = [ctx.encrypt([2**40, 2**40 + i]) for i in range(3)]
    assert sk.decrypt(map_reduce(client, ctx, program, parts)) == 2


def test_a_program_s_results_are_added_up_and_then_made_ready_to_send(client):
    def moments(x):
        return x.sum() * 3, {"squares": x @ x}

    program = cy.compile(moments, cy.Input(4, 0, 1000), summands=20)
    ctx, sk = program.plan.keygen()
    values = np.full((20, 4), 1000) - np.arange(4)
    parts = [ctx.encrypt(row) for row in values]
    reply = map_reduce(client, ctx, program, parts)
    assert sk.decrypt(reply) == (3 * values.sum(), {"squares": (values**2).sum()})
    assert len(cy.dumps(reply)) < 0.7 * len(cy.dumps(parts[:2]))
    listed = map_reduce(client, ctx, program, parts[:2], combine=None)
    assert sk.decrypt(listed) == list(map(moments, values[:2]))
    with pytest.raises(cy.ParameterError, match="summands=2000"):
        map_reduce(client, ctx, program, parts * 100)
    with pytest.raises(cy.Error, match=r"room only to be added|beyond what was planned"):
        map_reduce(client, ctx, program, parts[:2], combine=lambda a, b: a[0] * b[0])
    with pytest.raises(cy.KeyMismatchError, match="no plan"):
        map_reduce(client, CTX, program, chunks(2))


@pytest.mark.parametrize("combine", [operator.add, None])
def test_the_witness_of_each_chunk_comes_back_flooded(client, combine):
    given, inside = cy.Input(2, -99, 99, dtype=float), np.array([-1, 0.5])
    program = cy.compile(np.tanh, given, tolerance=0.01, samples=inside, security=None, summands=3)
    ctx, sk = program.plan.keygen()
    good, bad = ctx.encrypt(inside), ctx.encrypt([0, 9])
    result = map_reduce(client, ctx, program, [good] * 3, combine=combine)
    total, count = (result, 3) if combine else (result[0], 1)
    assert np.abs(sk.decrypt(total) - count * np.tanh(inside)).max() <= 0.01
    assert data_of(total).witnesses[0].slots(data_of(sk)).real.std() > 2**48
    with pytest.raises(cy.RangeError):
        sk.decrypt(map_reduce(client, ctx, program, [good, bad, good], combine=combine))
