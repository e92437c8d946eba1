"""What an equation costs: its loss plus the length of its description, both in nats."""

import math
from dataclasses import dataclass, replace

import numpy as np

from evofeat.equations.objective import Fit

TERM = 0.8
AGAIN = 1.0  # for a second term of one formula
WEAK = 30.0  # the squared t statistic up to which a weight is next to free
ROOM = 5  # terms, beyond which each costs `crowding` more than the last
CLEARLY = 1200.0  # nats gained, at which all but the choice of columns costs double


@dataclass(frozen=True)
class Prices:
    columns: int  # in the table
    precision: float  # times ln(1 + t² / WEAK) for a weight: a sharp one takes more digits
    crowding: float
    rate: float = 1.0

    @classmethod
    def of(cls, columns: int, logistic: bool) -> "Prices":
        """Labels say little about a formula's form, so classes lean more on brevity."""
        return cls(columns, 2.8, 0.5) if logistic else cls(columns, 1.0, 0.2)

    def after(self, gained: float) -> "Prices":
        """The more an equation has gained, the more each further operator must bring.

        Otherwise a large table would pay for any amount of clutter.
        """
        share = max(0.0, gained) / CLEARLY
        return replace(self, rate=1 + max(share, math.sqrt(share)))

    def with_free_weights(self) -> "Prices":
        """Dear weights make one formula win over its parts, but would keep useful columns out."""
        return replace(self, precision=0.0)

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
        crowding = self.crowding * sum(range(count + 1 - ROOM))
        again = AGAIN * (count - len({term.formula for term in fit.terms}))
        return fit.loss + self.of_terms(fit).sum() - orders + crowding + again
