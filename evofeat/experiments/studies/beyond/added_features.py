"""Are the formulas worth taking away? Each constructor's top ten go beside the raw columns."""

import json
import sys
import warnings
from collections.abc import Iterable
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from evofeat import baselines
from evofeat.experiments.datasets import DATA, at_even_steps, data_hash, load_dataset, manifest
from evofeat.experiments.keys import make_key
from evofeat.experiments.methods import METHODS, peers
from evofeat.experiments.methods.tuning import balanced_accuracy, cpu_seconds
from evofeat.experiments.runner import STORE
from evofeat.experiments.running.execution import Job, find_rows, run_jobs
from evofeat.experiments.running.protocol import PROTOCOL, warm_up
from evofeat.experiments.splits import split_rows
from evofeat.experiments.store import INDEX, Row, read_runs
from evofeat.tables.names import check_names

#: Raise this when a change to the code changes the results, so that no stale run is reused.
REVISION = 1
RESULTS = DATA / "results" / "formulas.csv"
COUNT = 10
RAW, EVOFEAT = "raw", "evofeat"
LABELS = {EVOFEAT: "EvoFeat", "gplearn": "gplearn", "openfe": "OpenFE", "autofeat": "AutoFeat"}
#: Where a peer's settings differ from its defaults.
OPTIONS: dict[str, dict[str, Any]] = {"gplearn": {}, "openfe": {}, "autofeat": {"featsel_runs": 1}}
MODELS: dict[str, Any] = {
    "lr": partial(baselines.logistic, max_iter=1000),
    "lightgbm": baselines.LightGBM,
}
COLUMNS = [*INDEX, *MODELS, "cpu_seconds", "sizes", "best", "error", "key"]


class Feature(NamedTuple):
    formula: str
    size: int  # nodes, over the columns that the constructor works on
    values: Any  # on the training rows and then the test rows


def twenty_sets() -> list[str]:
    """Ten `confirm` sets of each suite, at even steps through those that every peer can afford.

    They have two classes, since gplearn correlates with the label, at most 15 columns and 2,000
    rows, no leaking column, and a source of their own.
    """
    sets = manifest().query("half == 'confirm' and classes == 2 and features <= 15")
    sets = sets[(sets["rows"] <= 2000) & sets["leaking_column"].isna()].drop_duplicates("source")
    suites = sets.groupby("suite", sort=False)
    return [name for _, suite in suites for name in at_even_steps(suite.index, 10)]


def run_constructors(
    datasets: Iterable[str],
    methods: Iterable[str],
    seeds: Iterable[int],
    *,
    store: str | Path = STORE,
    workers: int = 1,
    scheduler: str | None = None,
    fit: bool = True,
) -> pd.DataFrame:
    """A row for each finished run, the raw columns' included. `fit=False` reads `RESULTS` alone."""
    datasets, methods = list(datasets), list(methods)
    check_names("constructor", methods, LABELS)
    settings = {RAW: None, EVOFEAT: METHODS[EVOFEAT].identity(), **OPTIONS}
    jobs: dict[Job, str] = {}
    for seed in seeds:
        for dataset in datasets:
            for method in [RAW, *methods]:
                identity = [PROTOCOL, dataset, data_hash(dataset), method, settings[method], seed]
                call = partial(score_features, dataset, method, seed)
                seconds = 20 if method in OPTIONS else 0.5
                jobs[Job(make_key(["formulas", REVISION, identity]), call, seconds)] = method
    if not fit:
        table = read_runs(RESULTS).reindex(columns=COLUMNS)
        return table[table["key"].isin({job.key for job in jobs})]
    done = find_rows(list(jobs), store, RESULTS)
    absent = {name for name in methods if name in OPTIONS and not peers.is_built(name)}
    for name in sorted(absent):
        print(f"{name} is not set up. Run: {peers.build_command(name)}", file=sys.stderr)
    possible = [job for job, method in jobs.items() if method not in absent or job.key in done]
    rows = run_jobs(possible, store=store, reuse=RESULTS, workers=workers, scheduler=scheduler)
    return pd.DataFrame(rows, columns=COLUMNS)


def score_features(dataset: str, method: str, seed: int) -> Row:
    """Construct on the training rows, and score both models. A peer that fails adds nothing."""
    frame, labels = load_dataset(dataset)
    train, test = split_rows(labels.to_numpy(), seed)
    order = np.concatenate([train, test])
    X, y = frame.to_numpy(dtype=float)[order], np.unique(labels, return_inverse=True)[1][order]
    rows, error = len(train), None
    warm_up(METHODS[EVOFEAT])
    with threadpool_limits(1), warnings.catch_warnings():
        warnings.simplefilter("ignore")
        start = cpu_seconds()
        try:
            features = _construct(method, X, y[:rows], seed)
        except RuntimeError as failure:
            features, error = [], str(failure).strip().splitlines()[-1][:200]
        row = {"dataset": dataset, "method": method, "seed": seed, "error": error}
        row["cpu_seconds"] = round(cpu_seconds() - start, 2)
        X = np.column_stack([X, *(winsorized(feature.values, rows) for feature in features)])
        for name, build in MODELS.items():
            model = build(seed, class_weight="balanced").fit(X[:rows], y[:rows])
            row[name] = round(balanced_accuracy(y[rows:], model.predict(X[rows:])), 6)
    formulas = [feature.formula for feature in features]
    row["sizes"] = json.dumps([feature.size for feature in features])
    return row | {"best": "".join(formulas[:1]), "details": {"formulas": formulas}}


def winsorized(values: Any, rows: int) -> np.ndarray:
    """Gaps filled with the median, and the outer 1% clipped, both as in the first `rows`.

    Otherwise one quotient near its pole would spoil logistic regression for the peers that divide.
    """
    values = np.array(values, dtype=float)
    known = values[:rows][np.isfinite(values[:rows])]
    low, middle, high = np.percentile(known, [1, 50, 99]) if len(known) else (0, 0, 0)
    return np.where(np.isnan(values), middle, values).clip(low, high)


def _construct(method: str, X: np.ndarray, y: np.ndarray, seed: int) -> list[Feature]:
    """`y` is as long as the training rows, which come first in `X`."""
    known, new = X[: len(y)], X[len(y) :]
    if method == RAW:
        return []
    if method == EVOFEAT:
        model = METHODS[EVOFEAT].build(seed, **METHODS[EVOFEAT].settings).fit(known, y)
        listed = model.formulas_
        return list(map(Feature, listed["formula"], listed["size"], model.transform(X).T))
    with peers.peer_session(method) as call:
        data = {"X": known.tolist(), "y": y.tolist(), "new": new.tolist()}
        found = call("construct", **data, count=COUNT, seed=seed, options=OPTIONS[method])
    return [Feature(*feature) for feature in found]
