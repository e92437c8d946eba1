"""The methods that the studies compare, and how they are tuned."""

from evofeat.experiments.methods.catalogue import METHODS
from evofeat.experiments.methods.method import Method
from evofeat.experiments.methods.registry import configure, not_set_up, register

__all__ = ["METHODS", "Method", "configure", "not_set_up", "register"]
