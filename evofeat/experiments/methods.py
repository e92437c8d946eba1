"""Every method of the studies: its settings, search space and standard budget, as plain data.

Nothing here imports an optional library, so keys can be computed without one.
"""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from fnmatch import filter as matching
from functools import partial
from importlib.util import find_spec
from typing import Any

from sklearn.base import clone

from evofeat import baselines
from evofeat.experiments import peers
from evofeat.experiments.constructors import Constructor
from evofeat.experiments.samplers import Space, check_space
from evofeat.experiments.tuning import VALIDATION_ROWS
from evofeat.tables.names import check_names

#: The revision of every EvoFeat method. Raise it when a change to the search alters its results.
EVOFEAT_REVISION = 1
TRIALS = 20


@dataclass(frozen=True)
class Method:
    """How to make, and tune, one method's model."""

    label: str  #: for figures
    family: str  #: "evofeat", "boosting", "classical", "deep", "construction" or "custom"
    build: Callable[..., Any]  #: build(seed, **parameters) gives an unfitted model
    settings: Mapping[str, Any] = field(default_factory=dict)  #: a trial's parameters go on top
    space: Space = field(default_factory=dict)  #: empty for a method that is not tuned
    budget: int = 0  #: trials
    validation_rows: int = VALIDATION_ROWS
    max_seconds: float | None = None  #: CPU time after which no new trial starts
    refit: Mapping[str, Any] = field(default_factory=dict)  #: changes for the final fit
    needs: tuple[str, ...] = ()  #: optional modules that it imports
    revision: int = 1  #: raise it when a change to the code alters the results
    reliability: bool = False  #: whether a run's row keeps what a calibration plot needs
    seconds: float = 1.0  #: rough CPU time of a standard run on 1,000 x 20 rows with two classes

    def estimator(self) -> Any:
        """The scikit-learn estimator that the method wraps, if it is EvoFeat or the user's."""
        return self.build(0, **self.settings) if self.family in ("evofeat", "custom") else None

    def identity(self) -> dict[str, Any]:
        """All that decides the method's results, for a run's key."""
        estimator = self.estimator()
        model = self.settings if estimator is None else estimator
        identity = {"revision": self.revision, "model": model}
        if self.space:
            tuning = ["space", "budget", "validation_rows", "max_seconds", "refit"]
            identity |= {name: getattr(self, name) for name in tuning}
            identity["ranges"] = [n for n, values in self.space.items() if type(values) is tuple]
        return identity

    def parameters(self) -> list[str]:
        """The names that `override` takes."""
        estimator = self.estimator()
        own = self.settings if estimator is None else estimator.get_params()
        tuning = ["max_seconds", "validation_rows"] if self.space else []
        return sorted({*own, *self.space, *tuning})

    def override(self, changes: Mapping[str, Any]) -> "Method":
        """Fix some parameters, in every trial and in the final fit."""
        tuning = {n: v for n, v in changes.items() if n in ("max_seconds", "validation_rows")}
        tuning = tuning if self.space else {}
        fixed = {name: value for name, value in changes.items() if name not in tuning}
        return replace(
            self,
            settings={**self.settings, **fixed},
            space={n: [fixed[n]] if n in fixed else values for n, values in self.space.items()},
            refit={name: value for name, value in self.refit.items() if name not in fixed},
            **tuning,
        )


def _evofeat(preset: str | None, seed: int, **parameters: Any) -> Any:
    import evofeat

    make = evofeat.EvoFeatClassifier.paper if preset == "paper" else evofeat.EvoFeatClassifier
    return make(**{"n_jobs": 1, "verbose": 0, "random_state": seed, **parameters})


def _variant(label: str, seconds: float = 2.0, preset: str | None = "paper", **own: Any) -> Method:
    build = partial(_evofeat, preset)
    return Method(label, "evofeat", build, own, revision=EVOFEAT_REVISION, seconds=seconds)


def _step(label: str, *lacking: str) -> Method:
    """A step on the way from `paper()` to the defaults."""
    return _variant(label, 0.7, None, class_weight="balanced", **dict.fromkeys(lacking))


def _network(architecture: str, seed: int, **parameters: Any) -> Any:
    from evofeat.experiments.deep import Network

    return Network(seed, architecture, **parameters)


# After the first trial, which is unweighted, every trial weights the classes.
_WEIGHTED: Space = {"class_weight": ["balanced"]}
_BOOSTING: Space = {
    **_WEIGHTED,
    "rounds": [300],
    "patience": [20],
    "learning_rate": (0.05, 0.3, "log"),
}
_NETWORK = {
    "rounds": 100,
    "patience": 10,
    "blocks": 2,
    "width": 128,
    "dropout": 0.1,
    "learning_rate": 2e-3,
    "weight_decay": 1e-5,
}
_NETWORK_SPACE: Space = {
    **_WEIGHTED,
    "blocks": (1, 3),
    "width": [64, 128, 256],
    "dropout": (0.0, 0.4),
    "learning_rate": (1e-3, 1e-2, "log"),
    "weight_decay": (1e-4, 1.0, "log"),
}


