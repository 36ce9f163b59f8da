"""Splits the rotations of a linear map into baby steps and giant steps.

The map is a sum of diagonals, each a rotation of a source times a plaintext (Halevi and Shoup,
Algorithms in HElib). Write each rotation as baby + giant. A source's baby steps are hoisted, and
shared by its diagonals. All terms of a target with the same giant step are added first, and rotated
once, with their plaintexts rotated back to make up for it. So k diagonals take about 2 * sqrt(k)
rotations.
"""

from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np

from .._base.values import Integers
from .._ir import costs


class Split(NamedTuple):
    """Each rotation as baby + giant: a row for each diagonal, a column for each hypercube axis."""

    babies: Integers
    giants: Integers


def split_steps(
    candidates: Iterable[Split],
    sources: Integers | int = 0,
    targets: Integers | int = 0,
    cost: Callable[[int, int], float] = lambda b, g: costs.ARRAY_BABY_STEP * b + g,
) -> Split:
    """Return the first candidate of least ``cost(baby rotations, giant rotations)``.

    ``sources`` and ``targets`` number the ciphertext that each diagonal reads, and adds to.
    """
    return min(
        candidates, key=lambda x: cost(_rotations(sources, x.babies), _rotations(targets, x.giants))
    )


def _rotations(ciphertexts: Integers | int, steps: Integers) -> int:
    """Count the distinct pairs of a ciphertext and a step other than 0."""
    pairs = np.column_stack([np.broadcast_to(ciphertexts, len(steps)), steps - steps.min(axis=0)])
    numbers = np.ravel_multi_index(tuple(pairs.T), pairs.max(axis=0) + 1)
    return len(np.unique(np.asarray(numbers)[steps.any(axis=1)]))
