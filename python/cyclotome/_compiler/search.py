"""The search for a function's layouts and ring."""

from __future__ import annotations

import contextlib
import math
from collections.abc import Callable, Sequence
from typing import Any

from .._base.caches import SizedCache
from .._base.errors import EncodingError, ParameterError
from .._base.values import Shape
from .._engine.keys import MAX_CIRCUIT_BYTES, MAX_CIRCUITS
from .._engine.plan import Input, PlanData, Tiling
from .._ir import costs
from .._ir.layout import Layout, dense_count
from .sizing import Candidate, first_failure, size_parameters
from .tape import MAX_DEPTH, Function, Tape, too_deep

Tilings = tuple[Tiling, ...]  # one for each input

_RINGS = tuple(2**bits for bits in range(10, 18))
_USUAL_RING = 2**13  # on which the layouts are compared


def find_plan(function: Function, inputs: tuple[Input, ...], security: int | None) -> PlanData:
    """Choose the layouts, and then try ever larger rings for as long as they get cheaper."""
    cache: SizedCache[Any] = SizedCache(MAX_CIRCUIT_BYTES, MAX_CIRCUITS)
    for given in inputs:
        Tape(_USUAL_RING, cache).check_room_for(given.shape)

    def dry_run(tilings: Tilings, n: int = _USUAL_RING, gathers_replies: bool = False) -> Tape:
        return Tape(n, cache, gathers_replies).record(
            function, inputs, _layouts(inputs, tilings, n)
        )

    tilings, usual = _choose_tilings(dry_run, inputs)
    # That tape tells, at little cost, which rings are too small.
    smallest = next((n for n in _RINGS if size_parameters(usual, n, security)), _RINGS[-1])
    best: tuple[list[Candidate], Tape] | None = None
    for n in _RINGS[_RINGS.index(smallest) :]:
        tapes = [tape := usual if n == usual.n else dry_run(tilings, n)]
        if tape.has_sparse_reply and tape.depth < MAX_DEPTH:
            tapes.append(dry_run(tilings, n, gathers_replies=True))
        sized = [(found, each) for each in tapes if (found := size_parameters(each, n, security))]
        cheapest = min([best, *sized] if best else sized, key=_cost, default=None)
        if best and cheapest is best:
            break
        best = cheapest
    if not best:
        raise too_deep(first_failure(tape, n, security) or "end", tape.depth)
    chosen, tape = best
    return PlanData(
        components=tuple(x.params for x in chosen),
        inputs=inputs,
        tilings=tilings,
        automorphisms=tape.automorphisms(chosen[0].params),
        counts={name: count * len(chosen) for name, count in sorted(tape.counts.items()) if count},
        input_blocks=tape.input_blocks,
        reply_bytes=sum(x.replay.reply_bytes for x in chosen),
    )


def _cost(sized: tuple[list[Candidate], Tape]) -> int:
    return sum(candidate.cost for candidate in sized[0])


def _layouts(inputs: Sequence[Input], tilings: Tilings, n: int) -> list[Layout]:
    return [Layout.tiled(x.shape, n, *tiling) for x, tiling in zip(inputs, tilings, strict=True)]


def _choose_tilings(
    dry_run: Callable[[Tilings], Tape], inputs: Sequence[Input]
) -> tuple[Tilings, Tape]:
    """Try each kind of layout for all inputs at once, and then for one input at a time."""
    options = [_tilings_to_try(x.shape) for x in inputs]
    tried: dict[Tilings, Tape] = {}

    def best() -> tuple[Tilings, Tape]:
        return min(tried.items(), key=lambda item: _rough_cost(item[1]))

    def attempt(tilings: Tilings) -> None:
        if not tried:
            tried[tilings] = dry_run(tilings)
        elif tilings not in tried:
            blocks = sum(x.count for x in _layouts(inputs, tilings, _USUAL_RING))
            if _scaled(costs.SEND_BLOCK * blocks, 0) < _rough_cost(best()[1]):
                with contextlib.suppress(ParameterError, EncodingError):  # too deep, or too large
                    tried[tilings] = dry_run(tilings)

    for kind in range(max(map(len, options))):
        attempt(tuple(own[min(kind, len(own) - 1)] for own in options))
    for i in [i for i, own in enumerate(options) if len(own) > 1][:4]:
        for tiling in options[i]:
            tilings = best()[0]
            attempt((*tilings[:i], tiling, *tilings[i + 1 :]))
    return best()


def _tilings_to_try(shape: Shape) -> list[Tiling]:
    """List them: by rows, dense, by columns, and a block for each column or each row."""
    if sum(length > 1 for length in shape) < 2 or 0 in shape:
        return [Tiling()]
    rows = tuple(range(len(shape)))
    columns = (rows[-1], *rows[:-1])
    # A larger matrix with several columns to a block makes products that are slow to write out.
    has_many_blocks = dense_count(math.prod(shape), _USUAL_RING) > 64
    by_columns = Tiling(columns, apart=int(has_many_blocks))
    return [Tiling(rows), Tiling(), by_columns, Tiling(columns, apart=1), Tiling(rows, apart=1)]


def _rough_cost(tape: Tape) -> float:
    blocks = tape.input_blocks + tape.replies.total() / 2 + len(tape.shifts) / 10
    return _scaled(tape.rough_cost + costs.SEND_BLOCK * blocks, tape.depth)


def _scaled(cost: float, depth: int) -> float:
    """Each level adds a prime, and a key switch grows faster than their number."""
    return cost * math.pow(depth + 2, 1.5)
