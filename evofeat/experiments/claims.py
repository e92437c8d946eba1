"""A published claim set beside our own measurement, and the rule that gives its verdict."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal

Verdict = Literal["holds", "does not hold", "cannot tell"]


@dataclass(frozen=True)
class Claim:
    """One row of the claims table. Every field is plain text."""

    claim: str  # "EvoFeat beats tuned LightGBM"
    published: str  # "+1.07%"
    ours: str  # "+0.80% [+0.10, +1.50]", or "no runs"
    verdict: Verdict
    basis: str = ""  # the datasets, seeds and budgets behind `ours`


def verdict(low: float, high: float, published: float | None = None) -> Verdict:
    """Judge the claim that an effect is positive, from our 95% interval for it.

    It holds if the whole interval is above zero. It does not hold if the whole interval is below
    zero, or if it includes zero and falls short of the `published` effect. Otherwise, and when the
    interval is NaN for want of runs, we cannot tell.
    """
    if low > 0:
        return "holds"
    if high < 0 or (published is not None and high < published):
        return "does not hold"
    return "cannot tell"


def claims_markdown(claims: Iterable[Claim]) -> str:
    """The claims as a Markdown table, for `say` or a page of the docs."""
    rows = [(c.claim, c.published, c.ours, f"**{c.verdict}**", c.basis) for c in claims]
    return markdown_table(["claim", "published", "ours [95% interval]", "verdict", "basis"], rows)


def markdown_table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    escaped = ([cell.replace("|", r"\|") for cell in line] for line in lines)
    return "\n".join(f"| {' | '.join(line)} |" for line in escaped)
