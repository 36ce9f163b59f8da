"""How much memory keys and ciphertexts take, so that what cannot fit is refused at once."""

import functools
import os
import resource
from collections.abc import Sequence

from . import _core
from ._cgroups import memory_limits
from ._errors import EncodingError, ParameterError
from ._params import Params


@functools.cache
def usable_bytes() -> int:
    """Return the most that one call may ask for: three quarters of what the process may have."""
    limits = [os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")]
    limits.append(resource.getrlimit(resource.RLIMIT_AS)[0])
    limits += memory_limits()
    return min(limit for limit in limits if limit > 0) * 3 // 4


def ciphertext_bytes(params: Params, x: _core.Ciphertext | None = None) -> int:
    """Return the size of this ciphertext or a fresh one, with a kilobyte for its bookkeeping."""
    return (x.parts * len(x.moduli) if x else 2 * len(params.q)) * 8 * params.n + 1024


def switching_key_bytes(params: Params) -> int:
    """Return the size of one relinearization or rotation key, with its second if it has one."""
    return sum(work.key_rows for work in params._engine.switch_work) * 8 * params.n


def stored_ciphertext_bytes(params: Params) -> int:
    """Return the size of a fresh ciphertext's residues, as they are stored."""
    return sum(params.q_bits) * params.n // 4


def stored_key_bytes(params: Params, count: int) -> int:
    """Return the stored size of the public key and of so many evaluation keys, in one set."""
    evaluation = count * params._engine.digit_count * sum(params.q_bits + params.p_bits)
    return (sum(params.q_bits + params.p_bits[:1]) + evaluation) * params.n // 8


def check_room_for_terms(count: int) -> None:
    """Refuse a linear map with more terms than can be written out."""
    if 16 * count > usable_bytes():
        raise EncodingError(
            f"This matrix product has {count} terms that no two ciphertexts share, and this "
            f"machine's memory holds {usable_bytes() // 16}. Work on it in parts."
        )


def check_room_for_keys(lanes: Sequence[Params], count: int) -> None:
    """Refuse this many evaluation keys for each of these parameters, if they cannot fit."""
    from ._bootstrap.keys import bytes_needed  # which builds on this module

    further = sum(bytes_needed(params) for params in lanes if params.bootstrap)
    needed = count * sum(map(switching_key_bytes, lanes)) + further
    if needed > usable_bytes():
        what = " and a bootstrap's keys and constants" if further else ""
        advice = "lower depth, or leave n and m unset" if further else "or use fewer digits"
        raise ParameterError(
            f"{count} evaluation keys{what} would take {needed / 1e9:.1f} GB, and this machine has "
            f"room for {usable_bytes() / 1e9:.1f}. List only the rotations that you need, {advice}."
        )
