"""What notebooks show."""

from xml.etree import ElementTree

import numpy as np
import pytest

import cyclotome as cy
from support import real_keys


def read(html):
    """Return the text and the primes of well-formed markup."""
    root = ElementTree.fromstring(html)
    primes = tuple(int(chip.get("title")) for chip in root.iterfind(".//*[@title]"))
    return "".join(root.itertext()), primes


@pytest.mark.parametrize("options", [{"depth": 3}, {"depth": None, "q_bits": [40] * 200}])
def test_parameters_show_the_whole_chain(make_params, options):
    params = make_params(**options)
    text, primes = read(params._repr_html_())
    assert primes == params.q + params.p
    assert text.count("level ") == (len(params.details.levels) if params.scheme == "bgv" else 0)
    assert "INSECURE" in text


def test_only_secure_objects_lack_the_warning(make_params):
    params = make_params(0, n=None, security=192)
    text, _ = read(params._repr_html_())
    assert "192 bits" in text
    assert "INSECURE" not in text
    for seed in (None, 0):
        ctx, _ = cy.keygen(params, rotations=[], insecure_seed=seed)
        assert ("INSECURE" in ctx.encrypt([1])._repr_html_()) == (seed is not None)


def test_encrypted_values_show_their_budget(ctx):
    x, array = ctx.encrypt_slots([1]).mod_switch(), ctx.encrypt(range(40))
    for value, moduli in ((x, x.moduli), (array, ctx.params.q)):
        text, primes = read(value._repr_html_())
        assert f"{value.noise_budget:.1f} bits left" in text
        assert primes == moduli


def test_an_exhausted_budget(make_keys):
    ctx, _ = make_keys(1, guard=False)
    html = (ctx.encrypt([2], modular=True) ** 256)._repr_html_()
    assert "exhausted" in html
    assert "width:0.0%" in html


def program_from(path):
    """Compile a function as if that file held it."""
    function = eval(compile("lambda x: x * x", path, "eval"))
    return cy.compile(function, cy.Input(1, 0, 3), security=None)


def test_the_users_text_is_neither_markup_nor_math():
    html = program_from("<b> & $c$.py")._repr_html_()
    assert "<lambda> (<b> & $c$.py, line 1)" in read(html)[0]
    assert "mathjax_ignore" in ElementTree.fromstring(html).get("class").split()


def test_a_cell_is_not_named_by_its_hash():
    text, _ = read(program_from("/tmp/ipykernel_71/4191386585.py")._repr_html_())
    assert "<lambda> (its cell, line 1)" in text


@pytest.mark.parametrize(
    "options", [{"depth": 3}, {"depth": 9, "spare_bits": 0}, {"q_bits": [60, 45, 45]}]
)
def test_real_parameters_show_the_tolerance_and_the_whole_chain(options):
    params = cy.Params.ckks(tolerance=0.25, **options)
    text, primes = read(params._repr_html_())
    assert primes == params.q + params.p
    assert "tolerance = 0.25" in text


def test_real_values_show_their_error_bound_and_the_depth_left():
    ctx, _ = real_keys(3)
    for x in (ctx.encrypt_slots([1j]) ** 2, ctx.encrypt([0.5]) ** 2):
        text, _ = read(x._repr_html_())
        assert f"error bound {x.error_bound:.2g}" in text
        assert "depth left: 2 of 3" in text


def test_a_scaled_input_shows_its_own_error_bound():
    given = cy.Input(2, -1e4, 1e4, dtype=float)
    program = cy.compile(lambda x: x / 1e4, given, tolerance=1e-3, security=None)
    x = program.plan.keygen()[0].encrypt([1, 2])
    text, _ = read(x._repr_html_())
    assert f"error bound {x.error_bound:.2g}" in text
    assert f"{x.noise_budget:.1f} bits left" in text


def test_samples_give_no_error_bound_and_their_checks_have_a_line():
    given = cy.Input(2, -100, 100, dtype=float)
    program = cy.compile(lambda x: np.exp(x), given, tolerance=1e-2, samples=[-1, 1], security=None)
    text, _ = read(program(program.plan.keygen()[0].encrypt([0, 1]))._repr_html_())
    assert "error bound" not in text
    assert "measured on samples" in text
    assert "?" not in read(program._repr_html_())[0]
