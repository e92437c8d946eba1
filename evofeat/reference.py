"""EvoFeat's Algorithm 1 in plain DEAP and scikit-learn: a slow twin of `paper()`, to be changed."""

import random
from contextlib import ExitStack
from dataclasses import dataclass
from threading import Lock
from types import SimpleNamespace
from typing import Any, Self

import numpy as np
from deap import base, gp, tools
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold
from sklearn.preprocessing import StandardScaler, normalize
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils import check_scalar, compute_sample_weight, validation

BINARY: dict[str, Any] = {"add": np.add, "sub": np.subtract, "mul": np.multiply}
BINARY |= {"aq": lambda a, b: a / np.hypot(1, b), "max": np.maximum, "min": np.minimum}
UNARY = {"sqrt": lambda a: np.sqrt(np.abs(a)), "sin": np.sin, "cos": np.cos, "neg": np.negative}
CROSSOVER_RATE, MUTATION_RATE, MIXED_MATING, TEMPERATURE, MAX_HEIGHT = 0.8, 0.05, 0.25, 0.05, 8
RANDOM_LOCK = Lock()  # DEAP draws from the global `random`, so fits take turns and put it back
Individual = SimpleNamespace  # formula `trees` and a `learner`, to which `evaluate` adds scores


def evolve(toolbox: base.Toolbox, size: int, generations: int) -> list[Individual]:
    """Return the archive. The numbers in comments are the lines of the paper's pseudocode."""
    population = [toolbox.evaluate(toolbox.individual()) for _ in range(size)]  # 1-3: random start
    archive = toolbox.archive(population)  # 4-5: choose the first ensemble
    seen = {frozenset(map(str, individual.trees)) for individual in population}
    for _ in range(generations):  # 6-7, 32
        children: list[Individual] = []  # 8
        while len(children) < size:  # 9
            parents = toolbox.select(population)  # 10-16: by their loss on each row
            for child in toolbox.vary(parents, archive):  # 17-26: crossover and mutation
                if (formulas := frozenset(map(str, child.trees))) not in seen:
                    seen.add(formulas)
                    children.append(child)  # 27
        population = [toolbox.evaluate(child) for child in children[:size]]  # 28-30: cross-validate
        archive = toolbox.archive(population + archive)  # 31: old members compete again
    return archive  # 33


def primitive_set(n_columns: int) -> gp.PrimitiveSet:
    pset = gp.PrimitiveSet("feature", n_columns, prefix="x")
    for name, function in (BINARY | UNARY).items():
        pset.addPrimitive(function, 2 if name in BINARY else 1, name)
    pset.addTerminal(0.0, "constant")  # a place for one, which `draw_leaves` fills
    return pset


def random_individual(pset: gp.PrimitiveSet, n_features: int) -> Individual:
    trees = [draw_leaves(pset, gp.genHalfAndHalf(pset, 1, 2), []) for _ in range(n_features)]
    return Individual(trees=trees, learner=random.choice(["tree", "linear"]))


def draw_leaves(pset: gp.PrimitiveSet, nodes: list, archive: list[Individual]) -> gp.PrimitiveTree:
    """Redraw the leaves. A terminal weighs 1, plus the importance of each use in the archive."""
    pool = [(terminal, 1.0) for terminal in pset.terminals[object]]
    for member in archive:
        for tree, importance in zip(member.trees, member.importance, strict=True):
            pool += [(node, importance) for node in tree if node.arity == 0]
    for i in [i for i, node in enumerate(nodes) if node.arity == 0]:
        nodes[i] = random.choices(*zip(*pool, strict=True))[0]
        if nodes[i].name not in pset.arguments:  # DEAP's ephemerals would fill a global cache
            nodes[i] = gp.Terminal(random.choice([-1.0, 0.0, 1.0]), False, object)
    return gp.PrimitiveTree(nodes)


