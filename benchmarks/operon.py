"""`FormulaRegressor` beside one fit of Operon, in CPU time on one core each."""

from benchmarks.regression import side_by_side
from evofeat import FormulaRegressor
from evofeat.experiments.methods.peers import peer_python, peer_session

EVALUATIONS = 500_000


def main() -> None:
    peer_python("operon")
    with peer_session("operon") as call:
        side_by_side(
            {"the equation": FormulaRegressor(n_jobs=1, random_state=0)},
            lambda **rows: call("fit_and_predict", **rows, seed=0, evaluations=EVALUATIONS),
        )


if __name__ == "__main__":
    main()
