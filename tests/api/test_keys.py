"""Key generation, randomness, and contexts under load."""

import itertools
import os
import re
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

import cyclotome as cy

T = 65537
STATM = Path("/proc/self/statm")


def test_keygen_gives_a_pair_for_the_parameters(make_params):
    params = make_params(n=128)
    ctx, sk = cy.keygen(params)
    assert (type(ctx), type(sk)) == (cy.Context, cy.SecretKey)
    assert ctx.params == sk.params == ctx.encrypt(1).params == params
    assert not hasattr(ctx, "decrypt")


def test_the_secret_is_ternary_and_copied_out(make_keys):
    _, sk = make_keys(n=128)
    sk.coefficients()[:] = 5
    assert sk.coefficients().shape == (128,)
    assert set(sk.coefficients()) == {-1, 0, 1}


@pytest.mark.parametrize(
    ("rotations", "count"),
    [
        (None, 6),
        ([], 0),
        ([0, 8], 0),
        ([1, 9, -7], 1),
        ({1, 2}, 2),
        (range(100), 7),
        (np.int8([-128, 3]), 1),
        ([10**30 + 1], 1),
    ],
)
def test_each_distinct_step_gets_one_key(make_keys, rotations, count):
    assert f"rotation_keys={count} " in repr(make_keys(rotations=rotations)[0])


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({"rotations": 3}, "rotations must be a list"),
        ({"rotations": "12"}, "rotations must be a list"),
        ({"rotations": [1, 1.5]}, "not 1.5"),
        ({"rotations": itertools.count()}, "too long"),
        ({"automorphisms": [None]}, "not None"),
        ({"automorphisms": [4]}, "coprime"),
        ({"insecure_seed": "one"}, "insecure_seed"),
        ({"insecure_seed": 0.5}, "insecure_seed"),
    ],
)
def test_wrong_arguments(make_params, arguments, words):
    with pytest.raises(cy.ParameterError, match=words):
        cy.keygen(make_params(), **arguments)


def test_keygen_needs_parameters():
    with pytest.raises(TypeError, match="takes a Params"):
        cy.keygen({"t": T})


def test_keys_too_large_for_memory_are_refused(make_params):
    params = make_params(30, t=786433, n=2**16, key_switching=cy.Hybrid(16))
    with pytest.raises(cy.ParameterError, match=r"GB.*only the rotations"):
        cy.keygen(params, rotations=range(2**15))


def transcript(ctx, sk):
    x, y = ctx.encrypt_slots([1]), sk.encrypt_slots([1])
    arrays = [sk.coefficients(), x.residues(), y.residues(), (x * y).rotate(1).residues()]
    return [ctx.fingerprint, *(array.tobytes() for array in arrays)]


@pytest.mark.parametrize("seed", [0, -1, 2**200])
def test_a_seed_repeats_keys_and_encryptions(make_keys, seed):
    assert transcript(*make_keys(seed=seed)) == transcript(*make_keys(seed=seed))


@pytest.mark.parametrize("seeds", [(None, None), (1, 2), (1, -1), (0, 2**64), (0, None)])
def test_other_keys_share_nothing(make_keys, seeds):
    first, second = (transcript(*make_keys(n=128, seed=seed)) for seed in seeds)
    assert not set(first) & set(second)


@pytest.mark.parametrize("seed", [None, 1])
def test_each_encryption_draws_afresh(make_keys, seed):
    masks = [
        key.encrypt_slots([1]).residues()[1].tobytes()
        for key in make_keys(n=128, seed=seed)
        for _ in range(10)
    ]
    assert len(set(masks)) == 20


def test_equal_seeds_give_keys_that_work_together(make_keys):
    (ctx, _), (twin, sk) = make_keys(), make_keys(rotations=[])
    assert ctx.fingerprint == twin.fingerprint
    assert re.fullmatch("[0-9a-f]{64}", ctx.fingerprint)
    assert sk.decrypt(ctx.encrypt(6) * twin.encrypt(7)) == 42
    assert make_keys(t=257)[0].fingerprint != ctx.fingerprint


@pytest.mark.parametrize(
    ("security", "seed", "insecure"), [(128, None, False), (128, 0, True), (None, None, True)]
)
def test_reprs_say_what_is_insecure(make_keys, scheme, security, seed, insecure):
    ctx, sk = make_keys(0, n=4096, security=security, seed=seed, rotations=[])
    for value in (ctx, sk, ctx.encrypt([1]), sk.encrypt_slots([1])):
        assert ("INSECURE" in repr(value)) == insecure
        assert f"{scheme.upper()} t={T} n=4096 key={ctx.fingerprint[:8]}" in repr(value)


def test_reprs_show_only_public_facts(make_keys):
    def texts(seed):
        ctx, sk = make_keys(seed=seed)
        shown = (ctx, sk, ctx.encrypt([seed]), sk.encrypt_slots([seed]))
        return [f"{value} {value!r}".replace(ctx.fingerprint[:8], "") for value in shown]

    assert texts(1) == texts(2)


def test_a_ciphertext_outlives_its_context(make_keys):
    x = make_keys()[0].encrypt([3, 4])
    assert make_keys()[1].decrypt((x * x).sum()) == 25


def test_eight_threads_on_one_context(make_keys):
    ctx, sk = make_keys(3, n=1024)
    weights = np.arange(1024)
    shared, plaintext = ctx.encrypt_slots(weights), ctx.encode_slots(weights)
    start = threading.Barrier(8, timeout=60)

    def work(seed):
        rng = np.random.default_rng(seed)
        start.wait()  # so that tables which are built on first use are raced for
        masks = []
        for step in range(10):
            values = rng.integers(T, size=1024)
            x = (sk if step % 2 else ctx).encrypt_slots(values)
            y = ((x * shared + plaintext) * plaintext).rotate(step)
            expected = np.roll(((values + 1) * weights**2 % T).reshape(2, -1), -step, 1)
            assert np.array_equal(sk.decrypt(y, signed=False), expected.ravel())
            masks.append(x.residues()[1].tobytes())
        return masks

    with ThreadPoolExecutor(8) as pool:
        assert len(set(itertools.chain.from_iterable(pool.map(work, range(8))))) == 80


@pytest.mark.skipif(not STATM.exists(), reason="reads the resident set from /proc")
def test_a_loop_of_products_does_not_grow(make_keys):
    ctx, sk = make_keys(1, n=1024, rotations=[])
    x = ctx.encrypt([2, 3])

    def resident_after(count):
        for _ in range(count):
            y = x * x
        assert sk.decrypt(y).tolist() == [4, 9]
        return int(STATM.read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE")

    warm = resident_after(500)
    assert resident_after(10_000) - warm < 2**20  # about 100 bytes a product


@pytest.mark.parametrize("seed", [False, True, np.False_])
def test_a_bool_is_no_seed(make_keys, seed):
    with pytest.raises(cy.ParameterError, match="Leave it out"):
        make_keys(seed=seed)
