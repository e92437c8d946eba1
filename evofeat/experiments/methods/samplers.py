"""Search spaces, and the two optimisers that draw trials from them: Optuna's TPE and HEBO.

A space maps a parameter to a list of choices, a range `(low, high)`, or `(low, high, "log")`.
A range between two integers gives integers, both ends included.
"""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from evofeat.experiments.methods.peers import peer_session

Space = Mapping[str, list | tuple]
#: `ask()` gives a trial's numbers, a choice as its position; `tell(score)` reports on them.
Sampler = tuple[Callable[[], dict[str, float]], Callable[[float], Any]]

#: Trials drawn at random before an optimiser starts to model the scores.
RANDOM_TRIALS = 7


def check_space(space: Space) -> None:
    """Raise a ValueError that names the first entry that is neither choices nor a range."""
    for name, values in space.items():
        match values:
            case list() if values:
                continue
            case tuple((int() | float() as low, int() | float() as high, *scale)) if (
                low < high and (not scale or (scale == ["log"] and low > 0))
            ):
                continue
        raise ValueError(
            f"The space of {name!r} must be a list of choices, (low, high), or "
            f'(low, high, "log") with low above 0, not {values!r}.'
        )


def _is_integer(values: tuple) -> bool:
    return isinstance(values[0], int) and isinstance(values[1], int)


def decode(space: Space, numbers: Mapping[str, float]) -> dict[str, Any]:
    """Turn a sampler's numbers into parameters."""
    parameters = {}
    for name, values in space.items():
        if isinstance(values, list):
            parameters[name] = values[round(numbers.get(name, 0))]
        else:  # four digits are plenty, and hide last bits that may differ between machines
            value = min(max(float(f"{numbers[name]:.4g}"), values[0]), values[1])
            parameters[name] = round(value) if _is_integer(values) else float(value)
    return parameters


@contextmanager
def optuna_sampler(space: Space, seed: int) -> Iterator[Sampler]:
    import optuna
    from optuna.distributions import CategoricalDistribution, FloatDistribution, IntDistribution

    distributions: dict[str, Any] = {}
    for name, values in space.items():
        if isinstance(values, list):
            distributions[name] = CategoricalDistribution(range(len(values)))
        else:
            kind: Any = IntDistribution if _is_integer(values) else FloatDistribution
            distributions[name] = kind(*values[:2], log="log" in values)
    verbosity = optuna.logging.get_verbosity()
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    try:
        sampler = optuna.samplers.TPESampler(seed=seed, n_startup_trials=RANDOM_TRIALS)
        study = optuna.create_study(sampler=sampler, direction="maximize")
        yield (
            lambda: study.ask(distributions).params,
            lambda score: study.tell(study.trials[-1].number, score),
        )
    finally:
        optuna.logging.set_verbosity(verbosity)


@contextmanager
def hebo_sampler(space: Space, seed: int) -> Iterator[Sampler]:
    described: list[dict[str, Any]] = []
    for name, values in space.items():
        if isinstance(values, list):
            described.append({"name": name, "type": "cat", "categories": list(range(len(values)))})
        else:
            kinds = ("int", "pow_int") if _is_integer(values) else ("num", "pow")
            kind = kinds["log" in values]
            described.append({"name": name, "type": kind, "lb": values[0], "ub": values[1]})
    with peer_session("hebo") as call:
        call("start", space=described, random_trials=RANDOM_TRIALS, seed=seed)
        yield lambda: call("ask"), lambda score: call("tell", score=score)


TUNERS = {"optuna": optuna_sampler, "hebo": hebo_sampler}
