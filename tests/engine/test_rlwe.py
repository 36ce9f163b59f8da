"""Encryptions of zero and key switching, with their phases taken on big integers."""

import math

import numpy as np
import pytest

from cyclotome import _core
from cyclotome.reference import polynomial as poly
from cyclotome.reference.bounds import runs
from support import draw_primes, random_residues

SEED = [5, 6, 7, 8]
RINGS = {15: 8, 32: 16, 512: 256}


def bases(m, *prime_lists):
    if m % 2:
        return [_core.naive_base(m, primes) for primes in prime_lists]
    return [_core.power_of_two_base(m // 2, primes) for primes in prime_lists]


def phase(parts, secret, primes, m):
    c0, c1 = (poly.from_residues(part, primes) for part in parts)
    return poly.add(c0, poly.multiply(c1, secret, m))


def size(a, primes):
    return max(map(abs, poly.centre(a, math.prod(primes))))


@pytest.mark.parametrize("m", RINGS)
def test_a_rescaled_encryption_of_zero_has_only_the_noise_of_a_rounding(m):
    q, p = draw_primes(m, [40, 60], [30])
    secret, parts = _core.encrypt_zero(*bases(m, q, p), SEED)
    assert size(phase(parts, secret, q, m), q) <= 2 * math.sqrt(m)
    assert size(poly.from_residues(parts[1], q), q) > math.prod(q) // 8


@pytest.mark.parametrize("m", RINGS)
@pytest.mark.parametrize("digits", range(1, 6))
@pytest.mark.parametrize("present", [[0, 1, 2, 3, 4], [0, 1, 2], [4, 1], [0]])
def test_key_switching_keeps_the_phase_on_any_subset_of_the_primes(m, digits, present):
    sizes = [45, 30, 60, 49, 50]
    special_count = math.ceil((max(map(sum, runs(sizes, digits))) + 8) / 50)
    q, p = draw_primes(m, sizes, [50] * special_count)
    subset = [q[i] for i in present]
    c = random_residues(1, subset, RINGS[m])
    q_base, p_base, subset_base = bases(m, q, p, subset)
    secret, parts = _core.switch_key(q_base, p_base, digits, subset_base, c, SEED)

    square = poly.multiply(secret, secret, m)
    wanted = poly.multiply(poly.from_residues(c, subset), square, m)
    error = poly.add(phase(parts, secret, subset, m), poly.scale(wanted, -1))
    assert size(error, subset) <= 2 * math.sqrt(m)
    assert np.any(parts[1])
