"""The evaluator of arrays under BFV or BGV keys, and the check of their ranges."""

from __future__ import annotations

import math
from collections.abc import Sequence

from ..._base import ranges
from ..._base.dtypes import Integer, sender_must_declare
from ..._base.errors import NoiseBudgetError, RangeError
from ..._base.progress import Progress
from ..._engine import native
from ..._engine.ciphertext import Ctxt, noisiest
from ..._engine.encoder import least_batching_prime
from ..._engine.keys import Keys
from ..._ir.builder import Setting
from ..._ir.layout import power_of_two
from ..._ir.program import ArrayProgram
from ..executor import Block
from ..machines.exact import KeyedMachine
from ..shortcuts import current_attempt
from .keyed import BEYOND_THE_PLAN, BaseKeyedEvaluator

_TERMS_OF_A_LEVEL = 32


class KeyedEvaluator(BaseKeyedEvaluator[Keys]):
    """Computes under BFV or BGV, modulo each of the keys' plaintext moduli."""

    def __init__(self, keys: Keys) -> None:
        self.n, self.has_field = keys.encoder.slots, keys.params.field is not None
        super().__init__(keys, list(map(KeyedMachine, keys.components)))
        # Only the guard notices a shortcut that spent too much, and no recipe has a bootstrap.
        is_guarded = keys.params.options["guard"]
        self._takes_shortcuts = self._setting.default_keys and is_guarded and not keys.bootstrap
        self.moduli = tuple(each.params.t for each in keys.components)
        self.widest = ranges.widest(math.prod(self.moduli))

    @property
    def setting(self) -> Setting:
        attempt = current_attempt.get()
        if attempt and self._takes_shortcuts:
            return self._setting._replace(spare_levels=attempt.spare_levels)
        return self._setting

    def ciphertexts(self, blocks: Sequence[Block]) -> list[Ctxt]:
        components = enumerate(self._keys.components)
        return [Ctxt(keys, block[i]) for i, keys in components for block in blocks]

    def _execute(self, program: ArrayProgram, inputs: list[Block], name: str) -> list[Block]:
        if program.has_shortcut and (attempt := current_attempt.get()):
            attempt.has_shortcut = True
            self._check_shortcut(inputs, program.depth)
        with Progress(name.capitalize(), program.length) as progress:
            return self._executor.run(program, inputs, progress)

    def _check_shortcut(self, blocks: list[Block], levels: int) -> None:
        """Refuse a shortcut before its work, unless each level has room for a long sum of masks."""
        simulator = native.make_simulator(self._keys.params.native)
        state = noisiest([Ctxt(self._keys, block[0]) for block in blocks]).native.state
        for _ in range(levels):
            terms = [simulator.drop_before_product(state)] * _TERMS_OF_A_LEVEL
            state = simulator.plain_sum(terms, None)
        if simulator.min_budget <= 0:
            raise NoiseBudgetError(f"The operands do not have {levels} levels left.")

    def _check_range(self, dtype: Integer, operation: str, points: int) -> None:
        if self.has_field:
            raise RangeError("A field's elements have no order, and so no range. Leave it out.")
        t, least = math.prod(self.moduli), ranges.least_modulus(dtype.bounds)
        if points and self.moduli[0] != self.setting.cube.prime:
            raise RangeError(f"This {operation} needs a prime t, and t={t} is a power of one.")
        if points > min(self.moduli):
            raise RangeError(
                f"This {operation} has {points} cases, which t={min(self.moduli)} cannot tell "
                f"apart. {self._advice(max(least, points))}"
            )
        if least <= t:
            return
        if dtype.undeclared:
            raise sender_must_declare(f"This {operation} might wrap around t={t}")
        if dtype.private:
            raise RangeError(
                f"This {operation} might wrap around t={t}, by the sizes of the values that were "
                "encrypted. Choose a larger t, or let cy.plan choose it. For arithmetic modulo t, "
                "encrypt with modular=True."
            )
        raise RangeError(
            f"This {operation} has the range {ranges.show(dtype.bounds)}, so it might wrap around "
            f"t={t}. {self._advice(least)}"
        )

    def _advice(self, least_t: int) -> str:
        if self.planned:
            return BEYOND_THE_PLAN
        try:
            return f"t={least_batching_prime(least_t, max(power_of_two(self.n), 2**15))} would do."
        except OverflowError:
            return "Narrow the ranges, or let cy.plan choose several moduli."
