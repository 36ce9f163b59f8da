"""With no declared range, an array gives the integers' answer or an error."""

import pickle

import numpy as np
import pytest
from sklearn.datasets import load_breast_cancer, load_diabetes
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import scale

import cyclotome as cy
from support import toy_keys
from support.frames import split

T, LARGE_T = 65537, cy.batching_prime(30)
CTX, SK = toy_keys("bfv", T, 2)
TARGETS = load_diabetes().target

WRAPPING = {
    "no arithmetic": (lambda f: f([40000]), [40000]),
    "below": (lambda f: f([-32769]), [-32769]),
    "sum": (lambda f: f(TARGETS).sum(), 67243),
    "scalar": (lambda f: f([1]) + 10**6, [10**6 + 1]),
    "multiple of t": (lambda f: f([1]) * T, [T]),
    "vector": (lambda f: [1, -T] - f([1, 2]), [0, -T - 2]),
    "product": (lambda f: f([200, 1]) * f([200, 2]), [40000, 2]),
    "power": (lambda f: f([14]) ** 4, [38416]),
    "np.prod": (lambda f: np.prod(f([40, 40, 40])), 64000),
    "matrix": (lambda f: f([100, 100]) @ [[200], [200]], [40000]),
    "concatenate": (lambda f: np.concatenate([f([1]), [100000]]), [1, 100000]),
    "stack": (lambda f: np.stack([[100000], f([1])]), [[100000], [1]]),
    "polyval": (lambda f: cy.polyval([1, 0, 1], f([200])), [40001]),
    "inner product": (lambda f: cy.inner_product([f([150]), 200], [f([150]), f([99])]), [42300]),
    "cy.product": (lambda f: cy.product([f([200]), f([-200])]), [-40000]),
}


@pytest.mark.parametrize(("compute", "right"), WRAPPING.values(), ids=WRAPPING)
def test_what_would_wrap_is_refused_and_is_right_under_a_larger_t(compute, right):
    with pytest.raises(cy.RangeError, match=r"modular=True|would do"):
        compute(CTX.encrypt)
    ctx, sk = toy_keys("bfv", LARGE_T, 3)
    assert sk.decrypt(compute(ctx.encrypt)).tolist() == right
    modular = compute(lambda values: CTX.encrypt(values, modular=True))
    assert SK.decrypt(modular, signed=False).tolist() == (np.array(right) % T).tolist()


def test_both_ends_of_what_t_holds_are_exact():
    assert SK.decrypt(CTX.encrypt([-32767, 32767]) + 1).tolist() == [-32766, 32768]
    assert SK.decrypt(-CTX.encrypt([-32768, 32768])).tolist() == [32768, -32768]


def test_the_scores_of_a_scaled_logistic_regression():
    features, labels = load_breast_cancer(return_X_y=True)
    model = LogisticRegression().fit(scale(features), labels)
    x, weights = (np.rint(100 * a).astype(int) for a in (scale(features)[:143], model.coef_[0]))
    assert np.abs(x @ weights).max() > T
    with pytest.raises(cy.RangeError):
        CTX.encrypt(x) @ weights
    ctx, sk = toy_keys("bfv", LARGE_T, 3)
    assert np.array_equal(sk.decrypt(ctx.encrypt(x) @ weights), x @ weights)


def test_a_context_made_from_a_plan_s_parameters():
    plan = cy.plan(lambda x: x * x, cy.Input(1, 0, 10**12), security=None)
    ctx, sk = cy.keygen(plan.params)
    assert sk.decrypt(ctx.encrypt([5]) ** 2).tolist() == [25]
    with pytest.raises(cy.RangeError):
        ctx.encrypt([plan.params.t // 4]) ** 2
    with pytest.raises(TypeError, match=r"plan\.keygen\(\)"):
        cy.keygen(plan)


def test_unsigned_decryption_under_a_plan():
    ctx, sk = cy.plan(lambda x: x - 5, cy.Input(1, 0, 9), security=None).keygen()
    assert sk.decrypt(ctx.encrypt([3]) - 5).tolist() == [-2]
    assert sk.decrypt(ctx.encrypt([8]) - 5, signed=False).tolist() == [3]
    with pytest.raises(cy.RangeError, match="negative"):
        sk.decrypt(ctx.encrypt([3]) - 5, signed=False)


@pytest.mark.parametrize("options", [{}, {"range": (0, 9)}], ids=str)
@pytest.mark.parametrize(
    "join", [np.add, np.multiply, np.dot, lambda x, y: np.stack([y, x]), np.subtract]
)
def test_exact_and_modular_arrays_do_not_mix(join, options):
    with pytest.raises(cy.RangeError, match="mixes an exact array with one modulo t"):
        join(CTX.encrypt([1], **options), CTX.encrypt([1], modular=True))


def test_modular_goes_with_no_range():
    with pytest.raises(cy.EncodingError, match="modular"):
        CTX.encrypt([1], range=(0, 1), modular=True)


def all_that_is_public(values):
    """What is printed, raised or stored, but for the residues."""
    x = CTX.encrypt(values)
    mixed = x + CTX.encrypt([0, 1], range=(0, 1))
    public = []
    for y in (x, x * 3 + 1, x.sum(), mixed, x.compact()):
        sent = (y, pickle.loads(pickle.dumps(y)))
        public += [repr(y), y._repr_html_(), y.range, y.noise_bound, sent[1].range]
        public += [split(cy.dumps(each))[1][0] for each in sent]
    for refused in (lambda: x * 20000, lambda: x**15, lambda: cy.less(x, 1), lambda: mixed * T):
        with pytest.raises(cy.RangeError) as error:
            refused()
        public.append(str(error.value))
    return public


def test_bounds_from_the_values_are_never_shown():
    assert all_that_is_public([2, 3]) == all_that_is_public([-4321, 1234])
    assert CTX.encrypt([2, 3]).range is None


@pytest.mark.parametrize(
    "send", [lambda x: cy.loads(cy.dumps(x), CTX), lambda x: pickle.loads(pickle.dumps(x))]
)
def test_a_stored_array_with_no_range_decrypts_and_asks_its_sender_for_one(send):
    x = send(CTX.encrypt([1, -2]) * 3)
    assert x.range == (-32768, 32768)
    assert SK.decrypt(x[::-1]).tolist() == [-6, 3]
    for use in (lambda: x + 1, lambda: x * x, x.sum, lambda: cy.less(x, 0), lambda: x @ [1, 1]):
        with pytest.raises(cy.RangeError, match=r"sender must declare.*range="):
            use()
    assert SK.decrypt(send(CTX.encrypt([200], modular=True)) ** 2).tolist() == [40000 - T]
