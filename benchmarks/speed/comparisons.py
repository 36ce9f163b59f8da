"""Times compiled programs that compare wide integers, at two sizes."""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterator

import cyclotome as cy

from .compiler import Work, prepared, seconds
from .harness import in_fresh_process, peak_bytes, race, reset_peak
from .peers import T, unit_job
from .records import Row, Table, run


def word(*shape: int) -> cy.Input:
    return cy.Input(shape, 0, 2**32 - 1)


# Each takes 1 for the size in its name, or 10 for ten times as many elements.
WORKS: dict[str, Callable[[int], Work]] = {
    "`a < b`, 16384 pairs of 32 bits": lambda k: Work(operator.lt, [word(16384 * k)] * 2),
    "`x > 10**9`, 16384 values of 32 bits": lambda k: Work(lambda x: x > 10**9, [word(16384 * k)]),
    "`a - b > 3600`, 16384 pairs of 32 bits": lambda k: Work(
        lambda a, b: a - b > 3600, [word(16384 * k)] * 2
    ),
    "`a < b`, one pair of 64 bits": lambda k: Work(
        operator.lt, [cy.Input(k, -(2**63), 2**63 - 1)] * 2
    ),
}


def measure(name: str, size: int, rounds: int) -> tuple[float, float, int, int, int]:
    """Return the seconds of a run and of a unit, and the bytes of keys, inputs and memory."""
    cy.set_threads(1)
    work, before = WORKS[name](size), reset_peak()
    program = cy.compile(work.function, *work.inputs)
    serve, _ = prepared(work, program.plan, program)
    best, memory = min(seconds(serve) for _ in range(rounds)), peak_bytes() - before
    unit, answer = unit_job()
    (one,) = race([unit], answer, T, rounds, runs=2)
    return best, one.best, program.cost.key_bytes, program.cost.input_bytes, memory


def programs(rounds: int) -> Iterator[Row]:
    for name in WORKS:
        time, unit, keys, inputs, memory = in_fresh_process(measure, name, 1, rounds)
        its_time, its_unit, _, _, its_memory = in_fresh_process(measure, name, 10, rounds)
        yield {
            "Function": name,
            "Time, ms": 1e3 * time,
            "Time, units": time / unit,
            "Keys, MB": keys / 1e6,
            "Inputs, MB": inputs / 1e6,
            "Peak, MB": memory / 1e6,
            "Growth": (its_time / its_unit) / (time / unit),
            "Peak at ten times, MB": its_memory / 1e6,
        }


TABLES = {"programs": Table(programs, rounds=3)}

if __name__ == "__main__":
    run("comparisons", __doc__, TABLES)
