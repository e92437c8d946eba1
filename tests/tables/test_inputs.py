"""Tables as they come, through the classifier."""

import datetime
import decimal

import numpy as np
import pandas as pd
import pytest

from evofeat.tables.schema import find_inputs
from evofeat.tables.table import Table
from tests.samples import mixed, small, xor

pytestmark = pytest.mark.filterwarnings("error")


def texts(X):
    return [found.spellings()[0] for found in find_inputs(Table(X))]


def assert_usable(model, X):
    proba = model.predict_proba(X)
    assert proba.shape == (len(X), len(model.classes_))
    np.testing.assert_allclose(proba.sum(axis=1), 1)
    assert np.isfinite(model.transform(X)).all()


def test_each_kind_of_column_gives_its_inputs():
    X = pd.DataFrame(
        {
            "dose": [1.5, None, 2.5, 9],
            "code": pd.Categorical([7, 7, 30, 30]),
            "colour": ["red", "red", None, None],
            "flag": [True, False, True, True],
            "day": [datetime.date(1970, 1, day) for day in (1, 2, 3, 4)],
            "price": [decimal.Decimal(price) for price in "1234"],
            "same": "x",
            "empty": np.nan,
        }
    )
    assert texts(X) == [
        "fill(dose, 2.5)", "missing(dose)", "(code == '7')", "(colour == 'red')", "flag",
        "days(day)", "weekday(day)", "price",
    ]  # fmt: skip


def test_mixed_table_with_gaps_and_an_unseen_level():
    model = small(generations=8, population_size=60).fit(*mixed(600))
    assert model.score(*mixed(seed=1)) > 0.8
    assert any("colour == '" in f and "dose" in f for f in model.formulas_["formula"].head(3))
    assert "fill(dose, " in model.formulas_["formula"].iloc[0]
    X, _ = mixed(seed=2, colours=["red", "mauve"])
    assert_usable(model, X)
    gap, median = X.assign(change=np.nan), X.assign(change=0)  # no gap in training
    assert np.array_equal(model.predict_proba(gap), model.predict_proba(median))


def test_a_column_keeps_its_meaning_when_its_dtype_drifts():
    X, y = mixed()
    model = small().fit(X, y)
    drifted = X.astype({"grade": float, "colour": "category", "visits": float, "seen": str})
    for other in (drifted, X.astype({"grade": str, "dose": object, "insured": object})):
        assert np.array_equal(model.predict_proba(other), model.predict_proba(X))


def test_rows_rebuilt_one_at_a_time_give_the_same_numbers():
    X, y = mixed()
    model = small(n_features=30).fit(X, y)
    rows = [model.predict_proba(pd.DataFrame([row])) for row in X.head(40).to_dict("records")]
    assert np.array_equal(np.vstack(rows), model.predict_proba(X.head(40).astype(object)))
    with pytest.raises(ValueError, match=r"'seen'.*numbers where dates"):
        model.predict(X.assign(seen=45306))


def test_unique_text_adds_no_inputs_and_many_levels_add_few():
    X = pd.DataFrame({"id": [f"p{i}" for i in range(1000)], "town": np.arange(1000) % 100})
    with pytest.warns(UserWarning, match="'id'"):
        assert len(texts(X.astype(str))) == 1 + 32


@pytest.mark.parametrize(("shift", "unit"), [(1.7e9, 10), (0, 1e-300), (0, 1e30), (0, 1e300)])
def test_extreme_scales_are_usable(shift, unit):
    (X, y), (X_new, y_new) = xor(), xor(seed=1)
    for table in (X, X_new):
        table[:, 0] = shift + unit * table[:, 0]
    X[:3, 2] = 0, 1e-300, 1e30
    model = small(generations=6).fit(X, y)
    assert model.score(X_new, y_new) > 0.9
    assert max(np.mean((f > 0) == y_new) for f in model.transform(X_new).T) > 0.85
    assert_usable(model, np.clip(X_new, -1e300, 1e300) * 1e6)


