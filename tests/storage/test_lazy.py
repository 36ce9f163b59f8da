"""A context that reads each rotation key when it is first used."""

import gc
import os
import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import cyclotome as cy
from cyclotome._storage.frames import LaterRecords
from support import METHODS, toy_keys

T = 65537


@pytest.fixture
def fetched(monkeypatch):
    numbers, fetch = [], LaterRecords.fetch
    monkeypatch.setattr(LaterRecords, "fetch", lambda self, i: numbers.append(i) or fetch(self, i))
    return numbers


def served(ctx, path, values=(1, 2, 3, 4, 5)):
    """The context, loaded lazily from a new file, and a ciphertext under it."""
    cy.save(ctx, path)
    server = cy.load(path, allow_insecure=True, lazy=True)
    return server, cy.loads(cy.dumps(ctx.encrypt_slots(values)), server)


@pytest.mark.parametrize(
    "options", [*({"key_switching": x} for x in METHODS), {"second_key": True}], ids=str
)
def test_it_computes_and_stores_the_same(options, tmp_path):
    ctx, _ = toy_keys("bgv", T, 3, **options)
    server, x = served(ctx, tmp_path / "keys")
    own = cy.loads(cy.dumps(x), ctx)
    assert np.array_equal((x * x).rotate(3).residues(), (own * own).rotate(3).residues())
    assert cy.dumps(server) == cy.dumps(ctx) == cy.dumps(pickle.loads(pickle.dumps(server)))


def test_it_reads_a_key_once_and_only_when_it_is_used(tmp_path, fetched):
    ctx, _ = toy_keys("bfv", T, 2, key_switching=cy.Hybrid(2))
    _, x = served(ctx, tmp_path / "keys")
    x = x * x
    assert not fetched
    x.rotate(1).rotate(1)
    assert len(fetched) == 2


def test_a_bootstrap_reads_its_keys(tmp_path):
    ctx, sk = toy_keys("bgv", 257, 1, m=256, bootstrap="thin")
    _, x = served(ctx, tmp_path / "keys")
    assert sk.decrypt(x.bootstrap())[:5].tolist() == [1, 2, 3, 4, 5]


def test_threads_may_ask_for_a_key_at_once(tmp_path):
    ctx, sk = toy_keys("bfv", T, 2)
    _, x = served(ctx, tmp_path / "keys")
    with ThreadPoolExecutor(8) as pool:
        results = list(pool.map(x.rotate, [1] * 8 + [2] * 8))
    assert [sk.decrypt(y)[0] for y in results] == [2] * 8 + [3] * 8


@pytest.mark.parametrize("change", [os.unlink, lambda path: cy.save(cy.Params.bfv(T, 1), path)])
def test_it_outlives_its_path(change, tmp_path):
    ctx, sk = toy_keys("bfv", T, 2)
    _, x = served(ctx, tmp_path / "keys")
    change(tmp_path / "keys")
    assert sk.decrypt(x.rotate(1))[0] == 2


@pytest.mark.parametrize("change", [lambda data: b"", lambda data: bytes(len(data))])
def test_a_file_that_is_overwritten_is_an_error_until_it_is_back(change, tmp_path):
    (ctx, sk), path = toy_keys("bfv", T, 2), tmp_path / "keys"
    _, x = served(ctx, path)
    path.write_bytes(change(data := path.read_bytes()))
    with pytest.raises(cy.FormatError, match=r"keys'.*has changed"):
        x.rotate(1)
    path.write_bytes(data)
    assert sk.decrypt(x.rotate(1))[0] == 2


def test_any_damage_is_found_before_its_key_is_used(tmp_path):
    data, path = cy.dumps(toy_keys("bfv", T, 1, n=8)[0]), tmp_path / "keys"
    for at in range(0, len(data), 13):
        for damaged in (data[:at], data[:at] + bytes([data[at] ^ 1]) + data[at + 1 :]):
            path.write_bytes(damaged)
            with pytest.raises(cy.FormatError):
                cy.dumps(cy.load(path, allow_insecure=True, lazy=True))


def test_the_file_is_closed_with_the_context(tmp_path):
    ctx, _ = toy_keys("bfv", T, 2)
    gc.collect()
    before = len(os.listdir("/dev/fd"))
    held = served(ctx, tmp_path / "keys")
    assert len(os.listdir("/dev/fd")) == before + 1
    del held
    gc.collect()
    assert len(os.listdir("/dev/fd")) == before


def test_a_pipe_is_read_whole():
    ctx, _ = toy_keys("bfv", T, 1, n=8)
    reading, writing = os.pipe()
    os.write(writing, cy.dumps(ctx))
    os.close(writing)
    server = cy.load(f"/dev/fd/{reading}", allow_insecure=True, lazy=True)
    os.close(reading)
    assert cy.dumps(server) == cy.dumps(ctx)
