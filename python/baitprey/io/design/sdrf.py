"""SDRF-Proteomics, the sample sheet of PRIDE: a row for each data file and label."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from baitprey.io import columns
from baitprey.io.design.conditions import TREATMENTS, property_of
from baitprey.io.design.entries import Entries
from baitprey.io.design.matching import stem
from baitprey.io.design.roles import role_of
from baitprey.model.arrays import Labels
from baitprey.runtime.wording import some_of

KNOWN = ("sourcename", "assayname", "commentdatafile")

_BAIT = (*columns.BAIT, "baitprotein", "enrichmenttarget")
_RESERVED = ("not available", "not applicable")


def is_sdrf(header: Sequence[str]) -> bool:
    return len(set(KNOWN) & set(map(columns.key, header))) > 1 and any("[" in h for h in header)


def from_sdrf(entries: Entries) -> Entries:
    """The bait has a column of its own or is the factor, and further factors are the condition."""
    factors = [h for h in entries.columns if columns.key(h).startswith("factorvalue")]
    untreated = [header for header in factors if property_of(header) not in TREATMENTS]
    named = entries.headers(columns.BAIT) or _about(entries, _BAIT)[:1] or untreated or factors
    if not named:
        raise entries.sheet.error(
            "this SDRF has no factor value, so nothing names the baits. Add a column "
            "factor value[bait]."
        )
    others = [h for h in factors if h not in named and property_of(h) not in _BAIT]
    # A control's bait is often "not applicable", and must still have a name to be called by.
    baits, conditions = _joined(entries, named, ()), _joined(entries, others)
    types = [role_of(text) for text in _joined(entries, _about(entries, ["sampletype"])[:1])]
    files, sources = entries.texts("commentdatafile"), entries.texts("sourcename")
    labels = _joined(entries, entries.headers(["commentlabel"]))
    is_labelled = len(set(zip(files, labels, strict=True))) > len(set(files)) and any(files)
    batches = _joined(entries, _about(entries, ["batch", "samplepreparationbatch"])[:1])
    if is_labelled:
        plexes = _plexes(files, sources, labels)
        channels = [re.sub(r"(?i)^(TMT|iTRAQ|SILAC) ?", "", label) for label in labels]
        reporters = _reporters(channels, entries.texts("assayname") if plexes else [])
        runs = [Labels.of(names) for names in (sources, labels, channels, reporters) if names]
        entries = entries.with_columns(batch=batches if any(batches) else plexes)
    else:
        runs = [entries.columns[header] for header in entries.headers(KNOWN[::-1])]
        parts = _joined(entries, _about(entries, ["fractionidentifier", "technicalreplicate"]))
        biological = _joined(entries, _about(entries, ["biologicalreplicate"]))
        samples = _samples(list(zip(sources, baits, conditions, biological, strict=True)), parts)
        entries = entries.with_columns(batch=batches, sample=samples)
    note = f"Read {entries.sheet.name} as SDRF, with the baits in {some_of(named)}"
    note += f" and the conditions in {some_of(others)}." if any(conditions) else "."
    return replace(entries, runs=runs, notes=(note,)).with_columns(
        bait=baits, condition=conditions, type=["C" if t else "T" for t in types] * any(types)
    )


def _about(entries: Entries, properties: Sequence[str]) -> list[str]:
    """The columns about one of these that say anything."""
    found = (header for header in entries.columns if property_of(header) in properties)
    return [header for header in found if any(_joined(entries, [header]))]


def _joined(entries: Entries, headers: list[str], empty: Sequence[str] = _RESERVED) -> list[str]:
    """Each row's values in these columns. An ontology term stands for its name, after NT=."""
    texts = [""] * len(entries.rows.lines)
    for header in headers:
        for row, cell in enumerate(entries.columns[header].texts()):
            term = re.search(r"(?i)(?:^|;)\s*NT=([^;]*)", cell)
            if (value := term[1].strip() if term else cell).casefold() not in empty:
                texts[row] = f"{texts[row]} {value}".strip()
    return texts


def _plexes(files: list[str], sources: list[str], labels: list[str]) -> list[str]:
    """Files with the same samples are fractions of one plex, which goes by the first."""
    content = defaultdict(set)
    for file, *sample in zip(files, sources, labels, strict=True):
        content[file].add(tuple(sample))
    first: dict[frozenset[tuple[str, ...]], str] = {}
    plex_of = {f: first.setdefault(frozenset(content[f]), stem(f)) for f in sorted(content)}
    return [plex_of[file] for file in files] if len(first) > 1 else []


def _reporters(channels: list[str], plexes: list[str]) -> list[str]:
    """MaxQuant numbers the TMT channels by their mass. Nothing for other labels.

    >>> _reporters(["127C", "131"], [])
    ['Reporter intensity corrected 3', 'Reporter intensity corrected 10']
    """
    order = [str(mass) for mass in range(126, 132)]
    if not set(channels) <= set(order):
        order = ["126", *(f"{mass}{atom}" for mass in range(127, 136) for atom in "NC")]
        channels = ["131N" if channel == "131" else channel for channel in channels]
    if not set(channels) <= set(order):
        return []
    named = zip(channels, plexes or [""] * len(channels), strict=True)
    return [f"Reporter intensity corrected {order.index(c) + 1} {p}".strip() for c, p in named]


def _samples(origins: list[tuple[str, ...]], parts: list[str]) -> list[str]:
    """Files are one sample if they differ only in their fraction or technical replicate."""
    parts_of = defaultdict(list)
    for origin, part in zip(origins, parts, strict=True):
        parts_of[origin].append(part)
    merged = [o for o, found in parts_of.items() if o[0] and 1 < len(set(found)) == len(found)]
    is_enough = len({origin[0] for origin in merged}) == len(merged)
    names = {o: o[0] if is_enough else " ".join(filter(None, o)) for o in merged}
    return [names.get(origin, "") for origin in origins]
