import itertools

import numpy as np
import pandas as pd
import pytest
from deap import gp
from matplotlib import pyplot as plt
from matplotlib.figure import Figure
from sklearn.exceptions import NotFittedError

from evofeat import CoevolutionTransformer, EvoFeatClassifier, FormulaClassifier, FormulaRegressor
from evofeat.formulas.primitive_trees import primitive_set
from evofeat.plots import (
    plot_effects,
    plot_explanation,
    plot_formula,
    plot_importances,
    plot_progress,
)
from tests.equations.tasks import TASKS, quick, target

pytestmark = pytest.mark.filterwarnings("ignore:Glyph")  # where no CJK font is installed
NAMES = [r"$\nope$", "<b>温度", 'it\'s "x"']


@pytest.fixture(autouse=True)
def close_figures():
    yield
    plt.close("all")


@pytest.fixture(
    scope="module",
    params=[EvoFeatClassifier, CoevolutionTransformer, FormulaClassifier, FormulaRegressor],
)
def model(request):
    X = pd.DataFrame(np.random.default_rng(0).normal(size=(80, 3)), columns=NAMES)
    search = request.param(generations=3, population_size=20, random_state=0)
    return search.fit(X, X.sum(axis=1) > 0)


def tree(text):
    return gp.PrimitiveTree.from_string(text, primitive_set(["x", "a_rather_long_name"]))


def test_progress_draws_the_history_and_calls_it_optimistic(model):
    ax = Figure().subplots()
    assert plot_progress(model, ax) is ax
    scores = model.history_.filter(["archive_loss", "best_fitness", "loss"]).squeeze()
    np.testing.assert_array_equal(ax.lines[0].get_ydata(), scores)
    assert "optimistic" in ax.get_title() + ax.get_title("left")


def test_importances_keep_names_as_plain_text(model):
    ax = plot_importances(model)
    ax.figure.canvas.draw()  # as maths, \nope would raise
    assert [bar.get_width() for bar in ax.patches] == model.formulas_["importance"].tolist()
    assert NAMES[0] in "".join(label.get_text() for label in ax.get_yticklabels())


def test_a_models_formulas_draw_by_name(model):
    labels = ""
    for name, expected in model.export("deap").items():
        ax = plot_formula((model, name))
        ax.figure.canvas.draw()
        assert len(ax.texts) == len(expected) == len(ax.lines) + 1
        labels += "".join(text.get_text() for text in ax.texts)
    assert NAMES[0] in labels


def test_highlighted_positions_take_a_second_colour():
    ax = plot_formula(tree("sub(sin(x), 2.5)"), highlight=range(1, 3))
    assert [text.get_text() for text in ax.texts] == ["−", "sin", "x", "2.5"]
    a, b, c, d = (text.get_bbox_patch().get_edgecolor() for text in ax.texts)
    assert a == d != b == c
    assert ax.texts[1].get_position()[0] < ax.texts[3].get_position()[0]


@pytest.mark.parametrize("height", [0, 2, 5])
def test_nodes_stay_full_size_inside_the_figure_and_apart(height):
    text = "a_rather_long_name"
    for _ in range(height):
        text = f"max({text}, sqrt({text}))"
    ax = plot_formula(tree(text))
    ax.figure.canvas.draw()
    boxes = [label.get_bbox_patch().get_window_extent() for label in ax.texts]
    assert not any(a.overlaps(b) for a, b in itertools.combinations(boxes, 2))
    assert all(ax.figure.bbox.contains(*corner) for box in boxes for corner in box.corners())
    assert min(label.get_fontsize() for label in ax.texts) >= 8


@pytest.fixture(scope="module", params=TASKS)
def equation(request):
    X = pd.DataFrame(np.random.default_rng(0).normal(size=(300, 3)), columns=NAMES)
    y = target(request.param, X.iloc[:, 0].abs() + X.iloc[:, 1] + (X.iloc[:, 2] > 0))
    y = np.char.add(NAMES[0], y) if "classes" in request.param else y
    return quick(request.param).fit(X, pd.Series(y, name=NAMES[0])), X


def test_the_effects_add_up_to_the_equation(equation):
    model, X = equation
    figure, features = plot_effects(model, X), model.transform(X).T
    figure.canvas.draw()
    total = sum(
        np.array([np.interp(values, *line.get_data()) for line in ax.lines])
        for ax, values in zip(figure.axes, features, strict=False)
    )
    expected = model._values(X)
    np.testing.assert_allclose(total.T, expected - expected.mean(axis=0), atol=1e-9)


@pytest.mark.parametrize("rows", [1, 50])
def test_an_explanation_ends_at_the_rows_value(equation, rows):
    model, X = equation[0], equation[1][:rows]
    ax = plot_explanation(model, X, rows - 1)
    ax.figure.canvas.draw()
    start, end = (line.get_xdata()[0] for line in ax.lines)
    assert start + sum(bar.get_width() for bar in ax.patches) == pytest.approx(end)
    if (parts := model.explain(X)).columns.nlevels > 1:
        second, first = np.sort(model.decision_function(X)[-1])[-2:]
        assert end == pytest.approx(first - second)
    else:
        assert end == pytest.approx(parts.iloc[-1].sum())
        assert start == pytest.approx(parts.sum(axis=1).mean() if rows > 1 else parts.iloc[0, 0])


def test_an_explanation_shows_where_the_bounds_held_a_far_row():
    X = pd.DataFrame({"a": np.linspace(0, 1, 90)})
    model = quick("number").fit(X, 10 * X.a)
    ax = plot_explanation(model, 100 * X, -1)
    assert [label.get_text() for label in ax.get_yticklabels()][1:3] == ["a = 100", "bounds"]
    assert ax.lines[1].get_xdata()[0] == pytest.approx(model.predict(100 * X)[-1])


def test_another_class_can_be_explained():
    X = pd.DataFrame({"a": np.linspace(0, 1, 90)})
    model = quick("three classes").fit(X, target("three classes", X.a))
    assert plot_explanation(model, X, 0, "top").get_xlabel() == "log-odds of top against low"
    with pytest.raises(ValueError, match="one of the classes"):
        plot_explanation(model, X, 0, "tip")
    with pytest.raises(TypeError, match="no equation"):
        plot_effects(CoevolutionTransformer(generations=0).fit(X, X.a > 0.5), X)


@pytest.mark.parametrize("task", TASKS)
def test_an_intercept_alone_is_drawn(task):
    X = np.ones((30, 2))
    model = quick(task).fit(X, target(task, np.arange(30)))
    for ax in plot_effects(model, X).axes[0], plot_importances(model):
        assert "No formula" in ax.texts[0].get_text()
    assert not plot_explanation(model, X).patches


def test_mistakes_are_named(model):
    with pytest.raises(ValueError, match="no formula 'x'; it has feature_1"):
        plot_formula((model, "x"))
    with pytest.raises(ValueError, match=r"highlight has \[2\]"):
        plot_formula(tree("sin(x)"), highlight=[2])
    with pytest.raises(NotFittedError):
        plot_progress(EvoFeatClassifier())