def _deep(label: str, name: str, budget: int, settings: dict, space: Space, **more: Any) -> Method:
    return Method(
        label,
        "deep",
        partial(_network, name),
        {**_NETWORK, **settings},
        {**_NETWORK_SPACE, **space},
        budget,
        needs=("torch", "rtdl_revisiting_models"),
        seconds=4,
        **{"validation_rows": 100, **more},
    )


def _untuned(label: str, library: str, build: Any, seconds: float, **settings: Any) -> Method:
    return Method(label, "boosting", build, settings, needs=(library,), seconds=seconds)


def _constructor(label: str, peer: str, keep_raw: bool, **settings: Any) -> Method:
    build = partial(Constructor, peer=peer, keep_raw=keep_raw)
    return Method(label, "construction", build, settings, needs=("lightgbm", "xgboost"), seconds=14)


METHODS: dict[str, Method] = {
    "evofeat": _variant("EvoFeat", 0.8, None, class_weight="balanced"),
    "evofeat-default": replace(_variant("EvoFeat, default", 0.8, None), reliability=True),
    "evofeat-short": _step("Shorter search", "n_pairs", "n_finalists", "calibration"),
    "evofeat-pairs": _step("With screened pairs", "n_finalists", "calibration"),
    "evofeat-finals": _step("With the final round", "calibration"),
    "evofeat-paper": _variant("EvoFeat (paper)"),
    "evofeat-lr": _variant("EvoFeat, LR only", learners=("linear",)),
    "evofeat-rdt": _variant("EvoFeat, RDT only", learners=("tree",)),
    "evofeat-al": _variant("EvoFeat, AL only", self_competitive=False),
    "evofeat-sc": _variant("EvoFeat, SC only", lexicase=False),
    "evofeat-random": _variant("EvoFeat, random", lexicase=False, self_competitive=False),
    "evofeat-gen0": _variant("EvoFeat, generation 0", seconds=0.2, generations=0),
    "evofeat-unweighted": _variant("EvoFeat, unweighted", class_weight=None),
    "lightgbm": Method(
        "LightGBM",
        "boosting",
        baselines.LightGBM,
        space={
            **_BOOSTING,
            "max_bin": [63],
            "bagging_freq": [1],
            "num_leaves": (4, 64, "log"),
            "min_data_in_leaf": (2, 40, "log"),
            "feature_fraction": [0.3, 0.7, 1.0],
            "bagging_fraction": (0.6, 1.0),
            "lambda_l2": (1e-3, 10.0, "log"),
            "extra_trees": [False, True],
        },
        budget=TRIALS,
        validation_rows=300,
        needs=("lightgbm",),
        seconds=3,
    ),
    "xgboost": Method(
        "XGBoost",
        "boosting",
        baselines.XGBoost,
        space={
            **_BOOSTING,
            "max_bin": [64],
            "max_depth": (2, 9),
            "min_child_weight": (0.1, 8.0, "log"),
            "colsample_bytree": [0.3, 0.7, 1.0],
            "subsample": (0.6, 1.0),
            "reg_lambda": (0.01, 10.0, "log"),
        },
        budget=TRIALS,
        validation_rows=300,
        needs=("xgboost",),
        seconds=5,
    ),
    "catboost": Method(
        "CatBoost",
        "boosting",
        baselines.CatBoost,
        {
            "rounds": 300,
            "patience": 25,
            "learning_rate": 0.12,
            "border_count": 32,
            # Left alone, this depends on the rounds, and the refit would be another model.
            "leaf_estimation_iterations": 1,
        },
        {
            **_WEIGHTED,
            "learning_rate": (0.06, 0.3, "log"),
            "depth": (3, 7),
            "l2_leaf_reg": (0.5, 10.0, "log"),
            "rsm": (0.3, 1.0),
        },
        budget=12,
        validation_rows=300,
        needs=("catboost",),
        seconds=5,
    ),
    "rf": Method(
        "Random forest",
        "classical",
        baselines.forest,
        {"n_estimators": 40},
        {
            "class_weight": ["balanced", "balanced_subsample"],
            "criterion": ["gini", "entropy"],
            "max_features": ["sqrt", "log2", 0.4, 0.8],
            "min_samples_leaf": (1, 20, "log"),
        },
        budget=TRIALS,
        validation_rows=300,
        refit={"n_estimators": 300},
        seconds=6,
    ),
    "dt": Method(
        "Decision tree",
        "classical",
        baselines.tree,
        space={
            **_WEIGHTED,
            "criterion": ["gini", "entropy"],
            "max_depth": (2, 30, "log"),
            "min_samples_leaf": (1, 30, "log"),
            "ccp_alpha": (1e-5, 0.03, "log"),
        },
        budget=TRIALS,
        seconds=0.5,
    ),
    "lr": Method(
        "Logistic regression",
        "classical",
        baselines.logistic,
        space={**_WEIGHTED, "max_iter": [300], "C": (1e-4, 1e8, "log")},
        budget=TRIALS,
        seconds=0.6,
    ),
    "knn": Method(
        "KNN",
        "classical",
        baselines.Neighbours,
        space={
            **_WEIGHTED,
            "scaler": ["standard", "range"],
            "n_neighbors": (1, 60, "log"),
            "weights": ["uniform", "distance"],
            "p": [1, 2],
        },
        budget=TRIALS,
        seconds=0.6,
    ),
    "mlp": _deep("MLP", "mlp", 4, {}, {}),
    "resnet": _deep("ResNet", "resnet", 4, {}, {"width": [32, 64, 128]}),
    "dcn-v2": _deep(
        "DCN V2", "dcn-v2", 4, {"crosses": 2}, {"width": [32, 64, 128], "crosses": (1, 3)}
    ),
    "ft-transformer": _deep(
        "FT-Transformer",
        "ft-transformer",
        2,
        {"width": 32, "max_cells": 1_000_000},
        {"blocks": (1, 2), "width": [16, 32], "dropout": (0.0, 0.2)},
        validation_rows=1,
    ),
    "few": _constructor(
        "FEW",
        "few",
        keep_raw=False,
        population_size=50,
        generations=10,
        trees=20,
        max_rows=1000,
        max_columns=None,
        max_seconds=120,
    ),
    "autofeat": _constructor(
        "AutoFeat",
        "autofeat",
        keep_raw=True,
        feateng_steps=2,
        featsel_runs=1,
        max_rows=250,
        max_columns=5,
        max_seconds=20,
    ),
    "lightgbm-default": _untuned("LightGBM, default", "lightgbm", baselines.LightGBM, 0.1),
    "lightgbm-balanced": _untuned(
        "LightGBM, balanced", "lightgbm", baselines.LightGBM, 0.1, class_weight="balanced"
    ),
    "catboost-default": replace(
        _untuned("CatBoost, default", "catboost", baselines.CatBoost, 4, rounds=1000),
        reliability=True,
    ),
}


