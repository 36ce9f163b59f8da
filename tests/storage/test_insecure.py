"""What gives away data or wrong results loads only when allowed, and says what it is."""

import io
import pickle
import re
from pathlib import Path

import numpy as np
import pytest

import cyclotome as cy
from support import ciphertexts
from support.frames import STORED

SETTINGS = {
    "security=None": {"security": None},
    "guard=False": {"guard": False},
    "expansion": {"noise_model": "expansion"},
}


def insecure_objects():
    for named, options in SETTINGS.items():
        params = cy.Params.bfv(65537, 0, **options)
        ctx, _ = cy.keygen(params, rotations=[])
        yield from [(named, params), (named, ctx), (named, ctx.for_encryption())]
    plan = cy.plan(np.negative, cy.Input(1, 0, 1), security=None)
    yield from [("security=None", plan), ("security=None", plan.keygen()[0])]
    seeded, _ = cy.keygen(cy.Params.bfv(65537, 0), rotations=[], insecure_seed=1)
    yield from [("insecure_seed", seeded), ("insecure_seed", seeded.for_encryption())]


def test_they_are_refused_unless_allowed_or_pickled(tmp_path):
    for named, obj in insecure_objects():
        data = cy.dumps(obj)
        cy.save(obj, path := tmp_path / "file")
        for load, source in [(cy.loads, data), (cy.load, path)]:
            with pytest.raises(cy.ParameterError, match=f"{named}.*allow_insecure=True"):
                load(source)
            assert cy.dumps(load(source, allow_insecure=True)) == data
        assert cy.dumps(pickle.loads(pickle.dumps(obj))) == data


def test_a_secret_key_and_its_values_are_its_holder_s_own_choice():
    ctx, sk = cy.keygen(cy.Params.bfv(257, 0, n=16, security=None), insecure_seed=1)
    assert cy.loads(cy.dumps(sk)).decrypt(cy.loads(cy.dumps(ctx.encrypt([5])), ctx)) == [5]


def test_a_loaded_context_draws_from_the_operating_system():
    ctx, sk = cy.keygen(cy.Params.bfv(65537, 1, n=128, security=None), insecure_seed=1)
    query = cy.dumps(ctx.encrypt([5] * 128, range=(0, 9)))

    def drawn():
        server = cy.loads(cy.dumps(ctx), allow_insecure=True)
        reply = cy.loads(cy.dumps(cy.loads(query, server)[:2]), ctx)
        unused_slots = sk.decrypt(*ciphertexts(reply))[2:]
        return unused_slots, server.encrypt_slots([1]).residues()

    for first, second in zip(drawn(), drawn(), strict=True):
        assert np.mean(first == second) < 0.1


@pytest.mark.parametrize(
    ("options", "warning"),
    [({}, None), ({"guard": False}, "UNSAFE"), ({"noise_model": "expansion"}, "UNSAFE")],
)
def test_the_reprs_warn(options, warning):
    ctx, sk = cy.keygen(cy.Params.bfv(65537, 0, **options), rotations=[])
    shown = [ctx.params, ctx.encrypt([1]), ctx.encrypt_slots([1])]
    texts = [*map(repr, [ctx, sk, *shown]), *(x._repr_html_() for x in shown)]
    assert {"UNSAFE" in text for text in texts} == {bool(warning)}


def migration():
    changelog = (Path(__file__).parents[2] / "CHANGELOG.md").read_text(encoding="utf-8")
    exec(re.search(r"```python\n(.*?)```", changelog, re.DOTALL)[1], names := {})
    return names["Migration"]


def test_the_changelog_s_migration_opens_a_released_pickle_of_insecure_parameters():
    with open(STORED / "1" / "insecure-params.pickle", "rb") as file:
        params = migration()(file).load()
    assert (params.scheme, params.t, params.n, params.security) == ("bfv", 17, 8, None)
    assert pickle.loads(pickle.dumps(params)) == params


def test_the_migration_opens_a_released_pickle_of_a_function():
    released = io.BytesIO(b"ccyclotome._comparisons\nlookup\n.")
    assert migration()(released).load() is cy.lookup


@pytest.mark.parametrize("name", cy.__all__)
def test_a_pickle_of_a_public_name_holds_no_private_module(name):
    assert pickle.dumps(getattr(cy, name), 0).startswith(f"ccyclotome\n{name}\n".encode())
