"""A stored program runs on its stored keys and inputs, and on new ones, without its function."""

import numpy as np
import pytest

import cyclotome as cy
from support.frames import STORED, load

WEIGHTS = np.array([[2, -1], [0, 3], [1, 1]])
TOLERANCE = 0.01


def iterated(x, steps):
    for _ in range(steps):
        x = x @ WEIGHTS[:2] / 4 + np.tanh(x * x[::-1]) / 4
    return x


# Each function as it was compiled, and the arguments that were encrypted.
CASES = {
    "integers": (
        lambda x: ((x @ WEIGHTS + 5) ** 2, x[:, ::-1].sum(axis=0)),
        [[[1, 2, 3], [200, 0, 255]]],
    ),
    "digits": (lambda a, b: (np.where(a < b, a, 7), a.argmax()), [[5, 4000, 9], [6, 3999, 9]]),
    "reals": (
        lambda x: (np.tanh(x @ WEIGHTS / 4), np.maximum(x, 0)),
        [[[0.5, -1, 0.25], [0, 0.75, -0.5]]],
    ),
    "samples": (lambda x: (iterated(x, 2), x * x), [[0.5, -0.25]]),
}


@pytest.mark.parametrize("name", CASES)
def test_a_released_program_still_computes_its_function(name):
    folder, (function, values) = STORED / "1" / f"compiled-{name}", CASES[name]
    program, ctx, sk = (load(folder / file) for file in ("program", "context", "secret-key"))
    assert program.plan == ctx.plan == load(folder / "plan")
    new_ctx, new_sk = program.plan.keygen()
    fresh = [new_ctx.encrypt(x, input=i) for i, x in enumerate(values)]
    for results in (
        sk.decrypt(load(folder / "reply", ctx)),
        sk.decrypt(program(*load(folder / "inputs", ctx))),
        new_sk.decrypt(cy.loads(cy.dumps(program(*fresh)), new_ctx)),
    ):
        for result, expected in zip(results, function(*map(np.array, values)), strict=True):
            assert result == pytest.approx(expected, rel=0, abs=TOLERANCE)


def test_a_released_program_with_bootstraps():
    """Its keys are too large to keep."""
    program, x = load(STORED / "1" / "compiled-samples" / "deep-program"), np.array([0.5, -0.25])
    ctx, sk = program.plan.keygen()
    assert program.cost.bootstraps
    assert sk.decrypt(program(ctx.encrypt(x))) == pytest.approx(iterated(x, 16), abs=TOLERANCE)
