from pathlib import Path

import nbformat
import numpy as np
import pandas as pd
import papermill
import pytest
from scipy import stats
from sklearn.metrics import balanced_accuracy_score, log_loss

from evofeat import EvoFeatClassifier, load, read_table
from evofeat.report import holdout, report, screening
from evofeat.report.holdout import BOOSTED, CONSTRUCTED, EVOFEAT, GUESS, LINEAR
from evofeat.report.rows import Rows, labelled_rows, make_splits

NOTEBOOK = Path(__file__).parents[2] / "notebooks" / "05_your_data.ipynb"
SMALL = {"generations": 2, "population_size": 20}


@pytest.fixture(scope="module")
def rows():
    return labelled_rows(report.example_table(200), "outcome")


def test_screening_finds_identifiers_and_leaks_and_nothing_else(rows):
    rng, y = np.random.default_rng(0), rows.y
    X = rows.X.assign(
        row=rng.permutation(200),
        patientID=rng.integers(40, size=200),
        income=rng.choice(10**6, 200, replace=False),
        paid=rng.integers(50, size=200),
        status=np.where(y == "fine", "open", "closed"),
        closed_on=rows.X["installed"].where(y == "failed"),
        nearly=(y == "fine") ^ (np.arange(200) < 12),
        empty=np.nan,
    )
    flags = screening.screen(X, y, keep=["status"])
    assert flags["finding"].to_dict() == {
        **dict.fromkeys(["pump", "row", "patientID"], "identifier"),
        **dict.fromkeys(["repair_cost", "status", "closed_on"], "probable leak"),
        "nearly": "possible leak",
    }
    assert "groups" in flags.at["patientID", "evidence"]
    assert set(screening.usable(X, flags)) & set(flags.index) == {"status", "nearly"}


@pytest.mark.parametrize(("others", "finding"), [(1, "probable leak"), (30, "possible leak")])
def test_a_third_class_does_not_hide_a_leak(rows, others, finding):
    y = rows.y.copy()
    y[np.flatnonzero(y == "fine")[:others]] = "other"
    assert screening.screen(rows.X[["repair_cost"]], y)["finding"].tolist() == [finding]


def test_a_table_of_nothing_but_leaks_points_to_keep(rows):
    X = rows.X[["pump", "repair_cost"]]
    with pytest.raises(ValueError, match="keep"):
        screening.usable(X, screening.screen(X, rows.y))


@pytest.mark.parametrize("grouped", [False, True])
def test_splits_keep_groups_whole_and_every_class_in_training(grouped):
    y, groups = np.array([*"ab" * 50, "rare"]), np.arange(101) // 3
    splits = make_splits(Rows(pd.DataFrame(), y, groups if grouped else None), 0)
    tested = np.concatenate([test for _, test in splits])
    assert sorted(tested) == list(range(99 if grouped else 100))
    for train, test in splits:
        assert set(y[train]) == set(y) and not set(train) & set(test)
        assert not (grouped and set(groups[train]) & set(groups[test]))


def test_a_large_table_needs_one_split():
    assert len(make_splits(Rows(pd.DataFrame(), np.arange(30_000) % 2), 0)) == 1


def test_no_model_learns_from_other_test_rows(rows):
    train, test = (rows.take(part) for part in make_splits(rows, 0)[0])
    columns = screening.usable(train.X, screening.screen(train.X, train.y))
    model = EvoFeatClassifier(random_state=0, **SMALL).fit(train.X[columns], train.y)
    odd = test.X.copy()
    odd.loc[odd.index[1:], ["torque", "seal"]] = [1e9, "unseen"]
    usual, beside_outliers = (holdout.predict_all(model, train, X, 0) for X in (test.X, odd))
    assert set(usual) == {GUESS, LINEAR, BOOSTED, *CONSTRUCTED}
    for name, probabilities in usual.items():
        np.testing.assert_allclose(beside_outliers[name][0], probabilities[0])