def select(population: list[Individual]) -> list[Individual]:
    """Two parents by ε-lexicase, which compares only individuals that have the same learner."""
    groups = [[one for one in population if one.learner == name] for name in ("tree", "linear")]
    groups = [group for group in random.sample(groups, len(groups)) if group]  # 10, 15
    sources = groups[0], groups[-1] if random.random() < MIXED_MATING else groups[0]  # 11, 14
    return [tools.selAutomaticEpsilonLexicase(group, 1)[0] for group in sources]  # 12-13, 16


def vary(pset: gp.PrimitiveSet, parents: list[Individual], archive: list) -> list[Individual]:
    """Two children, by self-competitive crossover and guided mutation."""
    children = [Individual(trees=list(one.trees), learner=one.learner) for one in parents]
    odds = [np.exp(parent.importance / TEMPERATURE) for parent in parents]
    slots = range(len(parents[0].trees))

    def graft(branch: list, child: Individual, slot: int, first_node: int) -> None:
        tree = gp.PrimitiveTree(child.trees[slot])  # a copy: the parent keeps its tree
        tree[tree.searchSubtree(random.randrange(first_node, len(tree)))] = branch
        child.trees[slot] = random.choice(parents).trees[slot] if tree.height > MAX_HEIGHT else tree

    for _ in slots:  # 17, 23
        if random.random() < CROSSOVER_RATE:  # 18
            for taker, giver in (0, 1), (1, 0):  # 19-22: from a strong tree into a weak one
                weak = random.choices(slots, 1 / odds[taker])[0]
                strong = random.choices(children[giver].trees, odds[giver])[0]
                if len(strong) > 1 and len(children[taker].trees[weak]) > 1:  # roots stay put
                    branch = strong[strong.searchSubtree(random.randrange(1, len(strong)))]
                    graft(branch, children[taker], weak, first_node=1)
        for child in [child for child in children if random.random() < MUTATION_RATE]:  # 24
            branch = draw_leaves(pset, gp.genFull(pset, 0, 2), archive)
            graft(branch, child, random.choice(slots), first_node=0)  # 25-26
    return children


def construct(pset: gp.PrimitiveSet, one: Individual, X: np.ndarray) -> np.ndarray:
    Z = np.column_stack([gp.compile(tree, pset)(*X.T) + np.zeros(len(X)) for tree in one.trees])
    Z = np.where(np.isfinite(Z), Z, 0).clip(-1e15, 1e15).round(9)  # rounding noise is no feature
    one.scaler = one.scaler if hasattr(one, "scaler") else StandardScaler().fit(Z)
    return one.scaler.transform(Z)  # fitted once, on the training rows, which come first


def train(learner: str, Z: np.ndarray, y: np.ndarray) -> tuple[list, np.ndarray]:
    """A random tree, or logistic regressions of each class against the rest; and importances."""
    weight, seed = compute_sample_weight("balanced", y), random.getrandbits(32)
    if learner == "tree":
        tree = DecisionTreeClassifier(splitter="random", random_state=seed).fit(Z, y, weight)
        return [tree], tree.feature_importances_
    tasks = [(y == label, np.where(y == label, weight, 1)) for label in np.unique(y)]
    tasks = tasks if len(tasks) > 2 else [(y, weight)]  # two classes need one model
    models = [LogisticRegression(solver="liblinear", random_state=seed).fit(Z, *t) for t in tasks]
    return models, np.abs([model.coef_[0] for model in models]).max(axis=0)


def probabilities(models: list, Z: np.ndarray) -> np.ndarray:
    proba = np.hstack([model.predict_proba(Z) for model in models])  # (rest, class) for each
    return proba if len(models) == 1 else normalize(proba[:, 1::2] + 1e-15, "l1")


