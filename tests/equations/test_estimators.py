"""What users bring to `FormulaClassifier` and `FormulaRegressor`, and what they get."""

import functools

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import log_loss
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks

from tests.equations.printed import printed_predictions
from tests.equations.tasks import TASKS, clinic, outputs, quick, target
from tests.samples import AWKWARD_NAMES, districts

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")
every_task = pytest.mark.parametrize("task", TASKS)
both = pytest.mark.parametrize("task", ["two classes", "number"])


def normal(rows=400, columns="abc", seed=0):
    values = np.random.default_rng(seed).normal(size=(rows, len(columns)))
    return pd.DataFrame(values, columns=list(columns))


def held_out(task, X, signal, **parameters):
    y, half = target(task, signal, 0.05), len(X) // 2
    return quick(task, **parameters).fit(X[:half], y[:half]).score(X[half:], y[half:])


@functools.cache
def fitted(task):
    X, signal = clinic()
    return quick(task).fit(X, target(task, signal))


@parametrize_with_checks([quick(task, generations=1) for task in ("two classes", "number")])
@pytest.mark.filterwarnings("default")
def test_scikit_learns_checks(estimator, check):
    check(estimator)


@every_task
def test_every_printed_equation_is_what_predicts(task):
    X, signal = clinic()
    model, new = quick(task).fit(X, target(task, signal)), clinic(200, 1, ["red", "new"])[0]
    assert all(part in model.equation_ for part in ("fill(dose", "colour == 'red'", "(seen)"))
    assert getattr(model, "log_target_", False) == (task == "logarithm")
    for row, (size, _, text, _) in model.frontier_.iterrows():
        assert (model.choose(row).equation_, model.size_) == (text, size)
        assert np.flatnonzero(model.frontier_["chosen"]).tolist() == [row]
        np.testing.assert_allclose(printed_predictions(model, new), outputs(model, new), 1e-9)


@every_task
@pytest.mark.parametrize("seed", range(3))
def test_curved_equations_print_what_predicts_under_awkward_names(task, seed):
    rng = np.random.default_rng(seed)
    names = [AWKWARD_NAMES[i] for i in rng.permutation(len(AWKWARD_NAMES))[:6]]
    X = pd.DataFrame(rng.uniform(1, 9, (800, 6)), columns=names)
    a, b, c, d, e, _ = X.to_numpy().T
    y = pd.Series(target(task, a / b + 2 * np.log(c) + abs(d - 5) + 2 * (e > 6)), name="y %")
    model = quick(task, generations=6).fit(X[:600], y[:600])
    assert len(model.formulas_) >= 3
    np.testing.assert_allclose(printed_predictions(model, X), outputs(model, X), 1e-9)


@every_task
def test_explain_accounts_for_each_row(task):
    model, X = fitted(task), clinic(100, 1)[0].sample(frac=1, random_state=0)
    X.iloc[0, 0] = 1e7
    parts = model.explain(X)
    assert parts.index.equals(X.index)
    assert parts.columns.is_unique
    if task == "three classes":
        total = np.column_stack([parts[label].sum(axis=1) for label in model.classes_])
    else:
        total = np.exp(parts.sum(axis=1)) if task == "logarithm" else parts.sum(axis=1)
    expected = getattr(model, "decision_function", model.predict)(X)
    np.testing.assert_allclose(total, expected, rtol=1e-7)


@every_task
def test_the_frontier_grows_and_fits_better(task):
    frontier = fitted(task).frontier_
    assert frontier["size"].diff().min() > 0
    assert frontier["loss"].iloc[-1] < frontier["loss"].iloc[0] / 2
    for row in (-1, len(frontier)):
        with pytest.raises(ValueError, match="row"):
            fitted(task).choose(row)


