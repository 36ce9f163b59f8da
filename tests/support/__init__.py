"""What several test files share. The modules of this folder each serve one subject."""

import functools

import numpy as np
from hypothesis import strategies as st

import cyclotome as cy
from cyclotome._base.facade import data_of, wrap, wrap_shared
from cyclotome.reference import Scheme
from cyclotome.reference.primes import PrimeSupply
from cyclotome.reference.rings import Ring

SCHEMES = ["bfv", "bgv"]
PRODUCTS = ["leveled", "p-over-q", "hps", "behz"]
seeds = st.integers(0, 2**32)
METHODS = [cy.Hybrid(2), cy.GHS(), cy.BV(), cy.BV(9), cy.DoubleDecomposition(3, 2)]
# BGV's ways to drop primes.
LEVELS = [
    {"modulus_switching": switching, "packed_levels": packed}
    for switching in ("static", "dynamic")
    for packed in (False, True)
]
# A scheme with options of its own.
variants = st.tuples(st.just("bgv"), st.sampled_from([{}, *LEVELS])) | st.tuples(
    st.just("bfv"),
    st.fixed_dictionaries(
        {"multiplication": st.sampled_from(PRODUCTS)},
        optional={"encoding": st.just("floor"), "_montgomery": st.just(False)},
    ),
)
key_options = st.fixed_dictionaries(
    {}, optional={"key_switching": st.sampled_from(METHODS), "second_key": st.just(True)}
)


def make_params(scheme, t, depth=None, **options):
    return getattr(cy.Params, scheme)(t, depth, **options)


@functools.lru_cache(maxsize=64)
def toy_keys(scheme, t, depth=None, n=128, **options):
    """An insecure key pair, made once. n = 128 is the least that reaches the vector kernels."""
    ring = {} if "m" in options else {"n": n}
    params = make_params(scheme, t, depth, security=None, **ring, **options)
    return cy.keygen(params, insecure_seed=0)


@functools.lru_cache(maxsize=16)
def real_keys(depth, n=64, **options):
    """An insecure CKKS key pair, made once."""
    return cy.keygen(cy.Params.ckks(depth, n=n, security=None, **options), insecure_seed=0)


def assert_close(sk, x, expected):
    """Check the shape, the bound, the tolerance and any range, allowing for NumPy's rounding."""
    result, expected = sk.decrypt(x), np.asarray(expected)
    rounding = 1e-13 * np.abs(expected).max(initial=1e-3)
    assert result.shape == expected.shape
    assert np.abs(result - expected).max(initial=0) <= x.error_bound + rounding
    assert x.error_bound <= sk.params.tolerance
    if isinstance(x, cy.EncryptedArray):
        assert (x.shape, x.dtype) == (result.shape, result.dtype)
        assert np.all((x.range[0] - rounding <= expected) & (expected <= x.range[1] + rounding))


def encrypting(ctx, method):
    """ctx.encrypt_slots or ctx.encrypt, which then both compute modulo t."""
    encrypt = getattr(ctx, method)
    return functools.partial(encrypt, modular=True) if method == "encrypt" else encrypt


def ciphertexts(x):
    """Those of an array, or one ciphertext in a list."""
    return list(map(wrap, data_of(x).ciphertexts()))


def context_of(x):
    return wrap_shared(data_of(x).keys)


def reloaded(x, ctx=None):
    return cy.loads(cy.dumps(x), ctx, allow_insecure=True)


def transforms(ctx, work):
    """How many row transforms some work takes."""
    before = data_of(ctx).native.transforms_run
    work()
    return data_of(ctx).native.transforms_run - before


def textbook(sk):
    params = sk.params
    return Scheme(
        params.scheme, params.t, params.m, params.q, sk.coefficients(), field=params.field, seed=0
    )


def draw_primes(m, *size_lists):
    """Distinct primes that suit the m-th ring: a list for each list of sizes."""
    supply = PrimeSupply(Ring(m).prime_step, 1)
    return [[supply.take_at_least(bits) for bits in sizes] for sizes in size_lists]


def random_residues(seed, primes, n):
    """Uniform rows, but for a share of the extremes 0 and q - 1 that the seed picks."""
    random = np.random.default_rng(seed)
    share = random.choice([0, 0.5, 1])
    rows = []
    for q in primes:
        extremes = random.choice(np.array([0, q - 1, q - 1], dtype=np.uint64), n)
        rows.append(
            np.where(random.random(n) < share, extremes, random.integers(0, q, n, "uint64"))
        )
    return np.array(rows)


def random_message(seed, t, n):
    return np.random.default_rng(seed).integers(-((t - 1) // 2), t // 2, n, endpoint=True)


def run_program(program, *values):
    """Make keys, encrypt, run and decrypt."""
    ctx, sk = program.plan.keygen()
    return sk.decrypt(program(*(ctx.encrypt(x, input=i) for i, x in enumerate(values))))
