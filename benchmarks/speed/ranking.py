"""Times compiled programs that compare or rank integers, or look up a row of a large table."""

from __future__ import annotations

import time
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from sklearn.datasets import load_digits
from sklearn.linear_model import RidgeClassifier

import cyclotome as cy

from ..harness import Contender, in_fresh_process, peak_bytes, turn
from .peers import time_unit
from .records import Row, Table, run


class Work(NamedTuple):
    function: Callable[..., Any]
    given: cy.Input  # for each argument
    values: Sequence[NDArray[np.int64]]


def on_random(function: Callable[..., Any], shape: Any, points: int, arguments: int = 1) -> Work:
    random = np.random.default_rng(0)
    values = [random.integers(points, size=shape) for _ in range(arguments)]
    return Work(function, cy.Input(shape, 0, points - 1), values)


def retrieval(records: int) -> Work:
    table = np.random.default_rng(0).integers(256, size=(records, 32), dtype=np.uint8)
    return on_random(lambda i: cy.lookup(table, i), (), records)


def digits() -> Work:
    images, labels = load_digits(return_X_y=True)
    weights = RidgeClassifier(fit_intercept=False).fit(images, labels).coef_.T
    weights = np.rint(127 * weights / abs(weights).max()).astype(np.int64)
    values = images[:100].astype(np.int64)
    return Work(lambda x: np.argmax(x @ weights, axis=1), cy.Input(values.shape, 0, 16), [values])


def distance(length: int) -> Work:
    template = np.random.default_rng(0).integers(-100, 101, size=length)
    near = np.clip(template + np.resize([2, -2], length), -100, 100)
    return Work(lambda x: ((x - template) ** 2).sum() < 5000, cy.Input(length, -100, 100), [near])


WORK: dict[str, Callable[[], Work]] = {
    "`a < b` on 16384 pairs of 32 bits": partial(on_random, np.less, 16384, 2**32, 2),
    "`a < b` on 163840 pairs of 32 bits": partial(on_random, np.less, 163840, 2**32, 2),
    "`a < b` on one pair of 63 bits": partial(on_random, np.less, (), 2**63, 2),
    "`a - b > 3600` on 16384 pairs of 32 bits": partial(
        on_random, lambda a, b: a - b > 3600, 16384, 2**32, 2
    ),
    "`np.sort` of 64 values of 32 bits": partial(on_random, np.sort, 64, 2**32),
    "`np.max` of 235 bytes": partial(on_random, np.max, 235, 256),
    "`np.max` of 2350 bytes": partial(on_random, np.max, 2350, 256),
    "`np.argmax(x @ W, axis=1)` for 100 digits and 8-bit weights": digits,
    "A threshold on the squared distance of 64 values within ±100": partial(distance, 64),
    "The same for 640 values": partial(distance, 640),
    "`cy.lookup` in 102400 records of 32 bytes": partial(retrieval, 102400),
    "`cy.lookup` in 1024000 records of 32 bytes": partial(retrieval, 1024000),
}


def measure(name: str, rounds: int) -> Row:
    cy.set_threads(1)
    (function, given, values), unit = WORK[name](), time_unit()
    start = time.perf_counter()
    program = cy.compile(function, *[given] * len(values))
    compiling = time.perf_counter() - start
    _, sk = program.plan.keygen()
    query = [sk.encrypt(x, input=i) for i, x in enumerate(values)]
    ours = Contender(partial(program, *query), sk.decrypt)
    first, *again = turn(ours, partial(np.array_equal, function(*values)), 1 + rounds)
    return {
        "Work": name,
        "Compiling, s": compiling,
        "First run, units": first / unit,
        "Again, units": min(again) / unit,
        "Again, s": min(again),
        "Keys, MB": program.cost.key_bytes / 1e6,
        "Input, MB": sum(len(cy.dumps(x)) for x in query) / 1e6,
        "Reply, MB": program.cost.reply_bytes / 1e6,
        "Peak, GB": peak_bytes() / 1e9,
    }


TABLES = {
    "programs": Table(
        lambda rounds: (in_fresh_process(measure, name, rounds) for name in WORK),
        rounds=1,
        peers=["seal-python"],
    )
}

if __name__ == "__main__":
    run("ranking", __doc__, TABLES)
