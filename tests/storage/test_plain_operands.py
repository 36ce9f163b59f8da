"""With the query, the reply and the context, nobody reads a plain operand."""

import json
import operator
import pickle
import threading

import numpy as np
import pytest
from hypothesis import given, reject, settings
from hypothesis import strategies as st

import cyclotome as cy
from support import SCHEMES, ciphertexts, context_of, make_params
from support.frames import split
from support.programs import integers, programs

T, N = 65537, 64
WEIGHTS = np.arange(N) % 7 + 1


@pytest.fixture(scope="module", params=SCHEMES)
def keys(request):
    return cy.keygen(make_params(request.param, T, 3, n=N, security=None))


def hop(x):
    return cy.loads(cy.dumps(x), context_of(x))


def second_part(x):
    return ciphertexts(x)[0].residues()[1]


def differ(a, b):
    return a.shape != b.shape or np.mean(a == b) < 0.1


SENDS = {
    "dumps": hop,
    "pickle": lambda x: pickle.loads(pickle.dumps(x)),
    "compact": lambda x: x.compact(),
}
ON_BOTH_TYPES = {
    "vector": lambda x: x * WEIGHTS,
    "scalar": lambda x: 1234 * x,
    "sum": lambda x: x + WEIGHTS,
    "difference": lambda x: 77 - x,
    "later steps": lambda x: -((x * 3) * x + x),
    "polyval": lambda x: cy.polyval([1, 2, 3], x),
    "inner product": lambda x: cy.inner_product([x, x], [x, 5]),
    "product": lambda x: cy.product([x + 1, x]),
}
ON_ARRAYS = {
    "matrix": lambda x: x @ np.outer(WEIGHTS, WEIGHTS),
    "matrix on the left": lambda x: WEIGHTS @ x,
    "view": lambda x: (x * WEIGHTS)[::-1].reshape(2, -1),
    "stack": lambda x: np.stack([x + 3, x]),
    "lookup": lambda x: cy.lookup([5, 9], x),
    "less": lambda x: cy.less(x, 1),
    "where": lambda x: cy.where(x, 5, 9),
}
ON_CIPHERTEXTS = {
    "plaintext": lambda x: x * context_of(x).encode_slots(WEIGHTS),
    "linear map": lambda x: x.linear_map({1: WEIGHTS, 5: 2}),
    "rotation": lambda x: (x * WEIGHTS).rotate_many([1])[0].mod_switch(),
    "tensor": lambda x: x.tensor(x * WEIGHTS),
}
CASES = [
    *(pytest.param(True, f, id=f"array {k}") for k, f in (ON_BOTH_TYPES | ON_ARRAYS).items()),
    *(pytest.param(False, f, id=k) for k, f in (ON_BOTH_TYPES | ON_CIPHERTEXTS).items()),
]


@pytest.mark.parametrize("send", SENDS.values(), ids=SENDS)
@pytest.mark.parametrize(("is_array", "function"), CASES)
def test_a_right_guess_does_not_give_the_same_reply(keys, send, is_array, function):
    ctx, sk = keys
    bits = np.arange(N) % 2
    query = hop(ctx.encrypt(bits, range=(0, 1)) if is_array else ctx.encrypt_slots(bits))
    reply, guess = send(function(query)), function(query)
    assert np.array_equal(sk.decrypt(reply), sk.decrypt(guess))
    assert differ(second_part(reply), second_part(guess))
    assert differ(second_part(reply), second_part(send(guess)))
    assert len(ciphertexts(reply)[0].residues()) == 2


def test_a_division_gives_the_weight_only_before_the_value_is_stored(keys):
    ctx, _ = keys
    x = ctx.encrypt_slots([1])

    def quotients(y):
        q = x.moduli[0]
        pairs = zip(second_part(x)[0].tolist(), second_part(y)[0].tolist(), strict=True)
        return {b * pow(a, -1, q) % q for a, b in pairs}

    assert quotients(x * 1234) == {1234}
    assert len(quotients(hop(x * 1234))) == N


