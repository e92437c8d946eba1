"""Individuals, held as arrays with one entry for each."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from evofeat.ensemble.learners import LEARNERS
from evofeat.formulas.trees import TreeArray


@dataclass(frozen=True)
class Genomes:
    """All that defines individuals: evaluating the same genome gives the same numbers."""

    trees: TreeArray  # n_features trees for each individual
    learner: np.ndarray  # (individuals,) names in LEARNERS
    seed: np.ndarray  # (individuals,) uint64, for the random tree

    def __len__(self) -> int:
        return len(self.learner)

    @cached_property
    def n_features(self) -> int:
        return len(self.trees) // len(self)

    @property
    def linear(self) -> np.ndarray:
        """Whether each individual's learner is a linear model."""
        return np.array([LEARNERS[name].family == "linear" for name in self.learner])

    @property
    def learner_numbers(self) -> np.ndarray:
        """Each learner's number in a model file."""
        return np.array([list(LEARNERS).index(name) for name in self.learner], np.int64)

    def features(self, i: int) -> tuple[np.ndarray, np.ndarray]:
        """The nodes and offsets of one individual's trees."""
        k = self.n_features
        return self.trees.nodes, self.trees.offsets[i * k : (i + 1) * k + 1]

    def take(self, chosen: np.ndarray) -> "Genomes":
        trees = self.trees.take(chosen, self.n_features)
        return Genomes(trees, self.learner[chosen], self.seed[chosen])

    def __add__(self, other: "Genomes") -> "Genomes":
        return Genomes(
            TreeArray.join(self.trees, other.trees),
            np.concatenate([self.learner, other.learner]),
            np.concatenate([self.seed, other.seed]),
        )


@dataclass(frozen=True)
class Population:
    """Cross-validated individuals."""

    genomes: Genomes
    # Out of fold, (outputs, padded rows) each. These dwarf all else, so they are never copied.
    predictions: list[np.ndarray]
    losses: np.ndarray  # (individuals, padded rows)
    importance: np.ndarray  # (individuals, n_features), the paper's θ

    def __len__(self) -> int:
        return len(self.genomes)

    def mean_prediction(self, weights: np.ndarray, rows: int) -> np.ndarray:
        """The weighted mean of the individuals' out-of-fold predictions."""
        whole = np.zeros((len(self.predictions[0]), rows))
        for i in np.flatnonzero(weights):
            whole += self.predictions[i][:, :rows] * float(weights[i])
        return whole / weights.sum()

    def take(self, chosen: np.ndarray) -> "Population":
        genomes = self.genomes.take(chosen)
        predictions = [self.predictions[i] for i in chosen.tolist()]
        return Population(genomes, predictions, self.losses[chosen], self.importance[chosen])

    def __add__(self, other: "Population") -> "Population":
        return Population(
            self.genomes + other.genomes,
            self.predictions + other.predictions,
            np.concatenate([self.losses, other.losses]),
            np.concatenate([self.importance, other.importance]),
        )
