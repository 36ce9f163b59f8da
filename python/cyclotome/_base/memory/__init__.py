"""How much memory the process may use, so that what cannot fit is refused at once."""

import functools
import os
import resource

from .cgroups import memory_limits


@functools.cache
def usable_bytes() -> int:
    """Return the most that one call may ask for: three quarters of what the process may have."""
    limits = [os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")]
    limits.append(resource.getrlimit(resource.RLIMIT_AS)[0])
    limits += memory_limits()
    return min(limit for limit in limits if limit > 0) * 3 // 4
