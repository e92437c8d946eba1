"""The tables of the three EvoFeat studies. Each says what it rests on in `attrs["caption"]`."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from evofeat.experiments.datasets import DATA, manifest
from evofeat.experiments.methods import METHODS
from evofeat.experiments.statistics import Study, holm, span
from evofeat.experiments.studies import EVOFEAT

#: A study, a method in it, and the method that this is set against.
Pair = tuple[Study, str, str]

PAPER_SEEDS = 10
#: The methods that only the checks of class weighting and of evolution need.
CHECK_METHODS = ["evofeat-unweighted", "lightgbm-default", "lightgbm-balanced", "evofeat-gen0"]
#: The caption of `distinct_sources`.
SOURCES = (
    "EvoFeat against the tuned boosters. Where each source counts once, the datasets that copy or "
    "recode one table are averaged first. Sources and leaking columns are from the manifest, and "
    "model-labelled."
)
_CAPS = {
    "max_rows": "{:,} rows to build features from",
    "max_columns": "{:,} columns",
    "max_seconds": "{:g} CPU seconds",
    "max_cells": "{:,} table cells of training",
}
_GAIN = (
    "Gain is the relative difference in mean balanced accuracy, with a 95% bootstrap interval "
    "over datasets; each row uses only the datasets and seeds that both of its methods finished. "
    "Trials are tuning trials a run (0: not tuned)."
)


def label(method: str) -> str:
    return METHODS[method].label


def published(table: int) -> pd.DataFrame:
    """The paper's Table 1, 2 or 3, by method: `mean`, `gain_percent` and `first_places`."""
    numbers = pd.read_csv(DATA / "published.csv", index_col="method")
    return numbers[numbers["table"] == table].drop(columns="table")


def published_for(study: Study, table: int) -> pd.DataFrame:
    """The published numbers of a study's methods, NaN where the paper has none."""
    numbers = published(table).reindex(study.methods)
    return numbers if study.reference == EVOFEAT else numbers.assign(gain_percent=np.nan)


def by_mean(study: Study) -> list[str]:
    """The reference, then the others from the strongest rival down; unfinished ones come last."""
    behind = {name: study.gain(study.reference, name).percent for name in study.methods[1:]}
    rivals, finished = (
        pd.Series(behind, dtype=float).sort_values(kind="stable"),
        study.ranked_methods(),
    )
    return [study.reference, *sorted(rivals.index, key=lambda name: name not in finished)]


def budget(study: Study, method: str) -> str:
    """The tuning trials that a method's finished runs had."""
    runs = study.attempts(method)
    return span(runs.loc[runs["status"] != "failed", "trials"]) if len(runs) else "–"


def limits(methods: Iterable[str]) -> str:
    """The caps, other than trials, that the standard settings put on slow baselines."""
    capped = []
    for method in methods:
        settings = METHODS[method].settings
        caps = [cap.format(settings[name]) for name, cap in _CAPS.items() if settings.get(name)]
        capped += [f"{label(method)} is capped at {', '.join(caps)}."] if caps else []
    return " ".join(capped)


def coverage(study: Study) -> pd.DataFrame:
    """What has been run, what failed, and what it cost."""
    rows = {}
    for method in study.methods:
        runs = study.attempts(method)
        seconds = runs.groupby("dataset")["fit_seconds"].mean()
        whole = len(seconds) == len(study.datasets)
        rows[label(method)] = {
            "datasets": f"{len(seconds)} of {len(study.datasets)}",
            "seeds": span(runs.groupby("dataset").size()),
            "trials": budget(study, method),
            "runs": len(runs),
            **_mishaps(runs),
            "CPU s a run": round(seconds.mean(), 2),
            "CPU h for ten seeds": round(PAPER_SEEDS * seconds.sum() / 3600, 2) if whole else None,
        }
    return captioned(
        rows,
        "method",
        "The runs behind the results. A run that timed out keeps the score of the model that it "
        "had by then. A failed run has no score: it is left out of means, for both methods of a "
        "pair, and ranks last in rankings. The cost of ten seeds is scaled from the seeds run. "
        "Stored runs may come from machines of different speed, so their times are a rough guide.",
        limits(study.methods),
        study.note,
    )


def accuracy(study: Study, number: int) -> pd.DataFrame:
    """The paper's Table `number`, with our results beside the published ones."""
    theirs, reference = published_for(study, number), study.reference
    rows = {}
    for method in by_mean(study):
        gain = study.gain(reference, method)
        rows[label(method)] = {
            "mean": gain.other_mean,
            "published mean": theirs.at[method, "mean"],
            f"{label(reference)} on the same runs": gain.mean,
            "its gain": "–" if method == reference else str(gain),
            "published gain %": theirs.at[method, "gain_percent"],
            "datasets": gain.datasets,
            "seeds": gain.seeds,
            "trials": budget(study, method),
            **_mishaps(study.attempts(method)),
        }
    return captioned(
        rows,
        "method",
        f"The paper's Table {number}: mean balanced test accuracy. {_GAIN} The published numbers "
        f"are for {119 if number == 1 else 129} datasets and ten seeds.",
        limits(study.methods),
        study.note,
    )


