"""plot.noise, drawn on Agg."""

import subprocess
import sys

import matplotlib as mpl
import pandas as pd
import pytest
from matplotlib import pyplot

import cyclotome as cy
from cyclotome import plot
from support import real_keys

mpl.use("Agg")


@pytest.fixture(autouse=True)
def close_figures():
    pyplot.close("all")
    yield
    pyplot.close("all")


@pytest.fixture
def log(ctx, sk):
    with cy.trace(sk) as log:
        ctx.encrypt([1, 2]) ** 2 + 1
    return log


def texts(artists):
    return [artist.get_text() for artist in artists]


def test_the_errors_of_reals_lie_below_zero():
    ctx, sk = real_keys(3)
    with cy.trace(sk) as log:
        x = ctx.encrypt_slots([0.5])
        ((x - x) + x * x) * 1j
    ax = plot.noise(log)
    ax.figure.canvas.draw()
    low, high = ax.get_ylim()
    assert len(ax.lines) == 3
    assert low < log[0]["noise"] < log[0]["limit"] < high < 0


@pytest.mark.parametrize("form", [list, pd.DataFrame])
def test_one_log(log, form):
    ax = plot.noise(form(log))
    ax.figure.canvas.draw()
    drawn = [list(line.get_ydata()) for line in ax.lines]
    assert drawn == [[row[column] for row in log] for column in ("limit", "bound", "noise")]
    assert texts(ax.get_legend().get_texts()) == ["limit", "bound", "measured noise"]
    assert texts(ax.get_xticklabels()) == ["encrypt", "multiply", "add_scalar"]
    assert (ax.get_xlabel(), ax.get_ylabel()) == ("operation", "noise (bits)")


def test_bounds_alone_on_given_axes(ctx):
    with cy.trace() as log:
        ctx.encrypt([1])
    _, ax = pyplot.subplots()
    assert plot.noise(log, ax=ax) is ax
    assert texts(ax.get_legend().get_texts()) == ["limit", "bound"]


def test_labels_stay_text(log):
    ax = plot.noise({"_first": log, r"$\nonsense{$": pd.DataFrame(log), 7: log[:1]})
    ax.figure.canvas.draw()
    assert texts(ax.get_legend().get_texts())[:3] == ["_first", r"\$\nonsense{\$", "7"]
    assert len({line.get_color() for line in ax.lines}) == 3


def test_long_or_differing_logs_are_numbered(log):
    for logs in (log * 100, {"a": log, "b": log[::-1]}):
        assert "row" in plot.noise(logs).get_xlabel()


@pytest.mark.parametrize("empty", [[], {}, {"a": []}, pd.DataFrame()])
def test_an_empty_log(empty):
    with pytest.raises(ValueError, match="nothing to draw"):
        plot.noise(empty)
    assert not pyplot.get_fignums()


@pytest.mark.parametrize("wrong", [3, "log", [1], [{"op": "add"}], {"op": "add"}])
def test_what_is_no_log(wrong):
    with pytest.raises(TypeError, match="takes a log"):
        plot.noise(wrong)


def test_matplotlib_is_optional():
    script = (
        "import sys, cyclotome; assert 'matplotlib' not in sys.modules; "
        "sys.modules['matplotlib'] = None; from cyclotome import plot"
    )
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert 'pip install ".[plot]"' in result.stderr.splitlines()[-1]
