"""Pictures of a search and its formulas. Each function draws on `ax` and returns it.

Needs matplotlib, so `import evofeat` leaves this module out.
"""

import textwrap
import unicodedata
from collections.abc import Collection, Sequence
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from matplotlib.font_manager import get_font_names
from matplotlib.ticker import MaxNLocator
from sklearn.utils.validation import check_is_fitted

# Okabe and Ito's colours, which stay distinct under the common kinds of colour blindness.
PALETTE = {
    "blue": "#0072B2",
    "vermilion": "#D55E00",
    "green": "#009E73",
    "orange": "#E69F00",
    "purple": "#CC79A7",
    "sky": "#56B4E9",
    "yellow": "#F0E442",
    "black": "#000000",
    "grey": "#7F7F7F",
}
_CURVES = {"archive_loss": "loss of the archive", "best_fitness": "best fitness"}
_SYMBOLS = {"add": "+", "sub": "−", "mul": "×", "div": "÷", "lt": "<", "gt": ">", "eq": "="}
_WIDE_SCRIPT_FONTS = ("Noto Sans CJK JP", "Microsoft YaHei", "Malgun Gothic", "Arial Unicode MS")
_BLUE, _VERMILION = ("#DCECF7", "#0072B2"), ("#FBD9BF", "#D55E00")  # fill and outline
_FONT = 10  # points
_PAGE = (9 * 72, np.inf)  # the room, in points, for a tree that gets a figure of its own


def plot_progress(model: Any, ax: Axes | None = None) -> Axes:
    """The score that guided a fitted model's search, by generation."""
    check_is_fitted(model)
    history = model.history_
    column = next(name for name in _CURVES if name in history)
    ax = ax or plt.subplots(figsize=(6.5, 3.2), layout="constrained")[1]
    ax.plot(history["generation"], history[column], marker="o", markersize=3)
    ax.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    ax.set(xlabel="generation", ylabel=_CURVES[column])
    ax.set_title("The search's own score: optimistic about new rows")
    return ax


def plot_importances(model: Any, ax: Axes | None = None) -> Axes:
    """A bar for each row of `formulas_`. A formula over three lines long is cut short with "…"."""
    check_is_fitted(model)
    formulas = model.formulas_
    labels = [_wrap(f"{name}: {text}", 56, 3) for name, text in formulas["formula"].items()]
    lines = np.array([label.count("\n") + 1.7 for label in labels])
    if ax is None:
        ax = plt.subplots(figsize=(8, 1 + 0.16 * lines.sum()), layout="constrained")[1]
    heights = np.cumsum(lines) - lines / 2
    ax.barh(heights, formulas["importance"], height=1.1)
    ax.set_yticks(heights, labels, fontsize=9, **_plain_text())
    ax.set(xlabel="importance in the search", ylim=(max(lines.sum(), 1), 0))
    ax.grid(False, axis="y")
    return ax


