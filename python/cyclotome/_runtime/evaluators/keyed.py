"""What the evaluators that have keys share, in every scheme."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Generic

from ..._base.memory import usable_bytes
from ..._engine.keys import K
from ..._ir.builder import Setting
from ..executor import ThreadedExecutor
from .base import BlockEvaluator, Evaluator

BEYOND_THE_PLAN = "It is beyond what was planned: plan for the whole computation."


class BaseKeyedEvaluator(BlockEvaluator, Generic[K]):
    """Computes with real keys."""

    def __init__(self, keys: K, machines: Sequence[object]) -> None:
        self._keys, self._executor = keys, ThreadedExecutor(machines, keys)
        self.cache, self.planned = keys.circuits, keys.plan is not None
        default_keys = not self.planned and keys.routes.has_default_keys
        self._setting = Setting(keys.params.cube, self.planned, default_keys=default_keys)
        self.max_blocks = usable_bytes() // self._executor.block_bytes

    @property
    def keys(self) -> K:
        return self._keys

    @property
    def setting(self) -> Setting:
        return self._setting

    def joined_with(self, other: Evaluator) -> Evaluator:
        self._keys.check_same_pair(other.keys)
        return self if self._keys.automorphisms is not None else other