def test_the_header_and_the_bound_tell_only_a_power_of_two(keys):
    ctx, _ = keys
    bit = ctx.encrypt([1], range=(0, 1))

    def public(reply):
        return json.loads(split(cy.dumps(reply))[1][0]), hop(reply).noise_bound

    assert hop(bit * 1234 + 77).range == (0, 2047)
    assert hop(77 - bit * 1234).range == (-2048, 127)
    for finish in (lambda y: y, cy.EncryptedArray.compact, cy.EncryptedArray.rerandomize):
        assert public(finish(bit * 1234 + 77)) == public(finish(bit * 1240 + 3))
        assert finish(bit * 1234 + 77).range in [(77, 1311), (0, 2047)]
    assert len({hop(bit * weight).noise_bound for weight in range(1024, 2048, 50)}) <= 2


@pytest.mark.parametrize("is_array", [True, False])
def test_a_value_has_one_outgoing_form_and_hops_add_nothing(keys, is_array):
    ctx, _ = keys
    y = (ctx.encrypt([1, 2, 3], range=(0, 3)) if is_array else ctx.encrypt_slots([1])) * [5, 6, 7]
    stored = []
    threads = [threading.Thread(target=lambda: stored.append(cy.dumps(y))) for _ in range(4)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert {*stored, cy.dumps(hop(hop(y)))} == {cy.dumps(y)}
    assert cy.dumps(y.compact()) == cy.dumps(y.compact()) == cy.dumps(hop(y.compact()))


def test_a_value_with_no_plain_operand_is_stored_as_it_is(keys):
    ctx, _ = keys
    y = ctx.encrypt(np.arange(N) % 3, range=(0, 2)) ** 2
    assert hop(y).range == (0, 4)
    assert np.array_equal(second_part(hop(y)), second_part(y))


def test_a_range_is_not_rounded_past_what_t_holds(keys):
    ctx, sk = keys
    y = hop(ctx.encrypt([1], range=(-1, 1)) * 32768)
    assert (y.range, sk.decrypt(y).tolist()) == ((-32768, 32768), [32768])


@settings(max_examples=30)
@given(program=programs(3), seed=st.integers(0, 99), stored_step=st.integers(0, 2))
def test_a_planned_function_may_be_stored_halfway(program, seed, stored_step):
    inputs = [cy.Input(shape, -3, 3) for shape in program.input_shapes]
    if len(program.steps) <= stored_step:
        reject()
    ctx, sk = cy.plan(lambda *xs: program(*xs)[-1], *inputs, security=None).keygen()
    plain = [integers(seed + i, x.shape) for i, x in enumerate(inputs)]
    values = [ctx.encrypt(x, input=i) for i, x in enumerate(plain)]
    for i, (_, step) in enumerate(program.steps):
        values.append(hop(step(values)) if i == stored_step else step(values))
    assert sk.decrypt(hop(values[-1].compact())).tolist() == program(*plain)[-1].tolist()


def test_the_blocks_of_a_reply_do_not_show_which_met_the_larger_entries(keys):
    ctx, _ = keys
    x = ctx.encrypt(np.ones(3 * N), range=(0, 1))
    reply = hop(x * np.repeat([1, 30000, 200], N))
    assert len({block.noise_bound for block in ciphertexts(reply)}) == 1


@pytest.mark.parametrize(
    "function",
    [
        lambda x, send: send(x * 3) ** 3,
        lambda x, send: send(x * 1000 + 1) ** 4,
        lambda x, send: cy.polyval([1, -2, 0, 3], send(x - 5)),
    ],
)
def test_a_plan_has_the_noise_budget_for_a_stored_factor(function):
    ctx, sk = cy.plan(lambda x: function(x, operator.pos), cy.Input(3, 0, 9)).keygen()
    plain = np.array([0, 4, 9], dtype=object)
    want = function(ctx.encrypt(plain), operator.pos)
    assert np.array_equal(sk.decrypt(function(ctx.encrypt(plain), hop)), sk.decrypt(want))


def test_an_encrypted_threshold_leaves_no_trace_in_the_header(keys):
    ctx, _ = keys
    x = ctx.encrypt([2], range=(0, 3))
    replies = [cy.less(x, ctx.encrypt(k, range=(0, 3))) for k in range(4)]
    assert len({(split(cy.dumps(y))[1][0], hop(y).noise_bound) for y in replies}) == 1