def _copy(estimator: Any, seed: int, **parameters: Any) -> Any:
    model = clone(estimator).set_params(**parameters)
    unseeded = [
        name
        for name, value in model.get_params().items()
        if name.rpartition("__")[2] == "random_state" and value is None
    ]
    return model.set_params(**dict.fromkeys(unseeded, seed))


def register(
    name: str,
    estimator: Any,
    space: Space | None = None,
    *,
    label: str | None = None,
    revision: int = 1,
) -> None:
    """Add a scikit-learn classifier or pipeline as a method, or replace one added before.

    With a `space`, such as `{"C": (0.01, 100.0, "log"), "kernel": ["rbf", "poly"]}`, it is tuned
    as the baselines are. Each `random_state` left at None is set to the run's seed.
    """
    if name in METHODS and METHODS[name].family != "custom":
        raise ValueError(f"{name!r} is a built-in method. Choose another name.")
    if isinstance(estimator, type) or not all(
        hasattr(estimator, needed) for needed in ("fit", "predict", "get_params")
    ):
        raise TypeError(f"{name!r} needs a scikit-learn classifier object, such as SVC().")
    space = dict(space or {})
    check_space(space)
    check_names(f"{name} parameter", space, estimator.get_params())
    build = partial(_copy, clone(estimator))
    budget = TRIALS if space else 0
    METHODS[name] = Method(label or name, "custom", build, {}, space, budget, revision=revision)


def configure(
    names: Iterable[str],
    budget: int | Mapping[str, int] | None = None,
    overrides: Mapping[str, Mapping[str, Any]] | None = None,
) -> dict[str, Method]:
    """The named methods with a study's budget and overrides applied, every name checked.

    A pattern such as "evofeat*" never changes what sets an EvoFeat variant apart, so that
    "evofeat-gen0" keeps its 0 generations; an override under a method's own name does.
    """
    names, overrides = list(names), overrides or {}
    budgets = budget if isinstance(budget, Mapping) else dict.fromkeys(METHODS, budget)
    unmatched = [pattern for pattern in overrides if not matching(METHODS, pattern)]
    check_names("method", [*names, *budgets, *unmatched], METHODS)
    methods = {}
    for name in names:
        method, changes = METHODS[name], dict[str, Any]()
        for pattern, values in overrides.items():
            if pattern != name and matching([name], pattern):
                own = method.settings if method.family == "evofeat" else ()
                changes |= {n: value for n, value in values.items() if n not in own}
        if changes := changes | dict(overrides.get(name, {})):
            check_names(f"{name} parameter", changes, method.parameters())
            method = method.override(changes)
        if (trials := budgets.get(name)) is not None:
            if type(trials) is not int or trials < 1:
                raise ValueError(f"A budget is a number of trials, 1 or more, not {trials!r}.")
            method = replace(method, budget=trials) if method.space else method
        methods[name] = method
    return methods


def missing(names: Iterable[str]) -> dict[str, str]:
    """The methods among `names` that cannot run here, each with the command that sets it up."""
    commands = {}
    for name, method in configure(names).items():
        if not all(map(find_spec, method.needs + (("optuna",) if method.space else ()))):
            extras = "studies,deep" if method.family == "deep" else "studies"
            commands[name] = f'pip install ".[{extras}]"'
        elif method.family == "construction" and not peers.is_built(name):
            commands[name] = peers.build_command(name)
    return commands
