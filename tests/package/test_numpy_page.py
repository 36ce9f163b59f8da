"""docs/reference/numpy.md lists what the code answers, and what it advises instead."""

import runpy
import sys
from pathlib import Path

import numpy as np
import pytest

from cyclotome._api.functions.dispatch import ALTERNATIVES
from cyclotome._api.functions.registry import ANSWERS

SCRIPT = Path(__file__).parents[2] / "scripts" / "numpy-table.py"


@pytest.mark.skipif(not hasattr(np, "astype"), reason="the page lists the functions of NumPy 2")
def test_the_page_is_not_stale(monkeypatch):
    monkeypatch.setattr(sys, "argv", [str(SCRIPT), "--check"])
    runpy.run_path(str(SCRIPT), run_name="__main__")


def test_nothing_that_works_has_an_alternative():
    assert {x.__name__ for x in ANSWERS}.isdisjoint(" ".join(ALTERNATIVES).split())


@pytest.mark.parametrize(
    ("use", "advice"),
    [
        (np.unique, "np.bincount"),
        (np.add.reduce, "np.sum"),
        (np.linalg.inv, "plain inverse"),
        (lambda x: x.nonzero(), "np.where"),
        (np.unwrap, "numpy.md"),
        (np.exp, "cy.compile"),
        (lambda x: 1 / x, "cy.compile"),
    ],
)
def test_a_refusal_names_the_way_out(ctx, use, advice):
    with pytest.raises(TypeError, match=advice):
        use(ctx.encrypt([1, 2]))