def evaluate(pset: gp.PrimitiveSet, X: Any, y: Any, seed: int, one: Individual) -> Individual:
    Z, truth = construct(pset, one, X), np.eye(y.max() + 1)[y]
    proba, importance = np.zeros_like(truth), np.full(len(one.trees), 1e-30)
    for rows, held_out in StratifiedKFold(5, shuffle=True, random_state=seed).split(X, y):
        models, fold_importance = train(one.learner, Z[rows], y[rows])
        proba[held_out] = probabilities(models, Z[held_out])
        importance = np.maximum(importance, fold_importance)
    losses = -np.log(proba[truth == 1].clip(1e-15))
    one.fitness = SimpleNamespace(values=losses, weights=-np.ones(len(y)))  # as DEAP reads them
    one.importance = importance / importance.sum()  # the paper's θ
    one.residuals = (proba - truth) * np.sqrt(compute_sample_weight("balanced", y))[:, None]
    return one


def update_archive(candidates: list[Individual]) -> list[Individual]:
    """Greedy ensemble selection in 20 random bags. A member's `weight` is its number of picks."""

    def brier(picks: list[int]) -> float:
        return np.square(np.mean([candidates[i].residuals for i in picks], axis=0)).sum()

    ranked, chosen = sorted(range(len(candidates)), key=lambda i: brier([i])), []
    for _ in range(20):
        bag = [i for i in ranked if random.random() < 0.25] or [random.choice(ranked)]
        picks = bag[:5]
        while len(picks) < 100:
            best = min(([*picks, i] for i in random.sample(bag, len(bag) // 2 or 1)), key=brier)
            if brier(best) >= brier(picks) * (1 - 1e-6):
                break
            picks = best
        chosen += picks
    return [Individual(**vars(candidates[i]) | {"weight": chosen.count(i)}) for i in set(chosen)]


@dataclass(eq=False, repr=False)
class ReferenceEvoFeat(ClassifierMixin, BaseEstimator):
    """The search as a classifier of numeric tables; see docs/reference.md."""

    population_size: int = 200
    generations: int = 30
    random_state: int | None = None
    n_features: int = 30

    def fit(self, X: Any, y: Any) -> Self:
        X, y = validation.validate_data(self, X, y, dtype=float)
        self.classes_, y, counts = np.unique(y, return_inverse=True, return_counts=True)
        if len(counts) < 2 or counts.min() < 2:
            raise ValueError("y must hold more than one class, with at least two rows of each.")
        for name, least in ("population_size", 1), ("generations", 0), ("n_features", 1):
            check_scalar(getattr(self, name), name, (int, np.integer), min_val=least)
        self.scaler_ = StandardScaler()
        X, pset, toolbox = self.scaler_.fit_transform(X), primitive_set(X.shape[1]), base.Toolbox()
        with RANDOM_LOCK, ExitStack() as afterwards:
            afterwards.callback(random.setstate, random.getstate())
            random.seed(np.random.default_rng(self.random_state).bytes(8))
            toolbox.register("individual", random_individual, pset, self.n_features)
            toolbox.register("select", select)
            toolbox.register("vary", vary, pset)
            toolbox.register("evaluate", evaluate, pset, X, y, random.getrandbits(32))
            toolbox.register("archive", update_archive)
            self.archive_ = evolve(toolbox, self.population_size, self.generations)
            for one in self.archive_:  # refit on all rows
                one.models, _ = train(one.learner, construct(pset, one, X), y)
        return self

    def predict_proba(self, X: Any) -> np.ndarray:
        validation.check_is_fitted(self, "archive_")
        X = self.scaler_.transform(validation.validate_data(self, X, dtype=float, reset=False))
        pset = primitive_set(X.shape[1])
        votes = [probabilities(one.models, construct(pset, one, X)) for one in self.archive_]
        return np.average(votes, axis=0, weights=[one.weight for one in self.archive_])

    def predict(self, X: Any) -> np.ndarray:
        return np.take(indices=self.predict_proba(X).argmax(axis=1), a=self.classes_)
