"""Write docs/claims.md from the committed results."""

import pandas as pd

from evofeat.experiments import glass, tables
from evofeat.experiments.beyond import formulas
from evofeat.experiments.beyond import tables as beyond
from evofeat.experiments.claims import claims_markdown, markdown_table
from evofeat.experiments.findings import MARGIN, PAPER_DATASETS, gaps, paper_claims
from evofeat.experiments.recovery import recovery
from evofeat.experiments.statistics import NEARLY_ALL
from evofeat.experiments.studies import EVOFEAT, Conditions
from evofeat.experiments.style import as_text

_PAGE = """\
# Which of the papers' claims hold

`make figures` writes this page from the results in `data/results/`. Do not edit it by hand.

## EvoFeat (Zhang et al.)

{evofeat}

A percentage is the paper's relative gain in mean balanced accuracy, on the datasets and seeds that
both methods finished, with a paired bootstrap interval over datasets. The paper has ten seeds and
does not give its tuning budgets; ours are in the last column, where 0 trials means not tuned.

- **Holds:** the whole interval is above zero. The size may still differ from the published one.
- **Does not hold:** the whole interval is below zero, or it includes zero and stops short of the
  published gain.
- **Cannot tell:** anything else, and whenever under {nearly_all:.0%} of the datasets have runs.

"No better than" holds if the whole interval is below +{margin:g}%, and does not hold if it is all
above. The count of first places holds if, with ties and all thirteen methods ranked, it reaches the
published share; it does not hold if even its Wilson interval falls short. The intervals are not
corrected for the number of claims.

## Coevolution on GLASS (Bhanu and Krawiec)

{glass}

[The GLASS notebook](../notebooks/04_glass_coevolution.ipynb) gives the tests behind these verdicts.

## Checks that the EvoFeat paper omits

### Copies and leaks

{sources}

### Class weighting

{weighting}

### Evolution against the first, random generation

{evolution}

### Recovery of DIGEN's formulas

{recovery}

## Our defaults

[Notebook 06](../notebooks/06_beyond_the_paper.ipynb) explains them. They were chosen on the
`develop` half, so only the `confirm` half is evidence. It has been run three times: before the
final round had its weakest penalty and half of its finalists; with a quadratic learner, which then
failed a paired test on the `develop` half; and as below.

### Accuracy

{defaults}

### Probabilities, on PMLB's `confirm` half

{log_loss}

### Formulas, on [twenty `confirm` sets](methods.md#comparing-formulas)

{formulas}

## The runs and their cost

### Large-scale study

{large_gaps}

{large}

### Ablations

{ablation_gaps}

{ablation}
"""


def claims_page() -> str:
    committed = Conditions(range(tables.PAPER_SEEDS), fit=False)
    paper = {number: list(tables.published(number).index) for number in PAPER_DATASETS}
    large = committed.study(
        PAPER_DATASETS[1], [*paper[1], "catboost", "evofeat", *tables.CHECK_METHODS]
    )
    ablation = committed.study(PAPER_DATASETS[2], [*paper[2], *paper[3]])
    evolution = committed.study(["pmlb", "digen"], [EVOFEAT, "evofeat-gen0"])
    digen = committed.study(["digen"], [*ablation.methods, "evofeat-gen0"])
    defaults = committed.study(["pmlb", "digen"], [EVOFEAT, "evofeat", "lightgbm"])
    unweighted = committed.study(["pmlb-confirm"], beyond.UNWEIGHTED)
    constructors = list(formulas.LABELS)
    built = formulas.run_study(formulas.twenty_sets(), constructors, committed.seeds, fit=False)
    claims = [*paper_claims(large, 1), *paper_claims(ablation, 2), *paper_claims(ablation, 3)]
    return _PAGE.format(
        evofeat=claims_markdown(claims),
        nearly_all=NEARLY_ALL,
        margin=MARGIN,
        glass=claims_markdown(glass.claims()),
        sources=_shown(tables.comparisons(tables.distinct_sources(large), tables.SOURCES)),
        weighting=_shown(tables.comparisons(tables.class_weighting(large))),
        evolution=_shown(tables.comparisons(tables.suite_pairs(evolution))),
        recovery=_shown(recovery(digen)),
        defaults=_shown(beyond.leads(beyond.halves(defaults, [EVOFEAT, "lightgbm"]))),
        log_loss=_shown(beyond.log_loss_ranks(unweighted)),
        formulas=_shown(beyond.formulas(built, constructors)),
        large_gaps=gaps(large),
        large=_shown(tables.coverage(large)),
        ablation_gaps=gaps(ablation),
        ablation=_shown(tables.coverage(ablation)),
    )


def _shown(table: pd.DataFrame) -> str:
    if table.empty:
        return "No runs yet."
    cells = as_text(table)
    return f"{markdown_table(cells.columns, cells.to_numpy())}\n\n{table.attrs['caption']}"
