import platform

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from evofeat.experiments.studies.glass import leads, searches
from evofeat.experiments.studies.glass.leads import TEST, TRAIN, glass_claims
from evofeat.experiments.studies.glass.searches import CCA, EQUAL, GP, RAW

TINY = {"sizes": [2, 3], "seeds": [0, 1], "population_size": 10, "generations": 2}


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    return tmp_path_factory.mktemp("store")


@pytest.fixture(scope="module")
def runs(store):
    return searches.run_searches(**TINY, store=store)


def test_the_split_has_the_papers_sizes_and_is_stratified():
    X, y = searches.load_glass()
    train, test = searches.split_glass(y, 0)
    assert (X.shape, y.nunique(), len(train), len(test)) == ((214, 9), 6, 142, 72)
    assert not set(train) & set(test)
    assert (y.iloc[test].value_counts() - y.value_counts() * 72 / 214).abs().max() < 1


def test_test_rows_influence_nothing_but_the_test_score(runs, tmp_path, monkeypatch):
    X, y = searches.load_glass()
    train, test = searches.split_glass(y, 0)
    monkeypatch.setattr(searches, "split_glass", lambda y, seed: (train, test))
    fitted, fit = [], searches.C45Classifier.fit

    def watched(self, X, y):
        fitted.append(fit(self, X, y).export_text())
        return self

    def outcome(X, y, folder):
        fitted.clear()
        monkeypatch.setattr(searches, "load_glass", lambda: (X, y))
        table = searches.run_searches(**TINY, split=0, store=tmp_path / folder)
        return table.drop(columns=["cpu_seconds", "key"]), fitted.copy()

    monkeypatch.setattr(searches.C45Classifier, "fit", watched)
    clean, clean_trees = outcome(X, y, "clean")
    X, y = X.copy(), y.copy()
    X.iloc[test] = np.random.default_rng(0).normal(scale=1e6, size=(72, 9))
    y.iloc[test] = "tableware"
    spoilt, spoilt_trees = outcome(X, y, "spoilt")
    assert len(clean_trees) == 4 * len(clean)
    assert clean_trees == spoilt_trees
    pd.testing.assert_frame_equal(clean.drop(columns=TEST), spoilt.drop(columns=TEST))
    assert (clean[TEST] != spoilt[TEST]).all()


def test_the_third_method_makes_as_many_calls_as_gp_cca(runs):
    calls = runs.pivot_table("evaluations", "n_features", "method")
    assert calls[EQUAL].tolist() == calls[CCA].tolist() == [60, 90]
    assert calls[GP].tolist() == [30, 30]


def test_each_run_has_its_own_split_unless_one_is_fixed(runs, store):
    assert runs["split"].equals(runs["seed"])
    fixed = searches.run_searches(**TINY, split=1, store=store)
    assert fixed.loc[fixed["method"] == RAW, TEST].nunique() == 1
    assert set(fixed["key"]) & set(runs["key"]) == set(runs.loc[runs["seed"] == 1, "key"])


def test_a_changed_setting_reuses_no_search(runs, store):
    longer = searches.run_searches(**TINY | {"generations": 3}, store=store)
    assert set(longer["key"]) & set(runs["key"]) == set(runs.loc[runs["method"] == RAW, "key"])


def test_stored_contributions_are_the_searchs(runs):
    X, y = searches.load_glass()
    train, _ = searches.split_glass(y, 1)
    history = searches.make_search(CCA, 3, 1, 10, 2).fit(X.iloc[train], y.iloc[train]).history_
    expected = history.filter(like="contribution").to_numpy() * 142
    assert leads.contributions(runs, 3)[1] == pytest.approx(expected)


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"sizes": [0]}, "sizes"),
        ({"seeds": 20}, "seeds"),
        ({"seeds": [3]}, "two seeds"),
        ({"split": "first"}, "split"),
        ({"fit": False}, "not in the committed results"),
    ],
)
def test_bad_settings_are_named(settings, cause, tmp_path):
    with pytest.raises(ValueError, match=cause):
        searches.run_searches(**TINY | settings, store=tmp_path)


def made_up(advantage, gap):
    """Runs in which the split moves every score a lot, and GP-CCA has a steady advantage."""
    rng, rows = np.random.default_rng(0), []
    for seed in range(20):
        level = rng.normal(0.65, 0.05)
        for method, n in [(RAW, 9)] + [(m, n) for m in (GP, CCA, EQUAL) for n in range(2, 10)]:
            score = level + advantage * {CCA: 1, RAW: -1}.get(method, 0) + rng.normal(0, 0.002)
            rows.append((method, n, seed, seed, score + gap + rng.normal(0, 0.002), score))
    return pd.DataFrame(rows, columns=[*searches.INDEX, TRAIN, TEST])


def test_intervals_and_tests_pair_the_runs():
    runs = made_up(0.01, 0.1)
    a, b = (leads.scores(runs, method, TEST)[4] for method in (CCA, GP))
    row = leads.t_tests(runs, CCA, GP, TEST).loc[4]
    assert leads.t_interval(a - b) == pytest.approx(stats.ttest_rel(a, b).confidence_interval())
    assert row["p, paired"] < 1e-6 < 0.2 < row["p, unpaired"]
    assert glass_claims(runs).at["GP-CCA beats GP on test rows", "Wilcoxon p"] == f"{2 / 2**8:.3f}"


@pytest.mark.parametrize(
    ("advantage", "gap", "direction", "size"),
    [
        (0.01, 0.1, "holds", "consistent"),
        (-0.01, -0.1, "refuted", "ours is lower"),
        (0, 0, "cannot tell", "ours is lower"),
    ],
)
def test_verdicts_follow_the_results(advantage, gap, direction, size):
    table = glass_claims(made_up(advantage, gap))
    assert table["direction"].tolist() == [direction] * 7
    assert table["size"].dropna().tolist() == [size]


def test_the_committed_results_are_the_full_study(tmp_path):
    runs = searches.run_searches(store=tmp_path, fit=False)
    assert runs["method"].value_counts().to_dict() == {GP: 160, CCA: 160, EQUAL: 160, RAW: 20}
    assert runs["split"].nunique() == 20


@pytest.mark.skipif(platform.machine() != "x86_64", reason="float32 may round differently")
def test_committed_runs_repeat(tmp_path):
    """If this fails, the method has changed: raise `searches.REVISION` and run the study again."""
    stored, fresh = (
        searches.run_searches([3], [7, 19], store=tmp_path, fit=fit)[[TRAIN, TEST]]
        for fit in (False, True)
    )
    pd.testing.assert_frame_equal(stored, fresh)
