"""The figures of the three EvoFeat studies. Each says so where it has no runs to draw."""

import itertools
import re
import textwrap
from collections.abc import Mapping
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import LogLocator, NullFormatter

from evofeat.experiments.datasets import EMBEDDED, load_dataset, manifest
from evofeat.experiments.methods import METHODS
from evofeat.experiments.statistics import FEWEST, NEARLY_ALL, Study
from evofeat.experiments.style import PALETTE
from evofeat.experiments.tables import Pair, by_mean, label, published_for, unranked

FAMILIES = {
    "evofeat": PALETTE["vermilion"],
    "boosting": PALETTE["blue"],
    "classical": PALETTE["green"],
    "deep": PALETTE["purple"],
    "construction": PALETTE["orange"],
    "custom": PALETTE["grey"],
}
VARIANTS = [PALETTE[name] for name in ("vermilion", "blue", "green", "grey", "purple", "orange")]
_MARKERS = "os^Dv<>Ph"
_PUBLISHED: dict[str, Any] = {
    "marker": "x",
    "color": "black",
    "linestyle": "",
    "label": "published",
    "zorder": 4,
}


def distributions(study: Study, table: int) -> Figure:
    """The paper's Figure 2: each method's accuracies, and the reference's gain over it."""
    methods = by_mean(study)
    theirs = published_for(study, table).loc[methods]
    fig, (left, right) = plt.subplots(
        1, 2, figsize=(10, 1.4 + 0.38 * len(methods)), sharey=True, width_ratios=[3, 2]
    )
    names = []
    for y, method in enumerate(methods):
        gain, scores = study.gain(method, method), study.scores(method)[method]
        extent = f"{gain.datasets} × {gain.seeds}" if gain.datasets else "no runs"
        names.append(f"{label(method)} ({extent})")
        if gain.datasets:
            left.boxplot(
                scores,
                positions=[y],
                widths=0.6,
                orientation="horizontal",
                patch_artist=True,
                manage_ticks=False,
                boxprops={"facecolor": family_colour(method), "alpha": 0.6},
                medianprops={"color": "black"},
                flierprops={"marker": ".", "markersize": 3},
            )
            left.plot(gain.mean, y, "o", color="white", markeredgecolor="black", zorder=3)
    left.plot(theirs["mean"].to_numpy(), range(len(methods)), **_PUBLISHED)
    left.set(xlabel="balanced test accuracy", title="Accuracy (datasets × seeds)")
    _gains(
        right, study, {method: family_colour(method) for method in methods}, theirs["gain_percent"]
    )
    left.set_yticks(range(len(methods)), names)
    ours = Line2D([], [], marker="o", color="white", markeredgecolor="black", label="our mean")
    fig.legend(handles=[ours, Line2D([], [], **_PUBLISHED)], loc="outside lower center", ncols=2)
    return fig


def per_dataset(study: Study, shown: Study, table: int, most: int = 20) -> Figure:
    """The paper's Figures 3 and 4: the variants on some datasets, and the gains over all of them.

    Up to `most` of `shown`'s datasets are taken at even steps through its list, whatever their
    results.
    """
    steps = np.linspace(0, len(shown.datasets) - 1, min(most, len(shown.datasets)))
    names = [shown.datasets[step] for step in steps.round().astype(int)]
    methods = study.ranked_methods()
    cells = shown.only(names).shared(methods)
    heights = [0.5 + 0.3 * len(names), 0.3 * len(study.methods)]
    fig, (top, bottom) = plt.subplots(2, figsize=(9, 1.7 + sum(heights)), height_ratios=heights)

    colours = dict(zip(study.methods, itertools.cycle(VARIANTS)))
    rows = pd.Series(range(len(names)), index=names)
    for index, method in enumerate(methods):
        y = rows + 0.7 * ((index + 0.5) / len(methods) - 0.5)
        scores = cells[method].groupby("dataset").agg(["min", "mean", "max"]).reindex(names)
        colour = colours[method]
        top.hlines(y, scores["min"], scores["max"], linewidth=1, alpha=0.6, color=colour)
        marker = _MARKERS[index % len(_MARKERS)]
        top.plot(scores["mean"], y, marker, markersize=4.5, label=label(method), color=colour)
    for row in rows.iloc[::2]:
        top.axhspan(row - 0.5, row + 0.5, color="#F4F4F4", zorder=0)
    top.set_yticks(rows, [_short(name) for name in names])
    top.set(ylim=(len(names) - 0.5, -0.5), xlabel="balanced test accuracy")
    top.set_title(f"{len(names)} datasets: mean and range over shared seeds")
    top.grid(False, axis="y")
    if cells.empty:
        _blank(top, "No runs yet.")

    others = list(study.methods[1:])
    theirs = published_for(study, table)["gain_percent"].iloc[1:]
    _gains(bottom, study, {other: colours[other] for other in others}, theirs)
    gains = [study.gain(study.reference, other) for other in others]
    ticks = [f"{label(m)} ({g.datasets} × {g.seeds})" for m, g in zip(others, gains, strict=True)]
    bottom.set_yticks(range(len(others)), ticks)
    bottom.set_title("The whole study (datasets × seeds)")
    handles = [*top.get_legend_handles_labels()[0], Line2D([], [], **_PUBLISHED)]
    fig.legend(handles=handles, loc="outside lower center", ncols=5)
    return fig


