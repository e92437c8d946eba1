"""What an equation costs: its loss plus the length of its description, both in nats."""

import math

import numpy as np

from evofeat.equations.objective import Fit

TERM = 0.3
ROOM, CROWDING = 5, 0.3  # each term beyond that many costs this much more than the last
PRECISION = 1.5  # a weight pays this times ln(1 + t² / WEAK): a sharp one takes more digits
WEAK = 30.0
CLEARLY = 500.0  # nats gained, at which all but the choice of columns costs double


class Prices:
    """The more an equation has `gained`, the more each further operator must bring.

    Otherwise a large table would pay for any amount of clutter.
    """

    def __init__(self, columns: int, gained: float) -> None:
        self.columns, self.rate = columns, 1 + math.sqrt(max(0.0, gained) / CLEARLY)

    def of_trees(self, prices: np.ndarray) -> np.ndarray:
        """From `Grammar.prices`."""
        return prices[..., 0] + self.rate * prices[..., 1]

    def of_terms(self, fit: Fit) -> np.ndarray:
        trees = self.of_trees(np.array([term.price for term in fit.terms]).reshape(-1, 2))
        return trees + TERM + self.rate * PRECISION * np.log1p(fit.signal / WEAK)

    def cost(self, fit: Fit) -> float:
        """The order of k terms says nothing, which takes ln k! off their description."""
        orders = np.minimum(np.arange(1, len(fit.terms) + 1), self.columns)
        crowding = self.rate * CROWDING * np.arange(1, len(fit.terms) + 1 - ROOM).sum()
        return fit.loss + self.of_terms(fit).sum() - np.log(orders).sum() + crowding
