"""What Jupyter shows for parameters, encrypted values, plans and programs.

Text keeps the page's colour, and every fill is translucent, so light and dark themes both work.
"""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping, Sequence
from html import escape
from typing import Protocol

from .._engine.base_ciphertext import AnyCtxt
from .._engine.ciphertext import noisiest
from .._engine.parameters import BaseParameters

_BLUE = "rgba(50,130,230,.35)"
_ORANGE = "rgba(240,150,30,.45)"
_GREEN = "rgba(40,175,95,.45)"
_GREY = "rgba(128,128,128,.45)"
_TILE = "display:inline-block;margin:1px;padding:0 .4em;border-radius:3px"
_SCROLL = "max-height:14em;overflow:auto"
_WARNING = "background:#b3261e;color:#fff;font-weight:bold;padding:0 .4em;border-radius:3px"
_NO_MATH = "mathjax_ignore tex2jax_ignore"  # or MathJax, 3 or 2, typesets what is between two $


class Bounded(Protocol):
    """An encrypted value's own bounds, which may differ from those of its ciphertexts."""

    @property
    def error_bound(self) -> float | None: ...

    @property
    def noise_budget(self) -> float: ...


def params_html(params: BaseParameters) -> str:
    """Show the options, the security and the modulus chain."""
    options, depth = params.options, params.native.depth
    space = "{} = {}".format(*params.plaintext_space)
    facts = [space, f"n = {params.n}", f"depth {depth}", f"{params.slots or 'no'} slots"]
    if params.m.bit_count() > 1:
        facts.insert(2, f"m = {params.m}")
    if params.field:
        facts.append(f"GF({params.t}^{len(params.field) - 1})")
    if options.get("multiplication"):
        facts += [f"{options['multiplication']} product", f"{options['encoding']} encoding"]
    if options.get("noise_model"):
        facts.append(f"{options['noise_model']} noise model")
    facts.append(repr(params.key_switching))
    if options.get("modulus_switching"):
        facts.append(f"{options['modulus_switching']} modulus switching")
    if kind := options.get("bootstrap"):
        facts.append("bootstrap" if kind is True else f"{kind} bootstrap")
    if params.parties > 1:
        facts.append(f"{params.threshold} of {params.parties} parties decrypt")
    if options.get("flood_bits"):
        facts.append(f"{options['flood_bits']} flood bits")
    if options.get("second_key"):
        facts.append("second keys")
    if not options["guard"]:
        facts.append("guard off")
    security = "not checked" if options["security"] is None else f"{options['security']} bits"

    q, p = params.q, params.p
    if params.native.packed:
        chain = [_group("swapped in and out", q[:4], _BLUE), _group("", q[4:], _BLUE)]
    elif counts := sorted(params.level_sizes):
        spans = enumerate(zip([0, *counts], counts, strict=False))
        chain = [_group(f"level {level}", q[low:high], _BLUE) for level, (low, high) in spans]
    else:
        chain = [_group("", q, _BLUE)]
    return _card(
        f"Params {params.scheme.upper()}",
        params.warnings,
        _facts(facts),
        _facts([f"Security: {security}", f"log QP = {params.log_qp:.1f}"]),
        _line(f"Q: {_modulus(q)}, dropped from the end"),
        _box(_SCROLL, *chain),
        _line(f"P: {_modulus(p)}, for key switching" if p else "P: no special primes"),
        _group("", p, _ORANGE),
    )


def encrypted_html(value: Bounded, xs: Sequence[AnyCtxt], details: Iterable[str]) -> str:
    """Show the noise budget and the primes of the ciphertext that has the least budget."""
    keys, worst = xs[0].keys, noisiest(xs)
    params, moduli, budget = keys.params, worst.native.moduli, value.noise_budget
    verdict = f"{budget:.1f} bits left" if budget > 0 else f"exhausted by {abs(budget):.1f} bits"
    noise, left = (
        _error_and_levels(value, xs) if params.scheme == "ckks" else _noise_and_limit(worst)
    )
    space, key = "{} = {}".format(*params.plaintext_space), f"key {keys.fingerprint[:8]}"
    return _card(
        type(value).__name__,
        keys.warnings,
        _facts([*details, params.scheme.upper(), space, f"n = {params.n}", key]),
        _facts([f"Noise budget: {verdict}", *noise]),
        _box(
            f"height:.8em;margin:.2em 0 .4em;border:1px solid {_GREY};border-radius:3px",
            _box(f"height:100%;width:{100 * left:.1f}%;background:{_GREEN}"),
        ),
        _line(f"Modulus: {_modulus(moduli)}, of {math.log2(math.prod(params.q)):.1f} when fresh"),
        _group("", moduli, _BLUE),
    )


