"""What the user is told beside a result. Views go by a note's kind, and never by its words."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, Literal, Self, TypeAlias

Kind: TypeAlias = Literal["read", "dropped", "guess", "method", "warning"]


class Note(str):
    """A sentence that knows what it is about.

    Attributes:
        kind: ``read`` says how the input was taken, ``dropped`` which runs or proteins were left
            out, ``guess`` what should be checked, ``method`` what a methods section must state,
            and ``warning`` what may be wrong.
        fields: What the sentence names, such as ``runs``.

    >>> note = Note("Left out GFP_2.", "dropped", runs=("GFP_2",))
    >>> note.kind, note.fields["runs"]
    ('dropped', ('GFP_2',))
    """

    kind: Kind
    fields: Mapping[str, Any]

    def __new__(cls, text: str, kind: Kind = "read", **fields: Any) -> Self:
        note = super().__new__(cls, text)
        note.kind, note.fields = kind, fields
        return note

    @classmethod
    def of(cls, text: str) -> Note:
        """A plain sentence, as a user's own method may give, is of the kind ``read``."""
        return text if isinstance(text, Note) else cls(text)
