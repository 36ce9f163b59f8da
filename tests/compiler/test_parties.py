"""Parameters, plans and programs for several parties. An ordinary key pair runs them too."""

import numpy as np
import pytest

import cyclotome as cy
from cyclotome import reference
from cyclotome._base.facade import data_of
from support import run_program

MAKERS = {
    "bfv": lambda **options: cy.Params.bfv(65537, 2, **options),
    "bgv": lambda **options: cy.Params.bgv(65537, 2, **options),
    "ckks": lambda **options: cy.Params.ckks(2, **options),
    "compile": lambda **options: cy.compile(np.sum, cy.Input(4, 0, 9), **options).plan.params,
    "plan": lambda **options: cy.plan(np.sum, cy.Input(4, 0, 9), **options).params,
}
REALS = cy.Input(8, -1, 1, dtype=float)


@pytest.mark.parametrize("make", MAKERS.values(), ids=MAKERS)
def test_the_options_are_kept_shown_and_stored(make):
    params = make(parties=5, threshold=3)
    assert (params.parties, params.threshold) == (5, 3)
    assert "parties=5 threshold=3" in repr(params)
    assert "3 of 5 parties" in params._repr_html_()
    assert cy.loads(cy.dumps(params)) == params != make(parties=5)
    assert make(parties=5) == make(parties=5, threshold=5)
    assert params.log_q > make().log_q + 40


@pytest.mark.parametrize("make", MAKERS.values(), ids=MAKERS)
def test_one_party_is_stored_as_if_there_were_no_such_option(make):
    params = make(parties=1, threshold=1)
    assert (params.parties, params.threshold) == (1, 1)
    assert cy.dumps(params) == cy.dumps(make())
    assert b"parties" not in cy.dumps(params)


def test_a_threshold_that_was_never_given_follows_the_parties():
    assert MAKERS["bfv"](parties=3).replace(parties=7).threshold == 7
    assert MAKERS["bfv"](parties=3, threshold=2).replace(parties=7).threshold == 2


@pytest.mark.parametrize("make", MAKERS.values(), ids=MAKERS)
@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"parties": 0}, "parties=0 is out of range: give a value from 1 to 100"),
        ({"parties": 101}, "parties=101 is out of range"),
        ({"parties": 2.5}, "parties must be an integer"),
        ({"parties": None}, "parties must be an integer"),
        ({"parties": 3, "threshold": 0}, "threshold=0 is out of range"),
        ({"parties": 3, "threshold": 4}, "from 1 to parties=3"),
        ({"threshold": 2}, "from 1 to parties=1"),
    ],
)
def test_bad_counts_are_refused(make, options, message):
    with pytest.raises(cy.ParameterError, match=message):
        make(**options)


@pytest.mark.parametrize(
    ("scheme", "options", "message"),
    [
        ("bfv", {"bootstrap": "thin"}, "no bootstraps: those need a sparse secret"),
        ("bgv", {"bootstrap": "full"}, "no bootstraps"),
        ("ckks", {"bootstrap": True}, "no bootstraps"),
        ("bgv", {"noise_model": "expansion"}, "only estimates the noise"),
        ("ckks", {"q_bits": [60, 60, 60]}, "need larger scales"),
    ],
)
def test_what_several_parties_cannot_have_is_refused(scheme, options, message):
    with pytest.raises(cy.ParameterError, match=message):
        MAKERS[scheme](parties=2, **options)


@pytest.mark.parametrize("verb", [cy.compile, cy.plan])
@pytest.mark.parametrize(
    ("given", "step", "tolerance"),
    [
        (cy.Input(4, modulus=65537), lambda x: x * x + 1, None),
        (cy.Input(4, 0, 0.5, dtype=float), lambda x: x * x, 1e-3),
    ],
)
def test_a_function_that_needs_bootstraps_is_refused(verb, given, step, tolerance):
    def deep(x):
        for _ in range(100):
            x = step(x)
        return x

    with pytest.raises(cy.ParameterError, match=r"needs bootstraps\. Keys that several parties"):
        verb(deep, given, tolerance=tolerance, parties=3)


@pytest.mark.parametrize(
    ("scheme", "parties", "depth", "options"),
    [
        ("bfv", 2, 0, {}),
        ("bgv", 3, 1, {}),
        ("bgv", 50, 2, {"n": 16384}),
        ("bfv", 100, 2, {"key_switching": cy.BV(17)}),
    ],
)
def test_the_reference_chooses_the_same(scheme, parties, depth, options):
    ours = getattr(cy.Params, scheme)(65537, depth, parties=parties, **options)
    theirs = reference.choose_params(scheme, 65537, depth, parties=parties, **options)
    assert (ours.n, ours.q, ours.p) == (theirs.n, theirs.q, theirs.p)


@pytest.mark.parametrize(
    ("function", "given", "tolerance"),
    [
        (lambda x: (x @ x) * x, cy.Input(8, -(10**9), 10**9), None),
        (lambda x: (x / 3 + x * x).sum(), REALS, 1e-9),
        (lambda x: np.tanh(x * 2), REALS, 1e-3),
        (lambda x: x.mean(), cy.Input(8, 1000, 9000, dtype=float), 5.0),
    ],
)
def test_a_stored_program_keeps_its_tolerance(function, given, tolerance):
    program = cy.compile(function, given, tolerance=tolerance, parties=100, security=None)
    values = np.linspace(given.low, given.high, 8).astype(float if tolerance else np.int64)
    expected = function(values if tolerance else values.astype(object))
    found = run_program(cy.loads(cy.dumps(program), allow_insecure=True), values)
    assert np.abs(found - expected).max() <= (tolerance or 0)


def test_a_plan_for_reals_keeps_its_tolerance():
    def function(x):
        return (x * x / 3).sum()

    ctx, sk = cy.plan(function, REALS, tolerance=1e-5, parties=3, security=None).keygen()
    values = np.linspace(-1, 1, 8)
    y = cy.loads(cy.dumps(function(ctx.encrypt(values))), ctx)
    assert abs(sk.decrypt(y) - function(values)) <= y.error_bound <= 1e-5


def test_a_sum_of_reals_needs_no_precise_constants():
    """Only the scale grows for the cap. A plain factor is as coarse as for one party."""
    one, several = (
        cy.compile(lambda x: x / 3, REALS, tolerance=1e-4, parties=parties).plan.params
        for parties in (1, 3)
    )
    assert 45 < several.log_q - one.log_q < 65


@pytest.mark.parametrize(
    ("function", "tolerance", "reach"),
    [
        (lambda x: x * x / 3, 1e-3, 1),
        (lambda x: 1 / (x + 1.01), 1e-3, 1),
        (lambda x: np.maximum(x, 0), 1e-2, 0.05),
        (lambda x: np.where(x > 0, x + 50, x), 1e-3, 1e-3),  # at ties
    ],
)
def test_the_noise_of_a_result_is_below_the_cap(function, tolerance, reach):
    """Two runs on the same values differ by their noise alone."""
    given = cy.Input(64, -1, 1, dtype=float)
    program = cy.compile(function, given, tolerance=tolerance, parties=3, security=None)
    ctx, sk = program.plan.keygen(insecure_seed=0)
    runs = (program(ctx.encrypt(np.linspace(-reach, reach, 64))) for _ in range(2))
    engine = data_of(ctx).native.unguarded()
    difference = engine.add(*(data_of(y).ciphertexts()[0].native for y in runs), True)
    noise = np.abs(data_of(sk).native.raw_slots(difference)).max()
    cap = tolerance / 2.2 / engine.parameters.noise_weight
    assert cap / 2**14 < noise < cap
