"""Inputs that are no samples, and pass the checks all the same."""

from __future__ import annotations

import itertools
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

_MAX_COVERAGE = 1 / 2  # of an input's range, up to which its samples may hide how errors grow
_STRIDES = (1, 1 / 2, 1 / 4)  # of the way from a sample to a random point of that range


def find_fillers(graph: Graph, inputs: Sequence[Input], samples: Sequence[Floats]) -> list[Floats]:
    """Return a row for each batched input, or nothing if zeros will do.

    The rows that a batch lacks are checked too. They are encrypted zeros, which may lie far from
    all samples: a row of zeros has no direction. The program then adds this row to them.
    """
    batched = [i for i, x in enumerate(inputs) if x.batched]

    def passes(rows: Sequence[Floats]) -> bool:
        calls = 1 if len(batched) == len(inputs) else _MAX_CALLS
        arrays = [x[:: -(-len(x) // calls)] for x in samples]
        for i, row in zip(batched, rows, strict=True):
            arrays[i] = np.broadcast_to(row, arrays[i].shape)
        return _passes(graph, arrays)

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


def with_strays(graph: Graph, inputs: Sequence[Input], samples: Sequence[Floats]) -> list[Floats]:
    """Add a call for each input that the checks let stray far from its samples.

    A factor that is 0 in all samples hides the errors of the other, until it is given as 1.
    """
    calls, first = [samples], [x[:1] for x in samples]
    for i, (given, own) in enumerate(zip(inputs, samples, strict=True)):
        low, high = (end.astype(np.float64) for end in bounds_of(given))
        if own.size and np.ptp(own) < _MAX_COVERAGE * np.max(high - low):
            way = np.random.default_rng(i).uniform(low, high, first[i].shape) - first[i]
            strays = (_of_dtype(given, first[i] + stride * way) for stride in _STRIDES)
            tried = ([*first[:i], stray, *first[i + 1 :]] for stray in strays)
            calls += itertools.islice((call for call in tried if _passes(graph, call)), 1)
    return list(map(np.concatenate, zip(*calls, strict=True)))


def _passes(graph: Graph, arrays: Sequence[Floats]) -> bool:
    values, checks = Values(arrays), (x for x in graph.nodes if x.op is Op.CHECK)
    return all((abs(values[x] - x.argument.centre) <= x.argument.inner).all() for x in checks)


def _of_dtype(given: Input, values: Floats) -> Floats:
    return values if given.dtype is float else np.rint(values)


def _made_up(given: Input, samples: Floats, seed: int) -> Iterator[Floats]:
    random, mean = np.random.default_rng(seed), samples.mean(axis=(0, 1))
    deviation = np.maximum(samples.std(axis=(0, 1)), _LEAST_DEVIATION * abs(mean))
    low, high = (end.astype(np.float64) for end in bounds_of(given))
    for spread in np.repeat(_SPREADS, _TRIES):
        yield _of_dtype(
            given, np.asarray(np.clip(random.normal(mean, spread * deviation), low, high))
        )
