"""Opens a file, workbook or DataFrame as a `Sheet` of rows and cells. Knows nothing of proteins."""

import re
from collections.abc import Iterable, Iterator

from baitprey.io.text.delimited import Delimited
from baitprey.io.text.files import PACKED, as_path, load, opens_with, tidy_text
from baitprey.io.text.numbers import MISSING, is_number, is_value
from baitprey.io.text.sheet import Row, Rows, Sheet
from baitprey.io.text.typed import Frame
from baitprey.model.study import Source
from baitprey.runtime import BaitpreyError
from baitprey.runtime.guard import PathLike

_PARQUET = b"PAR1"


def open_sheet(source: Source, label: str = "", *, tab: str | None = None, least: int = 2) -> Sheet:
    """A file of text, Excel or Parquet, told apart by content, or a DataFrame.

    `label` says what is being read. Of a workbook, a tab named so comes first, or one named by its
    first word.
    """
    return next(open_sheets(source, label, tab, least))


def open_sheets(
    source: Source, label: str, tab: str | None, least: int = 2, last: str = "$^"
) -> Iterator[Sheet]:
    """As `open_sheet`, and then a workbook's other tables. `last` matches unlikely tabs."""
    if hasattr(source, "iloc") or isinstance(source, dict | list):
        yield Frame(source, f"The {label or 'table'}")
        return
    path = as_path(source)
    data = None if opens_with(path, _PARQUET) else load(path)
    if data is None or data.startswith(_PARQUET):
        from baitprey.io.text.parquet import Parquet

        yield Parquet(path, data)
        return
    texts: Iterable[tuple[bytes, list[str]]] = [(data, [])]
    if data.startswith(PACKED):
        from baitprey.io.text.workbooks import unpack

        usual = (label.casefold(), label.casefold().partition(" ")[0])
        texts = unpack(data, path, tab, lambda n: (n not in usual, bool(re.search(last, n))))
    name = ""
    for text, tabs in texts:
        name = f"{path} (sheet {tabs[0]})" if len(tabs) > 1 else str(path)
        yield Delimited(tidy_text(text, name), name, str(path), tabs, least)
    if not name:
        raise BaitpreyError(f"{path} is empty. Check the step that wrote it.")
