"""Would larger budgets for the rivals change a verdict? Each is tried with one seed on 24 sets."""

from dataclasses import replace
from typing import Any

import pandas as pd

from evofeat.experiments.analysis.results import Study
from evofeat.experiments.analysis.tables import captioned
from evofeat.experiments.datasets import DATA, at_even_steps, manifest
from evofeat.experiments.runner import COLUMNS, run_study
from evofeat.experiments.store import read_runs, write_table
from evofeat.experiments.studies.evofeat_paper.claims import paper_claims

RESULTS = DATA / "results" / "budgets.csv"
_UNCAPPED = {"max_rows": None, "max_columns": None, "max_seconds": 300}
_LONGER = {"generations": 100, "max_seconds": 1200}
#: Each check's method and its arguments to `run_study`, the cheapest first.
CHECKS: dict[str, tuple[str, dict[str, Any]]] = {
    "LightGBM, 100 trials": ("lightgbm", {"budget": 100}),
    "MLP, 20 trials": ("mlp", {"budget": 20}),
    "DCN V2, 20 trials": ("dcn-v2", {"budget": 20}),
    "ResNet, 20 trials": ("resnet", {"budget": 20}),
    "LightGBM, tuned by HEBO": ("lightgbm", {"tuner": "hebo"}),
    "FEW, 100 generations": ("few", {"overrides": {"few": _LONGER}}),
    "FT-Transformer, 20 trials": ("ft-transformer", {"budget": 20}),
    "AutoFeat, all rows and columns": ("autofeat", {"overrides": {"autofeat": _UNCAPPED}}),
}


def check_sets() -> list[str]:
    """24 PMLB sets of different families, at even steps from the fewest cells to the most.

    None has a leaking column, or more than 40 columns: AutoFeat's memory grows with their square.
    """
    sets = manifest().query("suite == 'pmlb' and features <= 40 and leaking_column.isna()")
    cells = sets.drop_duplicates("family").eval("rows * features")
    return at_even_steps(cells.sort_values(kind="stable").index, 24)


def run_check(check: str, **execution: Any) -> pd.DataFrame:
    """Fit a check's missing runs, and merge all that it has into `RESULTS`."""
    method, settings = CHECKS[check]
    runs = run_study(check_sets(), [method], [0], **settings, reuse=RESULTS, **execution)
    write_table(runs.assign(check=check), RESULTS, ["check", "dataset"])
    return runs


def moved_verdicts(standard: Study) -> pd.DataFrame:
    """What each check adds to its method, and the verdicts if it added that on all 119 sets."""
    sets, before = check_sets(), paper_claims(standard, 1)
    stored, rows = read_runs(RESULTS).reindex(columns=[*COLUMNS, "check"]), {}
    for check, (method, _) in CHECKS.items():
        runs = stored[stored["check"] == check].assign(method=check)
        both = Study(pd.concat([runs, standard.attempts(method)]), sets, [check, method])
        change = both.gain(check, method, relative=False)
        moved = "not run yet" if runs.empty else "not finished"
        if len(runs) == len(sets) and change.datasets:
            shift = change.value / 100 * (standard.runs["method"] == method)
            shifted = standard.runs.assign(balanced_accuracy=standard.runs[standard.score] + shift)
            moved = _differences(before, paper_claims(replace(standard, runs=shifted), 1))
        rows[check] = {
            "datasets": f"{len(runs)} of {len(sets)}",
            "failed": sum(runs["status"] == "failed"),
            "timed out": sum(runs["status"] == "timeout"),
            "points gained": str(change),
            "verdicts that would move": moved,
        }
    caption = (
        "Seed 0 with a larger budget, against seed 0 with the standard one. The last column adds "
        "the mean gain to every score of that method, and judges the claims again."
    )
    return captioned(rows, "check", caption)


def _differences(before: pd.DataFrame, after: pd.DataFrame) -> str:
    moved = [
        f"{claim} ({column}: {verdict.removesuffix(' at this budget')})"
        for column in ("direction", "size")
        for claim, verdict in after.loc[after[column] != before[column], column].items()
    ]
    return "; ".join(moved) or "none"
