"""Encryptions of zero and key switching, with their phases taken on big integers."""

import itertools
import math

import numpy as np
import pytest

from cyclotome import _probe
from cyclotome.reference import polynomial as poly
from cyclotome.reference.bounds import split_evenly
from support import draw_primes, random_residues

SEED = [5, 6, 7, 8]
RINGS = {15: 8, 32: 16, 512: 256}


def bases(m, *prime_lists):
    return [_probe.make_base(m, primes) for primes in prime_lists]


def phase(parts, secret, primes, m):
    c0, c1 = (poly.from_residues(part, primes) for part in parts)
    return poly.add(c0, poly.multiply(c1, secret, m))


def size(a, primes):
    return max(map(abs, poly.centre(a, math.prod(primes))))


@pytest.mark.parametrize("m", RINGS)
def test_a_rescaled_encryption_of_zero_has_only_the_noise_of_a_rounding(m):
    q, p = draw_primes(m, [40, 60], [30])
    secret, parts = _probe.encrypt_zero(*bases(m, q, p), SEED)
    assert size(phase(parts, secret, q, m), q) <= 2 * math.sqrt(m)
    assert size(poly.from_residues(parts[1], q), q) > math.prod(q) // 8


SIZES = [45, 30, 60, 49, 50]
SUBSETS = [[0, 1, 2, 3, 4], [0, 1, 2], [1, 4], [0]]
FORMS = list(itertools.product([False, True], repeat=2))


def switcher(m, digits, present, *, special=True, **shape):
    """A switcher loaded with random parts, their phase, and their primes and the special ones."""
    special_count = (
        math.ceil((max(map(sum, split_evenly(SIZES, digits))) + 8) / 50) if special else 0
    )
    q, p = draw_primes(m, SIZES, [50] * special_count)
    subset = [q[i] for i in present]
    made = _probe.make_switcher(*bases(m, q, p), SEED, digits, **shape)
    random = np.random.default_rng(0)
    uniform = np.array([random.integers(0, prime, RINGS[m], "uint64") for prime in subset])
    parts = [random_residues(1, subset, RINGS[m]), random_residues(4, subset, RINGS[m]), uniform]
    made.load(subset, parts)
    square = poly.multiply(made.secret, made.secret, m)
    last = poly.multiply(poly.from_residues(parts[2], subset), square, m)
    return made, poly.add(phase(parts[:2], made.secret, subset, m), last), subset, p


def error_of(made, wanted, primes, m):
    return size(
        poly.add(phase(made.result(), made.secret, primes, m), poly.scale(wanted, -1)), primes
    )


@pytest.mark.parametrize("m", RINGS)
@pytest.mark.parametrize("digits", range(1, 6))
@pytest.mark.parametrize("present", SUBSETS)
def test_key_switching_keeps_the_phase_on_any_subset_of_the_primes(m, digits, present):
    made, wanted, primes, _ = switcher(m, digits, present)
    made.run(primes)
    assert error_of(made, wanted, primes, m) <= 2 * math.sqrt(m)


@pytest.mark.parametrize("m", RINGS)
@pytest.mark.parametrize("base_bits", [0, 1, 2, 7, 15, 29, 30, 59, 60])
@pytest.mark.parametrize("present", SUBSETS[:2])
def test_bv_s_error_follows_its_digits(m, base_bits, present):
    made, wanted, primes, _ = switcher(m, 5, present, special=False, base_bits=base_bits)
    made.run(primes)
    digit = 2 ** (base_bits or 60)
    count = sum(math.ceil(SIZES[i] / (base_bits or 60)) for i in present)
    assert digit / 4 < error_of(made, wanted, primes, m) < 10 * digit * math.sqrt(m * count)


@pytest.mark.parametrize("m", RINGS)
@pytest.mark.parametrize(("digits", "key_digits"), [(1, 1), (2, 3), (3, 2), (5, 4), (5, 7)])
@pytest.mark.parametrize("present", SUBSETS)
def test_a_double_decomposition_gives_the_bits_of_the_single_one(m, digits, key_digits, present):
    single, _, primes, _ = switcher(m, digits, present)
    double, *_ = switcher(m, digits, present, key_digits=key_digits)
    single.run(primes)
    double.run(primes)
    assert np.array_equal(double.result(), single.result())


@pytest.mark.parametrize("digits", [1, 2, 5])
@pytest.mark.parametrize("folded", [True, False])
def test_any_forms_give_the_same_result_at_the_same_count_of_transforms(digits, folded):
    made, wanted, primes, p = switcher(512, digits, SUBSETS[0], folded=folded)
    results = []
    for forms in FORMS:
        before = made.transforms_run
        made.run(primes, *forms)
        if folded:  # MG, section 3.2
            assert made.transforms_run - before == (digits + 2) * (len(primes) + len(p))
        results.append(made.result())
    assert all(np.array_equal(result, results[0]) for result in results)
    assert error_of(made, wanted, primes, 512) <= 2 * math.sqrt(512)


@pytest.mark.parametrize("m", RINGS)
@pytest.mark.parametrize("forms", FORMS)
@pytest.mark.parametrize("shape", [{}, {"key_digits": 3}, {"folded": False}], ids=str)
def test_primes_are_swapped_within_the_key_switch(m, forms, shape):
    made, wanted, primes, _ = switcher(m, 2, [2, 3, 4], **shape)
    [q] = draw_primes(m, SIZES)
    made.run(q[:3], *forms)
    above, below = math.prod(q[:3]), math.prod(primes)
    scaled = [(2 * above * c + below) // (2 * below) for c in wanted]
    assert error_of(made, scaled, q[:3], m) <= 2 * math.sqrt(m)


@pytest.mark.parametrize(
    "shape",
    [
        {"digits": 0},
        {"digits": 6},
        {"digits": 2, "key_digits": 9},
        {"digits": 2, "base_bits": 8},
        {"digits": 5, "base_bits": -1},
        {"digits": 5, "base_bits": 61},
    ],
    ids=str,
)
def test_an_impossible_gadget_is_refused(shape):
    with pytest.raises(ValueError, match=r"digit needs a prime|radix"):
        _probe.make_switcher(*bases(32, *draw_primes(32, SIZES, [50])), SEED, **shape)
