"""What messages and shares give away, measured on their bytes."""

import copy
import functools
import itertools
import math
import struct
from fractions import Fraction

import numpy as np
import pytest
from scipy import stats

import cyclotome as cy
from cyclotome import _core, multiparty
from cyclotome._base.facade import data_of
from support.frames import with_bytes
from support.joint import centred, coefficients, crt, unpack
from support.multiparty import (
    ALL_SCHEMES,
    Envelope,
    exchange,
    forged,
    new_parties,
    toy_params,
    toy_run,
)

FLOOD_BITS = 40


class Shares:
    """Those of one ciphertext, as polynomials with integer coefficients."""

    def __init__(self, run, y):
        self.run, self.y = run, y
        describe = _core.describe_share if y.params.t else _core.describe_ckks_share
        self.primes, _ = describe(data_of(run.ctx).native, data_of(y).native, False)
        self.modulus = math.prod(self.primes)

    def of(self, party, quorum):
        data = Envelope.of(self.run.parties[party].share(self.y, quorum)).records[-1]
        rows = unpack(data, self.primes, self.y.params.n)
        return crt(map(coefficients, rows, self.primes), self.primes)

    def total(self, quorum):
        return sum(self.of(party, quorum) for party in quorum)

    def size(self, polynomial):
        """Its largest coefficient, as a fraction of the modulus."""
        return np.abs(centred(polynomial, self.modulus)).max() / self.modulus


def zeros_and_cap(run):
    """Return a compact encryption of zeros, and the cap on its noise's coefficients."""
    y = run.ctx.encrypt_slots([0]).compact()
    if y.params.t:
        return y, 2 ** (y.noise_bound + y.noise_budget)
    params, x = data_of(y.params).native, data_of(y).native
    largest = params.tolerance  # of the errors that the guard admits
    with_error = functools.partial(data_of(y).engine.unguarded().with_bounds, x, x.magnitude)
    while with_error(largest, True).error_bound > params.tolerance:
        largest *= 0.99
    return y, largest * params.levels[x.level].scale[0] / params.noise_weight


def flood_of(run, y):
    """With a threshold of 1, a share of zeros and c0 add up to the noise and one flood."""
    shares = Shares(run, y)
    first_part = crt(y.residues()[0].astype(object), y.moduli)
    assert set(shares.primes) <= set(y.moduli)
    return centred(first_part + shares.of(0, [0]), shares.modulus).astype(float)


@pytest.mark.parametrize("scheme", ALL_SCHEMES)
def test_a_flood_is_uniform_and_far_above_the_cap(scheme):
    run = toy_run(scheme, 2, 1, n=64)
    values = [zeros_and_cap(run) for _ in range(16)]
    floods = np.concatenate([flood_of(run, y) for y, _ in values])
    largest, cap = np.abs(floods).max(), values[0][1]
    assert FLOOD_BITS - 0.05 < math.log2(largest / cap) < FLOOD_BITS + 2.01
    assert stats.kstest(floods / largest, stats.uniform(-1, 2).cdf).pvalue > 1e-6
    assert len(set(floods)) == len(floods)


def test_a_ciphertext_that_claims_no_noise_gets_as_large_a_flood(scheme):
    run = toy_run(scheme, 2, 1, n=64)
    y, _ = zeros_and_cap(run)
    modest = cy.loads(with_bytes(cy.dumps(y), 1, 48, struct.pack("<d", 0)), run.ctx)
    assert modest.noise_bound == 0 < y.noise_bound
    honest, claimed = flood_of(run, y), flood_of(run, modest)
    assert 1 / 2 < np.abs(claimed).max() / np.abs(honest).max() < 2
    assert not set(honest) & set(claimed)


def lagrange_weight(party, quorum):
    return math.prod(Fraction(other + 1, other - party) for other in quorum if other != party)


