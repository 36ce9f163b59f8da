"""Plaintext primes for batching: t = 1 modulo 2n."""

from . import native


def least_batching_prime(least: int, n: int) -> int:
    """Return the smallest prime t >= least with t = 1 mod 2n. OverflowError if t >= 2**60."""
    for t in filter(native.is_prime, range(least + (1 - least) % (2 * n), 2**60, 2 * n)):
        return t
    raise OverflowError
