import numpy as np
import pytest

from evofeat.experiments import findings, tables
from evofeat.experiments.claims import Claim, claims_markdown, verdict
from tests.experiments.made_up_runs import made_up_study, without


def as_published(table, datasets, **changes):
    means = tables.published(table)["mean"]
    return made_up_study({**(means - 0.83), **changes}, datasets, noise=0.002)


def verdicts(study, table=1):
    return {claim.claim: claim.verdict for claim in findings.paper_claims(study, table)}


@pytest.mark.parametrize(
    ("low", "high", "expected"),
    [
        (0.1, 0.5, "holds"),
        (-0.5, 0.5, "does not hold"),
        (-2, -1, "does not hold"),
        (-0.5, 1.5, "cannot tell"),
        (np.nan, np.nan, "cannot tell"),
    ],
)
def test_verdict(low, high, expected):
    assert verdict(low, high, published=1.0) == expected


@pytest.mark.parametrize("table", [1, 2, 3])
def test_published_gains_follow_from_published_means(table):
    numbers = tables.published(table)
    gains = 100 * (numbers["mean"].iloc[0] / numbers["mean"].iloc[1:] - 1)
    np.testing.assert_allclose(gains, numbers["gain_percent"].iloc[1:], atol=0.0051)


@pytest.mark.parametrize("table", [1, 2, 3])
def test_results_like_the_papers_confirm_every_claim(table):
    study = as_published(table, findings.PAPER_DATASETS[table])
    assert set(verdicts(study, table).values()) == {"holds"}


def test_contrary_results_reject_the_claims_that_they_touch():
    judged = verdicts(as_published(1, ["pmlb"], lightgbm=0.02, mlp=0.04))
    assert [claim for claim, said in judged.items() if said != "holds"] == [
        "EvoFeat beats tuned LightGBM",
        "EvoFeat ranks first of 13 methods on 51 datasets",
        "LightGBM beats the best deep model",
        "MLP is no better than a tuned decision tree",
    ]
    assert "cannot tell" not in judged.values()


def test_a_half_finished_method_leaves_only_its_own_claims_open():
    study = without(as_published(1, ["pmlb"]), "method == 'resnet' and dataset < 'd'")
    assert [claim for claim, said in verdicts(study).items() if said == "cannot tell"] == [
        "EvoFeat ranks first of 13 methods on 51 datasets",
        "LightGBM beats the best deep model",
        "ResNet is no better than a tuned decision tree",
    ]
    assert "ResNet (" in findings.gaps(study)
    assert "only part of the study" in findings.compare(study, "evofeat-paper", "resnet")


def test_other_datasets_settle_nothing():
    assert set(verdicts(as_published(1, ["embedded", "digen"])).values()) == {"cannot tell"}


@pytest.mark.parametrize(
    ("effect", "words"), [(0.05, "is ahead of"), (-0.05, "is behind"), (0.0, "cannot tell")]
)
def test_sentences_follow_the_interval(effect, words):
    assert words in findings.compare(made_up_study({"lr": effect, "dt": 0}, noise=0), "lr", "dt")


def test_missing_methods_are_named_with_their_command(monkeypatch):
    monkeypatch.setattr(
        "evofeat.experiments.methods.registry.find_spec", lambda name: name != "torch"
    )
    text = findings.not_installed(["lr", "mlp", "resnet"])
    assert text.endswith('- MLP; ResNet: `pip install ".[studies,deep]"`')


def test_a_bar_does_not_break_the_markdown_table():
    assert r"| a \| b | 1 |" in claims_markdown([Claim("a | b", "1", "2", "holds")])
