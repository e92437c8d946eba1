"""One colour-blind-safe look for every figure, and the files that figures and tables go to."""

from pathlib import Path

import matplotlib as mpl
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.rcsetup import cycler

from evofeat.plots import PALETTE


def use_style() -> None:
    """Make matplotlib (and so seaborn and pandas) draw in the project's style."""
    mpl.rcParams.update(
        {
            "figure.figsize": (7.5, 4.0),
            "figure.dpi": 90,  # inline copies stay small; save_figure writes sharper ones
            "figure.constrained_layout.use": True,
            "font.size": 10,
            "axes.titlesize": 11,
            "axes.titlelocation": "left",
            "axes.prop_cycle": cycler(color=list(PALETTE.values())),
            "axes.spines.top": False,
            "axes.spines.right": False,
            "axes.grid": True,
            "axes.axisbelow": True,
            "grid.color": "#E8E8E8",
            "image.cmap": "cividis",
            "legend.frameon": False,
            "legend.fontsize": 9,
            "pdf.fonttype": 42,
        }
    )


def save_figure(fig: Figure, name: str, folder: str | Path) -> Path:
    """Write `name.png` and `name.pdf` into `folder`, and return the PNG's path.

    The files carry no date, so redrawing the same results changes no byte.
    """
    png = _file(folder, f"{name}.png")
    fig.savefig(png, dpi=150, bbox_inches="tight", metadata={"Software": None})
    fig.savefig(png.with_suffix(".pdf"), bbox_inches="tight", metadata={"CreationDate": None})
    return png


def save_table(table: pd.DataFrame, name: str, folder: str | Path, caption: str = "") -> Path:
    """Write `name.csv` and `name.tex` (booktabs) into `folder`, and return the CSV's path."""
    csv = _file(folder, f"{name}.csv")
    table.to_csv(csv, float_format="%.6g", lineterminator="\n")
    latex = as_text(table).style.hide().format(escape="latex")
    latex.format_index(escape="latex", axis="columns").to_latex(
        csv.with_suffix(".tex"), hrules=True, caption=_escape_latex(caption) or None
    )
    return csv


def as_text(table: pd.DataFrame) -> pd.DataFrame:
    """A table's index and cells as text, each column of numbers with the decimals that it needs."""

    def written(column: pd.Series) -> pd.Series:
        if column.dtype.kind != "f":
            return column.map(lambda cell: f"{cell:.4g}" if isinstance(cell, float) else str(cell))
        known = column.dropna()
        rounded = known.round(4)
        if ((rounded == 0) & (known != 0)).any():  # such as small p-values
            return column.map("{:.3g}".format)
        decimals = next(n for n in range(5) if n == 4 or (rounded.round(n) == rounded).all())
        return column.map(lambda cell: f"{cell:.{decimals}f}")

    cells = table.reset_index()
    return cells.apply(written).mask(cells.isna(), "–") if len(cells) else cells


def _escape_latex(text: str) -> str:
    """Escape with pandas' rules, which it offers for cells but not for captions."""
    lines = pd.DataFrame([text]).style.hide().hide(axis="columns").format(escape="latex")
    return lines.to_string().strip()


def _file(folder: str | Path, name: str) -> Path:
    Path(folder).mkdir(parents=True, exist_ok=True)
    return Path(folder, name)
