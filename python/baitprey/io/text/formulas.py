"""In CSV the writer puts an apostrophe before what a spreadsheet would take for a formula."""

from __future__ import annotations

import re

_GUARD = re.compile(r"^'(?='*[=+\-@].)")


def unguarded(text: str, separator: str) -> str:
    """A cell as it was before it was written. Excel may have saved it with semicolons since.

    >>> unguarded("'+dox", ","), unguarded("'a", ","), unguarded("'+dox", "\\t")
    ('+dox', "'a", "'+dox")
    """
    return _GUARD.sub("", text) if separator in ",;" else text
