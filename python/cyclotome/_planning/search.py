"""The search for a function's layouts and ring."""

from __future__ import annotations

import contextlib
import math
from collections.abc import Callable, Sequence

from .._errors import EncodingError, ParameterError
from .._packing.layout import dense_count
from .._params import Params
from .inputs import Arrangement, Input, arrangements
from .plan import Plan
from .sizing import Lane, first_failure, size
from .tape import MOST_DEPTH, Tape, too_deep

_RINGS = tuple(2**bits for bits in range(10, 18))
_USUAL_RING = 2**13  # on which the layouts are compared
_BLOCK_COST = 6  # of sending one, in rotations


def plan(function: Callable[..., object], *inputs: Input, security: int | None = 128) -> Plan:
    """Choose the scheme, the moduli, the ring, the layouts and the keys for a function.

    The function is called several times, on arrays that have a shape and a range but no values.
    Under the plan's keys it then gives the exact integer answer, and never trips the noise guard.

    Parameters
    ----------
    function : callable
        Takes an encrypted array for each input. Returns one, or a tuple, list or dict of them. It
        must take the same steps on every call.
    *inputs : Input
    security : {128, 192, 256, None}, default 128

    Raises
    ------
    TypeError
        For what encrypted arrays cannot do, such as division or a branch.
    ParameterError
        If the function is too deep.
    RangeError
        If a value might pass 1024 bits, or a comparison is too wide.

    Examples
    --------
    >>> import cyclotome as cy
    >>> def spread(x):
    ...     return len(x) * (x @ x) - x.sum() ** 2
    >>> plan = cy.plan(spread, cy.Input(shape=3, low=0, high=10**6))
    >>> ctx, sk = plan.keygen()
    >>> sk.decrypt(spread(ctx.encrypt([0, 500_000, 1_000_000])))
    array(1500000000000)
    """
    if not callable(function) or not inputs or not all(isinstance(x, Input) for x in inputs):
        raise TypeError("plan takes a function, and then a cy.Input for each of its arguments.")
    security = Params.bfv(65537, 0, security=security).security
    for given in inputs:
        Tape(_USUAL_RING).check_room(dense_count(math.prod(given.shape), _USUAL_RING))

    chosen, usual = _arrange(function, inputs)
    # That tape tells, at little cost, which rings are too small.
    smallest = next((n for n in _RINGS if size(usual, n, security)), _RINGS[-1])
    best: tuple[list[Lane], Tape] | None = None
    for n in _RINGS[_RINGS.index(smallest) :]:
        layouts = [way.layout(x.shape, n) for x, way in zip(inputs, chosen, strict=True)]
        tape = usual if n == usual.n else Tape.of(function, inputs, layouts)
        tapes = [tape]
        if tape.has_sparse_reply and tape.depth < MOST_DEPTH:
            tapes.append(Tape.of(function, inputs, layouts, packs_replies=True))
        sized = [(lanes, each) for each in tapes if (lanes := size(each, n, security))]
        cheapest = min([best, *sized] if best else sized, key=_cost, default=None)
        if best and cheapest is best:
            break
        best = cheapest
    if not best:
        raise too_deep(first_failure(tape, n, security) or "end", tape.depth)
    lanes, tape = best
    return Plan._of(
        lanes=[lane.params for lane in lanes],
        inputs=inputs,
        arrangements=chosen,
        keys=tape.keys(lanes[0].params),
        counts={name: count * len(lanes) for name, count in sorted(tape.counts.items()) if count},
        input_blocks=tape.input_blocks,
        reply_bytes=sum(lane.replay.reply_bytes for lane in lanes),
    )


def _cost(sized: tuple[list[Lane], Tape]) -> int:
    return sum(lane.cost for lane in sized[0])


def _arrange(
    function: Callable[..., object], inputs: Sequence[Input]
) -> tuple[tuple[Arrangement, ...], Tape]:
    """Try each kind of layout for all inputs at once, and then for one input at a time."""
    options = [arrangements(x.shape, _USUAL_RING) for x in inputs]
    tried: dict[tuple[Arrangement, ...], Tape] = {}

    def best() -> tuple[tuple[Arrangement, ...], Tape]:
        return min(tried.items(), key=lambda item: _rough_cost(item[1]))

    def attempt(ways: tuple[Arrangement, ...]) -> None:
        if ways in tried:
            return
        layouts = [way.layout(x.shape, _USUAL_RING) for x, way in zip(inputs, ways, strict=True)]
        if not tried:
            tried[ways] = Tape.of(function, inputs, layouts)
        elif _scaled(_BLOCK_COST * sum(x.count for x in layouts), 0) < _rough_cost(best()[1]):
            with contextlib.suppress(ParameterError, EncodingError):  # too deep or too large, so
                tried[ways] = Tape.of(function, inputs, layouts)

    for kind in range(max(map(len, options))):
        attempt(tuple(ways[min(kind, len(ways) - 1)] for ways in options))
    for i in [i for i, ways in enumerate(options) if len(ways) > 1][:4]:
        for way in options[i]:
            ways = best()[0]
            attempt((*ways[:i], way, *ways[i + 1 :]))
    return best()


def _rough_cost(tape: Tape) -> float:
    blocks = tape.input_blocks + tape.replies.total() / 2 + len(tape.shifts) / 10
    return _scaled(tape.rough_cost + _BLOCK_COST * blocks, tape.depth)


def _scaled(cost: float, depth: int) -> float:
    """Each level adds a prime, and a key switch grows faster than their number."""
    return cost * math.pow(depth + 2, 1.5)
