"""One fit of Operon, SRBench's leader, for the speed benchmark. Runs in its own environment."""

import time

import numpy as np
from pyoperon.sklearn import SymbolicRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

SETTINGS = {
    "allowed_symbols": "add,mul,aq,exp,log,sin,tanh,constant,variable",
    "population_size": 500,
    "generations": 10_000,  # so that the evaluations end the fit
    "optimizer_iterations": 5,
    "n_threads": 1,
}


def fit_and_predict(X: list, y: list, X_test: list, seed: int, evaluations: int) -> tuple:
    """The fit's CPU seconds and its predictions. Columns and target are standardised for it."""
    operon = SymbolicRegressor(**SETTINGS, max_evaluations=evaluations, random_state=seed)
    model, centre, scale = make_pipeline(StandardScaler(), operon), np.mean(y), np.std(y)
    start = time.process_time()
    model.fit(np.array(X), (np.array(y) - centre) / scale)
    return time.process_time() - start, (model.predict(np.array(X_test)) * scale + centre).tolist()