@every_task
def test_a_row_is_the_same_alone_and_beside_far_rows(task):
    model, X = fitted(task), clinic(40, 1)[0]
    far = X.assign(dose=np.resize([1e8, -1e8, 0, 1e-300, 1e30, 1.7e308, -1.7e308], 40))
    far["change"] = np.resize([np.nan, 1e308, -1e6], 40)
    together = outputs(model, pd.concat([X, far]))
    assert np.isfinite(together).all()
    assert np.isfinite(model.explain(far)).all(axis=None)
    assert np.array_equal(together[:40], outputs(model, X))
    assert np.array_equal(together[:1], outputs(model, X[:1]))
    if "classes" not in task:
        y = target(task, clinic()[1])
        assert np.abs(together).max() < 3 * np.abs(y).max()


@both
def test_columns_are_matched_by_name(task):
    model, X = fitted(task), clinic(40, 1)[0]
    assert np.array_equal(outputs(model, X.iloc[:, ::-1]), outputs(model, X))
    with pytest.raises(ValueError, match=r"lacks columns.*dose"):
        model.predict(X.drop(columns="dose"))


@both
@pytest.mark.parametrize(
    "recode",
    [
        lambda a: 1.7e9 + 10 * a,
        lambda a: 1e-300 * a,
        lambda a: 1e30 * a,
        lambda a: 1e300 * a,
        lambda a: a.mask(a.index == 7, 1e12),
        lambda a: a.round(2).astype(str).mask(a.index == 5, "?"),
        lambda a: pd.Timestamp("2024") + pd.to_timedelta(a, "D"),
    ],
    ids=["narrow", "tiny", "large", "huge", "one wild cell", "text", "date"],
)
def test_a_column_keeps_its_signal_in_any_form(task, recode):
    X = normal(800)
    assert held_out(task, X.assign(a=recode(X.a)), X.a) > 0.93


@both
def test_a_column_of_many_levels_keeps_its_signal(task):
    X = districts(3000)[0]
    effect = np.random.default_rng(0).choice([-1, 1], 100) + np.linspace(0, 0.1, 100)
    assert held_out(task, X, effect[X.district.str[1:].astype(int)]) > 0.9


@both
def test_one_outlier_does_not_spoil_a_product(task):
    X = normal(1200)
    assert held_out(task, X.assign(a=X.a.mask(X.index == 0, 99999)), X.a * X.b) > 0.88


@both
def test_identifiers_are_left_out(task):
    X = normal().assign(mail=[f"p{i // 2}@example.org" for i in range(400)])
    with pytest.warns(UserWarning, match="identifiers"):
        model = quick(task).fit(X, target(task, X.a))
    assert "example.org" not in "".join(model.frontier_["equation"])


@every_task
@pytest.mark.parametrize("rows", [3, 12])
@pytest.mark.parametrize("constant", [False, True])
def test_tiny_and_constant_tables_fit(task, rows, constant):
    X = normal(rows)
    y, X = target(task, X.a), X * (not constant)
    model = quick(task).fit(X, y)
    assert np.isfinite(outputs(model, X)).all()
    assert not constant or model.formulas_.empty


@pytest.mark.parametrize("labels", [["no", "yes"], [-1, 1], [3, 7, 42], [False, True]])
def test_labels_are_kept(labels):
    X = normal()
    y = np.array(labels)[pd.qcut(X.a, len(labels), labels=False)]
    model = quick("two classes").fit(X, y)
    assert (model.classes_.tolist(), model.predict(X).dtype) == (labels, y.dtype)
    assert model.score(X, y) > 0.95


def test_a_class_of_one_row_or_of_no_weight_keeps_its_column():
    X = normal(300)
    y = np.append(pd.qcut(X.a[1:], 9, labels=False), 9)
    for weight in (None, y != 9):
        chances = quick("two classes", generations=1).fit(X, y, weight).predict_proba(X)
        assert chances.shape == (300, 10)
        np.testing.assert_allclose(chances.sum(axis=1), 1)
        assert chances[:, 9].mean() < 0.02


