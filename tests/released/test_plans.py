"""The keys that a release planned for a function still compute it.

A planned context has only the rotation keys and the noise budget that the release's circuit took.
So these fail if a change of a cost or of an algorithm gives a stored plan another circuit.
"""

import numpy as np
import pytest

import cyclotome as cy
from support.frames import STORED, load


def pattern(shape, low, high):
    """Python integers that fill a range, and that no generator's version can change."""
    index = np.arange(np.prod(shape), dtype=object).reshape(shape)
    return (index * index * 7919 + index * 104729 + high - low) % (high - low + 1) + low


WEIGHTS, TALL = pattern((30, 20), -9, 9), pattern((30, 7), -9, 9)

# Each function, with the shape and the range of its inputs. At these shapes, two circuits cost
# nearly the same.
CASES = {
    "matrix-product": (lambda x: x @ WEIGHTS + 100, [((100, 30), 0, 15)]),
    "vector-product": (lambda x, y: (TALL @ x) @ y, [((7,), 0, 9), ((30,), 0, 9)]),
    "moves": (
        lambda x: np.roll(x, 1, axis=0)[:, ::-1] - x + x.T.reshape(x.shape) + x[0],
        [((9, 6), 0, 99)],
    ),
    "gram-matrix": (lambda x: x.T @ x, [((30, 5), -(10**9), 10**9)]),
    "comparison": (lambda x, y: cy.where(cy.less(x, y), x, 5), [((9,), 0, 4), ((9,), 0, 4)]),
}


@pytest.mark.parametrize("name", CASES)
def test_a_released_plan_still_computes_its_function(name):
    folder = STORED / "1" / f"planned-{name}"
    function, inputs = CASES[name]
    ctx, sk = load(folder / "context"), load(folder / "secret-key")
    values = [np.roll(pattern(*given), i) for i, given in enumerate(inputs)]
    expected = np.asarray(function(*values)).tolist()
    assert sk.decrypt(load(folder / "reply", ctx)).tolist() == expected

    stored = [load(folder / f"input-{i}", ctx) for i in range(len(inputs))]
    fresh = [ctx.encrypt(x, input=i) for i, x in enumerate(values)]
    for arguments in (stored, fresh):
        result = function(*arguments)
        for reply in (result, result.compact()):
            assert sk.decrypt(cy.loads(cy.dumps(reply), ctx)).tolist() == expected


def test_the_gram_matrix_is_on_several_moduli():
    ctx = load(STORED / "1" / "planned-gram-matrix" / "context")
    assert ctx.params.t < 10**18
