"""The complex FFT, and the encoding and decoding of CKKS, against sums of big integers."""

import functools
import math
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import cyclotome as cy
from cyclotome import _probe
from cyclotome.reference import polynomial as poly
from support import draw_primes

ONE = 2**256  # of the fixed-point numbers here
SEED = [1, 2, 3, 4]


@functools.cache
def unit_roots(order):
    """The cosines and sines of 2πk/order for each k, times ONE, by halving a right angle."""
    cosine, sine = 0, ONE
    for _ in range(order.bit_length() - 3):
        cosine, sine = (math.isqrt((ONE + sign * cosine) * ONE // 2) for sign in (1, -1))
    roots = [(ONE, 0)]
    for _ in range(order - 1):
        x, y = roots[-1]
        roots.append(((x * cosine - y * sine) // ONE, (x * sine + y * cosine) // ONE))
    return np.array(roots, object).T


def exact_slots(coefficients, slots):
    """The real and the imaginary parts of these slots of an integer polynomial, times ONE."""
    n = len(coefficients)
    used = np.flatnonzero(coefficients)
    exponents = np.outer([pow(5, j, 2 * n) for j in slots], used) % (2 * n)
    return [part[exponents] @ np.array(coefficients, object)[used] for part in unit_roots(2 * n)]


def distances(parts, unit, values):
    """How far each of parts / unit lies from a complex value."""
    return [
        math.hypot(x / unit - Fraction(z.real), y / unit - Fraction(z.imag))
        for x, y, z in zip(*parts, values, strict=True)
    ]


def exactly(wide):
    return Fraction(wide[0]) + Fraction(wide[1])


def wide_scale(bits):
    """A scale that is no power of two, and needs both of its doubles."""
    return math.ldexp(0.9, bits), math.ldexp(0.7, bits - 56)


@functools.cache
def ring(n, bits, size=49):
    [primes] = draw_primes(2 * n, [size] * (bits // (size - 1) + 1))
    return _probe.make_base(2 * n, primes), primes


def pattern(name, count):
    rng = np.random.default_rng(count)
    return {
        "flat": np.ones(count),
        "one-hot": np.eye(count)[count // 3],
        "signs": rng.choice([-1.0, 1.0], count),
        "circle": np.exp(2j * np.pi * rng.random(count)),
    }[name]


@pytest.mark.parametrize("wide", [False, True])
@pytest.mark.parametrize("size", [1, 2, 8, 128, 256])
def test_the_fft_stays_within_its_bound_in_both_directions(size, wide):
    rng = np.random.default_rng(size)
    coefficients = rng.integers(-(2**52), 2**52, 2 * size).tolist()
    values, positions, layer_error = _probe.complex_fft([(c, 0) for c in coefficients], wide, False)
    allowed = math.log2(size) * layer_error * math.sqrt(size) * math.hypot(*coefficients)
    errors = [
        exactly(values[first + position]) - Fraction(exact, ONE)
        for first, part in zip((0, size), exact_slots(coefficients, range(size)), strict=True)
        for position, exact in zip(positions, part, strict=True)
    ]
    assert math.hypot(*errors) <= allowed
    back, _, _ = _probe.complex_fft(values, wide, True)
    errors = [exactly(x) - size * c for x, c in zip(back, coefficients, strict=True)]
    assert math.hypot(*errors) <= 2 * math.sqrt(size) * allowed


@pytest.mark.parametrize("size", [2, 4096, pytest.param(2**16, marks=pytest.mark.slow)])
def test_the_twiddles_are_as_close_as_the_bound_assumes(size):
    # The values of X are the last layer's twiddles, and no other operation rounds.
    x = [(float(k == 1), 0.0) for k in range(2 * size)]
    values, positions, _ = _probe.complex_fft(x, True, False)
    cosines, sines = unit_roots(4 * size)
    for j, position in enumerate(positions):
        k = pow(5, j, 4 * size)
        real, imaginary = exactly(values[position]), exactly(values[size + position])
        assert math.hypot(real * ONE - cosines[k], imaginary * ONE - sines[k]) < 70 * ONE / 2**106


def encode(n, values, magnitude, scale):
    """Return the largest error of an encoding's slots, and its bound."""
    bits = max(0, math.frexp(magnitude)[1] + math.frexp(scale[0])[1]) + 2
    base, primes = ring(n, bits)
    message, multiplier, bound = _probe.encode_slots(base, values, magnitude, scale)
    assert np.array_equal(message, multiplier)
    slots = range(0, n // 2, 1 if n <= 64 else n // 64 + 1)
    parts = exact_slots(poly.from_residues(message, primes), slots)
    expected = [values[j % len(values)] for j in slots]
    return max(distances(parts, ONE * exactly(scale), expected)), bound


@pytest.mark.parametrize("name", ["flat", "one-hot", "signs", "circle"])
@pytest.mark.parametrize(("n", "period"), [(4, 2), (32, 1), (32, 16), (512, 4), (512, 256)])
def test_an_encoding_stays_within_its_bound(n, period, name):
    for magnitude in (5e-324, 1e-30, 1.0, 3e9, 1e30, 1.7e308):
        if name == "circle" and magnitude < 1e-300:
            continue
        for bits in (20, 48, 51, 100, 200):
            values = pattern(name, period) * magnitude
            error, bound = encode(n, values, magnitude, wide_scale(bits))
            assert error <= bound, (magnitude, bits)


@pytest.mark.parametrize("bits", [30, 46, 50, 53, 70, 100])
def test_every_bit_of_a_scale_is_used(bits):
    error, bound = encode(512, pattern("circle", 256), 1.0, wide_scale(bits))
    assert bound / 50 < error < bound < 512 / 2**bits * (2 if bits == 100 else 0.41)


def test_the_bound_on_the_rounding_is_nearly_reached():
    # Every coefficient is just under 1/2, with the sign that adds up in slot 0.
    n, scale = 64, 2.0**20
    coefficients = 0.499 * np.sign(np.cos(np.pi * (np.arange(n) + 0.5) / n))
    roots = np.exp(1j * np.pi * np.array([pow(5, j, 2 * n) for j in range(n // 2)]) / n)
    values = np.polynomial.polynomial.polyval(roots, coefficients) / scale
    error, bound = encode(n, values, 1.0, (scale, 0))
    assert 0.99 * bound < error <= bound


def test_zeros_are_exact():
    assert encode(16, [0.0], 0.0, wide_scale(200)) == (0, 0)


@pytest.mark.parametrize(
    ("values", "magnitude", "message"),
    [
        ([], 1, "0 values are not one period"),
        ([0, 0, 0], 1, "3 values are not one period"),
        ([0] * 16, 1, "power of two up to 8"),
        ([0, 0.8 + 0.8j], 1, "Slot 1 is"),
        ([math.nan], 1, "Slot 0 is"),
        ([1e-300], 0, "Slot 0 is"),
        ([0], math.inf, "magnitude is inf"),
        ([0], math.nan, "magnitude is nan"),
    ],
)
def test_bad_slots_are_refused(values, magnitude, message):
    with pytest.raises(cy.EncodingError, match=message):
        _probe.encode_slots(ring(16, 40)[0], values, magnitude, (2.0**20, 0))


@given(st.floats(allow_nan=False, allow_infinity=False), st.integers(0, 200), st.booleans())
def test_a_scalar_of_any_size_is_scaled(value, bits, has_low_part):
    scale = wide_scale(bits) if has_low_part else (2.0**bits, 0)
    primes = ring(4, 1230, 60)[1]
    results = [_probe.scale_scalar(value, scale, q) for q in primes]
    [integer] = poly.from_residues(np.array([[r] for r, _, _ in results], np.uint64), primes)
    _, error, bound = results[0]
    assert abs(integer / exactly(scale) - Fraction(value)) <= error <= bound
    assert bound <= 0.51 / scale[0] + abs(value) / 2**100


def decode(coefficients, scale, magnitude, error, flood_bits=0, is_real=False, size=49):
    bits = max(abs(c) for c in coefficients).bit_length() + 2
    base, primes = ring(len(coefficients), bits, size)
    phase = np.array([[c % q for c in coefficients] for q in primes], np.uint64)
    parts, deviation, bound = _probe.decode_slots(
        base, phase, scale, magnitude, error, flood_bits, is_real, SEED
    )
    return parts if is_real else parts.view(complex), deviation, bound


@pytest.mark.parametrize("name", ["flat", "one-hot", "circle"])
@pytest.mark.parametrize(("n", "size"), [(4, 20), (64, 60), (256, 49)])
def test_a_decoding_stays_within_its_bound(n, size, name):
    for magnitude, bits in [(1e-9, 60), (1, 30), (1, 45), (1, 100), (3e9, 60), (1e300, 200)]:
        scale = wide_scale(bits)
        base, primes = ring(n, math.frexp(magnitude)[1] + bits + 2)
        message, _, _ = _probe.encode_slots(
            base, pattern(name, n // 2) * magnitude, magnitude, scale
        )
        coefficients = [int(c) for c in poly.from_residues(message, primes)]
        error = n / scale[0]
        slots, _, bound = decode(coefficients, scale, magnitude * 1.001, error, size=size)
        parts = exact_slots(coefficients, range(n // 2))
        # The bound includes the claimed error, which this polynomial's own slots do not have.
        assert max(distances(parts, ONE * exactly(scale), slots)) <= bound - error
        assert bound < 2.3 * error + 1.002 * magnitude / 2**53


@pytest.mark.parametrize("is_real", [True, False])
@pytest.mark.parametrize("flood_bits", [0, 20])
@pytest.mark.parametrize("magnitude", [1.0, 1e9])
def test_the_noise_is_gaussian_with_the_stated_deviation(magnitude, flood_bits, is_real):
    n, error = 2**14, 1e-9
    constant = [12345] + [0] * (n - 1)
    slots, deviation, bound = decode(constant, (2.0**45, 0), magnitude, error, flood_bits, is_real)
    assert 1 <= deviation / (2**flood_bits * error / 8) < 1.04
    noise = slots - 12345 / 2**45
    assert np.abs(noise).max() < bound - error
    parts = noise / deviation if is_real else noise.view(float) * math.sqrt(2) / deviation
    assert stats.kstest(parts, stats.norm(0, 1.012).cdf).pvalue > 1e-3
    assert stats.kstest(parts, stats.norm(0, 1.15).cdf).pvalue < 1e-3
    assert abs(np.corrcoef(parts[1:], parts[:-1])[0, 1]) < 0.05


def test_the_low_bits_of_a_result_tell_nothing_of_the_raw_value():
    # Under the same noise, a small change of the raw value moves few results, by one whole step.
    n, scale = 4096, (2.0**60, 0)
    (before, deviation, _), (after, _, _) = (
        decode([c] + [0] * (n - 1), scale, 1, 2.0**-30, 4, True) for c in (2**59, 2**59 + 2**26)
    )
    step = deviation / 3.19
    moved = (after - before)[after != before]
    assert moved == pytest.approx(step)
    assert stats.binomtest(len(moved), n // 2, 2.0**-34 / step).pvalue > 1e-3


def test_the_prf_depends_on_all_of_its_input():
    base, _ = ring(8, 60)
    rows = np.zeros((2, 8), np.uint64)
    inputs = [
        (secret, words, rows) for secret in ([], [0], [1]) for words in ([], [0], [1], [0, 0])
    ]
    inputs += [([], [], one.reshape(2, 8)) for one in np.eye(16, dtype=np.uint64)]
    first, second = (
        [tuple(_probe.prf(secret, words, base, rows)) for secret, words, rows in inputs]
        for _ in range(2)
    )
    assert first == second
    assert len(set(first)) == len(inputs)
