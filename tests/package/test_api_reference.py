"""docs/reference/api.md lists the public names, with their signatures, and no others."""

import functools
import inspect
import operator
import pkgutil
import re
import traceback
from pathlib import Path

import numpy as np
import pytest

import cyclotome as cy
from cyclotome import aes, distributed, ml, multiparty, plot, reference, testing
from support import toy_keys

PAGE = Path(__file__).parents[2] / "docs" / "reference" / "api.md"
MODULES = {
    "cy": cy,
    "aes": aes,
    "distributed": distributed,
    "ml": ml,
    "multiparty": multiparty,
    "plot": plot,
    "reference": reference,
    "testing": testing,
}


@pytest.fixture(scope="module")
def owners():
    """What each prefix on the page stands for. Instances show the attributes that classes lack."""
    ctx, sk = toy_keys("bgv", 257, 1, n=16)
    array, ct, given = ctx.encrypt([1]), ctx.encrypt_slots([1]), cy.Input(1, 0, 1)
    committee = multiparty.Committee(cy.Params.bgv(257, 0, n=16, security=None, parties=2))
    return {prefix: [module] for prefix, module in MODULES.items()} | {
        "params": [ctx.params],
        "method": [cy.Hybrid(1), cy.GHS(), cy.BV(), cy.DoubleDecomposition(2, 2)],
        "ctx": [ctx],
        "sk": [sk],
        "x": [array, ct],
        "array": [array],
        "ct": [ct],
        "plaintext": [ctx.encode_slots([1])],
        "input": [given],
        "plan": [cy.plan(operator.neg, given, security=None)],
        "program": [cy.compile(operator.neg, given, security=None)],
        "committee": [committee],
        "party": [multiparty.Party(committee, 0)],
        "circuit": [aes.Circuit(m=255, security=None)],
        "model": [reference.NoiseModel(ctx.params)],
        "scheme": [reference.Scheme("bgv", 17, 8, [8191])],
        "bounds": [reference.RealNoiseModel(cy.Params.ckks(1, n=16, security=None))],
        "ckks": [reference.RealScheme(4, [8191])],
    }


def entries():
    """The prefix, the name and any arguments of all that is in the tables' first columns."""
    cells = re.findall(r"^\| (`.*?) \|", PAGE.read_text(encoding="utf-8"), re.MULTILINE)
    codes = re.findall("`(.*?)`", " ".join(cells))
    return [re.fullmatch(r"(\w+)\.(\w+)(\(.*\))?", code).groups() for code in codes]


def public_names(owner):
    if inspect.ismodule(owner):
        return set(owner.__all__)
    return {name for name in dir(owner) if not name.startswith("_")}


def arguments_of(function):
    """The signature as the page writes it."""
    given = inspect.signature(function).parameters.values()
    bare = inspect.Signature([each.replace(annotation=each.empty) for each in given])
    text = str(bare).replace(repr(operator.add), "operator.add").replace(repr(int), "int")
    return text.replace("'", '"')


def test_every_public_module_and_class_is_looked_at(owners):
    found = {each.name for each in pkgutil.iter_modules(cy.__path__) if each.name[0] != "_"}
    assert found == MODULES.keys() - {"cy"}
    exported = [getattr(module, name) for module in MODULES.values() for name in module.__all__]
    classes = {x for x in exported if inspect.isclass(x) and not issubclass(x, cy.Error)}
    assert classes <= {type(owner) for group in owners.values() for owner in group}


def test_the_package_shows_only_what_it_exports():
    assert {name for name in dir(cy) if name[0] != "_"} - MODULES.keys() == set(cy.__all__)


def test_every_public_name_is_listed(owners):
    listed = {(id(owner), name) for prefix, name, _ in entries() for owner in owners[prefix]}
    missing = {
        f"{prefix}.{name}"
        for prefix, group in owners.items()
        for owner in group
        for name in public_names(owner)
        if (id(owner), name) not in listed
    }
    assert not missing


def test_every_listed_name_is_public_and_has_that_signature(owners):
    for prefix, name, arguments in entries():
        members = [getattr(x, name) for x in owners[prefix] if name in public_names(x)]
        assert members, f"{prefix}.{name}"
        for member in members:
            if arguments or inspect.isroutine(member):
                assert arguments == arguments_of(member), f"{prefix}.{name}"


def test_no_error_shows_a_private_class(owners):
    private = re.compile(r"cyclotome\._|\b_[A-Z]\w+|\b(Encrypted|Immutable|Picklable)\b")
    (array, ct), (ctx,) = owners["x"], owners["ctx"]
    calls = [
        functools.partial(getattr(owner, name), *arguments, **options)
        for prefix, name, signature in entries()
        for owner in owners[prefix]
        if signature and hasattr(owner, name)
        for arguments, options in [((), {"misspelt": 1}), ((ctx,), {}), ((ctx, array), {})]
    ]
    calls += [lambda: array.mean, lambda: ct @ ct, lambda: array + ct, lambda: np.add(array, ctx)]
    for call in calls:
        try:
            call()
        except Exception as error:
            text = "".join(traceback.format_exception_only(error))
            assert not private.search(text), text
