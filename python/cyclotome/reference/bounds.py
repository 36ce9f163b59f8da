"""The formulas of the noise models, as docs/internals/noise.md derives them. All are in bits."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import reduce
from typing import Any

import numpy as np

from .rings import Ring

ERROR_DEVIATION = 3.19
AUXILIARY_SLACK = 1 / 64
DROP_TOLERANCE = 1 / 16
TRIM_TOLERANCE = 1 / 64
SHARE_FLOOD_BITS = 40
_FAILURE = 2.0**-43


def log_sum(*terms: float) -> float:
    """Return log2 of the sum of 2**term."""
    return reduce(lambda a, b: max(a, b) + math.log2(1 + 2 ** -abs(a - b)), terms)


def split_evenly(primes: Sequence[int], digits: int) -> list[Sequence[int]]:
    """Split the primes into ``digits`` consecutive groups: evenly, the longer ones first."""
    size, longer = divmod(len(primes), digits)
    starts = [j * size + min(j, longer) for j in range(digits + 1)]
    return [primes[starts[j] : starts[j + 1]] for j in range(digits)]


class Canonical:
    """Bounds on RLWE's random polynomials: their canonical norm times the coefficient ratio."""

    drop_margin = 0.0

    def __init__(self, ring: Ring, parties: int = 1) -> None:
        self._ring, n = ring, ring.n
        self._error = ERROR_DEVIATION * math.sqrt(ring.directions)
        self._secret = math.sqrt(2 * parties * ring.root_variance / 3)
        self._uniform = math.sqrt(ring.root_variance / 12)
        self.one = math.log2(ring.coefficient_ratio)
        self.tail = math.sqrt(math.log(n / 2 / _FAILURE))
        x = 64.0
        for _ in range(8):
            x = math.log(n * math.sqrt(math.pi * x / 4) * (1 + 3 / (16 * x)) / _FAILURE) / 2
        self.product_tail = x
        self.message = self.one + math.log2(ring.largest_norm / 2)
        self.error = self.one + math.log2(self.tail * self._error)
        masked = x * self._error * math.sqrt(1 + 2 * self._secret**2)
        self.public_errors = self.one + math.log2(masked)
        # Each party's part of a joint relinearization key is a public-key encryption.
        joint_error = self.tail * math.sqrt(parties) * masked / x
        self._key_error = joint_error if parties > 1 else self._error
        # The bits above a cap on the noise that hold the parties' floods of 2**40 times it.
        floods = self.one + math.log2(self.tail * math.sqrt(parties * ring.root_variance / 3))
        self.flood_room = SHARE_FLOOD_BITS + 3 + floods if parties > 1 else 0.0

    def rounding(self, parts: int = 2) -> float:
        """Bound r0 + r1 * s, and r2 * s**2 if there are three parts."""
        norm = self.product_tail * self._uniform * math.sqrt(1 + self._secret**2)
        return self.one + math.log2(norm if parts == 2 else norm * (1 + self.tail * self._secret))

    def overflow(self, parts: int, count: int) -> float:
        """Bound the same sum, with each r a sum of `count` uniform terms in [0, 1]."""
        powers = sum((self.tail * self._secret) ** i for i in range(parts))
        mean = math.log2(count * powers) + self.message
        return log_sum(math.log2(count) / 2 + self.rounding(parts), mean)

    def digit_errors(self, log_digits: Sequence[float]) -> float:
        """Bound the sum of digit * e."""
        log_digit = log_sum(*(2 * digit for digit in log_digits)) / 2
        return self.one + math.log2(self.product_tail * self._uniform * self._key_error) + log_digit

    def bfv_growth(self, log_t: float, phase: float) -> float:
        """Bound what a BFV product multiplies an operand's noise by."""
        return log_sum(log_t + phase - self.one, -1)

    def bgv_tensor(self, log_t: float, a: float, b: float) -> float:
        """Bound BGV's product."""
        return log_t + a + b - self.one

    def of_plaintext(self, coefficients: Sequence[int]) -> float:
        """Return the canonical norm (not its log) of coefficients in the powerful basis."""
        m = self._ring.m
        terms = np.zeros(m)
        terms[self._ring.degrees()] = coefficients
        return float(np.abs(np.fft.fft(terms)[np.gcd(np.arange(m), m) == 1]).max())


