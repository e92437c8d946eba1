"""What the exports call the inputs."""

from collections.abc import Mapping

from evofeat.formulas.export.predictor import Predictor
from evofeat.formulas.expression import Expression, Leaf, leaves

Formulas = Mapping[str, Expression]


def used_inputs(formulas: Formulas, predictor: Predictor | None) -> list[Leaf]:
    expressions = [*formulas.values(), *(predictor.terms() if predictor else ())]
    return list(dict.fromkeys(leaf for expression in expressions for leaf in leaves(expression)))


def input_names(formulas: Formulas, predictor: Predictor | None = None) -> dict[Leaf, str]:
    """A distinct name for each input used: the column's own, where that says it all."""
    used = used_inputs(formulas, predictor)
    own = {leaf: leaf.column for leaf in used if leaf.spellings("x")[0] == "x"}
    texts = {leaf: leaf.spellings()[0] for leaf in used}
    taken = set(texts.values())
    return texts | {leaf: name for leaf, name in own.items() if name not in taken}
