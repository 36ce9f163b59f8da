"""Primes that are 1 modulo a ring's step, and so have its roots of unity."""

from . import native


def least_batching_prime(least: int, n: int) -> int:
    """Return the first t from here on that gives n slots. Beyond 2**60 that is an OverflowError."""
    for t in filter(native.is_prime, range(least + (1 - least) % (2 * n), 2**60, 2 * n)):
        return t
    raise OverflowError
