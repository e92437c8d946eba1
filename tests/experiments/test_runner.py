import subprocess
import sys
from dataclasses import replace

import pandas as pd
import pytest
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler
from sklearn.svm import SVC

from evofeat.experiments import runner
from evofeat.experiments.__main__ import main
from evofeat.experiments.methods import METHODS, configure, register, registry
from evofeat.experiments.runner import plan, read_runs, run_study, study_jobs, write_table
from evofeat.experiments.running import protocol
from evofeat.experiments.store import Store


@pytest.fixture(autouse=True)
def own_registry(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    before = dict(METHODS)
    yield
    METHODS.clear()
    METHODS.update(before)


def key(method="dt", dataset="sonar", seed=0, **options):
    (job,) = study_jobs([dataset], [method], [seed], **options).values()
    return job.key


def test_every_setting_changes_the_key(monkeypatch):
    keys = [
        key(),
        key("rf"),
        key(dataset="wdbc"),
        key(seed=1),
        key(budget=5),
        key(tuner="hebo"),
        key(overrides={"dt": {"max_depth": 3}}),
        key(overrides={"dt": {"max_seconds": 3}}),
        key("evofeat-paper"),
        key("evofeat-paper", overrides={"evofeat*": {"generations": 3}}),
    ]
    monkeypatch.setitem(METHODS, "dt", replace(METHODS["dt"], revision=2))
    keys.append(key())
    monkeypatch.setattr(runner, "data_hash", lambda _: "other contents")
    keys.append(key())
    assert len(set(keys)) == len(keys)


def test_what_cannot_matter_leaves_the_key_alone():
    assert (
        key(budget=20) == key(budget={"rf": 3}) == key(overrides={"evofeat*": {"cv": 3}}) == key()
    )
    same = {"evofeat*": {"generations": 30, "n_jobs": 2}}
    assert key("evofeat-paper", budget=3, tuner="hebo", overrides=same) == key("evofeat-paper")


def test_keys_are_the_same_on_every_machine():
    """If this fails after a deliberate change, the committed runs of that method are outdated."""
    assert [key("lr"), key("lightgbm"), key("rf")] == [
        "9b6e9540308dc6a4",
        "00c6a57e9b76f6b6",
        "d3a9653be27ed23f",
    ]


def test_a_pattern_leaves_what_defines_a_variant():
    chosen = configure(["evofeat-gen0", "evofeat-al"], overrides={"evofeat*": {"generations": 3}})
    assert [method.estimator().generations for method in chosen.values()] == [0, 3]


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        ({"methods": ["lightgmb"]}, "'lightgmb'. Did you mean 'lightgbm'"),
        ({"datasets": ["wine_uci"]}, "'wine_uci'. Did you mean 'wine-uci'"),
        ({"budget": {"xgbost": 3}}, "'xgbost'"),
        ({"budget": 0}, "number of trials"),
        ({"overrides": {"evofet*": {}}}, "'evofet"),
        ({"overrides": {"dt": {"max_dept": 2}}}, "'max_dept'. Did you mean 'max_depth'"),
        ({"tuner": "hebbo"}, "Did you mean 'hebo'"),
        ({"seeds": 3}, "list of integers"),
    ],
)
def test_a_mistake_fails_at_once_by_name(mistake, message, tmp_path):
    with pytest.raises(ValueError, match=message):
        run_study(**{"datasets": ["wine-uci"], "methods": ["dt"], "seeds": [0], **mistake})
    assert not list(tmp_path.iterdir())


def test_work_goes_seed_by_seed_on_shared_splits():
    runs = run_study(["wine-uci", "two-moons"], ["dt", "knn"], [0, 1], budget=1)
    assert runs["seed"].tolist() == [0] * 4 + [1] * 4
    runs["rows"] = [tuple(Store(runner.STORE).details(key)["test_rows"]) for key in runs["key"]]
    assert runs["rows"].nunique() == len(runs.groupby(["dataset", "seed", "rows"])) == 4


def test_a_study_resumes_from_the_compact_table_alone():
    study = {"datasets": ["wine-uci"], "methods": ["dt", "lr"], "budget": 2}
    first = run_study(**study, seeds=[0], store="here")
    write_table(first, "runs.csv")
    elsewhere = study | {"seeds": [0, 1], "store": "elsewhere", "reuse": "runs.csv"}
    assert plan(**elsewhere)[["stored", "to_do"]].to_numpy().tolist() == [[1, 1], [1, 1]]
    pd.testing.assert_frame_equal(run_study(**elsewhere, fit=False), first, check_exact=True)
    both = run_study(**elsewhere)
    assert Store("elsewhere").keys() == set(both["key"][2:])
    assert run_study(**elsewhere | {"budget": 3}, fit=False).empty


