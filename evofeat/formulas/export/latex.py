"""Writes formulas as LaTeX."""

import re

from evofeat.formulas.export.names import Formulas, input_names
from evofeat.formulas.expression import number_text, render

_LATEX_ESCAPES = {character: "\\" + character for character in "#$%&_{}"} | {
    "\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}",
    "<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}",
    "`": r"\textasciigrave{}", "\n": " ", "\r": " ",
}  # fmt: skip


def to_latex(formulas: Formulas) -> str:
    """An `align*` environment (amsmath) with one line for each feature."""
    names = input_names(formulas)

    def text(words: str) -> str:
        return r"\text{" + words.translate(str.maketrans(_LATEX_ESCAPES)) + "}"

    def number(value: float) -> str:
        return re.sub(r"(.*)e\+?(-?)0*(\d+)", r"{(\1 \\times 10^{\2\3})}", number_text(value))

    lines = [
        text(name)
        + " &= "
        + render(formula, "latex", lambda leaf: text(names[leaf]), number, r"\left({}\right)")
        for name, formula in formulas.items()
    ]
    return "\\begin{align*}\n" + " \\\\\n".join(lines) + "\n\\end{align*}\n"
