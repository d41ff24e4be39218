"""The kinds of array that studies and tables are made of."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, fields
from typing import Any, Self, TypeAlias

import numpy as np
from numpy.typing import NDArray

from baitprey.runtime import BaitpreyError
from baitprey.runtime.wording import nearest_names

Floats: TypeAlias = NDArray[np.float64]
Names: TypeAlias = NDArray[np.object_]
Mask: TypeAlias = NDArray[np.bool_]
Places: TypeAlias = NDArray[np.integer[Any]]


def as_names(names: Iterable[str]) -> Names:
    """An array of Python strings, which can be indexed by an array."""
    return np.fromiter(names, dtype=object)


def name_order(names: Names) -> NDArray[np.intp]:
    """The positions that sort the names."""
    return np.array(sorted(range(len(names)), key=names.tolist().__getitem__), dtype=np.intp)


def places_among(wanted: Names, names: Names) -> NDArray[np.intp]:
    """Where each wanted name stands among the distinct `names`, or -1."""
    place = dict(zip(names.tolist(), range(len(names)), strict=True))
    return np.fromiter(map(place.get, wanted.tolist(), [-1] * len(wanted)), np.intp)


def listed(names: str | Iterable[object] | None) -> list[str]:
    """One name, several or none as a list."""
    if names is None:
        return []
    several = isinstance(names, Iterable) and not isinstance(names, str)
    return list(map(str, names)) if several else [str(names)]


def unknown_name(name: str, names: Iterable[str], kind: str) -> BaitpreyError:
    return BaitpreyError(f"No {kind} is called {name!r}. Nearest: {nearest_names(name, names)}.")


@dataclass(frozen=True)
class Labels:
    """A text column: row i holds ``names[codes[i]]``. Names need not be distinct."""

    codes: Places
    names: Names

    @classmethod
    def of(cls, texts: Iterable[str]) -> Labels:
        """Number the distinct texts in order of first appearance."""
        seen: dict[str, int] = {}
        codes = np.fromiter((seen.setdefault(text, len(seen)) for text in texts), np.uint32)
        return cls(codes, as_names(seen))

    @classmethod
    def repeated(cls, text: str, rows: int) -> Labels:
        return cls(np.zeros(rows, np.uint32), as_names([text]))

    @classmethod
    def joined(cls, parts: Sequence[Labels]) -> Labels:
        """One column after another. Mostly each one's names only add to those before."""
        names = parts[-1].names
        if all(p.names is names or np.array_equal(p.names, names[: len(p.names)]) for p in parts):
            return cls(np.concatenate([part.codes for part in parts]), names)
        starts = np.cumsum([0, *(len(part.names) for part in parts)])
        codes = np.concatenate([part.codes + at for part, at in zip(parts, starts, strict=False)])
        return cls(codes, np.concatenate([part.names for part in parts]))

    def __len__(self) -> int:
        return len(self.codes)

    def __getitem__(self, rows: Any) -> Labels:
        return Labels(self.codes[rows], self.names)

    def texts(self) -> Names:
        return self.names.take(self.codes)

    def where(self, test: Callable[[str], object]) -> Mask:
        """The rows whose text passes a test, which is made once for each name."""
        return np.fromiter(map(bool, map(test, self.names.tolist())), bool).take(self.codes)

    def mapped(self, change: Callable[[str], str]) -> Labels:
        return Labels.of(map(change, self.names.tolist()))[self.codes]

    @property
    def is_empty(self) -> Mask:
        return np.asarray(self.names == "").take(self.codes)

    def first_rows(self) -> NDArray[np.intp]:
        """For each name the first row that holds it; the number of rows if none does."""
        first = np.full(len(self.names), len(self))
        first[self.codes[::-1].astype(np.intp)] = np.arange(len(self) - 1, -1, -1)
        return first

    def members(self) -> list[NDArray[np.intp]]:
        """For each name, the rows that hold it."""
        ends = np.cumsum(np.bincount(self.codes, minlength=len(self.names)))
        return np.split(np.argsort(self.codes, kind="stable"), ends[:-1])

    def compact(self) -> Labels:
        """The same column with each text that it holds once, numbered as they first appear.

        >>> Labels(np.array([2, 0, 3]), as_names("abca")).compact().codes.tolist()
        [0, 1, 1]
        """
        if len(self.names) == 1 and len(self):
            return Labels(np.zeros(len(self), np.uint32), self.names)
        first = self.first_rows()
        used = np.argsort(first)[: np.count_nonzero(first < len(self))]
        distinct = Labels.of(self.names[used].tolist())
        codes = np.zeros(len(first), np.uint32)
        codes[used] = distinct.codes
        return Labels(codes.take(self.codes), distinct.names)

    def distinct(self) -> Labels:
        """The same column with each text that its rows hold once, numbered in name order."""
        used = np.flatnonzero(np.bincount(self.codes, minlength=len(self.names)))
        texts = self.names[used].tolist()
        position = {text: i for i, text in enumerate(sorted(set(texts)))}
        recode = np.zeros(len(self.names), np.intp)
        recode[used] = [position[text] for text in texts]
        return Labels(recode[self.codes], as_names(position))


