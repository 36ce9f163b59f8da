"""A model with its inputs, and the row that measuring it gives."""

from __future__ import annotations

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

import cyclotome as cy

from ..harness import peak_bytes, reset_peak
from ..speed.records import Row


@dataclass(frozen=True, kw_only=True)
class Workload:
    """The arguments of `cy.compile`, the values to run on, and what the plain model gives."""

    function: Callable[..., Any]
    inputs: Sequence[cy.Input]
    tolerance: float
    samples: Any = None
    values: Sequence[NDArray[Any]]
    expected: NDArray[Any]
    same_labels: float | None = None  # the least share, for a result that is labels

    def compile(self) -> cy.Program:
        return cy.compile(
            self.function, *self.inputs, tolerance=self.tolerance, samples=self.samples
        )

    def check(self, result: NDArray[Any]) -> str:
        """Say how near a result is to the plain model's, and raise if that is not near enough."""
        if self.same_labels is None:
            error = np.abs(result - self.expected).max()
            agreement, is_right = f"within {error:.1e}", error <= self.tolerance
        else:
            same = result == self.expected
            agreement = f"{same.sum()} of {same.size} labels"
            is_right = same.mean() >= self.same_labels
        if not is_right:
            raise AssertionError(f"The result is too far from the plain model's: {agreement}.")
        return agreement


def measure(make: Callable[[], Workload], rounds: int, unit: float) -> Row:
    """Compile a workload and run it so many times. Times are of the CPU, on one thread."""
    cy.set_threads(1)
    work = make()
    reset_peak()
    start = time.process_time()
    program = work.compile()
    compiled = time.process_time()
    _, sk = program.plan.keygen()
    query = [sk.encrypt(x, input=i) for i, x in enumerate(work.values)]
    ready = time.process_time()
    seconds, agreement = [], ""
    for _ in range(rounds):
        before = time.process_time()
        reply = program(*query)
        seconds.append(time.process_time() - before)
        agreement = work.check(sk.decrypt(reply))
    first, *again = seconds
    return {
        "Against the plain model": agreement,
        "Compiling, s": compiled - start,
        "Keys and inputs, s": ready - compiled,
        "First run, s": first,
        "First run, units": first / unit,
        "Again, units": min(again) / unit if again else None,
        "Keys, MB": program.cost.key_bytes / 1e6,
        "Peak, GB": peak_bytes() / 1e9,
    }
