"""EvoFeat as a scikit-learn estimator."""

import itertools
import math
import time
from collections import deque
from collections.abc import Sequence
from functools import partial
from numbers import Integral
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from sklearn.base import ClassifierMixin
from sklearn.utils import check_scalar

from evofeat.base import (
    FormulaEstimator,
    check_budget,
    check_rate,
    check_search_parameters,
    draw_seed,
    inputs_of,
    is_list,
    progress,
)
from evofeat.ensemble.archive import Archive
from evofeat.ensemble.building import EnsembleBuilder
from evofeat.ensemble.fitness import Evaluator
from evofeat.ensemble.fitted import FittedEnsemble
from evofeat.ensemble.learners import FAMILIES
from evofeat.ensemble.packing import pack, unpack, upgrade_format_1
from evofeat.ensemble.problem import Problem
from evofeat.ensemble.ranking import top_formulas
from evofeat.ensemble.search import Checkpoint, Generation, evolve
from evofeat.ensemble.training import TrainingSet
from evofeat.ensemble.variation import Settings
from evofeat.formulas.pairs import best_pairs
from evofeat.formulas.parse import parse
from evofeat.formulas.terminals import Terminals
from evofeat.kernels.gp.prefix import MAX_HEIGHT
from evofeat.kernels.threads import Workers
from evofeat.saving import Arrays, Description, pack_classes, saveable, unpack_classes
from evofeat.tables.schema import Schema, check_size, find_inputs
from evofeat.tables.table import Table
from evofeat.tables.target import Target, class_target

PAPER_OPERATORS = ("add", "sub", "mul", "aq", "max", "min", "sqrt", "sin", "cos", "neg")
#: The steps that the paper lacks. None switches one off.
ADDITIONS = ("n_pairs", "n_finalists", "calibration", "cleaning")
_PAPER: dict[str, Any] = {
    **dict.fromkeys(ADDITIONS),
    "population_size": 200,
    "generations": 30,
    "n_features": 30,
    "learners": FAMILIES,
    "operators": PAPER_OPERATORS,
    "lexicase": True,
    "self_competitive": True,
    "crossover_rate": 0.8,
    "mutation_rate": 0.05,
    "max_height": 8,
    "cv": 5,
    "class_weight": "balanced",
    "max_samples": None,
}
MAX_POPULATION = 5000  # the archive's work and memory grow with its square
FORMULA_ROWS = 2000  # on which formulas are compared and simplified


class _Setup(NamedTuple):
    data: TrainingSet
    schema: Schema
    terminals: Terminals
    n_seed_formulas: int
    seed: int


