"""An NTL that is missing is told from one that does not load."""

import importlib.machinery
import sys

import pytest

import cyclotome as cy

pytest.importorskip("cyclotome._ntl")


def use_a_field():
    return cy.Params.bgv(2, 1, m=15, field=[1, 1, 1], security=None)


def test_a_module_that_was_not_built(monkeypatch):
    monkeypatch.setitem(sys.modules, "cyclotome._ntl", None)
    with pytest.raises(ModuleNotFoundError, match=r"built without it.*libntl-dev"):
        use_a_field()


def test_a_module_that_does_not_load_gives_the_reason_and_is_tried_again(monkeypatch):
    def fail(*_):
        raise ImportError("libntl.so.44: cannot open shared object file")

    with monkeypatch.context() as patch:
        patch.delitem(sys.modules, "cyclotome._ntl")
        patch.setattr(importlib.machinery.ExtensionFileLoader, "create_module", fail)
        with pytest.raises(ImportError, match=r"does not load: libntl\.so\.44: cannot") as raised:
            use_a_field()
    assert not isinstance(raised.value, ModuleNotFoundError)
    assert use_a_field().field == (1, 1, 1)
