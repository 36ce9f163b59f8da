"""How much memory keys and ciphertexts take, so that what cannot fit is refused at once."""

import os

from ._params import Params


def usable_bytes() -> int:
    """Return the most that one call may ask for: three quarters of the machine's memory."""
    return os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") * 3 // 4


def ciphertext_bytes(params: Params) -> int:
    """Return the size of a fresh ciphertext, with a kilobyte for its bookkeeping."""
    return 2 * len(params.q) * 8 * params.n + 1024


def switching_key_bytes(params: Params) -> int:
    """Return the size of one relinearization or rotation key, with its second if it has one."""
    return sum(work.key_rows for work in params._engine.switch_work) * 8 * params.n
