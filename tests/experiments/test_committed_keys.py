"""Every committed run has the key that its dataset, method and seed have today."""

import pandas as pd

from evofeat.experiments.runner import study_jobs
from evofeat.experiments.store import read_runs
from evofeat.experiments.studies.beyond import added_features
from evofeat.experiments.studies.conditions import COMMITTED
from evofeat.experiments.studies.equations import recovery
from evofeat.experiments.studies.evofeat_paper import budget_check
from evofeat.experiments.studies.glass import searches


def test_no_run_of_the_main_table_is_orphaned():
    runs = read_runs(COMMITTED)
    assert len(runs) > 10_000
    for method, own in runs.groupby("method"):
        jobs = study_jobs(own["dataset"].unique(), [method], own["seed"].unique())
        today = [jobs[run.dataset, method, run.seed].key for run in own.itertuples()]
        assert own["key"].tolist() == today, method


def test_no_glass_run_is_orphaned(tmp_path):
    splits = None, searches.FIXED_SPLIT
    found = pd.concat(searches.run_searches(split=s, store=tmp_path, fit=False) for s in splits)
    assert set(found["key"]) == set(read_runs(searches.RESULTS)["key"])


def test_no_run_of_the_constructors_is_orphaned():
    found = added_features.run_constructors(
        added_features.twenty_sets(), added_features.LABELS, range(10), fit=False
    )
    assert len(found) == len(read_runs(added_features.RESULTS)) >= 300


def test_no_search_for_a_planted_formula_is_orphaned():
    found = recovery.run_recovery(["develop", "confirm"], recovery.LABELS, range(10), fit=False)
    assert len(found) == len(read_runs(recovery.RESULTS)) >= 240


def test_no_run_of_the_budget_check_is_orphaned():
    keys = {
        job.key
        for method, settings in budget_check.CHECKS.values()
        for job in study_jobs(budget_check.check_sets(), [method], [0], **settings).values()
    }
    assert len(keys) == 8 * 24
    assert set(read_runs(budget_check.RESULTS)["key"]) <= keys
