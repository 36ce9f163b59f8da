"""The page of timings is what the benchmarks' data files give. Nothing here depends on a time."""

import json

import pytest

import cyclotome as cy
from benchmarks import harness
from benchmarks.speed import page, records

FILES = sorted(page.RESULTS.glob("*.json"))


@pytest.fixture(autouse=True)
def keep_threads(monkeypatch):
    monkeypatch.setattr(cy, "set_threads", lambda count: None)


def test_the_page_is_what_the_data_files_give():
    assert page.PAGE.read_text("utf-8") == page.render(), "run python -m benchmarks.speed.page"


def test_every_data_file_is_on_the_page():
    names = page.PLACEHOLDER.findall(page.TEMPLATE.read_text("utf-8"))
    assert FILES
    assert {file.stem for file in FILES} <= set(names)


def test_a_benchmark_s_rows_reach_the_page_with_their_origin(tmp_path):
    def measure(rounds):
        yield {"Object": "a", "Time, ms": 0.123456, "Rounds": rounds}
        yield {"Object": "b", "Time, ms": 12345.6}

    tables = {
        "objects": records.Table(measure, rounds=3, peers=["numpy"]),
        "slow": records.Table(measure, rounds=1, long=True),
    }
    records.run("storage", "", tables, ["--rounds", "2", "--results", str(tmp_path)])
    (file,) = tmp_path.iterdir()
    record = json.loads(file.read_text())
    assert record["units"] == [None, "ms", None]
    assert record["machine"]["isa"] == cy.isa()
    text = page.render(tmp_path)
    assert (
        "| Object | Time, ms | Rounds |\n|---|--:|--:|\n| a | 0.123 | 2 |\n| b | 12346 |  |" in text
    )
    assert "python -m benchmarks.speed.storage --only objects --rounds 2`" in text
    assert record["peers"]["numpy"] in text


def test_a_table_whose_peer_is_missing_keeps_its_file(tmp_path, capsys):
    def measure(rounds):
        raise records.Unavailable("no such peer")

    file = tmp_path / "peers-other.json"
    file.write_text("as before")
    records.run("peers", "", {"other": records.Table(measure, 1)}, ["--results", str(tmp_path)])
    assert file.read_text() == "as before"
    assert "Skipped peers-other: no such peer" in capsys.readouterr().err


def test_a_wrong_result_stops_a_race():
    with pytest.raises(SystemExit, match="wrong result"):
        harness.race([harness.Contender(lambda: [1, 2], list)], [1, 3], 5, rounds=1, runs=1)


@pytest.mark.parametrize("value", [0.52, float("nan")])
def test_a_real_result_beyond_its_tolerance_stops_a_turn(value):
    is_right = harness.within(0.01, [0.5])
    assert len(harness.turn(harness.Contender(lambda: [0.505], list), is_right, runs=2)) == 2
    with pytest.raises(SystemExit, match="wrong result"):
        harness.turn(harness.Contender(lambda: [value], list), is_right)
