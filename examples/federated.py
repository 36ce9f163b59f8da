"""Three parties average their updates of a model through a server that can read none of them.

Each party fits a classifier of digits to its own rows, and encrypts the weights under a key that no
one holds alone. One drops out before the decryption, and the other two suffice. Every party is a
process of its own, and only bytes pass between them and the server, over loopback.
"""

from __future__ import annotations

import contextlib
import json
import multiprocessing
import secrets
from multiprocessing.connection import Client, Connection, Listener

import numpy as np
from sklearn.datasets import load_digits
from sklearn.linear_model import LogisticRegression

import cyclotome as cy
from cyclotome import multiparty

PARTIES, THRESHOLD, DROPS_OUT = 3, 2, 1
LIMIT, TOLERANCE = 8, 1e-4  # weights are clipped to a public range
TRAINING, TEST = slice(0, 1500), slice(1500, None)


def local_update(index: int) -> np.ndarray:
    """Return the weights and intercepts that one party's rows give."""
    x, y = (each[TRAINING][index::PARTIES] for each in load_digits(return_X_y=True))
    model = LogisticRegression(max_iter=1000).fit(x / 16, y)
    return np.column_stack([model.coef_, model.intercept_]).clip(-LIMIT, LIMIT)


def average(a: np.ndarray, b: np.ndarray, c: np.ndarray) -> np.ndarray:
    return (a + b + c) / PARTIES


def take_part(index: int, address: tuple[str, int], password: bytes) -> None:
    with Client(address, authkey=password) as server:
        committee = cy.loads(server.recv_bytes())
        party, messages = multiparty.Party(committee, index), []
        for _ in range(committee.rounds):
            server.send_bytes(party.step(messages))
            messages += [server.recv_bytes() for _ in range(committee.parties)]
        party.finish(messages)  # a real party would now call cy.save(party, path)

        ctx = committee.context(messages)
        server.send_bytes(cy.dumps(ctx.encrypt(local_update(index), input=index)))
        if index == DROPS_OUT:
            return
        # A share reveals whatever the server sent. These parties trust it to send the average.
        result = cy.loads(server.recv_bytes(), ctx)
        while quorum := json.loads(server.recv_bytes()):
            server.send_bytes(party.share(result, quorum))


def make_keys(plan: cy.Plan, links: dict[int, Connection]) -> cy.Context:
    """Pass every party's messages on to all. They tell the server nothing of the secret key."""
    committee, messages = multiparty.Committee(plan), []
    for link in links.values():
        link.send_bytes(cy.dumps(committee))
    for _ in range(committee.rounds):
        latest = [link.recv_bytes() for link in links.values()]
        for link in links.values():
            for message in latest:
                link.send_bytes(message)
        messages += latest
    sent = sum(map(len, messages)) / PARTIES
    print(f"key generation: {committee.rounds} rounds, {sent / 1e3:.0f} kB from each party")
    return committee.context(messages)


def decrypt(result: cy.EncryptedArray, links: dict[int, Connection]) -> np.ndarray:
    """Ask all parties for shares, and then those that answered, until a whole quorum has."""
    gone = contextlib.suppress(EOFError, ConnectionError)
    for link in links.values():
        with gone:
            link.send_bytes(cy.dumps(result))
    quorum = sorted(links)
    while len(quorum) >= THRESHOLD:
        shares = {}
        for index in quorum:
            with gone:
                links[index].send_bytes(json.dumps(quorum).encode())
                shares[index] = links[index].recv_bytes()
        if len(shares) == len(quorum):
            for index in quorum:
                links[index].send_bytes(b"[]")
            print(f"parties {quorum} decrypted, with {len(shares[index]) / 1e3:.0f} kB from each")
            return multiparty.combine(result, shares.values())
        print(f"of parties {quorum}, only {list(shares)} answered")
        quorum = list(shares)
    raise SystemExit("Too few parties are left to decrypt.")


def main() -> None:
    update = cy.Input((10, 65), -LIMIT, LIMIT, dtype=float)
    program = cy.compile(
        average, *[update] * PARTIES, tolerance=TOLERANCE, parties=PARTIES, threshold=THRESHOLD
    )

    # The processes come from a clean one, so they inherit none of the server's memory.
    start, password = multiprocessing.get_context("forkserver"), secrets.token_bytes(32)
    with Listener(("127.0.0.1", 0), authkey=password) as listener:
        links = {}
        for index in range(PARTIES):
            start.Process(target=take_part, args=(index, listener.address, password)).start()
            links[index] = listener.accept()
    ctx = make_keys(program.plan, links)
    updates = [cy.loads(link.recv_bytes(), ctx) for link in links.values()]
    weights = decrypt(program(*updates), links)

    # This check fits the updates again, as only a demonstration can.
    error = np.abs(weights - average(*map(local_update, range(PARTIES)))).max()
    if not error <= TOLERANCE:
        raise SystemExit(f"The average is off by {error:.2g}.")
    x, y = (each[TEST] for each in load_digits(return_X_y=True))
    right = np.sum((x / 16 @ weights[:, :-1].T + weights[:, -1]).argmax(axis=1) == y)
    print(f"all {weights.size} averages are within {error:.1e} of NumPy's")
    print(f"new digits that the average model gets right: {right} of {len(y)}")


if __name__ == "__main__":
    main()
