import json

import numpy as np
from sklearn.calibration import calibration_curve

from evofeat.experiments.analysis.results import Study
from evofeat.experiments.datasets import load_dataset, manifest
from evofeat.experiments.methods import peers
from evofeat.experiments.running.protocol import reliability
from evofeat.experiments.splits import split_rows
from evofeat.experiments.store import write_table
from evofeat.experiments.studies.beyond import added_features


def test_reliability_agrees_with_scikit_learn():
    rng = np.random.default_rng(0)
    proba, y = rng.dirichlet([1, 1, 1], 3000), rng.integers(3, size=3000)
    rows, confidence, right = np.transpose(reliability(y, proba))
    expected = calibration_curve(proba.argmax(axis=1) == y, proba.max(axis=1), n_bins=10)
    np.testing.assert_allclose([right / rows, confidence / rows], expected, atol=1e-3)
    assert rows.sum() == 3000


def test_the_twenty_sets_are_ten_confirm_sets_of_each_suite():
    sets = manifest().loc[added_features.twenty_sets()]
    assert sets.groupby(["half", "suite"])["source"].nunique().to_dict() == {
        ("confirm", "digen"): 10,
        ("confirm", "pmlb"): 10,
    }


def test_features_are_winsorized_by_the_training_rows_alone():
    values = [*range(101), None, np.inf, -1e9, 7]
    assert added_features.winsorized(values, 101)[101:].tolist() == [50, 99, 1, 7]
    assert added_features.winsorized([None, None, 5], 2).tolist() == [0, 0, 0]


def test_the_formulas_help_and_an_absent_peer_is_named(tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("EVOFEAT_PEERS", str(tmp_path / "nowhere"))
    methods = ["evofeat", "gplearn"]
    runs = added_features.run_constructors(["two-products"], methods, [0], store=tmp_path)
    assert peers.build_command("gplearn") in capsys.readouterr().err
    assert added_features.run_constructors(
        ["two-products"], methods, [0], store=tmp_path, fit=False
    ).empty
    monkeypatch.setattr(added_features, "RESULTS", tmp_path / "formulas.csv")
    write_table(runs, added_features.RESULTS)
    runs = added_features.run_constructors(["two-products"], methods, [0], fit=False)
    study = Study(runs, ["two-products"], methods, score="lr")
    assert study.gain("evofeat", "raw", relative=False).value > 25
    assert str(study.gain("gplearn", "raw")) == "no runs"
    assert json.loads(study.attempts("evofeat")["sizes"].item())[0] == 7  # x0 * x1 - x2 * x3


def test_a_constructor_sees_no_test_label_and_its_failure_adds_nothing(monkeypatch):
    labels = load_dataset("two-moons")[1].to_numpy()

    def fail(method, X, y, seed):
        assert np.array_equal(y, labels[split_rows(labels, seed)[0]])
        raise RuntimeError("gplearn failed: Traceback\nValueError: no luck")

    raw = added_features.score_features("two-moons", "raw", 0)
    monkeypatch.setattr(added_features, "_construct", fail)
    row = added_features.score_features("two-moons", "gplearn", 0)
    assert (row["error"], row["lr"]) == ("ValueError: no luck", raw["lr"])
