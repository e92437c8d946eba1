import matplotlib.pyplot as plt
import pytest

from evofeat.experiments import figures, findings, recovery, tables
from evofeat.experiments.datasets import manifest
from evofeat.experiments.style import save_table
from tests.experiments.made_up_runs import failing, made_up_study, without

EFFECTS = {"evofeat-paper": 0.03, "mlp": 0.0, "lightgbm": 0.02, "catboost": 0.01}


def test_table_1_states_what_each_row_rests_on():
    study = without(made_up_study(EFFECTS, seeds=(0, 1)), "method == 'mlp' and seed == 1")
    table = tables.accuracy(failing(study, "method == 'mlp' and dataset == 'sonar'"), 1)
    assert list(table.index) == ["EvoFeat (paper)", "LightGBM", "CatBoost", "MLP"]
    basis = table[["published mean", "datasets", "seeds", "trials", "failed"]]
    assert basis.loc["LightGBM"].tolist() == [0.823112, 119, "2", "20", 0]
    assert basis.loc["MLP"].tolist() == [0.778617, 118, "1", "20", 1]


def test_a_baselines_caps_are_stated_wherever_it_is_judged():
    study = made_up_study({"evofeat-paper": 0.03, "autofeat": 0})
    claim = next(c for c in findings.paper_claims(study, 1) if "AutoFeat" in c.claim)
    for text in (claim.basis, tables.accuracy(study, 1).attrs["caption"]):
        assert "AutoFeat is capped at" in text


def test_published_gains_are_shown_only_against_evofeat():
    table = tables.accuracy(made_up_study({"lightgbm": 0, "mlp": 0}), 1)
    assert table["published gain %"].isna().all()


def test_the_cost_of_ten_seeds_is_given_only_for_a_method_on_every_dataset():
    study = without(made_up_study(EFFECTS), "method == 'mlp' and dataset == 'sonar'")
    hours = tables.coverage(study)["CPU h for ten seeds"]
    assert hours["LightGBM"] == round(10 * 119 * 8 / 3600, 2)
    assert hours.isna()["MLP"]


def test_the_check_of_sources_drops_copies_and_leaks():
    sets = manifest().query("suite == 'pmlb'")
    clean = sets[sets["leaking_column"].isna()]
    pairs = tables.distinct_sources(made_up_study(EFFECTS))
    counts = [study.gain(a, b).datasets for study, a, b in pairs.values()]
    assert counts == [
        119,
        len(clean),
        sets["source"].nunique(),
        clean["source"].nunique(),
        *[0] * 4,
    ]


@pytest.mark.parametrize(
    "missing",
    [
        "seed < 0",
        "seed == 0",
        "method == 'evofeat-paper'",
        "method != 'evofeat-paper'",
        "dataset != 'sonar'",
    ],
    ids=["nothing", "everything", "evofeat", "the others", "all but one dataset"],
)
def test_every_table_figure_and_sentence_copes_when_runs_are_missing(missing):
    study = without(made_up_study(EFFECTS, ["embedded", "sonar", "digen8_4426"]), missing)
    pairs = tables.suite_pairs(study)
    for table in (tables.coverage(study), tables.accuracy(study, 1), tables.paired_tests(study)):
        assert {"seeds", "trials", "failed", "timed out"} <= set(table)
    assert "seeds" in tables.first_places(study).attrs["caption"]
    sentences = [
        findings.by_name(pairs),
        findings.gaps(study),
        findings.concentration(study, "evofeat-paper", "mlp"),
        recovery.summary(study),
        str(findings.paper_claims(study, 1)),
    ]
    assert "nan" not in " ".join(sentences)
    drawn = [
        figures.distributions(study, 1),
        figures.per_dataset(study, study, 1),
        figures.intervals(pairs, "By suite"),
        figures.critical_difference(study),
        figures.cost(study),
        figures.win_map(study, "mlp"),
    ]
    for fig in drawn:
        assert fig.axes[0].has_data() or fig.axes[0].texts
        plt.close(fig)


def test_a_study_of_one_method_has_nothing_to_compare(tmp_path):
    study = made_up_study({"evofeat-paper": 0}, ["embedded"])
    save_table(tables.paired_tests(study), "tests", tmp_path)
    assert (tmp_path / "tests.csv").read_text() == "comparison\n"
    for fig in (figures.per_dataset(study, study, 2), figures.distributions(study, 1)):
        assert fig.axes[0].has_data()
        plt.close(fig)
