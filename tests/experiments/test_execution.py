"""Studies that are killed, doubled or spread over a cluster. Every fit signs a log."""

import os
import signal
import subprocess
import sys
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import pandas as pd
import pytest

from evofeat.experiments.methods import METHODS
from evofeat.experiments.runner import Job, make_key, run_jobs, run_study
from evofeat.experiments.store import Store

# While the file "hold" exists, the fit of seed 4 waits: that is where a test steps in.
CELL = """
import os, time
from sklearn.tree import ExtraTreeClassifier
from evofeat.experiments.methods import register

class Signing(ExtraTreeClassifier):
    def fit(self, X, y):
        with open(os.environ["FOLDER"] + "/log", "a") as log:
            print(self.random_state, os.getpid(), file=log)
        while self.random_state == 4 and os.path.exists(os.environ["FOLDER"] + "/hold"):
            time.sleep(0.02)
        return super().fit(X, y)

register("signing", Signing())
"""
STUDY = {"datasets": ["glass-uci"], "methods": ["signing", "dt"], "seeds": range(8), "budget": 3}


def wait_for(condition):
    deadline = time.monotonic() + 600
    while not (value := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return value


def fits(folder):
    """The seed and process of each fit that has started."""
    return [tuple(map(int, line.split())) for line in (folder / "log").read_text().splitlines()]


def held_process(folder):
    return wait_for(lambda: dict(fits(folder)).get(4))


def start(folder):
    code = f"{CELL}\nfrom evofeat.experiments.runner import run_study\nrun_study(**{STUDY})"
    return subprocess.Popen([sys.executable, "-c", code], cwd=folder)


@pytest.fixture
def assert_local_results(tmp_path, monkeypatch):
    """Set up the log and the hold; gives a check that a store has an undisturbed study's runs."""
    monkeypatch.setenv("FOLDER", str(tmp_path))
    monkeypatch.chdir(tmp_path)
    exec(CELL, {"__name__": "__main__"})
    expected = run_study(**STUDY, store="expected").drop(columns="fit_seconds")
    (tmp_path / "log").write_text("")
    (tmp_path / "hold").touch()

    def check():
        runs = run_study(**STUDY, fit=False).drop(columns="fit_seconds")
        pd.testing.assert_frame_equal(runs, expected, check_exact=True)
        assert (runs["status"] == "ok").all()
        for key in runs["key"]:
            assert Store("output/store").details(key) == Store("expected").details(key)

    yield check
    (tmp_path / "hold").unlink(missing_ok=True)
    del METHODS["signing"]


def test_a_killed_study_resumes_with_nothing_lost_or_repeated(assert_local_results, tmp_path):
    study = start(tmp_path)
    held_process(tmp_path)
    study.send_signal(signal.SIGKILL)
    study.wait()
    assert run_study(**STUDY, fit=False)["seed"].tolist() == [0, 0, 1, 1, 2, 2, 3, 3]
    (tmp_path / "hold").unlink()
    run_study(**STUDY)
    assert [seed for seed, _ in fits(tmp_path)] == [0, 1, 2, 3, 4, 4, 5, 6, 7]
    assert_local_results()


def test_two_studies_at_once_share_the_work(assert_local_results, tmp_path):
    studies = [start(tmp_path), start(tmp_path)]
    wait_for(lambda: len(Store("output/store").keys()) == 15)  # one is held, the other goes on
    (tmp_path / "hold").unlink()
    assert [study.wait() for study in studies] == [0, 0]
    assert sorted(seed for seed, _ in fits(tmp_path)) == list(range(8))
    assert len({process for _, process in fits(tmp_path)}) == 2
    assert_local_results()


def test_a_dask_cluster_that_loses_a_worker_gives_the_local_results(assert_local_results, tmp_path):
    distributed = pytest.importorskip("distributed")
    loopback = {"host": "127.0.0.1", "scheduler_port": 0, "dashboard_address": "127.0.0.1:0"}
    with (
        distributed.LocalCluster(n_workers=2, threads_per_worker=1, **loopback) as cluster,
        ThreadPoolExecutor(1) as pool,
    ):
        study = pool.submit(run_study, **STUDY, scheduler=cluster.scheduler_address)
        try:
            wait_for(lambda: study.done() or dict(fits(tmp_path)).get(4))
            os.kill(dict(fits(tmp_path))[4], signal.SIGKILL)
        finally:
            (tmp_path / "hold").unlink()
        assert len(study.result()) == 16
    assert Counter(seed for seed, _ in fits(tmp_path))[4] == 2
    assert_local_results()


def test_another_kind_of_study_shares_the_store(tmp_path):
    calls = []

    def square(n):
        calls.append(n)
        return {"n": n, "square": n * n, "details": {"long": [n] * 3}}

    jobs = [Job(make_key(["square", n]), partial(square, n)) for n in (1, 2, 3, 2)]
    assert [row["square"] for row in run_jobs(jobs[:2], store=tmp_path)] == [1, 4]
    assert [row["square"] for row in run_jobs(jobs, store=tmp_path)] == [1, 4, 9, 4]
    assert calls == [1, 2, 3]
    assert Store(tmp_path).details(jobs[2].key) == {"long": [3, 3, 3]}
