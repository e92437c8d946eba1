"""The report on a user's own table: what goes into it, how it is shown, and what it writes."""

import html
import itertools
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from IPython.display import HTML, display
from matplotlib.figure import Figure
from scipy.special import expit

from evofeat.plots import PALETTE
from evofeat.report.holdout import GAIN_LEVEL, RAW, Comparison
from evofeat.tables.kinds import choose_parser
from evofeat.tables.table import Table

FILES = {
    "model.evofeat": "the model, for evofeat.load",
    "formulas.py": "the formulas as a module that needs only NumPy and pandas",
    "features.csv": "the formulas' values, one row for each row of the table, in its order",
    "summary.txt": "the verdict, the flagged columns and the formulas",
}
_WRITTEN = {*FILES, "scores.csv", "gains.csv"}  # those that could pass for a table


def example_table(rows: int = 600, seed: int = 0) -> pd.DataFrame:
    """Made-up inspections of pumps, which fail when they run hot or at an unsuitable power.

    Neither cause is a column. `repair_cost` is known only after a failure, so it is a leak.
    """
    rng = np.random.default_rng(seed)
    speed = rng.uniform(900, 2900, rows)
    torque = rng.lognormal(0, 0.2, rows) * 70_000 / speed
    inlet = rng.normal(30, 8, rows)
    outlet = inlet + rng.normal(10, 2, rows)
    seal = rng.choice(["rubber", "ceramic", "None"], rows, p=[0.5, 0.35, 0.15])
    strain = abs(speed * torque / 70_000 - 1)
    failed = rng.random(rows) < expit(22 * strain + 0.5 * (outlet - inlet) + (seal == "None") - 9.7)
    return pd.DataFrame(
        {
            "pump": [f"P-{number:04}" for number in range(rows)],
            "installed": pd.Timestamp("2018") + pd.to_timedelta(rng.integers(2000, size=rows), "D"),
            "seal": seal,
            "outdoors": rng.random(rows) < 0.4,
            "speed (rpm)": speed.round(),
            "torque": torque.round(1),
            "inlet": inlet.round(1),
            "outlet": outlet.round(1),
            "vibration": np.where(rng.random(rows) < 0.1, np.nan, rng.gamma(4, 1, rows).round(2)),
            "repair_cost": np.where(failed, rng.gamma(3, 400, rows).round(2), np.nan),
            "outcome": np.where(failed, "failed", "fine"),
        }
    )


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
        cell = f'<{tag} style="text-align:left"><code>{{}}</code></{tag}>'
        return f"<tr>{''.join(cell.format(html.escape(text)) for text in cells)}</tr>"

    head = line([frame.index.name or "", *frame.columns], "th")
    body = "".join(line(row, "td") for row in itertools.islice(frame.itertuples(), most))
    more = f"<p>and {len(frame) - most:,} more</p>" if len(frame) > most else ""
    table = f"<table><thead>{head}</thead><tbody>{body}</tbody></table>{more}"
    display(HTML(table if len(frame) else "<p>None.</p>"))


def plot_gains(comparison: Comparison) -> Figure:
    """Each paired gain with its interval, in one panel for each raw-column model."""
    figure, axes = plt.subplots(1, 2, figsize=(8, 2.4), sharex=True, sharey=True)
    for ax, rival in zip(axes, RAW, strict=True):
        for name, (gain, low, high) in comparison.gains().xs(rival, level="against").iterrows():
            colour = PALETTE["blue" if low > 0 else "vermilion" if high < 0 else "grey"]
            ax.errorbar(gain, name, xerr=[[gain - low], [high - gain]], fmt="o", color=colour)
        ax.axvline(0, color="black", linewidth=0.8)
        ax.set(title=f"against {rival}", ylim=(2.5, -0.5))
    label = f"fall in held-out log loss, with {GAIN_LEVEL:.0%} interval (right is better)"
    figure.supxlabel(label, size="medium")
    return figure


def protect_input(path: str | Path, folder: Path) -> None:
    """Refuse an output folder in which the report would write over the user's file."""
    for name in _WRITTEN:
        if (folder / name).exists() and (folder / name).samefile(Path(path).expanduser()):
            raise ValueError(
                f"The report would overwrite its input, {name}. Choose another output."
            )


def write_files(
    folder: Path, model: Any, table: pd.DataFrame, comparison: Comparison, flags: pd.DataFrame
) -> pd.DataFrame:
    """Write `FILES` and list them. No CSV holds a user's text, which a spreadsheet might run."""
    model.save(folder / "model.evofeat")
    (folder / "formulas.py").write_text(model.export("python"), encoding="utf-8")
    features = pd.DataFrame(model.transform(table), columns=model.get_feature_names_out())
    features.to_csv(folder / "features.csv", index=False, lineterminator="\n")
    lines = [*comparison.verdict(), ""]
    for name, finding, evidence, used in flags.itertuples():
        lines.append(f"Column {name!r}, {'used' if used else 'left out'}: {finding}; {evidence}.")
    lines += ["", *(f"{name} = {text}" for name, text in model.formulas_["formula"].items())]
    (folder / "summary.txt").write_text("\n".join(lines) + "\n", encoding="utf-8")
    return pd.Series(FILES, name="what it holds").rename_axis("file").to_frame()
