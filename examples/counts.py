"""Private counts: an aggregator adds up many parties' histograms, and can read none of them.

An analyst holds the secret key and publishes a small context. Each party encrypts its own counts
with that, and the analyst gets only their sum. Here the parties run in the analyst's process.
The analyst could read any histogram that reached it. In federated.py no one holds the key alone.
"""

from __future__ import annotations

import argparse

import numpy as np

import cyclotome as cy
from two_processes import Channel, run, timed

BINS, MOST = 1000, 100  # a party counts up to MOST in each bin


def aggregator(channel: Channel, parties: int) -> None:
    ctx = cy.loads(channel.receive())
    total = cy.loads(channel.receive(), ctx)
    for _ in range(parties - 1):
        total += cy.loads(channel.receive(), ctx)
    channel.send("the sum", cy.dumps(total.compact()))


def clients(channel: Channel, parties: int) -> None:
    t = cy.batching_prime(max(20, (2 * parties * MOST).bit_length() + 1))  # so that no sum wraps
    ctx, sk = cy.keygen(cy.Params.bfv(t, depth=0, additions=parties, spare_bits=0), rotations=[])
    published = cy.dumps(ctx.for_encryption())
    channel.send("the public key", published)

    counts = np.random.default_rng().integers(0, MOST, (parties, BINS), endpoint=True)
    public = cy.loads(published)
    with timed("encrypting, adding and decrypting"):
        for own in counts:
            histogram = public.encrypt(own, range=(0, MOST))
            channel.send(f"{parties} histograms", cy.dumps(histogram))
        total = sk.decrypt(cy.loads(channel.receive(), ctx))
    if not np.array_equal(total, counts.sum(axis=0)):
        raise SystemExit("The sum came back wrong.")
    print(f"the sums of {parties} parties in {BINS} bins came back right", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Add up histograms that stay secret.")
    parser.add_argument("--parties", type=int, default=1000, help="from 1 to 100000")
    size = parser.parse_args().parties
    if not 1 <= size <= 100000:
        parser.error(f"there cannot be {size} parties: give 1 to 100000")
    run(clients, aggregator, size)
