import numpy as np
import pandas as pd
import pytest
from scipy import stats

from evofeat.experiments.analysis.families import family_of, overlaps
from evofeat.experiments.analysis.results import Study
from evofeat.experiments.analysis.statistics import compare, holm
from evofeat.experiments.analysis.tables import first_places
from evofeat.experiments.datasets import REGISTERED, load_dataset, manifest
from tests.experiments.made_up_runs import failing, made_up_study, without

EFFECTS = {"evofeat-paper": 0.03, "lightgbm": 0.02, "mlp": 0.0}


def by_hand(scores):
    """A study from {(dataset, method): [a score for each seed]}."""
    runs = pd.DataFrame(
        [(*key, seed, score) for key, row in scores.items() for seed, score in enumerate(row)],
        columns=["dataset", "method", "seed", "balanced_accuracy"],
    )
    return Study(runs, list(runs["dataset"].unique()), list(runs["method"].unique()))


def test_seeds_are_averaged_first_and_only_shared_ones_count():
    study = by_hand(
        {
            ("p", "a"): [0.8, 1.0, 0.1],
            ("p", "b"): [0.6, 0.8],
            ("q", "a"): [0.3, 0.9],
            ("q", "b"): [0.3],
            ("r", "a"): [1.0],
        }
    )
    gain = study.gain("a", "b")
    assert gain.value == pytest.approx(100 * (0.6 / 0.5 - 1))
    assert study.gain("a", "b", relative=False).value == pytest.approx(10)
    assert (gain.won_tied_lost, gain.seeds, gain.datasets, gain.planned) == ("1-1-0", "1–2", 2, 3)
    assert np.isnan([gain.low, gain.high, gain.p]).all()  # two datasets are too few


def test_the_interval_and_test_match_plain_references():
    study = made_up_study(EFFECTS, noise=0.03)
    scores = study.scores("evofeat-paper", "lightgbm")
    families = [part.to_numpy() for _, part in scores.groupby(manifest()["family"])]
    rng, resampled = np.random.default_rng(1), []
    for _ in range(10_000):
        drawn = rng.integers(len(families), size=len(families))
        a, b = np.vstack([families[index] for index in drawn]).mean(axis=0)
        resampled.append(100 * (a / b - 1))
    gain = study.gain("evofeat-paper", "lightgbm")
    assert [gain.low, gain.high] == pytest.approx(np.percentile(resampled, [2.5, 97.5]), abs=0.08)
    means = np.array([family.mean(axis=0) for family in families])
    assert gain.p == pytest.approx(stats.wilcoxon(*means.T).pvalue)


def test_one_family_cannot_carry_a_lead():
    names = manifest().index
    zero = pd.Series(0.0, names)
    gain = compare(zero + names.str.startswith("digen"), zero)
    assert gain.value == pytest.approx(40 / 159)
    assert (gain.low, gain.median, gain.best_family, gain.without_best) == (0, 0, "DIGEN", 0)
    assert gain.p == 1


def test_within_one_family_its_datasets_are_resampled():
    gain = made_up_study(EFFECTS, ["digen"]).gain("evofeat-paper", "mlp")
    assert 0 < gain.low < gain.value < gain.high


def test_identical_methods_tie():
    gain = made_up_study({"lr": 0, "dt": 0}, noise=0).gain("lr", "dt")
    assert (gain.low, gain.high, gain.p, gain.won_tied_lost) == (0, 0, 1, "0-119-0")


def test_holm_counts_tests_that_cannot_be_made_yet():
    np.testing.assert_allclose(holm(pd.Series([0.04, np.nan, 0.01])), [0.08, np.nan, 0.03])


def test_a_half_finished_method_shrinks_nobody_elses_comparison():
    whole = made_up_study(EFFECTS, seeds=(0, 1))
    part = without(whole, "method == 'mlp' and (seed == 1 or dataset < 'd')")
    assert part.gain("evofeat-paper", "lightgbm") == whole.gain("evofeat-paper", "lightgbm")
    assert first_places(part)[["datasets", "seeds"]].to_numpy().tolist() == [[119, "2"]] * 2


def test_a_failure_leaves_both_means_and_ranks_last():
    study = failing(made_up_study(EFFECTS), "method == 'evofeat-paper' and dataset == 'sonar'")
    assert "sonar" not in study.scores("evofeat-paper", "mlp").index
    assert "sonar" in study.scores("lightgbm", "mlp").index
    assert study.ranks().loc["sonar"].idxmax() == "evofeat-paper"


def test_first_places_tell_ties_apart_despite_rounding():
    scores = {("p", "lr"): [0.1, 0.2], ("p", "dt"): [0.3, 0], ("q", "lr"): [1], ("q", "dt"): [0.5]}
    table = first_places(by_hand(scores))[["first or tied", "first outright", "mean rank"]]
    assert table.to_numpy().tolist() == [[2, 1, 1.25], [1, 0, 1.75]]


def test_families_hold_whole_sources_and_other_tables_stand_alone():
    assert manifest().groupby("source")["family"].nunique().max() == 1
    assert family_of(pd.Index(["allbp", "dis", "mine"])).tolist() == ["thyroid", "thyroid", "mine"]


def test_shared_rows_are_found_in_a_subset_and_after_recoding(monkeypatch):
    X, y = load_dataset("glass-uci")
    monkeypatch.setitem(REGISTERED, "part", (X.iloc[:100, ::-1], y[:100]))
    monkeypatch.setitem(REGISTERED, "recoded", (X.rank(method="dense"), y))
    pairs = overlaps(["glass-uci", "wine-uci", "part", "recoded"])
    assert pairs["other"].tolist() == ["part", "recoded"]
    assert not pairs["one family"].any()