def test_reading_results_needs_no_data_or_optional_library():
    code = """
import sys
from evofeat.experiments.runner import METHODS, run_study
print(run_study(["pmlb"], METHODS, [0], fit=False).shape)
assert not {"torch", "lightgbm", "xgboost", "catboost", "optuna", "pooch"} & set(sys.modules)
"""
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "(0, 16)\n"


def test_a_method_that_is_not_set_up_is_named_and_not_counted_as_failed(monkeypatch, capsys):
    monkeypatch.setenv("EVOFEAT_PEERS", "nowhere")
    monkeypatch.setattr(registry, "find_spec", lambda name: name != "torch")
    runs = run_study(["wine-uci"], ["mlp", "few", "dt"], [0], budget=1)
    assert runs["method"].tolist() == ["dt"]
    said = capsys.readouterr().err
    assert 'mlp, which is not set up. Run: pip install ".[studies,deep]"' in said
    assert "python -m evofeat.experiments peers few" in said
    with pytest.raises(ImportError, match="peers hebo"):
        run_study(["wine-uci"], ["dt"], [0], tuner="hebo")


def test_a_failure_is_recorded_and_can_be_retried(monkeypatch):
    study = (["wine-uci"], ["lightgbm-default"], [0])
    with monkeypatch.context() as patch:
        patch.setattr(protocol, "fit_method", lambda *_: 1 / 0)
        run_study(*study)
    (failed,) = run_study(*study).itertuples()
    assert (failed.status, failed.error) == ("failed", "ZeroDivisionError: division by zero")
    assert pd.isna(failed.balanced_accuracy)
    assert run_study(*study, retry=True)["status"].tolist() == ["ok"]


def test_a_registered_classifier_is_tuned_and_seeded_and_reaches_the_workers():
    scaled = make_pipeline(FunctionTransformer(lambda X: X * 2), StandardScaler(), SVC())
    register("svm", scaled, {"svc__C": (0.1, 10.0, "log")})
    register("trees", ExtraTreesClassifier(5))
    study = {"datasets": ["wine-uci"], "methods": ["svm", "trees"], "seeds": [0, 1], "budget": 3}
    alone, shared = (run_study(**study, workers=n, store=f"store{n}") for n in (1, 2))
    assert alone["trials"].tolist() == [3, 0, 3, 0]
    assert (alone["balanced_accuracy"] > 0.8).all()
    pd.testing.assert_frame_equal(*(runs.drop(columns="fit_seconds") for runs in (alone, shared)))


def test_a_registered_method_is_keyed_on_its_parameters_and_its_own_code():
    def edited(power):
        cell = {"__name__": "__main__", "SVC": SVC}
        exec(f"class Mine(SVC):\n def fit(s, X, y): return super().fit(X**{power}, y)", cell)
        return cell["Mine"]()

    keys = []
    for estimator in [SVC(), SVC(C=2), edited(2), edited(3), edited(2), SVC()]:
        register("mine", estimator)
        keys.append(key("mine"))
    assert [keys.index(each) for each in keys] == [0, 1, 2, 3, 2, 0]


def test_register_refuses_mistakes():
    with pytest.raises(ValueError, match="built-in"):
        register("rf", SVC())
    with pytest.raises(TypeError, match="classifier object"):
        register("svm", SVC)
    with pytest.raises(ValueError, match="Did you mean 'kernel'"):
        register("svm", SVC(), {"kernal": ["rbf"]})


def test_merge_takes_stored_rows_that_have_no_reliability():
    (row,) = run_study(["two-moons"], ["lightgbm-default"], [0]).to_dict("records")
    Store("first-release").write(row["key"], {n: v for n, v in row.items() if n != "reliability"})
    main(["merge", "--store", "first-release", "--table", "runs.csv"])
    assert read_runs("runs.csv")["key"].tolist() == [row["key"]]


def test_the_command_line_runs_merges_and_verifies(capsys):
    study = ["--datasets", "two-moons", "--methods", "dt", "lightgbm-default"]
    main(["run", *study])
    main(["run", *study, "--budget", "2"])
    main(["merge", "--table", "runs.csv"])
    table = read_runs("runs.csv")
    assert table["trials"].tolist() == [20, 0]  # the run on a smaller budget stays out
    with pytest.raises(SystemExit, match="would replace"):
        main(["run", *study, "--budget", "2", "--table", "runs.csv"])
    main(["run", *study, "--table", "new.csv"])
    pd.testing.assert_frame_equal(read_runs("new.csv"), table)
    main(["estimate", *study, "--seeds", "0", "1"])
    main(["verify", "--table", "runs.csv"])
    assert "2 of 2 runs gave their stored score" in capsys.readouterr().out
    write_table(table[1:].assign(balanced_accuracy=0.1), "runs.csv")
    with pytest.raises(SystemExit):
        main(["verify", "--table", "runs.csv"])
    assert "1 of 2 runs gave" in capsys.readouterr().out
