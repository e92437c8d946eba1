"""What the runs say, in words: sentences for the notebooks, and the EvoFeat paper's claims."""

from collections import Counter
from collections.abc import Mapping

import numpy as np

from evofeat.experiments.claims import Claim, Verdict, verdict
from evofeat.experiments.datasets import resolve_datasets
from evofeat.experiments.methods import missing
from evofeat.experiments.statistics import FEWEST, NEARLY_ALL, Gain, Study, count_interval
from evofeat.experiments.studies import EVOFEAT
from evofeat.experiments.tables import Pair, budget, label, limits, listed, published

#: The datasets behind each of the paper's tables.
PAPER_DATASETS = {1: ["pmlb"], 2: ["pmlb-small", "digen"], 3: ["pmlb-small", "digen"]}
#: "No better than" allows a gain below this percentage, which the paper itself counts as a lead.
MARGIN = 1.0

_TRUSTED = 20  # on fewer datasets, percentile bootstrap intervals are too narrow
_DEEP = ["mlp", "resnet", "dcn-v2", "ft-transformer"]
_LEADS = {
    "lightgbm": "EvoFeat beats tuned LightGBM",
    "xgboost": "EvoFeat beats tuned XGBoost",
    "rf": "EvoFeat beats a tuned random forest",
    "few": "EvoFeat beats FEW",
    "autofeat": "EvoFeat beats AutoFeat",
    "evofeat-lr": "Mixed learners beat logistic regression alone",
    "evofeat-rdt": "Mixed learners beat random trees alone",
    "evofeat-al": "Both selection operators beat lexicase (AL) alone",
    "evofeat-sc": "Both selection operators beat self-competitive crossover (SC) alone",
    "evofeat-random": "Both selection operators beat random selection",
}


def compare(study: Study, method: str, other: str) -> str:
    """A sentence on `method` against `other` that says no more than the interval allows."""
    gain, a, b = study.gain(method, other), f"*{label(method)}*", f"*{label(other)}*"
    if not gain.datasets:
        return f"{a} and {b} have no runs in common, so we cannot tell which is better."
    if np.isnan(gain.low):
        reading = f"Fewer than {FEWEST} datasets cannot tell {a} from {b}"
    elif gain.low > 0 or gain.high < 0:
        side = "ahead of" if gain.low > 0 else "behind"
        reading = f"{a} is {side} {b}"
        if gain.datasets < _TRUSTED:
            reading = f"{a} looks {side} {b}, on too few datasets to trust the interval"
    else:
        reading = f"These runs cannot tell {a} from {b}"
    unfinished = gain.datasets < NEARLY_ALL * study.size
    return (
        f"{reading}: {gain.mean:.3f} against {gain.other_mean:.3f}, a gain of {gain} "
        f"(datasets: {gain.datasets} of {study.size}; seeds: {gain.seeds})."
        + (" That is only part of the study, and the rest may differ." if unfinished else "")
    )


def bullets(*sentences: str) -> str:
    return "\n".join(f"- {sentence}" for sentence in sentences)


def by_name(pairs: Mapping[str, Pair]) -> str:
    """A sentence for each pair, under the first part of its name."""
    return bullets(*(f"**{name.split(':')[0]}.** {compare(*pair)}" for name, pair in pairs.items()))


