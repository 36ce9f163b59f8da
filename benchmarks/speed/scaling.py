"""Times how work scales: over many rotations, over two threads, and up to the largest rings."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

import cyclotome as cy
from cyclotome._base.facade import data_of
from cyclotome._engine.sizes import ciphertext_bytes, switching_key_bytes

from ..harness import Contender, in_fresh_process, peak_bytes, prepare, race, two_threads
from .records import Row, Table, run

T = 786433  # which has slots in every ring
MIDDLE: dict[str, Any] = {"n": 32768, "q_bits": [49] * 12}
FULL = {14: 7, 15: 14, 16: 29, 17: 59}  # by log n, the primes of Q, which take 4/5 of the limit


def hoisting(rounds: int) -> Iterator[Row]:
    """Time 16 rotations, and their weighted sum, with and without hoisting."""
    steps = range(1, 17)
    for scheme in ("bfv", "bgv"):
        ctx, sk = cy.keygen(getattr(cy.Params, scheme)(T, **MIDDLE), rotations=steps)
        a, *weights = np.random.default_rng(0).integers(0, T, (17, *ctx.params.slot_shape))
        x, plain = ctx.encrypt_slots(a), [ctx.encode_slots(weight) for weight in weights]
        terms = {5**step: weight for step, weight in zip(steps, plain, strict=True)}
        rolled = np.array([np.roll(a, -step, axis=1) for step in steps])
        works = {
            "rotate_many": (
                lambda x=x: [x.rotate(step) for step in steps],
                lambda x=x: x.rotate_many(steps),
                rolled,
            ),
            "linear_map": (
                lambda x=x, plain=plain: [sum(x.rotate(k) * plain[k - 1] for k in steps)],
                lambda x=x, terms=terms: [x.linear_map(terms)],
                (rolled * weights).sum(axis=0),
            ),
        }
        for name, (*ways, expected) in works.items():
            contenders = [
                Contender(way, lambda ys, sk=sk: np.ravel([*map(sk.decrypt, ys)])) for way in ways
            ]
            slow, fast = (1e3 * x.best for x in race(contenders, expected.ravel(), T, rounds, 1))
            yield {
                "Work": f"{scheme.upper()} `{name}`",
                "Separate, ms": slow,
                "Hoisted, ms": fast,
                "Ratio": slow / fast,
            }


def product(params: cy.Params) -> Contender:
    """Return one product of 2 and 3."""
    ctx, sk = cy.keygen(params, rotations=[])
    x, y = ctx.encrypt_slots([2]), ctx.encrypt_slots([3])
    return Contender(lambda: x * y, lambda z: sk.decrypt(z)[:2])


def products() -> Callable[[], float]:
    """Return a function that gives the median time of ten products."""
    work = product(cy.Params.bfv(T, **MIDDLE))
    return lambda: race([work], [6, 0], T, rounds=1, runs=10)[0].median


def large_ring(log_n: int, rounds: int) -> Row:
    """Time a product, and measure the peak memory of the process, which must be a fresh one."""
    prepare()
    before, q = peak_bytes(), FULL[log_n]
    params = cy.Params.bfv(T, n=2**log_n, q_bits=[47] * q)
    (timing,) = race([product(params)], [6, 0], T, rounds, runs=1)
    used, facts = peak_bytes() - before, data_of(params)
    cost = facts.native.product_work.cost(params.m) + facts.native.switch_work[0].cost(params.m)
    data = switching_key_bytes(facts) + 3 * ciphertext_bytes(facts)
    return {
        "n": f"2^{log_n}",
        "log QP": round(params.log_qp),
        "Primes": f"{q} + {len(params.p)}",
        "Time, ms": 1e3 * timing.best,
        "Time over cost, ns": 1e9 * timing.best / cost,
        "Peak, MiB": used / 2**20,
        "Peak over key and data": used / data,
    }


TABLES = {
    "hoisting": Table(hoisting, rounds=6),
    "threads": Table(lambda rounds: [two_threads(products, rounds)], rounds=6, threads=2),
    "rings": Table(
        lambda rounds: [in_fresh_process(large_ring, x, rounds) for x in FULL], rounds=6
    ),
}

if __name__ == "__main__":
    run("scaling", __doc__, TABLES)