def intervals(pairs: Mapping[str, Pair], title: str) -> Figure:
    """The gain of each named pair of methods, with its interval."""
    fig, ax = plt.subplots(figsize=(8, 1.1 + 0.36 * len(pairs)))
    for y, pair in enumerate(pairs.values()):
        _interval(ax, y, pair, PALETTE["blue"])
    gain_axis(ax, len(pairs), "gain (%), with 95% interval")
    ax.set_yticks(range(len(pairs)), list(pairs))
    ax.set_title(title)
    return fig


def critical_difference(study: Study) -> Figure:
    """Mean ranks. A bar joins methods that Wilcoxon's test, after Holm, cannot tell apart."""
    from scikit_posthocs import critical_difference_diagram

    ranking = study.ranking()
    count, methods = len(ranking.scores), list(ranking.scores)
    fig, ax = plt.subplots(figsize=(9, 1.6 + 0.2 * len(methods)))
    if count < FEWEST or len(methods) < 2:
        _blank(ax, f"A ranking needs two methods on at least {FEWEST} datasets.")
        return fig
    drawn = critical_difference_diagram(
        ranking.mean_ranks().rename(label),
        ranking.p_values().rename(index=label, columns=label),
        ax=ax,
        label_fmt_left="{label} ({rank:.1f}) ",
        label_fmt_right=" ({rank:.1f}) {label}",
        color_palette={label(method): family_colour(method) for method in methods},
    )
    plt.setp(drawn["labels"], color="black")
    ax.grid(False)
    ax.set_title(f"Mean rank on {count} datasets (seeds: {ranking.seeds}); lower is better", pad=26)
    _name_unranked(fig, study)
    return fig


def cost(study: Study) -> Figure:
    """Mean accuracy against mean CPU time, tuning included, on the runs that all finished."""
    methods = study.ranked_methods()
    cells = study.shared(methods)
    fig, ax = plt.subplots(figsize=(8, 4.2))
    if cells.empty:
        _blank(ax, "No runs yet.")
        return fig
    scores = cells.groupby("dataset").mean()
    markers = {family: itertools.cycle(_MARKERS) for family in FAMILIES}
    for method, mean in scores.mean().sort_values(ascending=False).items():
        seconds = (
            study.column(method, "fit_seconds").loc[cells.index].groupby("dataset").mean().mean()
        )
        marker = next(markers[METHODS[method].kind])
        ax.plot(
            seconds, mean, marker, markersize=8, color=family_colour(method), label=label(method)
        )
    ax.set(xscale="log", xlabel="CPU seconds a run, tuning included", ylabel="balanced accuracy")
    _plain_numbers(ax.xaxis)
    ax.set_title(f"Accuracy against compute, on {len(scores)} datasets")
    fig.legend(loc="outside right center")
    _name_unranked(fig, study)
    return fig