def _noise_and_limit(x: AnyCtxt) -> tuple[list[str], float]:
    """Return facts, and the share of the noise budget that is left."""
    left = min(max(x.noise_budget / x.limit, 0), 1) if x.limit > 0 else 0
    return [f"bound {x.native.bound:.1f}", f"limit {x.limit:.1f}"], left


def _error_and_levels(value: Bounded, xs: Sequence[AnyCtxt]) -> tuple[list[str], float]:
    """Return facts, and the share of the depth that is left."""
    if value.error_bound is None:
        error = "error measured on samples"
    else:
        error = f"error bound {value.error_bound:.2g}" if value.error_bound else "exact"
    depth = xs[0].keys.params.native.depth
    levels = max(min(x.headroom for x in xs), 0)
    return [error, f"depth left: {levels} of {depth}"], levels / max(depth, 1)


def plan_html(facts: Mapping[str, str], warnings: Iterable[str]) -> str:
    """Show a plan's facts, a line for each."""
    return _card("Plan", warnings, _named_facts(facts))


def program_html(
    facts: Mapping[str, str], shares: Iterable[tuple[float, str]], warnings: Iterable[str]
) -> str:
    """Show a program's facts, and a bar for each line's share of the work."""

    def bar(share: float, line: str) -> str:
        fill = f"linear-gradient(to right,{_BLUE} {share:.1%},transparent 0)"
        return _box(
            f"margin-top:2px;padding:0 .4em;background:{fill}", _text(f"{share:.0%} {line}")
        )

    return _card("Program", warnings, _named_facts(facts), *(bar(*share) for share in shares))


def _modulus(primes: Sequence[int]) -> str:
    noun = "prime" if len(primes) == 1 else "primes"
    return f"{len(primes)} {noun}, {math.log2(math.prod(primes)):.1f} bits"


def _box(style: str, *children: str) -> str:
    """Wrap children that are HTML already."""
    return f'<div style="{style}">{"".join(children)}</div>'


def _text(text: str, style: str = "", hint: str = "") -> str:
    title = f' title="{escape(hint)}"' if hint else ""
    return f'<span style="{style}"{title}>{escape(text)}</span> '


def _line(text: str) -> str:
    return _box("margin-top:.2em", _text(text))


def _facts(facts: Iterable[str]) -> str:
    """Set short facts in a line, which wraps only between them."""
    spans = (_text(fact, "display:inline-block") for fact in facts)
    return _box("margin-top:.2em", "\N{MIDDLE DOT} ".join(spans))


def _named_facts(facts: Mapping[str, str]) -> str:
    """Give each fact a line, with a hanging indent."""
    style = "margin-top:.2em;padding-left:1.5em;text-indent:-1.5em"
    return "".join(
        _box(style, _text(f"{name}:", "opacity:.7"), _text(fact)) for name, fact in facts.items()
    )


def _group(label: str, primes: Sequence[int], colour: str) -> str:
    """Show each prime as its size in bits, and its value on hover."""
    style = f"{_TILE};background:{colour}"
    chips = [_text(str(prime.bit_length()), style, str(prime)) for prime in primes]
    if not label:
        return _box("", *chips)
    frame = f"{_TILE};border:1px solid {_GREY}"
    return _box(frame, _text(label, "font-size:.85em"), *chips)


def _card(title: str, warnings: Iterable[str], *children: str) -> str:
    heading = _text(title, "font-weight:bold") + "".join(_text(x, _WARNING) for x in warnings)
    style = f"max-width:46em;padding:.6em .8em;border:1px solid {_GREY};border-radius:6px"
    card = _box(f"{style};line-height:1.5", _box("", heading), *children)
    return f'<div class="{_NO_MATH}">{card}</div>'
