"""The authors' classifier in the paper's configuration, and their regressor, for benchmarks."""

import random
import time
import warnings

import numpy as np
from evolutionary_forest.classifier import EvolutionaryForestClassifier
from evolutionary_forest.forest import EvolutionaryForestRegressor

PAPER = {
    "n_pop": 200,
    "gene_num": 30,
    "max_height": 8,
    "boost_size": 100,
    "cross_pb": 0.8,
    "mutation_pb": 0.05,
    "normalize": True,
    "class_weight": "Balanced",
    "select": "AutomaticLexicase",
    "basic_primitives": "optimal",
    "mutation_scheme": "EDA-Terminal-PM-SC",
    "base_learner": "Balanced-RDT-LR",
    "semantic_diversity": "GreedySelection-Resampling",
    "score_func": "CrossEntropy",
}


class Counting(EvolutionaryForestClassifier):
    evaluations = 0

    def population_evaluation(self, *arguments: object, **options: object) -> list:
        evaluated = super().population_evaluation(*arguments, **options)
        self.evaluations += len(evaluated)
        return evaluated


def fit_and_predict(X: list, y: list, X_test: list, seed: int, **overrides: int) -> tuple:
    """The fit's CPU seconds, how many individuals it evaluated, and its predictions."""
    warnings.simplefilter("ignore")
    random.seed(seed)
    np.random.seed(seed)
    model = Counting(**PAPER | overrides)
    start = time.process_time()
    model.fit(np.array(X), np.array(y))
    seconds = time.process_time() - start
    predictions = np.asarray(model.predict(np.array(X_test))).tolist()
    return seconds, model.evaluations, predictions


def regress(X: list, y: list, X_test: list, seed: int, **size: int) -> tuple:
    """With the paper's operators and this `size`: the fit's CPU seconds, and its predictions."""
    warnings.simplefilter("ignore")
    random.seed(seed)
    np.random.seed(seed)
    model = EvolutionaryForestRegressor(basic_primitives=PAPER["basic_primitives"], **size)
    start = time.process_time()
    model.fit(np.array(X), np.array(y))
    return time.process_time() - start, model.predict(np.array(X_test)).tolist()
