"""A stored party goes on as it began, to the byte.

If a release derived any secret, flood or mask in another way, a party that is asked again would
give a second answer to the same request, and the two together could show its key.
"""

import hashlib
import pickle

import pytest

import cyclotome as cy
from cyclotome import multiparty
from support.frames import STORED, load
from support.multiparty import exchange

FOLDERS = sorted(STORED.glob("*/parties-*"))


def sent(folder, kind):
    return [path.read_bytes() for path in sorted(folder.glob(f"sent/{kind}-*"))]


@pytest.mark.parametrize("folder", FOLDERS, ids=lambda path: f"{path.parent.name}/{path.name}")
def test_stored_parties_repeat_what_they_sent(folder):
    committee, messages = load(folder / "committee"), sent(folder, "round")
    assert pickle.loads((folder / "committee.pickle").read_bytes()) == committee
    ctx = committee.context(messages)
    assert cy.dumps(ctx) == cy.dumps(load(folder / "joint-context"))

    # They were stored before the first round, after the last, and after finishing.
    parties = [load(folder / f"party-{i}") for i in range(3)]
    assert [x.step(messages[:count]) for count in (0, 3, 6) for x in parties] == messages
    for party in parties[:2]:
        party.finish(messages)

    y, sk = load(folder / "value", ctx), load(folder / "secret-key")
    shares, switches = sent(folder, "share"), sent(folder, "switch")
    assert [party.share(y) for party in parties] == shares
    assert [party.share(y, to=load(folder / "context")) for party in parties] == switches
    for values in (
        multiparty.combine(y, shares),
        sk.decrypt(multiparty.combine(y, switches)),
        sk.decrypt(load(folder / "switched", sk)),
    ):
        assert values == pytest.approx([1, -1], abs=y.error_bound)


def test_stored_parties_of_a_plan_on_several_moduli():
    """Their messages are too large to keep."""
    folder = STORED / "1" / "parties-bgv"
    committee = load(folder / "planned-committee")
    parties = [load(folder / f"planned-party-{i}") for i in range(2)]
    messages = exchange(parties, committee.rounds)
    assert [hashlib.sha256(b"".join(messages)).digest()] == sent(folder, "planned")
    parties[1].finish(messages)
    x = committee.context(messages).encrypt([10**10, 2])
    y = x * x - 5
    assert multiparty.combine(y, [parties[1].share(y, [1])]).tolist() == [10**20 - 5, -1]


def test_stored_parties_in_a_ring_with_long_rows():
    """Shamir shares and masks are sampled in another way there."""
    folder = STORED / "1" / "parties-bgv"
    parties = [load(folder / f"long-party-{i}") for i in range(3)]
    assert [hashlib.sha256(b"".join(exchange(parties, 3))).digest()] == sent(folder, "long")
