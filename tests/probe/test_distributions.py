"""The samplers' laws. Each check is also given a slightly wrong law, which it must catch."""

import math

import numpy as np
import pytest
from scipy import stats

import cyclotome as cy
from cyclotome import _core, _probe
from cyclotome.reference import polynomial as poly
from support import SCHEMES, make_params

SEED, COUNT, LEVEL = [1, 2, 3, 4], 2**21, 1e-4
VALUES = np.arange(-30, 31)


def gaussian(deviation=3.19, centre=0.0):
    law = np.exp(-((VALUES - centre) ** 2) / (2 * deviation**2))
    return law / law.sum()


def drawn(values, law, count=COUNT):
    return np.random.default_rng(0).choice(values, count, p=law)


def is_gaussian(samples):
    expected = np.bincount(np.clip(VALUES, -12, 12) + 12, gaussian()) * samples.size
    shape = stats.chisquare(np.bincount(np.clip(samples, -12, 12) + 12, minlength=25), expected)
    spread = stats.norm.sf(abs(samples.std() / 3.19 - 1) * math.sqrt(2 * samples.size))
    return min(shape.pvalue, spread, stats.ttest_1samp(samples, 0).pvalue) > LEVEL


def is_uniform(samples, size):
    return stats.chisquare(np.bincount(samples, minlength=size)).pvalue > LEVEL


def is_independent(samples):
    """At every lag within a batch of the cipher, and two vectors beyond."""
    x = stats.zscore(samples)
    scores = [abs(x[:-lag] @ x[lag:]) / math.sqrt(x.size) for lag in range(1, 145)]
    return 2 * stats.norm.sf(max(scores)) * len(scores) > LEVEL


def test_errors_are_gaussians_of_deviation_3_19():
    assert is_gaussian(_probe.sample_gaussian(SEED, COUNT))
    assert is_gaussian(drawn(VALUES, gaussian()))
    truncated = gaussian() * (abs(VALUES) < 12)
    for law in (gaussian(3.2), gaussian(3.17), gaussian(centre=0.02), truncated / truncated.sum()):
        assert not is_gaussian(drawn(VALUES, law))


def test_secrets_are_uniform_on_three_values():
    assert is_uniform(_probe.sample_ternary(SEED, COUNT) + 1, 3)
    assert not is_uniform(drawn(3, np.array([86, 85, 85]) / 256), 3)  # a byte modulo 3


@pytest.mark.parametrize("q", [12289, 3 * 2**47 + 5, 2**60 - 93])
def test_masks_are_uniform_at_both_ends(q):
    def is_even(residues):
        top = np.array([int(x) * 17 // q for x in residues[: 2**17]])
        return is_uniform(top, 17) and is_uniform((residues % 16).astype(int), 16)

    residues = _core.sample_uniform(SEED, q, 2**18)
    assert is_even(residues)
    assert not is_even(residues % (q - q // 16))
    assert not is_even(residues | 1)


@pytest.mark.parametrize("sample", [_probe.sample_gaussian, _probe.sample_ternary])
def test_samples_are_independent(sample):
    samples = sample(SEED, 2**18)
    assert is_independent(samples)
    samples[8::32] = samples[::32]
    assert not is_independent(samples)


@pytest.mark.parametrize("scheme", SCHEMES)
def test_real_encryptions_have_fresh_errors_of_that_law(scheme):
    """What the samplers give must also be what keys and ciphertexts get."""
    _, sk = cy.keygen(make_params(scheme, 2, n=4096, q_bits=[40]), rotations=[], insecure_seed=0)
    (q,), errors = sk.params.q, []
    for _ in range(16):
        c0, c1 = sk.encrypt_coefficients([0]).residues()[:, 0].tolist()
        errors.append(poly.centre(poly.add(c0, poly.multiply(c1, sk.coefficients(), 8192)), q))
    assert is_uniform(sk.coefficients() + 1, 3)
    assert is_gaussian(np.ravel(errors))
    assert len(set(map(tuple, errors))) == 16