def plot_formula(tree: Any, ax: Axes | None = None, highlight: Collection[int] = ()) -> Axes:
    """Draw a DEAP `PrimitiveTree`, or the formula of a pair such as `(model, "feature_1")`.

    Nodes at the `highlight` positions, counted in prefix order, take a second colour. The root is
    at the top, or at the left if the tree is too wide to be read that way.
    """
    if isinstance(tree, tuple):
        model, name = tree
        trees = model.export("deap")
        if name not in trees:
            raise ValueError(f"The model has no formula {name!r}; it has {', '.join(trees)}")
        tree = trees[name]
    labels, parents = [_label(node) for node in tree], _parents(tree)
    if outside := [at for at in highlight if not 0 <= at < len(labels)]:
        raise ValueError(f"highlight has {outside}, but the tree has {len(labels)} nodes")

    boxes = np.array([_box(label) for label in labels])
    room = np.array(_PAGE) if ax is None else np.array(ax.bbox.size) * 72 / ax.figure.dpi
    layouts = [_layout(boxes, parents, across) for across in (0, 1)]
    upright, sideways = (min(1, *(room / extent)) for _, extent in layouts)
    across = int(upright < 0.8 * sideways)
    centres, extent = layouts[across]
    if ax is None:
        room = extent + 6
        ax = plt.subplots(figsize=tuple((room + 6) / 72), layout="constrained")[1]
    scale = min(1, *(room / extent))

    for child, parent in enumerate(parents[1:], 1):
        edge = centres[[parent, child]]
        if across:  # ends at the child's left side, to stay clear of its neighbours
            edge[1, 0] -= boxes[child, 0] / 2 - _FONT
        ax.plot(*edge.T, color="#7F7F7F", linewidth=1, zorder=1)
    font = {"fontsize": _FONT * scale, "ha": "center", "va": "center", **_plain_text()}
    for at, (label, (x, y)) in enumerate(zip(labels, centres, strict=True)):
        fill, outline = _VERMILION if at in highlight else _BLUE
        fill = fill if tree[at].arity or at in highlight else "white"
        box = {"boxstyle": "round,pad=0.3", "facecolor": fill, "edgecolor": outline}
        ax.text(x, y, label, bbox=box, color="black", **font)
    spare = np.minimum(room / scale - extent, extent) / 2  # a small tree spreads out, within reason
    ax.set(xlim=(-spare[0] / 2, extent[0] + spare[0] / 2), ylim=(extent[1] + spare[1] / 2, 0))
    ax.set_axis_off()
    return ax


def _plain_text() -> dict[str, Any]:
    """Text options under which a user's names are never maths, and find a font if there is one."""
    installed = set(get_font_names())
    fallbacks = [name for name in _WIDE_SCRIPT_FONTS if name in installed]
    return {"parse_math": False, "usetex": False, "family": plt.rcParams["font.family"] + fallbacks}


def _wrap(text: str, width: int, lines: int) -> str:
    return textwrap.fill(text, width, max_lines=lines, placeholder=" …", break_on_hyphens=False)


def _label(node: Any) -> str:
    if node.arity:
        return _SYMBOLS.get(node.name, node.name)
    if isinstance(node.value, float):  # a model's constants are already short, and stay exact
        short = f"{node.value:.15g}"
        return short if len(short) <= 14 else f"{node.value:.4g}"
    return _wrap(str(node.value), 32, 4)


def _parents(tree: Sequence[Any]) -> list[int]:
    parents, vacancies = [], [-1]
    for at, node in enumerate(tree):
        parents.append(vacancies.pop())
        vacancies += [at] * node.arity
    return parents


def _box(label: str) -> tuple[float, float]:
    """About the width and height, in points, that a node needs with its margin."""
    lines = label.split("\n")
    ems = max(sum(map(_ems, line)) for line in lines)
    return (ems + 1.4) * _FONT, (1.25 * len(lines) + 0.9) * _FONT


def _ems(letter: str) -> float:
    if unicodedata.east_asian_width(letter) in "WF":
        return 1.15
    return 0.85 if letter.isupper() or letter in "mw=<>+%" else 0.58


def _layout(boxes: np.ndarray, parents: list[int], across: int) -> tuple[np.ndarray, np.ndarray]:
    """Centres and overall extent, with siblings side by side along axis `across`."""
    nodes, along = range(1, len(parents)), 1 - across
    below = np.zeros(len(parents))  # the breadth of each node's children together
    for at in reversed(nodes):
        below[parents[at]] += max(below[at], boxes[at, across])
    breadth = np.maximum(below, boxes[:, across])

    centres = boxes / 2
    centres[0, across] = breadth[0] / 2
    used = np.zeros(len(parents))
    for at in nodes:
        parent = parents[at]
        start = centres[parent, across] - below[parent] / 2 + used[parent]
        centres[at, across] = start + breadth[at] / 2
        centres[at, along] += centres[parent, along] + boxes[parent, along] / 2 + 1.4 * _FONT
        used[parent] += breadth[at]
    for at in reversed(range(len(parents))):
        if children := [child for child in nodes if parents[child] == at]:
            centres[at, across] = centres[children, across].mean()
    return centres, (centres + boxes / 2).max(axis=0)