def win_map(study: Study, other: str, named: int = 5) -> Figure:
    """Where the reference beats `other`, by the traits of the datasets. The extremes are named."""
    leads = study.points(study.reference, other)
    fig, axes = plt.subplots(1, 2, figsize=(10.5, 5.2), width_ratios=[3, 1.1])
    ax, key = axes
    key.axis("off")
    ax.set_title(f"{label(study.reference)} against {label(other)}, on {len(leads)} datasets")
    if leads.empty:
        _blank(ax, "No runs in common yet.")
        return fig
    sets = traits(list(leads.index)).assign(lead=leads)
    colours: dict[str, Any] = {
        "cmap": "PuOr_r",
        "vmin": -10,
        "vmax": 10,
        "edgecolor": "#444",
        "linewidth": 0.5,
    }
    kinds = {"two classes": ("o", sets["classes"] == 2), "more classes": ("s", sets["classes"] > 2)}
    large = sets["lead"].abs() > 3  # drawn last, so that a tie never hides them
    for layer, (marker, chosen) in itertools.product([~large, large], kinds.values()):
        part = sets[layer & chosen].sort_values("lead", key=abs)
        dots = ax.scatter("rows", "features", c="lead", s=55, marker=marker, data=part, **colours)
    ax.set(xscale="log", yscale="log", xlabel="rows", ylabel="input columns")
    _plain_numbers(ax.xaxis)
    _plain_numbers(ax.yaxis)
    handles = [
        Line2D([], [], marker=marker, color="#444", fillstyle="none", linestyle="", label=name)
        for name, (marker, _) in kinds.items()
    ]
    key.legend(handles=handles, loc="lower left")
    fig.colorbar(dots, ax=ax, extend="both", label="lead in points of balanced accuracy")

    wins, losses = sets[sets["lead"] > 0], sets[sets["lead"] < 0]
    extremes = pd.concat([wins.nlargest(named, "lead"), losses.nsmallest(named, "lead")])
    extremes["letter"] = [chr(ord("a") + index) for index in range(len(extremes))]
    spots = extremes.groupby([np.log10(extremes["rows"]).round(2), "features"])  # dots that overlap
    for (_, spot), height in zip(spots, itertools.cycle([4, -11])):  # parts neighbours
        letters, place = ",".join(spot["letter"]), (spot["rows"].mean(), spot["features"].mean())
        ax.annotate(letters, place, (5, height), textcoords="offset points", weight="bold")
    lines = [f"{row.letter}  {row.lead:+.0f}  {_short(row.Index)}" for row in extremes.itertuples()]
    key.text(0, 1, "\n".join(["Largest leads and deficits", *lines]), va="top", linespacing=1.7)
    return fig


def traits(datasets: list[str]) -> pd.DataFrame:
    """The `rows`, `features` and `classes` of each dataset, without downloading any."""
    table = manifest()[["rows", "features", "classes"]].reindex(datasets)
    for name in table.index.intersection(list(EMBEDDED)):
        X, y = load_dataset(name)
        table.loc[name] = [*X.shape, y.nunique()]
    return table.astype(int)


def _gains(ax: Axes, study: Study, colours: dict[str, str], theirs: pd.Series) -> None:
    """A row for each method in `colours`: the reference's gain over it, and the published one."""
    methods = list(colours)
    for y, method in enumerate(methods):
        if method != study.reference:
            _interval(ax, y, (study, study.reference, method), colours[method])
    ax.plot(theirs.to_numpy(), range(len(methods)), **_PUBLISHED)
    gain_axis(ax, len(methods), f"gain of {label(study.reference)} (%), 95% interval")
    ax.set_title("Gain on shared runs")


def _interval(ax: Axes, y: int, pair: Pair, colour: str) -> None:
    study, method, other = pair
    gain = study.gain(method, other)
    ax.hlines(y, gain.low, gain.high, color=colour, linewidth=2)
    ax.plot(gain.percent, y, "o", color=colour)
    if gain.datasets < NEARLY_ALL * study.size:
        text = f" only {gain.datasets} of {study.size}" if gain.datasets else " no runs"
        ax.text(1, y, text, transform=ax.get_yaxis_transform(), va="center", size=8, style="italic")


def _name_unranked(fig: Figure, study: Study) -> None:
    if note := unranked(study):
        fig.supxlabel(textwrap.fill(note, 120), size=8, style="italic")


def gain_axis(ax: Axes, rows: int, xlabel: str) -> None:
    ax.axvline(0, color="black", linewidth=0.8)
    ax.set(ylim=(max(rows, 1) - 0.5, -0.5), xlabel=xlabel)


def _plain_numbers(axis: Axis) -> None:
    """Label a logarithmic axis at 1, 2 and 5 times the powers of ten."""
    axis.set_major_locator(LogLocator(subs=(1, 2, 5)))
    axis.set_major_formatter("{x:g}")
    axis.set_minor_formatter(NullFormatter())


def family_colour(method: str) -> str:
    return FAMILIES[METHODS[method].kind]


def _short(name: str) -> str:
    """A dataset's name without the parts that all the GAMETES sets share."""
    return re.sub(r"_EDM_.*|Epistasis_|Heterogeneity_20atts_1600_", "", name)


def _blank(ax: Axes, text: str) -> None:
    ax.axis("off")
    ax.text(0.5, 0.5, text, ha="center", va="center", transform=ax.transAxes)
