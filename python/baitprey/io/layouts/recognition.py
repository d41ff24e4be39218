"""Finds the table of proteins, and tells its layout from its first rows."""

import re
from collections.abc import Iterable

from baitprey.io import columns
from baitprey.io.columns import key, words
from baitprey.io.layouts import diann, long, plain
from baitprey.io.layouts.measurements import Layout, Request
from baitprey.io.layouts.programs import Header, Program, program_of
from baitprey.io.layouts.wide import Wide
from baitprey.io.text import Row, Sheet, is_number, is_value
from baitprey.runtime import BaitpreyError, Note, some_of

_LIST = ("run", "bait", "prey", "value")
_OF_PROTEINS = ("prey", "gene", "length", "description")
_KNOWN = frozenset(
    (*columns.RUN, *columns.BAIT, *columns.ROLE, *columns.PROTEIN, *columns.GENE, *columns.LENGTH)
).union(
    *long.VALUES.values(),
    # Scaffold's header can have little else that we know, and stands below rows of its settings.
    words("visible starred molecularweight"),
)
# The table to give instead, by the sets of columns that only its program's other tables have.
_OF_PEPTIDES = {
    "FragPipe's abundance_protein_*.tsv": "peptide maxpepprob",
    "FragPipe's combined_protein.tsv": "peptidesequence entryname, peptide entryname, "
    "peptidesequence protein proteinid, peptide protein proteinid",
    "MaxQuant's proteinGroups.txt": "sequence proteins, leadingrazorprotein, "
    "proteingroupids proteins, localizationprob",
    "DIA-NN's report.pg_matrix.tsv or its whole main report": "precursorid proteingroup, "
    "strippedsequence proteingroup",
    "Proteome Discoverer's Proteins table": "masterproteinaccessions, annotatedsequence",
    "Scaffold's Samples report": "peptidesequence proteinaccessionnumbers",
    "a Spectronaut report with PG.Quantity": "egprecursorid, egmodifiedsequence, "
    "egmodifiedpeptide, pepstrippedsequence",
    "MSstats' ProteinLevelData": "originalrun peptide feature",
}
_OF_RUNS = {
    "DIA-NN's report.pg_matrix.tsv": "precursorsidentified proteinsidentified",
    "MaxQuant's proteinGroups.txt": "rawfile msmsidentified, rawfile scannumber",
}
_SCORES = words("avgp saintscore bfdr wd mist fca fcb isbait")
_OTHER_RESULTS = "proteina proteinb, genea geneb, complex protein confidence"
_NAMING = words("bait prey preygene proteina proteinb genea geneb complex protein gene")
_PERSEUS_TYPES = "#!{Type}"


def recognise(sheets: Iterable[Sheet], request: Request) -> Layout:
    """The layout of a file's table. Of a workbook, the first sheet that fits, or the likeliest."""
    layouts, errors = [], []
    for sheet in sheets:
        try:
            layouts.append(_layout(sheet, request))
        except BaitpreyError as error:
            if len(sheet.tabs) < 2 or (request.sheet and not request.is_borrowed):
                raise
            errors.append((len(sheet.head), str(error)))
        if layouts and all(layouts[-1].fit):
            break
    if not layouts:
        raise BaitpreyError(
            f"{max(errors)[1]} None of its sheets ({some_of(sheet.tabs, 12)}) can be read as a "
            "table of proteins; --sheet NAME says what is wrong with one."
        )
    layout = max(layouts, key=lambda one: (one.fit, len(one.sheet.head) * one.sheet.width))
    if layout.sheet.tabs:
        tab, *others = layout.sheet.tabs
        choice = f" It also has {some_of(others, 12)}; --sheet chooses one." if others else ""
        text = f'Read the sheet "{tab}" of {layout.sheet.sources[0]}.{choice}'
        layout.sheet.notes.insert(0, Note(text, sheet=tab))
    return layout


def is_results(sheet: Sheet) -> bool:
    """Whether the table holds scores, as opposed to a study."""
    at = sheet.header_row(_NAMING, least=2)
    names = set() if at is None else set(map(key, sheet.head[at].cells))
    if {"bait", "prey"} <= names:
        return not names.isdisjoint(_SCORES) or (
            "preygene" in names and names.isdisjoint(columns.RUN + columns.REPLICATE)
        )
    return _has_any(names, _OTHER_RESULTS)


