"""Writes programs, and picks the cheapest of several algorithms."""

from __future__ import annotations

import contextlib
import math
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from .._engine.hypercube import Hypercube, Shift
from . import costs
from .layout import Layout
from .packed import Packed
from .program import (
    ArrayProgram,
    Matrix,
    Scalar,
    Step,
    Vector,
    Wire,
    Wired,
    depth_after,
    nonzero_terms,
    vectors_of,
)

S = TypeVar("S", int, Shift)
_FREE = costs.StepCost()
# Takes a builder and operands on its wires, adds steps, and returns the result on their wires.
Algorithm = Callable[..., Wired]


class Unsuitable(Exception):
    """An algorithm does not suit these layouts, or already costs more than another."""


class Setting(NamedTuple):
    """All that a program depends on, beside its operands."""

    cube: Hypercube
    planned: bool
    compiled: bool = False  # and so free to use algorithms that no released plan has keys for
    default_keys: bool = False  # which come from no plan, and compose every rotation
    spare_levels: int = 0  # that a shortcut may spend
    masks_result: bool = False  # whether unknown padding will cost its result a level

    @property
    def has_any_rotation(self) -> bool:
        """Other keys may be stored ones, with just the rotations that some release asked for."""
        return self.compiled or self.default_keys

    @property
    def rescales_eagerly(self) -> bool:
        """Whether the steps say when CKKS rescales. In a compiled program a later pass does."""
        return self.cube.is_complex and not self.compiled


