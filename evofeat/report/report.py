"""Shows a user's table and the comparison in a notebook."""

import html
import itertools
from collections.abc import Sequence
from typing import Any

import matplotlib.pyplot as plt
import pandas as pd
from IPython.display import HTML, display
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from evofeat.plots import PALETTE
from evofeat.report.comparison import GAIN_LEVEL, Comparison
from evofeat.tables.kinds import choose_parser
from evofeat.tables.table import Table


def describe(table: pd.DataFrame) -> pd.DataFrame:
    """How each column was read."""
    kinds = dict.fromkeys("iuf", "number") | {"b": "true or false", "M": "date", "m": "duration"}
    in_text = {"numerals": "number, in text", "seconds": "time", "dates": "date"}

    def kind(name: Any, column: pd.Series) -> str:
        try:
            parser = choose_parser(Table(column.to_frame()), str(name))
        except ValueError:  # it matters only if the column is used, and then the fit says why
            parser = "labels"
        return kinds.get(column.dtype.kind) or in_text.get(parser, "text")

    return pd.DataFrame(
        {
            "read as": [kind(name, column) for name, column in table.items()],
            "gaps": table.isna().sum(),
            "distinct": table.nunique(),
            "first value": [next(iter(c.dropna().iloc[:1]), "") for _, c in table.items()],
        }
    ).rename_axis("column")


def show(frame: pd.DataFrame, most: int = 60) -> None:
    """Display a table that holds a user's text. Inside <code>, no viewer takes a $ for maths."""

    def line(values: Sequence[Any], tag: str) -> str:
        cells = (f"{value:.6g}" if isinstance(value, float) else str(value) for value in values)
        code = '<code style="white-space:pre-wrap">{}</code>'
        cell = f'<{tag} style="text-align:left">{code}</{tag}>'
        return f"<tr>{''.join(cell.format(html.escape(text)) for text in cells)}</tr>"

    head = line([frame.index.name or "", *frame.columns], "th")
    body = "".join(line(row, "td") for row in itertools.islice(frame.itertuples(), most))
    more = f"<p>and {len(frame) - most:,} more</p>" if len(frame) > most else ""
    table = f"<table><thead>{head}</thead><tbody>{body}</tbody></table>{more}"
    display(HTML(table if len(frame) else "<p>None.</p>"))


def plot_costs(comparison: Comparison) -> Figure:
    """How much more the equation loses than each other model, with paired intervals."""
    figure, ax = plt.subplots(figsize=(7, 2.1))
    _draw_intervals(ax, comparison.costs(), good=-1)
    label = f"its extra {comparison.task.loss}, with {GAIN_LEVEL:.0%} interval (left favours it)"
    ax.set(title="What the equation costs on held-out rows, beside", xlabel=label)
    return figure


def plot_gains(comparison: Comparison) -> Figure:
    """Each paired gain with its interval, in one panel for each raw-column model."""
    figure, axes = plt.subplots(1, 2, figsize=(8, 2.6), sharex=True, sharey=True)
    gains, loss = comparison.gains(), comparison.task.loss
    for ax, rival in zip(axes, comparison.raw, strict=True):
        _draw_intervals(ax, gains.xs(rival, level="against"), good=1)
        ax.set_title(f"against {rival}")
    label = f"fall in held-out {loss}, with {GAIN_LEVEL:.0%} interval (right is better)"
    figure.supxlabel(label, size="medium")
    return figure


def _draw_intervals(ax: Axes, intervals: Any, good: int) -> None:
    """Blue where an interval lies on the `good` side of zero, and vermilion on the other."""
    for name, middle, low, high in intervals.itertuples():
        colour = "grey" if low <= 0 <= high else "blue" if good * middle > 0 else "vermilion"
        errors = [[middle - low], [high - middle]]
        ax.errorbar(middle, name, xerr=errors, fmt="o", color=PALETTE[colour])
    ax.axvline(0, color="black", linewidth=0.8)
    ax.set_ylim(len(intervals) - 0.5, -0.5)
