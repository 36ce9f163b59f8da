"""Random programs against NumPy."""

import numpy as np
import pytest
from hypothesis import given, reject, settings
from hypothesis import strategies as st

import cyclotome as cy
from support import SCHEMES, toy_keys
from support.programs import integers, programs


@pytest.mark.parametrize(("n", "t"), [(4, 17), (16, 97), (128, 257)])
@pytest.mark.parametrize("scheme", SCHEMES)
@settings(max_examples=250)
@given(program=programs(), seed=st.integers(0, 99))
def test_every_step_matches_numpy_modulo_t(scheme, n, t, program, seed):
    ctx, sk = toy_keys(scheme, t, 14, n=n, additions=2000)
    plain = [integers(seed + i, x, 0, t - 1) for i, x in enumerate(program.input_shapes)]
    results = program(*(ctx.encrypt(x, modular=True) for x in plain))
    for x, expected in zip(results, program(*plain), strict=True):
        assert x.shape == expected.shape
        assert sk.decrypt(x, signed=False).tolist() == np.asarray(expected % t).tolist()
    # A sum shows what is wrongly believed of the padding, and storing must keep what is known.
    for x in (results[-1], cy.loads(cy.dumps(results[-1]), ctx)):
        assert sk.decrypt((x + 1).sum(), signed=False) == np.sum(expected + 1) % t


@settings(max_examples=200)
@given(program=programs(3, ranged=True), seed=st.integers(0, 99), extreme=st.booleans())
def test_ranges_hold_the_exact_answer(program, seed, extreme):
    ctx, sk = toy_keys("bfv", 7681, 24, n=16)
    plain = [integers(seed + i, x, -1, 2) for i, x in enumerate(program.input_shapes)]
    if extreme:
        plain = [np.where(x > 0, 2, -1).astype(object) for x in plain]
    try:
        results = program(*(ctx.encrypt(x, range=(-1, 2)) for x in plain))
    except cy.RangeError:
        reject()
    for x, expected in zip(results, program(*plain), strict=True):
        assert sk.decrypt(x).tolist() == expected.tolist()
        assert all(x.range[0] <= value <= x.range[1] for value in expected.flat)


@pytest.mark.parametrize("scheme", SCHEMES)
@settings(max_examples=250)
@given(program=programs(), seed=st.integers(0, 99), largest=st.sampled_from([1, 3, 30, 3000]))
def test_with_no_declared_range_each_step_is_exact_or_refused(scheme, program, seed, largest):
    ctx, sk = toy_keys(scheme, 7681, 14, n=16, additions=2000)
    plain = [integers(seed + i, x, -largest, largest) for i, x in enumerate(program.input_shapes)]
    values = list(map(ctx.encrypt, plain))
    for (_, step), expected in zip(program.steps, program(*plain), strict=True):
        try:
            values.append(step(values))
        except cy.RangeError:
            assert largest > 1 or len(values) > len(plain)  # no single step makes so much of ones
            return
        assert sk.decrypt(values[-1]).tolist() == expected.tolist()
