"""C4.5 written for clarity: the reference for the kernels."""

import math
from dataclasses import dataclass

import numpy as np

Z = 0.6744897501960817  # the normal quantile for a confidence of 0.25


@dataclass
class Node:
    rows: np.ndarray
    column: int = -1
    threshold: float = 0.0
    children: tuple = ()


def information(*counts):
    return sum(-c * math.log2(c / sum(counts)) for c in counts if c)


class PlainC45:
    def __init__(self, X, y, classes):
        self.X, self.y, self.classes, self.raised = X, y, classes, 0
        self.root = self.grow(np.arange(len(y)))
        self.collapse(self.root)
        self.prune(self.root)

    def counts(self, rows):
        return np.bincount(self.y[rows], minlength=self.classes).tolist()

    def errors(self, rows):
        return len(rows) - max(self.counts(rows))

    def cut(self, rows, j):
        rows = rows[np.argsort(self.X[rows, j])]
        x, n = self.X[rows, j], len(rows)
        least = min(25, max(2, 0.1 * n / self.classes)) - 1e-6
        places = [i for i in range(1, n) if x[i - 1] + 1e-5 < x[i] and min(i, n - i) >= least]
        best, at, whole = 0, None, information(*self.counts(rows))
        for i in places:
            gain = whole - information(*self.counts(rows[:i])) - information(*self.counts(rows[i:]))
            if gain / n > best + 1e-6:
                best, at = gain / n, i
        if at is None or (gain := best - math.log2(len(places)) / n) < 1e-6:
            return None
        threshold = self.X[self.X[:, j] - (x[at - 1] + x[at]) / 2 < 1e-6, j].max()
        return j, gain, gain * n / information(at, n - at), threshold

    def grow(self, rows):
        node, best = Node(rows), 0
        cuts = [cut for j in range(self.X.shape[1]) if (cut := self.cut(rows, j))]
        for j, gain, ratio, threshold in cuts:
            if gain >= np.mean([cut[1] for cut in cuts]) - 1e-3 and ratio > best + 1e-6:
                best, node.column, node.threshold = ratio, j, threshold
        if best:
            node.children = tuple(map(self.grow, self.sides(node, rows)))
        return node

    def sides(self, node, rows):
        left = self.X[rows, node.column] - node.threshold < 1e-6
        return rows[left], rows[~left]

    def total(self, measure, node, rows):
        if not node.children:
            return measure(rows)
        parts = zip(node.children, self.sides(node, rows), strict=True)
        return sum(self.total(measure, child, part) for child, part in parts)

    def collapse(self, node):
        if self.total(self.errors, node, node.rows) >= self.errors(node.rows):
            node.children = ()
        for child in node.children:
            self.collapse(child)

    def estimate(self, rows):
        n, errors = len(rows), self.errors(rows)
        if not errors:
            return n * (1 - 0.25 ** (1 / n))
        f = (errors + 0.5) / n
        spread = Z * math.sqrt(f / n - f * f / n + Z * Z / (4 * n * n))
        return n * (f + Z * Z / (2 * n) + spread) / (1 + Z * Z / n)

    def prune(self, node):
        if not node.children:
            return
        for child, rows in zip(node.children, self.sides(node, node.rows), strict=True):
            child.rows = rows
            self.prune(child)
        large = max(reversed(node.children), key=lambda child: len(child.rows))
        leaf, tree, branch = (
            self.total(self.estimate, choice, node.rows) for choice in (Node(None), node, large)
        )
        if leaf < min(tree, branch) + 0.1 + 1e-6:
            node.children = ()
        elif branch < tree + 0.1 + 1e-6:
            node.column, node.threshold, node.children = (
                large.column,
                large.threshold,
                large.children,
            )
            self.raised += 1
            self.prune(node)

    def leaf_counts(self, x):
        node = self.root
        while node.children:
            node = node.children[int(x[node.column] - node.threshold >= 1e-6)]
        return self.counts(node.rows)
