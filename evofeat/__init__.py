"""Evolve readable features for tabular classification."""

from evofeat.ensemble.estimator import EvoFeatClassifier

__all__ = ["EvoFeatClassifier"]
