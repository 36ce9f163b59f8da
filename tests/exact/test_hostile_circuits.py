"""Circuits whose noise adds up as badly as it can. Each runs until the guard stops it."""

import numpy as np
import pytest

import cyclotome as cy
from cyclotome.reference import polynomial as poly
from support import PRODUCTS, make_params, random_message

N = 1024
VARIANTS = [("bgv", {}), *(("bfv", {"multiplication": name}) for name in PRODUCTS)]
VARIANTS += [("bfv", {"multiplication": "behz", "encoding": "floor", "_montgomery": False})]
VARIANTS += [("bgv", {"modulus_switching": "dynamic"}), ("bgv", {"key_switching": cy.BV(2)})]
VARIANTS += [("bfv", {"key_switching": cy.BV(), "second_key": True})]


def times(a, b):
    return poly.multiply(a, b, 2 * N)


def aimed_at_the_secret(sk):
    """The plaintext that is largest at the root where the secret, and so the noise, is largest."""
    root = 2 * np.abs(np.fft.fft(sk.coefficients(), 2 * N)[1::2]).argmax() + 1
    signs = np.sign(np.cos(np.pi * root * np.arange(N) / N) + 1e-9).astype(int)
    return [int(sign) * ((sk.params.t - 1) // 2 or 1) % sk.params.t for sign in signs]


def rotations(x, automorphism, add):
    total = x
    for k in (5, 25, 2 * N - 1):
        total = add(total, automorphism(x, k))
    return total


def step(name, x, a, sk):
    """One step on the ciphertext and on its plaintext."""
    flat = [sk.params.t // 2] * N
    match name:
        case "squares":
            return x * x, times(a, a)
        case "doubling":
            return x + x, poly.add(a, a)
        case "doubled squares":
            return (x + x + x) * (x + flat), times(poly.scale(a, 3), poly.add(a, flat))
        case "lazy squares":
            return cy.inner_product([x] * 5, [x] * 5), poly.scale(times(a, a), 5)
        case "rotations":
            return (
                rotations(x, cy.Ciphertext.automorphism, cy.Ciphertext.__add__),
                rotations(a, lambda b, k: poly.automorphism(b, k, 2 * N), poly.add),
            )
        case "linear maps":
            terms = {1: flat, 5: aimed_at_the_secret(sk)}
            image = poly.automorphism(a, 5, 2 * N)
            return x.linear_map(terms), poly.add(times(a, flat), times(image, terms[5]))
    plain = flat if name == "flat plaintext" else aimed_at_the_secret(sk)
    return x * plain, times(a, plain)


CIRCUITS = ["squares", "doubling", "doubled squares", "lazy squares", "rotations"]
CIRCUITS += ["flat plaintext", "aimed plaintext", "linear maps"]


@pytest.mark.parametrize("circuit", CIRCUITS)
@pytest.mark.parametrize("t", [2, 65537])
@pytest.mark.parametrize(("scheme", "options"), VARIANTS, ids=str)
def test_the_noise_stays_within_its_bound_until_the_guard_stops(scheme, options, t, circuit):
    depth = 1 if circuit in ("doubling", "rotations") else 6
    params = make_params(scheme, t, depth, n=N, security=None, **options)
    ctx, sk = cy.keygen(params, rotations=[1, 2], automorphisms=[-1], insecure_seed=0)
    a = [t // 2] * N if circuit == "doubling" else random_message(0, t, N).tolist()
    x = ctx.encrypt_coefficients(a)
    for steps in range(200):
        assert sk.noise(x) <= x.noise_bound
        assert sk.decrypt(x).tolist() == list(a)
        try:
            x, a = step(circuit, x, a, sk)
        except cy.NoiseBudgetError:
            assert steps >= depth
            return
        a = poly.centre(a, t)
    pytest.fail("the guard never stopped the circuit")


def test_flat_plaintexts_beat_the_expansion_factor_so_both_models_take_the_true_norm():
    params = cy.Params.bfv(65537, 4, n=N, security=None, noise_model="expansion")
    ctx, sk = cy.keygen(params, rotations=[], insecure_seed=0)
    flat = [32768] * N
    x = ctx.encrypt_coefficients([1]) * flat * flat
    y = x * flat
    assert sk.noise(y) - sk.noise(x) > np.log2(2 * np.sqrt(N) * 32768) + 2
    assert sk.noise(y) <= y.noise_bound
