"""Figures of noise growth. They need matplotlib, which the extra ``plot`` installs."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

try:
    import matplotlib as mpl
    from matplotlib.lines import Line2D
    from matplotlib.ticker import MaxNLocator
except ModuleNotFoundError as error:
    raise ModuleNotFoundError(
        'cyclotome.plot needs matplotlib. Run `pip install ".[plot]"` in a clone of Cyclotome, '
        "or `pip install matplotlib`.",
        name=error.name,
    ) from error

if TYPE_CHECKING:
    from matplotlib.axes import Axes

__all__ = ["noise"]

_NAMES = {"limit": "limit", "bound": "bound", "noise": "measured noise"}
_STYLES: dict[str, dict[str, Any]] = {
    "limit": {"linestyle": ":", "linewidth": 1.8, "drawstyle": "steps-mid"},
    "bound": {"linestyle": "--", "linewidth": 1.4, "marker": "o", "ms": 4.5, "mfc": "none"},
    "noise": {"linestyle": "-", "linewidth": 1.8, "marker": "o", "ms": 4.5},
}
_SINGLE_COLOURS = {"limit": "C3", "bound": "C1", "noise": "C0"}
_MAX_MARKERS = 60


@dataclass(frozen=True)
class _Log:
    ops: list[str]
    curves: dict[str, list[float]]  # without those that are all NaN


def noise(log: Any, ax: Axes | None = None) -> Axes:
    """Draw the noise bound, the measured noise and the limit, operation by operation.

    Parameters
    ----------
    log : list of dict, pandas.DataFrame, or dict
        A log from `cyclotome.trace`, or ``{label: log}`` for several, each in its own colour.
        A log that was made without the secret key has no measured curve. Under CKKS the curves are
        log2 of the error bound, of the measured error and of the tolerance.
    ax : matplotlib.axes.Axes, optional
        Where to draw. The default is a new figure.

    Returns
    -------
    matplotlib.axes.Axes
        The operations are named along x if they fit and the logs agree on them, or else numbered.
    """
    labelled = isinstance(log, Mapping)
    labels = [_literal(label) for label in log] if labelled else []
    logs = [_read(each) for each in (log.values() if labelled else [log])]
    if not any(each.ops for each in logs):
        raise ValueError("There is nothing to draw. Run operations inside `with cy.trace(sk)`.")
    if ax is None:
        from matplotlib import pyplot

        _, ax = pyplot.subplots(figsize=(8, 4.5), layout="constrained")

    for index, each in enumerate(logs):
        for column, values in each.curves.items():
            style = dict(_STYLES[column])
            if len(values) > _MAX_MARKERS:
                style["marker"] = ""
            if len(values) == 1:  # one point makes no line
                style.setdefault("marker", "_")
            ax.plot(
                values,
                color=f"C{index}" if labelled else _SINGLE_COLOURS[column],
                label=f"{labels[index]}: {_NAMES[column]}" if labelled else _NAMES[column],
                **style,
            )
    ax.set_ylabel("noise (bits)")
    if any(limit > 0 for each in logs for limit in each.curves.get("limit", ())):
        ax.update_datalim([(0, 0)])  # an exact scheme's noise starts there, and CKKS's far below
    ax.autoscale_view()
    ax.grid(axis="y", alpha=0.25)
    _add_legend(ax, logs, labels)
    _name_operations(ax, logs)
    return ax


def _literal(label: object) -> str:
    """Keep matplotlib from reading dollar signs as mathematics."""
    return str(label).replace("$", r"\$")


def _read(log: Any) -> _Log:
    rows: Iterable[Any] = log.to_dict("records") if hasattr(log, "columns") else log
    try:
        rows = list(rows)
        ops = [str(row["op"]) for row in rows]
        curves = {column: [float(row[column]) for row in rows] for column in _NAMES}
    except (TypeError, LookupError, ValueError) as error:
        raise TypeError(
            "plot.noise takes a log from cy.trace, a DataFrame of one, or {label: log}. "
            "Each row needs op, bound, noise and limit."
        ) from error
    return _Log(ops, {name: ys for name, ys in curves.items() if not all(map(math.isnan, ys))})


def _add_legend(ax: Axes, logs: list[_Log], labels: list[str]) -> None:
    """Give each log's colour, then each curve's style, beside the axes where they hide nothing."""
    handles = [Line2D([], [], color=f"C{index}", linewidth=6) for index in range(len(labels))]
    texts = list(labels)
    for column, name in _NAMES.items():
        if any(column in each.curves for each in logs):
            colour = mpl.rcParams["text.color"] if labels else _SINGLE_COLOURS[column]
            handles.append(Line2D([], [], color=colour, **_STYLES[column]))
            texts.append(name)
    # Some versions of matplotlib leave out a label that starts with "_", so the texts come later.
    legend = ax.legend(
        handles, ["-"] * len(handles), loc="upper left", bbox_to_anchor=(1, 1), frameon=False
    )
    for entry, text in zip(legend.get_texts(), texts, strict=True):
        entry.set(text=text, usetex=False, parse_math=True)


def _name_operations(ax: Axes, logs: list[_Log]) -> None:
    ops = max((each.ops for each in logs), key=len)
    font = ax.xaxis.label.get_fontproperties().get_size_in_points()
    # The legend will take about a sixth of the width.
    room = 0.85 * ax.bbox.width * 72 / ax.figure.dpi / len(ops) / font
    ax.set_xlim(-0.5, len(ops) - 0.5)
    if room < 1 or any(each.ops != ops[: len(each.ops)] for each in logs):
        ax.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
        ax.set_xlabel("operation (row of the log)")
        return
    slant: dict[str, Any] = {}
    if room < 0.55 * max(map(len, ops)):
        slant = {"rotation": 45, "ha": "right", "rotation_mode": "anchor"}
    if room < 1.5:
        slant = {"rotation": 90}
    ax.set_xticks(range(len(ops)), list(map(_literal, ops)), fontsize="small", **slant)
    ax.set_xlabel("operation")
