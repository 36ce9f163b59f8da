"""A program on the engine's noise model: its budget, its work and the sizes of its ciphertexts."""

from __future__ import annotations

import math
from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from ..._base.progress import advance
from ..._base.source import Source
from ..._circuits.tables import Coefficient
from ..._engine import native
from ..._engine.automorphisms import Automorphisms
from ..._engine.parameters import Parameters
from ..._ir.program import Program, Scalar, Step, single_sums
from ..._runtime.machines.exact import Machine

_SMALL_TABLE = 256
_MAX_BOUND = 1e6  # in bits. The simulator's bounds stop there, once the noise has outgrown q.
# As the simulator counts them, for each residue: a term of a sum, and an entry of a matrix.
_TERM_COST, _ENTRY_COST = 8, 1


class _Weight:
    """The scalars of terms that have equal noise. All that counts is the sum of their sizes."""

    def __init__(self, scalars: list[Scalar], largest: int) -> None:
        self._scalars, self._largest = scalars, largest  # and so many more of t/2
        self._known: dict[int, int] = {}

    def at(self, t: int) -> int:
        if t not in self._known:
            residues = (c % t for c in self._scalars)
            self._known[t] = sum(min(r, t - r) for r in residues) + self._largest * (t // 2)
        return self._known[t]


@dataclass
class _Entry:
    """Stands for all steps of one kind on operands of equal noise."""

    name: str
    inputs: tuple[int, ...]  # the numbers of states, of which 0 is that of any fresh block
    argument: Any
    outputs: range
    further_cost: int = 0  # of each residue of a sum, beyond that of one term for each state
    times: Counter[Source | None] = field(default_factory=Counter)


class Replay(NamedTuple):
    """How a program fares under some parameters."""

    min_budget: float
    dropped_bounds: list[float]  # see the simulator's
    work: Counter[Source | None]  # in the units of the engine's cost model, without bootstraps
    primes: list[list[int]]  # those of each state


class NoiseSummary:
    """A program, less the steps that repeat another's noise. That makes it quick to replay.

    With ``is_rough``, each coefficient of a large table counts as t/2, and is never computed.
    """

    def __init__(self, program: Program, is_rough: bool = False) -> None:
        self._is_rough, self._count = is_rough, 1
        self._entries: dict[Hashable, _Entry] = {}
        self.states = [0] * program.inputs  # by wire
        for step in program.steps:
            inputs = tuple(self.states[wire] for wire in step.inputs)
            if step.name == "share_bound":  # which treats equal operands alike
                distinct = tuple(dict.fromkeys(inputs))
                entry = self._entry(step._replace(outputs=range(len(distinct))), distinct)
                self.states += [entry.outputs[distinct.index(state)] for state in inputs]
            elif step.name == "weighted_sums":  # whose sums share the reading of their terms
                cost = len(inputs) * _ENTRY_COST + len(inputs) * _TERM_COST // len(step.outputs)
                for single in single_sums(step._replace(inputs=inputs)):
                    self.states += self._entry(single, single.inputs, cost).outputs
            else:
                self.states += self._entry(step, inputs).outputs

    def _entry(self, step: Step, inputs: tuple[int, ...], sum_cost: int = 0) -> _Entry:
        """Count a step. A sum from a matrix comes with its own cost for each residue."""
        # Under a plan, the noise does not depend on what a plaintext holds.
        name, argument = step.name, step.argument
        if name == "plain_sum":
            argument = (None,) * len(inputs)
        elif name in ("add_plain", "mask"):
            name, argument = "add_plain", (None, False)
        elif name == "add_scalar":
            argument = 1
        elif name == "weighted_sum" and self._is_rough and _is_of_large_table(argument[0]):
            argument = tuple(None if isinstance(c, Coefficient) else c for c in argument)

        if (entry := self._entries.get(key := (name, inputs, argument, sum_cost))) is None:
            outputs = range(self._count, self._count + len(step.outputs))
            entry = self._entries[key] = _Entry(name, inputs, argument, outputs)
            self._count = outputs.stop
            if name == "weighted_sum":
                _group_terms(entry, sum_cost or _TERM_COST * len(inputs))
        entry.times[step.source] += 1
        return entry

    def replay(
        self,
        params: Parameters,
        keys: Automorphisms,
        reserve: float = 0,
        with_storage: bool = False,
    ) -> Replay:
        """Take the steps on the simulator, as the engine would take them on ciphertexts.

        A bootstrap needs ``reserve`` bits of budget. ``with_storage`` takes the operands of each
        product as if they had been stored, which rerandomizes them and may double their bounds.
        """
        advance()
        machine = _NoiseMachine(params, keys, reserve, with_storage)
        engine, states = machine.engine, [machine.fresh]
        work: Counter[Source | None] = Counter()
        for entry in self._entries.values():
            cost = -machine.cost
            states += getattr(machine, entry.name)(
                [states[i] for i in entry.inputs], entry.argument
            )
            cost += machine.cost
            if entry.further_cost:
                cost += entry.further_cost * params.n * len(engine.moduli(states[-1]))
            for source, times in entry.times.items():
                work[source] += cost * times
        budget = min(engine.min_budget, machine.spare_at_bootstraps)
        return Replay(budget, engine.dropped_bounds, work, list(map(engine.moduli, states)))


def _is_of_large_table(scalar: Scalar) -> bool:
    return isinstance(scalar, Coefficient) and len(scalar.table.values) > _SMALL_TABLE


def _group_terms(entry: _Entry, cost: int) -> None:
    by_state: dict[int, list[Any]] = defaultdict(list)
    for state, scalar in zip(entry.inputs, entry.argument, strict=True):
        by_state[state].append(scalar)
    entry.further_cost, entry.inputs = cost - _TERM_COST * len(by_state), tuple(by_state)
    entry.argument = [
        _Weight([c for c in scalars if c is not None], scalars.count(None))
        for scalars in by_state.values()
    ]


class _NoiseMachine(Machine[native.State, None]):
    def __init__(
        self, params: Parameters, keys: Automorphisms, reserve: float, with_storage: bool
    ) -> None:
        # A reply has next to no budget left, which must not count as the program's.
        self.engine, self._for_replies = (native.make_simulator(params.native) for _ in range(2))
        super().__init__(params, self.engine, keys, lambda _: None)  # type: ignore[arg-type]
        self.fresh, self.spare_at_bootstraps = self.engine.encrypt(), math.inf
        self._reserve, self._with_storage = reserve, with_storage

    @property
    def cost(self) -> int:
        return self.engine.cost + self._for_replies.cost

    def weighted_sum(
        self, xs: Sequence[native.State], weights: Sequence[Any]
    ) -> list[native.State]:
        sizes = [weight.at(self._t) for weight in weights]
        raised = [
            self._times(x, size) if size > 1 else x for x, size in zip(xs, sizes, strict=True)
        ]
        return super().weighted_sum(raised, [min(size, 1) for size in sizes])

    def add_up(self, xs: Sequence[native.State], count: int) -> list[native.State]:
        """Add so many values of equal noise. A scalar would be reduced modulo t."""
        return [self._times(xs[0], count)]

    def _times(self, x: native.State, factor: int) -> native.State:
        return self.engine.raise_bound(x, min(x.bound + math.log2(factor), _MAX_BOUND))

    def products(self, xs: Sequence[native.State], then_drop: bool) -> list[native.State]:
        if self._with_storage:
            stored = (self.engine.rerandomize(x, 0) for x in xs)
            xs = [self._times(x, 2) for x in stored]
        return super().products(xs, then_drop)

    def compact(self, xs: Sequence[native.State], _: None) -> list[native.State]:
        self.engine.rerandomize(xs[0], 0)  # which a trivial ciphertext needs
        return [self._for_replies.compact(xs[0])]

    def bootstrap(self, xs: Sequence[native.State], _: None) -> list[native.State]:
        spare = self.engine.limit(xs[0]) - xs[0].bound - self._reserve
        self.spare_at_bootstraps = min(self.spare_at_bootstraps, spare)
        return [self.fresh]