def frame():
    return pd.DataFrame(xor()[0], columns=list("abcd"))


Y = xor()[1]


@pytest.mark.parametrize(
    ("X", "y", "message"),
    [
        (frame().assign(c=np.inf), Y, "column 'c'.*infinity"),
        (frame().set_axis(list("abad"), axis=1), Y, "duplicate column names: 'a'"),
        (frame().set_axis([1, "1", 2, 3], axis=1), Y, "duplicate column names: '1'"),
        (frame().assign(c=1j), Y, "column 'c'.*complex"),
        (frame(), np.where(Y, "yes", None), "missing label"),
        (frame(), pd.array([pd.NA, *Y[1:]], "Int64"), "missing label.*position 0"),
        (frame(), frame()["a"], "continuous"),
        (frame(), np.arange(300), "300 classes, and the limit is 200"),
        (frame(), Y * 0, "only one class"),
        (frame(), Y[1:], "300 rows but y has 299"),
        (frame()[:0], Y[:0], "0 rows"),
        (np.broadcast_to(0.0, (10**7 + 1, 1)), Y, "rows, and the limit is 10,000,000"),
        (np.broadcast_to(0.0, (300, 50_001)), Y, "columns, and the limit is 50,000"),
        (np.broadcast_to(0.0, (10**6, 1001)), Y, "cells"),
    ],
)
def test_bad_input_names_its_cause(X, y, message):
    with pytest.raises(ValueError, match=message):
        small().fit(X, y)


@pytest.mark.parametrize(
    "labels", [["no", "yes"], [-1, 1], [3, 7, 42], [False, True], [1.0, 2.0], [1, "other"]]
)
@pytest.mark.parametrize("container", [list, pd.Series, pd.Categorical])
def test_labels_are_kept(labels, container):
    X = np.arange(90).reshape(-1, 1)
    y = [labels[i * len(labels) // 90] for i in range(90)]
    model = small().fit(X, container(y))
    assert model.classes_.tolist() == labels
    assert list(map(type, model.classes_.tolist())) == list(map(type, labels))
    assert model.predict(X[[0, -1]]).tolist() == [labels[0], labels[-1]]


@pytest.mark.parametrize(
    ("X", "y"),
    [
        (xor()[0], np.append(np.arange(299) % 9, 9)),
        (xor(12)[0], np.arange(12) % 3),
        (xor(2)[0], [0, 1]),
        (np.ones((50, 3)), np.arange(50) % 2),
        (xor()[0], np.arange(300) % 100),
    ],
)
def test_awkward_shapes_fit(X, y):
    assert_usable(small().fit(X, y), X)


def test_columns_are_matched_by_name():
    for X in (frame(), pd.DataFrame(xor()[0])):
        model = small().fit(X, Y)
        shuffled = X[X.columns[::-1]].assign(extra="x")
        assert np.array_equal(model.predict_proba(shuffled), model.predict_proba(X))
        with pytest.raises(ValueError, match=f"lacks columns.*'{X.columns[3]}'"):
            model.predict(X.iloc[:, :3])
    with pytest.raises(ValueError, match=r"column '0'.*'\?'"):
        model.predict(X.astype(object).mask(X > 2, "?"))


def test_pandas_output_keeps_the_index():
    X, y = mixed()
    X = X.sample(frac=1, random_state=0)
    model = small().set_output(transform="pandas").fit(X, y[X.index])
    features = model.transform(X)
    assert features.index.equals(X.index)
    assert features.columns.tolist() == model.formulas_.index.tolist()


def test_a_row_does_not_depend_on_its_neighbours():
    model = small().fit(*mixed())
    X, _ = mixed(2100, seed=1)
    beside_outlier = X.iloc[[5, 2099]].assign(dose=[1e12, X["dose"].iloc[-1]])
    for method in (model.transform, model.predict_proba):
        batch = method(X)[-1]
        assert np.array_equal(method(X.tail(1))[0], batch)
        assert np.array_equal(method(beside_outlier)[1], batch)
