"""The figures of the study of the defaults."""

from collections.abc import Mapping, Sequence

import matplotlib.pyplot as plt
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from evofeat.experiments.beyond import tables
from evofeat.experiments.beyond.formulas import LABELS
from evofeat.experiments.figures import family_colour, gain_axis
from evofeat.experiments.statistics import Study, mean_interval
from evofeat.experiments.style import PALETTE
from evofeat.experiments.tables import Pair, label


def leads(pairs: Mapping[str, Pair], title: str) -> Figure:
    fig, ax = plt.subplots(figsize=(8, 1.1 + 0.36 * len(pairs)))
    _rows(ax, {name: study.points(a, b) for name, (study, a, b) in pairs.items()})
    ax.set_title(title)
    return fig


def formula_gains(runs: pd.DataFrame, methods: Sequence[str]) -> Figure:
    fig, axes = plt.subplots(1, 2, figsize=(9, 1.3 + 0.36 * len(methods)), sharey=True)
    for ax, (model, name) in zip(axes, tables.MODEL_LABELS.items(), strict=True):
        _rows(ax, {LABELS[method]: tables.formula_gains(runs, model, method) for method in methods})
        ax.set_title(f"Ten features added to {name}")
    return fig


def calibration(study: Study) -> Figure:
    """How often the likeliest class is right, against its probability."""
    table = tables.reliability(study)
    fig, (left, right) = plt.subplots(1, 2, figsize=(9, 4), sharex=True)
    left.plot([0, 1], [0, 1], ":", color="black", label="perfect")
    for method, bins in table.groupby("method", sort=False):
        style = {"marker": "o", "color": family_colour(str(method))}
        left.plot(bins["confidence"], bins["accuracy"], label=label(str(method)), **style)
        right.plot(bins["confidence"], 100 * bins["share"], **style)
    left.set(title="Calibration", ylabel="share of those rows that are right")
    right.set(title="Where the rows are", ylabel="% of test rows")
    fig.supxlabel("probability given to the likeliest class, in tenths", size=10)
    left.legend()
    return fig


def _rows(ax: Axes, differences: Mapping[str, pd.Series]) -> None:
    for y, values in enumerate(differences.values()):
        if values.empty:
            ax.text(0.5, y, "no runs", transform=ax.get_yaxis_transform(), ha="center", va="center")
            continue
        ax.hlines(y, *mean_interval(values), color=PALETTE["blue"], linewidth=2)
        ax.plot(values.mean(), y, "o", color=PALETTE["blue"])
    gain_axis(ax, len(differences), "points of balanced accuracy, with 95% interval")
    ax.set_yticks(range(len(differences)), list(differences))
