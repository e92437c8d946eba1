import itertools

import numpy as np
import pandas as pd
import pytest
from deap import gp
from matplotlib import pyplot as plt
from matplotlib.figure import Figure
from sklearn.exceptions import NotFittedError

from evofeat import CoevolutionTransformer, EvoFeatClassifier
from evofeat.formulas.primitive_trees import primitive_set
from evofeat.plots import plot_formula, plot_importances, plot_progress

pytestmark = pytest.mark.filterwarnings("ignore:Glyph")  # where no CJK font is installed
NAMES = [r"$\nope$", "<b>温度", 'it\'s "x"']


@pytest.fixture(autouse=True)
def close_figures():
    yield
    plt.close("all")


@pytest.fixture(scope="module", params=[EvoFeatClassifier, CoevolutionTransformer])
def model(request):
    X = pd.DataFrame(np.random.default_rng(0).normal(size=(80, 3)), columns=NAMES)
    search = request.param(generations=3, population_size=20, random_state=0)
    return search.fit(X, X.sum(axis=1) > 0)


def tree(text):
    return gp.PrimitiveTree.from_string(text, primitive_set(["x", "a_rather_long_name"]))


def test_progress_draws_the_history_and_calls_it_optimistic(model):
    ax = Figure().subplots()
    assert plot_progress(model, ax) is ax
    scores = model.history_.filter(["archive_loss", "best_fitness"]).squeeze()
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


def test_mistakes_are_named(model):
    with pytest.raises(ValueError, match="no formula 'x'; it has feature_1"):
        plot_formula((model, "x"))
    with pytest.raises(ValueError, match=r"highlight has \[2\]"):
        plot_formula(tree("sin(x)"), highlight=[2])
    with pytest.raises(NotFittedError):
        plot_progress(EvoFeatClassifier())
