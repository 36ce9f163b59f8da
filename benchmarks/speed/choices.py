"""Times the choice of parameters, and the alternatives between which the cost model decides."""

from __future__ import annotations

import contextlib
import statistics
import timeit
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

import cyclotome as cy
from cyclotome._base.facade import data_of

from ..harness import Contender, race
from .records import Row, Table, run

T = 65537
METHODS = [*map(cy.Hybrid, (1, 2, 3, 4, 6, 20)), cy.DoubleDecomposition(20, 4), cy.BV(), cy.BV(25)]
REQUESTS = [("bfv", T, 3), ("bfv", T, 7), ("bfv", T, 14), ("bfv", 2, 20)]
REQUESTS += [("bgv", T, 3), ("bgv", T, 7), ("bgv", T, 14), ("bgv", 2, 14)]
CHAINS = [(2, 8), (2, 14), (2, 28), (257, 10), (T, 3), (T, 7), (T, 14), (2**30 + 3, 6)]
# From shallow circuits to the deepest that a ring holds.
SEARCHES = [(2, 1), (2, 40), (2, 110), (T, 1), (T, 7), (T, 20), (T, 80), (2**60, 5), (2**60, 38)]
LEVELS: dict[str, dict[str, Any]] = {
    "Static": {"packed_levels": False},
    "Packed": {"packed_levels": True},
    "Dynamic": {"modulus_switching": "dynamic"},
}


def circuit(params: cy.Params, depth: int) -> Contender:
    """Return the circuit that the cost model prices: a product and a rotation at each level."""
    ctx, sk = cy.keygen(params, rotations=[1])
    fresh = [ctx.encrypt_coefficients([3 % params.t]) for _ in range(2)]

    def evaluate() -> cy.Ciphertext:
        x, y = fresh
        for _ in range(depth):
            x = x * y
            y = x.automorphism(5)
        return y

    return Contender(evaluate, lambda x: sk.decrypt(x)[:4])


def milliseconds(choices: Sequence[cy.Params], depth: int, rounds: int) -> list[float]:
    """Time the circuit under each of these parameters, which share their t."""
    t = choices[0].t
    contenders = [circuit(params, depth) for params in choices]
    timings = race(contenders, [pow(3, 2**depth, t), 0, 0, 0], t, rounds, runs=2)
    return [1e3 * timing.best for timing in timings]


def search(rounds: int) -> Iterator[Row]:
    times = [
        1e3 * min(timeit.repeat(partial(make, t, depth), number=1, repeat=rounds))
        for make in (cy.Params.bfv, cy.Params.bgv)
        for t, depth in SEARCHES
    ]
    yield {
        "Requests": len(times),
        "Median, ms": statistics.median(times),
        "Slowest, ms": max(times),
    }


def methods(rounds: int) -> Iterator[Row]:
    """Set the default against every method that is secure in its ring or the next."""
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
        yield {
            "Scheme": scheme.upper(),
            "t": t,
            "Depth": depth,
            "Methods": len(every),
            "Default": f"`{default.key_switching}`, n = {default.n}",
            "Default, ms": times[0],
            "Fastest, ms": min(times),
            "Model's error, %": round(100 * error),
        }


def levels(rounds: int) -> Iterator[Row]:
    """Set BGV's ways of dropping primes against each other."""
    for t, depth in CHAINS:
        every = [cy.Params.bgv(t, depth, **options) for options in LEVELS.values()]
        times = milliseconds(every, depth, rounds)
        yield {
            "t": t,
            "Depth": depth,
            **{f"{name}, ms": ms for name, ms in zip(LEVELS, times, strict=True)},
            "Default": list(LEVELS)[every.index(cy.Params.bgv(t, depth))].lower(),
            "Primes": ", ".join(f"{len(x.q)} + {len(x.p)}" for x in every),
        }


TABLES = {
    "search": Table(search, rounds=3),
    "methods": Table(methods, rounds=4),
    "levels": Table(levels, rounds=4),
}

if __name__ == "__main__":
    run("choices", __doc__, TABLES)
