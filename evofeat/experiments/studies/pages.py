"""Keep the tables in the README and on the claims page equal to those that the notebooks saved.

A page asks for a table with a comment in YAML, and all up to the closing comment is replaced::

    <!-- {tables: [01_large_scale/claims], rows: LightGBM|XGBoost, columns: [ours, seeds]} -->
    <!-- end -->

`tables` are CSV files in `figures/`. `rows`, a pattern, and `columns` are optional.
"""

import re
from pathlib import Path

import pandas as pd
import yaml

PAGES = ["README.md", "docs/claims.md"]
_BLOCK = re.compile(r"(<!-- (\{tables:.*?\}) -->\n).*?(<!-- end -->)", re.DOTALL)


def with_tables(page: str, figures: Path) -> str:
    """The text of a page with every table brought up to date."""

    def filled(block: re.Match) -> str:
        return f"{block[1]}\n{_markdown(figures, **yaml.safe_load(block[2]))}\n\n{block[3]}"

    return _BLOCK.sub(filled, page)


def _markdown(figures: Path, tables: list[str], rows: str = "", columns: list | None = None) -> str:
    parts = [pd.read_csv(figures / f"{name}.csv", index_col=0, dtype=str) for name in tables]
    table = pd.concat(parts).filter(regex=rows or ".", axis="index")
    cells = table[columns or table.columns].reset_index().drop_duplicates().fillna("–")
    lines = [cells.columns, ["---"] * len(cells.columns), *cells.to_numpy()]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)
