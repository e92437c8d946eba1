import itertools

import numpy as np
import pytest

from evofeat.coevolution.estimator import PAPER_OPERATORS
from evofeat.coevolution.search import Breeder, cooperative_gp, plain_gp
from evofeat.coevolution.spelling import shorten
from evofeat.experiments.studies.glass.searches import load_glass
from evofeat.formulas.expression import Call, evaluate, render
from evofeat.formulas.terminals import Terminals
from evofeat.formulas.trees import NAMES, TreeArray, make_primitives, to_expression
from evofeat.kernels.gp.prefix import COLUMN
from evofeat.tables.schema import find_inputs
from evofeat.tables.table import Table


def breeder(crossover_rate=0.9, tournament_size=7):
    primitives = make_primitives(PAPER_OPERATORS, np.ones(10))
    return Breeder(primitives, tournament_size, crossover_rate, 4, np.ones(1, np.uint64))


def depth(part):
    return 1 + max(map(depth, part.operands)) if isinstance(part, Call) else 1


def as_tuples(forest):
    return [tuple(forest[t].tolist()) for t in range(len(forest))]


def test_trees_stay_whole_and_within_the_papers_depth():
    breed = breeder()
    population = breed.random(33 * 3)
    for _ in range(30):  # rewarding size presses against the limit
        population = breed.children(population, population.sizes.reshape(33, 3).sum(axis=1) * 1.0)
        assert max(depth(to_expression(population[t], str)) for t in range(99)) == 5


@pytest.mark.parametrize("crossover_rate", [0.0, 1.0])
def test_a_child_differs_from_a_parent_in_one_tree(crossover_rate):
    breed = breeder(crossover_rate)
    parents = breed.random(50 * 4)
    old, new = as_tuples(parents), as_tuples(breed.children(parents, np.zeros(50)))
    changes = [
        min(sum(old[p + j] != new[c + j] for j in range(4)) for p in range(0, 200, 4))
        for c in range(0, 200, 4)
    ]
    assert max(changes) == 1
    assert bool({n for t in new for n in t} - {n for t in old for n in t}) == (crossover_rate == 0)


def test_tournaments_of_seven_pick_each_rank_as_often_as_they_should():
    count = 20_000  # single leaves, which crossover only swaps
    parents = TreeArray.from_sizes(np.arange(count) << 32 | COLUMN, np.ones(count))
    ranks = breeder(1.0).children(parents, np.arange(count) * 1.0).nodes >> 32
    for quantile in (0.5, 0.8, 0.95):
        assert np.mean(ranks < quantile * count) == pytest.approx(quantile**7, abs=0.01)


def test_crossover_picks_functions_nine_times_in_ten():
    tree = [NAMES.index("add"), COLUMN, 1 << 32 | COLUMN]
    parents = TreeArray.from_sizes(np.tile(tree, 20_000), np.full(20_000, 3))
    sizes = breeder(1.0).children(parents, np.zeros(20_000)).sizes
    assert np.mean(sizes == 1) == pytest.approx(0.9 * 0.1, abs=0.01)  # a leaf replaced the root


class Recorder:
    """A wrapper that likes long trees, and says that the second species is of no use."""

    def __init__(self):
        self.batches = []

    def __call__(self, trees, teams):
        self.batches.append([as_tuples(trees.take(team)) for team in teams])
        return trees.sizes[teams].sum(axis=1) * 1.0

    def contributions(self, team):
        return np.array([0.1, 0.0, 0.1])


def test_each_individual_is_judged_beside_the_latest_best_of_the_others():
    wrapper = Recorder()
    list(itertools.islice(cooperative_gp(wrapper, breeder(), 20, 3), 3))
    assert [len(batch) for batch in wrapper.batches] == [20] * 9
    for turn, (before, batch) in enumerate(itertools.pairwise(wrapper.batches), 1):
        best = max(before, key=lambda team: sum(map(len, team)))
        assert all(team[j] == best[j] for team in batch for j in range(3) if j != turn % 3)


def test_only_a_species_that_does_not_contribute_starts_again():
    wrapper = Recorder()
    generations = list(itertools.islice(cooperative_gp(wrapper, breeder(1.0), 40, 3), 2))
    assert [generation.restarts for generation in generations] == [1, 1]
    genes = [
        {node for team in batch for node in team[turn % 3]}
        for turn, batch in enumerate(wrapper.batches)
    ]
    assert [genes[j + 3] <= genes[j] for j in range(3)] == [True, False, True]


def test_plain_gp_makes_one_call_for_each_individual():
    wrapper = Recorder()
    generations = list(itertools.islice(plain_gp(wrapper, breeder(), 20, 3), 5))
    assert [len(batch) for batch in wrapper.batches] == [20] * 5
    assert generations[-1].mean_fitness > generations[0].mean_fitness


def test_a_shortened_formula_keeps_the_order_and_ties_that_c45_sees():
    table = Table(load_glass()[0])
    terminals = Terminals.fit(find_inputs(table), table.read, table.rows)
    trees, lengths = breeder().random(150), np.zeros(2)
    for t in range(len(trees)):
        exact = terminals.spell_out(trees[t])
        short = shorten(exact, table.read, table.rows)
        a, b = (evaluate(formula, table.read, table.rows) for formula in (exact, short))
        order = np.argsort(a)
        runs = np.flatnonzero(np.diff(a[order]) > 1e-5) + 1
        groups = [np.sort(group) for group in np.split(b[order], runs)]
        assert np.array_equal(np.flatnonzero(np.diff(np.concatenate(groups)) > 1e-5) + 1, runs)
        lengths += len(render(exact)), len(render(short))
    assert lengths[1] < lengths[0] / 3
