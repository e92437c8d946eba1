import json

import numpy as np
import pandas as pd
import pytest
from sklearn.calibration import calibration_curve

from evofeat.experiments.beyond import findings, formulas, tables
from evofeat.experiments.datasets import load_dataset, manifest
from evofeat.experiments.methods import peers
from evofeat.experiments.running import protocol
from evofeat.experiments.running.splits import split_rows
from evofeat.experiments.statistics import Study
from evofeat.experiments.store import write_table
from tests.experiments.made_up_runs import made_up_study


def test_the_halves_are_reported_apart_and_in_points():
    effects = {"evofeat-paper": 0, "evofeat": 0.02, "lightgbm": -0.01}
    study = made_up_study(effects, ["pmlb", "digen"], seeds=(0, 1), noise=0)
    table = tables.leads(tables.halves(study, ["evofeat-paper", "lightgbm"]))
    assert len(table) == 6
    row = table.loc["confirm, PMLB: v LightGBM"]
    assert row["lead in points"] == "+3.00 [+3.00, +3.00]"
    assert (row["datasets"], row["seeds"]) == ("61 of 61", "2")


def test_each_step_is_set_against_the_one_before():
    effects = dict(zip(tables.STEPS, [0, -0.01, 0.01, 0.04, 0.08], strict=True))
    steps = tables.steps(made_up_study(effects, noise=0))
    means = [study.points(after, before).mean() for study, after, before in steps.values()]
    assert means == pytest.approx([-1, 2, 3, 4])


def test_log_loss_ranks_count_datasets_and_not_sizes():
    study = made_up_study({"evofeat-default": 0, "catboost-default": 0}, ["embedded"])
    study.runs["log_loss"] = [0.1, 0.1, 0.1, 0.1, 9.0] + [0.2] * 5
    assert tables.log_loss_ranks(study)["mean rank"].tolist() == [1.2, 1.8]


def test_reliability_agrees_with_scikit_learn():
    rng = np.random.default_rng(0)
    proba, y = rng.dirichlet([1, 1, 1], 3000), rng.integers(3, size=3000)
    run = {"dataset": "a", "method": "evofeat-default", "seed": 0, "balanced_accuracy": 0.3}
    runs = pd.DataFrame([run | {"reliability": json.dumps(protocol.reliability(y, proba))}])
    found = tables.reliability(Study(runs, ["a"], ["evofeat-default"], [0]))
    expected = calibration_curve(proba.argmax(axis=1) == y, proba.max(axis=1), n_bins=10)
    np.testing.assert_allclose(found[["accuracy", "confidence"]].T, expected, atol=1e-3)
    assert found["share"].sum() == pytest.approx(1)


def test_the_twenty_sets_are_ten_confirm_sets_of_each_suite():
    sets = manifest().loc[formulas.twenty_sets()]
    assert sets.groupby(["half", "suite"])["source"].nunique().to_dict() == {
        ("confirm", "digen"): 10,
        ("confirm", "pmlb"): 10,
    }


def test_features_are_winsorized_by_the_training_rows_alone():
    values = [*range(101), None, np.inf, -1e9, 7]
    assert formulas.winsorized(values, 101)[101:].tolist() == [50, 99, 1, 7]
    assert formulas.winsorized([None, None, 5], 2).tolist() == [0, 0, 0]


def test_the_formulas_help_and_an_absent_peer_is_named(tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("EVOFEAT_PEERS", str(tmp_path / "nowhere"))
    methods = ["evofeat", "gplearn"]
    runs = formulas.run_study(["two-products"], methods, [0], store=tmp_path)
    assert peers.build_command("gplearn") in capsys.readouterr().err
    assert formulas.run_study(["two-products"], methods, [0], store=tmp_path, fit=False).empty
    monkeypatch.setattr(formulas, "RESULTS", tmp_path / "formulas.csv")
    write_table(runs, formulas.RESULTS)
    runs = formulas.run_study(["two-products"], methods, [0], fit=False)
    assert tables.formula_gains(runs, "lr", "evofeat").item() > 25
    table = tables.formulas(runs, methods)
    assert table["datasets"].tolist() == [1, 0]
    assert table.at["EvoFeat", "median nodes"] < table.at["EvoFeat", "as printed"]


def test_a_constructor_sees_no_test_label_and_its_failure_adds_nothing(monkeypatch):
    labels = load_dataset("two-moons")[1].to_numpy()

    def fail(method, X, y, seed):
        assert np.array_equal(y, labels[split_rows(labels, seed)[0]])
        raise RuntimeError("gplearn failed: Traceback\nValueError: no luck")

    raw = formulas.run_once("two-moons", "raw", 0)
    monkeypatch.setattr(formulas, "_construct", fail)
    row = formulas.run_once("two-moons", "gplearn", 0)
    assert (row["error"], row["lr"]) == ("ValueError: no luck", raw["lr"])


def test_a_finding_takes_a_side_only_if_its_whole_interval_does():
    assert findings.reading(pd.Series([1.0, 2, 3, 4, 5])).endswith("**ahead**")
    assert findings.reading(-pd.Series([1.0, 2, 3, 4, 5])).endswith("**behind**")
    assert findings.reading(pd.Series([-1.0, -1, 0, 0, 9])).endswith("**cannot tell**")
    assert findings.reading(pd.Series([3.0, 4])) == "+3.50, **cannot tell**"


def test_the_lower_log_loss_is_ahead():
    study = made_up_study({"evofeat-default": 0, "catboost-default": 0}, ["embedded"])
    study.runs["log_loss"] = [0.1] * 5 + [0.2] * 5
    assert findings.log_loss(study).endswith("+1.00 [+1.00, +1.00], **ahead**")
