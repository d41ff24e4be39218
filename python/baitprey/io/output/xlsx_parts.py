"""The XML of an xlsx file around its rows, after ECMA-376."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence

BOLD, TEXT, WRAPPED, LINK, FIRST_OF_NUMBERS = range(1, 6)
"""The styles of cells. Those for each format of numbers come last."""

_XML = '<?xml version="1.0" encoding="UTF-8" standalone="yes"?>\n'
_SCHEMAS = "http://schemas.openxmlformats.org"
_MAIN = f'xmlns="{_SCHEMAS}/spreadsheetml/2006/main"'
_RELATIONS = f"{_SCHEMAS}/officeDocument/2006/relationships"
_KIND = "application/vnd.openxmlformats"
_ENTITIES = {"&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;"}
# What XML cannot hold is spelled _xHHHH_, and so is an underscore that would read as such.
_SPECIAL = re.compile('[&<>"\x00-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)')
_TEXT_FORMAT, _FIRST_OWN_FORMAT = 49, 164


def _escaped(text: str) -> str:
    return _SPECIAL.sub(lambda sign: _ENTITIES.get(sign[0], f"_x{ord(sign[0]):04X}_"), text)


def text_cell(text: str, style: int) -> str:
    """All of a cell that follows its address."""
    if not text:
        return "/>"
    space = "" if text == text.strip() and "\n" not in text else ' xml:space="preserve"'
    return f' s="{style}" t="inlineStr"><is><t{space}>{_escaped(text)}</t></is></c>'


def letters(column: int) -> str:
    """A column's name, counting from 0.

    >>> letters(25), letters(27)
    ('Z', 'AB')
    """
    before, last = divmod(column, 26)
    return (letters(before - 1) if before else "") + chr(ord("A") + last)


def sheet_path(number: int) -> str:
    return f"xl/worksheets/sheet{number}.xml"


def sheet_start(cells: str, headers: Sequence[str], widths: Sequence[int]) -> str:
    """Up to the end of the first row."""
    first = "".join(f'<c r="{letters(at)}1"{text_cell(h, BOLD)}' for at, h in enumerate(headers))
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


def other_parts(
    titles: Sequence[str], areas: Sequence[str], codes: Sequence[str]
) -> dict[str, str]:
    """All but the sheets, by their paths in the zip."""
    sheets = [("worksheet", sheet_path(number)) for number in range(1, len(titles) + 1)]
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


def link_parts(number: int, links: Mapping[str, str]) -> tuple[str, dict[str, str]]:
    """For a sheet's addresses by cell, what ends the sheet and the part that goes with it."""
    if not links:
        return "", {}
    listed = "".join(f'<hyperlink ref="{c}" r:id="rId{at}"/>' for at, c in enumerate(links, 1))
    targets = _relations([("hyperlink", url) for url in links.values()], ' TargetMode="External"')
    path = f"xl/worksheets/_rels/sheet{number}.xml.rels"
    return f'<hyperlinks xmlns:r="{_RELATIONS}">{listed}</hyperlinks>', {path: _XML + targets}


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
        indent = ' horizontal="left" indent="1"' * bool(
            font or wrap or number_format == _TEXT_FORMAT
        )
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
    styles = [
        style(),
        style(font=1),
        style(_TEXT_FORMAT),
        style(wrap=1),
        style(font=2),
        *map(style, own),
    ]
    font = '<sz val="11"/><name val="Calibri"/><family val="2"/></font>'
    return (
        f"<styleSheet {_MAIN}>"
        + (f'<numFmts count="{len(own)}">{formats}</numFmts>' if own else "")
        + f'<fonts count="3"><font>{font}<font><b/>{font}<font><u/><color rgb="FF0563C1"/>{font}'
        '</fonts><fills count="2">'
        '<fill><patternFill patternType="none"/></fill>'
        '<fill><patternFill patternType="gray125"/></fill></fills><borders count="1">'
        "<border><left/><right/><top/><bottom/><diagonal/></border></borders>"
        '<cellStyleXfs count="1"><xf numFmtId="0" fontId="0" fillId="0" borderId="0"/>'
        f'</cellStyleXfs><cellXfs count="{len(styles)}">{"".join(styles)}</cellXfs>'
        '<cellStyles count="1"><cellStyle name="Normal" xfId="0" builtinId="0"/></cellStyles>'
        "</styleSheet>"
    )
