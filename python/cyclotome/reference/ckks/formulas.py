"""What encoding and decryption add to a slot's error, as docs/internals/ckks.md derives it."""

from __future__ import annotations

import math
from fractions import Fraction
from typing import NamedTuple

_LAYER_IN_DOUBLES, _LAYER_IN_DOUBLE_DOUBLES = 4.5 * 2**-53, 2.0**-99
_FACTOR_ROUNDING = 2.0**-52
_NOISE_TAIL = 30.5 / 3.19
_UPWARDS = 1 + 2**-40


class Operand(NamedTuple):
    """Bounds on the absolute values of a plain or encrypted operand, and on their errors."""

    magnitude: float
    error: float


def encoding_error(magnitude: float, period: int, scale: Fraction) -> float:
    if not magnitude:
        return 0
    rounding = (2 * period / math.pi + 0.071) / scale
    return (rounding + _fft_error(magnitude, period, (1, 1), rounding / 8)) * _UPWARDS


def encoded_vector(magnitude: float, period: int, scale: Fraction) -> Operand:
    return Operand(magnitude, encoding_error(magnitude, period, scale))


def vector_factor(magnitude: float, period: int, scale: Fraction) -> Operand:
    """A multiplier may itself have been rounded to a double."""
    error = encoding_error(magnitude, period, scale) + _FACTOR_ROUNDING * magnitude
    return Operand(magnitude, error)


def encoded_scalar(scalar: complex, scale: Fraction) -> Operand:
    def error(part: float) -> float:
        is_exact = not part or (part.is_integer() and scale.denominator == 1)
        return 0 if is_exact else (0.5 + 2**-50) / scale + 2**-102 * part

    return Operand(abs(scalar), error(abs(scalar.real)) + error(abs(scalar.imag)))


def scalar_factor(scalar: complex, scale: Fraction) -> Operand:
    parts = abs(scalar.real), abs(scalar.imag)
    rounded = sum(part for part in parts if not (part.is_integer() and part < 2**53))
    return Operand(abs(scalar), encoded_scalar(scalar, scale).error + _FACTOR_ROUNDING * rounded)


def decrypted_error(x: Operand, least_error: float, n: int, flood_bits: int) -> float:
    """Bound the error of a decrypted slot. ``least_error`` is that of one rounding."""
    claimed = max(x.error, least_error)
    fft = _fft_error(x.magnitude + x.error, n // 2, (4, 64), claimed / 32)
    noisy = x.error + fft + _NOISE_TAIL * 2.0**flood_bits * (claimed + fft) / 8
    return (noisy + 2**-53 * (x.magnitude + noisy)) * _UPWARDS


def flood_error(tolerance: float, flood_bits: int) -> float:
    """Bound what the floods of several parties add: a quarter of what decryption leaves."""
    return tolerance / (1 + _NOISE_TAIL * 2.0**flood_bits / 8) / 4


def _fft_error(magnitude: float, size: int, other_layers: tuple[int, int], allowed: float) -> float:
    """The FFT runs on doubles if their error is within what is allowed."""
    first, second = (
        (math.log2(size) + layers) * math.sqrt(size) * magnitude for layers in other_layers
    )
    return max(min(first * _LAYER_IN_DOUBLES, allowed), second * _LAYER_IN_DOUBLE_DOUBLES)
