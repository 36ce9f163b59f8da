"""Times planned array operations in units of a SEAL product, beside TenSEAL, and as they grow.

Run it with `make benchmark`. It prints the tables of docs/costs.md.
"""

from __future__ import annotations

import functools
import operator
import time
from collections.abc import Callable
from importlib.metadata import version
from typing import Any

import numpy as np
import tenseal

import cyclotome as cy
from harness import Contender, heading, in_fresh_process, line, peak_bytes, race, run_parts
from peers import T, unit_job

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


def targets(rounds: int) -> None:
    unit, unit_answer = unit_job()
    print(f"\ntenseal {version('tenseal')}")
    print(heading("Work", "Plan", "First run", "Again", "Units", "Limit", "TenSEAL", "Ratio"))
    work: list[tuple[str, int, Callable[..., Any], list[cy.Input], Peer | None]] = [
        ("256 x 256 matrix", 2, MATRIX.__matmul__, [cy.Input(256, -128, 127)], tenseal_matrix),
        ("dot of 10^6 bytes", 6, operator.matmul, [byte_input(10**6)] * 2, tenseal_dot),
        ("less on 16384 bytes", 12, cy.less, [byte_input(16384)] * 2, None),
    ]
    for name, limit, function, inputs, peer in work:
        ours, plain, plan = planned(function, *inputs)
        start = time.perf_counter()
        ours.run()
        first = time.perf_counter() - start
        peers = [peer(plan.params, *plain)] if peer else []
        mine, *theirs = race([ours, *peers], function(*plain), EXACT, rounds, runs=1)
        (one,) = race([unit], unit_answer, T, rounds, runs=2)
        params = plan.params
        cells = [name, f"{params.scheme.upper()}, n = {params.n}, log Q = {params.log_q:.0f}"]
        cells += [f"{1e3 * first:.1f} ms", f"{1e3 * mine.best:.1f} ms"]
        cells += [f"{first / one.best:.2f}, {mine.best / one.best:.2f}", str(limit)]
        for peer_time in theirs:
            cells += [f"{1e3 * peer_time.best:.0f} ms", f"{peer_time.best / mine.best:.0f}"]
        print(line(cells + [""] * (8 - len(cells))))


GROWING: dict[str, tuple[Callable[..., Any], Callable[[int], list[cy.Input]], int]] = {
    "x @ y": (operator.matmul, lambda size: [byte_input(size)] * 2, 10**6),
    "x * y + x": (lambda x, y: x * y + x, lambda size: [byte_input(size)] * 2, 10**6),
    "X @ W, 64 x 10": (lambda x: x @ WEIGHTS, lambda size: [byte_input(size // 64, 64)], 2**19),
    "less": (cy.less, lambda size: [byte_input(size)] * 2, 2**14),
}


def measure(name: str, size: int, rounds: int) -> tuple[float, int]:
    """Return the seconds, and the bytes by which planning and running raise the process's peak."""
    cy.set_threads(1)
    function, inputs, _ = GROWING[name]
    before = peak_bytes()
    ours, plain, _ = planned(function, *inputs(size))
    (timing,) = race([ours], function(*plain), EXACT, rounds, runs=1)
    return timing.best, peak_bytes() - before


def growth(rounds: int) -> None:
    print("\n" + heading("Work", "Elements", "Time", "Memory", "Ten times as many"))
    for name, (*_, size) in GROWING.items():
        results = [in_fresh_process(measure, name, x, rounds) for x in (size, 10 * size)]
        (seconds, memory), (more_seconds, more_memory) = results
        ratios = f"{more_seconds / seconds:.1f} and {more_memory / memory:.1f} times"
        print(line([name, size, f"{1e3 * seconds:.0f} ms", f"{memory / 1e6:.0f} MB", ratios]))


if __name__ == "__main__":
    run_parts(__doc__, {"targets": targets, "growth": growth}, rounds=5)
