"""Runs a client here and a server in a process of its own, with only bytes between them."""

from __future__ import annotations

import multiprocessing
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from multiprocessing.connection import Connection


class Channel:
    """One end of a pipe, which counts the bytes that it sends."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self.sent: Counter[str] = Counter()

    def send(self, what: str, data: bytes) -> None:
        self._connection.send_bytes(data)
        self.sent[what] += len(data)

    def receive(self) -> bytes:
        return self._connection.recv_bytes()


@contextmanager
def timed(what: str) -> Iterator[None]:
    start = time.perf_counter()
    yield
    print(f"{what}: {1e3 * (time.perf_counter() - start):.0f} ms", flush=True)


def _play(role: Callable[[Channel, int], None], connection: Connection, size: int) -> None:
    with connection:
        channel = Channel(connection)
        role(channel, size)
    name = getattr(role, "func", role).__name__  # a partial has none of its own
    for what, count in channel.sent.items():
        print(f"{name} sent {what}: {count / 1e3:.0f} kB", flush=True)


def run(
    client: Callable[[Channel, int], None], server: Callable[[Channel, int], None], size: int
) -> None:
    """Call both, with the public size of the job. A spawned process inherits no memory."""
    spawn = multiprocessing.get_context("spawn")
    near, far = spawn.Pipe()
    process = spawn.Process(target=_play, args=(server, far, size))
    process.start()
    far.close()
    try:
        _play(client, near, size)
    finally:
        process.join()