def concentration(study: Study, method: str, other: str) -> str:
    """Whether a mean lead is typical, or comes from a few datasets."""
    leads = study.points(method, other).sort_values()
    if len(leads) < FEWEST:
        return f"Fewer than {FEWEST} datasets have runs of both methods."
    tenth = max(1, len(leads) // 10)
    return (
        f"The mean lead over *{label(other)}* is {leads.mean():+.1f} points and the median "
        f"{leads.median():+.1f}. The best {tenth} of the {len(leads)} datasets contribute "
        f"{leads.tail(tenth).sum() / len(leads):+.1f} to that mean, and the worst {tenth} "
        f"{leads.head(tenth).sum() / len(leads):+.1f}."
    )


def tally(claims: list[Claim]) -> str:
    counts = Counter(claim.verdict for claim in claims)
    return (
        f"Of these {len(claims)} claims, we confirm {counts['holds']}, reject "
        f"{counts['does not hold']}, and cannot tell on {counts['cannot tell']}."
    )


def gaps(study: Study) -> str:
    """What is missing from a study, and what failed."""
    done = {method: study.attempts(method) for method in study.methods}
    reached = {method: runs["dataset"].nunique() for method, runs in done.items()}
    total = len(study.datasets)
    absent = [method for method, count in reached.items() if count == 0]
    begun = [
        f"{label(m)} ({count} of {total})" for m, count in reached.items() if 0 < count < total
    ]
    statuses = [status for runs in done.values() for status in runs["status"]]
    parts = [
        f"Runs: {len(statuses):,}, of which {statuses.count('failed')} failed and "
        f"{statuses.count('timeout')} timed out.",
        f"**No runs yet:** {listed(absent)}." if absent else "",
        f"**Not yet on every dataset:** {'; '.join(begun)}." if begun else "",
        "" if absent or begun else "Every method has been run on every dataset.",
    ]
    return " ".join(filter(None, parts))


def not_installed(methods: list[str]) -> str:
    """The methods that cannot be fitted here, under the commands that set them up."""
    commands: dict[str, list[str]] = {}
    for method, command in missing(methods).items():
        commands.setdefault(command, []).append(method)
    lines = [f"{listed(names)}: `{command}`" for command, names in commands.items()]
    if not lines:
        return "Every method can be fitted here."
    return f"Not set up here, so left out unless their runs are stored:\n\n{bullets(*lines)}"


def paper_claims(study: Study, table: int) -> list[Claim]:
    """The claims that rest on the paper's Table 1, 2 or 3, judged on the paper's datasets only."""
    theirs = published(table)
    study = study.on(resolve_datasets(PAPER_DATASETS[table]), list(theirs.index))
    claims = [
        _lead(study, claim, EVOFEAT, other, theirs.at[other, "gain_percent"])
        for other, claim in _LEADS.items()
        if other in theirs.index
    ]
    if table == 1:
        claims += [_first_places(study), _boosting_over_deep(study)]
        claims += [_no_better_than_a_tree(study, method) for method in _DEEP]
    return claims


def _published_gain(method: str, other: str) -> float:
    means = published(1)["mean"]
    return 100 * (means[method] / means[other] - 1)


def _settled(study: Study, datasets: int, judged: Verdict) -> Verdict:
    """Studies run in a fixed order, so the first part of one is no fair sample of it."""
    return judged if datasets >= NEARLY_ALL * study.size else "cannot tell"


def _basis(study: Study, gain: Gain, method: str, other: str) -> str:
    if not gain.datasets:
        return f"0 of {study.size} datasets"
    failed = sum((study.attempts(name)["status"] == "failed").sum() for name in (method, other))
    return (
        f"{gain.datasets} of {study.size} datasets; seeds: {gain.seeds}; "
        f"trials: {budget(study, method)} v {budget(study, other)}; failed runs: {failed}. "
        f"{limits([method, other])}"
    ).rstrip(". ")


def _lead(study: Study, claim: str, method: str, other: str, theirs: float) -> Claim:
    gain = study.gain(method, other)
    judged = _settled(study, gain.datasets, verdict(gain.low, gain.high, theirs))
    smaller = ", less than published" if judged == "holds" and gain.high < theirs else ""
    basis = _basis(study, gain, method, other)
    return Claim(claim, f"{theirs:+.2f}%", f"{gain}{smaller}", judged, basis)


def _boosting_over_deep(study: Study) -> Claim:
    """Judged on the deep model that comes closest, and only once all four have run."""
    gains = {name: study.gain("lightgbm", name) for name in _DEEP}
    closest = min(gains, key=lambda name: np.nan_to_num(gains[name].percent, nan=np.inf))
    theirs = min(_published_gain("lightgbm", name) for name in _DEEP)
    lead = _lead(study, "LightGBM beats the best deep model", "lightgbm", closest, theirs)
    fewest = min(gain.datasets for gain in gains.values())
    judged = lead.verdict if lead.verdict != "holds" else _settled(study, fewest, "holds")
    ours = f"{lead.ours} ({label(closest)})" if gains[closest].datasets else lead.ours
    unfinished = [name for name, gain in gains.items() if gain.datasets < NEARLY_ALL * study.size]
    basis = lead.basis + (f"; too few runs of {listed(unfinished)}" if unfinished else "")
    return Claim(lead.claim, lead.published, ours, judged, basis)


def _no_better_than_a_tree(study: Study, method: str) -> Claim:
    gain = study.gain(method, "dt")
    return Claim(
        f"{label(method)} is no better than a tuned decision tree",
        f"{_published_gain(method, 'dt'):+.2f}%",
        str(gain),
        _settled(study, gain.datasets, verdict(MARGIN - gain.high, MARGIN - gain.low)),
        _basis(study, gain, method, "dt"),
    )


def _first_places(study: Study) -> Claim:
    """Ties count for EvoFeat, since the paper does not say how it broke them."""
    theirs = published(1)["first_places"]
    claim = f"EvoFeat ranks first of {len(theirs)} methods on {theirs[EVOFEAT]:.0f} datasets"
    stated = f"{theirs[EVOFEAT]:.0f} of {study.size} (LightGBM {theirs['lightgbm']:.0f})"
    ranking = study.ranking()
    total = len(ranking.scores)
    if EVOFEAT not in ranking.scores or len(ranking.scores.columns) < 2 or not total:
        return Claim(claim, stated, "too few runs", "cannot tell", f"0 of {study.size} datasets")
    places = ranking.first_places()
    first, alone = places.loc[EVOFEAT]
    low, high = count_interval(int(first), total)
    ours = f"{first} [{low:.0f}, {high:.0f}] of {total} with ties, {alone} alone"
    if "lightgbm" in places.index:
        ours += " (LightGBM {} and {})".format(*places.loc["lightgbm"])
    unranked = [method for method in study.methods if method not in ranking.scores]
    share = theirs[EVOFEAT] / study.size
    judged: Verdict = "holds" if first / total >= share and not unranked else "cannot tell"
    if high / total < share:  # more rivals could only lower the count
        judged = "does not hold"
    basis = f"{total} of {study.size} datasets; seeds: {ranking.seeds}; {len(places)} methods"
    basis += f"; too few runs of {listed(unranked)}" if unranked else ""
    return Claim(claim, stated, ours, _settled(study, total, judged), basis)
