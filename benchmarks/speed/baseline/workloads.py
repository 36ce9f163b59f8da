"""Jobs that `baseline` times under two versions of the package. It runs as a script under either.

So it imports nothing of the benchmarks, and plans a function where it cannot compile one.
"""

from __future__ import annotations

import functools
import json
import operator
import resource
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes

import cyclotome as cy
from cyclotome import aes

T = 65537
RANDOM = np.random.default_rng(0)
COMPILES = hasattr(cy, "compile")


class Job(NamedTuple):
    run: Callable[[], Any]
    read: Callable[[Any], Any]
    expected: Any


def on_slots(params: cy.Params, work: str) -> Job:
    (ctx, sk), a = cy.keygen(params, rotations=[1]), RANDOM.integers(0, 100, params.slots)
    x, y = ctx.encrypt_slots(a), ctx.encrypt_slots(a)
    if work == "product":
        return Job(lambda: x * y, sk.decrypt, a * a)
    return Job(lambda: x.rotate(1), sk.decrypt, np.roll(a.reshape(2, -1), -1, axis=1).ravel())


def wide_primes(work: str) -> Job:
    return on_slots(cy.Params.bfv(T, n=16384, q_bits=[60] * 5), work)


def bootstrap() -> Job:
    ctx, sk = cy.keygen(cy.Params.bgv(T, 10, bootstrap="thin"), rotations=[])
    values = RANDOM.integers(0, T // 2, ctx.params.slots)
    return Job(ctx.encrypt_slots(values).bootstrap, sk.decrypt, values)


def served(function: Callable[..., Any], inputs: Sequence[cy.Input]) -> Job:
    """Run a function as a server would, up to a compact reply."""
    values = [RANDOM.integers(x.low, x.high, x.shape, endpoint=True) for x in inputs]
    if COMPILES:
        program = cy.compile(function, *inputs)
        ctx, sk = program.plan.keygen()
        xs = [ctx.encrypt(x, input=i) for i, x in enumerate(values)]
        return Job(lambda: program(*xs), sk.decrypt, function(*values))
    ctx, sk = cy.plan(function, *inputs).keygen()
    xs = [ctx.encrypt(x, input=i) for i, x in enumerate(values)]
    return Job(lambda: function(*xs).compact(), sk.decrypt, function(*values))


def dense_layer() -> Job:
    weights = RANDOM.integers(-7, 8, (256, 64))
    return served(lambda x: x @ weights, [cy.Input((8192, 256), 0, 15)])


def eager(function: Callable[[Any], Any], values: Any) -> Job:
    ctx, sk = cy.keygen(cy.Params.bfv(T, 2))
    x = ctx.encrypt(values)
    return Job(lambda: function(x), sk.decrypt, function(values))


def eager_product() -> Job:
    weights = RANDOM.integers(-5, 6, (100, 10))
    return eager(lambda x: x @ weights, RANDOM.integers(0, 16, (3000, 100)))


def masked_sum() -> Job:
    mask = RANDOM.random(10**5) < 0.3
    return eager(lambda x: x[mask].sum(), RANDOM.integers(0, 2, 10**5))


def packed_aes() -> Job:
    circuit, key, message = aes.Circuit(), RANDOM.bytes(16), RANDOM.bytes(16 * 120)
    ctx, sk = circuit.keygen()
    run = functools.partial(circuit.encrypt, circuit.encrypt_key(ctx, key), message)
    cipher = Cipher(algorithms.AES(key), modes.ECB()).encryptor().update(message)
    return Job(run, lambda x: sk.decrypt(x).ravel(), np.frombuffer(cipher, np.uint8))


def product_of_128() -> Job:
    factors = RANDOM.integers(1, T, (128, 16384))
    expected = functools.reduce(lambda a, b: a * b % T, factors)
    if COMPILES:
        program = cy.compile(lambda *xs: cy.product(xs), *[cy.Input(16384, modulus=T)] * 128)
        ctx, sk = program.plan.keygen()
        run = functools.partial(program, *(ctx.encrypt(x, input=i) for i, x in enumerate(factors)))
    else:
        ctx, sk = cy.keygen(cy.Params.bgv(T, 7), rotations=[])
        run = functools.partial(cy.product, list(map(ctx.encrypt_slots, factors)))
    return Job(run, lambda x: sk.decrypt(x) % T, expected)


def load_and_rotate() -> Job:
    ctx, sk = cy.keygen(cy.Params.bgv(T, 14))
    folder, query = tempfile.TemporaryDirectory(), cy.dumps(ctx.encrypt_slots([1, 2]))
    cy.save(ctx, f"{folder.name}/context")

    def serve() -> bytes:
        server = cy.load(f"{folder.name}/context", **{"lazy": True} if COMPILES else {})
        return cy.dumps(cy.loads(query, server).rotate(1))

    return Job(serve, lambda reply: sk.decrypt(cy.loads(reply, ctx))[0], 2)


# Each job, and how many runs follow its first.
JOBS: dict[str, tuple[Callable[[], Job], int]] = {
    "BFV product, five primes of 60 bits, n = 16384": (lambda: wide_primes("product"), 20),
    "BFV rotation, five primes of 60 bits, n = 16384": (lambda: wide_primes("rotation"), 20),
    "BFV rotation, three primes of 49 bits, n = 8192": (
        lambda: on_slots(cy.Params.bfv(T, n=8192, q_bits=[49] * 3), "rotation"),
        200,
    ),
    "Thin bootstrap, BGV, t = 65537, depth 10": (bootstrap, 2),
    "Product of encrypted 64 by 64 bytes": (
        lambda: served(operator.matmul, [cy.Input((64, 64), 0, 255)] * 2),
        5,
    ),
    "`X @ W`, 8192 by 256 by 64": (dense_layer, 3),
    "Product of 128 modulo 65537": (product_of_128, 5),
    "`X @ W`, 3000 by 100 by 10, no plan": (eager_product, 1),
    "`x + x[::-1]`, 10^5 elements, no plan": (
        lambda: eager(lambda x: x + x[::-1], RANDOM.integers(0, 100, 10**5)),
        0,
    ),
    "`x[mask].sum()`, 10^5 elements, no plan": (masked_sum, 1),
    "Packed AES, 120 blocks": (packed_aes, 2),
    "Loading a context of depth 14 for one rotation": (load_and_rotate, 2),
}


def measure(name: str) -> dict[str, Any]:
    """Return the CPU seconds of each run, and the peak memory. Every result is checked."""
    cy.set_threads(1)
    prepare, later_runs = JOBS[name]
    job, seconds = prepare(), []
    for _ in range(1 + later_runs):
        start = time.process_time()
        result = job.run()
        seconds.append(time.process_time() - start)
        np.testing.assert_array_equal(job.read(result), job.expected)
    scale = 1 if sys.platform == "darwin" else 1024
    return {"seconds": seconds, "peak": scale * resource.getrusage(resource.RUSAGE_SELF).ru_maxrss}


if __name__ == "__main__":
    print(json.dumps(measure(sys.argv[1])))
