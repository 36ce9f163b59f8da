"""The benchmarks' models at full size and 128-bit security, against the plain ones."""

import pytest

from benchmarks.harness import in_fresh_process
from benchmarks.models.workload import measure
from benchmarks.speed.models import LONG_WORKLOADS, WORKLOADS
from benchmarks.speed.records import Unavailable


@pytest.mark.slow
@pytest.mark.parametrize("name", WORKLOADS | LONG_WORKLOADS)
def test_a_workload_agrees_with_its_plain_model(name):
    make = (WORKLOADS | LONG_WORKLOADS)[name]
    try:
        row = in_fresh_process(measure, make, 1, 1.0)  # which checks the result
    except Unavailable as reason:
        pytest.skip(str(reason))
    assert row["Peak, GB"] < (12 if name in LONG_WORKLOADS else 8)
