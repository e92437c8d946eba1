"""HEBO as released, one suggestion at a time. Runs in its own environment."""

import random

import numpy as np
import torch
from hebo.design_space.design_space import DesignSpace
from hebo.optimizers.hebo import HEBO

state: dict = {}


def start(space: list, random_trials: int, seed: int) -> None:
    random.seed(seed)
    np.random.seed(seed)
    torch.manual_seed(seed)
    state["hebo"] = HEBO(DesignSpace().parse(space), rand_sample=random_trials, scramble_seed=seed)


def ask() -> dict:
    state["asked"] = state["hebo"].suggest(n_suggestions=1)
    return {name: float(values.iloc[0]) for name, values in state["asked"].items()}


def tell(score: float) -> None:
    state["hebo"].observe(state["asked"], np.array([[-score]]))  # HEBO minimises
