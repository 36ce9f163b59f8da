"""What concerns the whole process: threads, kernels and memory."""

import gc
from typing import SupportsIndex

from .._base.arguments import integer_option
from .._base.caches import clear_caches
from .._base.errors import ParameterError
from .._engine import native


def set_threads(n: SupportsIndex) -> None:
    """Set how many threads an operation may use, from 1 to 1024.

    The default is the number of CPUs that the process may use. The threads share out the primes of
    a ciphertext and the ciphertexts of an array. Results are the same bits for any number.
    """
    count = integer_option("The number of threads", n)
    if not 1 <= count <= native.MAX_THREADS:
        raise ParameterError(f"There cannot be {count} threads: give 1 to {native.MAX_THREADS}.")
    native.set_thread_count(count)


def isa() -> str:
    """Name the kernels in use: ``"avx512ifma"``, ``"avx2"``, ``"neon"`` or ``"portable"``.

    They are the best that the CPU has, at or below the set that the environment variable
    ``CYCLOTOME_ISA`` names when the package is imported. All sets give the same results.
    """
    return native.isa()


def release_memory() -> None:
    """Return pooled buffers and cached circuits, tables and plaintexts to the system.

    Every object stays usable, and other threads may compute meanwhile. The next operations are
    slower, as they make again what they need.
    """
    clear_caches()
    gc.collect()
    native.release_free_rows()
