"""Committees, the rounds, and what becomes of bad messages and of repeated calls."""

import array
import copy
import random
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import cyclotome as cy
from cyclotome import multiparty
from support import reloaded
from support.multiparty import (
    ALL_SCHEMES,
    Envelope,
    Run,
    exchange,
    flipped,
    forged,
    generate,
    new_parties,
    only,
    toy_params,
    toy_run,
)


@pytest.fixture(scope="module")
def committee():
    return multiparty.Committee(toy_params("bfv"), rotations=[])


@pytest.mark.parametrize("scheme", ALL_SCHEMES)
@pytest.mark.parametrize(("parties", "threshold"), [(2, 1), (2, 2), (4, None), (4, 3)])
def test_the_joint_context_multiplies_and_rotates(scheme, parties, threshold):
    run = toy_run(scheme, parties, threshold)
    assert (run.committee.parties, run.committee.threshold) == (parties, threshold or parties)
    assert run.committee.rounds <= 3
    a = np.array([1, -1, 0, 1, 1, 0, -1, -1])
    x = reloaded(run.ctx).encrypt_slots(a)
    y = x * x.rotate(3)
    assert run.decrypt(y)[:8] == pytest.approx(a * np.roll(a, -3), abs=y.error_bound)


@pytest.mark.slow
def test_a_hundred_parties():
    run = generate(multiparty.Committee(toy_params("bgv", 100, 97, depth=0, n=4), rotations=[]))
    assert run.decrypt(run.ctx.encrypt([11, -4]), range(2, 99)).tolist() == [11, -4]


@pytest.mark.slow
@pytest.mark.parametrize("scheme", ALL_SCHEMES)
def test_fifty_parties_at_full_size(scheme):
    first = () if scheme == "ckks" else (65537,)
    params = getattr(cy.Params, scheme)(*first, depth=1, parties=50, threshold=26)
    run = generate(multiparty.Committee(params, rotations=[1]))
    x = run.ctx.encrypt_slots([1, -1, -1])
    y = x * x.rotate(1)
    for quorum in (range(26), range(24, 50)):
        assert run.decrypt(y, quorum)[:3] == pytest.approx([-1, 1, 0], abs=y.error_bound)


def test_only_the_listed_rotations_get_keys():
    run = generate(multiparty.Committee(toy_params("bgv"), rotations=[2], automorphisms=[-1]))
    x = run.ctx.encrypt_slots(range(16))
    assert run.decrypt(x.rotate(2).automorphism(-1))[:2].tolist() == [10, 11]
    with pytest.raises(cy.MissingKeyError):
        x.rotate(1)


def test_bad_arguments(committee):
    program = cy.compile(np.negative, cy.Input(2, 0, 9), security=None, parties=2)
    for call, error, text in [
        (lambda: multiparty.Committee(program), TypeError, "program.plan"),
        (lambda: multiparty.Committee(None), TypeError, "NoneType"),
        (lambda: multiparty.Committee(program.plan, [1]), cy.ParameterError, "Leave rotations"),
        (lambda: multiparty.Committee(toy_params("bfv", 1, None)), cy.ParameterError, "parties="),
        (lambda: multiparty.Party(program.plan, 0), TypeError, "Committee"),
        (lambda: multiparty.Party(committee, 3), cy.ParameterError, "from 0 to 2"),
        (lambda: multiparty.Party(committee, -1), cy.ParameterError, "from 0 to 2"),
        (lambda: multiparty.Party(committee, True), cy.ParameterError, "integer"),
        (lambda: committee.context(b"message"), TypeError, "list of messages"),
        (lambda: committee.context({0: b""}), TypeError, "list of messages"),
        (lambda: committee.context(["message"]), TypeError, "bytes, not str"),
    ]:
        with pytest.raises(error, match=text):
            call()


def test_messages_come_in_any_order_and_as_any_bytes(committee):
    def strided(data):
        return np.frombuffer(data, np.uint8).repeat(2)[::2]

    kinds = [bytearray, memoryview, strided, lambda data: array.array("b", data)]
    generator, parties, messages = random.Random(0), new_parties(committee), []

    def shuffled():
        return (generator.choice(kinds)(x) for x in generator.sample(messages, len(messages)))

    for _ in range(committee.rounds):
        messages += [party.step(shuffled()) for party in parties]
    for party in parties:
        party.finish(shuffled())
    ctx = committee.context(shuffled())
    assert cy.dumps(ctx) == cy.dumps(committee.context(messages))
    assert Run(committee, parties, messages, ctx).decrypt(ctx.encrypt([5])) == 5


