"""Times twenty steps of gradient descent under encryption, and the checks of their ranges."""

from __future__ import annotations

import time
import timeit
from collections.abc import Iterator
from typing import Any
from unittest import mock

import numpy as np
from sklearn.datasets import load_breast_cancer

import cyclotome as cy
from cyclotome._circuits.range_check import Check

from ..harness import in_fresh_process, peak_bytes, reset_peak
from .peers import unit_job
from .records import Row, Table, run

STEPS, TOLERANCE = 20, 1e-2


def train(x: Any, y: Any, w: Any) -> Any:
    for _ in range(STEPS):
        p = 1 / (1 + np.exp(-(x @ w)))
        w = w - x.T @ (p - y) / len(y)
    return w


def training() -> Row:
    """All times are of the CPU, on one thread."""
    cy.set_threads(1)
    table, labels = load_breast_cancer(return_X_y=True)
    values = (table - table.mean(axis=0)) / table.std(axis=0), labels, np.zeros(table.shape[1])
    inputs = cy.Input.like(values[0]), cy.Input(len(labels), 0, 1), cy.Input(30, -1, 1, dtype=float)
    checking, witness = list[float](), Check.witness

    def timed_witness(*arguments: Any) -> Any:
        start = time.process_time()
        result = witness(*arguments)
        checking.append(time.process_time() - start)
        return result

    start = time.process_time()
    program = cy.compile(train, *inputs, tolerance=TOLERANCE, samples=values)
    compiled, before = time.process_time(), reset_peak()
    ctx, sk = program.plan.keygen()
    arguments = [ctx.encrypt(x, input=i) for i, x in enumerate(values)]
    ready = time.process_time()
    with mock.patch.object(Check, "witness", timed_witness):
        reply = program(*arguments)
    seconds = time.process_time() - ready
    if not (error := np.abs(sk.decrypt(reply) - train(*values)).max()) <= TOLERANCE:
        raise AssertionError(f"A weight is off by {error}.")
    return {
        "Compiling, s": compiled - start,
        "Keys and inputs, s": ready - compiled,
        "Training, s": seconds,
        "Bootstraps": program.cost.bootstraps,
        "Checks": len(checking),
        "Time that they add, %": 100 * sum(checking) / (seconds - sum(checking)),
        "Largest error": f"{error:.1e}",
        "Keys, GB": program.cost.key_bytes / 1e9,
        "Peak, GB": (peak_bytes() - before) / 1e9,
    }


def unit_on_the_cpu() -> float:
    product = unit_job()[0].run
    return min(timeit.repeat(product, timer=time.process_time, number=1, repeat=20))


def logistic(rounds: int) -> Iterator[Row]:
    for _ in range(rounds):
        unit, row = unit_on_the_cpu(), in_fresh_process(training)
        seconds = row.pop("Training, s")
        assert isinstance(seconds, float)
        yield {"Training, s": seconds, "Training, units": seconds / unit} | row


TABLES = {"logistic": Table(logistic, rounds=1, peers=["seal-python"])}

if __name__ == "__main__":
    run("training", __doc__, TABLES)
