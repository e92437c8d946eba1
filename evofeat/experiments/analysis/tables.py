"""The tables that several studies show. Each says what it rests on in `attrs["caption"]`."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from evofeat.experiments.analysis.results import Study
from evofeat.experiments.analysis.statistics import Gain, holm, span
from evofeat.experiments.methods import METHODS

_CAPS = ["max_rows", "max_columns", "max_seconds", "max_cells"]


def label(method: str) -> str:
    return METHODS[method].label


def captioned(rows: Mapping[str, Any], index: str, *sentences: str) -> pd.DataFrame:
    """A table of named rows, with the sentences as its caption."""
    table = pd.DataFrame(list(rows.values()), index=pd.Index(list(rows), name=index))
    table.attrs["caption"] = " ".join(filter(None, sentences))
    return table


def p_text(p: float) -> str | None:
    return None if pd.isna(p) else "<0.001" if p < 0.001 else f"{p:.3f}"


def coverage(study: Study) -> pd.DataFrame:
    """What has been run, under which budgets, what failed, and what it cost."""
    rows = {}
    for method in study.methods:
        runs, settings = study.attempts(method), METHODS[method].settings
        seconds = runs.groupby("dataset")["fit_seconds"].mean()
        whole = len(seconds) == len(study.datasets)
        caps = [f"{name} {settings[name]:,}" for name in _CAPS if settings.get(name)]
        rows[label(method)] = {
            "datasets": f"{len(seconds)} of {len(study.datasets)}",
            "seeds": span(runs.groupby("dataset").size()),
            "trials": span(runs.loc[runs["status"] != "failed", "trials"]),
            "standard caps": "; ".join(caps) or None,
            "failed": sum(runs["status"] == "failed"),
            "timed out": sum(runs["status"] == "timeout"),
            "CPU s a run": round(seconds.mean(), 2),
            "CPU h for ten seeds": round(10 * seconds.sum() / 3600, 2) if whole else None,
        }
    caption = (
        "The runs behind the results; 0 trials means not tuned. A run that timed out keeps the "
        "score of the model that it had by then. A failed run is left out of the means of both "
        "methods of a pair, and ranks last. Times may come from machines of different speed."
    )
    return captioned(rows, "method", caption, study.note)


def comparisons(gains: Mapping[str, Gain], caption: str = "") -> pd.DataFrame:
    """A row for each named gain, with Holm's correction over the rows."""
    corrected = holm(pd.Series({name: gain.p for name, gain in gains.items()}))
    rows = {}
    for name, gain in gains.items():
        without = f"{gain.without_best:+.2f}{gain.unit} ({gain.best_family})"
        rows[name] = {
            "ours": str(gain),
            "median": f"{gain.median:+.2f}{gain.unit}" if gain.datasets else None,
            "without best family": without if gain.datasets > 1 else None,
            "p (Holm)": p_text(corrected[name]),
            "won-tied-lost": gain.won_tied_lost,
            "datasets": f"{gain.datasets} of {gain.planned}",
            "seeds": gain.seeds,
        }
    method = (
        "Each row uses the runs that both sides finished. The 95% bootstrap interval and "
        "Wilcoxon's test are over families of related datasets; p is corrected over the rows."
    )
    notes = dict.fromkeys(gain.note for gain in gains.values())
    return captioned(rows, "comparison", caption, method, *notes)


def first_places(study: Study) -> pd.DataFrame:
    """First places and mean ranks, among the methods that are far enough along."""
    ranks, best = study.ranks(), study.ranks(ties="min")
    rows = {
        label(method): {
            "first or tied": sum(best[method] == 1),
            "first outright": sum(ranks[method] == 1),
            "mean rank": round(ranks[method].mean(), 2),
            "datasets": len(ranks),
            "seeds": study.seeds(*ranks, failures=True),
        }
        for method in ranks.mean().sort_values(kind="stable").index
    }
    caption = "On the runs that all these methods tried. One with too few runs is left out."
    return captioned(rows, "method", caption, study.note)
