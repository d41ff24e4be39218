"""Reads score tables back: ours in any format, and those of the original SAINTexpress."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable

import numpy as np

from baitprey.io.columns import REPLICATE, RUN, key, words
from baitprey.io.text.formulas import unguarded
from baitprey.io.text.numbers import is_value
from baitprey.io.text.sheet import Sheet, Source
from baitprey.model.arrays import Labels, as_names
from baitprey.model.schema import Schema
from baitprey.model.table import Column, Table

_NAMING = words("bait prey preygene proteina proteinb genea geneb complex protein gene")
_SCORES = words("avgp saintscore bfdr wd mist fca fcb isbait")
_OTHER_KINDS = (("proteina", "proteinb"), ("genea", "geneb"), ("complex", "protein", "confidence"))
_BOOLEANS = {"true", "false"}


def is_results(sheet: Sheet) -> bool:
    """Whether the table holds scores, as opposed to a study."""
    at = sheet.header_row(_NAMING, least=2)
    names = set() if at is None else set(map(key, sheet.head[at].cells))
    if {"bait", "prey"} <= names:
        return not names.isdisjoint(_SCORES) or (
            "preygene" in names and names.isdisjoint(RUN + REPLICATE)
        )
    return any(names.issuperset(kind) for kind in _OTHER_KINDS)


def read_table(
    path: Source, spellings: Iterable[str], describe: Callable[[Collection[str]], Schema]
) -> Table:
    """`spellings` are the headers that are known, and `describe` tells a table's columns."""
    sheet, spelled = Sheet.open(path), {key(name): name for name in spellings}
    header = sheet.header_row(spelled, least=2)
    if header is None:
        raise sheet.error(
            "this is no table of scores, which has the columns Bait and Prey, or ProteinA and "
            "ProteinB. Make one with: baitprey score"
        )
    sheet.use_header(header)
    if sheet.separator != ";" and not any("," in c for row in sheet.head for c in row.cells[3:]):
        sheet.decimal_mark = "."
    names = {at: spelled.get(key(name), name) for at, name in enumerate(sheet.header) if name}
    schema = describe(list(names.values()))
    texts = {field.name for field in schema if field.is_text}
    numeric = [at for at, name in names.items() if name not in texts and _numeric(sheet.sample(at))]
    textual = [at for at in names if at not in numeric]
    rows = sheet.read(textual, numeric, may_be_empty=True)
    found: dict[int, Column] = {}
    for at, labels in zip(textual, rows.texts, strict=True):
        if names[at] in schema.required:
            sheet.require(rows, labels, names[at])
        truths = None if names[at] in texts else _truths(labels)
        found[at] = _unguarded(labels, sheet.separator) if truths is None else truths
    for at, values in zip(numeric, rows.numbers.T, strict=True):
        whole = all(text.lstrip("-").isdigit() for text in sheet.sample(at)) and len(values)
        whole = whole and (np.abs(values) < 2**53).all() and (values == np.floor(values)).all()
        field = schema.get(names[at])
        whole = whole and not (field and field.role in ("score", "rate"))
        found[at] = values.astype(np.int64 if whole else np.float64)
    columns = {name: found[at] for at, name in names.items()}
    return Table(columns, tuple(sheet.notes), categorical=schema.kind == "pairs", schema=schema)


def _numeric(texts: list[str]) -> bool:
    numbers = [is_value(text) or text.lstrip("-").lower() in ("inf", "nan") for text in texts]
    return 2 * sum(numbers) >= len(numbers)


def _truths(labels: Labels) -> Column | None:
    """A joined table leaves a cell empty where a method has no row."""
    folded = [text.lower() for text in labels.names]
    if not any(folded) or not set(folded) <= {*_BOOLEANS, ""}:
        return None
    return np.array([text == "true" for text in folded], bool).take(labels.codes)


def _unguarded(labels: Labels, separator: str) -> Labels:
    return Labels(labels.codes, as_names(unguarded(text, separator) for text in labels.names))
