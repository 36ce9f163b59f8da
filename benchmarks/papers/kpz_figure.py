"""KPZ's Figure 1: the time of one product at each depth of a circuit."""

from __future__ import annotations

from itertools import islice
from typing import TYPE_CHECKING

import cyclotome as cy

from ..harness import Contender, race
from .kpz_rows import chain, variant_params

if TYPE_CHECKING:
    from matplotlib.figure import Figure

# Milliseconds at each depth, by t and by variant.
Curves = dict[int, dict[str, list[float]]]

VARIANTS = ("hps", "bfv-new", "bfv-new-lvl", "bgv-new")
COLOURS = {"hps": "C0", "bfv-new": "C1", "bfv-new-lvl": "C2", "bgv-new": "C3", "behz": "C4"}
TITLES = {2: "$t = 2$", 65537: "$t = 2^{16} + 1$", 1073479681: "$t = 2^{30} - 2^{18} + 1$"}


def milliseconds(t: int, n: int = 2**15, rounds: int = 4) -> dict[str, list[float]]:
    """Time each relinearized product in a circuit of depth 20 at t = 2, or else of depth 10."""
    depth = 20 if t == 2 else 10
    options = {"n": n, "security": None, "key_switching": cy.Hybrid(3)}
    keys = [
        cy.keygen(variant_params(variant, t, depth, **options), rotations=[], insecure_seed=0)
        for variant in VARIANTS
    ]
    times: dict[str, list[float]] = {variant: [] for variant in VARIANTS}
    for level in islice(zip(*(chain(ctx) for ctx, _ in keys), strict=True), depth):
        contenders = [
            Contender(lambda x=x, y=y: x * y, sk.decrypt)
            for (x, y, _), (_, sk) in zip(level, keys, strict=True)
        ]
        _, _, expected = level[0]  # the chains share their seed, and so their messages
        timings = race(contenders, expected.values, t, rounds, runs=2)
        for variant, timing in zip(VARIANTS, timings, strict=True):
            times[variant].append(1000 * timing.best)
    return times


def draw(curves: Curves) -> Figure:
    """Draw a panel for each t."""
    import matplotlib.pyplot as plt

    size = (3.7 * len(curves), 3.5)
    figure, axes = plt.subplots(1, len(curves), figsize=size, layout="constrained", squeeze=False)
    for ax, (t, panel) in zip(axes[0], curves.items(), strict=True):
        for variant, times in panel.items():
            depths = range(1, len(times) + 1)
            ax.plot(depths, times, "o-", ms=3.5, color=COLOURS[variant], label=variant)
        ax.set(title=TITLES[t], xlabel="depth of the product")
        ax.set_ylim(0, 1.08 * max(map(max, panel.values())))
        ax.locator_params("x", integer=True, steps=[1, 2, 5, 10])
        ax.grid(alpha=0.3)
    axes[0, 0].set_ylabel("one product (ms)")
    handles, labels = axes[0, 0].get_legend_handles_labels()
    figure.legend(handles, labels, loc="outside lower center", ncols=len(labels), frameon=False)
    return figure
