"""Committees and parties as bytes, files and pickles."""

import copy
import json
import pickle
import stat

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import cyclotome as cy
from cyclotome import multiparty
from support.frames import load_and_use, split, with_bytes, with_header
from support.multiparty import exchange, flipped, generate, new_parties, toy_params, toy_run

RUN = toy_run()
STORED = {"committee": cy.dumps(RUN.committee), "party": cy.dumps(RUN.parties[1])}


def test_a_committee_travels_with_its_plan():
    program = cy.compile(np.sum, cy.Input(4, 0, 9), parties=2)
    committee = multiparty.Committee(program.plan)
    assert committee != multiparty.Committee(program.plan)
    for other in (cy.loads(cy.dumps(committee)), pickle.loads(pickle.dumps(committee))):
        assert other == committee
        assert hash(other) == hash(committee)
    run = generate(other)
    assert committee.context(run.messages).plan == program.plan
    assert run.decrypt(program(run.ctx.encrypt([1, 2, 3, 4]))) == 10


def test_an_insecure_committee_is_refused_unless_allowed():
    with pytest.raises(cy.ParameterError, match="security=None"):
        cy.loads(STORED["committee"])
    party = cy.loads(STORED["party"])
    assert (party.committee, party.index) == (RUN.committee, 1)
    assert "INSECURE" in repr(party.committee)


def test_a_party_keeps_its_secrets_to_itself():
    party = RUN.parties[1]
    with pytest.raises(TypeError, match=r"cy\.save"):
        pickle.dumps(party)
    identity = json.loads(split(STORED["committee"])[1][0])["identity"]
    facts = f"parties=3 threshold=2 BFV t=65537 n=16 committee={identity[:8]}"
    assert repr(party) == f"<Party 1 finished {facts} INSECURE>"
    _, (header, *secrets) = split(STORED["party"])
    public = b"".join([header, *RUN.messages, *RUN.shares(RUN.ctx.encrypt([1]))])
    assert len(secrets) == 2
    assert not any(x[:16] in public or x[:16].hex().encode() in public for x in secrets)


def test_a_file_is_private_and_only_moves_forward(tmp_path):
    path, parties, messages = tmp_path / "party", new_parties(RUN.committee), []
    party, earlier = parties[0], []
    fork = copy.copy(party)
    for _ in range(RUN.committee.rounds):
        earlier.append(copy.copy(party))
        messages += [each.step(messages) for each in parties]
        cy.save(party, path)
    party.finish(messages)
    cy.save(party, path)
    cy.save(cy.load(path), path)
    assert stat.S_IMODE(path.stat().st_mode) == 0o600

    fork.finish(exchange([fork, *new_parties(RUN.committee)[1:]], 3))
    sk = cy.keygen(toy_params("bfv"), rotations=[])[1]
    for other in (*earlier, fork, parties[1], RUN.parties[0], RUN.committee, sk):
        with pytest.raises(FileExistsError, match="another party or a later state"):
            cy.save(other, path)
    assert path.read_bytes() == cy.dumps(party)

    path.write_bytes(flipped(cy.dumps(party), 40))
    with pytest.raises(FileExistsError):
        cy.save(party, path)
    cy.save(sk, path, overwrite=True)
    with pytest.raises(FileExistsError, match="another secret key"):
        cy.save(party, path)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda x: x.update(index=3), "no party 3"),
        (lambda x: x.update(index=0), "roster"),
        (lambda x: x.update(roster=None), "roster"),
        (lambda x: x["roster"].pop(), "roster"),
        (lambda x: x["roster"].__setitem__(0, "xy" * 32), "roster"),
        (lambda x: x["roster"].__setitem__(0, "00" * 32), "X25519"),
        (lambda x: x.update(public_key="00" * 32), "seed"),
        (lambda x: x.update(finished=False), "other bytes follow"),
        (lambda x: x["committee"].update(identity="ab"), "identity"),
        (lambda x: x["committee"].pop("composes"), "either a plan"),
        (lambda x: x["committee"].update(automorphisms=[4]), "automorphisms"),
        (
            lambda x: x["committee"].update(
                params=json.loads(split(cy.dumps(toy_params("bfv", 1, None)))[1][0])
            ),
            "single party",
        ),
    ],
)
def test_impossible_headers(change, message):
    with pytest.raises(cy.FormatError, match=message):
        cy.loads(with_header(STORED["party"], change))


def test_impossible_secrets():
    for record in (1, 2):
        with pytest.raises(cy.FormatError):
            cy.loads(with_bytes(STORED["party"], record, 0, b"\xff" * 32))


@settings(max_examples=100)
@given(st.sampled_from(sorted(STORED)), st.data())
def test_whatever_passes_its_checksums_is_refused_or_safe_to_use(name, draw):
    def change(header):
        place = header
        while isinstance(place, dict | list) and place:
            keys = list(place) if isinstance(place, dict) else range(len(place))
            owner, key = place, draw.draw(st.sampled_from(keys))
            place = owner[key]
        owner[key] = draw.draw(st.none() | st.booleans() | st.integers(-1, 200) | st.just([]))

    load_and_use(with_header(STORED[name], change), RUN.ctx)
