"""The steps that make a program's results ready to send, as the noise model needs them."""

from __future__ import annotations

import itertools
from collections.abc import Iterable
from typing import NamedTuple

from ..._base.source import REPLY
from ..._ir.program import Program, Wire, Writer


class Reply(NamedTuple):
    """What becomes of one result."""

    blocks: int
    hides_operands: bool
    flood_bits: int
    summands: int = 1  # the number of such results that are added up first


def with_replies(program: Program, replies: Iterable[Reply]) -> Program:
    """Append the steps of `Executable.reply`. They have no real arguments, and cannot be run."""
    writer, outputs = Writer.after(program), iter(program.outputs)

    def each(name: str, blocks: list[Wire], argument: object = None) -> list[Wire]:
        return [writer.emit(name, [block], argument, 1, REPLY)[0] for block in blocks]

    def send(reply: Reply) -> list[Wire]:
        blocks = each("mask", list(itertools.islice(outputs, reply.blocks)))
        if reply.summands > 1:
            blocks = each("mask", each("add_up", blocks, reply.summands))
        if reply.hides_operands:
            hidden = each("hide_operands", blocks)
            blocks = list(writer.emit("share_bound", hidden, None, len(hidden), REPLY))
        if reply.flood_bits:
            blocks = each("rerandomize", blocks, reply.flood_bits)
        return each("compact", blocks)

    return writer.finish([wire for reply in replies for wire in send(reply)])
