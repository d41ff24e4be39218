"""The sheets of other programs, given the plain columns of a design sheet.

FragPipe's manifest has no header: file, experiment, bioreplicate and data type. Its annotation
calls a sample ``<experiment>_<bioreplicate>``, and makes a condition of one word of that name, and
a 1 of a replicate that was not set. People edit both.

SDRF-Proteomics, the sample sheet of PRIDE, has a row for each data file and label.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from baitprey.io import columns
from baitprey.io.design.entries import Entries
from baitprey.io.design.matching import short_names, stem
from baitprey.io.design.names import without_replicates
from baitprey.io.design.plan import TREATMENTS, property_of, spelling
from baitprey.io.design.roles import role_of
from baitprey.io.text import Row
from baitprey.model import Labels
from baitprey.runtime import Note, counted, some_of

MANIFEST = ("file", "experiment", "bioreplicate", "data type")
SDRF = ("sourcename", "assayname", "commentdatafile")

_QUANTIFIED_DIA = {"DIA", "DIA-QUANT"}
_LIBRARY = {"DIA-LIB", "GPF-DIA"}
_DATA_TYPES = {"DDA", "DDA+", *_QUANTIFIED_DIA, *_LIBRARY}
_OF_ANNOTATIONS = ("samplename file", "samplename plex", "plex channel")
_BAIT = (*columns.BAIT, "baitprotein", "enrichmenttarget")
_RESERVED = ("not available", "not applicable")


def is_manifest_row(row: Row) -> bool:
    return row.cell(3).upper() in _DATA_TYPES


def translator(header: Sequence[str]) -> Callable[[Entries], Entries] | None:
    """What gives the plain columns to a sheet with this header, if it is a program's."""
    keys = set(map(columns.key, header))
    if keys >= set(map(columns.key, MANIFEST)):
        return _from_manifest
    if any(keys >= {"sample", "condition", *more.split()} for more in _OF_ANNOTATIONS):
        return _from_annotation
    return _from_sdrf if len(keys & set(SDRF)) > 1 and any("[" in h for h in header) else None


def _from_manifest(entries: Entries) -> Entries:
    """DDA tables have a column for each sample, and DIA tables one for each file."""
    kinds = [kind.upper() for kind in entries.texts("datatype")]
    is_dia = not _QUANTIFIED_DIA.isdisjoint(kinds)
    if is_dia and (unknown := [row for row, kind in enumerate(kinds) if kind not in _DATA_TYPES]):
        raise entries.sheet.error(
            f'the data type "{kinds[unknown[0]]}" is unknown. Write DIA for a run that is '
            "quantified, or DIA-Lib for one that only serves the library.",
            entries.rows.lines[unknown[0]],
        )
    kept = np.array([kind in _QUANTIFIED_DIA if is_dia else kind not in _LIBRARY for kind in kinds])
    if not kept.any():
        raise entries.sheet.error("it lists only runs for a spectral library, and none to score.")
    if not kept.all():
        files = [stem(file) for file in np.array(entries.texts("file"), object)[~kept]]
        note = f"Left out {counted(len(files), 'run')} for the spectral library: {some_of(files)}."
        entries.sheet.note(Note(note, "dropped", runs=tuple(files)))
        entries = entries.only(kept)
    experiments, replicates = entries.texts("experiment"), entries.texts("bioreplicate")
    names = ["_".join(filter(None, pair)) for pair in zip(experiments, replicates, strict=True)]
    runs = [Labels.of(names), entries.columns[entries.headers(["file"])[0]]]
    entries = replace(entries, runs=runs[::-1] if is_dia or not any(experiments) else runs)
    samples = _bioreplicates(names, replicates) if is_dia else []
    return entries.with_columns(bait=_baits(experiments, names), sample=samples)


