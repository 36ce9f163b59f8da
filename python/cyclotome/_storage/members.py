"""Committees and parties, as headers and records."""

from __future__ import annotations

import re
import reprlib
from collections.abc import Callable
from typing import Any

from .._base.errors import FormatError, ParameterError
from .._engine.sizes import ciphertext_bytes
from .._runtime.joint.members import SEED_BYTES, CommitteeData, Member, PartyData, Roster
from . import headers, plans
from .frames import Reader, Writer
from .parameters import describe_params, read_params

# It has a plan, or else the other three.
COMMITTEE = {
    "identity": str,
    "plan?": plans.PLAN,
    "params?": headers.PARAMS,
    "automorphisms?": [int],
    "composes?": bool,
}
_PARTY = {
    "committee": COMMITTEE,
    "index": int,
    "public_key": str,
    "roster": (None, [str]),
    "finished": bool,
}


def describe_committee(committee: CommitteeData) -> dict[str, Any]:
    header = {"identity": committee.identity.hex()}
    if committee.plan:
        return header | {"plan": plans.describe_plan(committee.plan)}
    return header | {
        "params": describe_params(committee.components[0]),
        "automorphisms": sorted(committee.automorphisms.exponents),
        "composes": committee.automorphisms.composes,
    }


def read_committee(header: dict[str, Any]) -> CommitteeData:
    identity, fields = _read_hex(header["identity"], "identity"), header.keys() - {"identity"}
    if fields == {"plan"}:
        plan = plans.read_plan(header["plan"])
        components, automorphisms = plan.components, plan.automorphisms
    elif fields == {"params", "automorphisms", "composes"}:
        plan, components = None, (read_params(header["params"]),)
        rotations = headers.read_automorphisms(header, components[0])
        assert rotations is not None
        automorphisms = rotations
    else:
        raise FormatError("its committee needs either a plan, or parameters and automorphisms")
    try:
        return CommitteeData(identity, components, automorphisms, plan)
    except ParameterError:
        raise FormatError("its committee has parameters for a single party") from None


def write_party(party: PartyData, start: Callable[[object], Writer]) -> None:
    finished = party.finished  # read first, as another thread may advance the party meanwhile
    header = {"committee": describe_committee(party.committee), "index": party.index}
    writer = start(header | _describe_progress(party) | {"finished": finished is not None})
    writer.record(party.seed)
    if finished:
        writer.record(finished.key_share)


def _describe_progress(party: PartyData) -> dict[str, Any]:
    member = party.member.value
    roster = member and [key.hex() for key in member.roster.keys]
    return {"public_key": party.public_key.hex(), "roster": roster}


def supersedes(party: PartyData, header: Any) -> bool:
    """Whether the stored party with this header is the same one, and has come no further."""
    own = _describe_progress(party)
    return (
        header["public_key"] == own["public_key"]
        and header["roster"] in (None, own["roster"])
        and (party.finished is not None or not header["finished"])
    )


def read_party(reader: Reader) -> PartyData:
    header = headers.conform(reader.header, _PARTY)
    committee, index = read_committee(header["committee"]), header["index"]
    if index >= committee.parties:
        raise FormatError(f"its committee has no party {index}")
    party = PartyData(committee, index, reader.record(SEED_BYTES))
    if len(party.seed) != SEED_BYTES or party.public_key.hex() != header["public_key"]:
        raise FormatError("its seed does not belong to its public key")
    if header["roster"] is None and not header["finished"]:
        return party
    keys = tuple(_read_hex(key, "roster") for key in header["roster"] or ())
    if len(keys) != committee.parties or keys[index] != party.public_key:
        raise FormatError("its roster is impossible")
    member = party.member.settle(Member(party, Roster(committee, keys)))
    if header["finished"]:
        key_share = reader.record(sum(map(ciphertext_bytes, committee.components)))
        member.finished.settle(member.holding(key_share))
    return party


def _read_hex(text: str, name: str) -> bytes:
    if not re.fullmatch(f"[0-9a-f]{{{2 * SEED_BYTES}}}", text):
        raise FormatError(f"its {name} cannot be {reprlib.repr(text)}")
    return bytes.fromhex(text)
