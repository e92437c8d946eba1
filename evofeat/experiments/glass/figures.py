"""The GLASS study's figures."""

from collections.abc import Sequence

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from evofeat.experiments.glass import findings
from evofeat.experiments.glass.findings import PUBLISHED_RAW, TEST, TRAIN
from evofeat.experiments.glass.study import CCA, EQUAL, GP, LABELS, RAW
from evofeat.experiments.style import PALETTE

_LOOKS = {CCA: ("blue", "o", 0), GP: ("vermilion", "s", -0.1), EQUAL: ("green", "^", 0.1)}
_MEASURES = {TRAIN: "fitness of the best team (%)", TEST: "test accuracy (%)"}


def accuracy(runs: pd.DataFrame, measure: str) -> Figure:
    """The paper's Figure 1 (`TRAIN`) or 2 (`TEST`), with our additions."""
    fig, ax = plt.subplots()
    for method in _LOOKS:
        _draw(ax, findings.scores(runs, method, measure), method)
    raw = findings.overall(findings.scores(runs, RAW, measure))
    ax.axhline(raw.mean, color=PALETTE["grey"], label=LABELS[RAW])
    ax.axhspan(raw.low, raw.high, color=PALETTE["grey"], alpha=0.15, linewidth=0)
    if measure == TEST:
        ax.axhline(PUBLISHED_RAW, color="black", linestyle=":", label="raw, in the paper")
    part = "Training" if measure == TRAIN else "Test"
    title = f"{part} rows: means of {runs['seed'].nunique()} runs, with 95% intervals"
    ax.set(ylabel=_MEASURES[measure], title=title)
    fig.legend(loc="outside right center")
    return fig


def leads(runs: pd.DataFrame) -> Figure:
    """GP-CCA's paired lead over both kinds of plain GP."""
    fig, axes = plt.subplots(1, 2, figsize=(8.5, 3.6), sharey=True)
    for ax, measure, title in zip(axes, _MEASURES, ("Fitness", "Test accuracy"), strict=True):
        for other in (GP, EQUAL):
            _draw(ax, findings.lead(runs, CCA, other, measure), other, "over ")
        ax.axhline(0, color="black", linewidth=0.8)
        ax.set_title(title)
    axes[0].set_ylabel("GP-CCA's lead (points, 95% interval)")
    fig.legend(*axes[0].get_legend_handles_labels(), loc="outside lower center", ncols=2)
    return fig


def gaps(runs: pd.DataFrame) -> Figure:
    """How far fitness overstates test accuracy."""
    fig, ax = plt.subplots(figsize=(7.5, 3.6))
    for method in _LOOKS:
        _draw(ax, findings.gap(runs, method), method)
    raw = findings.overall(findings.gap(runs, RAW))
    ax.axhline(raw.mean, color=PALETTE["grey"], label=LABELS[RAW])
    ax.axhline(10, color="black", linestyle=":", label="in the paper, about")
    ax.set(ylabel="fitness less test accuracy (points)", title="The gap, with 95% intervals")
    fig.legend(loc="outside right center")
    return fig


def species(runs: pd.DataFrame, sizes: Sequence[int]) -> Figure:
    """Mean contributions over time, with each run's species ranked by their last contribution."""
    fig, axes = plt.subplots(1, len(sizes), figsize=(9, 3.4), sharey=True, squeeze=False)
    colours = plt.get_cmap("cividis")(np.linspace(0, 0.9, max(sizes)))
    for ax, n in zip(axes[0], sorted(sizes), strict=True):
        rows = findings.contributions(runs, n)
        order = np.argsort(-rows[:, -1:], axis=2, kind="stable")
        for rank, line in enumerate(np.take_along_axis(rows, order, axis=2).mean(axis=0).T):
            ax.plot(line, color=colours[rank], label=str(rank + 1))
        ax.set(title=f"{n} species", xlabel="generation")
        ax.xaxis.set_major_locator(MaxNLocator(5, integer=True))
    axes[0, 0].set(ylabel="training rows lost without the species", ylim=(0, None))
    fig.legend(*ax.get_legend_handles_labels(), loc="outside right center", title="final rank")
    return fig


def _draw(ax: Axes, table: pd.DataFrame, method: str, prefix: str = "") -> None:
    (colour, marker, shift), each = _LOOKS[method], findings.by_size(table)
    ax.errorbar(
        each.index + shift,
        each["mean"],
        each["high"] - each["mean"],
        color=PALETTE[colour],
        marker=marker,
        linestyle="--" if method == EQUAL else "-",
        capsize=2,
        label=prefix + LABELS[method],
    )
    ax.set(xlabel="constructed features, n", xticks=each.index)
