"""Times compiled programs on real numbers beside TenSEAL, and measures their memory."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import tenseal
from numpy.typing import NDArray
from sklearn.datasets import load_breast_cancer
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import StandardScaler

import cyclotome as cy

from ..harness import Contender, in_fresh_process, peak_bytes, race_by, reset_peak, turn, within
from .peers import time_unit
from .records import Row, Table, run

Floats = NDArray[np.float64]


class Work(NamedTuple):
    """``values @ weights + bias``, for encrypted values."""

    values: Floats
    given: cy.Input
    weights: Floats
    bias: float
    tolerance: float

    def function(self, x: Any) -> Any:
        return x @ self.weights + self.bias


def search() -> Work:
    vectors = np.random.default_rng(0).normal(size=(10001, 384))
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    return Work(vectors[0], cy.Input(384, -1, 1, dtype=float), vectors[1:].T, 0.0, 1e-3)


def scores() -> Work:
    table, labels = load_breast_cancer(return_X_y=True)
    scaler = StandardScaler().fit(table)
    model = LogisticRegression().fit(scaler.transform(table), labels)
    weights = model.coef_[0] / scaler.scale_
    bias = float(model.intercept_[0] - scaler.mean_ @ weights)
    return Work(table[:143], cy.Input.like(table, rows=143), weights, bias, 1e-4)


def tenseal_context(rotates: bool) -> Any:
    context = tenseal.context(
        tenseal.SCHEME_TYPE.CKKS, 8192, coeff_mod_bit_sizes=[60, 40, 40, 60], n_threads=1
    )
    context.global_scale = 2**40
    if rotates:
        context.generate_galois_keys()
    return context


def decrypt_all(vectors: list[Any]) -> Floats:
    return np.concatenate([x.decrypt() for x in vectors])


def tenseal_in_parts(work: Work) -> tuple[Contender, Any]:
    context = tenseal_context(rotates=True)
    x = tenseal.ckks_vector(context, work.values)
    parts = list(map(tenseal.plain_tensor, np.array_split(work.weights, 3, axis=1)))
    return Contender(lambda: list(map(x.matmul, parts)), decrypt_all), context


def tenseal_by_rows(work: Work) -> tuple[Contender, Any]:
    context, weights = tenseal_context(rotates=True), work.weights.tolist()
    rows = [tenseal.ckks_vector(context, row) for row in work.values]
    return Contender(lambda: [x.dot(weights) + work.bias for x in rows], decrypt_all), context


def tenseal_by_columns(work: Work) -> tuple[Contender, Any]:
    context, weights = tenseal_context(rotates=False), work.weights.tolist()
    columns = [tenseal.ckks_vector(context, column) for column in work.values.T]

    def total() -> Any:
        return sum((x * w for x, w in zip(columns, weights, strict=True)), work.bias)

    return Contender(total, lambda x: x.decrypt()), context


WORK = {"search, to 1e-3": search, "scores, to 1e-4": scores}
PEERS: dict[Callable[[], Work], dict[str, Callable[[Work], tuple[Contender, Any]]]] = {
    search: {"TenSEAL": tenseal_in_parts},
    scores: {"TenSEAL by rows": tenseal_by_rows, "TenSEAL by columns": tenseal_by_columns},
}


def beside_tenseal(rounds: int) -> Iterator[Row]:
    for name, make in WORK.items():
        work, unit = make(), time_unit()
        is_right = within(work.tolerance, work.function(work.values))
        start = time.perf_counter()
        program = cy.compile(work.function, work.given, tolerance=work.tolerance)
        compiling = time.perf_counter() - start
        ctx, sk = program.plan.keygen()
        ours = Contender(partial(program, ctx.encrypt(work.values)), sk.decrypt)
        (first,), (again,) = turn(ours, is_right), race_by([ours], is_right, rounds, runs=1)
        yield {
            "Work": name,
            "Library": f"Cyclotome, n = {ctx.params.n}",
            "Compiling, ms": 1e3 * compiling,
            "First run, ms": 1e3 * first,
            "First run, units": first / unit,
            "Again, ms": 1e3 * again.best,
            "Keys, MB": program.cost.key_bytes / 1e6,
        }
        for library, prepare in PEERS[make].items():
            theirs, context = prepare(work)
            (seconds,) = turn(theirs, is_right)
            yield {
                "Library": library,
                "First run, ms": 1e3 * seconds,
                "First run, units": seconds / unit,
                "Keys, MB": len(context.serialize()) / 1e6,
            }


def memory_of(name: str) -> Row:
    cy.set_threads(1)
    work = WORK[name]()
    program = cy.compile(work.function, work.given, tolerance=work.tolerance)
    before = reset_peak()
    ctx, _ = program.plan.keygen()
    program(ctx.encrypt(work.values))
    peak, cost = peak_bytes() - before, program.cost
    data = cost.input_bytes + cost.reply_bytes + work.weights.nbytes
    return {
        "Work": name,
        "Keys, MB": cost.key_bytes / 1e6,
        "Data, MB": data / 1e6,
        "`memory_bytes`, MB": cost.memory_bytes / 1e6,
        "Measured, MB": peak / 1e6,
        "Measured over keys and data": peak / (cost.key_bytes + data),
    }


TABLES = {
    "tenseal": Table(beside_tenseal, rounds=3, peers=["tenseal", "seal-python"]),
    "memory": Table(lambda _: (in_fresh_process(memory_of, name) for name in WORK), rounds=1),
}

if __name__ == "__main__":
    run("real_programs", __doc__, TABLES)
