"""A fitted classifier's part of a model file.

Kernels do not check positions, so everything read back is checked here first.
"""

from typing import Any

import numpy as np

from evofeat.ensemble.calibration import Calibration
from evofeat.ensemble.committee import Committee
from evofeat.ensemble.estimator import ADDITIONS, Checkpoint, EvoFeatClassifier
from evofeat.ensemble.learners import VARIANTS, Fitted
from evofeat.ensemble.population import Genomes
from evofeat.formulas.expression import from_json, to_json
from evofeat.formulas.forest import NAMES, Forest
from evofeat.formulas.terminals import Terminals
from evofeat.kernels.prefix import ARITY, COLUMN, CONSTANT, KIND, MAX_HEIGHT
from evofeat.kernels.random_tree import Tree
from evofeat.kernels.vectors import padded
from evofeat.tables.inputs import Input

Arrays = dict[str, np.ndarray]


def pack(model: EvoFeatClassifier, description: dict[str, Any]) -> Arrays:
    """Add to `description`, and return the arrays."""
    terminals, committee, checkpoint = model._terminals, model._committee, model._checkpoint
    classes = [c.item() if isinstance(c, np.generic) else c for c in model.classes_.tolist()]
    if not all(isinstance(label, str | int | float) for label in classes):
        raise TypeError("Only text, numbers and booleans can be saved as class labels")
    description |= {
        "classes": classes,
        "class_dtype": model.classes_.dtype.str,
        "operators": NAMES,
        "terminals": [to_json(expression, vars) for expression in terminals.expressions],
        "seed": checkpoint.seed,
        "seed_terminals": checkpoint.seeds,
    }
    arrays = {"centre": terminals.centre, "scale": terminals.scale, "seen": checkpoint.seen}
    arrays |= {"picks": committee.picks, "archive/picks": checkpoint.picks}
    if committee.calibration:
        arrays["calibration"] = np.hstack(committee.calibration)
    groups = {
        "members": committee.genomes,
        "population": checkpoint.population,
        "archive": checkpoint.archive,
    }
    for group, genomes in groups.items():
        arrays |= {
            f"{group}/nodes": genomes.trees.nodes,
            f"{group}/offsets": genomes.trees.offsets,
            f"{group}/learner": genomes.learner,
            f"{group}/seed": genomes.seed,
        }
    for i, (scaling, learner) in enumerate(committee.fitted):
        parts = learner._asdict() if isinstance(learner, Tree) else {"coef": learner}
        arrays |= {f"member{i}/{name}": part for name, part in parts.items()}
        arrays[f"member{i}/scaling"] = scaling
    return arrays


def upgrade_format_1(description: dict[str, Any], arrays: Arrays) -> None:
    """In format 1 the ensemble is the archive, and no step is added to the paper's."""
    description["parameters"] |= dict.fromkeys(ADDITIONS)
    for part in ("nodes", "offsets", "learner", "seed"):
        arrays[f"archive/{part}"] = arrays[f"members/{part}"]
    arrays["archive/picks"] = arrays["picks"]


def unpack(model: EvoFeatClassifier, description: dict[str, Any], arrays: Arrays) -> None:
    def array(name: str, dtype: str, *shape: int) -> np.ndarray:
        """The array of that name, with -1 for any length."""
        found = arrays[name]
        _require(len(shape) == found.ndim and found.dtype == dtype, name)
        _require(all(want in (-1, got) for want, got in zip(shape, found.shape, strict=True)), name)
        return np.ascontiguousarray(found)

    expressions = [from_json(item, Input.from_json) for item in description["terminals"]]
    count, classes = len(expressions), len(description["classes"])
    kinds = np.full(256, -1)  # the file's numbering of operators, in today's
    kinds[: len(description["operators"])] = [NAMES.index(op) for op in description["operators"]]
    kinds[[COLUMN, CONSTANT]] = COLUMN, CONSTANT

    def genomes(group: str) -> Genomes:
        nodes, learner = array(f"{group}/nodes", "i8", -1), array(f"{group}/learner", "i8", -1)
        _require(np.all(kinds[nodes & KIND] >= 0), f"{group}/nodes")
        trees = Forest(nodes & ~KIND | kinds[nodes & KIND], array(f"{group}/offsets", "i8", -1))
        _require(len(learner) and len(trees) and len(trees) % len(learner) == 0, group)
        _require(_well_formed(trees, count) and np.isin(learner, range(len(VARIANTS))).all(), group)
        return Genomes(trees, learner, array(f"{group}/seed", "u8", len(learner)))

    members, population, archive = map(genomes, ("members", "population", "archive"))
    _require(members.n_features == population.n_features == archive.n_features, "population")
    _require(classes >= 2, "classes")
    width = padded(members.n_features + 1)

    def fitted(name: str) -> Fitted:
        scaling = array(f"{name}/scaling", "f4", 2, width)
        if f"{name}/coef" in arrays:
            return Fitted(
                scaling, array(f"{name}/coef", "f4", classes if classes > 2 else 1, width)
            )
        feature = array(f"{name}/feature", "i8", -1)
        nodes, leaves = len(feature), array(f"{name}/leaves", "f4", -1, classes)
        child = array(f"{name}/child", "i8", nodes)
        to_leaf = (child >= 0) & (child < len(leaves))
        downwards = (child > np.arange(nodes)) & (child < nodes - 1) & (feature < width)
        _require(nodes and np.where(feature < 0, to_leaf, downwards).all(), name)
        return Fitted(
            scaling, Tree(feature, array(f"{name}/threshold", "f4", nodes), child, leaves)
        )

    model.classes_ = np.array(description["classes"], description["class_dtype"])
    model._terminals = Terminals(
        expressions, array("centre", "f8", count), array("scale", "f8", count)
    )
    learners = [fitted(f"member{i}") for i in range(len(members))]
    calibration = None
    if "calibration" in arrays:
        floor, power, *bias = array("calibration", "f8", 2 + classes).tolist()
        calibration = Calibration(floor, power, np.array(bias))
    picks = array("picks", "i8", len(members))
    model._committee = Committee(members, picks, learners, classes, calibration)
    model._checkpoint = Checkpoint(
        description["seed"],
        population,
        archive,
        array("archive/picks", "i8", len(archive)),
        array("seen", "u8", -1),
        description["seed_terminals"],
    )
    if model.cv is None:  # a splitter, which a file cannot hold
        model.cv = 5


def _require(condition: Any, name: str) -> None:
    if not condition:
        raise ValueError(f"{name} is inconsistent")


def _well_formed(trees: Forest, terminals: int) -> bool:
    """Whether each tree is complete, not too high, and refers to terminals that exist."""
    if trees.offsets[0] or trees.offsets[-1] != len(trees.nodes) or trees.sizes.min() < 1:
        return False
    arities = ARITY[trees.nodes & KIND].tolist()
    for start, end in zip(trees.offsets[:-1].tolist(), trees.offsets[1:].tolist(), strict=True):
        depths = [0]  # of the nodes still to come
        for arity in arities[start:end]:
            if not depths or depths[-1] > MAX_HEIGHT:
                return False
            depths += [depths.pop() + 1] * arity
        if depths:
            return False
    return all(0 <= column < terminals for column in trees.columns())
