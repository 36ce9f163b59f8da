"""Private lookup: fetch one record from a server that never learns which.

A page of 64 records fills the slots of one plaintext, and the pages form a square. The client
sends a row and a column as encrypted vectors that are 1 in one slot out of every `side`. Rotations
of such a vector are 1 in any given slot exactly once. So with the table stored along its diagonals,
a sum of rotations times pages keeps the chosen column, and a second sum keeps the chosen row.
"""

from __future__ import annotations

import argparse
import hashlib
import itertools
import math
import secrets

import numpy as np

import cyclotome as cy
from two_processes import Channel, run, timed

T, N = 65537, 8192  # a slot holds two bytes
RECORD_BYTES = 256
PAGE_RECORDS = 2 * N // RECORD_BYTES


def record(index: int) -> bytes:
    """Return the table's contents, which are made up so that the client can check its answer."""
    return hashlib.shake_128(str(index).encode()).digest(RECORD_BYTES)


def side_for(records: int) -> int:
    """Return the pages along a side: a power of two, so that its pattern survives rotation."""
    return 2 ** math.ceil(math.log(max(records / PAGE_RECORDS, 1), 4))


def diagonals(ctx: cy.Context, records: int) -> list[list[cy.Plaintext]]:
    """Encode the table. Slot s of diagonal (i, j) comes from the page (s + i, s + j)."""
    side = side_for(records)
    table = b"".join(map(record, range(records))).ljust(side * side * 2 * N, b"\0")
    pages, s = np.frombuffer(table, "<u2").reshape(side, side, N), np.arange(N)
    return [
        [ctx.encode_slots(pages[(s + i) % side, (s + j) % side, s]) for j in range(side)]
        for i in range(side)
    ]


def answer(
    table: list[list[cy.Plaintext]], row: cy.Ciphertext, column: cy.Ciphertext
) -> cy.Ciphertext:
    """Return the chosen page."""
    rows, columns = (
        list(itertools.accumulate(table[1:], lambda y, _: y.rotate(1), initial=x))
        for x in (row, column)
    )
    return cy.inner_product(rows, [cy.inner_product(columns, line) for line in table]).compact()


def server(channel: Channel, records: int) -> None:
    cy.set_threads(1)
    ctx = cy.loads(channel.receive())
    with timed("server, preparing the table"):
        table = diagonals(ctx, records)
        answer(table, *[ctx.encrypt_slots([0])] * 2)  # each plaintext then keeps its transforms
    query = channel.receive(), channel.receive()
    with timed("server, answering"):
        reply = cy.dumps(answer(table, *(cy.loads(part, ctx) for part in query)))
    channel.send("the reply", reply)


def client(channel: Channel, records: int) -> None:
    side, index = side_for(records), secrets.randbelow(records)
    page, place = divmod(index, PAGE_RECORDS)
    with timed("client, making keys"):
        params = cy.Params.bgv(T, depth=2, n=N, additions=side, spare_bits=0)
        ctx, sk = cy.keygen(params, rotations=[1])
    channel.send("its keys", cy.dumps(ctx))
    for wanted in divmod(page, side):
        channel.send("the query", cy.dumps(sk.encrypt_slots(np.arange(N) % side == wanted)))

    slots = sk.decrypt(cy.loads(channel.receive(), ctx), signed=False)
    if slots.astype("<u2").reshape(PAGE_RECORDS, -1)[place].tobytes() != record(index):
        raise SystemExit(f"Record {index} came back wrong.")
    print(f"record {index} of {records} came back right", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Fetch one record, and keep secret which.")
    parser.add_argument("--records", type=int, default=2**16, help="from 1 to 2^18")
    size = parser.parse_args().records
    if not 1 <= size <= 2**18:
        parser.error(f"there cannot be {size} records: give 1 to {2**18}")
    run(client, server, size)