class Builder:
    """A program in the making. A step that is asked for twice is taken once."""

    def __init__(self, setting: Setting, depths: Iterable[int], limit: float = math.inf) -> None:
        self.setting, self.cube, self.n = setting, setting.cube, setting.cube.size
        self._level_factor = costs.LEVEL_FACTOR_IN_PLAN if setting.planned else costs.LEVEL_FACTOR
        self._depths = list(depths)  # by wire
        self._inputs = len(self._depths)
        self._limit = limit
        self._steps: dict[tuple[Any, ...], Step] = {}
        self._cost = 0.0
        self._deepest = 0
        self.has_shortcut = False  # whether it has spent spare levels

    def emit(
        self, name: str, inputs: Iterable[Wire], argument: Any = None, count: int = 1
    ) -> range:
        """Add a step with so many outputs."""
        key = (name, inputs := tuple(inputs), argument)
        if key in self._steps:
            return self._steps[key].outputs
        depths = [self._depths[wire] for wire in inputs]
        if name in ("call", "chebyshev"):
            cost, depth = argument.cost, max(depths) + argument.depth
        else:
            cost = costs.STEPS.get(name, _FREE).total(len(inputs), count)
            depth = depth_after(name, argument, depths)
        self._deepest = max(self._deepest, depth)
        self.check_cost(cost)
        self._cost += cost
        outputs = range(len(self._depths), len(self._depths) + count)
        self._depths += [depth] * count
        self._steps[key] = Step(*key, outputs)
        return outputs

    def check_cost(self, cost: float, levels: int = 0) -> None:
        """Give up now if work of this cost and depth would pass the limit."""
        if self._score(self._cost + cost, max(self._deepest, levels)) > self._limit:
            raise Unsuitable

    def set_limit(self, cost: float, levels: int) -> None:
        """Give up on whatever is dearer than work of this cost and depth."""
        self._limit = self._score(cost, levels)

    def add(self, *xs: Wire) -> Wire:
        return self.weighted_sum([(x, 1) for x in xs])

    def weighted_sum(self, terms: Sequence[tuple[Wire, Scalar]]) -> Wire:
        xs, scalars = zip(*terms, strict=True)
        return xs[0] if scalars == (1,) else self.emit("weighted_sum", xs, scalars)[0]

    def weighted_sums(self, xs: Sequence[Wire], rows: NDArray[Any]) -> Sequence[Wire]:
        """Return a sum for each row of scalars: in one step, unless they are few or mostly zero."""
        used = np.flatnonzero(rows.any(axis=0)).tolist()
        together = costs.STEPS["weighted_sums"].total(len(used), len(rows))
        apart = costs.STEPS["weighted_sum"].total(int(np.count_nonzero(rows)), len(rows))
        if rows.dtype != object and together < apart:
            return self.emit(
                "weighted_sums", [xs[i] for i in used], Matrix.of(rows[:, used]), len(rows)
            )
        return [self.weighted_sum(list(zip(*x, strict=True))) for x in nonzero_terms(xs, rows)]

    def plain_sum(self, terms: Sequence[tuple[Wire, Vector]]) -> Wire:
        xs, vectors = zip(*terms, strict=True)
        return self.emit("plain_sum", xs, vectors)[0]

    def add_scalar(self, x: Wire, scalar: Scalar) -> Wire:
        return x if scalar == 0 else self.emit("add_scalar", [x], scalar)[0]

    def drop_before_product(self, x: Wire) -> Wire:
        """Switch the modulus or rescale as a product would, once for all the uses of x."""
        return self.emit("drop_before_product", [x])[0]

    def products(self, pairs: Iterable[tuple[Wire, Wire]], then_drop: bool = False) -> Wire:
        """Return a sum of products, which is relinearized once."""
        factors = [x for pair in pairs for x in sorted(pair)]
        if self.setting.rescales_eagerly:  # once, for all the products that share a factor
            factors = [self.drop_before_product(x) for x in factors]
        return self.emit("products", factors, then_drop)[0]

    def rotations(self, x: Wire, steps: Iterable[int]) -> dict[int, Wire]:
        """Rotate each row of slots to the left by each step, from one decomposition."""
        shifts = {step: step % self.cube.row_length for step in steps}
        wires = self.shifted(x, shifts.values())
        return {step: wires[shift] for step, shift in shifts.items()}

    def shifted(self, x: Wire, shifts: Iterable[S]) -> dict[S, Wire]:
        """Take shifts of any grid of slots, from one decomposition."""
        wires = dict.fromkeys(shifts, x)
        moving = tuple(sorted(filter(np.any, wires)))
        images = self.emit("rotate", [x], moving, len(moving)) if moving else ()
        return wires | dict(zip(moving, images, strict=True))

    def shift(self, x: Wire, shift: Shift) -> Wire:
        return self.shifted(x, [shift])[shift]

    def rotate(self, x: Wire, step: int) -> Wire:
        return self.rotations(x, [step])[step]

    def sum_of_rotations(self, steps: Sequence[int], parts: Iterable[Wire]) -> Wire:
        """Add up the parts, each rotated by its step, by Horner's rule.

        The sum so far is rotated by each gap between two steps, so evenly spaced ones share a key.
        """
        carried: list[Wire] = []
        for step, following, part in zip(steps, [*steps[1:], 0], parts, strict=True):
            carried = [self.rotate(self.add(*carried, part), step - following)]
        return carried[0]

    def swap_rows(self, x: Wire) -> Wire:
        """Swap two rows of slots, which a "rotate" step writes as a shift by a whole row."""
        return self.emit("rotate", [x], (self.cube.row_length,))[0]

    def fold(self, x: Wire, bits: int, direction: int) -> Wire:
        """Add x to its rotation by each of these bits of a slot's number.

        To the left (1), that sums into the slots where the bits are 0. To the right (-1), it copies
        those slots to the others, which must have held zeros.
        """
        for bit in (1 << i for i in range(bits.bit_length()) if bits >> i & 1):
            is_swap = bit == self.cube.row_length
            x = self.add(x, self.swap_rows(x) if is_swap else self.rotate(x, direction * bit))
        return x

    def call(self, program: ArrayProgram, *operands: Wired) -> Wired:
        """Run a program as one step. Independent calls share out the threads."""
        result = program.result
        self.has_shortcut |= program.has_shortcut
        inputs = [wire for operand in operands for wire in operand.blocks]
        outputs = self.emit("call", inputs, program, len(result.blocks))
        return Packed(tuple(outputs), result.layout, result.padding)

    def subprogram(self, algorithm: Algorithm, *operands: Wired) -> ArrayProgram:
        """Build a program to `call`, on any operands that are laid out like these."""
        return build(algorithm, operands, self.setting, limit=self._limit)

    def call_on_each(self, algorithm: Algorithm, operands: Iterable[Wired]) -> list[Wired]:
        """Apply an algorithm to each. Equal layouts share one program, and its plaintexts."""
        programs: dict[tuple[Layout, int | None], ArrayProgram] = {}
        results = []
        for x in operands:
            if (key := (x.layout, x.padding)) not in programs:
                programs[key] = self.subprogram(algorithm, x)
            results.append(self.call(programs[key], x))
        return results

    def cheapest(self, algorithms: Sequence[Algorithm], *operands: Wired) -> Wired:
        """Try each algorithm, and keep the best. It is fastest with the likeliest first."""
        if len(algorithms) == 1:
            return algorithms[0](self, *operands)
        wires = [wire for operand in operands for wire in operand.blocks]
        depths = [self._depths[wire] for wire in wires]
        best, limit = None, self._limit
        for algorithm in algorithms:
            with contextlib.suppress(Unsuitable):
                program = build(algorithm, operands, self.setting, depths, limit)
                masks = self.setting.masks_result and program.result.has_unknown_padding
                # Each block of the result is a cost to whatever follows.
                score = self._score(
                    program.cost + len(program.result.blocks), program.depth + masks
                )
                if score < limit:
                    best, limit = program, score
        if best is None:
            raise Unsuitable
        for name, inputs, argument, outputs, _ in best.steps:
            wires += self.emit(name, [wires[wire] for wire in inputs], argument, len(outputs))
        result = best.result
        self.has_shortcut |= best.has_shortcut
        return Packed(tuple(wires[wire] for wire in result.blocks), result.layout, result.padding)

    def shortcut(self, deeper: Algorithm, usual: Algorithm, *operands: Wired) -> Wired:
        """Take an algorithm that spends a spare level, if the usual one costs far more."""
        short = build(deeper, operands, self.setting)
        with contextlib.suppress(Unsuitable):
            limit = self._score(costs.shortcut_threshold(short.cost), short.depth - 1)
            return self.call(build(usual, operands, self.setting, limit=limit), *operands)
        self.has_shortcut = True
        return self.call(short, *operands)

    def finish(self, result: Wired) -> ArrayProgram:
        steps = tuple(self._steps.values())
        callees = {step.argument for step in steps if step.name == "call"}
        vectors = {vector for step in steps for vector in vectors_of(step)}
        held = 400 * len(steps) + result.places.nbytes + sum(p.bytes_held for p in callees)
        held += sum(vector.bytes_held for vector in vectors)
        held += sum(len(step.argument.entries) for step in steps if step.name == "weighted_sums")
        held += 200 * sum(len(step.inputs) for step in steps)  # each may have a table's coefficient
        depth = max(self._depths[wire] for wire in result.blocks)
        figures = self._cost, depth, held, self.has_shortcut
        return ArrayProgram(self._inputs, steps, result.blocks, result, *figures)

    def _score(self, cost: float, depth: int) -> float:
        return cost * self._level_factor ** min(depth, 100)


def build(
    algorithm: Algorithm,
    operands: Sequence[Packed[Any]],
    setting: Setting,
    depths: Sequence[int] | None = None,
    limit: float = math.inf,
) -> ArrayProgram:
    """Write out what an algorithm does to operands that are laid out like these."""
    wired, count = [], 0
    for x in operands:
        wired.append(Packed(tuple(range(count, count + len(x.blocks))), x.layout, x.padding))
        count += len(x.blocks)
    builder = Builder(setting, depths or [0] * count, limit)
    return builder.finish(algorithm(builder, *wired))