def pair_keys(left: Places, right: Places) -> NDArray[np.int64]:
    """One number for each row of two columns of numbers, which sorts as the two do."""
    return np.asarray(left.astype(np.int64) << 32 | right)


def distinct_pairs(left: Places, right: Places) -> tuple[Any, Any, NDArray[np.intp]]:
    """The sorted pairs that two columns of numbers hold, as two columns, and each row's pair.

    >>> [part.tolist() for part in distinct_pairs(np.array([1, 0, 1]), np.array([4, 2, 4]))]
    [[0, 1], [2, 4], [1, 0, 1]]
    """
    width = int(right.max(initial=0)) + 1
    keys = left.astype(np.int64) * width + right
    if keys.max(initial=0) < len(keys):  # Counting is faster than sorting.
        is_used = np.bincount(keys) > 0
        keys, pair = np.flatnonzero(is_used), (np.cumsum(is_used) - 1).take(keys)
    else:
        keys, pair = np.unique(keys, return_inverse=True)
    return (keys // width).astype(np.uint32), (keys % width).astype(np.uint32), pair


def ranges(starts: Places, sizes: Places) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """All numbers of several ranges: for each its range, and itself.

    >>> [part.tolist() for part in ranges(np.array([7, 3]), np.array([2, 1]))]
    [[0, 0, 1], [7, 8, 3]]
    """
    owner = np.repeat(np.arange(len(sizes)), sizes)
    return owner, np.arange(len(owner)) + np.repeat(starts - np.cumsum(sizes) + sizes, sizes)


def combined(columns: Iterable[Labels]) -> NDArray[np.int64]:
    """A number for each row, which sorts and compares as the texts of its columns do."""
    keys, size = np.zeros(1, np.int64), 1
    for column in columns:
        order = name_order(column.names)
        names = column.names[order]
        ranks = np.empty(len(order), np.int64)
        ranks[order] = np.cumsum(np.append(False, names[1:] != names[:-1]))[: len(order)]
        width = int(ranks.max(initial=0)) + 1
        if size * width >= 2**63:
            distinct, keys = np.unique(keys, return_inverse=True)
            size = len(distinct)
        keys, size = keys * width + ranks.take(column.codes), size * width
    return keys


def qualified(names: Labels, details: Labels, always: bool = False) -> Labels:
    """The names, with the detail in brackets where one name goes with several, or `always`.

    Both columns must be distinct.

    >>> qualified(Labels.of("AAB"), Labels.of("xyx")).texts().tolist()
    ['A (x)', 'A (y)', 'B']
    """
    name, detail, codes = distinct_pairs(names.codes, details.codes)
    shared = (np.bincount(name)[name] > 1) | always
    parts = zip(names.names[name], details.names[detail], shared.tolist(), strict=True)
    texts = (f"{a} ({b})" if both and a and b else a or b for a, b, both in parts)
    return Labels(codes, as_names(texts))


@dataclass(frozen=True, eq=False)
class Columns:
    """Read-only arrays of equal length, which are indexed together.

    A field may also be a mapping of further text columns.
    """

    def __post_init__(self) -> None:
        for column in self.arrays():
            column.flags.writeable = False

    def _fields(self) -> list[Any]:
        return [getattr(self, field.name) for field in fields(self)]

    def arrays(self) -> Iterator[NDArray[Any]]:
        for column in self._fields():
            yield from column.values() if isinstance(column, Mapping) else [column]

    def __len__(self) -> int:
        return len(getattr(self, fields(self)[0].name))

    def __getitem__(self, rows: Any) -> Self:
        def pick(column: Any) -> Any:
            if isinstance(column, Mapping):
                return {name: texts[rows] for name, texts in column.items()}
            return column[rows]

        return type(self)(*map(pick, self._fields()))

    def followed_by(self, other: Self) -> Self:
        def join(ours: Any, theirs: Any) -> Any:
            if not isinstance(ours, Mapping):
                return np.concatenate([ours, theirs])
            blanks = [np.full(len(part), "", object) for part in (self, other)]
            return {
                name: join(ours.get(name, blanks[0]), theirs.get(name, blanks[1]))
                for name in {**ours, **theirs}
            }

        return type(self)(*map(join, self._fields(), other._fields()))
