"""Every committed run has the key that its dataset, method and seed have today."""

from evofeat.experiments.beyond import formulas
from evofeat.experiments.glass import study as glass
from evofeat.experiments.runner import study_jobs
from evofeat.experiments.store import read_runs
from evofeat.experiments.studies import COMMITTED


def test_no_run_of_the_main_table_is_orphaned():
    runs = read_runs(COMMITTED)
    assert len(runs) > 10_000
    for method, own in runs.groupby("method"):
        jobs = study_jobs(own["dataset"].unique(), [method], own["seed"].unique())
        today = [jobs[run.dataset, method, run.seed].key for run in own.itertuples()]
        assert own["key"].tolist() == today, method


def test_no_glass_run_is_orphaned(tmp_path):
    found = glass.run_study(store=tmp_path, fit=False)
    assert set(found["key"]) == set(read_runs(glass.RESULTS)["key"])


def test_no_run_of_the_constructors_is_orphaned():
    found = formulas.run_study(formulas.twenty_sets(), formulas.LABELS, range(3), fit=False)
    assert len(found) == len(read_runs(formulas.RESULTS)) == 300
