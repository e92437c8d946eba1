import numpy as np
import pandas as pd
import pytest

from evofeat.experiments.__main__ import main
from evofeat.experiments.datasets import REGISTERED, data_hash, load_dataset, register_dataset
from evofeat.experiments.methods import METHODS
from evofeat.experiments.runner import run_study
from evofeat.experiments.running.protocol import as_numbers
from evofeat.experiments.store import read_runs

STUDY = {
    "datasets": ["mine"],
    "methods": ["evofeat-paper", "lr"],
    "seeds": [0],
    "budget": 2,
    "overrides": {"evofeat*": {"generations": 1, "population_size": 20}},
}


@pytest.fixture(autouse=True)
def own_registry(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    yield
    REGISTERED.clear()
    METHODS.pop("bayes", None)


@pytest.fixture
def table():
    """The class is in a text column, beside gaps and dates, under an index that repeats."""
    rng = np.random.default_rng(0)
    X = pd.DataFrame(
        {
            "colour": rng.choice(["red", "green", "blue", None], 120),
            "weight": pd.array(np.where(rng.random(120) < 0.2, np.nan, rng.random(120))),
            "day": pd.date_range("2020-01-01", periods=120),
        },
        index=[7] * 120,
    )
    return X, np.where(X["colour"] == "red", "ripe", "raw")


def test_text_and_gaps_give_the_same_runs_here_on_workers_and_on_dask(table):
    distributed = pytest.importorskip("distributed")
    register_dataset("mine", *table)
    here = run_study(**STUDY, store="here").drop(columns="fit_seconds")
    assert here["balanced_accuracy"].tolist() == [1, 1]
    loopback = {"host": "127.0.0.1", "scheduler_port": 0, "dashboard_address": "127.0.0.1:0"}
    with distributed.LocalCluster(n_workers=1, threads_per_worker=1, **loopback) as cluster:
        on_dask = run_study(**STUDY, store="dask", scheduler=cluster.scheduler_address)
    for runs in (on_dask, run_study(**STUDY, store="workers", workers=2)):
        pd.testing.assert_frame_equal(runs.drop(columns="fit_seconds"), here)


def test_a_table_is_keyed_by_its_contents():
    X, y = pd.DataFrame({"a": [1.0, 2.0], "b": [1, 2]}), [0, 1]
    hashes = []
    for changed in [
        (X, y),
        (X.assign(a=[1.0, 2 + 1e-15]), y),
        (X.assign(b=["1", "2"]), y),
        (X.rename(columns=str.upper), y),
        (X, y[::-1]),
        (X.set_axis([5, 3]), pd.Series(y, index=[3, 5])),
    ]:
        register_dataset("mine", *changed)
        hashes.append(data_hash("mine"))
    assert [hashes.index(each) for each in hashes] == [0, 1, 2, 3, 4, 0]


def test_a_later_edit_does_not_reach_the_registered_table():
    X = np.eye(2)
    register_dataset("mine", X, [0, 1])
    X[0, 0] = 5
    assert load_dataset("mine")[0].to_dict("list") == {"x0": [1, 0], "x1": [0, 1]}


def test_the_encoding_learns_nothing_from_test_rows(table):
    train, test = table[0][:90], table[0][90:]
    odd = test.assign(colour="violet", weight=1e9)
    y = table[1][:90]
    np.testing.assert_array_equal(as_numbers(train, test, y)[0], as_numbers(train, odd, y)[0])


def test_the_baselines_can_learn_from_a_column_of_many_levels():
    codes = np.random.default_rng(0).integers(300, size=3000)
    register_dataset("mine", pd.DataFrame({"town": [f"town {c:x}g" for c in codes]}), codes % 2)
    assert run_study(["mine"], ["lr"], [0], budget=1)["balanced_accuracy"].item() > 0.95


@pytest.mark.parametrize(
    ("name", "y", "message"),
    [
        ("sonar", [0, 1], "not built in"),
        ("pmlb", [0, 1], "not built in"),
        ("mine", [0, 1, 1], "2 rows but y has 3"),
        ("mine", ["a", None], "missing label"),
        ("mine", [0.5, 1.5], "continuous"),
    ],
)
def test_mistakes_are_refused_at_registration(name, y, message):
    with pytest.raises(ValueError, match=message):
        register_dataset(name, np.eye(2), y)


def test_the_command_line_loads_a_file_of_registrations(tmp_path):
    (tmp_path / "mine.py").write_text("""
from sklearn.datasets import load_iris
from sklearn.naive_bayes import GaussianNB
from evofeat.experiments.datasets import register_dataset
from evofeat.experiments.methods import register

register_dataset("iris", *load_iris(return_X_y=True))
register("bayes", GaussianNB())
""")
    main(["run", "--register", "mine.py", "--datasets", "iris", "two-moons", "--methods", "bayes"])
    del REGISTERED["iris"]
    main(["merge", "--table", "runs.csv"])  # leaves out the table that it does not know
    assert read_runs("runs.csv")["dataset"].tolist() == ["two-moons"]
    main(["merge", "--table", "runs.csv", "--register", "mine.py"])
    assert read_runs("runs.csv")["dataset"].tolist() == ["iris", "two-moons"]
    with pytest.raises(SystemExit, match=r"absent\.py"):
        main(["merge", "--register", "absent.py"])
