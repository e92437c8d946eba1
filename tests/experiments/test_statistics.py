import numpy as np
import pandas as pd
import pytest
from scipy import stats

from evofeat.experiments.statistics import Study, holm
from tests.experiments.made_up_runs import failing, made_up_study, without

EFFECTS = {"evofeat-paper": 0.03, "lightgbm": 0.02, "mlp": 0.0}


def by_hand(scores):
    """A study from {(dataset, method): [a score for each seed]}."""
    runs = pd.DataFrame(
        [(*key, seed, score) for key, row in scores.items() for seed, score in enumerate(row)],
        columns=["dataset", "method", "seed", "balanced_accuracy"],
    )
    return Study(runs, list(runs["dataset"].unique()), list(runs["method"].unique()), [0, 1, 2])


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
    assert (gain.mean, gain.other_mean, gain.percent) == pytest.approx((0.6, 0.5, 20))
    assert (gain.wins, gain.ties, gain.losses, gain.seeds) == (1, 1, 0, "1–2")
    assert np.isnan([gain.low, gain.high, gain.p]).all()  # two datasets are too few


def test_the_interval_and_test_match_plain_references():
    study = made_up_study(EFFECTS, noise=0.03)
    a, b = study.scores("evofeat-paper", "lightgbm").to_numpy().T
    draws = np.random.default_rng(1).integers(len(a), size=(20_000, len(a)))
    expected = np.percentile(100 * (a[draws].mean(1) / b[draws].mean(1) - 1), [2.5, 97.5])
    gain = study.gain("evofeat-paper", "lightgbm")
    assert [gain.low, gain.high] == pytest.approx(expected, abs=0.05)
    assert gain.p == pytest.approx(stats.wilcoxon(a, b).pvalue)


def test_identical_methods_tie():
    gain = made_up_study({"lr": 0, "dt": 0}, noise=0).gain("lr", "dt")
    assert (gain.low, gain.high, gain.p, gain.ties) == (0, 0, 1, 119)


def test_holm_does_not_count_tests_that_could_not_be_made():
    np.testing.assert_allclose(holm([0.04, np.nan, 0.01]), [0.04, np.nan, 0.02])


def test_a_half_finished_method_shrinks_nobody_elses_comparison():
    whole = made_up_study(EFFECTS, seeds=(0, 1))
    part = without(whole, "method == 'mlp' and (seed == 1 or dataset < 'd')")
    assert part.gain("evofeat-paper", "lightgbm") == whole.gain("evofeat-paper", "lightgbm")
    ranking = part.ranking()
    assert (ranking.scores.shape, ranking.seeds) == ((119, 2), "2")


def test_a_failure_leaves_both_means_and_ranks_last():
    study = failing(made_up_study(EFFECTS), "method == 'evofeat-paper' and dataset == 'sonar'")
    assert "sonar" not in study.scores("evofeat-paper", "mlp").index
    assert "sonar" in study.scores("lightgbm", "mlp").index
    assert study.ranking().scores.loc["sonar"].idxmin() == "evofeat-paper"


def test_first_places_tell_ties_apart_despite_rounding():
    scores = {("p", "a"): [0.1, 0.2], ("p", "b"): [0.3, 0.0], ("q", "a"): [1], ("q", "b"): [0.5]}
    ranking = by_hand(scores).ranking()
    assert ranking.first_places().to_numpy().tolist() == [[2, 1], [1, 0]]
    assert ranking.mean_ranks().tolist() == [1.25, 1.75]


def test_copies_of_a_source_count_once():
    study = by_hand({("p", "a"): [1.0], ("p2", "a"): [0.8], ("q", "a"): [0.3]})
    grouped = study.grouped(pd.Series({"p": "p", "p2": "p"}))
    assert (grouped.size, grouped.gain("a", "a").mean) == (2, pytest.approx(0.6))
