"""Evolve readable features for tables."""

from evofeat.coevolution.c45 import C45Classifier
from evofeat.coevolution.estimator import CoevolutionTransformer
from evofeat.ensemble.classifier import EvoFeatClassifier
from evofeat.ensemble.regressor import EvoFeatRegressor
from evofeat.equations.classifier import FormulaClassifier
from evofeat.equations.regressor import FormulaRegressor
from evofeat.io.files import read_table
from evofeat.saving import load

__all__ = [
    "C45Classifier",
    "CoevolutionTransformer",
    "EvoFeatClassifier",
    "EvoFeatRegressor",
    "FormulaClassifier",
    "FormulaRegressor",
    "load",
    "read_table",
]
