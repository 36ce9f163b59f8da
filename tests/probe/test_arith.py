"""Word arithmetic against Python's integers."""

import math

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from cyclotome import _core, _probe
from cyclotome.reference.primes import is_prime

moduli = st.integers(2, 2**60) | st.sampled_from([2, 3, 2**32, 2**60 - 1, 2**60])
words = st.integers(0, 2**64 - 1) | st.just(2**64 - 1)


@settings(max_examples=500)
@given(words, words, moduli)
def test_product(a, b, q):
    assert _probe.multiply_mod(a, b, q) == a * b % q


@settings(max_examples=300)
@given(st.integers(-(2**63), 2**63 - 1), moduli)
@example(-(2**63), 2**60)
def test_signed_reduction(a, q):
    assert _probe.reduce_mod(a, q) == a % q


@settings(max_examples=300)
@given(words, moduli)
def test_inverse(a, q):
    if math.gcd(a, q) == 1:
        assert _probe.inverse_mod(a, q) == pow(a, -1, q)
    else:
        with pytest.raises(ValueError, match="unit"):
            _probe.inverse_mod(a, q)


def test_small_primes_match_trial_division():
    for k in range(3000):
        assert _core.is_prime(k) == (k > 1 and all(k % d for d in range(2, math.isqrt(k) + 1)))


@pytest.mark.parametrize(
    "factors", [(151, 751, 28351), (1303, 16927, 157543), (10670053, 32010157)]
)
def test_strong_pseudoprimes_are_composite(factors):
    assert not _core.is_prime(math.prod(factors))


def test_the_largest_candidates_match_the_reference():
    candidates = range(2**60 - 2000, 2**60 + 1)
    primes = [k for k in candidates if _core.is_prime(k)]
    assert primes == [k for k in candidates if is_prime(k)]
    assert primes[-1] == 2**60 - 93
