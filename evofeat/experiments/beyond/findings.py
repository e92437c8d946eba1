"""What the study of the defaults says, in sentences that go no further than the intervals."""

from collections.abc import Mapping, Sequence

import pandas as pd

from evofeat.experiments.beyond import tables
from evofeat.experiments.beyond.formulas import EVOFEAT, LABELS, RAW
from evofeat.experiments.findings import bullets
from evofeat.experiments.statistics import Study, mean_interval
from evofeat.experiments.tables import Pair, label


def reading(differences: pd.Series, above: str = "ahead", below: str = "behind") -> str:
    """A mean with its interval, and the side of zero that the whole interval is on."""
    if differences.empty:
        return tables.written(differences)
    low, high = mean_interval(differences)
    side = above if low > 0 else below if high < 0 else "cannot tell"
    return f"{tables.written(differences)}, **{side}**"


def leads(pairs: Mapping[str, Pair], *sides: str) -> str:
    points = {name: study.points(a, b) for name, (study, a, b) in pairs.items()}
    return bullets(*(f"{name}: {reading(values, *sides)}" for name, values in points.items()))


def log_loss(study: Study) -> str:
    ranks = tables.log_losses(study).rank(axis="columns")
    ours, *rivals = study.methods
    return bullets(*(f"v {label(m)}: {reading(ranks[m] - ranks[ours])}" for m in rivals))


def formulas(runs: pd.DataFrame, methods: Sequence[str]) -> str:
    rivals = {RAW: "the raw columns"} | {m: LABELS[m] for m in methods if m != EVOFEAT}
    return bullets(
        *(
            f"{name}, v {rival}: {reading(tables.formula_gains(runs, model, EVOFEAT, method))}"
            for model, name in tables.MODEL_LABELS.items()
            for method, rival in rivals.items()
        )
    )
