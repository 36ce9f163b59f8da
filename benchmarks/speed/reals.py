"""Times the operations of CKKS beside seal-python, from Python, at 128-bit security."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import seal

import cyclotome as cy

from ..harness import Contender, race_by, within
from .peers import SIZES, Seal, by_kind, side_by_side
from .records import Row, Table, run

TOLERANCE = 1e-4
SCALE = 2.0**49


def rows_at(n: int, primes: int, rounds: int) -> Iterator[Row]:
    """Time both libraries with the same n and Q."""
    params = cy.Params.ckks(tolerance=TOLERANCE, n=n, q_bits=[49] * primes)
    ctx, sk = cy.keygen(params, rotations=[1])
    peer = Seal("ckks", n, primes)
    encoder = seal.CKKSEncoder(peer.context)

    def encrypt(values: Any) -> Any:
        return peer.encryptor.encrypt(encoder.encode(values, SCALE))

    def decrypt(x: Any) -> Any:
        return encoder.decode(peer.decryptor.decrypt(x))

    a, b = np.random.default_rng(0).uniform(-1, 1, (2, n // 2))
    x, y = ctx.encrypt_slots(a), ctx.encrypt_slots(b)
    their_x, their_y = encrypt(a), encrypt(b)

    def multiply() -> Any:
        result = peer.multiply(their_x, their_y)
        peer.evaluator.rescale_to_next_inplace(result)
        return result

    def rotate() -> Any:
        return peer.evaluator.rotate_vector(their_x, 1, peer.rotation_keys)

    def row(work: str, ours: Callable[[], Any], theirs: Callable[[], Any], expected: Any) -> Row:
        reads = (np.asarray, np.asarray) if work == "decrypt" else (sk.decrypt, decrypt)
        contenders = list(map(Contender, (ours, theirs), reads))
        timings = race_by(contenders, within(TOLERANCE, expected), rounds, runs=8)
        return side_by_side(f"CKKS {work}, n = {n}", "seal-python", timings)

    yield row("multiply", lambda: x * y, multiply, a * b)
    yield row("rotate", lambda: x.rotate(1), rotate, np.roll(a, -1))
    yield row("encrypt", lambda: ctx.encrypt_slots(a), lambda: encrypt(a), a)
    yield row("decrypt", lambda: sk.decrypt(x), lambda: decrypt(their_x), a)


def beside_seal(rounds: int) -> list[Row]:
    return by_kind([row for size in SIZES.items() for row in rows_at(*size, rounds)])


TABLES = {"seal": Table(beside_seal, rounds=3, peers=["seal-python"])}

if __name__ == "__main__":
    run("reals", __doc__, TABLES)
