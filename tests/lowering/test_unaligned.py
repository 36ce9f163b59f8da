"""A plain matrix times encrypted rows that do not divide the slots."""

import numpy as np
import pytest

import cyclotome as cy
from support import SCHEMES, toy_keys, transforms
from support.programs import integers

N, T = 1024, 65537
VIEWS = [
    lambda x: x,
    lambda x: x[::-1, ::-1],
    lambda x: x[3:, 1:],
    lambda x: x[::3],
    lambda x: np.concatenate([x[::7], x[1::7] + 1]),
    lambda x: x[:, np.random.default_rng(0).permutation(x.shape[1])],
]


@pytest.mark.parametrize("seed", range(24))
def test_any_shape_and_view_takes_one_level(seed):
    ctx, sk = toy_keys(SCHEMES[seed // 12], T, 1, n=N)
    rng, view = np.random.default_rng(seed), VIEWS[seed % len(VIEWS)]
    inner = int(rng.integers(17, 60 if seed % 4 else 250))
    a = integers(seed, (int(rng.integers(600, 9000)) // inner, inner))
    weights = integers(seed + 1, (view(a).shape[1], int(rng.integers(1, min(inner // 2, 12)))))
    assert sk.decrypt(view(ctx.encrypt(a)) @ weights).tolist() == (view(a) @ weights).tolist()


@pytest.mark.parametrize("columns", [20, 24, 50])
def test_more_blocks_than_a_pool_has_cells(columns):
    ctx, sk = toy_keys("bfv", T, 1, n=N)
    a, weights = integers(0, (30 * N // columns, columns)), integers(1, (columns, 3))
    weights[:, 1] = 0
    assert sk.decrypt(ctx.encrypt(a) @ weights).tolist() == (a @ weights).tolist()


def test_it_takes_less_work_than_listed_keys_do_with_their_own_rotations():
    params = cy.Params.bfv(T, 1, n=256, security=None)
    a, weights = integers(0, (60, 50)), integers(1, (50, 2), 1, 9)
    work = []
    for rotations in (None, range(-127, 128)):
        ctx, sk = cy.keygen(params, rotations=rotations, automorphisms=[-1], insecure_seed=0)
        x = ctx.encrypt(a)
        work.append(transforms(ctx, lambda x=x: x @ weights))
        assert sk.decrypt(x @ weights).tolist() == (a @ weights).tolist()
    assert work[0] < work[1]
