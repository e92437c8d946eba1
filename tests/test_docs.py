"""The examples in the README and the library's pages run as written."""

import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]


@pytest.mark.parametrize(
    "page",
    [
        "README",
        "docs/equations",
        "docs/evofeat",
        "docs/formulas",
        "docs/saving",
        "docs/coevolution",
    ],
)
def test_examples_run(page, tmp_path, monkeypatch):
    text = (ROOT / f"{page}.md").read_text(encoding="utf-8")
    monkeypatch.chdir(tmp_path)
    namespace = {}
    exec("\n".join(re.findall(r"```python\n(.*?)```", text, re.DOTALL)), namespace)
    assert len(namespace.get("search", namespace["model"]).formulas_) > 0
