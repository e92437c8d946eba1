import numpy as np
import pytest

from evofeat.experiments.datasets import manifest
from evofeat.experiments.studies.evofeat_paper import recovery
from tests.experiments.made_up_runs import made_up_study


@pytest.mark.parametrize(
    ("formula", "columns"),
    [
        ("add(mul(mul(X6, X1), X0), mul(X4, 0.0))", "X0 X1 X6"),
        ("safeDiv(mul(safeDiv(X1, le(X9, X9)), X7), X3)", "X1 X3 X7"),
        ("mul(ne(X0, 1.0), eq(lt(X9, X2), lt(X5, X8)))", "X2 X5 X8 X9"),
    ],
)
def test_only_columns_that_change_the_class_are_true(formula, columns):
    assert recovery.true_columns(formula) == set(columns.split())


def test_every_digen_formula_depends_on_at_least_two_of_its_columns():
    for formula in manifest()["true_formula"].dropna():
        assert len(recovery.true_columns(formula)) >= 2
        assert recovery.true_columns(formula) <= recovery.columns(formula)


def test_the_classes_are_the_upper_half_and_the_rest():
    X = np.random.default_rng(0).normal(size=(101, 10))
    assert (recovery.true_classes("lt(X0, X1)", X) == (X[:, 0] < X[:, 1])).all()
    assert recovery.true_classes("mul(X0, X1)", X).sum() in (50, 51)


@pytest.mark.parametrize(
    ("formulas", "expected"),
    [
        (["(X0 - 0.02) * X5 * sin(X2)", "X5"], [True, True, True]),
        (["X0 * X5 * X2 + X1", "X0 * X5 * X2"], [False, True, False]),
        (["X0 * X5", "X2"], [False, False, True]),
        (["X0 * X5"], [False, False, False]),
        ([], [False, False, False]),
    ],
)
def test_the_three_tests(formulas, expected):
    assert list(recovery.recovered("digen8_4426", formulas).values()) == expected


def test_the_table_counts_digen_runs_only():
    study = made_up_study({"evofeat-paper": 0}, ["digen8_4426", "digen7_6949", "sonar"])
    assert recovery.recovery(study).iloc[0].tolist() == [50, 50, 0, "2 of 2", "1"]