def _from_annotation(entries: Entries) -> Entries:
    """For DIA, `sample` repeats the file, and `sample_name` is the sample."""
    samples, conditions = entries.texts("sample"), entries.texts("condition")
    is_dia = samples == entries.texts("file")
    names = short_names(entries.texts("samplename")) if is_dia else samples
    headers = entries.headers(["sample", "file", "samplename", "channel"])
    entries = replace(entries, runs=[entries.columns[header] for header in headers])
    if not entries.headers(columns.BAIT):
        baits = _annotated_baits(entries, names)
        entries = entries.set_aside("condition").with_columns(bait=baits)
        if split := sorted({b for b, c in zip(baits, conditions, strict=True) if b != c}):
            note = (
                f"Took the baits {some_of(split)} from the samples' names, of which FragPipe's "
                "conditions are only a part. A column named bait overrules that."
            )
            entries.sheet.note(Note(note, "guess"))
    elif all(map(_is_no_condition, conditions, names)):
        entries = entries.set_aside("condition")
    samples = _bioreplicates(names, entries.texts("replicate")) if is_dia else []
    return entries.set_aside("sample").with_columns(sample=samples)


def _is_no_condition(word: str, name: str) -> bool:
    """Beside the user's baits, a word from the middle of a name can still be a treatment."""
    first, *others = name.split("_")
    return word in (name, first) or (others == [word] and without_replicates([name]) == [first])


def _annotated_baits(entries: Entries, names: list[str]) -> list[str]:
    """A condition is a bait, unless it is cut from its samples' names and these say more.

    Samples that are numbered apart, and whose names show no replicates, count as edited.
    """
    conditions, replicates = entries.texts("condition"), entries.texts("replicate")
    plexes = entries.texts("plex")
    rows_of = defaultdict(list)
    for row, condition in enumerate(conditions):
        rows_of[spelling(condition)].append(row)
    experiments = list(names)
    for rows in rows_of.values():
        if all(names[row].endswith(f"_{replicates[row]}") for row in rows):
            for row in rows:
                experiments[row] = names[row].rpartition("_")[0]
    named = _baits(experiments, names)
    cut = []
    for condition, rows in rows_of.items():
        samples = {names[row]: named[row] for row in rows}
        is_start = all(spelling(name).startswith(f"{condition}_") for name in samples)
        if all(f"_{condition}_" in spelling(f"_{name}_") for name in samples) and (
            len({(plexes[row], replicates[row]) for row in rows}) < len(samples)
            or len(set(samples.values())) < len(samples)
            or (experiments[rows[0]] != names[rows[0]] if is_start else len(samples) == 1)
        ):
            cut += rows
    # What all names add to their conditions, such as a cell line, tells nothing.
    if len({f"_{named[row]}_".replace(f"_{conditions[row]}_", "*") for row in cut}) > 1:
        for row in cut:
            conditions[row] = named[row]
    return conditions


def _baits(experiments: list[str], samples: list[str]) -> list[str]:
    """An experiment with one sample can have the replicate in its own name, as in GFP_rep2."""
    single = [name for name, size in _sizes(experiments, samples).items() if size == 1]
    baits = dict(zip(single, without_replicates(single), strict=True))
    return [baits.get(experiment, experiment) for experiment in experiments]


def _sizes(experiments: list[str], samples: list[str]) -> Counter[str]:
    return Counter(name for name, _ in dict.fromkeys(zip(experiments, samples, strict=True)))


def _bioreplicates(names: list[str], replicates: list[str]) -> list[str]:
    """Files of one experiment and bioreplicate are one sample, as FragPipe has it for DDA.

    A number that all of an experiment's files share says nothing.
    """
    experiments = [name.removesuffix(f"_{n}") for name, n in zip(names, replicates, strict=True)]
    sizes = _sizes(experiments, names)
    samples = [name * (sizes[e] > 1) for e, name in zip(experiments, names, strict=True)]
    stated = list(filter(None, samples))
    return samples if len(set(stated)) < len(stated) else []


def _from_sdrf(entries: Entries) -> Entries:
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
        runs = [entries.columns[header] for header in entries.headers(SDRF[::-1])]
        parts = _joined(entries, _about(entries, ["fractionidentifier", "technicalreplicate"]))
        biological = _joined(entries, _about(entries, ["biologicalreplicate"]))
        samples = _samples(list(zip(sources, baits, conditions, biological, strict=True)), parts)
        entries = entries.with_columns(batch=batches, sample=samples)
    note = f"Read {entries.sheet.name} as SDRF, with the baits in {some_of(named)}"
    note += f" and the conditions in {some_of(others)}." if any(conditions) else "."
    entries.sheet.note(note)
    return replace(entries, runs=runs).with_columns(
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
