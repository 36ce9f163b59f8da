"""A sample of the experiments of KPZ, BEHZ and MG, against their printed figures."""

import dataclasses
from collections import Counter

import numpy as np
import pytest

import cyclotome as cy
from benchmarks.papers import behz, kpz, kpz_figure, kpz_rows, mg, mg_switch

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


def test_rns_and_multiprecision_both_give_right_results():
    assert behz.compare(256, [30] * 3, multiply=True, rounds=1).keys() == {"decrypt", "multiply"}


def test_the_montgomery_reduction_saves_about_a_third_of_the_noise_bits():
    reduced, plain = behz.noise_growth(True), behz.noise_growth(False)
    assert len(reduced) > len(plain) >= 11
    savings = [1 - a / b for a, b in zip(reduced, plain, strict=False)]
    assert np.mean(savings) == pytest.approx(0.32, abs=0.05)


@pytest.mark.parametrize("table", mg.COLUMNS)
def test_mg_s_tables_run_with_their_figures_beside(capsys, table):
    log_n = 15 if table == "8" else 14
    mg.main(["--only", table, "--log-n", str(log_n), "--rounds", "1"])
    theirs = {"5": "/ 4.7 |", "6": "/ 5.9 |", "7": "/ 3.6 |", "8": "/ 80.7 |", "9": "/ 9.0 |"}
    assert theirs[table] in capsys.readouterr().out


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