def _layout(sheet: Sheet, request: Request) -> Layout:
    if is_results(sheet) and not request.columns:
        raise sheet.error("it holds scores, not measurements. Give the table that was scored.")
    if (at := _header_row(sheet, request)) is None:
        return long.Long(sheet, request, dict(zip(_LIST, sheet.data_columns(4), strict=False)))
    above, below = sheet.head[:at], next(iter(sheet.head[at + 1 :]), None)
    sheet.use_header(at, columns.IDENTIFIERS)
    written = list(sheet.header)
    annotations = _perseus_annotations(sheet, below)
    given, header = _named_columns(sheet, request, written), Header(sheet.header, annotations)
    _refuse_other_tables(sheet, header.keys)
    sheet.has_lists = header.has("pg.ibaq")
    if diann.is_report(header.keys):
        return long.Long(sheet, request, given, diann.Report(sheet))
    program = program_of(header)
    if annotations and request.quantity in ("counts", "lfq", "ibaq"):
        # What is asked for by name need not be among the main columns of Perseus.
        other = program_of(whole := Header(sheet.header))
        if other and request.quantity in other.runs and other.choices(whole, [request.quantity]):
            header, program = whole, other
    is_open = program is None or not program.runs
    if "value" in given or "run" in given or (is_open and long.is_long(sheet, request, given)):
        return long.Long(sheet, request, given)
    if not program and "prey" not in given and (runs := plain.run_rows(sheet, request)) is not None:
        return plain.Turned(sheet, request, runs)
    given = {role: at for role, at in given.items() if role in _OF_PROTEINS}
    return Wide(sheet, request, given, program or Program(), header, above)


def _header_row(sheet: Sheet, request: Request) -> int | None:
    """Only a list of run, bait, prey and value can do without, and is then made to start."""

    def is_list(row: Row) -> bool:
        cells = [cell for cell in row.cells if cell]
        return len(cells) == len(_LIST) and is_number(cells[3]) and not is_number(cells[2])

    if sheet.head[0].filled == len(_LIST) and any(map(is_list, sheet.head[1:2])):
        sheet.skip_numbered_header()
    typed = (key(f"T: {name}") for name in (*columns.PROTEIN, *columns.GENE))
    at = sheet.header_row({*_KNOWN, *typed, *map(key, request.columns.values())})
    head, usual = sheet.head, max(sheet.usual_filled, 2)
    first = sheet.first_row(lambda row: 2 * (row.filled + (not row.cells[0])) > usual) or 0
    if is_list(head[first]) and (at is None or any(map(is_number, head[at].cells))):
        sheet.start_at(first)
        return None
    if at is not None:
        return at
    # With no name that we know, the header is the last row of text above the values.
    rows = enumerate(head[first : first + 5], first)
    data = next((at for at, row in rows if any(map(is_value, filter(None, row.cells)))), first)
    above = range(first, max(data, first + 1))
    return max(above, key=lambda at: (not head[at].is_remark, head[at].filled, at))


def _perseus_annotations(sheet: Sheet, below: Row | None) -> set[int]:
    """The columns that are not main ones to Perseus. Their types are taken off their headers.

    `below` is the row after the header, where a full export has the types instead.
    """
    if below and any(cell.startswith(_PERSEUS_TYPES) for cell in below.cells):
        # In a DataFrame such rows are not comments.
        sheet.start_at(sheet.first_row(lambda row: "#!{" not in "".join(row.cells[:2])) or 0)
        kinds = [cell.removeprefix(_PERSEUS_TYPES) for cell in below.cells]
        return {at for at, kind in enumerate(kinds) if kind != "E" and "E" in kinds}
    # R makes "T..Gene.names" of "T: Gene names".
    prefix = re.compile(r"([CNTM])(: |\.\.)(?=.)")
    found = {at: match for at, name in enumerate(sheet.header) if (match := prefix.match(name))}
    if not any(match[1] == "T" and not sheet.is_numeric(at) for at, match in found.items()):
        return set()
    for at, match in found.items():
        sheet.header[at] = sheet.header[at][match.end() :]
    return set(found)


def _named_columns(sheet: Sheet, request: Request, written: list[str]) -> dict[str, int]:
    """The columns that the user names. `written` is the header as it stands in the table."""
    found = {}
    for role, name in request.columns.items():
        if role not in long.ROLES:
            roles = ", ".join(long.ROLES)
            raise BaitpreyError(f'A column cannot be named as "{role}", only as {roles}.')
        at = written.index(name) if name in written else sheet.find([key(name)])
        if at is not None:
            found[role] = at
        elif not request.is_borrowed:
            raise sheet.error(f'there is no column "{name}". It has {sheet.listed_columns()}.')
    return found


def _refuse_other_tables(sheet: Sheet, keys: set[str]) -> None:
    """The rows of peptides would pass for proteins, and so would the statistics of runs."""
    for row in sheet.head[:2]:
        if not row.cells[0] and not {"Annotated Sequence", "Sequence"}.isdisjoint(row.cells[:20]):
            raise sheet.error(
                "each protein is followed by a table of its peptides. Export only the proteins "
                "(in Proteome Discoverer: level 1, or as text).",
                row.line,
            )
    for what, tables in (("peptide, precursor or site", _OF_PEPTIDES), ("run or scan", _OF_RUNS)):
        for instead, marks in tables.items():
            if _has_any(keys, marks) and not any(map(long.is_of_proteins, sheet.header)):
                message = f"it has a row for each {what}, not for each protein. Give {instead}."
                raise sheet.error(message)


def _has_any(keys: set[str], marks: str) -> bool:
    return any(keys.issuperset(words(mark)) for mark in marks.split(","))
