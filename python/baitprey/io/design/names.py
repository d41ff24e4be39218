"""Guesses baits and conditions from the names of runs, for a draft that the user checks."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence

from baitprey.io.design.conditions import BASELINE
from baitprey.io.design.endings import MARKS, without_replicate_endings
from baitprey.io.design.roles import is_usual_control

_DATE = re.compile(r"(20)?[0-3]\d-?(0[1-9]|1[0-2])-?[0-3]\d")
_SERIAL = re.compile(r"([A-Za-z]{0,3})\d{3,}")
# Bruker ends a name with the vial's place, the injection and a running number.
_VIAL = re.compile(r"_(S(lot)?\d-[A-Z]?\d+|[A-Z]{2}\d{1,2})_\d{1,2}_\d{3,}(?=_|$)")
_REPLICATE = re.compile(rf"({MARKS})\d\d?", re.IGNORECASE)
_INJECTION = re.compile(r"[-_. ](run|inj|tr|tech(rep)?)\d+$", re.IGNORECASE)
_GLUED = re.compile(r"(.*[^\W\d_])(\d\d?)")
_TREATMENT = re.compile(
    rf"{BASELINE.pattern}|[-+]?(no|plus|minus)?(dox|tet|biotin)"
    r"|\d+(\.\d+)?(s|sec|min|h|hr|hrs|hpi|[nuµm]M|Gy)",
    re.IGNORECASE,
)
_LEAST_CROSSED = 0.8
"""Without a telling word, this share of all baits × conditions must have been measured."""


def baits_and_conditions(
    names: Sequence[str], genes: Collection[str]
) -> tuple[list[str], list[str]]:
    """`genes` are the table's, in folded case. A gene's name keeps its number, and is no condition.

    >>> names = ["E701_KIN_dmso_1", "E702_KIN_drug_1", "E703_KIN_drug_2", "E704_GFP1", "E705_GFP2"]
    >>> baits_and_conditions(names, ())
    (['KIN', 'KIN', 'KIN', 'GFP', 'GFP'], ['dmso', 'drug', 'drug', '', ''])
    """

    def names_bait(word: str) -> bool:
        return any(part.casefold() in genes or is_usual_control(part) for part in _parts(word))

    labels = _without_replicates(_without_acquisition(names, genes), genes)
    labels = [label or name for label, name in zip(labels, names, strict=True)]
    split = {label: (label, "") for label in labels}
    # A condition can have two words, such as a drug and a time.
    for _ in range(2):
        found = _conditions(list(dict.fromkeys(bait for bait, _ in split.values())), names_bait)
        split = {
            label: (found[bait][0], f"{found[bait][1]}_{rest}".strip("_"))
            if bait in found
            else (bait, rest)
            for label, (bait, rest) in split.items()
        }
    return [split[label][0] for label in labels], [split[label][1] for label in labels]


def _parts(word: str) -> list[str]:
    return [word, word[:-1] if word[-1:].isdigit() else word, *word.split("-")]


def _words(name: str) -> list[str]:
    """A name in pieces that each start with their separator. Hyphens part words as a last resort.

    >>> _words("mt-MAFG + AG_1"), _words("KIN-dmso")
    (['mt-MAFG', ' + AG', '_1'], ['KIN', '-dmso'])
    """
    separator = r"[_ ]+(?:\+ )?|\.{2,}" if re.search("[_ ]", name) else r"-|\.(?!\d+\D)"
    starts = [0, *(m.start() for m in re.finditer(f"(?:{separator})+", name) if m.start())]
    return [name[start:end] for start, end in zip(starts, [*starts[1:], None], strict=True)]


def _bare(word: str) -> str:
    return re.sub(r"^(?:[_ ]+(?:\+ )?|[-.]+)", "", word)


def _joined(words: Sequence[str], first: str) -> str:
    """`first` is the word that the name began with, which has no separator to lose."""
    return "".join(words) if words[0] == first else _bare("".join(words))


def _without_acquisition(names: Sequence[str], genes: Collection[str]) -> list[str]:
    """Dates, running numbers and vials tell every run from every other."""
    found = [_words(_VIAL.sub("", name)) for name in names]
    firsts = [words[0] for words in found]

    def drop(test: Callable[[int, str], object]) -> bool:
        """Drop the words that pass, if every name has one and has more."""
        rests = [[w for at, w in enumerate(words) if not test(at, _bare(w))] for words in found]
        if fits := all(0 < len(rest) < len(w) for rest, w in zip(rests, found, strict=True)):
            found[:] = rests
        return fits

    dated = drop(lambda _, word: _DATE.fullmatch(word))
    serials = defaultdict(list)
    for word in (_bare(word) for words in found for word in words):
        if (match := _SERIAL.fullmatch(word)) and word.casefold() not in genes:
            serials[match[1]].append(word)
    for numbers in map(set, serials.values()):
        if len(numbers) == len(names) > 1:
            drop(lambda _, word, numbers=numbers: word in numbers)  # type: ignore[misc]
    if dated or len({words[0] for words in found}) == len(names):
        drop(lambda at, word: at == 0 and word.isdigit())
    # A last word of all names, such as DIA, hides the number before it.
    is_common = len({words[-1] for words in found}) == 1 and not found[0][-1][-1:].isdigit()
    if is_common and all(len(words) > 1 and words[-2][-1].isdigit() for words in found):
        found = [words[:-1] for words in found]
    return list(map(_joined, found, firsts))


def _without_replicates(names: list[str], genes: Collection[str]) -> list[str]:
    # Where an ending counts injections, the replicate stands before it.
    if all(map(_INJECTION.search, names)):
        names = [_INJECTION.sub("", name) for name in names]
    labels = []
    for name, label in zip(names, without_replicate_endings(names), strict=True):
        first, *rest = _words(name if name.casefold() in genes else label)
        labels.append(first + "".join(w for w in rest if not _is_replicate(_bare(w), genes)))
    numbers = defaultdict(set)
    glued = {}
    for name, label in zip(names, labels, strict=True):
        is_gene = _bare(_words(name)[-1]).casefold() in genes
        if name == label and not is_gene and (match := _GLUED.fullmatch(name)):
            glued[name] = match[1]
            numbers[match[1]].add(int(match[2]))
    counting = {start for start, found in numbers.items() if _count_up(found)}
    return [glued[label] if glued.get(label) in counting else label for label in labels]


def _is_replicate(word: str, genes: Collection[str]) -> bool:
    return bool(_REPLICATE.fullmatch(word)) and word.casefold() not in genes


def _count_up(numbers: Collection[int]) -> bool:
    """As 1, 2, 4 do, with a failed run, and the lysines 48 and 63 do not."""
    return len(numbers) > 1 and max(numbers) - min(numbers) <= len(numbers)


def _conditions(labels: list[str], names_bait: Callable[[str], bool]) -> dict[str, tuple[str, str]]:
    """The bait and the condition of those labels whose last word, or else first, is a condition."""
    for end in (-1, 0):
        variants: dict[str, dict[str, str]] = defaultdict(dict)
        for label in labels:
            if len(words := _words(label)) > 1:
                first, condition = words[0], words.pop(end)
                condition = condition if end == 0 else _bare(condition)
                variants[_joined(words, first)][condition] = label
        # A first word that some names lack is more often a tag or a control than a condition.
        for label in variants.keys() & labels if end else ():
            variants[label]["none"] = label
        varied = {bait: found for bait, found in variants.items() if len(found) > 1}
        if not _is_crossed(varied.values(), len(labels)):
            varied = {b: f for b, f in varied.items() if any(map(_TREATMENT.fullmatch, f))}
        conditions = {condition for found in varied.values() for condition in found}
        if conditions and not any(map(names_bait, conditions)):
            return {
                label: (bait, condition)
                for bait, found in variants.items()
                for condition, label in found.items()
                if condition in conditions
            }
    return {}


def _is_crossed(conditions_of_baits: Iterable[Collection[str]], labels: int) -> bool:
    baits = list(conditions_of_baits)
    measured, conditions = sum(map(len, baits)), len(set().union(*baits))
    return len(baits) > 1 and measured >= _LEAST_CROSSED * max(len(baits) * conditions, labels)
