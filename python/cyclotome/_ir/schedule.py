"""The order in which threads take a program's steps, and when each value is freed."""

from __future__ import annotations

import heapq
from collections import defaultdict
from collections.abc import Hashable, Iterator
from typing import NamedTuple

from .program import Program, Step, Wire

_STEPS_PER_THREAD = 8  # in a batch
_BLOCKS_AHEAD_PER_THREAD = 32
_BYTES_AHEAD_PER_THREAD = 2**26


class Batch(NamedTuple):
    steps: list[Step]  # of about equal cost, of which none waits for another
    dead: list[Wire]  # those that no later step reads


def schedule(program: Program, threads: int, block_bytes: int) -> list[Batch]:
    """Cut a program into batches that threads can share.

    The steps keep their order, which needs little memory, but each is joined by later ones of its
    kind that are ready. The values that are thus made ahead of their turn take limited room.
    """
    room = threads * min(_BLOCKS_AHEAD_PER_THREAD, _BYTES_AHEAD_PER_THREAD // block_bytes + 1)
    if (threads, room) not in program.schedules:
        program.schedules[threads, room] = list(_batches(program, threads, room))
    batches: list[Batch] = program.schedules[threads, room]
    return batches


def _kind(step: Step) -> Hashable:
    if step.name == "bootstrap":  # which shares out its own work
        return step.outputs
    return step.name, len(step.outputs), len(step.inputs).bit_length()


def _batches(program: Program, threads: int, room: int) -> Iterator[Batch]:
    steps, width = program.steps, _STEPS_PER_THREAD * threads if threads > 1 else 1
    readers: defaultdict[Wire, list[int]] = defaultdict(list)
    ready: defaultdict[Hashable, list[int]] = defaultdict(list)  # heaps of the steps' numbers
    missing = [0] * len(steps)  # the inputs that each still waits for
    uses = program.uses()
    for number, step in enumerate(steps):
        for wire in step.inputs:
            if wire >= program.inputs:
                readers[wire].append(number)
                missing[number] += 1
        if not missing[number]:
            ready[_kind(step)].append(number)

    ahead: set[Wire] = set()
    for turn, first in enumerate(steps):
        ahead.difference_update(first.outputs)
        heap = ready[_kind(first)]
        if not heap or heap[0] != turn:  # it has joined an earlier step
            continue
        partners = max(-((len(ahead) - room) // len(first.outputs)), 0)
        count = min(len(heap), width, 1 + partners)
        batch = Batch([steps[heapq.heappop(heap)] for _ in range(count)], [])
        for step in batch.steps:
            for wire in step.inputs:
                uses[wire] -= 1
                if not uses[wire]:
                    batch.dead.append(wire)
            for wire in step.outputs:
                if not uses[wire]:
                    batch.dead.append(wire)
                for reader in readers.pop(wire, ()):
                    missing[reader] -= 1
                    if not missing[reader]:
                        heapq.heappush(ready[_kind(steps[reader])], reader)
        ahead.update(wire for step in batch.steps[1:] for wire in step.outputs)
        ahead.difference_update(batch.dead)
        yield batch
