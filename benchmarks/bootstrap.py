"""Times a bootstrap, in units of a SEAL product that is timed before and after it."""

from __future__ import annotations

import time
from functools import partial
from typing import Any

import numpy as np

import cyclotome as cy
from harness import heading, in_fresh_process, line, peak_bytes, prepare, run_parts
from peers import time_unit

COLUMNS = (
    *("bootstrap", "t", "m", "slots", "depth", "security", "log QP", "budget left"),
    *("parameters and keys, s", "first call, s", "later calls, s", "units", "peak GB", "unit, ms"),
)
INSECURE = {"m": 28679, "security": None}
# The first two leave as much budget as HElib's do, 290 and 218 bits.
CASES: dict[str, dict[str, Any]] = {
    "thin": {"t": 2, "depth": 7, "spare_bits": 50, "bootstrap": "thin", **INSECURE},
    "full": {"t": 2, "depth": 7, "spare_bits": 42, "bootstrap": "full", **INSECURE},
    "2": {"t": 2, "depth": 10, "bootstrap": "thin"},
    "257": {"t": 257, "depth": 5, "bootstrap": "thin"},
    "65537": {"t": 65537, "depth": 10, "bootstrap": "thin"},
}


def measure(options: dict[str, Any], runs: int) -> tuple[list[object], float, int]:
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
    facts = [params.bootstrap, params.t, params.m, params.slots, params.depth, params.security]
    sizes = [f"{bits:.0f}" for bits in (params.log_qp, x.noise_budget)]
    return [*facts, *sizes, *(f"{s:.1f}" for s in seconds[:2])], min(seconds[2:]), peak_bytes()


def print_case(options: dict[str, Any], rounds: int) -> None:
    before = time_unit()
    facts, seconds, peak = in_fresh_process(measure, options, rounds)
    unit = min(before, time_unit())
    cells = [f"{seconds:.2f}", f"{seconds / unit:.0f}", f"{peak / 1e9:.1f}", f"{1e3 * unit:.1f}"]
    print(line([*facts, *cells]), flush=True)


if __name__ == "__main__":
    parts = {name: partial(print_case, options) for name, options in CASES.items()}
    run_parts(__doc__, parts, rounds=3, top=heading(*COLUMNS))
