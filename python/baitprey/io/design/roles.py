"""Which runs are controls, from the many ways to say so, and never the wrong way round."""

import re
from collections.abc import Callable, Iterable

import numpy as np

from baitprey.io.columns import CONTROL, TEST, key, words
from baitprey.io.text import Rows, Sheet
from baitprey.model import Labels, Mask

_CONTROL_WORDS = words("c control controls ctrl ctl negativecontrol negative neg background mock")
_TEST_WORDS = words("t test bait sample experiment experimental exp target ip coip pulldown")
# As `key` spells them, which makes 10 of 1.0.
_YES, _NO = words("true t yes y 1 10 x wahr"), words("false f no n 0 00 falsch")
_CONTROL_NAME = re.compile(r"(neg(ative)?[\W_]?)?(control|ctrl(?![a-z]))", re.IGNORECASE)
_NO_BAIT = (
    r"(neg(ative)?)?(control|ctrl|ctl)s?|neg|mock|[mr]?igg|beads?|empty|ev|vector|parental|untagged"
    r"|no(tag|ab|bait)|untransfected|preimmune|isotype"
)
_TAG = r"[en]?[gyrc]fp|mcherry|bira|(mini)?turbo(id)?|apex|luc(iferase)?|lacz|gst|nls|nes"


def role_of(word: str) -> bool | None:
    """True for a word that means control, False for one that means test.

    >>> role_of("Control"), role_of("t"), role_of("TRUE")
    (True, False, None)
    """
    word = key(word)
    return True if word in _CONTROL_WORDS else False if word in _TEST_WORDS else None


def is_role(word: str) -> bool:
    return role_of(word) is not None


def tells_roles_apart(column: Labels) -> bool:
    """Whether a column holds words for test and for control, and nothing else."""
    return set(map(role_of, column.names)) == {True, False}


def read_roles(sheet: Sheet, rows: Rows, flags: Labels, header: str) -> Mask:
    """Whether each row is a control, from T and C, words for them, or answers to the header."""
    if said := answers(flags.names.tolist(), header):
        return np.array(said).take(flags.codes)
    roles = [role_of(word) for word in flags.names]
    if None in roles:
        code = roles.index(None)
        word = flags.names[code]
        cause = f'the type "{word}" is unknown' if word else "the type is missing"
        line = rows.lines[np.argmax(flags.codes == code)]
        raise sheet.error(f"{cause}. Write T for a test run, or C for a control.", line)
    return np.array(roles, bool).take(flags.codes)


def answers(texts: list[str], header: str) -> list[bool] | None:
    """Which texts mean control, if the header asks for control or test and they say yes or no.

    T alone could also mean test.

    >>> answers(["T", "F"], "Control"), answers(["yes", ""], "is_test")
    ([True, False], [False, True])
    >>> answers(["T", ""], "control"), answers(["T", "C"], "control"), answers(["1", "0"], "type")
    (None, None, None)
    """
    if key(header) not in CONTROL + TEST:
        return None
    said = ["x" if text == "+" else key(text) for text in texts]
    if not set(said) <= {*_YES, *_NO, ""} or ("t" in said and "f" not in said):
        return None
    return [(word in _YES) == (key(header) in CONTROL) for word in said]


def is_usual_control(bait: str) -> bool:
    """Whether a word of a name is one that labs usually mean a control by."""
    return _has_word(f"{_NO_BAIT}|{_TAG}", bait)


def _has_word(pattern: str, name: str) -> bool:
    return bool(re.search(rf"(?i)(?<![a-z])({pattern})(?![a-z])", name))


def likely_controls(baits: Iterable[str], names_protein: Callable[[str], bool]) -> list[str]:
    """Only a hint, as GFP is also tested. A tag beside a protein's name is none, and nor is WT.

    >>> likely_controls(["GFP-KIN", "HEK_GFP", "KIN_IgG"], lambda word: word == "KIN")
    ['HEK_GFP', 'KIN_IgG']
    """
    names = list(dict.fromkeys(baits))
    stated = [name for name in names if _has_word(_NO_BAIT, name)]
    words = {n: [w for w in re.split(r"[\W_]+", n) if not _has_word(_TAG, w)] for n in names}
    bare = [name for name in names if not any(map(names_protein, words[name]))]
    tags = [name for name in names if name in stated or (name in bare and _has_word(_TAG, name))]
    choices = (tags, stated, [name for name in tags if not words[name]])
    return next((found for found in choices if 0 < len(found) < len(names)), [])


def named_as_controls(baits: Iterable[str], letter: bool) -> list[str]:
    """The baits whose names say that they are controls, where nothing else does.

    With `letter`, C does too, as in CRAPome's tables, unless other baits are letters as well.

    >>> named_as_controls(["EZH2", "ctrl_1", "C"], True), named_as_controls("ABC", True)
    (['ctrl_1', 'C'], [])
    """
    names = dict.fromkeys(baits)
    letter = letter and sum(len(name) == 1 for name in names) == 1
    return [name for name in names if _CONTROL_NAME.match(name) or (letter and name == "C")]
