"""Which runs are controls, from the many ways to say so, and never the wrong way round."""

from __future__ import annotations

import re

import numpy as np
from numpy.typing import NDArray

from baitprey.io.columns import key, words
from baitprey.io.rows import Rows
from baitprey.io.sheet import Sheet
from baitprey.table import Labels

_CONTROL_WORDS = words("c control controls ctrl ctl negativecontrol negative neg background mock")
_TEST_WORDS = words("t test bait sample experiment experimental exp target")
# As `key` spells them, which makes 10 of 1.0.
_YES, _NO = words("true t yes y 1 10 x wahr"), words("false f no n 0 00 falsch")
_CONTROL_NAME = re.compile(r"(neg(ative)?[\W_]?)?(control|ctrl(?![a-z]))", re.IGNORECASE)


def role_of(word: str) -> bool | None:
    """True for a word that means control, False for one that means test.

    >>> role_of("Control"), role_of("t"), role_of("TRUE")
    (True, False, None)
    """
    word = key(word)
    return True if word in _CONTROL_WORDS else False if word in _TEST_WORDS else None


def is_role(word: str) -> bool:
    return role_of(word) is not None


def read_roles(sheet: Sheet, rows: Rows, flags: Labels) -> NDArray[np.bool_]:
    """Whether each row is a control, from a column of T and C or of words for them."""
    roles = [role_of(word) for word in flags.names]
    if None in roles:
        code = roles.index(None)
        word = flags.names[code]
        cause = f'the type "{word}" is unknown' if word else "the type is missing"
        line = rows.lines[np.argmax(flags.codes == code)]
        raise sheet.error(f"{cause}. Write T for a test run, or C for a control.", line)
    return np.array(roles, bool).take(flags.codes)


def answers(texts: list[str]) -> list[bool] | None:
    """A column named "control" as yes and no, unless it is none or T could also mean test.

    >>> answers(["T", "F"]), answers(["yes", ""]), answers(["T", ""]), answers(["T", "C"])
    ([True, False], [True, False], None, None)
    """
    said = ["x" if text == "+" else key(text) for text in texts]
    if not set(said) <= {*_YES, *_NO, ""} or ("t" in said and "f" not in said):
        return None
    return [word in _YES for word in said]


def is_control_name(bait: str) -> bool:
    """Whether a bait's name says that it is a control, where nothing else does."""
    return bool(_CONTROL_NAME.match(bait))
