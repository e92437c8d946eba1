"""Evolve readable features for tabular classification."""

from evofeat.coevolution.c45 import C45Classifier
from evofeat.coevolution.estimator import CoevolutionTransformer
from evofeat.ensemble.estimator import EvoFeatClassifier
from evofeat.io.files import read_table
from evofeat.saving import load

__all__ = ["C45Classifier", "CoevolutionTransformer", "EvoFeatClassifier", "load", "read_table"]
