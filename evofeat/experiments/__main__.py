"""Run studies in batch: `python -m evofeat.experiments --help`."""

import argparse
import json
import runpy
import sys

import pandas as pd

from evofeat.experiments.analysis.families import overlaps
from evofeat.experiments.datasets import dataset_names, manifest, score_of
from evofeat.experiments.methods import METHODS, not_set_up
from evofeat.experiments.methods.peers import PEERS, PeerUnavailable, peer_python
from evofeat.experiments.methods.samplers import TUNERS
from evofeat.experiments.runner import STORE, as_table, plan, run_study, study_jobs
from evofeat.experiments.store import INDEX, Store, StoreError, read_runs, write_table

TABLE = "data/results/runs.csv"
STUDY = ["datasets", "methods", "seeds", "budget", "overrides", "tuner"]
EXECUTION = ["store", "workers", "scheduler", "retry"]


def run(options: argparse.Namespace) -> None:
    """Fit what is missing, and merge the runs into the table."""
    if options.table:
        jobs = study_jobs(**{name: getattr(options, name) for name in STUDY})
        for old in _standard(read_runs(options.table)).itertuples():
            if (job := jobs.get((old.dataset, old.method, old.seed))) and job.key != old.key:
                raise ValueError(
                    f"{options.table} has runs of {old.method} with the standard settings, which "
                    "these would replace. Name another table."
                )
    runs = run_study(
        **{name: getattr(options, name) for name in [*STUDY, *EXECUTION]},
        reuse=options.table,
    )
    if options.table:
        write_table(runs, options.table)
    _summarise(runs)


def estimate(options: argparse.Namespace) -> None:
    """Say what is left to do, and roughly what it costs."""
    study = {name: getattr(options, name) for name in STUDY}
    table = plan(**study, store=options.store, reuse=options.table)
    print(table.to_string(), f"In all: {table['cpu_minutes'].sum() / 60:.1f} CPU hours", sep="\n")


def merge(options: argparse.Namespace) -> None:
    """Copy a store's runs with today's standard settings into the table, even mid-study."""
    store = Store(options.store)
    if not store.folder.is_dir():
        raise ValueError(f"There is no store at {store.folder}.")
    rows = map(store.row, store.keys())  # those of other kinds of study have other columns
    runs = _standard(as_table([row for row in rows if row and row.keys() >= {*INDEX, "trials"}]))
    write_table(runs, options.table)
    _summarise(runs)


def verify(options: argparse.Namespace) -> None:
    """Fit random runs of the table again from scratch, and compare their scores."""
    table = read_runs(options.table)
    runs = _standard(table)
    print(f"{len(table) - len(runs)} of {len(table)} runs have other than the standard settings.")
    for name, command in not_set_up(runs["method"].unique()).items():
        print(f"Leaving out {name}, which is not set up. Run: {command}")
        runs = runs[runs["method"] != name]
    if runs.empty:
        raise ValueError(f"{options.table} has no runs to fit again.")
    runs = runs[runs["status"] == "ok"]
    runs = runs.sample(min(options.count, len(runs)), random_state=options.seed)
    same = 0
    for old in runs.itertuples():
        (job,) = study_jobs([old.dataset], [old.method], [old.seed]).values()
        stored, now = getattr(old, score_of(old.dataset)), job.call().get(score_of(old.dataset))
        same += now == stored
        print(f"{old.dataset} {old.method} {old.seed}: stored {stored}, now {now}")
    print(f"{same} of {len(runs)} runs gave their stored score.")
    if same < len(runs):
        sys.exit(1)


def budgets(options: argparse.Namespace) -> None:
    """Run the check of the rivals' budgets, cheapest first, into data/results/budgets.csv."""
    from evofeat.experiments.studies.evofeat_paper.budget_check import CHECKS, run_check

    execution = {name: getattr(options, name) for name in [*EXECUTION, "fit"]}
    for check in CHECKS:
        try:
            print(f"{check}: {len(run_check(check, **execution))} runs", flush=True)
        except PeerUnavailable as error:
            print(f"Leaving out {check}. {error}", file=sys.stderr)


def families(options: argparse.Namespace) -> None:
    """List the manifest's datasets that share rows, and fail if two are not in one family."""
    pairs = overlaps(manifest().index)
    print(pairs.to_string(index=False))
    if not pairs["one family"].all():
        sys.exit(1)


def peers(options: argparse.Namespace) -> None:
    """Build the pinned environments of other people's packages."""
    for name in options.names:
        print(peer_python(name))


def _standard(runs: pd.DataFrame) -> pd.DataFrame:
    """The runs whose key is the one that their dataset, method and seed have today."""
    runs = runs[runs["method"].isin(METHODS) & runs["dataset"].isin(dataset_names())]
    keys = {
        job.key
        for method, own in runs.groupby("method")
        for job in study_jobs(own["dataset"].unique(), [method], own["seed"].unique()).values()
    }
    return runs[runs["key"].isin(keys)]


def _summarise(runs: pd.DataFrame) -> None:
    if runs.empty:
        print("No runs.")
        return
    summary = pd.crosstab(runs["method"], runs["status"]).rename_axis(columns=None)
    means = runs.groupby("method")[["balanced_accuracy", "auc", "r2", "fit_seconds"]].mean()
    print(summary.join(means.dropna(axis=1, how="all").round(4).add_prefix("mean_")).to_string())


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(prog="python -m evofeat.experiments")
    commands = parser.add_subparsers(required=True)
    sub = {}
    for function in (run, estimate, merge, verify, budgets, families, peers):
        name, text = function.__name__, function.__doc__
        sub[name] = commands.add_parser(name, help=text, description=text)
        sub[name].set_defaults(function=function)
    for name in ("run", "estimate"):
        add = sub[name].add_argument
        add("--datasets", nargs="+", required=True, help="names or groups, such as pmlb")
        add("--methods", nargs="+", required=True, help=", ".join(METHODS))
        add("--seeds", nargs="+", type=int, default=[0], help="default: 0")
        add("--budget", type=int, help="trials; default: each method's standard budget")
        add("--overrides", type=json.loads, help='JSON, such as {"evofeat*": {"generations": 5}}')
        add("--tuner", choices=TUNERS, default="optuna")
        add("--table", help="a compact table to resume from and, for run, to merge into")
    for name in ("run", "budgets"):
        sub[name].add_argument("--workers", type=int, default=1, help="local processes")
        sub[name].add_argument("--scheduler", help="the address of a Dask scheduler")
        sub[name].add_argument("--retry", action="store_true", help="fit failed runs again")
    sub["budgets"].add_argument("--no-fit", dest="fit", action="store_false", help="only merge")
    for name in ("run", "estimate", "merge", "budgets"):
        sub[name].add_argument("--store", default=STORE, help="default: %(default)s")
    for name in ("merge", "verify"):
        sub[name].add_argument("--table", default=TABLE, help="default: %(default)s")
    for name in ("run", "estimate", "merge", "verify"):
        sub[name].add_argument("--register", help="a Python file that registers methods or data")
    sub["verify"].add_argument("--count", type=int, default=10, help="default: %(default)s")
    sub["verify"].add_argument("--seed", type=int, help="fixes which runs are drawn")
    sub["peers"].add_argument("names", nargs="+", choices=PEERS)
    options = parser.parse_args(arguments)
    try:
        if getattr(options, "register", None):
            runpy.run_path(options.register)
        options.function(options)
    except (ValueError, ImportError, OSError, StoreError) as error:
        sys.exit(f"error: {error}")


if __name__ == "__main__":
    main()
