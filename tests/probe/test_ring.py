"""Transforms, row arithmetic and base conversion, against big integers.

The rings are X^n + 1 on either side of the vector kernels' least size, and others whose rows are
short, whole vectors, or ragged. Coefficients are in the powerful basis.
"""

import functools
import math
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cyclotome import _probe
from cyclotome.reference import polynomial as poly
from cyclotome.reference.primes import factorize
from cyclotome.reference.rings import Ring
from support import draw_primes, random_residues, seeds

# Each size at which the kernels change their way, and its neighbours.
EDGES = [20, 46, 47, 48, 49, 50, 51, 60]
rings = st.sampled_from([8, 15, 64, 256, 512, 143, 255, 323])
sizes = st.lists(st.sampled_from(EDGES) | st.integers(14, 50), min_size=1, max_size=7)
fast_sizes = st.lists(st.sampled_from([30, 49, 50]), min_size=1, max_size=20)


make_base = _probe.make_base


def units(m):
    return [k for k in range(m) if math.gcd(k, m) == 1]


def random_poly(seed, primes, m):
    """Residues, and the centred integers that they stand for."""
    residues = random_residues(seed, primes, len(units(m)))
    return residues, poly.from_residues(residues, primes)


def embedding(m):
    """The powerful basis at each complex primitive root, a row for each."""
    return np.exp(2j * math.pi * (np.outer(units(m), Ring(m).degrees()) % m) / m)


