"""One of our models entered among SRBench's 21 methods, whose figures are the published ones."""

import numpy as np
import pandas as pd

from evofeat.experiments.analysis.results import Study
from evofeat.experiments.analysis.statistics import compare
from evofeat.experiments.analysis.tables import captioned, label
from evofeat.experiments.datasets import DATA, srbench_sets

DECIMALS = 5  # of the published scores


def published(column: str) -> pd.DataFrame:
    """By dataset and method, the median "r2" or "size" over SRBench's ten seeds."""
    table = pd.read_csv(DATA / "srbench.csv")
    table = table.rename(columns={"r2_test": "r2", "model_size": "size"})
    return table.pivot(index="dataset", columns="method", values=column)


def medians(study: Study, method: str, column: str) -> pd.Series:
    """The same for one of our methods. A failed run is the least accurate, and has no size."""
    runs = study.attempts(method).fillna({"r2": -np.inf})
    return runs[column].astype(float).groupby(runs["dataset"]).median().round(DECIMALS)


def ranks(study: Study, method: str) -> pd.DataFrame:
    """By dataset, the places of the 22. AIFeynman has none on the twelve sets that it lacks."""
    scores = published("r2").join(medians(study, method, "r2").rename(label(method)), how="inner")
    return scores.rank(axis="columns", ascending=False)


def rank_and_size(study: Study | None) -> pd.DataFrame:
    """Each method's mean rank and median size, with all those of `study` entered at once."""
    scores, sizes = published("r2"), published("size")
    if study:
        for method in study.methods:
            scores = scores.join(medians(study, method, "r2").rename(label(method)), how="inner")
            sizes[label(method)] = medians(study, method, "size")
    places = scores.rank(axis="columns", ascending=False).mean()
    return pd.DataFrame(
        {"mean rank of R²": places, "median size": sizes.loc[scores.index].median()}
    )


def parts(study: Study) -> dict[str, Study]:
    """All the sets, those that no default was chosen on, and those with and without Friedman's."""
    sets = srbench_sets()
    friedman, confirm = sets["family"] == "friedman", sets["half"] == "confirm"
    masks = {
        "confirm": confirm,
        "not Friedman's": ~friedman,
        "confirm, not Friedman's": confirm & ~friedman,
        "Friedman's": friedman,
    }
    found = {"all": study} | {name: study.only(sets.index[mask]) for name, mask in masks.items()}
    return {name: part for name, part in found.items() if part.datasets}


def standings(study: Study) -> pd.DataFrame:
    """For each method entered alone: its mean rank, and its lead over the best published method."""
    rows = {}
    for method in study.methods:
        for name, part in parts(study).items():
            places, ours = ranks(part, method), label(method)
            means = places.mean()
            rival = means.drop(ours).idxmin()
            rows[f"{ours}, {name}"] = {
                "place of 22": int(means.rank(method="min")[ours]),
                "mean rank": round(means[ours], 2),
                "best published": f"{rival} {means[rival]:.2f}",
                "places ahead of it": str(compare(places[rival], places[ours])),
                "median size": medians(part, method, "size").median().round(),
                "datasets": len(places),
                "seeds": part.seeds(method, failures=True),
            }
    caption = (
        "Methods are ranked within each dataset by median test R². The other methods' figures are "
        "published ones, over ten seeds. The 95% interval resamples families of related datasets, "
        "and Friedman's sets are one family, except in their own row."
    )
    return captioned(rows, "entry", caption, study.note)
