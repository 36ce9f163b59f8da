import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from sklearn.datasets import load_diabetes
from sklearn.linear_model import LinearRegression

EXAMPLES = Path(__file__).parents[2] / "examples"


def output_of(name, *arguments):
    command = [sys.executable, EXAMPLES / name, *map(str, arguments)]
    return subprocess.check_output(command, text=True, timeout=300)


def test_least_squares():
    output = output_of("least_squares.py")
    assert "X.T @ X and X.T @ y equal NumPy's" in output
    x, y = load_diabetes(return_X_y=True)
    assert f"R^2 = {LinearRegression().fit(x, y).score(x, y):.3f}" in output


def test_a_filtered_count_and_sum():
    x, y = load_diabetes(return_X_y=True, scaled=False)
    chosen = y[x[:, 0] < 50]
    expected = (
        f"{len(chosen)} patients are under 50, with a mean progression of {chosen.mean():.1f}"
    )
    assert expected in output_of("filtered.py")


def test_five_statistics_of_a_table():
    x, y = load_diabetes(return_X_y=True, scaled=False)
    output = output_of("survey.py")
    assert f"progression from the age of 50: {y[x[:, 0] >= 50].sum():.0f}" in output
    assert f"correlation of BMI and progression: {np.corrcoef(x[:, 2], y)[0, 1]:.2f}" in output
    assert "all five agree with pandas" in output


@pytest.mark.parametrize("rows", [143, pytest.param(1, marks=pytest.mark.slow)])
def test_the_demo_matches_scikit_learn(rows):
    output = output_of("diagnosis.py", "--rows", rows)
    assert float(re.search(r"are within (\S+) of scikit-learn's", output)[1]) <= 1e-2
    assert f"labels that are scikit-learn's: {rows} of {rows}" in output
    assert int(re.search(r"diagnoses that are right: (\d+)", output)[1]) >= 0.9 * rows
    assert re.search(r"clinic sent its public keys: \d+ kB", output)
    assert re.search(r"laboratory, running it with no secret key: \d+ ms", output)


@pytest.mark.parametrize("records", [1, 700, pytest.param(102400, marks=pytest.mark.slow)])
def test_private_lookup(records):
    output = output_of("lookup.py", "--records", records)
    assert f"of {records} came back right" in output
    assert int(re.search(r"client sent the query: (\d+) kB", output)[1]) < 300
    assert re.search(r"server, answering: \d+ ms", output)


@pytest.mark.parametrize("parties", [1, 20, pytest.param(1000, marks=pytest.mark.slow)])
def test_private_counts(parties):
    output = output_of("counts.py", "--parties", parties)
    assert f"of {parties} parties in 1000 bins came back right" in output
    assert re.search(r"aggregator sent the sum: \d+ kB", output)


def test_averaging_updates_while_one_party_drops_out():
    output = output_of("federated.py")
    assert "of parties [0, 1, 2], only [0, 2] answered" in output
    assert float(re.search(r"all 650 averages are within (\S+) of NumPy's", output)[1]) <= 1e-4
    assert int(re.search(r"gets right: (\d+) of 297", output)[1]) >= 255


@pytest.mark.parametrize(
    ("size", "options"),
    [(0, ["--toy"]), (150, ["--toy"]), pytest.param(2000, [], marks=pytest.mark.slow)],
)
def test_transciphering_a_file(size, options, tmp_path):
    contents = np.random.default_rng(0).integers(256, size=size, dtype=np.uint8)
    contents.tofile(tmp_path / "file")
    output = output_of("transcipher.py", tmp_path / "file", *options)
    checksum = np.bitwise_xor.reduce(contents)
    assert f"all {size} bytes came back right, and their XOR is {checksum:#04x}" in output
    assert ("INSECURE" in output) == bool(options)


@pytest.mark.parametrize(
    "options", [["--toy", "--rows", 16, "--steps", 3], pytest.param([], marks=pytest.mark.slow)]
)
def test_training_under_encryption(options):
    output = output_of("training.py", *options)
    assert float(re.search(r"all weights are within (\S+) of NumPy's", output)[1]) <= 1e-2
    assert int(re.search(r"that are right: (\d+) of 285", output)[1]) >= 240
    assert "ranges: fitted to samples" in output
    assert ("INSECURE" in output) == bool(options)
