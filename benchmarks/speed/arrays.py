"""Times planned array operations beside TenSEAL, and as they grow."""

from __future__ import annotations

import functools
import operator
import time
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import tenseal

import cyclotome as cy

from ..harness import Contender, in_fresh_process, peak_bytes, race
from .peers import T, unit_job
from .records import Row, Table, run

RANDOM = np.random.default_rng(0)
MATRIX = RANDOM.integers(-128, 128, (256, 256))
WEIGHTS = RANDOM.integers(-128, 128, (64, 10))
EXACT = 2**62  # as the modulus in which results are compared

Peer = Callable[..., Contender]


def byte_input(*shape: int) -> cy.Input:
    return cy.Input(shape, 0, 255)


def planned(
    function: Callable[..., Any], *inputs: cy.Input
) -> tuple[Contender, list[Any], cy.Plan]:
    """Return the timed work, its plain arguments and its plan."""
    plan = cy.plan(function, *inputs)
    ctx, sk = plan.keygen()
    plain = [RANDOM.integers(x.low, x.high, x.shape, endpoint=True) for x in inputs]
    encrypted = [ctx.encrypt(x, input=i) for i, x in enumerate(plain)]
    return Contender(functools.partial(function, *encrypted), sk.decrypt), plain, plan


def tenseal_context(params: cy.Params) -> Any:
    """Take our t and n, with TenSEAL's default moduli."""
    context = tenseal.context(tenseal.SCHEME_TYPE.BFV, params.n, params.t, n_threads=1)
    context.generate_galois_keys()
    return context


def tenseal_matrix(params: cy.Params, x: Any) -> Contender:
    """Its BFV vectors have no matrix product, so each row is a dot product."""
    vector, rows = tenseal.bfv_vector(tenseal_context(params), x.tolist()), MATRIX.tolist()
    return Contender(
        lambda: [vector.dot(row) for row in rows], lambda ys: [y.decrypt()[0] for y in ys]
    )


def tenseal_dot(params: cy.Params, x: Any, y: Any) -> Contender:
    """Its sums stop at half a ciphertext, so it is spared the last, which is made in the clear."""
    context = tenseal_context(params)

    def chunks(values: Any) -> list[Any]:
        rows = np.pad(values, (0, -len(values) % params.n)).reshape(-1, params.n)
        return [tenseal.bfv_vector(context, row.tolist()) for row in rows]

    xs, ys = chunks(x), chunks(y)
    return Contender(
        lambda: functools.reduce(operator.add, map(operator.mul, xs, ys)),
        lambda products: sum(products.decrypt()),
    )


WORK: dict[str, tuple[Callable[..., Any], list[cy.Input], Peer | None]] = {
    "a plain 256 by 256 int8 matrix times an int8 vector": (
        MATRIX.__matmul__,
        [cy.Input(256, -128, 127)],
        tenseal_matrix,
    ),
    "the dot product of two vectors of 10^6 bytes": (
        operator.matmul,
        [byte_input(10**6)] * 2,
        tenseal_dot,
    ),
    "`less` on two vectors of 16384 bytes": (cy.less, [byte_input(16384)] * 2, None),
}


def beside_tenseal(rounds: int) -> Iterator[Row]:
    unit, unit_answer = unit_job()
    for name, (function, inputs, peer) in WORK.items():
        ours, plain, plan = planned(function, *inputs)
        start = time.perf_counter()
        ours.run()
        first = time.perf_counter() - start
        peers = [peer(plan.params, *plain)] if peer else []
        mine, *theirs = race([ours, *peers], function(*plain), EXACT, rounds, runs=1)
        (one,) = race([unit], unit_answer, T, rounds, runs=2)
        yield {
            "Work": name,
            "Plan": f"{plan.params.scheme.upper()}, n = {plan.params.n}",
            "First run, ms": 1e3 * first,
            "First run, units": first / one.best,
            "Again, ms": 1e3 * mine.best,
            "TenSEAL, ms": 1e3 * theirs[0].best if theirs else None,
            "Ratio": theirs[0].best / mine.best if theirs else None,
        }


GROWING: dict[str, tuple[Callable[..., Any], Callable[[int], list[cy.Input]], int]] = {
    "`x @ y`": (operator.matmul, lambda size: [byte_input(size)] * 2, 10**6),
    "`x * y + x`": (lambda x, y: x * y + x, lambda size: [byte_input(size)] * 2, 10**6),
    "`X @ W`, for a plain W of 64 by 10": (
        lambda x: x @ WEIGHTS,
        lambda size: [byte_input(size // 64, 64)],
        2**19,
    ),
    "`less`": (cy.less, lambda size: [byte_input(size)] * 2, 2**14),
}


def measure(name: str, size: int, rounds: int) -> tuple[float, int]:
    """Return the seconds, and the bytes by which planning and running raise the process's peak."""
    cy.set_threads(1)
    function, inputs, _ = GROWING[name]
    before = peak_bytes()
    ours, plain, _ = planned(function, *inputs(size))
    (timing,) = race([ours], function(*plain), EXACT, rounds, runs=1)
    return timing.best, peak_bytes() - before


def growth(rounds: int) -> Iterator[Row]:
    for name, (*_, size) in GROWING.items():
        results = [in_fresh_process(measure, name, x, rounds) for x in (size, 10 * size)]
        (seconds, memory), (more_seconds, more_memory) = results
        yield {
            "Work": name,
            "Elements": size,
            "Time, ms": 1e3 * seconds,
            "Memory, MB": memory / 1e6,
            "Growth in time": more_seconds / seconds,
            "Growth in memory": more_memory / memory,
        }


TABLES = {
    "tenseal": Table(beside_tenseal, rounds=3, peers=["tenseal", "seal-python"]),
    "growth": Table(growth, rounds=5),
}

if __name__ == "__main__":
    run("arrays", __doc__, TABLES)
