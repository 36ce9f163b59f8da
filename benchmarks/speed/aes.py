"""Gives our rows of Table 1 in Gentry, Halevi and Smart: AES-128 on one batch, in each layout.

The sliced and bootstrapped circuits take about nine minutes, and run only with `--only long`.
"""

from __future__ import annotations

import time
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import Any

import numpy as np
from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes

from cyclotome import aes

from ..harness import in_fresh_process, peak_bytes, prepare, two_threads
from .peers import time_unit
from .records import Row, Table, run

PACKED: dict[str, Any] = {"layout": "packed"}
LONG: list[dict[str, Any]] = [
    {"layout": "byte-sliced"},
    {"layout": "bit-sliced"},
    {**PACKED, "bootstrap": True},
    {**PACKED, "bootstrap": True, "m": 28679, "security": None},
]


class Batch:
    """A circuit with its keys, and a full batch of random blocks."""

    def __init__(self, options: dict[str, Any]) -> None:
        random = np.random.default_rng(0)
        secret, start = random.bytes(16), time.perf_counter()
        self.circuit = aes.Circuit(**options)
        sized = time.perf_counter()
        ctx, self._sk = self.circuit.keygen()
        self._key = self.circuit.encrypt_key(ctx, secret)
        self.setup = sized - start, time.perf_counter() - sized
        self._plain = random.bytes(16 * self.circuit.blocks)
        self._cipher = Cipher(algorithms.AES(secret), modes.ECB()).encryptor().update(self._plain)

    def encrypt(self) -> float:
        return self._seconds(self.circuit.encrypt, self._plain, self._cipher)

    def decrypt(self) -> float:
        return self._seconds(self.circuit.decrypt, self._cipher, self._plain)

    def _seconds(self, direction: Any, blocks: bytes, expected: bytes) -> float:
        start = time.perf_counter()
        state = direction(self._key, blocks)
        seconds = time.perf_counter() - start
        if self._sk.decrypt(state).tobytes() != expected:
            raise SystemExit(f"{self.circuit} gave a wrong result in {direction.__name__}.")
        return seconds


def measure(options: dict[str, Any], rounds: int) -> Row:
    """Run both directions. The process must be a fresh one, for its memory and its tables."""
    prepare()
    batch = Batch(options)
    params, blocks = batch.circuit.params, batch.circuit.blocks
    forth, back = (min(way() for _ in range(rounds)) for way in (batch.encrypt, batch.decrypt))
    return {
        "Circuit": options["layout"] + (", with bootstraps" if "bootstrap" in options else ""),
        "m": params.m,
        "Blocks": blocks,
        "log QP": round(params.log_qp),
        "Security": params.security or "none",
        "Parameters, s": batch.setup[0],
        "Keys, s": batch.setup[1],
        "Encrypt, s": forth,
        "A block, ms": 1e3 * forth / blocks,
        "Decrypt, s": back,
        "Peak, GB": peak_bytes() / 1e9,
    }


def circuits(cases: Iterable[dict[str, Any]], rounds: int) -> Iterator[Row]:
    """Give each row the better of a unit timed before it and one timed after."""
    after = time_unit()
    for options in cases:
        row = in_fresh_process(measure, options, rounds)
        before, after = after, time_unit()
        yield row | {"Units": row["Encrypt, s"] / min(before, after)}


def packed_encryption() -> Callable[[], float]:
    return Batch(PACKED).encrypt


TABLES = {
    "packed": Table(partial(circuits, [PACKED]), rounds=3, peers=["seal-python"]),
    "long": Table(partial(circuits, LONG), rounds=1, peers=["seal-python"], long=True),
    "threads": Table(lambda rounds: [two_threads(packed_encryption, rounds)], rounds=3, threads=2),
}

if __name__ == "__main__":
    run("aes", __doc__, TABLES)
