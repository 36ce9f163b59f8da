"""Times how work scales: over many rotations, over two threads, and up to the largest rings."""

from __future__ import annotations

import multiprocessing
import statistics
import time
from multiprocessing.synchronize import Barrier
from typing import Any

import numpy as np

import cyclotome as cy
from cyclotome._base.facade import data_of
from cyclotome._engine.sizes import ciphertext_bytes, switching_key_bytes
from harness import Contender, heading, in_fresh_process, line, peak_bytes, prepare, race, run_parts

T = 786433  # which has slots in every ring
SPAWN = multiprocessing.get_context("spawn")
MIDDLE: dict[str, Any] = {"n": 32768, "q_bits": [49] * 12}
FULL = {14: 7, 15: 14, 16: 29, 17: 59}  # by log n, the primes of Q, which take 4/5 of the limit


def print_hoisting(rounds: int) -> None:
    """Time 16 rotations, and their weighted sum, with and without hoisting."""
    steps = range(1, 17)
    print(f"\n## 16 rotations (ms)\n\n{heading('work', 'separate', 'hoisted', 'ratio')}")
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
            cells = [f"{slow:.0f}", f"{fast:.0f}", f"{slow / fast:.2f}"]
            print(line([f"{scheme.upper()} {name}", *cells]), flush=True)


def product(params: cy.Params) -> Contender:
    """Return one product of 2 and 3."""
    ctx, sk = cy.keygen(params, rotations=[])
    x, y = ctx.encrypt_slots([2]), ctx.encrypt_slots([3])
    return Contender(lambda: x * y, lambda z: sk.decrypt(z)[:2])


def multiply_in_turns(first: bool, rounds: int, barrier: Barrier, results: Any) -> None:
    """Take turns of one thread, two threads, and two processes. The second joins only the last."""
    work = product(cy.Params.bfv(T, **MIDDLE))
    for _ in range(rounds):
        for turn, threads in enumerate([1, 2, 1]):
            barrier.wait()
            if first or turn == 2:
                cy.set_threads(threads)
                start = time.perf_counter()
                for _ in range(20):
                    result = work.run()
                results.put((turn, (time.perf_counter() - start) / 20, list(work.read(result))))


def print_threads(rounds: int) -> None:
    """Set two threads against two processes, which show what the machine's second core is worth."""
    barrier, results = SPAWN.Barrier(2, timeout=300), SPAWN.Queue()
    for first in (True, False):
        SPAWN.Process(target=multiply_in_turns, args=(first, rounds, barrier, results)).start()
    seconds: list[list[float]] = [[], [], []]
    for _ in range(4 * rounds):
        turn, mean, values = results.get(timeout=300)
        if values != [6, 0]:
            raise SystemExit("A product gave a wrong result.")
        seconds[turn].append(mean)
    one, two, apart = map(statistics.median, seconds)
    gain, most = one / two, 2 * one / apart
    print(
        f"\n## Two threads\n\nA BFV product at n = 32768 takes {1e3 * one:.1f} ms on one thread, "
        f"and {1e3 * two:.1f} on two. That gain of {gain:.2f} is {gain / most:.0%} of the "
        f"{most:.2f} that two processes get."
    )


def large_ring(log_n: int, rounds: int) -> list[object]:
    """Time a product, and measure the peak memory of the process, which must be a fresh one."""

    prepare()
    before, q = peak_bytes(), FULL[log_n]
    params = cy.Params.bfv(T, n=2**log_n, q_bits=[47] * q)
    (timing,) = race([product(params)], [6, 0], T, rounds, runs=1)
    engine = data_of(params).native
    cost = engine.product_work.cost(params.m) + engine.switch_work[0].cost(params.m)
    data, used = switching_key_bytes(params) + 3 * ciphertext_bytes(params), peak_bytes() - before
    return [
        *(f"2^{log_n}", f"{params.log_qp:.0f}", f"{q} + {len(params.p)}"),
        *(f"{1e3 * timing.best:.1f}", f"{1e9 * timing.best / cost:.3f}"),
        *(f"{used / 2**20:.0f}", f"{used / data:.1f}"),
    ]


def print_rings(rounds: int) -> None:
    """Time a BFV product in rings whose modulus is near the security limit."""
    columns = ["n", "log QP", "primes", "ms", "ns a unit of cost", "peak MiB", "over key and data"]
    print(f"\n## Large rings\n\n{heading(*columns)}")
    for log_n in FULL:
        print(line(in_fresh_process(large_ring, log_n, rounds)), flush=True)


if __name__ == "__main__":
    parts = {"rings": print_rings, "hoisting": print_hoisting, "threads": print_threads}
    run_parts(__doc__, parts, rounds=6)