@both
@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda X, y: (X.assign(b=np.inf), y), "'b'.*infinity"),
        (lambda X, y: (X.set_axis([*"aab"], axis=1), y), "duplicate"),
        (lambda X, y: (X, pd.Series(y).mask(X.index == 3)), "missing label"),
        (lambda X, y: (X[:0], y[:0]), "empty"),
        (lambda X, y: (X, y, None, [1, 2]), "groups"),
        (lambda X, y: (X, y, -np.ones(len(y))), "sample_weight"),
    ],
)
def test_bad_input_is_named(task, spoil, message):
    X = normal(50)
    with pytest.raises(ValueError, match=message):
        quick(task).fit(*spoil(X, target(task, X.a)))


@pytest.mark.parametrize(
    ("task", "y", "message"),
    [
        ("two classes", np.linspace(0, 1, 50), "continuous"),
        ("two classes", np.ones(50), "one class"),
        ("number", ["a", "b"] * 25, "real numbers"),
        ("number", [1, np.inf] * 25, "infinity"),
    ],
)
def test_the_wrong_kind_of_target_is_named(task, y, message):
    with pytest.raises(ValueError, match=message):
        quick(task).fit(normal(50), y)


@both
@pytest.mark.parametrize(
    "setting",
    [{"max_terms": 0}, {"operators": ["tan"]}, {"seed_formulas": "a"}, {"max_time": 0}],
    ids=str,
)
def test_bad_settings_are_named(task, setting):
    X = normal(50)
    with pytest.raises(ValueError, match=next(iter(setting))[:-1]):
        quick(task, **setting).fit(X, target(task, X.a))


@pytest.mark.parametrize(
    ("rows", "columns", "copies"), [(150, 50, 1), (300, 1000, 1), (300, 10, 5), (40, 10, 1)]
)
def test_noise_gives_no_confidence(rows, columns, copies):
    rng, losses, scores = np.random.default_rng(0), [], []
    for _ in range(3):
        X, y = rng.normal(size=(rows + 500, columns)), rng.normal(size=rows + 500)
        seen, known = np.tile(X[:rows], (copies, 1)), np.tile(y[:rows], copies)
        chances = quick("two classes").fit(seen, known > 0).predict_proba(X[rows:])
        losses.append(log_loss(y[rows:] > 0, chances))
        scores.append(quick("number").fit(seen, known).score(X[rows:], y[rows:]))
    assert np.mean(losses) < 0.73  # knowing nothing scores 0.69
    assert np.mean(scores) > -0.08


@both
def test_a_pipeline_runs_when_nothing_is_listed(task):
    X, y = normal(), target(task, normal(seed=1).a)
    last = Ridge() if task == "number" else LogisticRegression()
    pipeline = make_pipeline(quick(task), last).set_output(transform="pandas").fit(X, y)
    assert pipeline[0].formulas_.empty
    assert pipeline[0].explain(X).columns[0] == "intercept"
    assert len(set(pipeline.predict(X))) == 1


@both
def test_a_grid_search_sets_parameters(task):
    X = normal()
    search = GridSearchCV(quick(task, generations=1), {"max_terms": [1, 3]}, cv=2)
    search.fit(X, target(task, X.a + X.b.abs() * 2 + 2 * (X.c > 0)))
    assert search.best_params_ == {"max_terms": 3}


@both
def test_pandas_output_keeps_the_index(task):
    X = normal().sample(frac=1, random_state=0)
    features = quick(task).set_output(transform="pandas").fit_transform(X, target(task, X.a * X.b))
    assert features.index.equals(X.index)
    assert abs(features["feature_1"].corr(X.a * X.b)) > 0.99


@both
def test_weights_count_by_their_ratios(task):
    X, first = normal(600), np.arange(600) < 300
    y = target(task, np.where(first, X.a, X.b))
    alone = quick(task).fit(X[first], y[first])
    assert quick(task).fit(X, y, 1e-9 * first).equation_ == alone.equation_
    assert quick(task).fit(X, y, np.where(first, 1, 100)).score(X[~first], y[~first]) > 0.85


