"""Times a bootstrap, in units of a SEAL product that is timed before and after it."""

from __future__ import annotations

import time
from collections.abc import Iterator
from typing import Any

import numpy as np

import cyclotome as cy

from .harness import in_fresh_process, peak_bytes, prepare
from .peers import time_unit
from .records import Row, Table, run

INSECURE = {"m": 28679, "security": None}
# The first two leave about as much noise budget as HElib's, in results/bootstrap-helib.json.
CASES: list[dict[str, Any]] = [
    {"t": 2, "depth": 7, "spare_bits": 50, "bootstrap": "thin", **INSECURE},
    {"t": 2, "depth": 7, "spare_bits": 42, "bootstrap": "full", **INSECURE},
    {"t": 2, "depth": 10, "bootstrap": "thin"},
    {"t": 257, "depth": 5, "bootstrap": "thin"},
    {"t": 65537, "depth": 10, "bootstrap": "thin"},
]


def measure(options: dict[str, Any], runs: int) -> tuple[Row, float, int]:
    prepare()
    start = time.perf_counter()
    params = cy.Params.bgv(**options)
    ctx, sk = cy.keygen(params, rotations=[])
    seconds, full = [time.perf_counter() - start], params.bootstrap == "full"
    values = np.random.default_rng(0).integers(0, params.t, params.n if full else params.slots)
    x = ctx.encrypt_coefficients(values) if full else ctx.encrypt_slots(values)
    for _ in range(1 + runs):
        start = time.perf_counter()
        x = x.bootstrap()
        seconds.append(time.perf_counter() - start)
        if not np.array_equal(sk.decrypt(x, signed=False), values):
            raise SystemExit(f"{params} gave a wrong result.")
    facts: Row = {
        "Bootstrap": params.bootstrap,
        "t": params.t,
        "m": params.m,
        "Slots": params.slots,
        "Depth": params.depth,
        "Security": params.security or "none",
        "log QP": round(params.log_qp),
        "Budget left, bits": round(x.noise_budget),
        "Set-up, s": seconds[0],
        "First, s": seconds[1],
    }
    return facts, min(seconds[2:]), peak_bytes()


def bgv(rounds: int) -> Iterator[Row]:
    after = time_unit()
    for options in CASES:
        facts, seconds, peak = in_fresh_process(measure, options, rounds)
        before, after = after, time_unit()
        units = seconds / min(before, after)
        yield facts | {"Later, s": seconds, "Later, units": units, "Peak, GB": peak / 1e9}


TABLES = {"bgv": Table(bgv, rounds=3, peers=["seal-python"])}

if __name__ == "__main__":
    run("bootstrap", __doc__, TABLES)
