"""What planning gives: all that a client needs, and nothing of the function."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from .._automorphisms import Automorphisms
from .._html import plan_html
from .._immutable import Picklable
from .._keys import Context, SecretKey, make_keys
from .._memory import check_room_for_keys, stored_ciphertext_bytes, stored_key_bytes
from .._params import Params
from .._ranges import show
from .inputs import Arrangement, Input


class Plan(Picklable):
    """The parameters, layouts and keys for one function. Make one with `plan`.

    It holds none of the function's constants, so a server can store it and hand it to its clients.
    """

    __module__ = "cyclotome"
    __slots__ = (
        "_arrangements",
        "_counts",
        "_input_blocks",
        "_inputs",
        "_keys",
        "_lanes",
        "_reply_bytes",
    )

    _lanes: tuple[Params, ...]  # one for each plaintext modulus, the largest first
    _inputs: tuple[Input, ...]
    _arrangements: tuple[Arrangement, ...]
    _keys: Automorphisms
    _counts: dict[str, int]
    _input_blocks: int
    _reply_bytes: int

    def __init__(self, *arguments: object, **options: object) -> None:
        raise TypeError("Call cy.plan(function, *inputs) to make a Plan.")

    @classmethod
    def _of(
        cls,
        lanes: Sequence[Params],
        inputs: Sequence[Input],
        arrangements: Sequence[Arrangement],
        keys: Automorphisms,
        counts: Mapping[str, int],
        input_blocks: int,
        reply_bytes: int,
    ) -> Plan:
        plan = cls.__new__(cls)
        plan._lanes, plan._inputs = tuple(lanes), tuple(inputs)
        plan._arrangements, plan._keys, plan._counts = tuple(arrangements), keys, dict(counts)
        plan._input_blocks, plan._reply_bytes = input_blocks, reply_bytes
        return plan

    @property
    def params(self) -> Params:
        """The parameters or, if there are several plaintext moduli, those of the largest."""
        return self._lanes[0]

    @property
    def inputs(self) -> tuple[Input, ...]:
        """The shape and the range of each argument."""
        return self._inputs

    def keygen(self, insecure_seed: int | None = None) -> tuple[Context, SecretKey]:
        """Generate a key pair, with only the keys that the function needs. See `keygen`."""
        check_room_for_keys(self._lanes, len(self._keys.exponents) + 1)
        first, *others = (make_keys(params, self._keys, insecure_seed) for params in self._lanes)
        context = first[0]._under_plan(self, [context for context, _ in others])
        return context, SecretKey(context, [key._engines[0] for _, key in (first, *others)])

    def _facts(self) -> dict[str, str]:
        def megabytes(count: int) -> str:
            return f"{count / 1e6:.2f} MB"

        keys = len(self._keys.exponents)
        key_bytes = sum(stored_key_bytes(params, keys + 1) for params in self._lanes)
        input_bytes = self._input_blocks * sum(map(stored_ciphertext_bytes, self._lanes))
        facts = {"parameters": repr(self.params)}
        if len(self._lanes) > 1:
            facts["moduli"] = ", ".join(str(params.t) for params in self._lanes)
        return facts | {
            "inputs": ", ".join(f"{x.shape} in {show((x.low, x.high))}" for x in self._inputs),
            "operations": ", ".join(f"{name} {n}" for name, n in self._counts.items()) or "none",
            "bytes to send": (
                f"inputs {megabytes(input_bytes)} (half under the secret key), "
                f"compact results {megabytes(self._reply_bytes)}, "
                f"keys {megabytes(key_bytes)} (once, with {keys} for rotations)"
            ),
        }

    def _identity(self) -> tuple[Any, ...]:
        return self._lanes, self._inputs, self._arrangements, self._keys.exponents

    def __eq__(self, other: object) -> bool:
        return self._identity() == other._identity() if isinstance(other, Plan) else NotImplemented

    def __hash__(self) -> int:
        return hash(self._identity())

    def __repr__(self) -> str:
        return (
            "<Plan" + "".join(f"\n  {name}: {fact}" for name, fact in self._facts().items()) + ">"
        )

    def _repr_html_(self) -> str:
        return plan_html(self._facts(), self.params._warnings)
