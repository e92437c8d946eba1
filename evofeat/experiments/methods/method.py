"""What a study knows about a method: how to build it, tune it and key its runs."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from evofeat.experiments.methods.samplers import Space
from evofeat.experiments.methods.tuning import VALIDATION_ROWS


@dataclass(frozen=True)
class Method:
    """How to make, and tune, one method's model."""

    label: str  #: for figures
    kind: str  #: "evofeat", "boosting", "classical", "deep", "construction", "rival" or "custom"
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
    regressor: Callable[..., Any] | None = None  #: as `build`, for a numeric target

    def for_score(self, score: str) -> "Method":
        """The method as it runs on a dataset judged by "balanced_accuracy", "auc" or "r2".

        Fixed class weights serve balanced accuracy alone.
        """
        if score == "balanced_accuracy":
            return self
        settings = {name: value for name, value in self.settings.items() if name != "class_weight"}
        if score == "auc":
            return replace(self, settings=settings)
        if self.regressor is None:
            raise ValueError(f"{self.label} takes classes, and cannot run on a regression set.")
        kind = "evofeat" if self.kind == "evofeat" else "rival"  # both get the table as it is
        return replace(self, kind=kind, build=self.regressor, settings=settings)

    def estimator(self) -> Any:
        """The scikit-learn estimator that the method wraps, if it is EvoFeat or the user's."""
        return self.build(0, **self.settings) if self.kind in ("evofeat", "custom") else None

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
