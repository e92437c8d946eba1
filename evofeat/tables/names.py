"""Refuse a misspelt name at once, and suggest the nearest right one."""

from collections.abc import Iterable
from difflib import get_close_matches


def check_names(kind: str, names: Iterable[str], known: Iterable[str]) -> None:
    """Raise a ValueError that lists every one of `names` missing from `known`."""
    known = list(known)
    problems = []
    for name in names:
        if name not in known:
            close = get_close_matches(str(name).lower(), known, n=1)
            hint = f" Did you mean {close[0]!r}?" if close else ""
            if not close and 0 < len(known) <= 40:
                hint = f" Choose from: {', '.join(known)}."
            problems.append(f"Unknown {kind} {name!r}.{hint}")
    if problems:
        raise ValueError(" ".join(problems))
