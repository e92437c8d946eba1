import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import r2_score, roc_auc_score
from sklearn.model_selection import train_test_split

from evofeat.experiments.analysis.results import Study
from evofeat.experiments.datasets import (
    downloads,
    load_dataset,
    real_tables,
    resolve_datasets,
    score_of,
    srbench_sets,
)
from evofeat.experiments.methods import METHODS, rivals
from evofeat.experiments.runner import run_study, study_jobs
from evofeat.experiments.running.protocol import auc, split_dataset
from evofeat.experiments.store import Store
from evofeat.experiments.studies.equations import accuracy, planting, recovery, srbench

PENGUINS, HITTERS = "palmerpenguins::penguins", "ISLR::Hitters"


def test_the_suites_have_their_sizes_and_scores():
    for suite, size, score in [
        ("real", 28, "auc"),
        ("real-regression", 15, "r2"),
        ("srbench", 108, "r2"),
    ]:
        names = resolve_datasets([suite])
        assert (len(names), set(map(score_of, names))) == (size, {score})
        assert sorted(resolve_datasets([f"{suite}-develop", f"{suite}-confirm"])) == sorted(names)
    assert downloads().index.is_unique


def test_the_real_tables_are_as_listed():
    for entry in real_tables().itertuples():
        X, y = load_dataset(entry.Index)
        assert len(X) == y.count() == entry.rows
        assert not {"rownames", entry.target, *entry.drop.split()} & set(X)
        assert entry.task == "regression" or y.nunique() == entry.classes


def test_the_splits_are_srbenchs():
    y = pd.Series(np.arange(488.0))
    expected = train_test_split(y, train_size=0.75, test_size=0.25, random_state=15795)
    for rows, part in zip(split_dataset("1027_ESL", y, 1), expected, strict=True):
        assert rows.tolist() == part.index.tolist()


def test_auc_agrees_with_scikit_learn():
    rng = np.random.default_rng(0)
    proba, y = rng.dirichlet([1, 1, 1], 300), rng.integers(3, size=300)
    assert auc(y, proba) == pytest.approx(roc_auc_score(y, proba, multi_class="ovr"))


def test_one_method_runs_either_task_and_is_scored_on_the_test_rows(tmp_path):
    small = {"formula": {"generations": 3}}
    runs = run_study([PENGUINS, HITTERS], ["formula"], [0], overrides=small, store=tmp_path)
    (classes, numbers), store = runs.itertuples(), Store(tmp_path)
    assert classes.equation.startswith("log_odds(sex == 'male') = ") and classes.size > 1
    details = store.details(classes.key)
    male = load_dataset(PENGUINS)[1][details["test_rows"]] == "male"
    expected = roc_auc_score(male, np.array(details["probabilities"])[:, 1])
    assert classes.auc == pytest.approx(expected, abs=1e-3) and classes.balanced_accuracy > 0.8
    details = store.details(numbers.key)
    expected = r2_score(load_dataset(HITTERS)[1][details["test_rows"]], details["predicted"])
    assert numbers.r2 == pytest.approx(expected, abs=1e-6) and np.isnan(numbers.auc)


def test_class_weights_serve_balanced_accuracy_alone():
    weights = [
        METHODS["formula"].for_score(s).estimator().class_weight
        for s in ("balanced_accuracy", "auc")
    ]
    assert weights == ["balanced", None]


def test_a_classifier_is_refused_on_a_regression_set():
    with pytest.raises(ValueError, match="KNN takes classes"):
        study_jobs([HITTERS], ["knn"], [0])


@pytest.mark.parametrize(
    "model",
    [
        rivals.Logistic(0),
        rivals.Ridge(0),
        rivals.PrunedTree(0),
        rivals.Figs(0),
        rivals.Ebm(0, outer_bags=1, interactions=0),
        rivals.EbmRegressor(0, outer_bags=1, interactions=0),
        rivals.CatBoostRegressor(0, rounds=50),
    ],
    ids=lambda model: type(model).__name__,
)
def test_a_rival_learns_from_text_and_gaps_and_survives_a_new_level(model):
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"town": rng.choice(["a", "b", "c"], 400), "dose": rng.uniform(size=400)})
    X.loc[::5, "dose"] = X.loc[::7, "town"] = None
    y = ((X["town"] == "b") | X["dose"].isna()).to_numpy(int)
    model.fit(X[:300], y[:300])
    assert np.mean(model.predict(X[300:]).round() == y[300:]) > 0.95
    assert np.isfinite(model.predict(X[:5].assign(town="new"))).all()
    assert model.size_ >= 9


