"""Does a search list the formula that made the labels, and list nothing when none did?"""

import re
import zlib
from collections.abc import Iterable
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from evofeat.experiments.analysis.statistics import compare, span
from evofeat.experiments.analysis.tables import captioned
from evofeat.experiments.datasets import DATA, data_hash
from evofeat.experiments.keys import make_key
from evofeat.experiments.methods import METHODS, peers
from evofeat.experiments.runner import STORE
from evofeat.experiments.running.execution import Job, run_jobs
from evofeat.experiments.store import INDEX, Row, read_runs
from evofeat.experiments.studies.equations import planting
from evofeat.tables.names import check_names

#: Raise this when a change to the code changes the results, so that no stale run is reused.
REVISION = 1
RESULTS = DATA / "results" / "planted.csv"
LABELS = {"formula": "FormulaClassifier", "evofeat": "EvoFeatClassifier", "gplearn": "gplearn"}
#: Where gplearn's settings differ from its defaults: the best of three on ten `develop` formulas.
GPLEARN: dict[str, Any] = {"generations": 10, "parsimony_coefficient": 0.003, "metric": "spearman"}
FIRST, MATCH = 3, 0.99
RUN = [*INDEX, "labels"]
COLUMNS = [*RUN, "found", "listed", "best", "key"]


def run_recovery(
    names: Iterable[str],
    methods: Iterable[str],
    seeds: Iterable[int],
    labels: Iterable[str] = ("planted", "shuffled"),
    *,
    store: str | Path = STORE,
    workers: int = 1,
    scheduler: str | None = None,
    fit: bool = True,
) -> pd.DataFrame:
    """A row for each run on the named formulas or halves. `fit=False` reads `RESULTS` alone.

    gplearn always lists as many formulas as it is asked for, so it gets no shuffled labels.
    """
    names, methods, formulas = list(names), list(methods), planting.planted()
    check_names("planted formula", names, [*formulas["half"].unique(), *formulas.index])
    check_names("method", methods, LABELS)
    formulas = formulas[formulas.index.isin(names) | formulas["half"].isin(names)]
    settings = {m: METHODS[m].for_score("auc").identity() for m in methods if m != "gplearn"}
    jobs = []
    for seed, entry, method, kind in product(seeds, formulas.itertuples(), methods, labels):
        if (method, kind) != ("gplearn", "shuffled"):
            identity = [*entry, data_hash(entry.table), method, settings.get(method, GPLEARN)]
            key = make_key(["planted", REVISION, identity, seed, kind])
            jobs.append(Job(key, partial(recover, entry.Index, method, seed, kind)))
    if not fit:
        table = read_runs(RESULTS).reindex(columns=COLUMNS)
        return table[table["key"].isin({job.key for job in jobs})]
    rows = run_jobs(jobs, store=store, reuse=RESULTS, workers=workers, scheduler=scheduler)
    return pd.DataFrame(rows, columns=COLUMNS)


def recover(name: str, method: str, seed: int, labels: str = "planted") -> Row:
    """One fit. The seed draws the labels' noise as well as the search's choices."""
    entry = planting.planted().loc[name]
    X = planting.host(entry["table"])
    truth = X.eval(entry["formula"]).to_numpy()
    rng = np.random.RandomState([zlib.crc32(name.encode()), seed])
    y = planting.noisy_labels(truth, entry["noise"], rng)
    if method == "gplearn":
        X = X.select_dtypes("number")
    with threadpool_limits(1):
        listed = _search(method, X, rng.permutation(y) if labels == "shuffled" else y, seed)
    texts = [re.sub(r"\bX(\d+)\b", lambda m: f"`{X.columns[int(m[1])]}`", t) for t, _ in listed]
    found = any(
        planting.columns_of(text) == planting.columns_of(entry["formula"])
        and planting.rank_correlation(values, truth) >= MATCH
        for text, (_, values) in zip(texts[:FIRST], listed, strict=False)
    )
    row = dict(zip(RUN, (name, method, seed, labels), strict=True))
    row |= {"found": bool(found), "listed": len(listed), "best": "".join(texts[:1]) or None}
    return row | {"details": {"formulas": texts}}


def _search(method: str, X: pd.DataFrame, y: np.ndarray, seed: int) -> list[tuple[str, Any]]:
    """The listed formulas with their values, the best first. Columns are named X0, X1, ..."""
    if method == "gplearn":
        with peers.peer_session(method) as call:
            rows = X.to_numpy(float).tolist()
            return call("on_raw_columns", X=rows, y=y.tolist(), seed=seed, options=GPLEARN)
    X = X.set_axis([f"X{j}" for j in range(X.shape[1])], axis="columns")
    unweighted = METHODS[method].for_score("auc")
    model = unweighted.build(seed, **unweighted.settings).fit(X, y)
    return list(zip(model.formulas_["formula"], model.transform(X).T, strict=False))


def recovery_table(runs: pd.DataFrame) -> pd.DataFrame:
    """By method and half, how often the formula was found, and how often noise listed nothing."""
    runs = runs.assign(half=runs["dataset"].map(planting.planted()["half"]))
    runs = runs.assign(silent=runs["listed"] == 0)
    halves = {"both halves": runs, **dict(list(runs.groupby("half")))}
    rows = {}
    for (method, label), (half, part) in product(LABELS.items(), halves.items()):
        own = part[part["method"] == method]
        real, shuffled = (own[own["labels"] == kind] for kind in ("planted", "shuffled"))
        if real["half"].nunique() == part["half"].nunique():
            rows[f"{label}, {half}"] = {
                "found %": _share(real, "found"),
                "formulas": real["dataset"].nunique(),
                "seeds": span(real.groupby("dataset").size()),
                "nothing listed on shuffled labels %": _share(shuffled, "silent"),
                "shuffled fits": len(shuffled),
            }
    caption = (
        f"Found: one of the first {FIRST} formulas has exactly the right columns, and a rank "
        f"correlation of {MATCH} or more with the truth. The 95% intervals resample formulas."
    )
    return captioned(rows, "method", caption)


def _share(runs: pd.DataFrame, column: str) -> str | None:
    percent = 100 * runs[column].astype(float).groupby(runs["dataset"]).mean()
    share = compare(percent, 0 * percent)
    interval = f" [{share.low:.1f}, {share.high:.1f}]" if share.low < share.high else ""
    return f"{share.value:.1f}{interval}" if len(runs) else None
