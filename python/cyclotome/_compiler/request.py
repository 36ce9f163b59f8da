"""What a user asks of the compiler, and the limits that hold for every scheme."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import NamedTuple, TypeVar

from .._base.errors import ParameterError
from .._base.forms.arguments import Argument
from .._base.inputs import Input
from .._engine.options import Sharing
from .._engine.plan import PlanData
from .cost import key_bytes
from .rotation_keys import THRIFTS

T = TypeVar("T")

# Room that a program gets unasked, if it is cheap.
SPARE_SUMMANDS, MAX_WORK_FOR_THEM = 16, 1.01
_MAX_BLOCKS_FOR_THEM = 16  # beyond which a reply is dear to make any larger
_HEADER_BYTES = 2**13  # beside the keys' residues


class Signature(NamedTuple):
    inputs: tuple[Input, ...]
    names: tuple[str | None, ...]
    arguments: tuple[Argument, ...] = ()  # as in `PlanData`

    def with_columns(self, columns: Mapping[int, tuple[str, ...]]) -> Signature:
        """Name the columns of some inputs."""
        named = (replace(x, columns=columns.get(i)) for i, x in enumerate(self.inputs))
        return self._replace(inputs=tuple(named))


class Options(NamedTuple):
    security: int | None
    tolerance: float | None = None
    max_key_bytes: float = math.inf
    flood_bits: int = 0
    summands: int = 1
    sharing: Sharing = Sharing()

    @property
    def max_key_residue_bytes(self) -> float:
        return self.max_key_bytes - _HEADER_BYTES

    def may_get_spare_summands(self, reply_blocks: int) -> bool:
        is_small = reply_blocks <= _MAX_BLOCKS_FOR_THEM
        return is_small and self.summands < SPARE_SUMMANDS and self.max_key_bytes == math.inf


def within_key_limit(
    search: Callable[[int], tuple[T, PlanData]], limit: float
) -> tuple[T, PlanData]:
    """Search with more and more thrift, and so fewer rotation keys, until they are small enough."""
    smallest = math.inf
    for thrift in THRIFTS:
        found, plan = search(thrift)
        if (needed := key_bytes(plan)) <= limit:
            return found, plan
        smallest = min(smallest, needed)
        if not plan.automorphisms.exponents:
            break
    raise ParameterError(
        f"max_key_bytes={limit} is too little. The smallest keys for this function take "
        f"{smallest} bytes."
    )
