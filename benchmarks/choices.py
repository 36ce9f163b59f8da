"""Times what parameter choice decides without timing: the method, the packing and the switching."""

from __future__ import annotations

import contextlib
import statistics
from collections.abc import Sequence
from typing import Any

import cyclotome as cy
from cyclotome._base.facade import data_of
from harness import Contender, heading, line, race, run_parts

T = 65537
METHODS = [*map(cy.Hybrid, (1, 2, 3, 4, 6, 20)), cy.DoubleDecomposition(20, 4), cy.BV(), cy.BV(25)]
REQUESTS = [("bfv", T, 3), ("bfv", T, 7), ("bfv", T, 14), ("bfv", 2, 20)]
REQUESTS += [("bgv", T, 3), ("bgv", T, 7), ("bgv", T, 14), ("bgv", 2, 14)]
CHAINS = [(2, 8), (2, 14), (2, 28), (257, 10), (T, 3), (T, 7), (T, 14), (2**30 + 3, 6)]
LEVELS: dict[str, dict[str, Any]] = {
    "a prime a level": {"packed_levels": False},
    "packed": {"packed_levels": True},
    "dynamic": {"modulus_switching": "dynamic"},
}


def circuit(params: cy.Params, depth: int) -> Contender:
    """Return the circuit that the cost model prices: a product and a rotation at each level."""
    ctx, sk = cy.keygen(params, rotations=[1])
    fresh = [ctx.encrypt_coefficients([3 % params.t]) for _ in range(2)]

    def run() -> cy.Ciphertext:
        x, y = fresh
        for _ in range(depth):
            x = x * y
            y = x.automorphism(5)
        return y

    return Contender(run, lambda x: sk.decrypt(x)[:4])


def milliseconds(choices: Sequence[cy.Params], depth: int, rounds: int) -> list[float]:
    """Time the circuit under each of these parameters, which share their t."""
    t = choices[0].t
    contenders = [circuit(params, depth) for params in choices]
    timings = race(contenders, [pow(3, 2**depth, t), 0, 0, 0], t, rounds, runs=2)
    return [1e3 * timing.best for timing in timings]


def print_methods(rounds: int) -> None:
    """Set the default against every method that is secure in its ring or the next."""
    columns = ["scheme", "t", "depth", "methods", "default", "ms", "fastest", "ms", "model's error"]
    print(f"\n## The cost model\n\n{heading(*columns)}")
    for scheme, t, depth in REQUESTS:
        default = getattr(cy.Params, scheme)(t, depth)
        choices = {(default.n, default.key_switching): default}
        for n in (default.n, 2 * default.n):
            for method in METHODS if n == default.n else METHODS[:2]:
                with contextlib.suppress(cy.ParameterError):
                    params = default.replace(n=n, key_switching=method)
                    choices.setdefault((n, params.key_switching), params)
        every = list(choices.values())
        times = milliseconds(every, depth if scheme == "bgv" else 1, rounds)
        rates = [ms / data_of(params).native.cost for ms, params in zip(times, every, strict=True)]
        error = max(abs(statistics.median(rates) / rate - 1) for rate in rates)
        cells = [scheme.upper(), t, depth, len(every)]
        for i in (0, times.index(min(times))):
            cells += [f"{every[i].key_switching}, n = {every[i].n}", f"{times[i]:.1f}"]
        print(line([*cells, f"{error:.0%}"]), flush=True)


def print_levels(rounds: int) -> None:
    """Set BGV's ways of dropping primes against each other."""
    print(f"\n## BGV's levels (ms, primes)\n\n{heading('t', 'depth', *LEVELS, 'default')}")
    for t, depth in CHAINS:
        every = [cy.Params.bgv(t, depth, **options) for options in LEVELS.values()]
        times = milliseconds(every, depth, rounds)
        cells = [f"{ms:.1f}, {len(x.q)} + {len(x.p)}" for ms, x in zip(times, every, strict=True)]
        default = list(LEVELS)[every.index(cy.Params.bgv(t, depth))]
        print(line([t, depth, *cells, default]), flush=True)


if __name__ == "__main__":
    run_parts(__doc__, {"methods": print_methods, "levels": print_levels}, rounds=4)
