"""Caches are bounded, and `release_memory` empties them and the engine's pool."""

import subprocess
import sys
import threading
import tracemalloc
import weakref

import numpy as np
import pytest

import cyclotome as cy
from cyclotome import _core
from cyclotome._base.caches import SizedCache
from cyclotome._base.facade import data_of

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
MB = 2**20

PRELUDE = """
import resource, numpy as np, cyclotome as cy
def mark():
    with open("/proc/self/statm") as file:
        print(int(file.read().split()[1]) * resource.getpagesize())
"""


def resident_bytes(program):
    """The memory of a new process at each `mark()`."""
    output = subprocess.check_output([sys.executable, "-c", PRELUDE + program])
    return list(map(int, output.split()))


@on_linux
def test_dropped_keys_go_back_to_the_system():
    start, dropped, released = resident_bytes("""
mark()
for depth in (4, 8):
    ctx, sk = cy.keygen(cy.Params.bgv(65537, depth))
    sk.decrypt(ctx.encrypt([1, 2]) * [3, 4])
del ctx, sk
mark()
cy.release_memory()
mark()
""")
    assert dropped - start > 150 * MB
    assert released - start < 30 * MB


@on_linux
def test_a_few_ciphertexts_do_not_keep_the_memory_of_their_neighbours():
    start, full, released = resident_bytes("""
ctx, sk = cy.keygen(cy.Params.bfv(65537, 1, n=4096), rotations=[])
mark()
kept = [ctx.encrypt_slots([i]) for i in range(1500)][::50]
mark()
cy.release_memory()
mark()
assert [sk.decrypt(x)[0] for x in kept] == list(range(0, 1500, 50))
""")
    assert released - start < (full - start) / 5


@on_linux
def test_a_loop_of_mixed_operations_levels_off():
    start, filled, later = resident_bytes("""
ctx, sk = cy.keygen(cy.Params.bgv(65537, 3, n=256, security=None))
random = np.random.default_rng(0)
for rounds in (0, 1500, 700):
    for i in range(rounds):
        a, b = random.integers(0, 9, (2, random.integers(2, 257)))
        y = ctx.encrypt(a) * b + a
        sk.decrypt(y * y if i % 2 else y[1:].sum())
    mark()
""")
    assert filled - start < 64 * MB
    assert later - filled < 5 * MB


def test_it_is_safe_while_other_threads_compute():
    ctx, sk = cy.keygen(cy.Params.bgv(65537, 3, n=4096, security=None))
    values, right = np.arange(3 * 4096) % 4, []

    def work():
        for _ in range(3):
            y = cy.less(ctx.encrypt(values, range=(0, 3)), 2) * values
            right.append(sk.decrypt(y[:40].sum()) == 10)

    threads = [threading.Thread(target=work) for _ in range(2)]
    for thread in threads:
        thread.start()
    while threads[0].is_alive():
        cy.release_memory()
        threads[0].join(0.01)
    threads[1].join()
    assert right == [True] * 6


def test_a_bootstrap_works_afterwards():
    ctx, sk = cy.keygen(cy.Params.bgv(257, 1, n=64, bootstrap="thin", security=None))
    x = ctx.encrypt_slots([5, 6]).bootstrap()
    cy.release_memory()
    assert sk.decrypt(x.bootstrap())[:2].tolist() == [5, 6]


def test_the_caches_of_a_context_in_use_are_emptied():
    ctx, _ = cy.keygen(cy.Params.bgv(65537, 3, n=256, security=None))
    x = ctx.encrypt(np.arange(256) % 8, range=(0, 7))
    cy.release_memory()
    tracemalloc.start()
    try:
        for i in range(60):
            x * np.roll(np.arange(256), i) + x[i:].sum()
        held, _ = tracemalloc.get_traced_memory()
        cy.release_memory()
        left, _ = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert left < held / 5


def test_circuits_are_weighed_with_their_tables(monkeypatch):
    monkeypatch.setattr("cyclotome._engine.keys.MAX_CIRCUIT_BYTES", MB)
    ctx, _ = cy.keygen(cy.Params.bfv(65537, 11, n=16, security=None), rotations=[])
    x = ctx.encrypt([1], range=(0, 511))
    tables = np.random.default_rng(0).integers(0, 9999, (60, 512))
    tracemalloc.start()
    try:
        for table in tables:
            cy.lookup(table, x)
        held, _ = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert held < 2.5 * MB  # with the 16 tables that are kept for themselves


def test_plaintexts_are_weighed_with_the_transforms_that_they_remember(monkeypatch):
    monkeypatch.setattr("cyclotome._engine.keys.MAX_PLAINTEXT_BYTES", MB)
    ctx, _ = cy.keygen(cy.Params.bgv(65537, 8, n=256, security=None), rotations=[])
    encode, made = data_of(ctx).encoder.encode_slots, []

    def watched(*arguments, **options):
        made.append(weakref.ref(plaintext := encode(*arguments, **options)))
        return plaintext

    levels = [ctx.encrypt([1, 0])]
    for _ in range(8):
        levels.append(levels[-1] * levels[-1])
    monkeypatch.setattr(data_of(ctx).encoder, "encode_slots", watched)
    for i in range(100):
        for x in levels:
            x + np.array([i, 200])
    rows = [_core.rows_held(plaintext) for reference in made if (plaintext := reference())]
    assert min(rows) > 2 * len(ctx.params.q)
    assert MB / 2 < sum(rows) * 8 * 256 <= MB


def test_a_sized_cache_drops_what_was_used_least_lately():
    cache, made = SizedCache(max_bytes=1000, max_entries=100), []
    for key, size in [("a", 300), ("b", 300), ("c", 300), ("a", 300), ("huge", 1001), ("d", 300)]:
        cache.get(key, lambda: made.append(key), lambda _: size)  # noqa: B023
    for key in "acdb":
        cache.get(key, lambda: made.append(key), lambda _: 300)  # noqa: B023
    assert made == ["a", "b", "c", "huge", "d", "b"]
