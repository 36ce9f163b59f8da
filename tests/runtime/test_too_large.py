"""What is too large or too deep is refused before the work, by the user's name for it."""

import re
import tracemalloc

import numpy as np
import pytest

import cyclotome as cy
from support import SCHEMES, make_params, toy_keys, transforms

CTX, SK = toy_keys("bfv", 65537, 2, n=8192)
RANDOM = np.random.default_rng(0)


def test_a_lookup_with_too_many_columns(monkeypatch):
    monkeypatch.setattr("cyclotome._runtime.evaluators.keyed.usable_bytes", lambda: 2**32)
    table, x = RANDOM.integers(9, size=(4, 10**5)), CTX.encrypt([1], range=(0, 3))
    tracemalloc.start()
    with pytest.raises(cy.EncodingError, match="lookup, of 100000 columns"):
        cy.lookup(table, x)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 10 * table.nbytes


def test_a_lookup_with_too_many_rows():
    ctx, _ = toy_keys("bfv", cy.batching_prime(30), 2)
    with pytest.raises(cy.RangeError, match=r"lookup spans the range \(0, 399999\)"):
        cy.lookup(np.arange(4 * 10**5), ctx.encrypt([1], range=(0, 4 * 10**5 - 1)))


@pytest.mark.parametrize(
    ("name", "depth", "use"),
    [
        ("less", 15, lambda x: cy.less(x, 15000)),
        ("maximum", 15, lambda x: cy.maximum(x, 15000)),
        ("lookup", 15, lambda x: cy.lookup(RANDOM.integers(9, size=30001), x)),
        ("polyval", 20, lambda _: cy.polyval(np.ones(2**20, int), CTX.encrypt(1, modular=True))),
    ],
)
def test_a_polynomial_that_is_too_deep_runs_no_product(name, depth, use):
    x = CTX.encrypt([1], range=(0, 30000))

    def refused():
        with pytest.raises(cy.NoiseBudgetError, match=f"This {name} .* depth={depth} "):
            use(x)

    assert transforms(CTX, refused) < transforms(CTX, lambda: x.T * CTX.encrypt([1]))


@pytest.mark.parametrize("scheme", SCHEMES)
@pytest.mark.parametrize("high", [5, 40, 300])
@pytest.mark.parametrize("spent", [0, 1])
@pytest.mark.parametrize(
    "use", [cy.less, lambda x, k: cy.lookup(np.arange(2 * k + 2) ** 3 % 99, x)]
)
def test_the_advised_parameters_do(scheme, high, spent, use):
    def result(**options):
        ctx, sk = cy.keygen(make_params(scheme, 65537, n=16, security=None, **options), [])
        x = ctx.encrypt([1, high], range=(0, high))
        return sk.decrypt(use(x * ctx.encrypt(1, range=(0, 1)) if spent else x, high // 2))

    with pytest.raises(cy.NoiseBudgetError) as error:
        result(depth=1, spare_bits=0)
    advice = re.findall(r"(\w+)=(\d+)", str(error.value).rpartition(", and ")[2])
    options = {name: int(value) for name, value in advice}
    assert np.array_equal(result(**options), use([1, high], high // 2))
