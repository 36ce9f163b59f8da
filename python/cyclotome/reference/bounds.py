"""The formulas of the canonical noise model, as docs/noise.md derives them. All are in bits."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import reduce

ERROR_DEVIATION = 3.19
AUXILIARY_SLACK = 1 / 64
DROP_TOLERANCE = 1 / 16
_FAILURE = 2.0**-43


def log_sum(*terms: float) -> float:
    """Return log2 of the sum of 2**term."""
    return reduce(lambda a, b: max(a, b) + math.log2(1 + 2 ** -abs(a - b)), terms)


def limit(log_q: float, t: int) -> float:
    """Return the bound below which a ciphertext decrypts."""
    return log_q - 1 - math.log2(t) - 2.0**-20


def runs(primes: Sequence[int], digits: int) -> list[Sequence[int]]:
    """Split the primes into digits: as even as can be, the longer ones first."""
    size, longer = divmod(len(primes), digits)
    starts = [j * size + min(j, longer) for j in range(digits + 1)]
    return [primes[starts[j] : starts[j + 1]] for j in range(digits)]


class Bounds:
    """What each step adds to the canonical norm of the noise, in the ring X**n + 1."""

    def __init__(self, n: int, t: int) -> None:
        self._log_t = math.log2(t)
        self._error = ERROR_DEVIATION * math.sqrt(n)
        self._secret = math.sqrt(2 * n / 3)
        self._uniform = math.sqrt(n / 12)
        self.tail = math.sqrt(math.log(n / 2 / _FAILURE))
        x = 64.0
        for _ in range(8):
            x = math.log(n * math.sqrt(math.pi * x / 4) * (1 + 3 / (16 * x)) / _FAILURE) / 2
        self.product_tail = x
        self.message = math.log2(n / math.pi + 1 / 2)
        self.rotation_switches = (n.bit_length() - 1) // 2 + 1

    def rounding(self, parts: int = 2) -> float:
        """Bound r0 + r1 * s, and r2 * s**2 if there are three parts."""
        norm = self.product_tail * self._uniform * math.sqrt(1 + self._secret**2)
        return math.log2(norm if parts == 2 else norm * (1 + self.tail * self._secret))

    def fresh_secret(self) -> float:
        """Bound an encryption under the secret key."""
        return log_sum(math.log2(self.tail * self._error), self.message)

    def fresh_public(self, log_p: float) -> float:
        """Bound an encryption under the public key, scaled down by a prime of log_p bits."""
        errors = self.product_tail * self._error * math.sqrt(1 + 2 * self._secret**2)
        return log_sum(math.log2(errors) - log_p, self.rounding(), self.message)

    def key_switch(self, log_digits: Sequence[float], log_p: float) -> float:
        """Bound what a key switch adds."""
        log_digit = log_sum(*(2 * digit for digit in log_digits)) / 2
        errors = math.log2(self.product_tail * self._uniform * self._error) + log_digit - log_p
        return log_sum(errors, self.rounding())

    def bfv_tensor(self, a: float, b: float) -> float:
        """Bound BFV's product of operands whose bounds are at the result's modulus."""
        operands = log_sum(a, b, self.rounding() + AUXILIARY_SLACK)
        return log_sum(log_sum(self._log_t + self.rounding(), -1) + operands, self.rounding(3))

    def bgv_tensor(self, a: float, b: float) -> float:
        """Bound BGV's product."""
        return self._log_t + a + b
