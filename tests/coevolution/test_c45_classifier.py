import json
import pickle
import re

import numpy as np
import pandas as pd
import pytest
from sklearn.utils.estimator_checks import parametrize_with_checks

from evofeat import C45Classifier
from tests.coevolution import weka

NUMBER = r"(?<![\w.])-?\d[\d.]*(?:E\d+)?"


@pytest.mark.parametrize(("name", "seed", "options"), weka.CASES)
def test_tree_and_predictions_are_j48s(name, seed, options):
    answer = json.loads(weka.ANSWERS.read_text())[f"{name} {seed} {options}".strip()]
    X, y, unseen = weka.split(name, seed)
    model = C45Classifier(**weka.OPTIONS[options]).fit(X, y)
    assert "".join(map(str, model.predict(unseen))) == answer["predictions"]
    ours, theirs = model.export_text(), "\n".join(answer["tree"])
    assert re.sub(NUMBER, "#", ours) == re.sub(NUMBER, "#", theirs)
    numbers = [list(map(float, re.findall(NUMBER, text))) for text in (ours, theirs)]
    assert numbers[0] == pytest.approx(numbers[1], rel=1e-12, abs=1.1e-6)


@parametrize_with_checks([C45Classifier()])
def test_scikit_learns_checks(estimator, check):
    check(estimator)


def test_the_printed_tree_has_the_users_names_and_labels():
    X = pd.DataFrame({"fat %": [1, 2, 3, 4, 5, 6, 7, 8.0], "same": 0})
    model = C45Classifier().fit(X, ["no"] * 4 + ["yes"] * 4)
    assert model.export_text() == "`fat %` <= 4: no (4)\n`fat %` > 4: yes (4)"
    assert model.predict(pd.DataFrame({"same": 0, "fat %": [4, 4.1]})).tolist() == ["no", "yes"]
    with pytest.raises(ValueError, match="fat %"):
        model.predict(X[["same"]])


def test_text_and_gaps_show_in_the_tree():
    X = pd.DataFrame({"colour": ["red", "blue", "green"] * 20, "size": [1.0, np.nan] * 30})
    y = (X["colour"] == "red") & X["size"].isna()
    model = pickle.loads(pickle.dumps(C45Classifier().fit(X, y)))
    assert "colour == 'red'" in model.export_text()
    assert "missing(size)" in model.export_text()
    assert model.predict(X).tolist() == y.tolist()
    assert model.predict(pd.DataFrame({"colour": ["pink"], "size": [np.nan]})).tolist() == [False]


def test_constant_columns_give_the_class_frequencies():
    model = C45Classifier().fit(np.ones((12, 2)), [3] * 3 + [7] * 8 + [42])
    assert model.export_text() == "7 (12/4)"
    assert model.predict_proba([[0, 5]]).tolist() == [[3 / 12, 8 / 12, 1 / 12]]


@pytest.mark.parametrize(
    "values", [(-1.7e308, 1.7e308), (1e308, 1.7e308), (1.7e9, 1.7e9 + 1), (1e30, 1e30 + 2**47)]
)
def test_extreme_values_are_separated(values):
    X, y = np.repeat(values, 5)[:, None], np.repeat([0, 1], 5)
    assert C45Classifier().fit(X, y).score(X, y) == 1


def test_a_column_too_narrow_to_cut_is_named():
    with pytest.warns(UserWarning, match="cannot use 'tiny'"):
        C45Classifier().fit(pd.DataFrame({"tiny": np.arange(8) * 1e-9}), np.arange(8) > 3)


@pytest.mark.parametrize(
    "parameters", [{"confidence": 0}, {"confidence": 0.6}, {"min_samples_leaf": 0}]
)
def test_bad_parameters_are_named(parameters):
    with pytest.raises(ValueError, match=next(iter(parameters))):
        C45Classifier(**parameters).fit([[0], [1]], [0, 1])
