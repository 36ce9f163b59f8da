"""cy.trace: its rows, and where it starts and stops."""

import contextvars
import itertools
import math
import threading
import weakref
from types import SimpleNamespace

import pandas as pd
import pytest

import cyclotome as cy
from cyclotome._base import trace
from support import encrypting


def ops(log):
    return [row["op"] for row in log]


@pytest.fixture(params=["encrypt", "encrypt_slots"])
def x(request, ctx):
    """A ciphertext, or an array that spans three."""
    return encrypting(ctx, request.param)(range(40 if request.param == "encrypt" else 16))


def test_a_row_describes_the_result(sk, x):
    with cy.trace(sk) as log:
        y = x * x * x
    assert list(pd.DataFrame(log)) == ["op", "bound", "noise", "limit", "log_q", "seconds"]
    row = log[-1]
    assert (row["bound"], row["noise"]) == (y.noise_bound, sk.noise(y))
    assert row["limit"] - row["bound"] == pytest.approx(y.noise_budget)
    assert row["log_q"] - row["limit"] == pytest.approx(math.log2(2 * 65537))
    assert {type(value) for value in row.values()} == {str, float}


def test_the_operators_are_one_row_each(x):
    plain = [1] * (x.size if isinstance(x, cy.EncryptedArray) else 16)
    with cy.trace() as log:
        _ = x + x, x - x, x * x, x + 1, 1 - x, 2 * x, plain + x, plain - x, x * plain, -x, +x
    verbs = ["add", "subtract", "multiply"]
    kinds = ["", "_scalar", "_plain"]
    assert ops(log) == [verb + kind for kind in kinds for verb in verbs] + ["negate"]
    assert all(math.isnan(row["noise"]) for row in log)


def test_the_methods_are_one_row_each(ctx, sk):
    with cy.trace(sk) as log:
        x = ctx.encrypt_slots([1])
        x.rotate(k=3).automorphism(7).sum_slots().tensor(x).relinearize().mod_switch()
        sk.decrypt(sk.encrypt(range(40)).sum())
        ctx.encrypt_coefficients([1]) * ctx.encode_coefficients([1])
    assert " ".join(ops(log)) == (
        "encrypt rotate automorphism sum_slots tensor relinearize mod_switch "
        "encrypt sum encrypt multiply_plain"
    )


def test_circuits_show_their_steps(x):
    with cy.trace() as log:
        _ = x**3, cy.product([x] * 4), cy.polyval([1, 2, 1], x)
    steps = ["multiply_scalar", "multiply", "add", "add_scalar"]
    assert ops(log) == ["multiply"] * 5 + (steps if isinstance(x, cy.Ciphertext) else ["polyval"])


def test_an_array_shows_its_weakest_ciphertext(ctx, sk):
    x = ctx.encrypt(range(32), modular=True)
    with cy.trace(sk) as log:
        y = x * ([1] * 16 + list(range(1000, 17000, 1000)))
    assert log[0]["limit"] - log[0]["bound"] == pytest.approx(y.noise_budget)
    assert log[0]["limit"] - log[0]["noise"] == pytest.approx(sk.noise_budget(y))


def test_seconds_leave_out_the_measuring(monkeypatch, sk, x):
    clock = itertools.count()
    monkeypatch.setattr(trace, "time", SimpleNamespace(perf_counter=lambda: next(clock)))
    monkeypatch.setattr(cy.SecretKey, "noise", lambda *_: next(clock))
    with cy.trace(sk) as outer, cy.trace(sk) as inner:
        x + x
    assert outer[0]["seconds"] == inner[0]["seconds"] == 1


def test_blocks_nest_and_end(sk, x):
    with cy.trace() as outer:
        x + 1
        with cy.trace(sk) as inner:
            x * 2
        x - 1
        copied = contextvars.copy_context()
    x + x
    copied.run(lambda: x + x)
    assert ops(outer) == ["add_scalar", "multiply_scalar", "subtract_scalar"]
    assert ops(inner) == ["multiply_scalar"]
    assert math.isnan(outer[1]["noise"])
    assert inner[0]["noise"] > 0


def test_failures_leave_no_row(x):
    with cy.trace() as log:
        with pytest.raises(cy.EncodingError):
            x * 0.5
        with pytest.raises(TypeError):
            x + None
        with pytest.raises(ZeroDivisionError), cy.trace() as abandoned:
            _ = 1 / 0
        x + x
    assert (ops(log), abandoned) == (["add"], [])


def test_threads_do_not_mix(x):
    barrier, logs = threading.Barrier(2, timeout=60), []

    def work():
        with cy.trace() as log:
            barrier.wait()
            x * 2
            barrier.wait()
        logs.append(log)

    thread = threading.Thread(target=work)
    thread.start()
    with cy.trace() as log:
        barrier.wait()
        x + 1
        barrier.wait()
    thread.join()
    assert (ops(log), ops(logs[0])) == (["add_scalar"], ["multiply_scalar"])


def test_another_key_pair_is_not_measured(make_keys, x):
    with cy.trace(make_keys(seed=2)[1]) as log:
        x + x
    assert math.isnan(log[0]["noise"])


def test_the_log_keeps_nothing_alive(make_keys):
    ctx, sk = make_keys()
    with cy.trace(sk) as log:
        references = [weakref.ref(sk), weakref.ref(ctx.encrypt([1]))]
    del sk
    assert len(log) == 1
    assert [reference() for reference in references] == [None, None]


def test_only_a_secret_key_measures(ctx):
    with pytest.raises(TypeError, match="SecretKey"), cy.trace(ctx):
        pass