def crt_sum(x, primes):
    """x modulo the primes' product, by the Chinese remainder theorem without its last reduction."""
    q = math.prod(primes)
    return sum(x * pow(q // p, -1, p) % p * (q // p) for p in primes)


def clear_of_tie(fraction):
    return abs(fraction % 1 - Fraction(1, 2)) > 2**-40


# Dense matrices, Rader's with each count of layers, Bluestein's for a prime and for a power, powers
# of two in columns and in lines, and stages that are joined, short, or not whole vectors wide.
SHAPES = [5, 8, 10, 12, 21, 27, 45, 64, 105, 127, 243, 257, 384, 511, 683, 768, 771, 1155, 2047]
SHAPES += [4097, 4369, 5050, 28679]


@pytest.mark.parametrize("m", SHAPES)
def test_the_transform_evaluates_at_the_powers_of_the_smallest_roots(m):
    (primes,) = draw_primes(m, [20, 41, 47, 50, 60])
    base, degrees = make_base(m, primes), Ring(m).degrees()
    for seed in range(3):
        residues = random_residues(seed, primes, len(degrees))
        transformed = base.forward(residues)
        assert np.array_equal(base.inverse(transformed), residues)
        for q, row, evaluations in zip(primes, residues.astype(object), transformed, strict=True):
            z = root_of_unity(m, q)
            for k in units(m)[seed :: 1 + m // 8]:
                assert evaluations[base.position(k)] == row @ z[degrees * k % m] % q


@functools.cache
def root_of_unity(m, q):
    """The powers of the z for which each z^(m / m_i) is the smallest root of its order."""
    z = 1
    for p, power in factorize(m):
        candidates = (pow(g, (q - 1) // power, q) for g in range(2, q))
        root = next(w for w in candidates if pow(w, power // p, q) != 1)
        z = z * pow(min(pow(root, k, q) for k in units(power)), pow(m // power, -1, power), q) % q
    return np.array([pow(z, i, q) for i in range(m)], dtype=object)


@pytest.mark.parametrize("m", [16, 15, 30, 105, 360, 1155])
def test_the_two_bases_hold_the_same_polynomial(m):
    (primes,) = draw_primes(m, [30, 60])
    residues, whole = random_poly(1, primes, m)
    powerful = poly.to_residues(Ring(m).to_powerful(whole), primes)
    assert np.array_equal(make_base(m, primes).from_power_basis(residues), powerful)
    assert np.array_equal(make_base(m, primes).to_power_basis(powerful), residues)


@pytest.mark.parametrize("log_n", range(2, 18))
def test_transforms_of_every_size_multiply_sparse_polynomials(log_n):
    n = 2**log_n
    (primes,) = draw_primes(2 * n, [30, *EDGES[1:]])
    base = make_base(2 * n, primes)
    moduli = np.array(primes, dtype=np.uint64)[:, None]
    binomial = np.zeros((len(primes), n), dtype=np.uint64)
    binomial[:, [0, 3]] = 1
    largest = np.repeat(moduli - np.uint64(1), n, axis=1)
    for a in [largest, *(random_residues(seed, primes, n) for seed in range(3))]:
        shifted = np.concatenate([moduli - a[:, -3:], a[:, :-3]], axis=1)  # times X^3
        product = base.product_sum([(base.forward(a), base.forward(binomial))])
        assert np.array_equal(base.inverse(product), (a + shifted) % moduli)
        assert np.array_equal(base.forward(base.inverse(a)), a)


@given(rings, sizes, seeds)
def test_products_match_big_integers(m, sizes, seed):
    (primes,) = draw_primes(m, sizes)
    base = make_base(m, primes)
    (a, whole_a), (b, whole_b) = (random_poly(seed + i, primes, m) for i in range(2))
    factors = tuple(base.forward(base.from_power_basis(x)) for x in (a, b))
    product = base.to_power_basis(base.inverse(base.product_sum([factors])))
    assert np.array_equal(product, poly.to_residues(poly.multiply(whole_a, whole_b, m), primes))


@pytest.mark.parametrize("count", [1, 2, 15, 16, 31, 300])
@pytest.mark.parametrize("seed", range(3))
def test_long_sums_do_not_overflow(count, seed):
    (primes,) = draw_primes(256, [12, 49, 50, 60])
    base = make_base(256, primes)
    moduli = np.array(primes, dtype=object)[:, None]
    largest = np.repeat(moduli - 1, 128, axis=1).astype(np.uint64)
    rows = [random_residues(seed * i, primes, 128) if seed else largest for i in range(count + 1)]
    whole = [row.astype(object) for row in rows]
    products = sum(whole[i] * whole[i + 1] for i in range(count))
    assert (
        base.product_sum([(rows[i], rows[i + 1]) for i in range(count)]) == products % moduli
    ).all()
    assert (base.weighted_sum([(-1, row) for row in rows]) == -sum(whole) % moduli).all()


@given(
    rings, sizes, seeds, st.lists(st.integers(-1, 1) | st.integers(-(2**63), 2**63 - 1), max_size=3)
)
def test_weighted_sums(m, sizes, seed, weights):
    (primes,) = draw_primes(m, sizes)
    terms = [
        (weight, random_poly(seed + i, primes, m)[0]) for i, weight in enumerate([1, *weights])
    ]
    expected = sum(weight * rows.astype(object) for weight, rows in terms)
    moduli = np.array(primes, dtype=object)[:, None]
    assert (make_base(m, primes).weighted_sum(terms) == expected % moduli).all()


@given(rings, sizes, seeds, st.data())
def test_automorphisms(m, sizes, seed, data):
    (primes,) = draw_primes(m, sizes)
    residues, whole = random_poly(seed, primes, m)
    k = data.draw(st.sampled_from(units(m)))
    expected = poly.to_residues(poly.automorphism(whole, k, m), primes)
    base = make_base(m, primes)
    image = base.automorphism(base.from_power_basis(residues), k)
    assert np.array_equal(base.to_power_basis(image), expected)


@given(rings, sizes | fast_sizes, sizes | fast_sizes, seeds)
def test_exact_extension_keeps_the_centred_integer(m, from_sizes, to_sizes, seed):
    old, new = draw_primes(m, from_sizes, to_sizes)
    residues, whole = random_poly(seed, old, m)
    target = new + old[:1]
    extended = make_base(m, old).extend(residues, make_base(m, target))
    clear = [clear_of_tie(Fraction(x, math.prod(old))) for x in whole]
    assert np.array_equal(extended[:, clear], poly.to_residues(whole, target)[:, clear])


@pytest.mark.parametrize("bits", [49, 60])
def test_at_a_tie_the_extension_gives_one_of_the_two_nearest_integers(bits):
    old, new = draw_primes(256, [bits] * 3, [49] * 5)
    q = math.prod(old)
    whole = [sign * (q // 2 - k) for sign in (1, -1) for k in range(64)]
    extended = make_base(256, old).extend(poly.to_residues(whole, old), make_base(256, new))
    for x, result in zip(whole, poly.from_residues(extended, new), strict=True):
        assert result in (x, x - q if x > 0 else x + q)


@given(rings, sizes | fast_sizes, sizes, seeds)
def test_approximate_extension_is_the_sum_of_the_crt_terms(m, from_sizes, to_sizes, seed):
    old, new = draw_primes(m, from_sizes, to_sizes)
    residues, whole = random_poly(seed, old, m)
    sums = [crt_sum(x, old) for x in whole]
    extended = make_base(m, old).extend(residues, make_base(m, new), "fast")
    assert np.array_equal(extended, poly.to_residues(sums, new))


@given(
    rings, st.tuples(*[sizes | st.just([])] * 3), seeds, st.just(1) | st.integers(-(2**60), 2**60)
)
def test_switching_between_any_two_bases_rounds_exactly(m, size_lists, seed, multiplier):
    lost, kept, gained = draw_primes(m, *size_lists)
    if not (lost + kept and kept + gained):
        return
    old, new = lost + kept, gained + kept
    residues, whole = random_poly(seed, old, m)
    exact = [Fraction(x * multiplier * math.prod(gained), math.prod(lost)) for x in whole]
    result = make_base(m, old).rescale(residues, make_base(m, new), multiplier)
    clear = [clear_of_tie(x) for x in exact]
    assert np.array_equal(
        result[:, clear], poly.to_residues([round(x) for x in exact], new)[:, clear]
    )


@given(rings, sizes | fast_sizes, sizes, seeds, st.sampled_from([2**8, 2**32, 2**40 - 213]))
def test_the_small_montgomery_reduction_is_behz_algorithm_2(m, from_sizes, to_sizes, seed, small):
    old, new = draw_primes(m, from_sizes, to_sizes)
    residues, whole = random_poly(seed, old, m)
    q = math.prod(old)
    converted = [crt_sum(small * x, old) for x in whole]
    overflows = poly.centre([y * pow(q, -1, small) for y in converted], small)
    reduced = [(y - v * q) // small for y, v in zip(converted, overflows, strict=True)]
    assert all((r - x) % q == 0 for r, x in zip(reduced, whole, strict=True))
    assert all(-q <= 2 * r <= q + 2 * len(old) * q // small for r in reduced)
    extended = make_base(m, old).extend(residues, make_base(m, new), "montgomery", small)
    assert np.array_equal(extended, poly.to_residues(reduced, new))


@given(rings, sizes | fast_sizes, sizes, seeds)
def test_shenoy_kumaresan_is_exact_up_to_a_quarter_of_the_base(m, from_sizes, to_sizes, seed):
    old, new = draw_primes(m, [*from_sizes, 20], to_sizes)
    quarter = math.prod(old) // 4
    whole = [quarter, -quarter, *(x // 2 for x in random_poly(seed, old, m)[1][2:])]
    residues = poly.to_residues(whole, old)
    extended = make_base(m, old).extend(residues, make_base(m, new), "shenoy-kumaresan")
    assert np.array_equal(extended, poly.to_residues(whole, new))


@given(rings, sizes | fast_sizes, sizes, seeds, st.integers(2, 2**60))
def test_the_rns_floor_falls_short_by_the_fast_conversion_s_overflow(m, lost, kept, seed, t):
    lost, kept = draw_primes(m, lost, kept)
    residues, whole = random_poly(seed, lost + kept, m)
    q = math.prod(lost)
    floors = [t * x // q - crt_sum(t * x, lost) // q for x in whole]
    result = make_base(m, lost + kept).rescale(residues, make_base(m, kept), t, "fast")
    assert np.array_equal(result, poly.to_residues(floors, kept))


@given(rings, seeds)
def test_the_canonical_norm_is_the_largest_value_at_a_primitive_root(m, seed):
    a = np.random.default_rng(seed).integers(-(2**59), 2**59, len(units(m)))
    expected = np.abs(embedding(m) @ a.astype(float)).max()
    assert make_base(m, []).canonical_norm(a.tolist()) == pytest.approx(expected, rel=1e-10)


@pytest.mark.parametrize(("m", "variance"), [(15, 15), (16, 8), (9, 9), (30, 15), (36, 18)])
def test_errors_are_spherical_in_the_canonical_embedding(m, variance):
    base = make_base(m, [])
    errors = np.array([base.sample_error([seed, 0, 0, 0]) for seed in range(4000)])
    values = errors @ embedding(m).T
    covariance = values.T @ values.conj() / len(errors)
    assert np.abs(covariance / (3.19**2 * variance) - np.eye(len(covariance))).max() < 0.1


@pytest.mark.parametrize("m", [5, 9, 15, 16, 20, 30, 81, 105, 360])
def test_the_noise_constants_of_a_ring_are_true_bounds(m):
    ring, values = Ring(m), embedding(m)
    largest_coefficient = np.abs(np.linalg.inv(values)).sum(axis=1).max()
    assert largest_coefficient == pytest.approx(ring.coefficient_ratio)
    assert ring.n + np.abs((values**2).sum(axis=1)).max() == pytest.approx(ring.root_variance)
    turns = np.exp(1j * np.linspace(0, math.pi, 200))[:, None, None]
    assert np.abs((values * turns).real).sum(axis=2).max() <= ring.largest_norm
    products = [ring.to_powerful([0] * j + [1]) for j in range(m)]
    terms = sum(np.abs(products[(i + j) % m]) for i in ring.degrees() for j in ring.degrees())
    assert terms.max() <= ring.n * ring.spread


def test_bad_arguments_are_errors():
    base = make_base(16, [17, 97])
    with pytest.raises(ValueError, match="shaped"):
        base.forward(np.zeros((2, 4), dtype=np.uint64))
    with pytest.raises(ValueError, match="below its prime"):
        base.forward(np.full((2, 8), 17, dtype=np.uint64))
    with pytest.raises(ValueError, match="one ring"):
        base.extend(np.zeros((2, 8), dtype=np.uint64), make_base(32, [193]))
    for primes in ([19], [17 * 97], [17, 17]):
        with pytest.raises(ValueError, match="prime"):
            make_base(16, primes)
    with pytest.raises(TypeError):
        _probe.Base.__new__(_probe.Base)