def test_class_weights_move_the_intercept():
    X = normal(1000)
    y = X.a + normal(1000, seed=1).a > 1.8
    plain, balanced = (quick("two classes", class_weight=w).fit(X, y) for w in (None, "balanced"))
    shift = balanced.decision_function(X) - plain.decision_function(X)
    np.testing.assert_allclose(shift, np.log((~y).sum() / y.sum()), atol=0.05)


@both
def test_a_groups_rows_are_not_taken_for_independent_evidence(task):
    patient = np.repeat(np.arange(30), 20)
    X = normal(30, "abcdef").iloc[patient] + 0.01 * normal(600, "abcdef", 2).to_numpy()
    y = target(task, normal(30, seed=1).a)[patient]
    assert len(quick(task).fit(X, y).formulas_) > 0
    assert quick(task).fit(X, y, groups=patient).formulas_.empty


@both
def test_a_seed_formula_is_kept_if_it_pays(task):
    X, seeds = normal(columns="abcd"), ["sin(a * b) * c", "d * a"]
    model = quick(task, generations=0, seed_formulas=seeds)
    model.fit(X, target(task, np.sin(X.a * X.b) * X.c))
    assert model.formulas_["formula"].iloc[0] == "c * sin(a * b)"
    with pytest.raises(ValueError, match="nope"):
        quick(task, seed_formulas=["a / nope"]).fit(X, target(task, X.a))


@both
@pytest.mark.parametrize("operators", [["add"], ["mul"], ["add", "sub", "mul"], ["abs", "sub"]])
def test_only_the_given_operators_are_used(task, operators):
    X = np.exp(normal() / 2)
    model = quick(task, operators=operators)
    model.fit(X, target(task, X.a / X.b + np.log(X.c) + (X.a > 1)))
    for text in model.frontier_["equation"]:
        assert not any(sign in text for sign in ("/", "ln(", "max(", "min(", " > ", " < ", "**0.5"))


@pytest.mark.parametrize(
    "recode",
    [lambda y: 1e-100 * y, lambda y: 1e100 * y, lambda y: 1.7e9 + y, lambda y: np.round(3 * y)],
    ids=["tiny", "huge", "narrow", "whole"],
)
def test_a_target_may_have_any_scale(recode):
    X = normal()
    y = recode(X.a + X.b * X.c)
    predicted = quick("number").fit(X, y).predict(X)
    assert np.abs(predicted - y).mean() < 0.02 * np.ptp(y)


def test_a_constant_target_is_predicted():
    for value in (0, -3.25, 1e9 + 1):
        assert quick("number").fit(normal(), np.full(400, value)).predict(normal(3))[0] == value


@pytest.mark.parametrize("wild", [[1e9], [-9999] * 8, [1e5, -3e6, 4e7]], ids=len)
def test_a_few_wild_targets_do_not_spoil_the_equation(wild):
    X = normal()
    y = target("number", X.a + X.b)
    model = quick("number").fit(X, np.append(wild, y[len(wild) :]))
    assert model.score(X, y) > 0.9


def test_a_log_normal_target_is_modelled_by_its_logarithm():
    X = normal(4000)
    y = np.exp(X.a + 0.7 * normal(4000, seed=1).a).rename("price")
    assert quick("number").fit(X, y).equation_.startswith("ln(price) = ")


def test_a_skewed_target_is_predicted_without_bias_and_never_below_zero():
    X = normal(4000)
    y = np.exp(X.a + 0.7 * normal(4000, seed=1).a)
    model = quick("number").fit(X, y)
    assert model.predict(X).mean() == pytest.approx(y.mean(), rel=0.05)
    counts = np.random.default_rng(0).poisson(np.exp(X.a))
    assert quick("number").fit(X, counts).predict(100 * X).min() >= 0
