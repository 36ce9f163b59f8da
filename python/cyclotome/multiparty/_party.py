"""`Party`: one holder of a joint key."""

from __future__ import annotations

import hmac
import secrets
from collections.abc import Iterable
from typing import TYPE_CHECKING, NoReturn, SupportsIndex

from .._api.keys import Context
from .._base.arguments import integer_option
from .._base.errors import ParameterError, ProtocolError
from .._base.facade import Constructed, data_of, wrap_shared
from .._runtime.joint.members import SEED_BYTES, Member, PartyData, Roster
from .._runtime.keygen import check_room_for_keys
from .._storage import dumps, unpickle
from ._committee import Committee, summary
from ._envelopes import Buffer, named, reading
from ._shares import make_share
from ._transcript import ROUNDS, Transcript, first_message, later_message, replaced

if TYPE_CHECKING:
    from typing_extensions import Self


class Party(Constructed[PartyData], of=PartyData):
    """One member of a committee, with a new secret. Make each on a machine of its own.

    Any call may be repeated, and then gives the same bytes. One that fails changes nothing. Store
    it with `cy.save`, as you would a secret key: at any point, and at the latest after `finish`.

    Parameters
    ----------
    committee : Committee
    index : int
        Its number, from 0.
    """

    __slots__ = ()

    def __init__(self, committee: Committee, index: SupportsIndex) -> None:
        if not isinstance(committee, Committee):
            raise TypeError(f"Party takes a Committee, but got {type(committee).__name__}.")
        if (number := integer_option("index", index)) not in range(committee.parties):
            raise ParameterError(
                f"This committee has no party {number}. Give an index from 0 to "
                f"{committee.parties - 1}."
            )
        data = data_of(committee)
        check_room_for_keys(data.components, data.automorphisms)
        super().__init__(PartyData(data, number, secrets.token_bytes(SEED_BYTES)))

    @property
    def committee(self) -> Committee:
        """The committee that it belongs to."""
        committee: Committee = wrap_shared(self._data.committee)
        return committee

    @property
    def index(self) -> int:
        """Its number in the committee."""
        return self._data.index

    def step(self, messages: Iterable[Buffer]) -> bytes:
        """Return its message of the next round of key generation, which anyone may see.

        Parameters
        ----------
        messages : list of bytes-like
            All parties' messages of all earlier rounds, in any order. They tell which round it is.

        Raises
        ------
        ProtocolError
            If a message is missing, doubled, damaged or foreign, or is not the one that this party
            has answered before. It names the sender.
        """
        party = self._data
        transcript = Transcript(party.committee, messages)
        if transcript.rounds == 0:
            return first_message(party.committee, party.index, party.public_key)
        if transcript.rounds == ROUNDS:
            raise ProtocolError(f"These messages have all {ROUNDS} rounds. Give them to finish.")
        with reading("message"):
            member = self._member_of(transcript.roster)
            if transcript.rounds == 1:
                records = [member.roster.setup.public_part(member.secret)]
            else:
                records = _last_records(member, transcript)
        message = later_message(transcript.rounds + 1, member.roster, party.index, records)
        self._commit_to(member)
        return message

    def finish(self, messages: Iterable[Buffer]) -> None:
        """Take its share of the joint key from all parties' messages of all rounds. See `step`."""
        transcript, index = Transcript(self._data.committee, messages, ROUNDS), self.index
        with reading("message"):
            member = self._member_of(transcript.roster)
            setup = member.roster.setup
            dealt = {
                dealer: member.decrypt_from(dealer, transcript.dealt(dealer, index))
                for dealer in setup.dealers(index)
            }
            key_share = setup.key_share(index, member.secret, member.pair_keys, dealt)
        finished = member.holding(key_share)
        if not hmac.compare_digest(
            self._commit_to(member).finished.settle(finished).key_share, key_share
        ):
            raise ProtocolError(
                f"These messages give party {index} another share of the key than those that it "
                "has finished with, and it keeps that one. Give the same messages."
            )

    def share(
        self, y: object, quorum: Iterable[int] | None = None, *, to: Context | None = None
    ) -> bytes:
        """Return its share of a decryption, for `combine`.

        Whoever has the shares of the whole quorum learns y, whatever y is said to be. Fewer tell
        nothing, and neither do shares for different quorums.

        Parameters
        ----------
        y : Ciphertext or EncryptedArray
            Under the joint key. It may also be a tuple, list or dict of them.
        quorum : list of int, optional
            The parties that give a share, this one among them: ``threshold`` or more, and all by
            default.
        to : Context, optional
            That of an ordinary key pair with the same plan or parameters. Then `combine` gives y
            under that key, and only its holder learns it.

        Raises
        ------
        ProtocolError
            If the quorum is impossible, or `finish` has not been called.
        KeyMismatchError
            If y is under another key, or ``to`` has other parameters or is a joint context.
        NoiseBudgetError
            If a share would not hide y's noise, or y is an input that its plan scales down so far
            that it would come back outside the tolerance.
        """
        return make_share(self._data, y, quorum, to)

    def _member_of(self, roster: Roster) -> Member:
        """Return its secrets under a roster, which must be the one that it has answered, if any."""
        party = self._data
        if roster.keys[party.index] != party.public_key:
            raise ProtocolError(
                f"The messages of party {party.index} come from another Party with this index. "
                "Each Party has a new secret, so load the one that sent them, or start afresh."
            )
        if (member := party.member.value) is None:
            return Member(party, roster)
        _check_unchanged(member, roster)
        return member

    def _commit_to(self, member: Member) -> Member:
        settled = self._data.member.settle(member)
        _check_unchanged(settled, member.roster)  # another thread may have come first
        return settled

    def __copy__(self) -> Self:
        """Unlike other objects, a party changes, so a copy is one of its own."""
        copy: Self = unpickle(dumps(self))
        return copy

    def __reduce__(self) -> NoReturn:
        raise TypeError(
            "A Party is never pickled, so that its secret cannot leave by accident. Make it in the "
            "process that uses it, or store it on purpose with cy.save."
        )

    def __repr__(self) -> str:
        party = self._data
        state = "finished" if party.finished else "unfinished"
        return f"<Party {party.index} {state} {summary(party.committee)}>"


def _last_records(member: Member, transcript: Transcript) -> list[bytes]:
    setup = member.roster.setup
    evaluation_part = setup.evaluation_part(member.secret, transcript.public_parts)
    dealt = setup.deal(member.index, member.secret, member.pair_keys)
    receivers = range(member.roster.committee.parties)
    encrypted = (member.encrypt_for(x, dealt[x]) if x in dealt else b"" for x in receivers)
    return [evaluation_part, *encrypted]


def _check_unchanged(member: Member, roster: Roster) -> None:
    if others := replaced(member.roster, roster.keys):
        raise ProtocolError(
            f"The first message of {named(others)} is not the one that this party has answered. "
            "If a party was lost during key generation, all start afresh, each with a new Party."
        )
