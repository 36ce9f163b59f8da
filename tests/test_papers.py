"""A sample of the experiments of KPZ, BEHZ and MG, against their printed figures."""

import dataclasses
from collections import Counter
from itertools import islice

import numpy as np
import pytest

import cyclotome as cy
from benchmarks.papers import behz, kpz, kpz_figure, kpz_rows, mg, mg_ckks, mg_switch
from cyclotome import _ntl

LARGE = 2**30 - 2**18 + 1
SAMPLE = [
    *kpz_rows.load(circuit=["product"], t=[65537], digits=["3"], k=[2]),
    *kpz_rows.load(circuit=["product"], t=[LARGE], digits=["L"], k=[4]),
    *kpz_rows.load(circuit=["polynomial"], t=[65537], digits=["L"], k=[32]),
    *kpz_rows.load(circuit=["polynomial"], t=[LARGE], digits=["3"], k=[2]),
    *kpz_rows.load(t=[2], digits=["3"], k=[5, 32], variant=["behz", "hps", "bfv-new-lvl"]),
    *kpz_rows.load(circuit=["inner-product"], t=[65537], digits=["3"]),
]


def product_row(t, k, variant):
    (row,) = kpz_rows.load(circuit=["product"], t=[t], digits=["3"], k=[k], variant=[variant])
    return row


def test_the_data_has_every_row():
    counts = Counter(row.circuit for row in set(kpz_rows.load()))
    assert counts == {"product": 210, "polynomial": 210, "inner-product": 18}


@pytest.mark.parametrize("row", SAMPLE, ids=str)
def test_a_row_is_within_tolerance(row):
    assert row.outside(kpz_rows.run(row)) == []


def test_a_row_in_a_smaller_ring_is_within_tolerance_in_theirs():
    row = product_row(2, 4, "bfv-new")
    ours, in_their_ring = kpz_rows.run(row), kpz_rows.run(row, their_ring=True)
    assert ours.log_n < in_their_ring.log_n == row.theirs.log_n
    assert row.outside(in_their_ring) == []


@pytest.mark.parametrize(
    ("variant", "more_q", "more_e", "outside"),
    [
        ("bfv-new", 6, -4, []),
        ("bfv-new", -7, 5, ["log Q", "log e"]),
        ("hps", 0, 8, []),
        ("hps", 0, -9, ["log e"]),
        ("bgv-new", 20, 5, ["log e"]),
    ],
)
def test_the_tolerances(variant, more_q, more_e, outside):
    row = product_row(65537, 2, variant)
    log_q, log_e = row.theirs.log_q + more_q, row.theirs.log_e + more_e
    assert row.outside(dataclasses.replace(row.theirs, log_q=log_q, log_e=log_e)) == outside


def test_a_wrong_result_stops_the_run():
    ctx, sk = cy.keygen(cy.Params.bfv(t=2, depth=1), rotations=[], insecure_seed=0)
    message = kpz_rows.Plain.random(ctx.params, np.random.default_rng(0))
    with pytest.raises(RuntimeError, match="wrong result"):
        message.check(sk, message.encrypt(ctx) + 1)


def test_the_command_marks_the_rows_outside(capsys):
    kpz.main(["--only", "6", "--t", "2", "--k", "1", "--digits", "3"])
    printed = capsys.readouterr().out
    (marked,) = (line for line in printed.splitlines() if "**log e**" in line)
    assert "bgv-new" in marked
    assert "| 4 of 5 |" in printed


def test_figure_1_has_a_point_for_each_variant_and_depth():
    curves = kpz_figure.milliseconds(65537, n=256, rounds=1)
    assert [len(curves[variant]) for variant in kpz_figure.VARIANTS] == [10] * 4


@pytest.mark.parametrize("t", kpz_rows.PLAINTEXT_MODULI)
def test_figure_1_s_leveled_product_ends_on_at_most_half_the_primes_of_hps(t):
    """This is why KPZ find it 3 to 4 times as fast at the last depth."""
    depth, primes = 20 if t == 2 else 10, {}
    for variant in ("hps", "bfv-new-lvl"):
        options = {"n": 256, "security": None, "key_switching": cy.Hybrid(3)}
        params = kpz_rows.variant_params(variant, t, depth, **options)
        ctx, sk = cy.keygen(params, rotations=[], insecure_seed=0)
        *_, (x, y, expected) = islice(kpz_rows.chain(ctx), depth)
        expected.check(sk, x * y)
        primes[variant] = len(x.moduli)
    assert 2 * primes["bfv-new-lvl"] <= primes["hps"]


