"""Reads a formula that a user wrote. The text is parsed, never run."""

import ast
import difflib
import math
import re
from collections.abc import Sequence

from evofeat.formulas.expression import Expression, Leaf, call, size
from evofeat.kernels.gp.operators import OPERATORS

MAX_LENGTH = 2000
MAX_SIZE = 200  # of the base of a power, which a cube repeats

_INFIX: dict[type, str] = {
    ast.Add: "add", ast.Sub: "sub", ast.Mult: "mul", ast.Div: "div",
    ast.Lt: "lt", ast.Gt: "gt", ast.Eq: "eq",
}  # fmt: skip
_TEXT_OR_NAME = re.compile(r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|`((?:[^`]|``)*)`""")


class _Names(ast.NodeTransformer):
    """Gives names in backticks their real spelling, which Python's parser cannot read."""

    def __init__(self, text: str) -> None:
        self.hidden: dict[str, str] = {}
        self.tree = self.visit(ast.parse(_TEXT_OR_NAME.sub(self.hide, text).strip(), mode="eval"))

    def hide(self, match: re.Match[str]) -> str:
        if match[1] is None:
            return match[0]
        stand_in = f"__backticks_{len(self.hidden)}__"
        self.hidden[stand_in] = match[1].replace("``", "`")
        return stand_in

    def visit_Name(self, node: ast.Name) -> ast.Name:
        return ast.Name(self.hidden.get(node.id, node.id), ast.Load())


def parse(texts: Sequence[str], inputs: Sequence[Leaf]) -> list[Expression]:
    """Formulas in the notation of `formulas_`, over the given inputs."""
    if not texts:
        return []
    known = {ast.dump(_Names(text).tree.body): leaf for leaf in inputs for text in leaf.spellings()}

    def build(node: ast.expr) -> Expression:
        if (leaf := known.get(ast.dump(node))) is not None:
            return leaf
        match node:
            case ast.Constant(int() | float() as number) if math.isfinite(number):
                return float(number)
            case ast.UnaryOp(ast.USub(), operand):
                inside = build(operand)
                return -inside if isinstance(inside, float) else call("neg", inside)
            case ast.BinOp(base, ast.Pow(), ast.Constant(2 | 3 | 4 as power)):
                inside = build(base)
                if size(inside) > MAX_SIZE:
                    raise ValueError("it is too large")
                square = call("square", inside)
                if power == 3:
                    return call("mul", square, inside)
                return square if power == 2 else call("square", square)
            case ast.BinOp(base, ast.Pow(), ast.Constant(0.5)):
                return call("root", build(base))
            case ast.Compare(_, _, [ast.Constant(str())]):
                pass
            case ast.BinOp(a, op, b) | ast.Compare(a, [op], [b]) if type(op) in _INFIX:
                return call(_INFIX[type(op)], build(a), build(b))
            case ast.Call(ast.Name(name), operands, []) if name in OPERATORS:
                if len(operands) != OPERATORS[name].arity:
                    raise ValueError(f"{name} takes {OPERATORS[name].arity} argument(s)")
                return call(name, *map(build, operands))
        part = ast.unparse(node)
        close = difflib.get_close_matches(part, [leaf.spellings()[1] for leaf in inputs], 3, 0.4)
        raise ValueError(
            f"{part} is neither an input that varies in X nor an operation from: + - * / **0.5 **2 "
            f"**3 **4 < > == {' '.join(name for name in OPERATORS if name not in _INFIX.values())}"
            + (f". Similar inputs: {', '.join(close)}" if close else "")
        )

    expressions = []
    for text in texts:
        try:
            if len(text) > MAX_LENGTH:
                raise ValueError(f"it is longer than {MAX_LENGTH} characters")
            expressions.append(build(_Names(text).tree.body))
        except (SyntaxError, ValueError, OverflowError, RecursionError) as error:
            hint = "; put odd column names in `backticks`" if isinstance(error, SyntaxError) else ""
            raise ValueError(f"Cannot read the formula {text[:80]!r}: {error}{hint}") from None
    return expressions
