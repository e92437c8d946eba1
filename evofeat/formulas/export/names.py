"""What the exports call the inputs."""

from collections.abc import Mapping

from evofeat.formulas.expression import Expression, Leaf, leaves

Formulas = Mapping[str, Expression]


def input_names(formulas: Formulas) -> dict[Leaf, str]:
    """A distinct name for each input used: the column's own, where that says it all."""
    used = dict.fromkeys(leaf for formula in formulas.values() for leaf in leaves(formula))
    own = {leaf: leaf.column for leaf in used if leaf.spellings("x")[0] == "x"}
    texts = {leaf: leaf.spellings()[0] for leaf in used}
    taken = set(texts.values())
    return texts | {leaf: name for leaf, name in own.items() if name not in taken}
