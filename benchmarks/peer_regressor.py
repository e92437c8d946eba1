"""`EvoFeatRegressor` beside the authors' regressor at equal size, in CPU time on one core each."""

import numpy as np

from benchmarks.regression import side_by_side
from evofeat import EvoFeatRegressor
from evofeat.experiments.methods.peers import peer_python, peer_session

SIZE = {"population_size": 100, "generations": 10, "n_features": 30, "max_height": 5, "cv": 5}
THEIR_NAMES = {"population_size": "n_pop", "generations": "n_gen", "n_features": "gene_num"}
#: What theirs does: one search, with random trees. Ours by default does more before and after.
SAME_WORK = {
    "learners": ["tree"],
    "equation_generations": None,
    "n_pairs": None,
    "n_finalists": None,
}


def main() -> None:
    peer_python("evolutionary-forest")
    theirs = {THEIR_NAMES.get(name, name): value for name, value in SIZE.items()}
    models = {
        "the same work": EvoFeatRegressor(**SIZE, **SAME_WORK, n_jobs=1, random_state=0),
        "all our steps": EvoFeatRegressor(**SIZE, n_jobs=1, random_state=0),
    }
    with peer_session("evolutionary-forest") as call:
        X = np.random.default_rng(0).normal(size=(60, 3)).tolist()  # the peer compiles too
        call("regress", X=X, y=list(range(60)), X_test=X, seed=0, **theirs | {"n_gen": 1})
        side_by_side(models, lambda **rows: call("regress", **rows, seed=0, **theirs))


if __name__ == "__main__":
    main()