class Expansion:
    """The same bounds in the infinity norm, with KPZ's expansion factor delta = 2 * sqrt(n)."""

    drop_margin = 30.0
    message = -1.0
    one = flood_room = 0.0

    def __init__(self, ring: Ring) -> None:
        self._spread = ring.spread
        self._delta = 2 * math.sqrt(ring.n * ring.spread)
        self.error = math.log2(6 * ERROR_DEVIATION * math.sqrt(ring.spread))
        self.public_errors = self.error + math.log2(2 * self._delta + 1)

    def rounding(self, parts: int = 2) -> float:
        return math.log2(sum(self._delta**i for i in range(parts)) / 2)

    def overflow(self, parts: int, count: int) -> float:
        return self.rounding(parts) + math.log2(2 * count)

    def digit_errors(self, log_digits: Sequence[float]) -> float:
        return self.error + math.log2(self._delta / 2) + log_sum(*log_digits)

    def bfv_growth(self, log_t: float, phase: float) -> float:
        return math.log2(self._delta) + log_t + log_sum(phase, 1)

    def bgv_tensor(self, log_t: float, a: float, b: float) -> float:
        return math.log2(self._delta / 2) + log_t + log_sum(1 + a + b, a, b, 0)

    def of_plaintext(self, coefficients: Sequence[int]) -> float:
        return float(sum(map(abs, coefficients)) * self._spread)


class Bounds:
    """The noise after each elementary step, for the options that are attributes of `params`."""

    def __init__(self, ring: Ring, params: Any) -> None:
        self.ring = ring
        is_canonical = params.noise_model == "canonical"
        self.norm = Canonical(ring, params.parties) if is_canonical else Expansion(ring)
        self.rounding = self.norm.rounding
        self.rotation_switches = ring.longest_route
        self.switches_operand = params.multiplication not in ("hps", "behz")
        self.correction = math.log2(params.t // 2)  # the most that a change of factor costs
        self._log_t = math.log2(params.t)
        self._floor = params.encoding == "floor"
        self._behz = params.multiplication == "behz"
        self._montgomery = params.details.montgomery

    def limit(self, log_q: float) -> float:
        """Return the bound below which a ciphertext decrypts, with any floods of its shares."""
        return log_q - 1 - self._log_t - 2.0**-20 - self.norm.flood_room

    def fresh_secret(self, log_weight: float) -> float:
        """Bound an encryption under the secret key."""
        return log_sum(self.norm.error, self.norm.message + log_weight)

    def fresh_public(self, log_weight: float, log_p: float) -> float:
        """Bound an encryption under the public key, scaled down by any prime of log_p bits."""
        errors = self.norm.public_errors
        if log_p and not self._floor:
            errors = log_sum(errors - log_p, self.rounding())
        return log_sum(errors, self.norm.message + log_weight)

    def worst_fresh(self, log_p: float) -> float:
        """Bound either encryption, under any modulus."""
        log_weight = self._log_t if self._floor else 0
        return max(self.fresh_secret(log_weight), self.fresh_public(log_weight, log_p))

    def key_errors(self, log_digits: Sequence[float], log_p: float) -> float:
        """Bound what a key switch adds before its rounding."""
        return self.norm.digit_errors(log_digits) - log_p

    def key_switch(self, log_digits: Sequence[float], log_p: float) -> float:
        """Bound what a key switch adds. With no P it does not round."""
        errors = self.key_errors(log_digits, log_p)
        return log_sum(errors, self.rounding()) if log_p else errors

    def bfv_tensor(self, a: float, b: float, primes: int) -> float:
        """Bound BFV's product of operands whose bounds are at the result's modulus."""
        operands, phase, scaling = log_sum(a, b), self.rounding(), self.rounding(3)
        if self.switches_operand:
            operands = log_sum(operands, self.rounding() + AUXILIARY_SLACK)
        if self._behz:
            phase = phase + AUXILIARY_SLACK if self._montgomery else self.norm.overflow(2, primes)
            scaling = self.norm.overflow(3, primes)
        return log_sum(self.norm.bfv_growth(self._log_t, phase) + operands, scaling)

    def bgv_tensor(self, a: float, b: float) -> float:
        """Bound BGV's product."""
        return self.norm.bgv_tensor(self._log_t, a, b)
