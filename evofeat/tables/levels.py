"""The inputs of a column of levels: indicators, an order, and target encodings."""

import re
from collections import defaultdict
from collections.abc import Collection
from typing import Any

import numpy as np
import pandas as pd

from evofeat.tables.encoding import encode_levels
from evofeat.tables.inputs import Input
from evofeat.tables.kinds import MAX_LEVELS
from evofeat.tables.table import Table
from evofeat.tables.target import Target

MIN_SHARE = 0.005  # of the rows, for a level to have an indicator
MIN_SHARE_IF_ENCODED = 0.03
FEW_LEVELS = 12  # among more, a level of two rows may name a person, and is not stored
_EMAIL = re.compile(r"\S@\S+\.\w")


def same_word(spellings: Collection[str]) -> bool:
    """Whether texts that differ in case or spaces mean one thing: Yes and yes, not AA and aa."""
    texts = {text.strip() for text in spellings}
    word = min(texts).lower()
    usual = {word, word.upper(), word.title(), word.capitalize()}
    return len(texts) == 1 or (texts <= usual and (len(word) > 2 or word == "no"))


def may_be_codes(table: Table, name: str) -> bool:
    """Whether numbers held as text could also be levels. Many values with decimals cannot."""
    values, (codes, texts) = table.parse(name, "numerals"), table.parse(name, "labels")
    lettered = any(
        re.search(r"\d", text or "") for text in texts[np.unique(codes[np.isnan(values)])]
    )
    return len(texts) <= MAX_LEVELS + 1 or lettered or not (values % 1 > 0).any()


def quantity_or_codes(table: Table, quantity: list[Input], levels: list[Input]) -> list[Input]:
    """Digits are a quantity if near ones have like encodings, and codes if not. In doubt, both."""
    encoded = [one for one in levels if one.extractor == "average"]
    if not (quantity and encoded):
        return quantity + levels
    values = pd.Series(table.read(encoded[0]))
    near = pd.qcut(table.read(quantity[0]), 10, labels=False, duplicates="drop")
    explained = values.groupby(near).transform("mean").var() / values.var()
    return quantity if explained > 0.8 else levels if explained < 0.25 else quantity + levels


def level_inputs(table: Table, name: str, target: Target | None, gap: bool = True) -> list[Input]:
    """With `gap`, a gap is a level too."""
    parser, printed, words = _choose_matching(table, name)
    codes, texts = table.parse(name, parser)
    rows = pd.Series(np.bincount(codes % len(texts), minlength=len(texts)))
    rows = rows.groupby(pd.factorize(texts, use_na_sentinel=False)[0]).transform("sum")
    enough = rows[rows >= (2 if len(printed) <= FEW_LEVELS else 3)]
    counts = {texts[code]: count for code, count in enough.items() if _is_public(texts[code])}

    inputs = _rank_inputs(table, name, parser)
    least = MIN_SHARE * table.rows
    if target is not None and len(printed) > MAX_LEVELS and counts:
        encoded = encode_levels(table, name, parser, tuple(counts), target)
        inputs += encoded
        least = MIN_SHARE_IF_ENCODED * table.rows if encoded else least
    common = [level for level, count in counts.items() if least <= count < table.rows]
    common = sorted(common, key=lambda level: (-counts[level], str(printed[level])))[:MAX_LEVELS]
    if len(common) == 2 and sum(map(counts.__getitem__, common)) == table.rows:
        common = common[1:]  # each is the other's opposite
    for level in common:
        if gap or level is not None:
            text = printed[level]
            matching, key = ("words", words[text]) if text in words else ("labels", text)
            label = None if key == text else repr(text)
            inputs.append(Input(name, matching, "equals", (key,), label=label))
    return inputs


def _is_public(level: str | None) -> bool:
    return level is None or not _EMAIL.search(level)


def _choose_matching(table: Table, name: str) -> tuple[str, dict[Any, Any], dict[Any, Any]]:
    """The parser, a spelling from the table for each of its levels, and the spellings' words.

    Levels match however they are typed, unless that would merge some that the table tells apart.
    Those have no word, and make "labels" the parser of the column as a whole.
    """
    codes, exact = table.parse(name, "labels")
    present = slice(None if codes.min() < 0 else -1)
    spellings = defaultdict(list)
    for word, text in zip(table.parse(name, "words")[1][present], exact[present], strict=True):
        spellings[word].append(text)
    words = {
        texts[0]: word
        for word, texts in spellings.items()
        if len(texts) == 1 or (None not in texts and same_word(texts))
    }
    if len(words) == len(spellings):
        return "words", {word: text for text, word in words.items()}, words
    alone = {text: word for text, word in words.items() if len(set(spellings[word])) == 1}
    return "labels", {text: text for text in exact[present]}, alone


def _rank_inputs(table: Table, name: str, parser: str) -> list[Input]:
    column = table.column(name)
    if not getattr(column.dtype, "ordered", False) or column.nunique() < 3:
        return []
    categories = Table(column.cat.categories.to_frame(name=name)).parse(name, parser)[1][:-1]
    if not all(map(_is_public, categories)):
        return []
    median = float(np.median(column.cat.codes[column.notna()])) + 1
    return [Input(name, parser, "rank", (tuple(categories), median))]
