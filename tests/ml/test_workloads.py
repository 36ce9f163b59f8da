"""The benchmarks' models at full size and 128-bit security, against the plain ones."""

import pytest

from benchmarks.harness import in_fresh_process
from benchmarks.models.workload import measure
from benchmarks.speed.models import WORKLOADS
from benchmarks.speed.records import Unavailable


@pytest.mark.slow
@pytest.mark.parametrize("name", WORKLOADS)
def test_a_workload_agrees_with_its_plain_model(name):
    try:
        row = in_fresh_process(measure, WORKLOADS[name], 1, 1.0)  # which checks the result
    except Unavailable as reason:
        pytest.skip(str(reason))
    assert row["Peak, GB"] < 8
