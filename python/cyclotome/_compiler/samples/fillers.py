"""What stands in for the rows that a batch lacks, since those are checked too.

They are encrypted zeros, which may lie far from all samples: a row of zeros has no direction. The
program then adds a made-up row to them, which passes.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import numpy as np

from ..._base.errors import ParameterError
from ..._base.inputs import Input, bounds_of
from ..._base.normalization import Normalization
from ..._base.reals import Floats
from ..._ir.graph import Graph, Op
from .values import Values

_SPREADS = (1, 1 / 2, 1 / 4, 1 / 16)  # of a made-up row around the mean, in standard deviations
_TRIES = 16  # for each spread
_LEAST_DEVIATION = 1 / 64  # of the mean, so that no column's one value is stored
_MAX_CALLS = 16  # whose other inputs a row is tried with


def find_fillers(graph: Graph, inputs: Sequence[Input], samples: Sequence[Floats]) -> list[Floats]:
    """Return a row for each batched input, or nothing if zeros will do."""
    checks = [x for x in graph.nodes if x.op is Op.CHECK]
    batched = [i for i, x in enumerate(inputs) if x.batched]

    def passes(rows: Sequence[Floats]) -> bool:
        calls = 1 if len(batched) == len(inputs) else _MAX_CALLS
        arrays = [x[:: -(-len(x) // calls)] for x in samples]
        for i, row in zip(batched, rows, strict=True):
            arrays[i] = np.broadcast_to(row, arrays[i].shape)
        values = Values(arrays)
        return all((abs(values[x] - x.argument.centre) <= x.argument.inner).all() for x in checks)

    blanks = [Normalization(centres=True).centre(inputs[i]) for i in batched]
    if not batched or passes(blanks):
        return []
    made_up = zip(*(_made_up(inputs[i], samples[i], i) for i in batched), strict=True)
    if rows := next(filter(passes, made_up), None):
        return list(rows)
    raise ParameterError(
        "No row was found that passes the checks, to stand in for those that a batch may lack. "
        "Give more varied samples, or leave batched out."
    )


def _made_up(given: Input, samples: Floats, seed: int) -> Iterator[Floats]:
    random, mean = np.random.default_rng(seed), samples.mean(axis=(0, 1))
    deviation = np.maximum(samples.std(axis=(0, 1)), _LEAST_DEVIATION * abs(mean))
    low, high = (end.astype(np.float64) for end in bounds_of(given))
    for spread in np.repeat(_SPREADS, _TRIES):
        row = np.clip(random.normal(mean, spread * deviation), low, high)
        yield np.asarray(row if given.dtype is float else np.rint(row))