def faults(committee, messages, position):
    """Yield lists in which just the message at this position is at fault."""
    before, own, after = messages[:position], messages[position], messages[position + 1 :]
    yield [*before, *after], "missing"
    yield [*messages, own], "doubled"
    other = multiparty.Committee(toy_params("bfv"), rotations=[])
    yield [*before, exchange(new_parties(other), 3)[position], *after], "another committee"
    if position >= committee.parties:
        yield [*before, exchange(new_parties(committee), 3)[position], *after], "different runs"
    for damaged in [b"", own[:5], own[:50], own[:-1], own + b"\0", cy.dumps(committee)]:
        yield [*before, damaged, *after], "damaged"
    for at in [*range(0, 64, 3), len(own) // 2, -1]:
        yield [*before, flipped(own, at), *after], "damaged"
    yield [*before, forged(own, version=2), *after], "Upgrade"
    yield [*before, forged(own, round=4), *after], "impossible"
    yield [*before, forged(own, records=[]), *after], "impossible"
    yield [*before, forged(own, 0, lambda x: x[1:]), *after], "impossible"


@pytest.mark.parametrize("rounds", [1, 2, 3])
def test_a_bad_message_names_its_party_and_changes_nothing(committee, rounds):
    parties = new_parties(committee)
    messages, party = exchange(parties, rounds), parties[0]
    state, twin = cy.dumps(party), copy.deepcopy(party)
    calls = [party.step] if rounds < 3 else [party.finish, committee.context]
    for position in {1, len(messages) - 3, len(messages) - 1}:
        for given, fault in faults(committee, messages, position):
            for call in calls:
                with pytest.raises(cy.ProtocolError, match=only(position % 3)) as caught:
                    call(given)
                assert fault in str(caught.value)
    assert cy.dumps(party) == state
    assert calls[0](messages) == getattr(twin, calls[0].__name__)(messages)
    assert cy.dumps(party) == cy.dumps(twin)


def test_impossible_contents_behind_a_right_checksum(committee):
    parties = new_parties(committee)
    messages, party = exchange(parties, 3), parties[0]
    state, fresh = cy.dumps(party), multiparty.Party(committee, 0)
    with pytest.raises(cy.ProtocolError, match=only(1)):
        fresh.step([fresh.step([]), forged(messages[1], 0, lambda x: bytes(32)), messages[2]])
    (dealer,) = (i for i in (7, 8) if Envelope.of(messages[i]).records[2])
    for change in (lambda x: x[:-1], lambda x: b"\xff" * len(x)):
        for call, count, position, record in [
            (party.step, 6, 4, 1),
            (committee.context, 9, 5, 1),
            (committee.context, 9, 7, 1),
            (party.finish, 9, dealer, 2),
        ]:
            given = messages[:count]
            given[position] = forged(given[position], record, change)
            with pytest.raises(cy.ProtocolError, match=only(position % 3)):
                call(given)
    assert cy.dumps(party) == state


def test_calls_out_of_turn(committee):
    run, parties = toy_run(), new_parties(committee)
    messages = exchange(parties, 3)
    with pytest.raises(cy.ProtocolError, match="Give them to finish"):
        parties[0].step(messages)
    for call in (parties[0].finish, committee.context):
        with pytest.raises(cy.ProtocolError, match=r"round 3 .* party 0, party 1 or party 2"):
            call(messages[:6])
    with pytest.raises(cy.ProtocolError, match="party 7 or 92 more"):
        multiparty.Committee(toy_params("bgv", 100)).context([])
    with pytest.raises(cy.ProtocolError, match="round 1 is missing"):
        parties[0].step(messages[3:6])
    with pytest.raises(cy.ProtocolError, match="Call finish"):
        parties[0].share(committee.context(messages).encrypt([1]))
    with pytest.raises(cy.ProtocolError, match="party 1 sent is a decryption share"):
        run.committee.context([*run.messages, run.parties[1].share(run.ctx.encrypt([1]))])


@pytest.mark.parametrize("threshold", [2, 3])
def test_a_party_stored_at_any_point_repeats_itself(threshold):
    committee = multiparty.Committee(toy_params("ckks", 3, threshold), rotations=[1])
    parties, messages = new_parties(committee), []
    stored = [cy.dumps(parties[1])]
    for _ in range(committee.rounds):
        messages += [party.step(messages) for party in parties]
        stored.append(cy.dumps(parties[1]))
    parties[1].finish(messages)
    stored.append(cy.dumps(parties[1]))
    y = committee.context(messages).encrypt([0.5])
    for data in stored:
        for rounds in [(0, 1, 2, 2, 1, 0), (2,), ()]:
            party = cy.loads(data)
            assert all(party.step(messages[: 3 * i]) == messages[3 * i + 1] for i in rounds)
            party.finish(messages)
            party.finish(messages[::-1])
            assert cy.dumps(party) == stored[-1]
            assert party.share(y) == parties[1].share(y)


def test_a_party_answers_one_set_of_parties(committee):
    parties = new_parties(committee)
    messages = exchange(parties, 2)
    newcomer = multiparty.Party(committee, 2)
    with pytest.raises(cy.ProtocolError, match="party 2 come from another Party"):
        newcomer.step(messages[:3])
    changed = [*messages[:2], newcomer.step([])]
    for party in (parties[0], reloaded(parties[0])):
        with pytest.raises(cy.ProtocolError, match=only(2)):
            party.step(changed)
    with pytest.raises(cy.ProtocolError, match="first message of party 2 is of another run"):
        parties[0].step([*changed, *messages[3:]])


def test_threads_cannot_get_answers_to_two_sets_of_parties(committee):
    party, barrier = multiparty.Party(committee, 0), threading.Barrier(4)

    def ask(_):
        messages = [party.step([]), *exchange(new_parties(committee)[1:], 1)]
        barrier.wait()
        return party.step(messages)

    with ThreadPoolExecutor(4) as pool:
        errors = [x.exception() for x in [pool.submit(ask, i) for i in range(4)]]
    assert errors.count(None) == 1
    assert all(isinstance(x, cy.ProtocolError) for x in errors if x)


def test_two_runs_of_a_committee_give_unrelated_keys(committee):
    first, second = generate(committee), generate(committee)
    x = first.ctx.encrypt([1])
    for call in (lambda: x + second.ctx.encrypt([1]), lambda: second.decrypt(x)):
        with pytest.raises(cy.KeyMismatchError):
            call()


PARTY_PROCESS = """
import sys
import cyclotome as cy
from cyclotome import multiparty

index, value = map(int, sys.argv[1:])
def receive(): return bytes.fromhex(input())
def send(data): print(data.hex(), flush=True)

committee = cy.loads(receive())
party, messages = multiparty.Party(committee, index), []
for _ in range(committee.rounds):
    send(party.step(messages))
    messages += [receive() for _ in range(3)]
party.finish(messages)
ctx = committee.context(messages)
send(cy.dumps(ctx.encrypt(value, input=index)))
send(party.share(cy.loads(receive(), ctx)))
"""


def test_three_processes_that_exchange_only_bytes():
    program = cy.compile(lambda a, b, c: a * b + c, *[cy.Input((), -9, 9)] * 3, parties=3)
    committee, pipes = multiparty.Committee(program.plan), subprocess.PIPE
    commands = [
        [sys.executable, "-c", PARTY_PROCESS, str(i), str(x)] for i, x in enumerate([6, -7, 5])
    ]
    processes = [subprocess.Popen(x, stdin=pipes, stdout=pipes, text=True) for x in commands]

    def ask_all(*items):
        for process in processes:
            print(*(x.hex() for x in items), sep="\n", file=process.stdin, flush=True)
        return [bytes.fromhex(process.stdout.readline()) for process in processes]

    try:
        latest, messages = ask_all(cy.dumps(committee)), []
        for _ in range(committee.rounds):
            messages += latest
            latest = ask_all(*latest)
        ctx = committee.context(messages)
        y = program(*(cy.loads(x, ctx) for x in latest))
        assert multiparty.combine(y, ask_all(cy.dumps(y))) == -37
    finally:
        for process in processes:
            process.communicate()
