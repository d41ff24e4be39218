"""The one loader of results, which recovers what their columns mean, and the choice of a score."""

from __future__ import annotations

import os
from collections.abc import Collection
from dataclasses import replace
from typing import TYPE_CHECKING, TypeAlias

import numpy as np

from baitprey.io.columns import key
from baitprey.io.text import Sheet, is_value, open_sheet
from baitprey.model import Column, Field, Labels, Schema, Study, Table, as_names
from baitprey.model.schema import PAIRS
from baitprey.runtime import BaitpreyError, some_of
from baitprey.scores.contrasts.schema import CONTRASTS
from baitprey.scores.methods import KINDS, Method, methods_of
from baitprey.scores.scoring import Scoring

if TYPE_CHECKING:
    import pandas as pd

Results: TypeAlias = "Table | pd.DataFrame | str | os.PathLike[str]"
Scores: TypeAlias = "Study | Results"

COMPLEXES = Schema(
    "complexes",
    ("Complex", "Protein", "Confidence"),
    (
        Field("Complex", "The predicted complex.", "key"),
        Field("Protein", "The id of a member.", "key"),
        Field("Gene", "The member's gene.", "text"),
        Field(
            "Confidence",
            "The mean share of the other members that it stays with when the data are resampled.",
            "score",
            unit="share",
        ),
        Field("Name", "The complex, named by its most abundant members.", "text"),
    ),
)
GENE_SETS = Schema(
    "gene sets",
    ("Set", "Overlap", "SetSize"),
    (
        *(field for field in CONTRASTS.all("key") if field.name != "Prey"),
        Field("Direction", "Whether these hits go up or down in the contrast.", "key"),
        Field("Set", "The set of genes, as its file names it.", "key"),
        Field("Overlap", "How many of the hits are in the set."),
        Field("Hits", "How many genes the list of hits has."),
        Field("SetSize", "How many of the study's genes are in the set."),
        Field("Background", "How many genes the study saw."),
        Field("FoldEnrichment", "(Overlap / Hits) / (SetSize / Background).", "fold"),
        Field("PValue", "The hypergeometric chance of so large an overlap.", "score", "low"),
        Field(
            "FDR", "The Benjamini-Hochberg FDR over all sets, for this list.", "rate", cutoff=0.05
        ),
        Field("Genes", "The hits that are in the set.", "text"),
        Field("Like", "The better set with much the same hits, if this is a near-copy.", "text"),
    ),
)
# The more particular come first. A ranking of the user's own may name its pairs by gene alone.
_SCHEMAS = (
    CONTRASTS,
    GENE_SETS,
    *KINDS.values(),
    replace(PAIRS, required=("GeneA", "GeneB")),
    COMPLEXES,
)


def read_results(path: Results) -> Table:
    """Read a table of scores or complexes: ours in any format, or the original SAINTexpress's.

    Args:
        path: A file or a DataFrame.

    Returns:
        The table, whose ``schema`` says what its columns mean. ``to_frame()`` gives a DataFrame.

    >>> import pandas as pd
    >>> read_results(pd.DataFrame({"Bait": ["EZH2"], "Prey": ["SUZ12"], "BFDR": 0.0})).schema.kind
    'bait-prey'
    """
    return load(path)


def load(source: Scores, *expected: Schema) -> Table:
    """A result in any of its forms, with its schema. A study is scored by default first.

    Args:
        expected: The kinds of table that will do. By default any that holds scores.
    """
    table = _as_table(source, expected)
    if not table.schema.kind:
        table = table.described_by(_recognise(table.columns, expected))
    kind = table.schema.kind
    if kind and (not expected or kind in [schema.kind for schema in expected]):
        return table
    wanted = (f"{', '.join(s.required[:-1])} and {s.required[-1]}" for s in expected or _SCHEMAS)
    kinds = " or ".join(schema.kind for schema in expected) or "scores"
    name = str(source) if isinstance(source, str | os.PathLike) else "The table"
    raise BaitpreyError(
        f"{name} is no table of {kinds}, which has the columns {', or '.join(wanted)}. "
        + (f"It is one of {kind}." if kind else f"It has {some_of(table.columns, 8)}.")
    )


def _as_table(source: Scores, expected: tuple[Schema, ...]) -> Table:
    if isinstance(source, Table):
        return source
    if isinstance(source, Study):
        return Scoring.of(source).table(source)
    if isinstance(source, str | os.PathLike):
        return _read(open_sheet(source), expected)
    if not hasattr(source, "iloc") or source.ndim != 2:
        raise BaitpreyError(
            f"Expected a table of scores, its path or a Study, not a {type(source).__name__}."
        )
    return Table.from_frame(source)


def _read(sheet: Sheet, expected: tuple[Schema, ...]) -> Table:
    spelled = {key(field.name): field.name for schema in (*expected, *_SCHEMAS) for field in schema}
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
    schema = _recognise(list(names.values()), expected)
    texts = {field.name for field in schema if field.is_text}
    numeric = [at for at, name in names.items() if name not in texts and _numeric(sheet.sample(at))]
    textual = [at for at in names if at not in numeric]
    rows = sheet.read(textual, numeric, may_be_empty=True)
    found: dict[int, Column] = {}
    for at, labels in zip(textual, rows.texts, strict=True):
        if names[at] in schema.required:
            sheet.require(rows, labels, names[at])
        # A joined table leaves a cell empty where a method has no row.
        said = () if names[at] in texts else set(map(str.lower, labels.names)) - {""}
        if said in ({"true"}, {"false"}, {"true", "false"}):
            found[at] = labels.where(lambda text: text.lower() == "true")
        else:
            found[at] = Labels(labels.codes, as_names(map(sheet.unguarded, labels.names)))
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


def _recognise(names: Collection[str], expected: tuple[Schema, ...]) -> Schema:
    ours = [schema for schema in expected if schema.kind not in KINDS]
    schema = next((s for s in (*ours, *_SCHEMAS) if set(names) >= set(s.required)), Schema())
    if schema.kind not in KINDS:
        return schema.of_columns(names)

    def present(method: Method) -> dict[str, Field]:
        spellings = (([f"{f.name}_{method.name}", f.name], f) for f in method.fields)
        found = ((next(filter(names.__contains__, both), ""), f) for both, f in spellings)
        return {name: replace(field, name=name) for name, field in found if name}

    # Methods share some names, which go to the method that most of the columns speak for.
    claims: dict[str, Field] = {}
    found = {method: present(method) for method in methods_of(schema.kind)}
    for method in sorted(found, key=lambda m: -len(found[m]) / len(m.fields)):
        claims = found[method] | claims
    fields = [
        field for own in found.values() for name, field in own.items() if claims[name] is field
    ]
    return schema.with_fields(fields).of_columns(names)


def chosen_field(table: Table, score: str) -> Field:
    """The column that a user names as the score. ``qvalue:low`` also says which end is better."""
    name, _, end = score.rpartition(":")
    if end not in ("high", "low") or score in table.columns:
        name, end = score, ""
    if not table.has_numbers(name):
        numeric = ", ".join(filter(table.has_numbers, table.columns))
        raise BaitpreyError(
            f"The table has no numbers called {name!r}. Name one of these as the score: {numeric}."
        )
    field = table.schema.get(name) or Field(name, "A column of your own.")
    if end and end != field.better:
        return Field(name, field.meaning, "score", "low" if end == "low" else "high")
    if field.better is None:
        raise BaitpreyError(
            f"Is a high or a low {name} better? Give the score as {name}:high or {name}:low."
        )
    return field
