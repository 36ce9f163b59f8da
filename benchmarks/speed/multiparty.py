"""Times what one party does for a joint key, among 3 parties and among 50."""

from __future__ import annotations

import copy
import math
import time
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

import cyclotome as cy
from cyclotome import multiparty

from ..harness import Contender, race, race_by, within
from .peers import T, time_unit
from .records import Row, Table, run

SIZES = {3: 2, 50: 26}  # the parties, and a majority as the threshold
REALS, TOLERANCE = 10**6, 1e-4


@dataclass(frozen=True)
class Run:
    """A finished key generation, with party 0 also as it was before."""

    newcomer: multiparty.Party
    quorum: list[multiparty.Party]
    messages: list[bytes]
    ctx: cy.Context

    @classmethod
    def of(cls, committee: multiparty.Committee) -> Run:
        parties = [multiparty.Party(committee, i) for i in range(committee.parties)]
        newcomer, messages = copy.copy(parties[0]), []
        for _ in range(committee.rounds):
            messages += [party.step(messages) for party in parties]
        for party in parties[: committee.threshold]:
            party.finish(messages)
        return cls(newcomer, parties[: committee.threshold], messages, committee.context(messages))

    def share(self, party: multiparty.Party, y: object) -> bytes:
        return party.share(y, range(len(self.quorum)))

    def shares_of_others(self, y: object) -> list[bytes]:
        return [self.share(party, y) for party in self.quorum[1:]]

    def take_part_again(self) -> multiparty.Party:
        """Repeat all that party 0 did, with the others' messages at hand."""
        party = copy.copy(self.newcomer)
        for earlier in range(0, len(self.messages), party.committee.parties):
            party.step(self.messages[:earlier])
        party.finish(self.messages)
        return party


def params_for(parties: int) -> cy.Params:
    return cy.Params.bgv(T, depth=2, parties=parties, threshold=SIZES[parties])


def one_party(parties: int, rounds: int) -> Row:
    keys = Run.of(multiparty.Committee(params_for(parties), rotations=[1]))
    ctx, first = keys.ctx, keys.quorum[0]
    x = ctx.encrypt_slots([6, -7, 5])
    y = (x * x.rotate(1)).compact()
    others = keys.shares_of_others(y)

    def read(share: bytes) -> np.ndarray:
        return multiparty.combine(y, [share, *others])[:2]

    contenders = [
        Contender(keys.take_part_again, lambda party: read(keys.share(party, y))),
        Contender(lambda: keys.share(first, y), read),
    ]
    generating, sharing = race(contenders, [-42, -35], T, rounds, runs=3)
    return {
        "Parties": parties,
        "Threshold": len(keys.quorum),
        "n": ctx.params.n,
        "log QP": round(ctx.params.log_qp),
        "Key generation, ms": 1e3 * generating.best,
        "Its messages, MB": sum(map(len, keys.messages[::parties])) / 1e6,
        "A share, ms": 1e3 * sharing.best,
        "Its size, kB": len(others[-1]) / 1e3,
    }


def averaging(parties: int, rounds: int) -> Row:
    """One update stands in for every party's, so that the server's memory stays small."""
    given = cy.Input(REALS, -1, 1, dtype=float)
    options = {"parties": parties, "threshold": SIZES[parties], "summands": parties}
    program = cy.compile(lambda x: x / parties, given, tolerance=TOLERANCE, **options)
    keys = Run.of(multiparty.Committee(program.plan))
    ctx, update = keys.ctx, np.random.default_rng(0).uniform(-1, 1, REALS)
    encrypting = math.inf
    for _ in range(1 + rounds):  # the last upload is checked, through the average
        start = time.perf_counter()
        upload = cy.dumps(ctx.encrypt(update))
        encrypting = min(encrypting, time.perf_counter() - start)
    term = program(cy.loads(upload, ctx))
    y = cy.loads(cy.dumps(sum([term] * (parties - 1), term)), ctx)
    others = keys.shares_of_others(y)
    share = Contender(
        lambda: keys.share(keys.quorum[0], y), lambda own: multiparty.combine(y, [own, *others])
    )
    (sharing,) = race_by([share], within(TOLERANCE, update), rounds, runs=1)
    return {
        "Parties": parties,
        "Threshold": len(keys.quorum),
        "n": ctx.params.n,
        "Encrypt and store, ms": 1e3 * encrypting,
        "Share, ms": 1e3 * sharing.best,
        "Both, units": (encrypting + sharing.best) / time_unit(),
        "Upload, MB": len(upload) / 1e6,
        "Share's size, MB": len(others[-1]) / 1e6,
    }


def keys_and_shares(rounds: int) -> Iterator[Row]:
    return (one_party(parties, rounds) for parties in SIZES)


def averages(rounds: int) -> Iterator[Row]:
    return (averaging(parties, rounds) for parties in SIZES)


TABLES = {
    "party": Table(keys_and_shares, rounds=3),
    "average": Table(averages, rounds=2, peers=["seal-python"]),
}

if __name__ == "__main__":
    run("multiparty", __doc__, TABLES)
