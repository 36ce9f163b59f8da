"""Times `cy.compile`, and sets its programs beside the same functions under `cy.plan`."""

from __future__ import annotations

import functools
import operator
import time
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

import cyclotome as cy

from ..harness import in_fresh_process, peak_bytes, race, reset_peak
from .peers import T, unit_job
from .records import Row, Table, run

WEIGHTS = np.random.default_rng(0).integers(-9, 10, (2, 64, 64))


class Work(NamedTuple):
    function: Callable[..., Any]
    inputs: Sequence[cy.Input]

    def values(self) -> list[Any]:
        random = np.random.default_rng(0)
        return [random.integers(x.low, x.high, x.shape, endpoint=True) for x in self.inputs]


def covariance(x: Any) -> Any:
    totals = x.sum(axis=0)
    return len(x) * (x.T @ x) - totals[:, None] * totals


def sum_of_rolls(x: Any, count: int) -> Any:
    return sum(np.roll(x, i % 8) * (x + i) for i in range(count))


def byte(*shape: int) -> cy.Input:
    return cy.Input(shape, 0, 255)


# Each at a size, and at ten times as many operations or elements.
GROWING: dict[str, Callable[[int], Work]] = {
    "product of encrypted matrices, 100 by 100": lambda k: Work(
        operator.matmul, [byte(10 * k, 100), byte(100, 100)]
    ),
    "`cy.less(x, 30000)`, for x up to 60000": lambda k: Work(
        lambda x: cy.less(x, 3000 * k), [cy.Input(100, 0, 6000 * k)]
    ),
    "covariance of 20190 by 10": lambda k: Work(covariance, [byte(2019 * k, 10)]),
    "sum of 2000 products": lambda k: Work(lambda x: sum_of_rolls(x, 200 * k), [byte(64)]),
}
PROGRAMS = {
    "`x * x`": Work(lambda x: x * x, [byte(1000)]),
    "`v0 * v1 * … * v7`": Work(
        lambda *xs: functools.reduce(operator.mul, xs), [cy.Input(1000, 0, 7)] * 8
    ),
    "`a*b + b*c + c*d + d*a`": Work(
        lambda a, b, c, d: a * b + b * c + c * d + d * a, [byte(1000)] * 4
    ),
    "`x @ A @ B`, 64 by 64": Work(lambda x: x @ WEIGHTS[0] @ WEIGHTS[1], [byte(64)]),
    "`(x @ A) ** 2 @ B`, 100 rows": Work(
        lambda x: (x @ WEIGHTS[0]) ** 2 @ WEIGHTS[1], [byte(100, 64)]
    ),
    "`D @ q`, both encrypted, 1000 by 384": Work(operator.matmul, [byte(1000, 384), byte(384)]),
    "product of encrypted 32 by 32 matrices": Work(operator.matmul, [byte(32, 32)] * 2),
    "`cy.less(x, y).sum()`, 10000 bytes": Work(lambda x, y: cy.less(x, y).sum(), [byte(10000)] * 2),
    "covariance of 20190 by 10": Work(covariance, [byte(20190, 10)]),
}


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def time_to_compile(name: str, size: int) -> float:
    function, inputs = GROWING[name](size)
    return seconds(lambda: cy.compile(function, *inputs))


def compiling(rounds: int) -> Iterator[Row]:
    unit, answer = unit_job()
    for name in GROWING:
        tenth, whole = (
            min(in_fresh_process(time_to_compile, name, size) for _ in range(rounds))
            for size in (1, 10)
        )
        (one,) = race([unit], answer, T, rounds, runs=2)
        yield {
            "Function": name,
            "Time, s": whole,
            "Time, units": whole / one.best,
            "Growth": whole / tenth,
        }


def memory_of(name: str) -> tuple[int, int]:
    """Return the stated memory, and the rise of the process's peak."""
    work = PROGRAMS[name]
    program, values = cy.compile(work.function, *work.inputs), work.values()
    before = reset_peak()
    ctx, _ = program.plan.keygen()
    program(*(ctx.encrypt(x, input=i) for i, x in enumerate(values)))
    return program.cost.memory_bytes, peak_bytes() - before


def prepared(work: Work, plan: cy.Plan, serve: Callable[..., Any]) -> tuple[Callable[[], Any], int]:
    """Return the server's work, once it has been checked, and the size of its reply."""
    (ctx, sk), values = plan.keygen(), work.values()
    arguments = [ctx.encrypt(x, input=i) for i, x in enumerate(values)]
    reply = serve(*arguments)
    np.testing.assert_array_equal(sk.decrypt(reply), work.function(*values))
    return functools.partial(serve, *arguments), len(cy.dumps(reply))


def beside_plan(name: str, work: Work, rounds: int) -> Row:
    program, plan = cy.compile(work.function, *work.inputs), cy.plan(work.function, *work.inputs)
    compiled, size = prepared(work, program.plan, program)
    planned, _ = prepared(work, plan, lambda *xs: work.function(*xs).compact())
    own, other = np.min([[seconds(compiled), seconds(planned)] for _ in range(rounds)], axis=0)
    stated, measured = in_fresh_process(memory_of, name)
    return {
        "Function": name,
        "Program, ms": 1e3 * own,
        "Under a plan, ms": 1e3 * other,
        "Ratio": other / own,
        "Reply, MB": size / 1e6,
        "`memory_bytes`, MB": stated / 1e6,
        "Measured, MB": measured / 1e6,
    }


def programs(rounds: int) -> Iterator[Row]:
    return (beside_plan(name, work, rounds) for name, work in PROGRAMS.items())


TABLES = {"compiling": Table(compiling, rounds=2), "programs": Table(programs, rounds=5)}

if __name__ == "__main__":
    run("compiler", __doc__, TABLES)