def pair_row(pair: Pair, measures: Mapping[str, Any]) -> dict[str, Any]:
    """The `measures` of a comparison, between its means and what it rests on."""
    study, a, b = pair
    gain = study.gain(a, b)
    return {
        "means": f"{gain.mean:.4f} v {gain.other_mean:.4f}" if gain.datasets else "–",
        **measures,
        "won-tied-lost": f"{gain.wins}-{gain.ties}-{gain.losses}",
        "datasets": f"{gain.datasets} of {study.size}",
        "seeds": gain.seeds,
        "trials": f"{budget(study, a)} v {budget(study, b)}",
        **_mishaps(pd.concat([study.attempts(a), study.attempts(b)])),
    }


def comparisons(pairs: Mapping[str, Pair], caption: str = "") -> pd.DataFrame:
    """A row for each named pair of methods, with Holm's correction over the rows."""
    gains = {name: study.gain(a, b) for name, (study, a, b) in pairs.items()}
    corrected = holm(gain.p for gain in gains.values())
    rows = {}
    for (name, gain), p in zip(gains.items(), corrected, strict=True):
        test = f"{p:.2g}" if np.isfinite(p) else "–"
        rows[name] = pair_row(pairs[name], {"gain": str(gain), "p (Holm)": test})
    notes = dict.fromkeys(study.note for study, _, _ in pairs.values())
    used = dict.fromkeys(method for _, *methods in pairs.values() for method in methods)
    tests = "p is from Wilcoxon's signed-rank test, corrected over the rows."
    return captioned(rows, "comparison", caption, _GAIN, tests, limits(used), *notes)


def paired_tests(study: Study) -> pd.DataFrame:
    """The reference against each other method."""
    pairs = {f"v {label(other)}": (study, study.reference, other) for other in by_mean(study)[1:]}
    return comparisons(pairs, f"{label(study.reference)} against each other method.")


def first_places(study: Study, beside_paper: bool = True) -> pd.DataFrame:
    """First places and mean ranks, among the methods that are far enough along."""
    ranking = study.ranking()
    places, theirs = ranking.first_places(), published(1)["first_places"]
    rows = {
        label(method): {
            **places.loc[method],
            **({"published": theirs.get(method, np.nan)} if beside_paper else {}),
            "mean rank": round(rank, 2),
            "trials": budget(study, method),
            **_mishaps(study.attempts(method)),
        }
        for method, rank in ranking.mean_ranks().sort_values(kind="stable").items()
    }
    return captioned(
        rows,
        "method",
        f"First places on {len(ranking.scores)} datasets, on the seeds that all these methods "
        f"share ({ranking.seeds} a dataset)."
        + (" The paper does not say how it counts ties." if beside_paper else ""),
        unranked(study),
        limits(ranking.scores),
        study.note,
    )


def distinct_sources(study: Study) -> dict[str, Pair]:
    """EvoFeat against the boosters, with copies counted once and leaking sets left out."""
    sets = manifest()
    leaking = sets.index[sets["leaking_column"].notna()]
    clean = study.only(name for name in study.datasets if name not in leaking)
    views = {
        "all sets": study,
        "no leaking sets": clean,
        "each source once": study.grouped(sets["source"]),
        "both": clean.grouped(sets["source"]),
    }
    return {
        f"v {label(other)}, {name}": (view, EVOFEAT, other)
        for other in ("lightgbm", "xgboost")
        for name, view in views.items()
    }


def class_weighting(study: Study) -> dict[str, Pair]:
    """What class weights give each side, and EvoFeat's lead with and without them."""
    return {
        "EvoFeat: weighted v not": (study, EVOFEAT, "evofeat-unweighted"),
        "Default LightGBM: weighted v not": (study, "lightgbm-balanced", "lightgbm-default"),
        "EvoFeat v default LightGBM, only EvoFeat weighted": (study, EVOFEAT, "lightgbm-default"),
        "EvoFeat v default LightGBM, both weighted": (study, EVOFEAT, "lightgbm-balanced"),
        "EvoFeat v default LightGBM, neither": (study, "evofeat-unweighted", "lightgbm-default"),
    }


def suite_of(datasets: Iterable[str]) -> pd.Series:
    """PMLB, DIGEN or embedded, by dataset."""
    return manifest()["suite"].str.upper().reindex(list(datasets)).fillna("embedded")


def by_suite(study: Study) -> dict[str, Study]:
    """The study's suites apart, for those that it has."""
    suites = suite_of(study.datasets)
    return {name: study.only(suites.index[suites == name]) for name in suites.unique()}


def suite_pairs(study: Study) -> dict[str, Pair]:
    """The reference against each other method, suite by suite."""
    return {
        f"{suite}: v {label(other)}": (part, study.reference, other)
        for suite, part in by_suite(study).items()
        for other in study.methods[1:]
    }


def unranked(study: Study) -> str:
    """A sentence naming the methods that a ranking leaves out, if there are any."""
    ranked = study.ranked_methods()
    names = [method for method in study.methods if method not in ranked]
    return f"Left out for want of runs: {listed(names)}." if names else ""


def listed(methods: Iterable[str]) -> str:
    """Methods' labels in a row. Semicolons part them, since labels hold commas."""
    return "; ".join(map(label, methods))


def _mishaps(runs: pd.DataFrame) -> dict[str, int]:
    statuses = runs["status"].tolist()
    return {"failed": statuses.count("failed"), "timed out": statuses.count("timeout")}


def captioned(rows: Mapping[str, Any], index: str, *sentences: str) -> pd.DataFrame:
    """A table of named rows, with the sentences as its caption."""
    table = pd.DataFrame(list(rows.values()), index=pd.Index(list(rows), name=index))
    table.attrs["caption"] = " ".join(filter(None, sentences))
    return table
