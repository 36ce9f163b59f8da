"""The limit on memory follows control groups of both versions, at every level."""

import functools

import pytest

import cyclotome as cy
from cyclotome._base import memory
from cyclotome._base.memory import cgroups

V1, V2 = "memory.limit_in_bytes", "memory.max"
UNLIMITED = 2**63 - 4096  # as v1 writes it
MEMORY, UNIFIED = "cgroup cgroup rw,memory", "cgroup2 cgroup2 rw,nsdelegate"


def fake_process(folder, groups, mounts, files):
    """Write a /proc/self, and the files of its mounts, each given as (root, place, kind)."""
    lines = ["21 1 8:1 / / rw,relatime shared:1 - ext4 /dev/sda1 rw"]
    for root, place, kind in mounts:
        escaped = str(folder / place).replace(" ", r"\040")
        lines.append(f"30 21 0:26 {root} {escaped} rw,nosuid shared:9 master:2 - {kind}")
    for name, text in (files | {"cgroup": groups, "mountinfo": "\n".join(lines)}).items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(f"{text}\n")
    return folder


CASES = {
    "v2 in a container": ("0::/", [("/", "g", UNIFIED)], {f"g/{V2}": 500}, 500),
    "v2 with no limit": ("0::/a", [("/", "g", UNIFIED)], {f"g/a/{V2}": "max"}, None),
    "v2 nested": (
        "0::/a/b:c",
        [("/", "g", UNIFIED)],
        {f"g/a/{V2}": 900, f"g/a/b:c/{V2}": 500, f"g/other/{V2}": 1, f"g/a/b:c/d/{V2}": 2},
        500,
    ),
    "v2 under a tighter parent": (
        "0::/a/b/c",
        [("/", "my groups", UNIFIED)],
        {f"my groups/a/{V2}": 500, f"my groups/a/b/{V2}": "max", f"my groups/a/b/c/{V2}": 900},
        500,
    ),
    "v2 outside the namespace": ("0::/../a", [("/", "g", UNIFIED)], {f"g/{V2}": 1}, None),
    "v1 nested, beside v2": (
        "5:cpu,cpuacct:/x\n4:memory:/slurm/job\n0::/x",
        [("/", "c", "cgroup cgroup rw,cpu,cpuacct"), ("/", "m", MEMORY), ("/", "u", UNIFIED)],
        {f"m/{V1}": UNLIMITED, f"m/slurm/{V1}": 500, f"m/slurm/job/{V1}": 900, f"m/x/{V1}": 1},
        500,
    ),
    "v1 in a container": (
        "4:memory:/docker/f00",
        [("/docker/bar", "other", MEMORY), ("/docker/f00", "m", MEMORY)],
        {f"m/{V1}": 500, f"other/{V1}": 1},
        500,
    ),
    "v1 under a parent that is not mounted": (
        "4:cpu,memory:/pod/f00",
        [("/pod/f00", "m", "cgroup cgroup rw,cpu,memory")],
        {f"m/{V1}": UNLIMITED, "m/memory.stat": "rss 1\nhierarchical_memory_limit 500\nswap 0"},
        500,
    ),
    "nothing mounted": ("0::/a", [], {}, None),
}


@pytest.mark.parametrize("case", CASES)
def test_the_least_limit_is_found(tmp_path, case):
    *tree, expected = CASES[case]
    assert min(cgroups.memory_limits(fake_process(tmp_path, *tree)), default=None) == expected


def test_a_system_without_proc_has_no_limits(tmp_path):
    assert not list(cgroups.memory_limits(tmp_path))


def test_keys_beyond_the_limit_of_a_group_are_refused(tmp_path, monkeypatch, request):
    process = fake_process(
        tmp_path, "4:memory:/a/b", [("/", "m", MEMORY)], {f"m/a/{V1}": 4 * 10**8}
    )
    monkeypatch.setattr(memory, "memory_limits", functools.partial(cgroups.memory_limits, process))
    memory.usable_bytes.cache_clear()
    request.addfinalizer(memory.usable_bytes.cache_clear)
    with pytest.raises(cy.ParameterError, match=r"room for 0\.3"):
        cy.keygen(cy.Params.bgv(786433, 30))
