"""Tables as an xlsx file (ECMA-376): a zip of XML parts, of which the core prints the rows."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

import numpy as np

from baitprey import _core
from baitprey.io.output.printing import CELLS_AT_ONCE, plain_numbers
from baitprey.model import Labels, Table
from baitprey.runtime import BaitpreyError, Job

BOLD, TEXT, WRAPPED, LINK, FIRST_OF_NUMBERS = range(1, 6)
"""The styles of cells. Those for each format of numbers come last."""

_XML = '<?xml version="1.0" encoding="UTF-8" standalone="yes"?>\n'
_SCHEMAS = "http://schemas.openxmlformats.org"
_MAIN = f'xmlns="{_SCHEMAS}/spreadsheetml/2006/main"'
_RELATIONS = f"{_SCHEMAS}/officeDocument/2006/relationships"
_SHEET = "xl/worksheets/sheet{}.xml"
_KIND = "application/vnd.openxmlformats"
_ENTITIES = {"&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;"}
# What XML cannot hold is spelled _xHHHH_, and so is an underscore that would read as such.
_SPECIAL = re.compile('[&<>"\x00-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)')
_TEXT_FORMAT, _FIRST_OWN_FORMAT = 49, 164

EXCEL_ROWS, EXCEL_COLUMNS, _EXCEL_CHARACTERS, _EXCEL_TITLE = 1_048_576, 16_384, 32_767, 31
_EXCEL_HEIGHT = 409
_NARROWEST, _WIDEST, _WIDEST_WRAPPED = 10, 40, 100
_BYTES_OF_A_NUMBER, _BYTES_OF_AN_ADDRESS = 64, 18
_UNIPROT = re.compile(r"https://www\.uniprot\.org/uniprotkb/[\w-]+")
_MOST_LINKS = 10_000
_LARGE, _SMALL = "0.00E+00", "[=0]0;[<0.001]0.0E+00;0.000"
# Without this format and a row's height, LibreOffice prints 0 and 1, and only a cell's first line.
_TRUTH, _POINTS_A_LINE = '"TRUE";"TRUE";"FALSE"', 15


class _Column(NamedTuple):
    values: np.ndarray[Any, Any]
    """Numbers, or codes for `cells`."""
    cells: _core.EscapedNames | None = None
    style: int = 0
    width: int = _NARROWEST
    bytes_a_row: float = _BYTES_OF_A_NUMBER
    lines: np.ndarray[Any, Any] | None = None
    """How many each row takes, if the text is wrapped."""


def within_limits(parts: Iterable[Table]) -> Table:
    """The parts as one table. A stream is refused as soon as it is too long."""
    tables, rows = [], 1
    for table in parts:
        tables.append(table)
        rows += len(table)
        if rows > EXCEL_ROWS or len(table.columns) > EXCEL_COLUMNS:
            raise BaitpreyError(
                f"The table does not fit Excel's limit of {EXCEL_ROWS:,} rows and "
                f"{EXCEL_COLUMNS:,} columns. Write .tsv or .parquet, or keep the best with --top."
            )
    return Table.concatenate(tables).printable()


def to_xlsx(sheets: Mapping[str, Table], path: Path, job: Job) -> None:
    tables = list(sheets.values())
    formats = [{name: _format(table, name) for name in table.columns} for table in tables]
    codes = sorted({code for own in formats for code in own.values()})
    areas = [f"A1:{_letters(len(table.columns) - 1)}{len(table) + 1}" for table in tables]
    done, total = 0, sum(len(table) * len(table.columns) for table in tables)
    parts = _other_parts(_titles(sheets), areas, codes)
    with path.open("wb") as file, ZipFile(file, "w", ZIP_DEFLATED, compresslevel=1) as book:
        for name, text in parts.items():
            book.writestr(ZipInfo(name), text, ZIP_DEFLATED)
        for number, (table, cells) in enumerate(zip(tables, areas, strict=True), 1):
            columns = [_column(table, *entry, codes) for entry in formats[number - 1].items()]
            links, relations = _links(table, number)
            for name, text in relations.items():
                book.writestr(ZipInfo(name), text, ZIP_DEFLATED)
            # Some programs fail on the large form of zip, so it is used only where it must be.
            size = len(table) * sum((column.bytes_a_row for column in columns), _BYTES_OF_A_NUMBER)
            with book.open(_SHEET.format(number), "w", force_zip64=size > 2e9) as part:
                named = zip(table.columns, columns, strict=True)
                widths = [max(c.width, min(len(name), _WIDEST) + 5) for name, c in named]
                part.write(_sheet_start(cells, list(table.columns), widths).encode())
                for rows, pieces in _rows(columns, len(table)):
                    part.writelines(pieces)
                    done += rows * len(columns)
                    job.show(done / total)
                part.write(f'</sheetData><autoFilter ref="{cells}"/>{links}</worksheet>'.encode())


def _rows(columns: list[_Column], count: int) -> Iterator[tuple[int, list[bytes]]]:
    size = sum(column.bytes_a_row for column in columns)
    step = max(1, int(CELLS_AT_ONCE * _BYTES_OF_A_NUMBER / size))
    wrapped = [column.lines for column in columns if column.lines is not None]

    def sized(row: re.Match[bytes]) -> bytes:
        height = _POINTS_A_LINE * max(lines[int(row[1]) - 2] for lines in wrapped)
        return row[0] + b' ht="%d" customHeight="1"' % min(height, _EXCEL_HEIGHT)

    for start in range(0, count, step):
        rows, parts = min(step, count - start), []
        for at, (values, cells, style, *_) in enumerate(columns):
            own = values[start : start + rows]
            parts.append((own if cells is None else (own, cells), _letters(at), style))
        pieces = _core.print_worksheet_rows(parts, rows, start + 2, Job("Writing", threads=1))
        yield rows, [re.sub(rb'<row r="(\d+)"', sized, b"".join(pieces))] if wrapped else pieces


def _links(table: Table, number: int) -> tuple[str, dict[str, str]]:
    """What ends a sheet that has links of ours, and their part. No other text becomes one."""
    if "UniProt" not in table.columns or len(table) > _MOST_LINKS:
        return "", {}
    column = _letters(list(table.columns).index("UniProt"))
    texts = enumerate(table.labels("UniProt").texts(), 2)
    links = {f"{column}{row}": text for row, text in texts if _UNIPROT.fullmatch(text)}
    listed = "".join(f'<hyperlink ref="{c}" r:id="rId{at}"/>' for at, c in enumerate(links, 1))
    targets = _relations([("hyperlink", url) for url in links.values()], ' TargetMode="External"')
    ending = f'<hyperlinks xmlns:r="{_RELATIONS}">{listed}</hyperlinks>' * bool(links)
    return ending, {f"xl/worksheets/_rels/sheet{number}.xml.rels": _XML + targets}


def _format(table: Table, name: str) -> str:
    """How a column is shown: fractions to a few digits, while the cells keep them all."""
    values = table.numbers(name) if table.has_numbers(name) else np.zeros(0, int)
    if values.dtype.kind != "f":
        return _TRUTH if values.dtype.kind == "b" else "0"
    values = values[np.isfinite(values)]
    if name in table.decimals:
        return f"{0:.{table.decimals[name]}f}"
    if np.abs(values).max(initial=0) >= 1e6:
        return _LARGE
    if (values == values.round()).all():
        return "0"
    return _SMALL if values.min() >= 0 and values.min(where=values > 0, initial=1) < 0.1 else "0.00"


def _column(table: Table, name: str, code: str, codes: list[str]) -> _Column:
    column = table.columns[name]
    if isinstance(column, Labels):
        return _text_column(column, LINK if name == "UniProt" else TEXT)
    values = table.numbers(name)
    style = FIRST_OF_NUMBERS + codes.index(code)
    if values.dtype.kind == "b":
        cells = [f' s="{style}" t="b"><v>{truth}</v></c>' for truth in "01"]
        return _Column(values.astype(np.uint32), _core.EscapedNames(cells, None))
    if values.dtype.kind not in "iuf":
        return _text_column(Labels.of(map(str, values)), TEXT)
    largest = np.abs(values).max(initial=0, where=np.isfinite(values))
    # Excel shows #### for a number that is wider than its column.
    width = _NARROWEST if code == _LARGE else len(f"{largest:.{table.decimals.get(name, 4)}f}") + 3
    return _Column(plain_numbers(values), None, style, min(width, _WIDEST))


def _text_column(column: Labels, style: int) -> _Column:
    """Text cells, so that no name becomes a formula, a date or a link."""
    column = column.compact()
    codes, texts = column.codes, column.names.tolist()
    longest = max(texts, key=len, default="")
    if len(longest) > _EXCEL_CHARACTERS:
        raise BaitpreyError(
            f"A cell exceeds Excel's limit of {_EXCEL_CHARACTERS:,} characters. "
            "Write .tsv or .parquet."
        )
    # Wrapping suits a page of sentences, but would make a long table's rows uneven.
    wraps = len(longest) > _WIDEST and longest.rstrip().endswith(".") and len(column) <= 1000
    cells = [_text_cell(text, WRAPPED if wraps else style) for text in texts]
    sizes = np.fromiter((len(cell.encode("utf-8", "replace")) for cell in cells), np.int64)
    # A few groups of many proteins would make a long table's columns wide.
    lengths = np.array([*map(len, texts), 0])
    usual = np.quantile(lengths, 0.9 if len(texts) > 100 else 1)
    width = _WIDEST_WRAPPED if wraps else min(int(usual) + 4, _WIDEST)
    size = _BYTES_OF_AN_ADDRESS + sizes[codes].sum() / max(len(codes), 1)
    lines = lengths[codes] // (_WIDEST_WRAPPED - 5) + 1 if wraps else None
    return _Column(codes, _core.EscapedNames(cells, None), style, width, size, lines)


def _titles(names: Iterable[str]) -> list[str]:
    """As Excel allows them: short, distinct in any case, and without certain signs.

    >>> _titles(["a/b", "A:B", "", "History"])
    ['a b', 'A B 2', 'Sheet', 'History 4']
    """
    titles: dict[str, str] = {"history": ""}
    for number, name in enumerate(names, 1):
        title = re.sub(r"[][:*?/\\\x00-\x1f]", " ", name)[:_EXCEL_TITLE].strip("' ") or "Sheet"
        while title.casefold() in titles:
            title, number = f"{title[: _EXCEL_TITLE - 6]} {number}", number + 1
        titles[title.casefold()] = title
    return list(titles.values())[1:]


def _escaped(text: str) -> str:
    return _SPECIAL.sub(lambda sign: _ENTITIES.get(sign[0], f"_x{ord(sign[0]):04X}_"), text)


def _text_cell(text: str, style: int) -> str:
    """All of a cell that follows its address."""
    if not text:
        return "/>"
    space = "" if text == text.strip() and "\n" not in text else ' xml:space="preserve"'
    return f' s="{style}" t="inlineStr"><is><t{space}>{_escaped(text)}</t></is></c>'


def _letters(column: int) -> str:
    """A column's name, counting from 0.

    >>> _letters(25), _letters(27)
    ('Z', 'AB')
    """
    before, last = divmod(column, 26)
    return (_letters(before - 1) if before else "") + chr(ord("A") + last)


def _sheet_start(cells: str, headers: Sequence[str], widths: Sequence[int]) -> str:
    """Up to the end of the first row."""
    first = "".join(f'<c r="{_letters(at)}1"{_text_cell(h, BOLD)}' for at, h in enumerate(headers))
    columns = "".join(
        f'<col min="{at}" max="{at}" width="{width}" customWidth="1"/>'
        for at, width in enumerate(widths, 1)
    )
    return (
        f'{_XML}<worksheet {_MAIN}><dimension ref="{cells}"/><sheetViews>'
        '<sheetView workbookViewId="0">'
        '<pane ySplit="1" topLeftCell="A2" activePane="bottomLeft" state="frozen"/>'
        f'</sheetView></sheetViews><cols>{columns}</cols><sheetData><row r="1">{first}</row>'
    )


def _other_parts(
    titles: Sequence[str], areas: Sequence[str], codes: Sequence[str]
) -> dict[str, str]:
    """All but the sheets, by their paths in the zip."""
    sheets = [("worksheet", _SHEET.format(number)) for number in range(1, len(titles) + 1)]
    parts = [*sheets, ("styles", "xl/styles.xml")]
    kinds = "".join(
        f'<Override PartName="/{path}" '
        f'ContentType="{_KIND}-officedocument.spreadsheetml.{kind}+xml"/>'
        for kind, path in [("sheet.main", "xl/workbook.xml"), *parts]
    )
    texts = {
        "[Content_Types].xml": (
            f'<Types xmlns="{_SCHEMAS}/package/2006/content-types">'
            f'<Default Extension="rels" ContentType="{_KIND}-package.relationships+xml"/>'
            f'<Default Extension="xml" ContentType="application/xml"/>{kinds}</Types>'
        ),
        "_rels/.rels": _relations([("officeDocument", "xl/workbook.xml")]),
        "xl/_rels/workbook.xml.rels": _relations([(k, p.removeprefix("xl/")) for k, p in parts]),
        "xl/workbook.xml": _workbook(list(map(_escaped, titles)), areas),
        "xl/styles.xml": _styles(codes),
    }
    return {path: _XML + text for path, text in texts.items()}


def _relations(targets: Sequence[tuple[str, str]], mode: str = "") -> str:
    listed = "".join(
        f'<Relationship Id="rId{number}" Type="{_RELATIONS}/{kind}" Target="{path}"{mode}/>'
        for number, (kind, path) in enumerate(targets, 1)
    )
    return f'<Relationships xmlns="{_SCHEMAS}/package/2006/relationships">{listed}</Relationships>'


def _workbook(titles: Sequence[str], areas: Sequence[str]) -> str:
    sheets, filters = "", ""
    for at, (title, cells) in enumerate(zip(titles, areas, strict=True)):
        sheets += f'<sheet name="{title}" sheetId="{at + 1}" r:id="rId{at + 1}"/>'
        quoted, fixed = title.replace("'", "''"), re.sub(r"[A-Z]+|\d+", r"$\g<0>", cells)
        filters += (
            f'<definedName name="_xlnm._FilterDatabase" localSheetId="{at}" hidden="1">'
            f"'{quoted}'!{fixed}</definedName>"
        )
    return (
        f'<workbook {_MAIN} xmlns:r="{_RELATIONS}"><bookViews><workbookView/></bookViews>'
        f"<sheets>{sheets}</sheets><definedNames>{filters}</definedNames></workbook>"
    )


def _styles(codes: Sequence[str]) -> str:
    def style(number_format: int = 0, font: int = 0, wrap: int = 0) -> str:
        # Text keeps its distance from a number on its left.
        is_text = font or wrap or number_format == _TEXT_FORMAT
        indent = ' horizontal="left" indent="1"' * bool(is_text)
        return (
            f'<xf numFmtId="{number_format}" fontId="{font}" fillId="0" borderId="0" xfId="0" '
            'applyNumberFormat="1" applyFont="1" applyAlignment="1">'
            f'<alignment{indent} vertical="top" wrapText="{wrap}"/></xf>'
        )

    own = dict(enumerate(codes, _FIRST_OWN_FORMAT))
    formats = "".join(
        f'<numFmt numFmtId="{at}" formatCode="{_escaped(c)}"/>' for at, c in own.items()
    )
    # Excel shows #### for a long text in its text format.
    styles = [style(), style(font=1), style(_TEXT_FORMAT), style(wrap=1), style(font=2)]
    styles += map(style, own)
    font = '<sz val="11"/><name val="Calibri"/><family val="2"/></font>'
    return (
        f'<styleSheet {_MAIN}><numFmts count="{len(own)}">{formats}</numFmts>'
        f'<fonts count="3"><font>{font}<font><b/>{font}<font><u/><color rgb="FF0563C1"/>{font}'
        '</fonts><fills count="2">'
        '<fill><patternFill patternType="none"/></fill>'
        '<fill><patternFill patternType="gray125"/></fill></fills><borders count="1">'
        "<border><left/><right/><top/><bottom/><diagonal/></border></borders>"
        '<cellStyleXfs count="1"><xf numFmtId="0" fontId="0" fillId="0" borderId="0"/>'
        f'</cellStyleXfs><cellXfs count="{len(styles)}">{"".join(styles)}</cellXfs>'
        '<cellStyles count="1"><cellStyle name="Normal" xfId="0" builtinId="0"/></cellStyles>'
        "</styleSheet>"
    )
