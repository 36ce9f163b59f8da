"""Decryption shares: the request that they answer, their checks, and `combine`."""

from __future__ import annotations

import collections
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from .._api.keys import Context, SecretKey
from .._base.arguments import integer_list
from .._base.errors import Error, KeyMismatchError, ProtocolError
from .._base.facade import data_of
from .._engine.keys import BaseKeys, under_plan
from .._engine.parameters import BaseParameters
from .._runtime import joint
from .._runtime.joint.members import SEED_BYTES, PartyData, derive
from .._storage import dumps, loads
from ._envelopes import SHARE, Buffer, Envelope, named, open_all, reading
from ._subject import Subject, digest_of_reader

_MAX_LISTED = 1000


class _Request(NamedTuple):
    """What the shares of one decryption have in common, and their first records."""

    value: bytes  # a digest
    quorum: bytes  # its members, rising
    reader: bytes  # a digest, or empty

    def digest(self, key_pair: bytes) -> bytes:
        """Any change gives independent floods and masks. The first two parts have a fixed size."""
        return derive(key_pair, "request", self.value + self.reader.ljust(SEED_BYTES) + self.quorum)


class _Share(NamedTuple):
    request: _Request
    context: joint.Data  # the reader's, which only the first of the quorum sends
    polynomials: joint.Data


def make_share(party: PartyData, y: object, quorum: Iterable[int] | None, to: object) -> bytes:
    """Do the work of `Party.share`."""
    member, finished = party.member.value, party.finished
    if member is None or finished is None:
        raise ProtocolError(
            f"There is no share of the key in party {party.index} yet. Call finish, with the "
            "messages of all rounds."
        )
    members, subject = _read_quorum(party, quorum), Subject(y)
    keys, fingerprint = subject.keys, member.roster.setup.fingerprint
    if keys.fingerprint != fingerprint or _params(keys) != party.committee.components:
        raise KeyMismatchError(
            f"This value is not under the key that party {party.index} has a share of. Encrypt "
            "with the context that its committee gives for the same messages."
        )
    reader, context = None, b""
    if to is not None:
        reader = data_of(small := _read_reader(to, keys))
        context = dumps(small) if party.index == members[0] else b""
    request = _Request(subject.digest(), members, digest_of_reader(reader) if reader else b"")
    key_pair = bytes.fromhex(fingerprint)
    data = finished.holder.share(subject.targets, request.digest(key_pair), list(members), reader)
    return Envelope(SHARE, party.index, key_pair, [*request, context, data]).to_bytes()


def combine(y: object, shares: Iterable[Buffer], signed: bool = True) -> Any:
    """Decrypt y from the shares of a whole quorum. This needs no secret.

    Parameters
    ----------
    y : Ciphertext or EncryptedArray
        What the parties gave to `Party.share`, or a loaded copy. It may also be a tuple, list or
        dict of them.
    shares : list of bytes-like
        One from each member of the quorum, in any order.
    signed : bool, default True
        As for `SecretKey.decrypt`.

    Returns
    -------
    What `SecretKey.decrypt` would give or, for shares with ``to``, y under that reader's key.

    Raises
    ------
    ProtocolError
        If a share is missing, doubled, damaged, or for another key, value, quorum or reader. It
        names the party.
    """
    subject = Subject(y)
    keys, given = subject.keys, _read_shares(subject, shares)
    reader = _reader_of(given, keys)
    with reading("share"):
        polynomials = {sender: share.polynomials for sender, share in given.items()}
        ciphertexts = joint.combine(keys, subject.targets, polynomials, reader)
    if reader:
        return subject.under(reader, ciphertexts)
    secret = joint.open_secret(keys)
    return SecretKey(secret).decrypt(subject.under(secret.public, ciphertexts), signed)


def _params(keys: BaseKeys) -> tuple[BaseParameters, ...]:
    return tuple(each.params for each in keys.components)


def _read_quorum(party: PartyData, quorum: Iterable[int] | None) -> bytes:
    params = party.committee.components[0]
    if quorum is None:
        return bytes(range(params.parties))
    members = sorted(integer_list("quorum", quorum, _MAX_LISTED))
    if fault := _fault_of_quorum(members, party.index, params):
        raise ProtocolError(
            f"This quorum {fault}. List {params.threshold} or more different parties from 0 to "
            f"{params.parties - 1}, and ask just those for shares."
        )
    return bytes(members)


