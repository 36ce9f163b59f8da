"""The messages of key generation: what each round holds, and the checks on a list of them.

| Round | Records |
|---|---|
| 1 | the sender's X25519 key |
| 2 | the roster, and its part of the public key |
| 3 | the roster, its part of the evaluation keys, and what it deals to each party, encrypted |
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from .._base.errors import ProtocolError
from .._runtime.joint import Data
from .._runtime.joint.members import SEED_BYTES, CommitteeData, Roster
from ._envelopes import SHARE, Buffer, Envelope, named, open_all

ROUNDS = 3


def first_message(committee: CommitteeData, sender: int, public_key: bytes) -> bytes:
    return Envelope(1, sender, committee.identity, [public_key]).to_bytes()


def later_message(round_: int, roster: Roster, sender: int, records: Sequence[bytes]) -> bytes:
    scope = roster.committee.identity
    return Envelope(round_, sender, scope, [b"".join(roster.keys), *records]).to_bytes()


class Transcript:
    """The messages of the first rounds: one from every party in each, and all of one run."""

    def __init__(
        self, committee: CommitteeData, messages: Iterable[Buffer], min_rounds: int = 0
    ) -> None:
        self._committee = committee
        self._records: dict[tuple[int, int], Sequence[Data]] = {}  # by round and sender
        envelopes, damaged = open_all(messages, "message")
        for envelope in envelopes:
            self._add(envelope)
        self.rounds = max([min_rounds, *(x.round for x in envelopes)])
        round_, missing = self._first_gap()
        if damaged:
            raise damaged[0].error("message", missing, committee.parties)
        if missing:
            raise ProtocolError(
                f"A message of round {round_} is missing: none has come from "
                f"{named(missing, 'or')}. Give all messages so far, a party's own included."
            )
        keys = tuple(map(bytes, self._column(1, 0))) if self.rounds else ()
        self.roster = Roster(committee, keys)
        for envelope in envelopes:
            if envelope.round > 1:
                self._check_run(envelope)

    @property
    def public_parts(self) -> list[Data]:
        return self._column(2, 1)

    @property
    def evaluation_parts(self) -> list[Data]:
        return self._column(3, 1)

    def dealt(self, dealer: int, receiver: int) -> Data:
        return self._records[3, dealer][2 + receiver]

    def _column(self, round_: int, record: int) -> list[Data]:
        return [self._records[round_, sender][record] for sender in range(self._committee.parties)]

    def _add(self, envelope: Envelope) -> None:
        round_, sender, scope, records = envelope
        if round_ == SHARE:
            raise ProtocolError(
                f"What party {sender} sent is a decryption share, and no message of key "
                "generation. Give shares to combine."
            )
        if scope != self._committee.identity:
            raise ProtocolError(
                f"The message of party {sender} is for another committee. Each call of Committee "
                "makes a new one: make it once, and send it to all with cy.dumps."
            )
        if not self._is_possible(envelope):
            raise ProtocolError(f"The message of party {sender} has impossible contents.")
        if (round_, sender) in self._records:
            raise ProtocolError(
                f"The message of round {round_} from party {sender} is doubled. Give each once, "
                "and give each party an index of its own."
            )
        self._records[round_, sender] = records

    def _is_possible(self, envelope: Envelope) -> bool:
        round_, sender, _, records = envelope
        parties = self._committee.parties
        keys = 1 if round_ == 1 else parties
        has_its_records = len(records) == {1: 1, 2: 2, 3: 2 + parties}.get(round_)
        return sender < parties and has_its_records and len(records[0]) == keys * SEED_BYTES

    def _first_gap(self) -> tuple[int, list[int]]:
        """Return the first round that lacks messages, and their senders."""
        for round_ in range(1, self.rounds + 1):
            senders = range(self._committee.parties)
            if missing := [x for x in senders if (round_, x) not in self._records]:
                return round_, missing
        return self.rounds, []

    def _check_run(self, envelope: Envelope) -> None:
        """Check that a later message answers these first ones."""
        answered, sender = bytes(envelope.records[0]), envelope.sender
        if answered == b"".join(self.roster.keys):
            return
        keys = [answered[i : i + SEED_BYTES] for i in range(0, len(answered), SEED_BYTES)]
        others = replaced(self.roster, keys)
        conflict = (
            f"The messages of party {sender} are of different runs of key generation."
            if sender in others
            else f"The first message of {named(others)} is of another run of key generation than "
            f"the one that party {sender} has answered."
        )
        raise ProtocolError(f"{conflict} Keep only the messages of one set of Party objects.")


def replaced(roster: Roster, keys: Sequence[bytes]) -> list[int]:
    """Return the parties whose X25519 keys are not those of a roster."""
    pairs = enumerate(zip(roster.keys, keys, strict=True))
    return [index for index, (old, new) in pairs if old != new]
