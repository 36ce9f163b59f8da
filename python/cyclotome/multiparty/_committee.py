"""`Committee`: what all parties agree on before any message."""

from __future__ import annotations

import secrets
from collections.abc import Iterable, Sized
from typing import Any

from .._api.keys import Context
from .._api.params import Params
from .._api.plan import Plan
from .._api.program import Program
from .._base.errors import ParameterError
from .._base.facade import Constructed, data_of, wrap_shared
from .._engine.automorphisms import Automorphisms
from .._runtime.joint.members import SEED_BYTES, CommitteeData
from .._runtime.keygen import check_room_for_keys
from .._storage import dumps, unpickle
from ._envelopes import Buffer, reading
from ._transcript import ROUNDS, Transcript


class Committee(Constructed[CommitteeData], of=CommitteeData):
    """The public description of one joint key: its parameters, its keys and a fresh identity.

    Anyone may make it, and sends it to the parties with `cy.dumps`.

    Parameters
    ----------
    plan : Plan or Params
        From `cy.compile` or `cy.Params`, with ``parties`` and any ``threshold``.
    rotations, automorphisms : list of int, optional
        As for `cy.keygen`. Every party broadcasts its part of each key, so list those that you
        need. A plan has its own.
    """

    __slots__ = ()

    def __init__(
        self,
        plan: Plan | Params,
        rotations: Iterable[int] | None = None,
        automorphisms: Iterable[int] = (),
    ) -> None:
        if not isinstance(plan, Plan | Params):
            advice = " Give program.plan." * isinstance(plan, Program)
            raise TypeError(
                f"Committee takes a Plan or a Params, but got {type(plan).__name__}.{advice}"
            )
        identity = secrets.token_bytes(SEED_BYTES)
        if isinstance(plan, Params):
            params = data_of(plan)
            keys = Automorphisms.asked_for(params.cube, rotations, automorphisms)
            data = CommitteeData(identity, (params,), keys, None)
        elif rotations is not None or not isinstance(automorphisms, Sized) or len(automorphisms):
            raise ParameterError("A plan lists its keys. Leave rotations and automorphisms out.")
        else:
            planned = data_of(plan)
            data = CommitteeData(identity, planned.components, planned.automorphisms, planned)
        super().__init__(data)

    @property
    def parties(self) -> int:
        """The number of parties. All of them take part in key generation."""
        return self._data.parties

    @property
    def threshold(self) -> int:
        """The fewest parties that can decrypt."""
        return self._data.threshold

    @property
    def rounds(self) -> int:
        """How often each party calls `Party.step`."""
        return ROUNDS

    def context(self, messages: Iterable[Buffer]) -> Context:
        """Return the joint public keys, from all parties' messages of all rounds, in any order.

        Raises
        ------
        ProtocolError
            If a message is missing, doubled, damaged or foreign. It names the party.
        """
        check_room_for_keys(self._data.components, self._data.automorphisms)
        transcript = Transcript(self._data, messages, ROUNDS)
        setup = transcript.roster.setup
        with reading("message"):
            keys = setup.keys(transcript.public_parts, transcript.evaluation_parts)
        context: Context = wrap_shared(keys)
        return context

    def __reduce__(self) -> tuple[Any, ...]:
        return unpickle, (dumps(self),)

    def __repr__(self) -> str:
        return f"<Committee {summary(self._data)}>"


def summary(committee: CommitteeData) -> str:
    """Return what the reprs of a committee and of its parties end with."""
    params = committee.components[0]
    name, value = params.plaintext_space
    identity = " ".join([committee.identity.hex()[:8], *params.warnings])
    return (
        f"parties={committee.parties} threshold={committee.threshold} "
        f"{params.scheme.upper()} {name}={value} n={params.n} committee={identity}"
    )
