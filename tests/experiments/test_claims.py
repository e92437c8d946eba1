"""The verdicts and tables, on made-up runs with known effects."""

import matplotlib.pyplot as plt
import numpy as np
import pytest

from evofeat.experiments.analysis import figures, tables, verdicts
from evofeat.experiments.store import read_runs, write_table
from evofeat.experiments.studies.evofeat_paper import budget_check, claims
from evofeat.experiments.studies.pages import with_tables
from tests.experiments.made_up_runs import failing, made_up_study, without

EFFECTS = {"evofeat-paper": 0.03, "mlp": 0.0, "lightgbm": 0.02, "autofeat": 0.01}


def as_published(table, datasets=None, noise=0.002, **changes):
    effects = {**(claims.published(table)["mean"] - 0.83), **changes}
    return made_up_study(effects, datasets or claims.DATASETS[table], noise=noise)


def judged(study, verdict, table=1):
    directions = claims.paper_claims(study, table)["direction"]
    return directions.index[directions.str.startswith(verdict)].tolist()


@pytest.mark.parametrize(
    ("low", "high", "p", "direction", "size"),
    [
        (0.5, 1.5, 0.01, "holds", "consistent"),
        (0.5, 1.5, 0.16, "cannot tell", "consistent"),
        (0.1, 0.5, 0.01, "holds", "ours is lower"),
        (2, 3, 0.01, "holds", "ours is higher"),
        (-0.5, 0.5, 0.01, "cannot tell", "ours is lower"),
        (-2, -1, 0.01, "refuted", "ours is lower"),
        (np.nan, np.nan, np.nan, "cannot tell", "cannot tell"),
    ],
)
def test_the_two_verdicts(low, high, p, direction, size):
    assert (verdicts.direction(low, high, p), verdicts.size(low, high, 1.0)) == (direction, size)


@pytest.mark.parametrize("table", [1, 2, 3])
def test_published_gains_follow_from_published_means(table):
    numbers = claims.published(table)
    gains = 100 * (numbers["mean"].iloc[0] / numbers["mean"].iloc[1:] - 1)
    np.testing.assert_allclose(gains, numbers["gain_percent"].iloc[1:], atol=0.0051)


@pytest.mark.parametrize(("table", "count"), [(1, 13), (2, 2), (3, 3)])
def test_results_like_the_papers_confirm_every_claim(table, count):
    assert len(judged(as_published(table), "holds", table)) == count


def test_contrary_results_refute_the_claims_that_they_touch():
    assert judged(as_published(1, lightgbm=0.02, mlp=0.04), "refuted") == [
        "EvoFeat beats tuned LightGBM",
        "LightGBM beats MLP",
        "MLP is no better than a tuned tree",
    ]


def test_a_half_finished_method_leaves_only_its_own_claims_open():
    study = without(as_published(1), "method == 'resnet' and dataset < 'd'")
    assert judged(study, "cannot tell") == [
        "LightGBM beats ResNet",
        "ResNet is no better than a tuned tree",
    ]
    assert claims.first_place_claim(study).empty


def test_other_datasets_settle_nothing():
    assert len(judged(as_published(1, ["embedded", "digen"]), "cannot tell")) == 13


def test_verdicts_on_capped_rivals_say_so():
    table = claims.paper_claims(as_published(1), 1)
    assert table.at["EvoFeat beats AutoFeat", "direction"] == "holds at this budget"
    assert table.at["EvoFeat beats tuned XGBoost", "direction"] == "holds"


def test_every_table_states_the_seeds_that_it_really_has():
    study = made_up_study(EFFECTS, seeds=range(10))
    study = without(study, "method == 'lightgbm' and seed > 4 and dataset > 'd'")
    study = failing(study, "method == 'mlp' and dataset == 'sonar'")
    assert claims.paper_claims(study, 1)["seeds"].iloc[:2].tolist() == ["5–10", "0"]
    assert set(tables.first_places(study)["seeds"]) == {"5–10"}
    basis = claims.paper_table(study, 1)[["datasets", "seeds"]]
    assert basis.to_numpy().tolist() == [[119, "10"], [118, "10"], [119, "5–10"], [119, "10"]]
    coverage = tables.coverage(study)
    assert coverage["failed"].tolist() == [0, 10, 0, 0]
    assert "max_columns 5" in coverage.at["AutoFeat", "standard caps"]