@saveable
class EvoFeatClassifier(ClassifierMixin, FormulaEstimator):
    """Evolves sets of formulas for simple learners, and predicts with an ensemble of the best.

    Parameters
    ----------
    population_size : int
        Individuals in each generation.
    generations : int
        Generations after the first, random one.
    n_features : int
        Formula trees in each individual.
    learners : sequence of "tree" and "linear"
        The base learners: a random decision tree and logistic regression.
    operators : sequence of str
        Any of add, sub, mul, aq, div, max, min, lt, gt, eq, neg, abs, square, sqrt, log, sin, cos.
    seed_formulas : sequence of str or None
        Formulas in the table's own names and units, such as ``"weight / height**2"``. They start
        in every individual, and the search may build on them.
    lexicase : bool
        Choose parents by ε-lexicase on the rows' losses; otherwise uniformly.
    self_competitive : bool
        Copy material from important features to unimportant ones; otherwise between any.
    crossover_rate, mutation_rate : float
        Chances in each of a pair's `n_features` rounds of variation.
    max_height : int
        Of a formula tree, from 2 to 12.
    cv : int, splitter or list of splits
        The search's inner folds. An integer stratifies, and respects `groups` if given.
    n_pairs : int or None
        Pairs of columns, found by a screen of all pairs, whose products start in the population.
    n_finalists : int or None
        Feature sets that stacking tries, beside plain columns, under learners of several
        strengths. With None the search's archive is the ensemble.
    calibration : "logistic" or None
        Correct the ensemble's probabilities, on its out-of-fold predictions. If its score could be
        luck, nested cross-validation moves them towards the class shares.
    cleaning : "auto" or None
        Mend wild cells, merge the copies that oversampling made, and hold new rows to the range
        of the training rows.
    class_weight : None, "balanced" or dict
        With None, probabilities reflect the class frequencies.
    n_formulas : int
        How many formulas, at most, `formulas_` and `transform` offer.
    max_samples : "auto", int or None
        Beyond this many rows, search on a stratified sample and refit on all rows. "auto" is
        10,000, or fewer with over ten classes; None never samples.
    max_time : float or None
        Seconds after which `fit` settles for the last finished generation.
    warm_start : bool
        Continue the last search up to `generations` in all.
    n_jobs : int or None
        Threads. The results do not depend on it.
    random_state : int, RandomState, Generator or None
    verbose : int
        1 shows a progress bar.

    Attributes
    ----------
    classes_ : ndarray of shape (classes,)
    formulas_ : DataFrame
        The top features: formula, importance and size.
    history_ : DataFrame
        One row for each generation. Its losses guided the search, so they do not estimate
        performance on new rows.
    """

    _terminals: Terminals
    _ensemble: FittedEnsemble
    _checkpoint: Checkpoint

    def __init__(
        self,
        *,
        population_size: int = 150,
        generations: int = 20,
        n_features: int = 30,
        learners: Sequence[str] = FAMILIES,
        operators: Sequence[str] = PAPER_OPERATORS,
        seed_formulas: Sequence[str] | None = None,
        lexicase: bool = True,
        self_competitive: bool = True,
        crossover_rate: float = 0.8,
        mutation_rate: float = 0.05,
        max_height: int = 5,
        cv: Any = 3,
        n_pairs: int | None = 100,
        n_finalists: int | None = 24,
        calibration: str | None = "logistic",
        cleaning: str | None = "auto",
        class_weight: str | dict[Any, float] | None = None,
        n_formulas: int = 10,
        max_samples: int | str | None = "auto",
        max_time: float | None = None,
        warm_start: bool = False,
        n_jobs: int | None = None,
        random_state: Any = None,
        verbose: int = 0,
    ) -> None:
        self.population_size = population_size
        self.generations = generations
        self.n_features = n_features
        self.learners = learners
        self.operators = operators
        self.seed_formulas = seed_formulas
        self.lexicase = lexicase
        self.self_competitive = self_competitive
        self.crossover_rate = crossover_rate
        self.mutation_rate = mutation_rate
        self.max_height = max_height
        self.cv = cv
        self.n_pairs = n_pairs
        self.n_finalists = n_finalists
        self.calibration = calibration
        self.cleaning = cleaning
        self.class_weight = class_weight
        self.n_formulas = n_formulas
        self.max_samples = max_samples
        self.max_time = max_time
        self.warm_start = warm_start
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.verbose = verbose

    @classmethod
    def paper(cls, **overrides: Any) -> Self:
        """The configuration that the paper's authors published, with any parameter overridden."""
        return cls(**_PAPER | overrides)

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        """Search for features, choose an ensemble, and refit its members on all rows.

        X is a DataFrame with columns of any type, or an array. Only the ratios of `sample_weight`
        matter. Rows with the same value in `groups` stay in one inner fold. After Ctrl-C the
        model holds the last finished generation.
        """
        self._check_parameters()
        deadline = time.monotonic() + (self.max_time or math.inf)
        resuming = self.warm_start and self.__sklearn_is_fitted__()
        setup = self._set_up(X, y, sample_weight, groups, resuming)
        history = self.history_.to_dict("records") if resuming else []

        with Workers(self.n_jobs) as workers:
            problem = setup.data.folded(setup.terminals)
            evaluate = Evaluator(problem, self.n_features, workers)
            last = self._restore(evaluate) if resuming else None
            steps = (
                self.learners,
                self.n_finalists or 0,
                bool(self.calibration),
                bool(self.cleaning),
            )
            again = partial(self._search_again, setup)
            builder = EnsembleBuilder(
                setup.data, setup.terminals, evaluate, setup.seed, *steps, again
            )

            def end_of_search() -> float:
                members = len(last.archive.members) if last else self.population_size / 4
                return deadline - sum(builder.seconds(members))

            settings = self._settings(setup, problem, resuming)
            search = evolve(evaluate, settings, setup.seed, last, end_of_search)
            try:
                with progress(self.verbose, len(history), self.generations + 1) as advance:
                    for generation in itertools.islice(search, self.generations + 1 - len(history)):
                        history.append(_describe(generation))
                        last = generation
                        advance(archive=len(last.archive.members), loss=last.archive.loss)
                assert last is not None
                self._adopt(setup, builder.build_ensemble(last.archive, deadline), last, history)
            except KeyboardInterrupt:
                if last is not None:
                    self._adopt(
                        setup, builder.build_ensemble(last.archive, -math.inf), last, history
                    )
                raise
        return self

    def predict_proba(self, X: Any) -> np.ndarray:
        """Probabilities of shape (rows, classes), in the order of `classes_`."""
        table = self._open(X)
        columns = self._terminals.standardise(table.read, table.rows, self._ensemble.columns)
        with Workers(self.n_jobs) as workers:
            return self._ensemble.predict_proba(columns, table.rows, workers)

    def predict(self, X: Any) -> np.ndarray:
        best = self.predict_proba(X).argmax(axis=1)
        return self.classes_[best]

    def _set_up(self, X: Any, y: Any, sample_weight: Any, groups: Any, resuming: bool) -> _Setup:
        seed = self._checkpoint.seed if resuming else draw_seed(self.random_state)
        table = self._open(X) if resuming else Table(X)
        check_size(table.rows, len(table.names))
        target = self._target(table, y, sample_weight, groups)
        data = TrainingSet(
            table, target, groups, self.class_weight, self.cv, self.max_samples, seed
        )
        if resuming:
            self._check_resumable(data.task.classes)
            data.cross_fit(inputs_of(self._terminals.expressions))
            return _Setup(
                data, self._schema, self._terminals, self._checkpoint.n_seed_formulas, seed
            )
        inputs = find_inputs(data.table, data.target, bool(self.cleaning))
        data.cross_fit(inputs)
        given = parse(self.seed_formulas or [], inputs)
        terminals = Terminals.fit([*inputs, *given], data.table.read, data.table.rows)
        return _Setup(data, Schema(table.names, table.named), terminals, len(given), seed)

    def _target(
        self, table: Table, y: Any, sample_weight: Any = None, groups: Any = None
    ) -> Target:
        return class_target(table, y, sample_weight, groups, self.cv, bool(self.cleaning))

    def _search_again(self, setup: _Setup, evaluate: Evaluator, deadline: float) -> Archive:
        """The same search on other rows, for the nested check."""
        settings = self._settings(setup, evaluate.problem, resuming=False)
        search = evolve(evaluate, settings, setup.seed, None, lambda: deadline)
        return deque(itertools.islice(search, self.generations + 1), maxlen=1)[0].archive

    def _settings(self, setup: _Setup, problem: Problem, resuming: bool) -> Settings:
        found: dict[str, Any] = {
            "terminals": len(setup.terminals),
            "n_seed_formulas": setup.n_seed_formulas,
        }
        found["learners"] = tuple(problem.task.learners[family] for family in self.learners)
        screening = self.n_pairs and "mul" in self.operators and not resuming
        rows = problem.columns, problem.y, problem.weight
        found["pairs"] = best_pairs(*rows, self.n_pairs or 0) if screening else None
        given = {name: getattr(self, name) for name in Settings._fields if name not in found}
        return Settings(**given, **found)

    def _restore(self, evaluate: Evaluator) -> Generation:
        """The last generation, evaluated again rather than kept with the model."""
        last, saved = self.history_.iloc[-1], self._checkpoint
        archive = Archive(evaluate(saved.archive), saved.picks, last.archive_loss)
        seen = frozenset(saved.seen.tolist())
        return Generation(int(last.generation), evaluate(saved.population), archive, seen)

    def _adopt(
        self,
        setup: _Setup,
        ensemble: FittedEnsemble,
        last: Generation,
        history: list[dict[Any, Any]],
    ) -> None:
        """Set every fitted attribute."""
        data, schema, terminals, n_given, seed = setup
        rows = data.subsample(FORMULA_ROWS)
        top = top_formulas(last.archive, terminals, rows.read, rows.rows, self.n_formulas)

        seen, archive = np.array(sorted(last.seen), np.uint64), last.archive
        self._checkpoint = Checkpoint(
            seed, last.population.genomes, archive.members.genomes, archive.picks, seen, n_given
        )
        self.classes_, self._terminals, self._ensemble = data.task.classes, terminals, ensemble
        self.history_ = pd.DataFrame(history[: last.number + 1])
        self._publish(schema, *top)

    def _pack(self) -> tuple[Description, Arrays]:
        description, arrays = pack(self._terminals, self._ensemble, self._checkpoint)
        return super()._pack()[0] | pack_classes(self.classes_) | description, arrays

    def _unpack(self, description: Description, arrays: Arrays) -> None:
        if description["version"] == 1:
            upgrade_format_1(arrays)
            self.set_params(**dict.fromkeys(ADDITIONS))
        if description["version"] < 4:
            self.cleaning = None
        if self.cv is None:  # a splitter, which a file cannot hold
            self.cv = 5
        self.classes_ = unpack_classes(description)
        self._terminals, self._ensemble, self._checkpoint = unpack(description, arrays)
        super()._unpack(description, arrays)

    def _check_resumable(self, classes: np.ndarray) -> None:
        if self.generations < len(self.history_) - 1:
            raise ValueError(
                f"With warm_start, generations={self.generations} is a total, and must be at least "
                f"the {len(self.history_) - 1} already run"
            )
        if self.n_features != self._ensemble.genomes.n_features:
            raise ValueError("n_features cannot change under warm_start")
        if classes.tolist() != self.classes_.tolist():
            raise ValueError(f"warm_start needs the same classes as before: {self.classes_}")

    def _check_parameters(self) -> None:
        check_search_parameters(self)
        check_scalar(self.max_height, "max_height", Integral, min_val=2, max_val=MAX_HEIGHT)
        check_scalar(self.n_formulas, "n_formulas", Integral, min_val=1, max_val=1000)
        check_rate(self.mutation_rate, "mutation_rate")
        check_scalar(self.population_size, "population_size", Integral, max_val=MAX_POPULATION)
        for name, most in (("n_pairs", 100_000), ("n_finalists", 400)):
            if getattr(self, name) is not None:
                check_scalar(getattr(self, name), name, Integral, min_val=1, max_val=most)
        if self.calibration not in ("logistic", None):
            raise ValueError(f"calibration must be 'logistic' or None, not {self.calibration!r}")
        if self.cleaning not in ("auto", None):
            raise ValueError(f"cleaning must be 'auto' or None, not {self.cleaning!r}")
        for name in ("lexicase", "self_competitive", "warm_start"):
            check_scalar(getattr(self, name), name, (bool, np.bool_))
        if not is_list(self.learners) or not self.learners or set(self.learners) - set(FAMILIES):
            raise ValueError(f"learners must list one or both of {FAMILIES}, not {self.learners!r}")
        check_budget(self)


def _describe(generation: Generation) -> dict[str, float]:
    members, picks, loss = generation.archive
    return {
        "generation": generation.number,
        "archive_loss": loss,
        "archive_size": len(members),
        "linear_share": picks[members.genomes.linear].sum() / picks.sum(),
        "mean_size": generation.population.genomes.trees.sizes.mean(),
    }