def compare(skills, groups=None, copies=1):
    """A comparison of made-up models, each with a signal of the given strength."""
    rng = np.random.default_rng(0)
    y = (rng.random(1000) < 0.5).astype(int)
    predictions = {}
    for name, skill in zip((GUESS, LINEAR, BOOSTED, *CONSTRUCTED), (0, *skills), strict=True):
        noise = np.random.default_rng(1).normal(size=1000)
        p = 1 / (1 + np.exp(-2 * skill * (skill * (2 * y - 1) + noise)))
        predictions[name] = np.tile(np.column_stack([1 - p, p]), (copies, 1))
    y = np.tile(y, copies)
    splits = [(None, np.arange(len(y)))]
    return (
        holdout.Comparison(Rows(pd.DataFrame(), y, groups), splits, [predictions]),
        y,
        predictions,
    )


def test_scores_and_intervals_match_scikit_learn_and_scipy():
    comparison, y, predictions = compare([0.5, 0.6, 0.7, 0.8, 0.9])
    scores, p = comparison.scores().loc[EVOFEAT], predictions[EVOFEAT]
    assert scores["log loss"] == pytest.approx(log_loss(y, p))
    assert scores["balanced accuracy"] == pytest.approx(balanced_accuracy_score(y, p.argmax(1)))
    losses = [-np.log(predictions[name][np.arange(1000), y]) for name in (LINEAR, EVOFEAT)]
    expected = stats.ttest_rel(*losses).confidence_interval(0.99)
    np.testing.assert_allclose(comparison.gains().loc[(EVOFEAT, LINEAR)][1:], expected)


def test_a_stray_class_does_not_take_every_decision():
    y = np.append(np.arange(1000) % 2, 2)
    predictions = dict.fromkeys((LINEAR, BOOSTED, *CONSTRUCTED), np.eye(3)[y[:-1]] * 0.97 + 0.01)
    predictions[GUESS] = np.tile(np.bincount(y) / len(y), (1000, 1))
    comparison = holdout.Comparison(Rows(None, y), [(None, np.arange(1000))], [predictions])
    assert comparison.scores().at[EVOFEAT, "balanced accuracy"] == pytest.approx(1)


def test_copies_of_a_row_in_one_group_add_no_certainty():
    skills = [0.5, 0.6, 0.7, 0.8, 0.9]
    repeated = compare(skills, np.tile(np.arange(1000), 4), copies=4)[0]
    pd.testing.assert_frame_equal(repeated.gains(), compare(skills)[0].gains())


@pytest.mark.parametrize(
    ("skills", "headline"),
    [
        ([0.5, 0.6, 0.5, 0.6, 1.0], "Construction helps"),
        ([0.3, 1.0, 0.8, 0.9, 0.9], "help logistic regression, but nothing clearly beats LightGBM"),
        ([1.0, 0.6, 0.9, 0.6, 0.9], "does not help on this table. Use logistic regression"),
        ([0.01, 0.02, 0.01, 0.02, 0.03], "No model clearly beats guessing"),
    ],
)
def test_the_verdict_follows_the_evidence(skills, headline):
    assert headline in compare(skills)[0].verdict()[0]


@pytest.mark.parametrize(
    ("names", "cause"),
    [
        ([None], "-p target 'outcome'"),
        (["Outcome"], "Did you mean 'outcome'"),
        (["outcome", None, ["torqe"]], "Did you mean 'torque'"),
        (["torque"], "'torque' does not hold classes"),
        (["pump"], "a quantity or an identifier"),
        (["outcome", "vibration"], "'vibration' is empty in"),
    ],
)
def test_a_wrong_column_is_named(names, cause):
    with pytest.raises(ValueError, match=cause):
        labelled_rows(report.example_table(100), *names)


def test_rows_without_a_target_are_left_out_and_labels_stay_whole():
    rows = labelled_rows(pd.DataFrame({"x": range(30), "2024": [0, 1, None] * 10}), 2024)
    assert rows.y.tolist() == [0, 1] * 10 and rows.y.dtype.kind == "i"


def test_the_input_is_never_overwritten(tmp_path):
    for name in ("features.csv", "mine.csv"):
        (tmp_path / name).touch()
    report.protect_input(tmp_path / "mine.csv", tmp_path)
    with pytest.raises(ValueError, match="overwrite its input"):
        report.protect_input(tmp_path / "features.csv", tmp_path)


