import pytest
from hypothesis import HealthCheck, settings

import cyclotome as cy

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=40,
    suppress_health_check=[HealthCheck.too_slow, HealthCheck.data_too_large],
)
settings.load_profile("seeded")


@pytest.fixture(scope="session", params=["bfv", "bgv"])
def scheme(request):
    return request.param


@pytest.fixture(scope="session")
def make_params(scheme):
    """Choose parameters on a small ring, in each scheme in turn."""

    def make(depth=2, *, t=65537, n=16, security=None, **options):
        return getattr(cy.Params, scheme)(t, depth, n=n, security=security, **options)

    return make


@pytest.fixture(scope="session")
def make_keys(make_params):
    """Make a seeded key pair. Its encryptions do not depend on which tests ran before."""

    def make(depth=2, *, rotations=None, automorphisms=(), seed=1, **options):
        return cy.keygen(
            make_params(depth, **options), rotations, automorphisms, insecure_seed=seed
        )

    return make


@pytest.fixture
def keys(make_keys):
    """A key pair with t = 65537, n = 16 and depth 2."""
    return make_keys()


@pytest.fixture
def ctx(keys):
    return keys[0]


@pytest.fixture
def sk(keys):
    return keys[1]
