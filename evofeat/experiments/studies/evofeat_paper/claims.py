"""The EvoFeat paper's published numbers and claims, beside ours."""

from dataclasses import replace

import pandas as pd

from evofeat.experiments.analysis import verdicts
from evofeat.experiments.analysis.results import NEARLY_ALL, Study
from evofeat.experiments.analysis.statistics import Gain, compare, holm
from evofeat.experiments.analysis.tables import captioned, comparisons, label
from evofeat.experiments.datasets import DATA, resolve_datasets
from evofeat.experiments.studies.conditions import PAPER

#: The datasets behind each of the paper's tables.
DATASETS = {1: ["pmlb"], 2: ["pmlb-small", "digen"], 3: ["pmlb-small", "digen"]}
DEEP = ["mlp", "resnet", "dcn-v2", "ft-transformer"]
#: The rivals whose budgets are far below their authors'.
CAPPED = {*DEEP, "few", "autofeat"}
#: "No better than" allows a gain below this percentage, which the paper itself counts as a lead.
MARGIN = 1.0

_LEADS = {
    "lightgbm": "EvoFeat beats tuned LightGBM",
    "xgboost": "EvoFeat beats tuned XGBoost",
    "rf": "EvoFeat beats a tuned random forest",
    "few": "EvoFeat beats FEW",
    "autofeat": "EvoFeat beats AutoFeat",
    "evofeat-lr": "Mixed learners beat logistic regression alone",
    "evofeat-rdt": "Mixed learners beat random trees alone",
    "evofeat-al": "Both selection operators beat lexicase alone",
    "evofeat-sc": "Both selection operators beat self-competitive crossover alone",
    "evofeat-random": "Both selection operators beat random selection",
}


def published(table: int) -> pd.DataFrame:
    """The paper's Table 1, 2 or 3, by method: `mean`, `gain_percent` and `first_places`."""
    numbers = pd.read_csv(DATA / "published.csv", index_col="method")
    return numbers[numbers["table"] == table].drop(columns="table")


def paper_table(study: Study, number: int) -> pd.DataFrame:
    """The paper's Table `number`, with our results beside the published ones."""
    theirs, reference = published(number).reindex(study.methods), study.methods[0]
    if reference != PAPER:
        theirs["gain_percent"] = None
    rows = {}
    for method in study.methods:
        means, gain = study.scores(reference, method).mean().round(4), study.gain(reference, method)
        rows[label(method)] = {
            "mean": means[method],
            "published mean": round(theirs.at[method, "mean"], 4),
            f"{label(reference)} on the same runs": means[reference],
            "its gain": None if method == reference else str(gain),
            "published gain %": theirs.at[method, "gain_percent"],
            "datasets": gain.datasets,
            "seeds": gain.seeds,
        }
    caption = (
        f"The paper's Table {number}: mean balanced test accuracy, and the relative gain with a "
        "95% bootstrap interval over families of related datasets. The paper has ten seeds."
    )
    if CAPPED.intersection(study.methods):
        caption += " The deep models, FEW and AutoFeat have small budgets."
    return captioned(rows, "method", caption, study.note)


def paper_claims(study: Study, number: int) -> pd.DataFrame:
    """The claims that rest on the paper's Table `number`, judged on the paper's datasets only."""
    means, datasets = published(number)["mean"], resolve_datasets(DATASETS[number])
    study = replace(study.only(datasets), datasets=datasets, methods=list(means.index))
    pairs = {claim: (PAPER, other) for other, claim in _LEADS.items() if other in means}
    if number == 1:
        pairs |= {f"LightGBM beats {label(name)}": ("lightgbm", name) for name in DEEP}
        pairs |= {f"{label(name)} is no better than a tuned tree": (name, "dt") for name in DEEP}
    gains = {claim: study.gain(*pair) for claim, pair in pairs.items()}
    corrected = holm(pd.Series({claim: gain.p for claim, gain in gains.items()}))

    table = comparisons(gains, "Relative gains in mean balanced accuracy.").rename_axis("claim")
    table.insert(0, "published", "")
    for claim, (method, other) in pairs.items():
        gain, theirs = gains[claim], 100 * (means[method] / means[other] - 1)
        if gain.datasets < NEARLY_ALL * gain.planned:  # the first part of a study is no fair sample
            gain = Gain()
        if other != "dt":
            direction = verdicts.direction(gain.low, gain.high, corrected[claim])
        elif gain.high < MARGIN:
            direction = "holds"
        else:
            direction = verdicts.direction(-gain.high, -gain.low, corrected[claim])
        budget = " at this budget" if CAPPED & {method, other} else ""
        table.loc[claim, "published"] = f"{theirs:+.2f}%"
        table.loc[claim, "direction"] = direction + budget
        table.loc[claim, "size"] = verdicts.size(gain.low, gain.high, theirs) + budget
    return table


def first_place_claim(study: Study) -> pd.DataFrame:
    """First places among the paper's thirteen methods, on its datasets, beside its own counts."""
    theirs, datasets = published(1)["first_places"], resolve_datasets(DATASETS[1])
    study = replace(study.only(datasets), methods=list(theirs.index))
    ranks, rows = study.ranks(), {}
    first = study.ranks(ties="min") == 1
    whole = len(ranks.columns) == len(theirs) and len(ranks) == len(datasets)
    for method, count in theirs.dropna().items() if whole else []:
        ours = compare(len(first) * first[method], 0 * first[method])  # its mean is the count
        rows[label(method)] = {
            "published": count,
            "ours, with ties": f"{ours.value:.0f} [{ours.low:.0f}, {ours.high:.0f}]",
            "outright": sum(ranks[method] == 1),
            "seeds": study.seeds(*ranks, failures=True),
            "size": f"{verdicts.size(ours.low, ours.high, count)} at this budget",
        }
    caption = "Given once all 13 methods have all 119 sets. The paper does not say how ties count."
    return captioned(rows, "first places of", caption)
