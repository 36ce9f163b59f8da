"""Times storing and loading on one thread, with the checksums, and gives the sizes."""

from __future__ import annotations

import timeit
from collections.abc import Iterator

import cyclotome as cy

from .records import Row, Table, run


def measure(name: str, obj: cy.Context | cy.Ciphertext, ctx: cy.Context, rounds: int) -> Row:
    data = cy.dumps(obj)
    if cy.dumps(cy.loads(data, ctx)) != data:
        raise SystemExit(f"The {name} came back changed.")
    works = (lambda: cy.dumps(obj), lambda: cy.loads(data, ctx))
    out, back = (len(data) / min(timeit.repeat(x, number=1, repeat=rounds)) / 1e9 for x in works)
    return {
        "Object": name,
        "Size, kB": len(data) / 1e3,
        "`dumps`, GB/s": out,
        "`loads`, GB/s": back,
    }


def objects(rounds: int) -> Iterator[Row]:
    ctx, sk = cy.keygen(cy.Params.bgv(65537, depth=7))
    x = ctx.encrypt_slots([1])
    yield measure("ciphertext", x, ctx, rounds)
    yield measure("secret-key encryption", sk.encrypt_slots([1]), ctx, rounds)
    yield measure("compact reply", (x * x).compact(), ctx, rounds)
    yield measure("context for encryption", ctx.for_encryption(), ctx, rounds)
    yield measure("context with the default keys", ctx, ctx, rounds)


TABLES = {"objects": Table(objects, rounds=10)}

if __name__ == "__main__":
    run("storage", __doc__, TABLES)
