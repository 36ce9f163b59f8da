"""Times storing and loading on one thread, with the checksums, and gives the sizes."""

from __future__ import annotations

import timeit

import cyclotome as cy
from harness import heading, line, prepare


def report(name: str, obj: cy.Context | cy.Ciphertext, ctx: cy.Context) -> None:
    data = cy.dumps(obj)
    if cy.dumps(cy.loads(data, ctx)) != data:
        raise SystemExit(f"The {name} came back changed.")
    works = (lambda: cy.dumps(obj), lambda: cy.loads(data, ctx))
    rates = (len(data) / min(timeit.repeat(work, number=1, repeat=10)) / 1e9 for work in works)
    print(line([name, f"{len(data) / 1e3:.0f}", *(f"{rate:.1f}" for rate in rates)]))


def main() -> None:
    params = cy.Params.bgv(65537, depth=7)
    print(f"{prepare()}\n{params}\n\n{heading('object', 'kB', 'dumps, GB/s', 'loads, GB/s')}")
    ctx, sk = cy.keygen(params)
    x = ctx.encrypt_slots([1])
    report("ciphertext", x, ctx)
    report("secret-key encryption", sk.encrypt_slots([1]), ctx)
    report("compact reply", (x * x).compact(), ctx)
    report("context for encryption", ctx.for_encryption(), ctx)
    report("context with the default keys", ctx, ctx)


if __name__ == "__main__":
    main()
