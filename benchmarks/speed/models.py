"""Times trained models, and a search, from compiling to the decrypted result."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from functools import partial

from ..harness import in_fresh_process
from ..models import convolutional, dense, trees
from ..models.workload import Workload, measure
from .records import Row, Table, run

WORKLOADS = {
    **convolutional.WORKLOADS,
    **dense.WORKLOADS,
    **trees.WORKLOADS,
}
LONG_WORKLOADS = convolutional.LONG_WORKLOADS


def rows(workloads: Mapping[str, Callable[[], Workload]], rounds: int) -> Iterator[Row]:
    from .training import unit_on_the_cpu  # here, as the tests read WORKLOADS without seal-python

    for name, make in workloads.items():
        yield {"Work": name, **in_fresh_process(measure, make, rounds, unit_on_the_cpu())}


TABLES = {
    "inference": Table(partial(rows, WORKLOADS), rounds=2, peers=["scikit-learn", "seal-python"]),
    "resnet": Table(partial(rows, LONG_WORKLOADS), rounds=1, peers=["seal-python"], long=True),
}

if __name__ == "__main__":
    run("models", __doc__, TABLES)
