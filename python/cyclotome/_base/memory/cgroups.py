"""Memory limits from Linux control groups (cgroups), which containers and batch jobs set."""

import re
from collections.abc import Iterator
from pathlib import Path, PurePosixPath


def memory_limits(process: Path = Path("/proc/self")) -> Iterator[int]:
    """Yield the limit in bytes of each group that holds the process, at any level, in v1 and v2."""
    for mount_point, group, name in _memory_groups(process):
        for level in (group, *group.parents):
            if (limit := _read(mount_point / level / name).strip()).isdecimal():  # or "max"
                yield int(limit)
        # In v1 this counts the groups above the mount too, which a container cannot see.
        statistics = _read(mount_point / group / "memory.stat")
        yield from map(int, re.findall(r"^hierarchical_memory_limit (\d+)$", statistics, re.M))


def _memory_groups(process: Path) -> Iterator[tuple[Path, PurePosixPath, str]]:
    """Yield each mount that shows the process's group, the path from it, and the limit's file."""
    groups = {
        controller: PurePosixPath(path)
        for controllers, path in re.findall(r"^\d+:(.*?):(.*)$", _read(process / "cgroup"), re.M)
        for controller in controllers.split(",")  # v2 lists none
    }
    mounts = r"^(?:\S+ ){3}(\S+) (\S+) .* - (cgroup2?) \S* (\S+)$"
    for root, mount_point, kind, options in re.findall(mounts, _read(process / "mountinfo"), re.M):
        if kind == "cgroup2":
            group, name = groups.get(""), "memory.max"
        elif "memory" in options.split(","):
            group, name = groups.get("memory"), "memory.limit_in_bytes"
        else:
            continue
        if group and group.is_relative_to(_unescape(root)):
            below = group.relative_to(_unescape(root))
            if ".." not in below.parts:  # as for a group outside the process's namespace
                yield Path(_unescape(mount_point)), below, name


def _unescape(path: str) -> str:
    """Undo mountinfo's octal escapes of spaces and backslashes."""
    return re.sub(r"\\([0-7]{3})", lambda match: chr(int(match[1], 8)), path)


def _read(file: Path) -> str:
    try:
        return file.read_text(errors="surrogateescape")
    except OSError:
        return ""