def test_published_gains_are_shown_only_against_evofeat():
    table = claims.paper_table(made_up_study({"lightgbm": 0, "mlp": 0}), 1)
    assert table["published gain %"].isna().all()


def test_the_cost_of_ten_seeds_is_given_only_for_a_method_on_every_dataset():
    study = without(made_up_study(EFFECTS), "method == 'mlp' and dataset == 'sonar'")
    hours = tables.coverage(study)["CPU h for ten seeds"]
    assert hours["LightGBM"] == round(10 * 119 * 8 / 3600, 2)
    assert hours.isna()["MLP"]


@pytest.mark.parametrize(
    "missing",
    ["seed == 0", "method == 'evofeat-paper'", "method != 'evofeat-paper'", "dataset != 'sonar'"],
)
def test_tables_and_figures_cope_when_runs_are_missing(missing):
    study = without(made_up_study(EFFECTS, ["embedded", "sonar", "digen8_4426"]), missing)
    gains = {name: study.gain("evofeat-paper", name) for name in EFFECTS}
    for table in (claims.paper_table(study, 1), claims.paper_claims(study, 1)):
        assert "nan" not in table.to_csv()
    assert len(tables.comparisons(gains)) == len(tables.coverage(study)) == 4
    assert tables.comparisons({}).empty
    assert len(tables.first_places(study)) == len(study.ranked_methods())
    for fig in (figures.per_dataset(study), figures.intervals(gains, "Gains")):
        assert fig.axes[0].get_yticklabels()
        plt.close(fig)


def test_the_budget_check_says_what_would_move_and_what_has_not_run(tmp_path, monkeypatch):
    monkeypatch.setattr(budget_check, "RESULTS", tmp_path / "budgets.csv")
    study, sets = as_published(1), budget_check.check_sets()
    for check, points, count in [
        ("LightGBM, 100 trials", 0.03, 24),
        ("MLP, 20 trials", 0, 24),
        ("DCN V2, 20 trials", 0.1, 5),
    ]:
        runs = study.only(sets[:count]).attempts(budget_check.CHECKS[check][0])
        runs = runs.assign(
            key=check + runs["key"],
            check=check,
            balanced_accuracy=runs["balanced_accuracy"] + points,
        )
        write_table(runs, budget_check.RESULTS, ["check", "dataset"])
    table = budget_check.moved_verdicts(study)
    first, *others = table["verdicts that would move"]
    assert first.startswith("EvoFeat beats tuned LightGBM (direction: refuted)")
    assert others == ["none", "not finished", *["not run yet"] * 5]
    assert table["points gained"].iloc[0] == "+3.00 [+3.00, +3.00]"


def test_the_budget_check_resumes_from_its_own_table(tmp_path, monkeypatch):
    monkeypatch.setattr(budget_check, "RESULTS", tmp_path / "budgets.csv")
    monkeypatch.setattr(budget_check, "check_sets", lambda: ["two-moons"])
    monkeypatch.setattr(
        budget_check, "CHECKS", {f"{n} trials": ("dt", {"budget": n}) for n in (2, 3)}
    )
    for check in ("2 trials", "3 trials", "2 trials"):
        budget_check.run_check(check, store=tmp_path / "first")
    assert read_runs(budget_check.RESULTS)["trials"].tolist() == [2, 3]
    assert len(budget_check.run_check("3 trials", store=tmp_path / "second", fit=False)) == 1


def test_a_page_gets_the_rows_and_columns_that_it_asks_for(tmp_path):
    (tmp_path / "t.csv").write_text("claim,ours,seeds\nfirst,+0.10,5\nsecond,,3\nthird,1,1\n")
    start = "Text\n<!-- {tables: [t], rows: first|second, columns: [ours]} -->\n"
    page = with_tables(f"{start}stale\n<!-- end -->\nMore", tmp_path)
    table = "| claim | ours |\n| --- | --- |\n| first | +0.10 |\n| second | – |"
    assert page == with_tables(page, tmp_path) == f"{start}\n{table}\n\n<!-- end -->\nMore"