def _fault_of_quorum(members: Sequence[int], sender: int, params: BaseParameters) -> str | None:
    everyone = range(params.parties)
    if strangers := [x for x in members if x not in everyone]:
        return f"has {named(strangers)}, which the committee has not"
    if doubled := [x for x, count in collections.Counter(members).items() if count > 1]:
        return f"has {named(doubled)} twice"
    if sender not in members:
        return f"lacks party {sender}, which is asked for a share"
    if len(members) < params.threshold:
        return f"has only {named(members)}, and the threshold is {params.threshold}"
    return None


def _read_reader(to: object, keys: BaseKeys) -> Context:
    """Return the part of a reader's context that a share needs."""
    if not isinstance(to, Context):
        raise TypeError(f"to must be the reader's public Context, not {type(to).__name__}.")
    if _params(data_of(to)) != _params(keys):
        raise KeyMismatchError(
            "The reader's context has other parameters than the committee. Make its keys with "
            "ctx.plan.keygen() or, if there is no plan, with cy.keygen(ctx.params)."
        )
    return to.for_encryption()


def _read_shares(subject: Subject, shares: Iterable[Buffer]) -> dict[int, _Share]:
    """Return the shares of one whole quorum, by their senders."""
    envelopes, damaged = open_all(shares, "share")
    params, value, given = subject.keys.params, subject.digest(), dict[int, _Share]()
    for envelope in envelopes:
        share, sender = _read_share(envelope, subject.keys), envelope.sender
        if share.request.value != value:
            raise ProtocolError(
                f"The share of party {sender} is for another value. Compute the value once, and "
                "give everyone that object, or a copy through cy.dumps."
            )
        if sender in given:
            raise ProtocolError(f"The share of party {sender} is doubled. Give each once.")
        given[sender] = share
    # With no share to tell the quorum, any party may be missing.
    quorum = _common_request(given).quorum if given else range(params.parties)
    missing = [x for x in quorum if x not in given]
    if damaged:
        raise damaged[0].error("share", missing, params.parties)
    if missing:
        raise ProtocolError(
            f"A share is missing: none has come from {named(missing, 'or')}. If a party has "
            f"dropped out, ask any {params.threshold} that are left, with those as the quorum."
        )
    return given


def _read_share(envelope: Envelope, keys: BaseKeys) -> _Share:
    round_, sender, scope, records = envelope
    if round_ != SHARE:
        raise ProtocolError(
            f"What party {sender} sent is a message of key generation, and no share. Give what "
            "party.share returns."
        )
    if scope.hex() != keys.fingerprint:
        raise ProtocolError(
            f"The share of party {sender} is for the key of another committee, or of another run "
            "of key generation, than this value. Ask the parties that hold this value's key."
        )
    if len(records) != 5 or _fault_of_quorum(records[1], sender, keys.params):
        raise ProtocolError(f"The share of party {sender} has impossible contents.")
    return _Share(_Request(*map(bytes, records[:3])), *records[3:])


def _common_request(given: dict[int, _Share]) -> _Request:
    """Return the request that all shares answer. Otherwise blame one that differs from most."""
    senders = collections.defaultdict(list)
    for sender, share in given.items():
        senders[share.request].append(sender)
    common, *others = sorted(senders, key=lambda request: -len(senders[request]))
    if not others:
        return common
    odd, rest = named(senders[others[0]]), named(senders[common])
    if others[0].quorum == common.quorum:
        raise ProtocolError(
            f"The share of {odd} is for another reader than that of {rest}. Give all the same "
            "context as to, or none."
        )
    raise ProtocolError(
        f"The share of {odd} is for the quorum {list(others[0].quorum)}, and that of {rest} for "
        f"{list(common.quorum)}. Ask every member of one quorum for a share with that quorum."
    )


def _reader_of(given: dict[int, _Share], keys: BaseKeys) -> BaseKeys | None:
    """Load the public key that the shares lead to, with the plan of the joint keys."""
    first = min(given)
    request, context, _ = given[first]
    if not request.reader:
        return None
    try:
        reader = data_of(_read_reader(loads(context, allow_insecure=True), keys))
    except (Error, TypeError):
        reader = None
    if reader is None or digest_of_reader(reader) != request.reader:
        raise ProtocolError(f"The share of party {first} has an impossible key for its reader.")
    return under_plan(keys.plan, reader.components) if keys.plan else reader
