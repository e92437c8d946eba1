"""The tables of the study of the defaults. Differences are in points, not relative percentages."""

import json
from collections.abc import Mapping, Sequence
from itertools import pairwise

import numpy as np
import pandas as pd

from evofeat.experiments.beyond.formulas import EVOFEAT, LABELS, MODELS, RAW
from evofeat.experiments.datasets import manifest
from evofeat.experiments.statistics import Study, mean_interval, span
from evofeat.experiments.studies import EVOFEAT as PAPER
from evofeat.experiments.tables import Pair, by_suite, captioned, label, pair_row

#: From the paper's settings to the defaults, one change at a time.
STEPS = {
    PAPER: "the paper's settings",
    "evofeat-short": "a shorter search",
    "evofeat-pairs": "screened pairs",
    "evofeat-finals": "the final round",
    EVOFEAT: "calibration",
}
#: The unweighted methods whose probabilities are compared.
UNWEIGHTED = ["evofeat-default", "catboost-default", "lightgbm-default"]
MODEL_LABELS = {"lr": "logistic regression", "lightgbm": "LightGBM"}

_PAIRED = (
    "Means over seeds, then over datasets, on the runs that both sides finished, with a 95% "
    "bootstrap interval over datasets."
)


def written(differences: pd.Series) -> str:
    """A mean and its interval."""
    if differences.empty:
        return "no runs"
    low, high = mean_interval(differences)
    return f"{differences.mean():+.2f}" + ("" if np.isnan(low) else f" [{low:+.2f}, {high:+.2f}]")


def halves(study: Study, rivals: Sequence[str]) -> dict[str, Pair]:
    """The defaults against each rival, by half and suite. The `confirm` half comes first."""
    half = manifest()["half"].reindex(study.datasets).fillna("demonstration")
    return {
        f"{name}, {suite}: v {label(rival)}": (part, EVOFEAT, rival)
        for name in sorted(half.unique())
        for suite, part in by_suite(study.only(half.index[half == name])).items()
        for rival in rivals
        if rival == PAPER or suite != "DIGEN"  # no baseline is run on DIGEN
    }


def steps(study: Study) -> dict[str, Pair]:
    """Each change against all that came before it, by suite."""
    return {
        f"{suite}: {STEPS[after]}": (part, after, before)
        for suite, part in by_suite(study).items()
        for before, after in pairwise(STEPS)
    }


def leads(pairs: Mapping[str, Pair], caption: str = "") -> pd.DataFrame:
    rows = {}
    for name, (study, method, other) in pairs.items():
        measures = {"lead in points": written(study.points(method, other))}
        rows[name] = pair_row((study, method, other), measures)
    notes = dict.fromkeys(study.note for study, _, _ in pairs.values())
    text = f"Balanced accuracy with balanced class weights. {_PAIRED}"
    return captioned(rows, "comparison", caption, text, *notes)


def log_losses(study: Study) -> pd.DataFrame:
    """By dataset and method, the mean over the seeds that all methods finished."""
    shared = study.shared(study.methods).index
    losses = pd.DataFrame({m: study.column(m, "log_loss").loc[shared] for m in study.methods})
    return losses.groupby("dataset").mean()


def log_loss_ranks(study: Study) -> pd.DataFrame:
    """Each method's mean rank in log loss, and how far that is behind the first method's."""
    shared, losses = study.shared(study.methods).index, log_losses(study)
    ranks = losses.rank(axis="columns")
    rows = {
        label(method): {
            "mean rank": round(ranks[method].mean(), 2),
            f"behind {label(study.reference)}": (
                "–" if method == study.reference else written(ranks[method] - ranks.iloc[:, 0])
            ),
            "mean log loss": losses[method].mean(),
            "datasets": f"{len(ranks)} of {study.size}",
            "seeds": span(shared.to_frame(index=False).groupby("dataset").size()),
        }
        for method in study.methods
    }
    text = f"Test log loss without class weights or tuning; rank 1 is the lowest. {_PAIRED}"
    return captioned(rows, "method", text, study.note)


def reliability(study: Study) -> pd.DataFrame:
    """By method and tenth of confidence: mean `confidence`, `accuracy` and `share` of the rows.

    Each run counts the same, whatever its number of test rows.
    """
    records = []
    for method in study.methods:
        for text in (
            study.column(method, "reliability").loc[study.shared(study.methods).index].dropna()
        ):
            bins = np.array(json.loads(text))
            tenths = np.minimum(10 * bins[:, 1] / bins[:, 0], 9).astype(int)
            records += [
                (method, t, *sums) for t, sums in zip(tenths, bins / bins[:, 0].sum(), strict=True)
            ]
    columns = ["method", "tenth", "share", "confidence", "accuracy"]
    table = pd.DataFrame(records, columns=columns).groupby(columns[:2]).sum()
    table[["confidence", "accuracy"]] = table[["confidence", "accuracy"]].div(
        table["share"], axis=0
    )
    table["share"] /= table.groupby("method")["share"].transform("sum")
    return table


def formula_gains(runs: pd.DataFrame, model: str, method: str, other: str = RAW) -> pd.Series:
    """By dataset, the points that `model` gains with one constructor's features over another's."""
    scores = runs.pivot(index=["dataset", "seed"], columns="method", values=model)
    scores = scores.reindex(columns=[method, other]).dropna().astype(float)
    return 100 * (scores[method] - scores[other]).groupby("dataset").mean()


def formulas(runs: pd.DataFrame, methods: Sequence[str], caption: str = "") -> pd.DataFrame:
    rows = {}
    for method in methods:
        own = runs[runs["method"] == method]
        row: dict[str, object] = {}
        for model in MODELS:
            row[f"gain, {MODEL_LABELS[model]}"] = written(formula_gains(runs, model, method))
        for model in MODELS:
            lead = (
                "–" if method == EVOFEAT else written(formula_gains(runs, model, EVOFEAT, method))
            )
            row[f"EvoFeat's lead, {MODEL_LABELS[model]}"] = lead
        rows[LABELS[method]] = row | {
            "median nodes": _median(own["sizes"]),
            "as printed": _median(own["printed"]),
            "CPU s a run": round(own["cpu_seconds"].astype(float).mean(), 1),
            "datasets": own["dataset"].nunique(),
            "seeds": span(own.groupby("dataset").size()),
            "failed": int(own["error"].notna().sum()),
        }
    return captioned(
        rows,
        "constructor",
        caption,
        "Points of balanced accuracy gained by adding up to ten features to the raw columns.",
        _PAIRED,
        "A constructor that fails adds nothing. EvoFeat and gplearn work on standardised columns, "
        "and their nodes leave out the constants of that; EvoFeat's printed formulas include "
        "them. AutoFeat gets one round of selection in place of five.",
    )


def _median(lists: pd.Series) -> float:
    return pd.Series([n for text in lists.dropna() for n in json.loads(text)], dtype=float).median()