def test_the_timed_ntl_call_is_the_negacyclic_product():
    a, b = (2**70, -(2**63), 128, -129), (-1, 2**40, 0, 255)
    full = np.convolve(np.array(a, dtype=object), np.array(b, dtype=object)).tolist()
    expected = [low - high for low, high in zip(full[:4], [*full[4:], 0], strict=True)]
    data, width = _ntl.multiply(behz.ntl_operand(a), behz.ntl_operand(b), 8)
    chunks = (data[i : i + width] for i in range(0, len(data), width))
    assert [int.from_bytes(x, "little", signed=True) for x in chunks] == expected


def test_rns_and_multiprecision_both_give_right_results():
    assert behz.compare(256, [30] * 3, multiply=True, rounds=1).keys() == {"decrypt", "multiply"}


def test_the_montgomery_reduction_saves_about_a_third_of_the_noise_bits():
    reduced, plain = behz.noise_growth(True), behz.noise_growth(False)
    assert len(reduced) > len(plain) >= 11
    savings = [1 - a / b for a, b in zip(reduced, plain, strict=False)]
    assert np.mean(savings) == pytest.approx(0.32, abs=0.05)


def transforms(setting):
    """Count the transforms of one checked key switch. The count is the same in a small ring."""
    switch = mg_switch.Switch(dataclasses.replace(setting, log_n=8))
    before = switch._engine.transforms_run
    switch.run((True, True))
    count = switch._engine.transforms_run - before
    switch.check()
    return count


@pytest.mark.parametrize("table", mg.COLUMNS)
def test_our_settings_have_mg_s_moduli_and_switch_keys_correctly(table):
    for log_n, log_q, digits, _ in mg.load(table):
        for setting in mg.pair(table, log_n, log_q, digits):
            assert log_q <= sum(setting.q_bits) < log_q + mg.SMALL
            if digits is None:  # we chose the digits, within their limit
                assert sum(setting.q_bits + setting.p_bits) <= mg.LIMITS[log_n]
            transforms(setting)


def test_table_5_replaces_primes_and_keeps_the_modulus_s_size():
    for row in mg.load("5"):
        _, setting = mg.pair("5", *row[:3])
        before, after = ([setting.q_bits[i] for i in x] for x in (setting.reads, setting.writes))
        assert (sum(after), len(after)) == (sum(before), len(before) + 1)


@pytest.mark.parametrize("table", ["6", "7"])
def test_the_transforms_are_as_many_as_mg_s_formula_gives(table):
    """Section 3.2 has (digits + 2) transforms for each prime of QP."""
    for row in mg.load(table):
        for setting in mg.pair(table, *row[:3]):
            primes = len(setting.q_bits + setting.p_bits)
            assert transforms(setting) == (setting.digits + 2) * primes


def test_a_row_of_mg_s_tables_sets_our_ratio_beside_theirs(capsys, monkeypatch):
    monkeypatch.setattr(
        mg, "milliseconds", lambda settings, rounds: [1 + x.digits for x in settings]
    )
    mg.main(["--only", "7", "--log-n", "14"])
    last = capsys.readouterr().out.splitlines()[-1]
    assert last == "| 14 | 216 | 1, 2 | 2.0 / 3.5 | 3.0 / 3.6 | 0.67 / 0.97 |"


@pytest.mark.parametrize("table", mg_ckks.TABLES)
def test_ckks_takes_mg_s_primes_and_digits(table):
    for setting in mg.pair(table, *mg.load(table)[0][:3]):
        params = mg_ckks.parameters(setting)
        assert (params.scheme, params.n) == ("ckks", 2**setting.log_n)
        assert np.allclose(np.log2(params.q), setting.q_bits, atol=1)
        assert params.key_switching.digits == setting.digits


@pytest.mark.parametrize("operation", mg_ckks.OPERATIONS)
def test_mg_s_table_7_under_ckks(operation, capsys):
    mg.main(["--ckks", operation, "--only", "7", "--log-n", "14", "--rounds", "1"])
    assert capsys.readouterr().out.splitlines()[-1].startswith("| 14 | 216 | 1, 2 |")


def test_a_wrong_result_under_ckks_stops_the_run(monkeypatch):
    monkeypatch.setitem(mg_ckks.OPERATIONS, "rotate", (lambda x: x.rotate(1), np.positive))
    with pytest.raises(SystemExit, match="wrong result"):
        mg_ckks.milliseconds([mg_switch.Setting(8, (40, 40, 40), 2)], 1, "rotate")


def test_mg_s_figure_is_drawn(tmp_path):
    path = tmp_path / "figure.png"
    mg.main(["--only", "figure", "--log-n", "14", "--rounds", "1", "--png", str(path)])
    assert path.read_bytes().startswith(b"\x89PNG")


def test_a_wrong_key_switch_stops_the_run():
    switch = mg_switch.Switch(mg_switch.Setting(8, (40, 40, 40), 2))
    switch.run((True, False))
    switch.check()
    switch._wanted += 2**30
    with pytest.raises(SystemExit, match="wrong result"):
        switch.check()