def test_the_notebook_on_a_file_with_awkward_names(tmp_path):
    hostile = {"torque": "=1+1", "inlet": "<b>in</b> $a$", "repair_cost": "@cost<i>"}
    table = report.example_table(80).rename(columns=hostile)
    table.loc[0, "outcome"] = None
    table.assign(site=np.arange(80) // 4).to_csv(tmp_path / "my.csv", sep=";", decimal=",")
    parameters = {"path": "my.csv", "target": "outcome", "groups": "site", "settings": SMALL}
    papermill.execute_notebook(
        NOTEBOOK, tmp_path / "out.ipynb", parameters, cwd=tmp_path, progress_bar=False
    )

    folder, table = tmp_path / "my_report", read_table(tmp_path / "my.csv")
    model, module = load(folder / "model.evofeat"), {}
    assert not {"column_1", "pump", "@cost<i>", "site"} & set(model.feature_names_in_)
    exec((folder / "formulas.py").read_text(encoding="utf-8"), module)
    features = pd.read_csv(folder / "features.csv")
    np.testing.assert_allclose(features, model.transform(table))
    np.testing.assert_allclose(features, module["transform"](table))
    assert not any("=1+1" in csv.read_text() for csv in folder.glob("*.csv"))

    cells = nbformat.read(tmp_path / "out.ipynb", 4).cells
    shown = [out.get("data", {}) for cell in cells for out in cell.get("outputs", [])]
    markup = "".join(
        data.get(kind, "") for data in shown for kind in ("text/html", "text/markdown")
    )
    assert "<code>&lt;b&gt;in&lt;/b&gt; $a$</code>" in markup
    assert "<b>" not in markup and "<i>" not in markup and "Quick" not in markup
    assert (folder / "summary.txt").read_text(encoding="utf-8").splitlines()[0] in markup


def with_target(labels, **options):
    labels = list(labels) * (120 // len(labels))
    return labelled_rows(pd.DataFrame({"x": range(len(labels)), "t": labels}), "t", **options).y


def test_a_targets_gaps_and_spellings_are_no_classes():
    labels = ["Yes", "Yes", "yes", "NO", "NA", "None"]
    assert pd.Series(with_target(labels)).value_counts().to_dict() == {
        "Yes": 60,
        "NO": 20,
        "None": 20,
    }
    assert set(with_target(labels, keep=["t"])) == set(labels)


@pytest.mark.parametrize(
    ("labels", "question"),
    [
        (["AA", "Aa", "aa"], "one class"),
        (["EU", "NA", "SA"], "a gap or a code"),
        (range(15), "quantity"),
    ],
)
def test_a_doubtful_target_is_asked_about(labels, question):
    with pytest.raises(ValueError, match=f"{question}.*-p keep 't'"):
        with_target(labels)
    assert set(with_target(labels, keep=["t"])) == set(labels)


@pytest.mark.parametrize("groups", [None, "site"])
def test_with_a_time_only_the_future_is_tested(groups):
    table = report.example_table(200)
    table["installed"] = table["installed"].dt.floor("30D")
    table["site"] = table["installed"].rank(method="first") // 7
    rows = labelled_rows(table, "outcome", groups, time="installed")
    splits = make_splits(rows, 0)
    assert len(splits) == 5 and "installed" not in rows.X
    for train, test in splits:
        earlier, later = (table.loc[rows.X.index[part]] for part in (train, test))
        assert earlier["installed"].max() < later["installed"].min()
        assert not (groups and set(earlier["site"]) & set(later["site"]))


def test_a_class_that_first_occurs_late_is_scored_as_a_miss():
    table = report.example_table(200).sort_values("installed").drop(columns=["pump", "repair_cost"])
    table.iloc[-3:, -1] = "exploded"
    rows = labelled_rows(table, "outcome", time="installed")
    splits = make_splits(rows, 0)[:1]
    train, test = (rows.take(part) for part in splits[0])
    model = EvoFeatClassifier(random_state=0, **SMALL).fit(train.X, train.y)
    comparison = holdout.Comparison(rows, splits, [holdout.predict_all(model, train, test.X, 0)])
    assert comparison.scores()["log loss"].min() > -3 * np.log(holdout.FLOOR) / len(test.y)


def test_times_of_day_are_no_identifier(rows):
    X = pd.DataFrame({"at": [f"{m // 60}:{m % 60:02}" for m in range(0, 1400, 7)]})
    assert screening.screen(X, rows.y).empty
    assert report.describe(X)["read as"].tolist() == ["time"]