def test_the_planted_formulas_are_those_of_the_rule():
    pd.testing.assert_frame_equal(planting.plant(), planting.planted())
    assert planting.planted().value_counts(["half", "noise"]).tolist() == [10] * 4


def test_a_template_that_no_columns_fit_gives_up(monkeypatch):
    monkeypatch.setattr(planting, "MAX_DRAWS", 20)
    assert planting.draw("a + b + c", [PENGUINS], np.random.RandomState(0), set()) is None


def test_a_column_that_hardly_matters_is_not_identifiable():
    X = pd.DataFrame(np.random.default_rng(0).uniform(1, 2, (500, 3)), columns=["a", "b", "c"])
    assert planting.identifiable("`a` / `b`", X)
    assert not planting.identifiable("`a` / `b`", X.assign(b=X["b"] + 100))
    assert not planting.identifiable("`a` / `b`", X.assign(c=X["b"] * 1.01))


@pytest.mark.parametrize(
    ("listed", "found"),
    [
        (["-(X1 * X2)"], True),
        (["X1", "X2", "(X1 * X2)**2"], True),
        (["X1", "X2", "X0", "X1 * X2"], False),
        (["X1 * X2 + X0 / 1000"], False),
        (["X1 + X2"], False),
        ([], False),
    ],
)
def test_what_counts_as_found(listed, found, monkeypatch):
    def search(method, X, y, seed):
        assert list(X.columns[1:3]) == ["age", "income"]
        X = X.iloc[:, :3].set_axis(["X0", "X1", "X2"], axis="columns")
        return [(text, X.eval(text)) for text in listed]

    monkeypatch.setattr(recovery, "_search", search)
    assert recovery.recover("develop-01", "formula", 0)["found"] is found


def test_a_planted_product_is_found_and_its_shuffle_lists_nothing(tmp_path):
    runs = recovery.run_recovery(["develop-01"], ["formula"], [0], store=tmp_path)
    row = recovery.recovery_table(runs).loc["FormulaClassifier, develop"]
    assert row["found %"] == row["nothing listed on shuffled labels %"] == "100.0"


def entered(scores):
    runs = scores.rename("r2").reset_index().assign(method="formula", seed=0, size=30)
    return Study(runs, list(scores.index), ["formula"], "r2")


def test_srbench_ranks_by_the_published_medians():
    published = srbench.published("r2")
    assert published.shape == (108, 21) and set(published.index) == set(srbench_sets().index)
    assert srbench.rank_and_size(None)["mean rank of R²"].idxmin() == "Operon"
    best = srbench.standings(entered(published.max(axis="columns") + 0.001))
    assert set(best["mean rank"]) == set(best["place of 22"]) == {1}
    assert best.loc["Equation, not Friedman's", "datasets"] == 46
    failed = srbench.standings(entered(published["Operon"] * np.nan))
    assert set(failed["place of 22"]) == {22}


def test_a_lead_leaves_out_a_seed_that_is_incomplete():
    rows = [(d, m, 0, 0.5) for d in "ab" for m in ("formula", "ebm")]
    rows += [("a", "formula", 1, 0.9), ("a", "ebm", 1, 0.1), ("b", "formula", 1, 0.9)]
    runs = pd.DataFrame(rows, columns=["dataset", "method", "seed", "auc"])
    study = Study(runs, ["a", "b"], ["formula", "ebm"], "auc")
    assert accuracy.lead(study, "formula", "ebm").value == 0
    assert accuracy.lead(study.only("a"), "formula", "ebm").value == pytest.approx(40)
