"""Private lookup: fetch one record from a server that never learns which.

The server compiles `cy.lookup` on its table, and gives the client the plan, which holds none of it.
"""

from __future__ import annotations

import argparse
import hashlib
import secrets

import numpy as np

import cyclotome as cy
from two_processes import Channel, run, timed


def record(index: int) -> np.ndarray:
    """Return the table's contents, which are made up so that the client can check its answer."""
    return np.frombuffer(hashlib.sha256(str(index).encode()).digest(), dtype=np.uint8)


def server(channel: Channel, records: int) -> None:
    table = np.array([record(i) for i in range(records)])
    with timed("server, compiling"):
        program = cy.compile(lambda i: cy.lookup(table, i), cy.Input((), 0, records - 1))
    channel.send("the plan", cy.dumps(program.plan))
    ctx = cy.loads(channel.receive())
    query = cy.loads(channel.receive(), ctx)
    with timed("server, answering"):
        channel.send("the reply", cy.dumps(program(query)))


def client(channel: Channel, records: int) -> None:
    ctx, sk = cy.loads(channel.receive()).keygen()
    channel.send("its keys", cy.dumps(ctx))
    index = secrets.randbelow(records)
    channel.send("the query", cy.dumps(sk.encrypt(index)))
    if (sk.decrypt(cy.loads(channel.receive(), ctx)) != record(index)).any():
        raise SystemExit(f"Record {index} came back wrong.")
    print(f"record {index} of {records} came back right", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Fetch one record, and keep secret which.")
    parser.add_argument("--records", type=int, default=102400, help="from 1 to 2^20")
    size = parser.parse_args().records
    if not 1 <= size <= 2**20:
        parser.error(f"there cannot be {size} records: give 1 to {2**20}")
    run(client, server, size)
