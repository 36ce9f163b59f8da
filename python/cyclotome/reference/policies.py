"""When to switch the modulus: at fixed levels, in leveled BFV, or dynamically in BGV."""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import partial
from typing import Any

from .bounds import DROP_TOLERANCE, TRIM_TOLERANCE
from .primes import log_product
from .state import Bound, Pairs, Steps


class Static(Steps):
    """BGV drops a level before a product. BFV has one level, and drops only when it is told to."""

    def add(self, x: Bound, y: Bound) -> Bound:
        return self.add_as(x, y, self.sum_target(x, y))

    def drop_before_product(self, x: Bound) -> Bound:
        """Return x as it enters a product with a plaintext."""
        return self.lower(x, self._product_rung(x))

    def drop_around_key_switch(self, x: Bound) -> Bound:
        """Return x as it enters or leaves a key switch."""
        return x

    def mod_switch(self, x: Bound) -> Bound:
        return self.lower(x, self._level_below(self.rung(x)))

    def tensor(self, pairs: Pairs) -> Bound:
        rung = min(self._product_rung(z) for pair in pairs for z in pair)
        if not self.bgv:
            return self.bfv_tensor(pairs, rung)
        best = self.bgv_tensor(pairs, partial(self.lower, rung=rung))
        # BGV drops further while that gains budget, but below its last level only to avoid failure.
        while self._level_below(rung) and (rung > self.levels[-1] or self.limit(best) <= best):
            rung = self._level_below(rung)
            lowered = self.bgv_tensor(pairs, partial(self.lower, rung=rung))
            if self.limit(lowered) - lowered <= self.limit(best) - best:
                break
            best = lowered
        return best

    def _level_below(self, rung: int) -> int:
        """Return the next level or, below the last, the highest rung with fewer primes."""
        if rung > self.levels[-1]:
            return max(level for level in self.levels if level < rung)
        count = len(self.rungs[rung].moduli)
        return max(lower for lower in range(rung) if len(self.rungs[lower].moduli) < count)

    def _product_rung(self, x: Bound) -> int:
        rung = self.rung(x)
        return self._level_below(rung) if x.multiplied and rung > self.levels[-1] else rung


class Leveled(Static):
    """Leveled BFV: use the fewest primes that lose almost no noise budget (KPZ, section 3.2)."""

    def drop_around_key_switch(self, x: Bound) -> Bound:
        at = partial(self.lower, self._with_margin(x))
        return self.lower(x, self._lowest_rung(self.rung(x), TRIM_TOLERANCE, at))

    def tensor(self, pairs: Pairs) -> Bound:
        at = partial(self.bfv_tensor, [[self._with_margin(z) for z in pair] for pair in pairs])
        highest = min(self.rung(z) for pair in pairs for z in pair)
        return self.bfv_tensor(pairs, self._lowest_rung(highest, DROP_TOLERANCE, at))

    def _with_margin(self, x: Bound) -> Bound:
        return x.replace(max(x - self.bounds.norm.drop_margin, 0))

    def _lowest_rung(self, rung: int, tolerance: float, at: Callable[[int], Bound]) -> int:
        least = self.budget_after_rotation(at(rung)) - tolerance
        while rung > 1 and self.budget_after_rotation(at(rung - 1)) >= least:
            rung -= 1
        return rung


class Dynamic(Static):
    """Dynamic BGV: a product takes the modulus that leaves the most budget (GHS, section 3.3).

    It leaves the static levels only if that gains log2(t / 2) bits, which a return may cost.
    """

    def __init__(self, params: Any) -> None:
        super().__init__(params)
        self._log_terms = math.log2(params.additions + 1)

    def add(self, x: Bound, y: Bound) -> Bound:
        if not x.off_schedule and not y.off_schedule:
            return super().add(x, y)
        kept = self.sum_target(x, y)
        moved = y if kept is x else x
        target = self.rung(kept), kept.factor
        free = (moved.off_schedule and self.correction(moved, *target) == 1) or (
            self.move(moved, *target) <= kept - 4 - self._log_terms
        )
        if max(x.level, y.level) < len(self.levels) and not (kept.off_schedule and free):
            return self.add_as(x, y, self.sum_target(self._on_schedule(x), self._on_schedule(y)))
        deeper = max(x, y, key=lambda z: (z.level + z.multiplied, z.level))
        total = self.add_as(x, y, kept)
        return total.replace(
            total, level=deeper.level, multiplied=deeper.multiplied, off_schedule=True
        )

    def drop_before_product(self, x: Bound) -> Bound:
        if not x.off_schedule:
            return super().drop_before_product(x)
        return x.replace(x, level=min(x.level + x.multiplied, len(self.levels)), multiplied=False)

    def mod_switch(self, x: Bound) -> Bound:
        rung = self.rung(x)
        if x.off_schedule and x.level + 1 < len(self.levels):
            rung = min(rung, self.levels[x.level])
        return self.lower(x, self._level_below(rung))

    def tensor(self, pairs: Pairs) -> Bound:
        operands = [z for pair in pairs for z in pair]
        level = min(max(z.level + z.multiplied for z in operands), len(self.levels))
        highest = min(operands, key=self.rung)
        least_log = log_product(highest.moduli) - max(operands)
        top = self.rung(highest)
        rungs = [r for r in range(top, 0, -1) if r == top or self.rungs[r + 1].log_q >= least_log]
        products = (self.bgv_tensor(pairs, partial(self._switch, rung=rung)) for rung in rungs)
        best, off_schedule = max(products, key=self.budget_after_rotation), True

        if level < len(self.levels):
            to_level = partial(self.move, rung=self.levels[level], factor=self.factors[level])
            scheduled = self.bgv_tensor(pairs, to_level)
            gain = self.budget_after_rotation(best) - self.budget_after_rotation(scheduled)
            if gain < self.bounds.correction and scheduled < self.limit(scheduled):
                best, off_schedule = scheduled, self.bounds.correction == 0
        return best.replace(best, level=level, off_schedule=off_schedule)

    def _switch(self, x: Bound, rung: int) -> Bound:
        return self.move(x, rung, self.natural_factor(x, rung))

    def _on_schedule(self, x: Bound) -> Bound:
        if not x.off_schedule:
            return x
        factor = self.factors[x.level] ** (2 if x.multiplied else 1) % self.t
        back = self.move(x, self.levels[x.level], factor)
        return back.replace(back, multiplied=x.multiplied, off_schedule=False)


def policy(params: Any) -> Static:
    """Return the policy that these parameters ask for."""
    if params.modulus_switching == "dynamic":
        return Dynamic(params)
    return Leveled(params) if params.multiplication == "leveled" else Static(params)
