"""What an equation costs: its loss plus the length of its description, both in nats."""

import math

import numpy as np

from evofeat.equations.objective import Fit

TERM = 0.8
AGAIN = 1.0  # for a second term of one formula
ROOM, CROWDING = 5, 0.5  # each term beyond that many costs this much more than the last
PRECISION = 2.8  # a weight pays this times ln(1 + t² / WEAK): a sharp one takes more digits
WEAK = 30.0
CLEARLY = 1200.0  # nats gained, at which all but the choice of columns costs double


class Prices:
    """The more an equation has `gained`, the more each further operator must bring.

    Otherwise a large table would pay for any amount of clutter.
    """

    def __init__(self, columns: int, gained: float, precision: bool = True) -> None:
        self.columns, self.precision = columns, PRECISION * precision
        share = max(0.0, gained) / CLEARLY
        self.rate = 1 + max(share, math.sqrt(share))

    def of_trees(self, prices: np.ndarray) -> np.ndarray:
        """From `Grammar.prices`."""
        return prices[..., 0] + self.rate * prices[..., 1]

    def of_terms(self, fit: Fit) -> np.ndarray:
        trees = self.of_trees(np.array([term.price for term in fit.terms]).reshape(-1, 2))
        return trees + TERM + self.rate * self.precision * np.log1p(fit.signal / WEAK)

    def cost(self, fit: Fit) -> float:
        """The order of k terms says nothing, which takes ln k! off their description."""
        count = len(fit.terms)
        orders = sum(math.log(min(k, self.columns)) for k in range(1, count + 1))
        crowding = CROWDING * sum(range(count + 1 - ROOM))
        again = AGAIN * (count - len({term.formula for term in fit.terms}))
        return fit.loss + self.of_terms(fit).sum() - orders + crowding + again