@pytest.mark.parametrize("scheme", ALL_SCHEMES)
def test_under_many_quorums_only_the_whole_sums_are_close(scheme):
    """Without masks, a share over its weight is the party's k * c1 plus a small flood."""
    run = toy_run(scheme, 5, 3, n=32)
    shares = Shares(run, run.ctx.encrypt_slots([1]))
    quorums = list(itertools.combinations(range(5), 3))
    given = {(i, quorum): shares.of(i, quorum) for quorum in quorums for i in quorum}

    def size_of(*terms):
        """That of a sum of the parties' k * c1 with rational factors, cleared of fractions."""
        factors = [factor / lagrange_weight(*share) for factor, share in terms]
        scale = math.lcm(*(x.denominator for x in factors))
        pairs = zip(factors, terms, strict=True)
        return shares.size(sum(int(x * scale) * given[share] for x, (_, share) in pairs))

    def whole(quorum, sign, taken_from):
        return [(sign * lagrange_weight(i, quorum), (i, taken_from(i))) for i in quorum]

    for a, b in itertools.permutations(quorums, 2):
        reference = whole(b, -1, lambda _, b=b: b)
        assert 0 < size_of(*reference, *whole(a, 1, lambda _, a=a: a)) < 2**-10
        for party in set(a) & set(b):
            assert size_of((1, (party, a)), (-1, (party, b))) > 1 / 8
            mixed = whole(a, 1, lambda i, a=a, b=b, party=party: b if i == party else a)
            assert size_of(*reference, *mixed) > 1 / 8

    # All shares but one of each quorum are uniform, and so is any combination of them.
    partial = np.array([given[i, quorum] for quorum in quorums for i in quorum[1:]])
    weights = np.random.default_rng(0).integers(-3, 4, (100, len(partial))).astype(object)
    sums = np.vstack([partial, weights @ partial]) % shares.modulus / shares.modulus
    assert stats.kstest(sums.astype(float).ravel(), "uniform").pvalue > 1e-6


def test_shares_that_lack_one_give_nothing(scheme):
    run = toy_run(scheme, 5, 3)
    y = run.ctx.encrypt_slots([11, -4])
    first, *rest = run.shares(y, [0, 1, 2])
    blank = forged(first, -1, lambda x: bytes(len(x)))
    expected = np.pad([11, -4], (0, 14))
    assert np.count_nonzero(multiparty.combine(y, [blank, *rest]) == expected) <= 2


def test_a_relay_sees_no_shamir_share():
    run = toy_run("bgv", 5, 3)
    members, relayed = [data_of(x).member.value for x in run.parties], b"".join(run.messages)
    for dealer, message in zip(members, run.messages[10:], strict=True):
        dealt = dealer.roster.setup.deal(dealer.index, dealer.secret, dealer.pair_keys)
        records = Envelope.of(message).records[2:]
        assert {i for i, x in enumerate(records) if x} == dealt.keys()
        assert len(dealt) == 5 - 3
        for receiver, plain in dealt.items():
            assert plain[:16] not in relayed
            assert members[receiver].decrypt_from(dealer.index, records[receiver]) == plain
            for other in set(members) - {dealer, members[receiver]}:
                with pytest.raises(cy.FormatError):
                    other.decrypt_from(dealer.index, records[receiver])


def test_a_party_from_an_old_file_has_unrelated_secrets_if_another_was_replaced():
    committee = multiparty.Committee(toy_params("bfv", 2, 2, n=64), rotations=[])
    party, secrets = multiparty.Party(committee, 0), []
    for restored in (copy.copy(party), copy.copy(party)):
        restored.finish(exchange([restored, new_parties(committee)[1]], committee.rounds))
        q = toy_params("bfv", 2, 2, n=64).q[0]
        (row,) = unpack(data_of(restored).finished.key_share, [q], 64)
        secrets.append(centred(coefficients(row, q), q))
    assert all(set(x) == {-1, 0, 1} for x in secrets)  # at t = N, a key share is the secret
    assert np.count_nonzero(secrets[0] == secrets[1]) < 48
