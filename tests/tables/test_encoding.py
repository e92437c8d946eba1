"""Columns of many levels."""

import numpy as np
import pandas as pd
import pytest
from sklearn.preprocessing import TargetEncoder

from evofeat import C45Classifier, CoevolutionTransformer, load
from evofeat.tables.encoding import MAX_ENCODINGS, cross_fit
from evofeat.tables.schema import find_inputs
from evofeat.tables.table import Table
from evofeat.tables.target import Target, class_target
from tests.samples import districts, small


def encodings(X, target):
    return [one for one in find_inputs(Table(X), target) if one.extractor == "average"]


@pytest.mark.parametrize(
    "model",
    [
        small(),
        C45Classifier(),
        CoevolutionTransformer(population_size=10, generations=3, random_state=0),
    ],
)
def test_every_estimator_keeps_the_signal(model):
    X, y = districts()
    model.fit(X[:1500], y[:1500])
    if not hasattr(model, "score"):
        X, model = model.transform(X), C45Classifier()
        model.fit(X[:1500], y[:1500])
    assert model.score(X[1500:], y[1500:]) > 0.85


def test_a_folds_values_do_not_follow_its_labels():
    X, y = districts()
    target = class_target(Table(X), y)
    (share,) = encodings(X, target)
    fold = target.fold == 0
    shuffled = target.y.copy()
    shuffled[fold] = np.random.default_rng(0).permutation(shuffled[fold])
    values = cross_fit(Table(X), [share], target._replace(y=shuffled)).read(share)
    assert abs(np.corrcoef(values[fold], shuffled[fold])[0, 1]) < 0.1
    assert np.corrcoef(values[fold], target.y[fold])[0, 1] > 0.7


def test_a_numeric_target_is_encoded_much_as_by_scikit_learn():
    X, y = districts()
    y = 10 * (y == "yes") + X["other"].to_numpy()
    (mean,) = encodings(X, Target(y, None, np.ones(len(y)), np.arange(len(y)) % 5))
    expected = (
        TargetEncoder(target_type="continuous").fit(X[["district"]], y).transform(X[["district"]])
    )
    assert mean.spellings()[0] == "mean(district)"
    np.testing.assert_allclose(Table(X).read(mean), expected[:, 0], atol=0.5)


def test_many_digits_are_codes_or_a_quantity_as_the_target_shows():
    X, y = districts()
    digits = X["district"].str[1:]
    table = Table(digits.to_frame())
    for labels, expected in [(y, "share(district, 'yes')"), (digits.astype(int) > 49, "district")]:
        found = find_inputs(table, class_target(table, labels))
        assert [one.spellings()[0] for one in found] == [expected]


def test_noise_groups_and_many_classes_add_little_width():
    X, y = districts()
    assert not encodings(X, class_target(Table(X), X["other"] > 0))
    assert not encodings(X, class_target(Table(X), y, groups=X["district"]))
    many = pd.factorize(X["district"])[0] % 40
    assert len(encodings(X, class_target(Table(X), many))) == MAX_ENCODINGS


@pytest.mark.parametrize(("form", "repeats"), [("{}@example.org", 10), ("example {}", 2)])
def test_identifiers_are_not_stored_even_if_they_predict(form, repeats):
    person = np.arange(200) // repeats
    table = Table(pd.DataFrame({"who": [form.format(n) for n in person]}))
    with pytest.warns(UserWarning, match="'who'"):
        assert not find_inputs(table, class_target(table, person % 2))


def test_it_prints_saves_exports_resumes_and_hands_on_no_leak(tmp_path):
    X, y = districts()
    model = small(seed_formulas=["share(district, 'yes') * other"], n_formulas=30)
    handed_on = model.fit_transform(X, y)
    uses = model.formulas_["formula"].str.contains("share(district, 'yes')", regex=False)
    assert (~np.isclose(handed_on, model.transform(X))).any(axis=0).tolist() == uses.tolist()
    assert uses.any()

    model.save(tmp_path / "model")
    loaded, new = load(tmp_path / "model"), X.head(50).replace("D7", "unseen")
    exec(loaded.export(), module := {})
    np.testing.assert_allclose(module["transform"](new), model.transform(new))
    loaded.set_params(warm_start=True, generations=4).fit(X, y)
    longer = model.set_params(generations=4).fit(X, y)
    assert np.array_equal(loaded.predict_proba(new), longer.predict_proba(new))
