"""The figures that several studies show. The others are drawn in their notebooks."""

from collections.abc import Mapping

import matplotlib.pyplot as plt
import pandas as pd
import seaborn as sns
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from evofeat.experiments.analysis.results import Study
from evofeat.experiments.analysis.statistics import Gain
from evofeat.experiments.analysis.tables import label
from evofeat.experiments.datasets import at_even_steps


def intervals(gains: Mapping[str, Gain], title: str, ax: Axes | None = None) -> Figure:
    """A row for each named gain: its mean with the interval, and its median."""
    if ax is None:
        _, ax = plt.subplots(figsize=(8, 1.5 + 0.36 * len(gains)))
    rows, values = range(len(gains)), gains.values()
    ax.hlines(rows, [gain.low for gain in values], [gain.high for gain in values], linewidth=2)
    ax.plot([gain.value for gain in values], rows, "o", label="mean")
    ax.plot([gain.median for gain in values], rows, "|", markersize=11, mew=2, label="median")
    ax.axvline(0, color="black", linewidth=0.8)
    ax.set_yticks(rows, list(gains))
    unit = "%" if any(gain.unit for gain in values) else "points"
    ax.set(title=title, xlabel=f"gain ({unit}), 95% interval", ylim=(len(gains) - 0.3, -0.7))
    ax.legend(loc="upper left", bbox_to_anchor=(1, 1))
    return ax.get_figure(root=True)  # type: ignore[return-value]


def per_dataset(study: Study, most: int = 20) -> Figure:
    """The paper's Figures 3 and 4, on datasets taken at even steps, whatever their results."""
    names = pd.Index(at_even_steps(study.datasets, most))
    cells = study.only(names).shared(*study.ranked_methods())
    scores = cells.rename(columns=label).stack().reset_index(name="score")
    fig, ax = plt.subplots(figsize=(9.5, 1.2 + 0.33 * len(names)))
    sns.pointplot(
        scores,
        x="score",
        y="dataset",
        hue="method",
        order=names,
        errorbar=("pi", 100),
        dodge=0.55 if cells.shape[1] > 1 else False,
        markers=list("os^Dv<>Ph" * cells.shape[1]),
        linestyle="",
        linewidth=1.2,
        ax=ax,
    )
    short = names.str.replace(r"_EDM_.*|Epistasis_|Heterogeneity_20atts_1600_", "", regex=True)
    ax.set_yticks(range(len(names)), short)
    title = f"Mean and range (seeds: {study.only(names).seeds(*cells)})"
    ax.set(title=title, xlabel="balanced test accuracy", ylabel=None)
    ax.legend(loc="upper left", bbox_to_anchor=(1, 1))
    return fig
