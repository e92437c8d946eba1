"""One of our models entered among SRBench's 21 methods, whose figures are the published ones."""

import numpy as np
import pandas as pd

from evofeat.experiments.analysis.results import Study
from evofeat.experiments.analysis.statistics import compare
from evofeat.experiments.analysis.tables import captioned, label
from evofeat.experiments.datasets import DATA, srbench_sets

DECIMALS = 5  # of the published scores


def medians(study: Study, methods: list[str], column: str = "r2") -> pd.DataFrame:
    """By dataset, the median "r2" or "size" over seeds: the published methods', then ours."""
    published = pd.read_csv(DATA / "srbench.csv")
    published = published.rename(columns={"r2_test": "r2", "model_size": "size"})
    table = published.pivot(index="dataset", columns="method", values=column)
    for method in methods:
        runs = study.attempts(method)
        values = runs[column].astype(float).fillna(-np.inf)  # a failed run is the worst
        table[label(method)] = values.groupby(runs["dataset"]).median().round(DECIMALS)
    return table.dropna(subset=list(map(label, methods)))


def ranks(study: Study, method: str) -> pd.DataFrame:
    """By dataset, the places of the 22. AIFeynman has none on the twelve sets that it lacks."""
    return medians(study, [method]).rank(axis="columns", ascending=False)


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
                "median size": medians(part, [method], "size")[ours].median().round(),
                "datasets": len(places),
                "seeds": part.seeds(method, failures=True),
            }
    caption = (
        "Methods are ranked within each dataset by median test R². The other methods' figures are "
        "published ones, over ten seeds. The 95% interval resamples families of related datasets, "
        "and Friedman's sets are one family, except in their own row."
    )
    return captioned(rows, "entry", caption, study.note)
