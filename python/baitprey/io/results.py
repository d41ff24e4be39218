"""Reads score tables back: ours in any format, and those of the original SAINTexpress."""

from __future__ import annotations

import re

import numpy as np

from baitprey.io.columns import REPLICATE, RUN, key, words
from baitprey.io.text.numbers import is_value
from baitprey.io.text.sheet import Sheet, Source
from baitprey.model.arrays import Labels, as_names
from baitprey.model.table import Column, Table

_NAMES = words("Bait Prey PreyGene ProteinA ProteinB GeneA GeneB Complex Protein Gene Group")
_REQUIRED = words("Bait Prey ProteinA ProteinB Protein")
_SPELLING = {key(name): name for name in _NAMES}
_LISTS = re.compile(
    r"(spec|intensity|ip|iprob|ctrlcounts|ctrlintensity|experiment(.?id)?|boosted.?by)(_.+)?",
    re.IGNORECASE,
)
_SCORES = words("avgp saintscore bfdr wd mist fca fcb isbait")
_OTHER_KINDS = (("proteina", "proteinb"), ("genea", "geneb"), ("complex", "protein", "confidence"))
_BOOLEANS = {"true", "false"}


def is_results(sheet: Sheet) -> bool:
    """Whether the table holds scores, as opposed to a study."""
    at = sheet.header_row(_SPELLING, least=2)
    names = set() if at is None else set(map(key, sheet.head[at].cells))
    if {"bait", "prey"} <= names:
        return not names.isdisjoint(_SCORES) or (
            "preygene" in names and names.isdisjoint(RUN + REPLICATE)
        )
    return any(names.issuperset(kind) for kind in _OTHER_KINDS)


def read_results(path: Source) -> Table:
    """A table of bait-prey scores, pair scores or complexes."""
    sheet = Sheet.open(path)
    header = sheet.header_row(_SPELLING, least=2)
    if header is None:
        raise sheet.error(
            "this is no table of scores, which has the columns Bait and Prey, or ProteinA and "
            "ProteinB. Make one with: baitprey score"
        )
    sheet.use_header(header)
    if sheet.separator != ";" and not any("," in c for row in sheet.head for c in row.cells[3:]):
        sheet.decimal_mark = "."
    names = {at: _SPELLING.get(key(name), name) for at, name in enumerate(sheet.header) if name}
    numeric = [at for at, name in names.items() if _holds_numbers(name, sheet.sample(at))]
    textual = [at for at in names if at not in numeric]
    rows = sheet.read(textual, numeric, may_be_empty=True)
    found: dict[int, Column] = {}
    for at, labels in zip(textual, rows.texts, strict=True):
        if names[at] in _REQUIRED:
            sheet.require(rows, labels, names[at])
        found[at] = _text_column(names[at], labels, guarded=sheet.separator in ",;")
    for at, values in zip(numeric, rows.numbers.T, strict=True):
        whole = all(text.lstrip("-").isdigit() for text in sheet.sample(at)) and len(values)
        whole = whole and (np.abs(values) < 2**53).all() and (values == np.floor(values)).all()
        found[at] = values.astype(np.int64 if whole and names[at] != "Score" else np.float64)
    columns = {name: found[at] for at, name in names.items()}
    return Table(columns, tuple(sheet.notes), categorical="ProteinA" in columns)


def _holds_numbers(name: str, texts: list[str]) -> bool:
    if name in _NAMES or name == "IsBait" or _LISTS.fullmatch(name):
        return False
    numbers = [is_value(text) or text.lstrip("-").lower() in ("inf", "nan") for text in texts]
    return 2 * sum(numbers) >= len(numbers)


def _text_column(name: str, labels: Labels, guarded: bool) -> Column:
    folded = [text.lower() for text in labels.names]
    if name == "IsBait" or (name not in _NAMES and folded and set(folded) <= _BOOLEANS):
        return np.array([text in ("true", "1") for text in folded], bool).take(labels.codes)
    if guarded:
        # The writer put an apostrophe before what a spreadsheet would take for a formula.
        unguarded = (re.sub(r"^'(?='*[=+\-@].)", "", text) for text in labels.names)
        return Labels(labels.codes, as_names(unguarded))
    return labels
